"""Which tensors may share a buffer, and which buffers are written in place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from saturate.ir.core import Block, Module, Op, Value
from saturate.ops.dtypes import VARIANT, value_dtype
from saturate.ops.table import EffectKind, OpTable
from saturate.ops.traits import BRANCHES, CALLS, FUNCTIONAL, IN_PLACE
from saturate.topology import reachable

BY_POSITION = ("tf.IdentityN", "tf_executor.graph", "tf_executor.island")
"""Each result is the operand, or the yielded value, at its position."""


def writes_in_place(op: Op) -> bool:
    """Whether it changes an operand's buffer. Like Grappler, this takes an unknown op's word."""
    claims = op.attrs.value("in_place") is True or op.attrs.value("inplace") is True
    return claims or op.name in IN_PLACE or "inplace" in op.name.lower()


class Buffers:
    """Follows tensors through the whole module: into bodies, out of them, and round loops."""

    def __init__(self, module: Module, ops: OpTable, back_edges: dict[Op | None, Value]) -> None:
        self._module, self._ops, self._back_edges = module, ops, back_edges
        self._functions = module.functions

    def sources(self, value: Value) -> Sequence[Value]:
        """The values whose buffer this tensor may be, or be a part of."""
        op = value.op
        if op is None:
            return self._given.get(value, ())
        if op.name in BY_POSITION:
            given = op.body.ops[-1].operands if op.regions else op.operands
            return given[value.index : value.index + 1]
        if op in self._back_edges:
            return [self._back_edges[op]]
        if bodies := self._bodies(op):
            lists = [_returned(block) for block in bodies]
            lists += [] if op.name in CALLS | BRANCHES else [op.operands]
            return _passed(op, lists, value, len(op.results))
        definition = self._ops.lookup(op.name)
        if definition is None or op.name in self._ops.custom or op.name == "tf.Bitcast":
            return [operand for operand in op.operands if not operand.type.is_resource]
        return _alike(op.operands, value) if "aliases_input" in definition.traits else ()

    def written_by(self, writers: Iterable[Op]) -> dict[Value, Op | None]:
        """The tensors that these ops, which write in place, may change.

        Those that may share a buffer have one op as key; None, if a caller or a variable may too.
        """
        sources: dict[Value, Sequence[Value]] = {}
        users: dict[Value, list[Value]] = defaultdict(list)
        holders = [op for op in self._module.op.walk() if self._uses_state(op)]
        stored = [value for op in holders for value in op.operands]
        loaded = {value for op in holders for value in op.results}
        # A variable or a queue gives out the buffers that it was given, and each more than once.
        for value in self._tensors():
            held = _alike([*stored, *loaded], value) if value in loaded else []
            sources[value] = [*self.sources(value), *held]
            for source in sources[value]:
                users[source].append(value)
        written = (value for op in writers for value in (*op.operands, *op.results))
        made = reachable(written, lambda value: sources.get(value, ()))
        mutable = reachable(made, users.__getitem__) & sources.keys()
        exposed, keys = {*stored, *loaded}, dict[Value, Op | None]()
        for first in (value for value in sources if value in mutable and value not in keys):
            group = reachable([first], lambda v: mutable & {*sources[v], *users[v]})
            is_private = all(not (v in exposed or v.type.is_ref or _is_given(v)) for v in group)
            keys |= dict.fromkeys(group, first.op if is_private else None)
        return keys

    def _uses_state(self, op: Op) -> bool:
        definition = self._ops.lookup(op.name)
        is_plain = definition and definition.effect in (EffectKind.PURE, EffectKind.BODY)
        return not is_plain and any(value.type.is_resource for value in op.operands)

    def _tensors(self) -> Iterable[Value]:
        for op in self._module.op.walk():
            arguments = (arg for region in op.regions for block in region for arg in block.args)
            values = (*op.results, *arguments)
            yield from (v for v in values if v.type.element and not v.type.is_resource)

    def _bodies(self, op: Op) -> list[Block]:
        callees = (self._functions[name] for name in op.attrs.symbols if name in self._functions)
        return [block for owner in (op, *callees) for region in owner.regions for block in region]

    @cached_property
    def _given(self) -> dict[Value, list[Value]]:
        """For a block argument, what any caller, branch or earlier iteration passes for it."""
        found: dict[Value, list[Value]] = defaultdict(list)
        for op in self._module.op.walk():
            if op.name == "func.func":
                continue
            bodies = [*self._bodies(op), *op.successors]
            lists: list[Sequence[Value]] = [op.operands[op.name in BRANCHES :]]
            lists += [] if op.name in CALLS | BRANCHES else map(_returned, bodies)
            for block in bodies:
                for arg in block.args:
                    found[arg] += _passed(op, lists, arg, len(block.args))
        return found


def _is_given(value: Value) -> bool:
    return value.op is None or value.op.name.startswith("tf.Placeholder")


def _returned(block: Block) -> Sequence[Value]:
    return block.ops[-1].operands if block.ops else ()


def _passed(op: Op, lists: Iterable[Sequence[Value]], value: Value, count: int) -> list[Value]:
    """What may become `value`, one of `count`. Only calls and control flow go by position."""
    return [
        source
        for given in lists
        for source in _alike(given, value)
        if op.name not in FUNCTIONAL or len(given) != count or source is given[value.index]
    ]


def _alike(values: Iterable[Value], like: Value) -> list[Value]:
    """Those that have its dtype. A list can hold any."""
    dtype = value_dtype(like.type.dtype)
    return [
        value
        for value in values
        if value.type.element and not value.type.is_resource
        if dtype == VARIANT or value_dtype(value.type.dtype) in (dtype, VARIANT)
    ]
