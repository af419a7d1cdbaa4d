"""What each op of a program reads and writes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from saturate.analysis.resources import (
    ALL,
    EVERYTHING,
    NONE,
    WORLD,
    Origins,
    Resources,
    is_handle,
    shared_name,
)
from saturate.ir.attributes import Attr
from saturate.ir.core import TERMINATORS, Module, Op, Value
from saturate.ops.table import EffectKind, OpTable
from saturate.ops.traits import tf_ops

KEEP = "_saturate_keep"
"""With this attribute an op counts as unknown: it is never dropped, shared or rewritten."""

CALLS = {*tf_ops("LegacyCall PartitionedCall StatefulPartitionedCall"), "func.call"}
_BRANCHES = tf_ops("Case If StatelessCase StatelessIf")
_LOOPS = tf_ops("StatelessWhile While")


class Effect(NamedTuple):
    reads: Resources = NONE
    writes: Resources = NONE
    unique: bool = False
    """Another op like it may give another result, as a random draw does."""
    must_run: bool = False
    """It runs even if no fetch depends on it."""
    blocking: bool = False
    """It may wait for another op to run."""

    def conflicts(self, other: Effect) -> bool:
        """Whether the order of the two can be observed."""
        return (
            _overlap(self.writes, other.writes)
            or _overlap(self.writes, other.reads)
            or _overlap(self.reads, other.writes)
        )


UNKNOWN = Effect(writes=ALL)


def _overlap(a: Resources, b: Resources) -> bool:
    return bool(a and b) and (EVERYTHING in a or EVERYTHING in b or not a.isdisjoint(b))


def combine(effects: Iterable[Effect | None]) -> Effect | None:
    present = list(dict.fromkeys(filter(None, effects)))
    if len(present) < 2:
        return present[0] if present else None
    reads, writes, *flags = zip(*present)
    return Effect(NONE.union(*reads), NONE.union(*writes), *map(any, flags))


class Effects:
    """The effects of a module's ops. Calls and regions have those of their bodies."""

    def __init__(self, module: Module, ops: OpTable) -> None:
        self._lookup = cache(ops.lookup)
        self._functions = module.functions
        self._callees: dict[str, list[str]] = {}
        self._summaries: dict[str, Effect | None] = {}
        self._local: dict[Op, Effect | None] = {}
        self._resolved: dict[Effect, Effect] = {}
        back_edges: dict[Op | None, Value] = {}
        types, names = set(), set()
        for name, function in self._functions.items():
            callees = self._callees[name] = []
            for op in function.walk():
                names.add(op.name)
                if op.attrs.symbols:
                    callees += op.attrs.symbols
                if op.name == "tf_executor.NextIteration.Sink":
                    back_edges[op.operands[0].op] = op.operands[1]
                for value in op.operands:
                    types.add(value.type)
        self.has_asserts = "tf.Assert" in names
        self._has_refs = any(type.is_ref for type in types)
        self._origins = Origins(ops, back_edges)
        self._entry_arguments = self._distinct_arguments()

    def of(self, op: Op) -> Effect | None:
        """None for a pure op."""
        effect = self._within_function(op)
        if effect is None:
            return None
        if effect not in self._resolved:
            reads, writes = self._as_seen(effect.reads), self._as_seen(effect.writes)
            self._resolved[effect] = effect._replace(reads=reads, writes=writes)
        return self._resolved[effect]

    def _distinct_arguments(self) -> dict[Value, Hashable]:
        """The resources behind the arguments of functions that only the outside calls."""
        called = {name for names in self._callees.values() for name in names}
        found: dict[Value, Hashable] = {}
        for name, function in self._functions.items():
            is_public = function.attrs.value("sym_visibility", "public") == "public"
            is_entry = "tf.entry_function" in function.attrs or is_public
            if is_entry and name not in called and function.regions and function.regions[0]:
                attrs = function.attrs.get("arg_attrs", Attr("[]")).items
                for arg in filter(is_handle, function.body.args):
                    own = attrs[arg.index].entries if arg.index < len(attrs) else None
                    alias = own.value("tf._resource_arg_unique_id") if own else None
                    found[arg] = arg if alias is None else ("argument", name, alias)
        return found

    def _as_seen(self, resources: Resources) -> Resources:
        """Any other block argument may be an alias of anything."""
        seen = frozenset(
            self._entry_arguments.get(each, EVERYTHING) if isinstance(each, Value) else each
            for each in resources
        )
        return ALL if EVERYTHING in seen else seen

    def _within_function(self, op: Op) -> Effect | None:
        """In terms of the arguments of the function around `op`."""
        definition = self._lookup(op.name)
        if KEEP in op.attrs or (definition is None and op.name not in TERMINATORS):
            own: Effect | None = UNKNOWN
        elif definition is None or (
            definition.effect is EffectKind.PURE and not self._has_refs and not op.regions
        ):
            return None
        else:
            own = self._own(op, definition.effect)
        if definition and not definition.traits.isdisjoint(("must_execute", "blocking")):
            flags = "must_execute" in definition.traits, "blocking" in definition.traits
            own = combine([own, Effect(NONE, NONE, False, *flags)])
        return combine([own, self._of_bodies(op)]) if op.regions or op.attrs.symbols else own

    def _own(self, op: Op, kind: EffectKind) -> Effect | None:
        shared = NONE
        if self._has_refs:
            used = [value for value in op.operands if not value.type.is_resource]
            shared = self._origins.of_all(self._dereferenced(op, used))
        match kind:
            case EffectKind.PURE | EffectKind.BODY:
                return Effect(shared) if shared else None
            case EffectKind.UNIQUE:
                is_named = op.name == "tf.VarHandleOp" and shared_name(op)
                is_source = op.name.startswith("tf_executor.")
                return None if is_named or is_source else Effect(shared, unique=True)
            case EffectKind.READ:
                return Effect(shared | self._handled(op))
            case EffectKind.WRITE:
                return Effect(shared, self._handled(op))
            case EffectKind.OUTPUT:
                return Effect(shared, frozenset({WORLD}))
            case EffectKind.CHECK:
                return Effect(ALL, frozenset({WORLD}))
        if op.name.startswith("tf.LoadTPUEmbedding"):
            table = op.attrs.value("table_name"), op.attrs.value("table_id", -1)
            return Effect(shared, frozenset({("embedding", *table)}))
        return UNKNOWN

    @staticmethod
    def _dereferenced(op: Op, operands: list[Value]) -> Sequence[Value]:
        """An executor op looks at a predicate, and at a ref that it passes on as a tensor."""
        if not op.name.startswith("tf_executor.") or not op.results:
            return () if op.name in TERMINATORS else operands
        is_switch = op.name.endswith(("Switch", "SwitchN"))
        read = [] if op.results[0].type.is_ref else [v for v in operands if v.type.is_ref]
        return read + op.operands[1:2] if is_switch else read

    def _handled(self, op: Op) -> Resources:
        return self._origins.of_all(filter(is_handle, op.operands)) or ALL

    def _of_bodies(self, op: Op) -> Effect | None:
        if op not in self._local:
            nested = (inner for region in op.regions for block in region for inner in block.ops)
            parts = list(map(self._within_function, nested))
            parts += (self._of_call(op, name) for name in op.attrs.symbols)
            self._local[op] = combine(parts)
        return self._local[op]

    def _of_call(self, op: Op, name: str) -> Effect | None:
        summary = self._summary(name)
        if summary is None:
            return None
        # All calls share the function's kernels, so one call's draws decide the next one's.
        kernels = frozenset({("function", name)}) if summary.unique else NONE
        reads, writes = (self._passed(op, name, each) for each in summary[:2])
        return summary._replace(reads=reads, writes=writes | kernels)

    def _passed(self, op: Op, name: str, resources: Resources) -> Resources:
        """A callee's resources, with its arguments replaced by what `op` gives for them."""
        found: set[Hashable] = set()
        for resource in resources:
            if not isinstance(resource, Value):
                found.add(resource)
            elif given := self._given(op, self._functions[name], resource):
                found |= self._origins.of(given) or ALL
            else:
                return ALL
        return frozenset(found)

    def _given(self, op: Op, callee: Op, arg: Value) -> Value | None:
        args, index = callee.body.args, arg.index
        skipped = op.name in _BRANCHES
        if args[index : index + 1] != [arg] or len(op.operands) != len(args) + skipped:
            return None
        if op.name in CALLS or skipped or (op.name in _LOOPS and self._is_invariant(op, index)):
            return op.operands[index + skipped]
        return None

    def _is_invariant(self, loop: Op, index: int) -> bool:
        names = loop.attrs["body"].symbols if "body" in loop.attrs else ()
        body = self._functions.get(names[0]) if names else None
        if body is None or not body.regions or len(body.regions[0]) != 1:
            return False
        returned, args = body.body.ops[-1].operands, body.body.args
        return index < min(len(returned), len(args)) and (
            self._origins.of(returned[index]) == {args[index]}
        )

    def _summary(self, name: str) -> Effect | None:
        """Callees first, with a stack: chains of calls can be long."""
        pending = [(name, False)]
        while pending:
            current, is_ready = pending.pop()
            function = self._functions.get(current)
            if is_ready and function:
                ops = (op for block in function.regions[0] for op in block.ops)
                self._summaries[current] = combine(map(self._within_function, ops))
            elif current not in self._summaries:
                self._summaries[current] = UNKNOWN  # stands for declarations and recursive calls
                if function and function.regions and function.regions[0]:
                    pending.append((current, True))
                    pending += ((callee, False) for callee in self._callees[current])
        return self._summaries[name]
