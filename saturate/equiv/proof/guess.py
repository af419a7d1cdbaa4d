"""A first hypothesis about which loops, and which of their variables, correspond."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from saturate.analysis.dataflow import ENTER, MERGE, SOURCE
from saturate.equiv.proof.side import Program
from saturate.ir.core import Op, Value
from saturate.transforms.control.regions import WHILE

Colours = dict[Op | Value, Hashable]


def by_position(programs: Sequence[Program]) -> Colours:
    """Frames by name, and variables by the order of their Sources. It is checked like any other.

    Of loops with regions it guesses nothing: variables that start equal are taken to stay so.
    """
    colours: Colours = {}
    for loop in (op for each in programs for op in each.module.op.walk() if op.name == WHILE):
        colours |= dict.fromkeys([loop, *loop.body.args])
    a, b = (_variables(list(program.module.op.walk()), colours) for program in programs)
    for own, other in ((a, b), (b, a)):
        for frame, merges in own.items():
            is_alike = len(merges) == len(other.get(frame, ()))
            colours.update((op, index if is_alike else None) for index, op in enumerate(merges))
    return colours


def _variables(ops: list[Op], colours: Colours) -> dict[Hashable, list[Op]]:
    """The Merges of each frame. Gives the Enters their colours."""
    colours.update((op, op.attrs.value("frame_name")) for op in ops if op.name == ENTER)
    merges: dict[Op | None, list[Op]] = {op: [] for op in ops if op.name == SOURCE}
    for op in ops:
        for value in op.operands if op.name == MERGE else ():
            merges.get(value.op, []).append(op)
    found: dict[Hashable, list[Op]] = {}
    for merge in (op for users in merges.values() for op in users):
        enters = (value.op for value in merge.operands if value.op and value.op.name == ENTER)
        found.setdefault(next((colours[op] for op in enters), None), []).append(merge)
    return found
