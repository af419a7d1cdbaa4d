"""Calls, and functional control flow with functions or regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from saturate.interpreter.outcome import Failed
from saturate.interpreter.schedule import Thread
from saturate.interpreter.values import Datum
from saturate.ir.attributes import FuncAttr, Symbol
from saturate.ir.core import Op, Region
from saturate.ops.primitives.elementwise import truth
from saturate.ops.traits import CALLS, CASES, IFS, LOOPS

if TYPE_CHECKING:
    from saturate.interpreter.machine import Machine, Scope, Task


def _bodies(machine: Machine, op: Op, *attributes: str) -> Sequence[Region]:
    """The op's regions, or else those of the functions that its attributes name."""
    if op.regions:
        return op.regions
    named: list[Any] = []
    for attribute in attributes:
        value = op.attrs.value(attribute, [])
        named += value if isinstance(value, list) else [value]
    if len(named) < len(attributes):
        raise machine.cannot_run(op, f"{op.name} does not name its functions")
    for symbol in named:
        if not isinstance(symbol, Symbol | FuncAttr):
            raise machine.cannot_run(op, f"{op.name} does not name a function of this module")
        function = machine.functions.get(symbol.name)
        if function is None or not function.regions[0]:
            raise machine.cannot_run(op, f"function @{symbol.name} has no body here")
    return [machine.functions[symbol.name].regions[0] for symbol in named]


def _enter(
    machine: Machine, op: Op, body: Region, arguments: Sequence[Datum], scope: Scope, thread: Thread
) -> Task[list[Datum]]:
    if len(arguments) != len(body[0].args):
        raise machine.cannot_run(op, f"{op.name} passes the wrong number of arguments")
    return machine.run_region(body, arguments, scope if op.regions else {}, thread)


def _call(
    machine: Machine, op: Op, operands: list[Datum], scope: Scope, thread: Thread
) -> Task[list[Datum]]:
    attribute = next((name for name in ("callee", "func") if name in op.attrs), "f")
    body = _bodies(machine, op, attribute)[0]
    return _enter(machine, op, body, operands, scope, thread)


def _if(
    machine: Machine, op: Op, operands: list[Datum], scope: Scope, thread: Thread
) -> Task[list[Datum]]:
    then, otherwise = _bodies(machine, op, "then_branch", "else_branch")
    (condition,) = yield from machine.tensors(op, operands[:1], thread)
    taken = then if truth(condition) else otherwise
    return (yield from _enter(machine, op, taken, operands[1:], scope, thread))


def _case(
    machine: Machine, op: Op, operands: list[Datum], scope: Scope, thread: Thread
) -> Task[list[Datum]]:
    branches = _bodies(machine, op, "branches")
    (index,) = yield from machine.tensors(op, operands[:1], thread)
    if index.ndim:
        raise Failed("bad_operand", f"{op.name}: the index must be a scalar", op)
    taken = branches[int(index) if 0 <= index < len(branches) else -1]
    return (yield from _enter(machine, op, taken, operands[1:], scope, thread))


def _while(
    machine: Machine, op: Op, operands: list[Datum], scope: Scope, thread: Thread
) -> Task[list[Datum]]:
    test, body = _bodies(machine, op, "cond", "body")
    while True:
        verdict, *forwarded = yield from _enter(machine, op, test, operands, scope, thread)
        operands = forwarded or operands
        (condition,) = yield from machine.tensors(op, [verdict], thread)
        if not truth(condition):
            return operands
        operands = yield from _enter(machine, op, body, operands, scope, thread)


_ON_DEVICE = [f"tf_device.{name}" for name in ("launch", "launch_func", "cluster", "cluster_func")]
OPS: dict[str, Callable[..., Task[list[Datum]]]] = {
    **dict.fromkeys((*CALLS, *_ON_DEVICE), _call),
    **dict.fromkeys((*IFS, "tf.IfRegion"), _if),
    **dict.fromkeys((*CASES, "tf.CaseRegion"), _case),
    **dict.fromkeys((*LOOPS, "tf.WhileRegion"), _while),
}
