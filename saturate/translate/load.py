"""Turns functions into e-nodes. The prover and rule tests override what gives ops an identity."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Literal

from saturate.analysis.dataflow import GRAPH, Dataflow
from saturate.analysis.effects import AS_IS, KEEP, UNKNOWN, Effect, Effects, combine
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.opaque import is_elided, overrides_gradient
from saturate.analysis.shapes import infer_facts
from saturate.egraph.egraph import EGraph
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import CROSS, JOIN, START, Kind, Order, Role
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import TERMINATORS, Block, Module, Op, Value
from saturate.ops.facts import Fact, meet, subtype
from saturate.ops.traits import CONSTANTS, REGION_FORMS
from saturate.options import Options
from saturate.rewrite.query import Head, Signature
from saturate.rewrite.ruleset import RuleSet
from saturate.translate.control.placing import place
from saturate.translate.control.regions import Regions
from saturate.translate.control.views import Views
from saturate.translate.load_order import OrderedGraph
from saturate.translate.load_regions import RegionLoader, can_open
from saturate.translate.places import Islands
from saturate.translate.scopes import GraphScope, Scope
from saturate.translate.state import BlockState

Access = Literal["", "read", "write"]


class Unsupported(Exception):
    """A function that is valid but cannot be loaded. It is left as it is."""


class Loader:
    def __init__(
        self, egraph: EGraph, module: Module, ruleset: RuleSet, options: Options | None = None
    ) -> None:
        self.egraph, self.module, self.ruleset = egraph, module, ruleset
        self._options = options or Options()
        self.effects = Effects(module, ruleset.ops, self._options.partial_runs)
        self.assumed: set[str] = set()
        self._opaque = self._find_opaque("no_gradients" in ruleset.assumptions)
        self._shares_written_buffer = self._options.for_runtime and self.effects.is_fragile()
        self.facts = infer_facts(module, ruleset.ops, self._opaque)
        self.scopes: dict[int, Scope] = {}
        self.views, self.regions = self.control_terms()
        self.islands: dict[Op, Islands] = {}
        """By graph."""
        self.classes: dict[Value, int] = {}
        self.routed: dict[Op, int] = {}
        """The node of each executor op."""
        self._entry: Attr | None = None
        self._kinds: dict[Hashable, tuple[Kind, str]] = {}

    def control_terms(self, is_proof: bool = False) -> tuple[Views, Regions]:
        views = Views(self.egraph, bool(self.ruleset.control_rules))
        regions = Regions(views, self.scopes, is_proof)
        self.egraph.place = partial(place, views, regions, not is_proof)
        return views, regions

    def _find_opaque(self, drops_gradients: bool) -> set[Op]:
        """The ops that are never matched, folded or shared."""
        spellings = self.effects.spellings
        marked = set(filter(overrides_gradient, spellings))
        if marked and drops_gradients:
            marked, self.assumed = set(), {"no_gradients"}
        marked.update(filter(is_elided, spellings))
        found = {op for op in self.module.op.walk() if op.attrs in marked} if marked else set()
        makers = (value.op for value in self.effects.mutable if value.op)
        return found.union(filter(self.effects.makes_mutable, makers))

    def function(self, function: Op) -> list[int]:
        """The end of each block. Raises `Unsupported`."""
        if AS_IS in function.attrs:
            raise Unsupported("TensorFlow may run only some effects of a call, If, Case or While")
        if self._shares_written_buffer:
            raise Unsupported("TensorFlow may merge an op whose result is written in place")
        self._entry = function.attrs.get("tf.entry_function")
        return self.region(function.regions[0], function, ())

    def region(self, blocks: Sequence[Block], owner: Op, context: tuple[int, ...]) -> list[int]:
        scopes = [self.block_scope(block, owner, context) for block in blocks]
        for block, scope in zip(blocks, scopes):
            for arg in block.args:
                fact = self.fact(arg)
                kind = self.argument_kind(owner, arg.index, fact)
                info = self.egraph.infos.value(fact, _device_of_argument(owner, arg.index))
                self.classes[arg] = self.egraph.add(kind, (scope,), info)
        return [self.block(block, scope) for block, scope in zip(blocks, scopes)]

    def block_scope(self, block: Block, owner: Op, context: tuple[int, ...]) -> int:
        """`context` is the children that the block's owner has so far."""
        node = self.scope(block)
        self.scopes[node] = Scope(block)
        return node

    def argument_kind(self, owner: Op, index: int, fact: Fact) -> Kind:
        return self.egraph.kinds.plain(Role.ARGUMENT, (index, None))

    def colour(self, subject: Op | Value) -> Hashable:
        """What tells a loop, or a loop's variable, from the others."""
        return subject

    def note_loop(
        self,
        loop: Op,
        scope: int,
        tokens: Sequence[int],
        ends: Sequence[int],
        variables: Sequence[tuple[int, int]],
    ) -> None:
        """Of one with regions. Each variable comes with its next value."""

    def start(self, scope: int, outer: Sequence[int]) -> int:
        """The token that a block begins with. `outer` has that of its op, if it has ports."""
        return self.join(scope, ())

    def block_state(self, block: Block, scope: int, start: int) -> BlockState:
        return BlockState(start, partial(self.join, scope))

    def scope(self, key: Hashable, *children: int, order: Order = "list") -> int:
        """A scope, or a part of one. The first child is the scope around it."""
        kind = self.egraph.kinds.plain(Role.SCOPE, key, order)
        return self.egraph.add(kind, children or (0,), NOTHING)

    def fact(self, value: Value) -> Fact:
        return self.facts.get(value) or Fact(value.type)

    def use(self, value: Value, scope: int) -> int:
        """The class of a value as seen from a scope."""
        node = self.classes.get(value)
        if node is None:
            raise Unsupported("it uses a value above its definition")
        egraph = self.egraph
        if egraph.children[node][0] == scope:
            return node
        if (zone := self.views.zones.get(scope)) and zone.parent:
            return self.regions.seen_in(node, zone)
        if egraph.kind[node] is CROSS:
            node = egraph.children[node][1]
            if egraph.children[node][0] == scope:
                return node
        return egraph.add(CROSS, (scope, node), egraph.info[node])

    def join(self, scope: int, tokens: Iterable[int]) -> int:
        distinct = sorted(set(tokens))
        if len(distinct) == 1:
            return distinct[0]
        return self.egraph.add(JOIN if distinct else START, (scope, *distinct), NOTHING)

    def serial(self, scope: int, op: Op) -> int:
        return self.egraph.add(self.egraph.kinds.unique(Role.SERIAL), (scope,), NOTHING, op)

    def end(self, scope: int, tokens: Sequence[int], operands: Sequence[int], op: Op | None) -> int:
        return self.egraph.add(self.end_kind(op), (scope, *tokens, *operands), NOTHING, op)

    def end_kind(self, terminator: Op | None) -> Kind:
        return self.egraph.kinds.unique(Role.END)

    def block(
        self, block: Block, scope: int, outer: Sequence[int] = (), with_operands: bool = True
    ) -> int:
        start = self.start(scope, outer)
        state = self.block_state(block, scope, start)
        last = block.ops[-1] if block.ops else None
        terminator = last if last and (last.name in TERMINATORS or last.successors) else None
        for op in block.ops[:-1] if terminator else block.ops:
            self._in_sequence(op, self.effects.of(op) if op.name != GRAPH else None, scope, state)
        if terminator and (terminator.results or terminator.regions):
            raise Unsupported(f"{terminator.name} both branches and computes")
        used = terminator.operands if terminator and with_operands else ()
        operands = [self.use(value, scope) for value in used]
        return self.end(scope, (state.whole(), start), operands, terminator)

    def _in_sequence(self, op: Op, effect: Effect | None, scope: int, state: BlockState) -> None:
        if op.name == GRAPH:
            self._graph(op, scope, state)
        elif effect is None:
            self.op(op, scope)
        else:
            self.with_effect(op, effect, scope, state)

    def with_effect(self, op: Op, effect: Effect, scope: int, state: BlockState) -> None:
        token = state.seen_by(effect)
        if effect.writes:
            state.record(effect, self.op(op, scope, "write", token))
        elif effect.unique:
            self.op(op, scope, "read", self.join(scope, [token, self.serial(scope, op)]))
        else:
            self.op(op, scope, "read", token)

    def _graph(self, graph: Op, scope: int, state: BlockState) -> None:
        liveness = self.analyse(graph)
        flow = liveness.flow
        if not self.is_sequence(liveness):
            if effect := self.graph_effect(flow):
                self.with_effect(graph, effect, scope, state)
            else:
                self.op(graph, scope)
            return
        classes, effects = self.classes, flow.effects
        for island in flow.nodes:
            *ops, terminator = island.regions[0][0].ops
            for op in ops:
                self._in_sequence(op, effects.get(op), scope, state)
            for result, value in zip(island.results, terminator.operands):
                classes[result] = self.use(value, scope)
        for result, value in zip(graph.results, flow.fetch.operands):
            classes[result] = self.use(value, scope)

    @property
    def is_entry(self) -> bool:
        """Whether a session runs the function that is being loaded."""
        return self._entry is not None

    @property
    def is_run_in_parts(self) -> bool:
        return self._options.partial_runs and self.is_entry

    def graph_effect(self, flow: Dataflow) -> Effect | None:
        is_pinned = self.is_run_in_parts or flow.unfetched
        return UNKNOWN if is_pinned else combine(map(flow.effects.get, flow.nodes))

    def analyse(self, graph: Op) -> GraphLiveness:
        return self.checked(GraphLiveness(Dataflow(graph, self.effects, self.is_entry)))

    @staticmethod
    def checked(liveness: GraphLiveness) -> GraphLiveness:
        if liveness.relies_on_arrival:
            raise Unsupported("a Merge relies on which of two live inputs arrives first")
        if liveness.frames and any(map(liveness.may_outlive_an_operand, liveness.order)):
            raise Unsupported("a function is given a value that may be dead where it runs")
        return liveness

    def is_sequence(self, liveness: GraphLiveness) -> bool:
        """Whether to load a graph's ops as part of the block around it."""
        return self._add_islands(liveness, not self.is_run_in_parts).is_liftable

    def graph_body(self, graph: Op, context: tuple[int, ...]) -> int:
        # One in an island of a graph that stays has not been looked at, and cannot be lifted.
        islands = self.islands.get(graph) or self._add_islands(self.analyse(graph), False)
        has_names = bool(self._entry and self._entry.entries.value("control_outputs"))
        is_per_op = self.is_run_in_parts or self._options.form == "per-op"
        owner = GraphScope(islands.liveness, is_per_op, self.is_run_in_parts or has_names)
        return OrderedGraph(self, owner, self.scope(graph)).load()

    def _add_islands(self, liveness: GraphLiveness, may_lift: bool) -> Islands:
        graph = liveness.flow.graph
        self.islands[graph] = Islands(
            self.egraph, self.ruleset, liveness, self.scope(graph), may_lift
        )
        return self.islands[graph]

    def op(self, op: Op, scope: int, access: Access = "", token: int | None = None) -> int:
        """Add an op that is not an executor op, and note the classes of its results."""
        if (
            op.name in REGION_FORMS
            and KEEP not in op.attrs
            and op not in self._opaque
            and can_open(op, self)
        ):
            return RegionLoader(self, op, scope, access, token).load()
        use = self.use
        children = [scope, *[use(value, scope) for value in op.operands]]
        if token is not None:
            children.append(token)
        facts = [self.facts.get(value) or Fact(value.type) for value in op.results]
        if op.name == GRAPH:
            children.append(self.graph_body(op, tuple(children)))
            facts = [Fact(fact.type) for fact in facts]  # a constant there may be dead
        elif op.regions or op.attrs.symbols:
            children += self.bodies(op, children)
        node = self.node(op, len(op.operands), access, tuple(children), facts)
        if len(facts) != 1 or access == "write":
            self.project(op, node, [scope] * len(facts), facts)
        elif op.name in CONSTANTS and not access and self.egraph.kind[node].signature:
            self.regions.share_constant(node)
        return node

    def bodies(self, op: Op, children: Sequence[int]) -> list[int]:
        return [end for region in op.regions for end in self.region(region, op, tuple(children))]

    def node(
        self,
        op: Op,
        operands: int,
        access: Access,
        children: tuple[int, ...],
        facts: Sequence[Fact],
    ) -> int:
        """If it is packed, its results are yet to be projected."""
        egraph = self.egraph
        key = op.name, op.attrs, operands, access, len(children), *facts
        known = self._kinds.get(key)
        if known is None:
            known = self._kinds[key] = self._describe(op, operands, access, children, facts)
        kind, device = known
        head = kind.head
        assert head
        if op in self._opaque or (self.effects.has_asserts and self._states_shape(op, facts)):
            kind = self.hidden_kind(head, op)
        elif access == "write":
            kind = self.write_kind(kind)
        if len(facts) != 1 or access == "write":
            return egraph.add(kind, children, egraph.infos.packed(facts, device), op)
        info = egraph.infos.value(facts[0], device)
        node = egraph.add(kind, children, info, op)
        if egraph.info[node] is not info and not meet(egraph.info[node].fact or facts[0], facts[0]):
            node = egraph.add(egraph.kinds.unique(Role.OP, head), children, info, op)
        self.classes[op.results[0]] = node
        return node

    def _states_shape(self, op: Op, facts: Sequence[Fact]) -> bool:
        """An Identity's shape may hold only after an Assert, and must not prove that Assert."""
        pairs = zip(op.operands, facts) if op.name in ("tf.Identity", "tf.IdentityN") else ()
        return any(self.fact(value).type.shape != fact.type.shape for value, fact in pairs)

    def project(self, op: Op, node: int, scopes: Sequence[int], facts: Sequence[Fact]) -> None:
        egraph = self.egraph
        for result, fact, scope in zip(op.results, facts, scopes):
            projection = egraph.kinds.plain(Role.RESULT, result.index)
            info = egraph.infos.value(fact, egraph.info[node].device)
            self.classes[result] = egraph.add(projection, (scope, node), info, op)

    def write_kind(self, kind: Kind) -> Kind:
        """Writes that leave equal states still happen at different times: none equals another."""
        if not (kind.signature and kind.head):
            return self.egraph.kinds.unique(Role.OP, kind.head)
        return self.egraph.kinds.op(kind.head, len(self.egraph.kind))

    def _describe(
        self, op: Op, operands: int, access: Access, children: Sequence[int], facts: Sequence[Fact]
    ) -> tuple[Kind, str]:
        signature = Signature(op.name, operands, len(facts), access, len(op.regions))
        head = Head(signature, self.attrs(op), tuple(fact.type.dtype for fact in facts))
        device = str(head.attrs.value("device", ""))
        is_regular = len(children) == 1 + operands + bool(access) + len(op.regions)
        if KEEP in op.attrs or not is_regular:
            return self.hidden_kind(head, op), device
        if signature.is_executor_op:  # patterns match its view
            return self.egraph.kinds.hidden(self.egraph.kinds.canonical(head)), device
        detail = self.egraph.kinds.stated_types(op.name, facts)
        if op.name == "tf.Const" and len(facts) == 1:
            detail = facts[0].constant
        elif not detail and not any(value.type.dtype in head.dtypes for value in op.operands):
            # MLIR keeps what a new list or variable holds in its type alone.
            detail = tuple(held.dtype for fact in facts if (held := subtype(fact.type))) or None
        return self.op_kind(head, detail), device

    def op_kind(self, head: Head, detail: Hashable) -> Kind:
        return self.egraph.kinds.op(head, detail)

    def attrs(self, op: Op) -> Attrs:
        return op.attrs

    def hidden_kind(self, head: Head, op: Op) -> Kind:
        """For an op that rules must not see."""
        return self.egraph.kinds.unique(Role.OP, head)


def _device_of_argument(owner: Op, index: int) -> str:
    attrs = owner.attrs["arg_attrs"].items if "arg_attrs" in owner.attrs else ()
    has_device = index < len(attrs) and "tf.device" in attrs[index].text
    return str(attrs[index].entries.value("tf.device", "")) if has_device else ""
