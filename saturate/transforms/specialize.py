"""What all calls of a private function agree on moves into it: constants, and shapes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce

from saturate.analysis.dataflow import ISLAND
from saturate.analysis.effects import KEEP
from saturate.ir.core import Module, Op, Value
from saturate.ir.functions import is_private, references, update_signature
from saturate.ir.types import tensor
from saturate.ops.facts import join_shapes, meet_types
from saturate.ops.traits import CALLS, callees
from saturate.transforms.arguments import define_arguments, keep_arguments
from saturate.transforms.graphs import is_straight_line
from saturate.transforms.symbols import is_boundary

_ONLY_APART = (KEEP, "_noinline", "_XlaMustCompile")
_BY_POSITION = ("_read_only_resource_inputs",)


def specialize(module: Module) -> None:
    """Changes the module. A function that has several callers is not inlined, so it needs this."""
    functions, uses = module.functions, Counter(references(module.op))
    calls: dict[str, list[Op]] = defaultdict(list)
    for op in module.op.walk():
        if op.name in CALLS and _is_open(op):
            calls[callees(op)[0]].append(op)
    open_ones = [
        (function, calls[name])
        for name, function in functions.items()
        if is_private(function) and is_straight_line(function) and _is_open(function)
        if 0 < len(calls[name]) == uses[name]
    ]
    while sum(_specialized(function, sites) for function, sites in open_ones):
        pass


def _is_open(op: Op) -> bool:
    """Whether nothing else relies on the arguments, as a custom gradient does."""
    return not is_boundary(op.attrs.without(*_ONLY_APART, *(f"tf.{name}" for name in _ONLY_APART)))


def _specialized(function: Op, calls: Sequence[Op]) -> bool:
    arguments, constants, is_narrower = function.body.args, {}, False
    for argument, *given in zip(arguments, *(map(_source, call.operands) for call in calls)):
        makers = [x.op for x in given if x.op and x.op.name == "tf.Const"]
        if len(makers) == len(given) and len({op.attrs["value"] for op in makers}) == 1:
            constants[argument] = Op("tf.Const", (), [given[0].type], makers[0].attrs)
        elif argument.type.element and not argument.type.is_static:
            shape = reduce(join_shapes, (x.type.shape for x in given))
            type = meet_types(argument.type, tensor(argument.type.element, shape)) or argument.type
            is_narrower |= type is not argument.type
            argument.type = type
    if constants or is_narrower:
        kept = [index for index, argument in enumerate(arguments) if argument not in constants]
        define_arguments(function, constants)
        keep_arguments(function, kept)
        update_signature(function)
        for call in calls:
            call.operands = [call.operands[index] for index in kept]
            call.attrs = call.attrs.without(*_BY_POSITION * bool(constants))
    return bool(constants) or is_narrower


def _source(value: Value) -> Value:
    """Behind Identities and islands, as long as those wait for nothing else."""
    while op := value.op:
        if op.name == "tf.Identity":
            value = op.operands[0]
        elif op.name == ISLAND and not op.operands and len(op.body.ops) == 2:
            value = op.body.ops[-1].operands[value.index]
        else:
            break
    return value
