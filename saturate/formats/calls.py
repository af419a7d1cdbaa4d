"""A function's arguments and results, by the keys that its callers know them by."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from saturate.formats.paths import files_in, same_bytes
from saturate.interpreter.pairs import Pair, Pairing
from saturate.ir.core import Block, Module, Op
from saturate.ir.entry import declare_names
from saturate.ir.functions import update_signature, with_callees
from saturate.transforms.arguments import keep_arguments


class Call(NamedTuple):
    """One way to call a program. Pairing it changes the function."""

    module: Module
    function: str
    inputs: Sequence[str]
    """The key of each argument."""
    outputs: Mapping[str, int]
    """The result that each key stands for."""
    replay: Sequence[str] = ()
    names: Mapping[str, str] = {}
    """For the keys that are of our making, the names of their tensors."""


def pair_calls(a: Call, b: Call) -> Pairing:
    """Of two calls whose functions have one name."""
    mismatches = [
        *one_sided(a.inputs, b.inputs, f"the input {{}} of @{a.function}"),
        *one_sided(a.outputs, b.outputs, f"the output {{}} of @{a.function}"),
    ]
    if mismatches:
        return Pairing(mismatches=mismatches)
    for call in (a, b):
        arrange(call, a.inputs, list(a.outputs))
    return Pairing([Pair(a.module, b.module, a.function, (a.replay, b.replay))])


def one_sided(a: Collection[str], b: Collection[str], what: str = "{}") -> list[str]:
    """A sentence for each key that only one side has."""
    return [
        f"only {side} has {what.replace('{}', key, 1)}"
        for side, own, other in (("A", a, set(b)), ("B", b, set(a)))
        for key in own
        if key not in other
    ]


def unlike(a: Mapping[str, object], b: Mapping[str, object]) -> list[str]:
    """A sentence for each thing that is not the same on both sides."""
    changed = [f"A and B differ in {key}" for key in a if key in b and a[key] != b[key]]
    return one_sided(a, b) + changed


def file_differences(a: Path, b: Path, what: str) -> list[str]:
    """A sentence for each file that only one folder has, or else for each that is not the same."""
    names = files_in(a)
    changed = (f"A and B differ in {what} {n}" for n in names if not same_bytes(a / n, b / n))
    return one_sided(names, files_in(b), f"{what} {{}}") or list(changed)


def arrange(call: Call, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Have the function take and return these keys, in this order."""
    function = call.module.functions[call.function]
    returned = function.body.ops[-1]
    returned.operands = [returned.operands[call.outputs[key]] for key in outputs]
    positions = {key: index for index, key in enumerate(call.inputs)}
    keep_arguments(function, [positions[key] for key in inputs])
    update_signature(function)
    plain = {key: call.names.get(key, key).replace(",", " ") for key in (*inputs, *outputs)}
    declare_names(function, inputs=[plain[k] for k in inputs], outputs=[plain[k] for k in outputs])


def module_around(entries: Iterable[Op], library: Mapping[str, Op], like: Module) -> Module:
    """A module of `entries` and of the functions of `library` that they need, which it shares."""
    named = {function.attrs["sym_name"].value: function for function in entries}
    functions = with_callees(named.values(), {**library, **named})
    return like.with_op(Op(like.op.name, attrs=like.op.attrs, regions=[[Block(ops=functions)]]))
