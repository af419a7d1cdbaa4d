"""Which resources a handle may name, and which ref buffers a tensor may share."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from saturate.analysis.buffers import BY_POSITION, Buffers
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL, TOKEN
from saturate.ops.table import EffectKind, OpTable
from saturate.ops.traits import tf_ops

Resources = frozenset[Hashable]
"""Each is a block argument, the op that makes a resource, a shared name, or one of the below."""

EVERYTHING = "everything"
"""May be any resource, or the world."""
WORLD = "world"
"""What lies outside the program: its output, files, and whether the run has failed."""
BUFFERS = "buffers"
"""With the key of a group of tensors that are written in place."""

NONE: Resources = frozenset()
ALL: Resources = frozenset({EVERYTHING})

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # TensorFlow's name for "a fresh resource"
_FED = tf_ops("FakeParam Placeholder PlaceholderV2 PlaceholderWithDefault")
_MAKERS = tf_ops("""
    AnonymousHashTable AnonymousMutableDenseHashTable AnonymousMutableHashTable
    AnonymousMutableHashTableOfTensors HashTableV2 MlirLocalVarOp MutableDenseHashTableV2
    MutableHashTableOfTensorsV2 MutableHashTableV2 StackV2 TemporaryVariable TensorArrayV3
    VarHandleOp Variable VariableV2
""")
_GRADIENT_ARRAYS = tf_ops("TensorArrayGradV3 TensorArrayGradWithShape")
"""Their array counts as part of the one that it is for."""


def is_container(resource: Hashable) -> bool:
    """Whether it is a TensorArray or a stack, which lasts for one run."""
    return isinstance(resource, Op) and resource.name in ("tf.StackV2", "tf.TensorArrayV3")


def passed_handles(op: Op) -> Iterator[tuple[Value, list[Value]]]:
    """For each handle that a region op gives or carries, those that it may be."""
    blocks = [block for region in op.regions for block in region]
    is_loop = op.name == "tf.WhileRegion"
    lists = [block.ops[-1].operands for block in blocks if block.ops]
    lists = [op.operands, *lists[1:], *filter(None, [lists[0][1:]])] if is_loop and lists else lists
    if len(blocks) == len(op.regions) and all(len(each) == len(op.results) for each in lists):
        for values in (op.results, *(block.args for block in blocks)):
            yield from ((v, [each[v.index] for each in lists]) for v in filter(is_handle, values))


def shared_name(op: Op) -> str | None:
    """The name under which every op that gives it finds the same resource."""
    name = op.attrs.value("shared_name")
    return name if name and isinstance(name, str) and name != ANONYMOUS else None


def full_name(op: Op) -> str | None:
    """The name, with its container, under which a handle op's resource outlives the run."""
    name, container = shared_name(op), op.attrs.value("container", "")
    return f"{container}/{name}" if name and container else name


def is_handle(value: Value) -> bool:
    return value.type.is_resource or value.type.is_ref


class Origins:
    """Traces values back to the resources behind them."""

    def __init__(
        self,
        ops: OpTable,
        buffers: Buffers,
        back_edges: dict[Op | None, Value],
        passed: Mapping[Value, Sequence[Value]],
    ) -> None:
        self._ops, self._buffers = ops, buffers
        self._back_edges, self._passed = back_edges, passed
        self._known: dict[Value, Resources] = {}

    def of(self, value: Value) -> Resources:
        known = self._known.get(value)
        if known is not None:
            return known
        found: set[Hashable] = set()
        seen, pending = {value}, [value]
        while pending:
            current = pending.pop()
            if current in self._known:
                found |= self._known[current]
            elif (sources := self._sources(current)) is None:
                found.update(self._made(current))
            else:
                fresh = [source for source in sources if source not in seen]
                seen.update(fresh)
                pending += fresh
        known = self._known[value] = frozenset(found) if found else NONE
        return known

    def of_all(self, values: Iterable[Value]) -> Resources:
        return NONE.union(*map(self.of, values))

    def _sources(self, value: Value) -> Sequence[Value] | None:
        """The values whose resource or buffer this one may pass on; None if it is an origin."""
        op = value.op
        if value.type is CONTROL or value.type is TOKEN:
            return None
        if not is_handle(value) or (op and op.name in BY_POSITION):
            return self._buffers.sources(value)
        if value in self._passed:
            return self._passed[value]
        if op and op.name in _GRADIENT_ARRAYS:
            return op.operands[:1]
        if op in self._back_edges:
            return [self._back_edges[op]]
        definition = self._ops.lookup(op.name) if op and op.name not in _FED else None
        if not (op and definition and "aliases_input" in definition.traits):
            return None
        if value.type.is_ref and definition.effect is not EffectKind.BODY:
            refs = [operand for operand in op.operands if operand.type.is_ref]
            return (refs[:1] if definition.effect is EffectKind.WRITE else refs) or None
        is_plain = definition.effect is EffectKind.PURE
        return (list(filter(is_handle, op.operands)) or None) if is_plain else None

    @staticmethod
    def _made(value: Value) -> Iterable[Hashable]:
        op = value.op
        if not is_handle(value):
            return ()
        if op is None:
            return (value,)
        if op.name == "tf.FakeParam":  # nothing uses it
            return ()
        if op.name not in _MAKERS:
            return ALL
        if op.name == "tf.VarHandleOp" and op.attrs.value("shared_name", "") == "":
            return (("named", ""),)  # other ops fall back on their node's name, but not this one
        name = shared_name(op)
        return (("named", name) if name else op,)
