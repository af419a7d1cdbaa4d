"""What each op of a program reads and writes."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from saturate.analysis.buffers import Buffers, writes_in_place
from saturate.analysis.resources import (
    ALL,
    BUFFERS,
    EVERYTHING,
    NONE,
    WORLD,
    Origins,
    Resources,
    is_container,
    is_handle,
    passed_handles,
    shared_name,
)
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import TERMINATORS, Module, Op, Value
from saturate.ir.types import Type
from saturate.ops.table import EffectKind, OpDef, OpTable
from saturate.ops.traits import BRANCHES, CALLS, IN_PLACE, LOOPS, REGION_FORMS

KEEP = "_saturate_keep"
"""With this attribute an op counts as unknown: it is never dropped, shared or rewritten."""
BY_NAME = "name"
"""The value of `KEEP` on an op that nothing feeds or fetches, and that is only found by name."""
SHARED_STATE = "_saturate_state"
"""In a comparison, names the state of a node that several runs use."""
PARTIAL_RUNS = "saturate.partial_runs"
"""On a module of which a session may fetch any part, and then another."""
UNKNOWN_OPS_FINISH = "saturate.unknown_ops_finish"
"""On a module: no op that the table lacks waits for another op."""
AS_IS = "saturate.as_is"
"""On a function of whose calls and control flow TensorFlow may run only a part."""
OVERLAPS = "saturate.overlaps"
"""On a loop's body whose effects TensorFlow need not finish before the next iteration starts."""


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
_UNSEEN = Effect(writes=ALL, blocking=True)
"""Of code that we know nothing about."""


def _overlap(a: Resources, b: Resources) -> bool:
    return bool(a and b) and (EVERYTHING in a or EVERYTHING in b or not a.isdisjoint(b))


def combine(effects: Iterable[Effect | None]) -> Effect | None:
    present = list(dict.fromkeys(filter(None, effects)))
    if len(present) < 2:
        return present[0] if present else None
    reads, writes, *flags = zip(*present)
    return Effect(NONE.union(*reads), NONE.union(*writes), *map(any, flags))


def _seen_outside(op: Op, effect: Effect | None) -> Effect | None:
    """TensorArrays and stacks that are made in its regions, and stay there, concern no other op."""
    if not (effect and op.name in REGION_FORMS and all(map(is_container, effect.writes))):
        return effect
    if not effect.writes or any(map(is_handle, op.results)) or effect.writes.difference(op.walk()):
        return effect
    return effect._replace(reads=effect.reads - effect.writes, writes=NONE)


def claims_no_state(op: Op) -> bool:
    """For an op that we do not know: whether it says that it has no state, and may be believed."""
    if op.attrs.value("is_stateless") is not True:
        return False
    return not (op.regions or op.attrs.symbols or any(map(is_handle, op.operands)))


def is_seeded(op: Op) -> bool:
    return bool(op.attrs.value("seed") or op.attrs.value("seed2"))


def _only_passes_on(op: Op) -> bool:
    """Whether its results are sure to be its operands' buffers. To another device it copies."""
    return op.name in ("tf.Identity", "tf.IdentityN") and not op.attrs.value("device")


class Effects:
    """The effects of a module's ops. Calls and regions have those of their bodies."""

    def __init__(
        self,
        module: Module,
        ops: OpTable,
        partial_runs: bool = False,
        are_arguments_distinct: bool = False,
    ) -> None:
        self._lookup, self._custom = cache(ops.lookup), ops.custom
        self._unknown = UNKNOWN if UNKNOWN_OPS_FINISH in module.op.attrs else _UNSEEN
        self._partial_runs = partial_runs or PARTIAL_RUNS in module.op.attrs
        self._functions = module.functions
        self._callees: dict[str, list[str]] = {}
        self._summaries: dict[str, Effect | None] = {}
        self._local: dict[Op, Effect | None] = {}
        self._resolved: dict[Effect, Effect] = {}
        back_edges: dict[Op | None, Value] = {}
        passed: dict[Value, list[Value]] = {}
        types: set[Type] = set()
        samples: dict[tuple[str, Attrs], Op] = {}
        for name, function in self._functions.items():
            callees = self._callees[name] = []
            for op in function.walk():
                samples[op.name, op.attrs] = op
                if op.attrs.symbols:
                    callees += op.attrs.symbols
                if op.name == "tf_executor.NextIteration.Sink":
                    back_edges[op.operands[0].op] = op.operands[1]
                elif op.name in REGION_FORMS:
                    passed.update(passed_handles(op))
                for value in op.operands:
                    types.add(value.type)
        self.has_asserts = any(name == "tf.Assert" for name, _ in samples)
        self.spellings = {attrs for _, attrs in samples}
        """The attributes that ops have, which are far fewer than the ops."""
        self._has_refs = any(type.is_ref for type in types)
        self._buffers = buffers = Buffers(module, ops, back_edges)
        self._written: dict[Value, Op | None] = {}
        if any(map(writes_in_place, samples.values())):
            self._written = buffers.written_by(filter(writes_in_place, module.op.walk()))
        self.mutable = self._written.keys()
        """The tensors that may be written in place."""
        self._origins = Origins(ops, buffers, back_edges, passed)
        self._entry_arguments = self._distinct_arguments(are_arguments_distinct)

    def of(self, op: Op) -> Effect | None:
        """None for a pure op."""
        return self._resolve(self._within_function(op))

    def makes_mutable(self, op: Op) -> bool:
        """Whether it may make a buffer that is written in place, and so is like no other op."""
        is_edge = op.name.startswith("tf_executor.") or _only_passes_on(op)
        return not is_edge and not self.mutable.isdisjoint(op.results)

    def is_fragile(self) -> bool:
        """Whether an op without state computes a buffer that is written in place.

        TensorFlow merges equal ones, so any rewrite might give that buffer another user.
        """
        made = (value for value in self.mutable if value.op and value.op.operands)
        makers = (value.op for value in made if value.op and not self._buffers.sources(value))
        definitions = (self._lookup(op.name) for op in makers)
        return any(each and each.effect is EffectKind.PURE for each in definitions)

    def apart_from(self, op: Op, handles: Container[Value]) -> Effect | None:
        """Those of a functional op, but for what its functions do through these operands."""
        if op.regions:
            return self.of(op)
        return self._resolve(combine(self._of_call(op, name, handles) for name in op.attrs.symbols))

    def _resolve(self, effect: Effect | None) -> Effect | None:
        if effect is None:
            return None
        if effect not in self._resolved:
            reads, writes = self._as_seen(effect.reads), self._as_seen(effect.writes)
            self._resolved[effect] = effect._replace(reads=reads, writes=writes)
        return self._resolved[effect]

    def _distinct_arguments(self, of_all: bool) -> dict[Value, Hashable]:
        """The resources behind the arguments of functions that only the outside calls."""
        called = {name for names in self._callees.values() for name in names}
        found: dict[Value, Hashable] = {}
        for name, function in self._functions.items():
            is_public = function.attrs.value("sym_visibility", "public") == "public"
            is_entry = ("tf.entry_function" in function.attrs or is_public) and name not in called
            if (is_entry or of_all) and function.regions and function.regions[0]:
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
        if definition is None:
            if op.name in TERMINATORS:
                return None
            own: Effect | None = UNKNOWN if claims_no_state(op) else self._unknown
        elif KEEP in op.attrs:
            own = self._with_traits(UNKNOWN, op, definition)
        elif definition.effect is EffectKind.PURE and not (
            self._has_refs or self.mutable or op.regions or op.name in self._custom
        ):
            return None
        else:
            own = self._with_traits(self._own(op, definition.effect), op, definition)
        return combine([own, self._of_bodies(op)]) if op.regions or op.attrs.symbols else own

    def _with_traits(self, effect: Effect | None, op: Op, definition: OpDef) -> Effect | None:
        is_vague = op.name in self._custom and definition.effect is EffectKind.ANY
        if is_vague or "blocking" in definition.traits:
            effect = combine([effect, Effect(blocking=True)])
        if "must_execute" in definition.traits:
            writes = NONE if effect and effect.writes else frozenset({op})  # or it could be dropped
            effect = combine([effect, Effect(writes=writes, must_run=True)])
        return effect

    def _own(self, op: Op, kind: EffectKind) -> Effect | None:
        if not (self._has_refs or self.mutable):
            return self._declared(op, kind, NONE)
        used = self._dereferenced(op, [v for v in op.operands if not v.type.is_resource])
        shared = self._origins.of_all(used) if self._has_refs else NONE
        buffers = frozenset((BUFFERS, self._written[v]) for v in used if v in self._written)
        if self.mutable and writes_in_place(op):
            is_private = op.name in IN_PLACE and buffers and (BUFFERS, None) not in buffers
            return Effect(shared, buffers) if is_private else UNKNOWN
        shared |= buffers
        identity = Effect(unique=True) if self.makes_mutable(op) else None
        return combine([self._declared(op, kind, shared), identity])

    def _declared(self, op: Op, kind: EffectKind, shared: Resources) -> Effect | None:
        """`shared` is what the op reads through the buffers of its operands."""
        match kind:
            case EffectKind.PURE | EffectKind.BODY:
                return Effect(shared) if shared else None
            case EffectKind.UNIQUE:
                is_named = op.name == "tf.VarHandleOp" and shared_name(op)
                is_source = op.name.startswith("tf_executor.")
                # A later run that needs a seeded draw sees whether this one drew.
                is_shared = self._partial_runs or SHARED_STATE in op.attrs
                stream = frozenset({op}) if is_seeded(op) and is_shared else NONE
                return None if is_named or is_source else Effect(shared, stream, unique=True)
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
        if _only_passes_on(op):
            return [value for value in operands if value.type.is_ref]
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
            self._local[op] = _seen_outside(op, combine(parts))
        return self._local[op]

    def _of_call(self, op: Op, name: str, ignored: Container[Value] = ()) -> Effect | None:
        summary = self._summary(name)
        if summary is None:
            return None
        # All calls share the function's kernels, so one call's draws decide the next one's.
        kernels = frozenset({("function", name)}) if summary.unique else NONE
        reads, writes = (self._passed(op, name, each, ignored) for each in summary[:2])
        return summary._replace(reads=reads, writes=writes | kernels)

    def _passed(
        self, op: Op, name: str, resources: Resources, ignored: Container[Value]
    ) -> Resources:
        """A callee's resources, with its arguments replaced by what `op` gives for them."""
        found: set[Hashable] = set()
        for resource in resources:
            if not isinstance(resource, Value):
                found.add(resource)
            elif given := self._given(op, self._functions[name], resource):
                found |= NONE if given in ignored else self._origins.of(given) or ALL
            else:
                return ALL
        return frozenset(found)

    def _given(self, op: Op, callee: Op, arg: Value) -> Value | None:
        args, index = callee.body.args, arg.index
        skipped = op.name in BRANCHES
        if args[index : index + 1] != [arg] or len(op.operands) != len(args) + skipped:
            return None
        if op.name in CALLS or skipped or (op.name in LOOPS and self._is_invariant(op, index)):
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
                self._summaries[current] = self._unknown  # for declarations and recursive calls
                if function and function.regions and function.regions[0]:
                    pending.append((current, True))
                    pending += ((callee, False) for callee in self._callees[current])
        return self._summaries[name]
