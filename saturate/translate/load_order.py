"""Loads a graph so that it can be emitted again.

Control edges are not loaded. What they mean for liveness is in the scopes, and what they mean for
order is in the tokens. A graph may have races, so all order between effects is kept, whether or
not they conflict. Order passes through islands and Switches. Any other executor op that follows an
effect is an event itself, since an edge around it would carry deadness or leave its frame.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from saturate.analysis.dataflow import (
    EXIT,
    ISLAND,
    LOOP_COND,
    MERGE,
    SINK,
    SOURCE,
    SWITCHES,
    TRIGGER,
)
from saturate.analysis.effects import Effect
from saturate.analysis.frames import Frame
from saturate.analysis.liveness import Liveness, Witness
from saturate.analysis.predicates import Pivot
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import CROSS, MARK, SIGNAL, Role
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL, Type
from saturate.ops.facts import Fact
from saturate.translate.control.graph import GraphViews
from saturate.translate.control.views import Literal
from saturate.translate.load_graph import GraphLoader
from saturate.translate.scopes import GraphScope, Scope

if TYPE_CHECKING:
    from saturate.translate.load import Loader


class OrderedGraph(GraphLoader):
    def __init__(self, loader: Loader, owner: GraphScope, scope: int) -> None:
        super().__init__(loader, owner.liveness, scope)
        self._owner = owner
        self._behind: dict[Op | None, int] = {}
        """For a node that is or follows an event, a token that follows it."""
        self._latest: list[int] = []
        """The tokens that the next op of the island follows."""
        self._events: set[Op | None] = set()
        self._pivots: dict[Pivot, list[int]] = {}
        ordered = list(filter(self.flow.is_ordered, self.flow.nodes))
        self._after_effects = self.flow.downstream(ordered) if ordered else set()

    def load(self) -> int:
        for node in self.liveness.order:
            self.load_node(node)
        for source, sink in self.flow.sinks.items():
            if source in self.nodes:
                self._owner.sinks[self.nodes[source]] = self.nodes[sink]

        fetch, scope = self.flow.fetch, self.under(self.liveness.always)
        operands = [self._gate(v, v.type) for v in fetch.operands if v.type is not CONTROL]
        if self._owner.has_named_controls:
            operands += [self._signal(v) for v in fetch.operands if v.type is CONTROL]
        awaited = () if self._owner.has_named_controls else (v.op for v in fetch.operands)
        tokens = [
            self.loader.join(scope, self._tokens(ops)) for ops in (awaited, self.flow.unfetched)
        ]
        end = self.loader.end(scope, tokens, operands, fetch)
        if self.loader.views.is_wanted:
            GraphViews(self, self._owner).add_all()
        return end

    def negate(self, literal: Literal, predicate: int) -> list[tuple[int, int]]:
        egraph, pairs = self.egraph, []
        for pivot, ways in self._pivots.items():
            if self.loader.classes[pivot.predicate] == literal.predicate:
                old = egraph.children[ways[0]][1]
                scope = egraph.children[old][0]
                seen = predicate
                if egraph.children[predicate][0] != scope:
                    seen = egraph.add(CROSS, (scope, predicate), egraph.info[predicate])
                new = egraph.add(egraph.kind[old], (scope, seen, seen), egraph.info[old])
                for way, other in zip(ways, ways[::-1]):
                    children = egraph.children[way][0], new
                    pairs.append((way, egraph.add(egraph.kind[other], children, NOTHING)))
        return pairs

    def scope_key(self, live: Liveness) -> Hashable:
        return live.waits, live.unfetched

    def frame_key(self, frame: Frame | None) -> Hashable:
        return frame

    def under(self, live: Liveness) -> int:
        scope = super().under(live)
        if scope not in self.loader.scopes:
            self.loader.scopes[scope] = Scope(self._owner, live)
        return scope

    def running(self, live: Liveness) -> int:
        """Its witnesses are loaded by now."""
        found = self.loader.scopes[scope := self.under(live)]
        if found.witnesses is None and found.liveness:
            found.witnesses = [(self._witness(w), w.conditions) for w in found.liveness.witnesses]
        return scope

    def island(self, island: Op) -> None:
        self._latest = self._tokens(value.op for value in self.flow.inputs[island])
        super().island(island)
        if self._latest:
            scope = self.under(self.liveness.of_node[island])
            self._behind[island] = self.loader.join(scope, self._latest)

    def effect(self, op: Op, effect: Effect, scope: int) -> None:
        is_ordered = self.flow.is_ordered(op)
        awaited = self._latest if is_ordered else []
        if effect.unique:
            awaited = [*awaited, self.loader.serial(scope, op)]
        token = self.waiting(scope, self.loader.join(scope, awaited))
        node = self.with_token(op, effect, scope, token)
        if effect.writes:
            self._latest = [node]
        elif is_ordered:
            self._latest = [self.egraph.add(MARK, (scope, token, node), NOTHING)]

    def executor_op(self, node: Op) -> None:
        if node.name in SWITCHES and (pivot := self.liveness.predicates.pivot(node)):
            self._load_pivot(pivot)
        super().executor_op(node)
        if self._is_event(node):
            self._events.add(node)
            self._behind[node] = self.nodes[node]
        elif behind := self._tokens(value.op for value in self._awaited(node)):
            self._behind[node] = self.loader.join(self.under(self.liveness.of_node[node]), behind)

    def merged(self, merge: Op, data: Sequence[Value]) -> tuple[int, list[int]]:
        return self.under(self.liveness.always), list(map(self._merged, data))

    def token(self, node: Op, scope: int) -> int | None:
        frames, awaited = self.liveness.frames, self._awaited(node)
        if node.name in (MERGE, TRIGGER) and (not frames or frames.around[node]):
            tokens = list(map(self._signal, awaited))  # they also say in which iterations it runs
        elif node.name == SINK or self._is_event(node):
            tokens = self._tokens(value.op for value in awaited)
        else:
            tokens = []
        if node.name in (SOURCE, SINK) or node in self.flow.effects:
            tokens.append(self.loader.serial(scope, node))
        return self.loader.join(scope, tokens) if tokens or node.name == TRIGGER else None

    def _awaited(self, node: Op) -> list[Value]:
        inputs = self.flow.inputs[node]
        return [v for v in inputs if v.type is CONTROL] if node.name in (MERGE, TRIGGER) else inputs

    def _witness(self, witness: Witness) -> int:
        source = witness.source
        if isinstance(source, Pivot):
            return self._pivots[source][witness.way]
        is_way = source.op and source.op.name in SWITCHES and source.type is not CONTROL
        return self.loader.classes[source] if is_way else self.nodes[source.op]

    def _tokens(self, nodes: Iterable[Op | None]) -> list[int]:
        return [self._behind[node] for node in nodes if node in self._behind]

    def _is_event(self, node: Op) -> bool:
        liveness = self.liveness
        if not liveness.is_structured or self.flow.is_ordered(node):
            return True
        if node not in self._after_effects or node.name in (*SWITCHES, LOOP_COND):
            return False
        inputs = self.flow.inputs[node]
        return node.name != TRIGGER or any(liveness.of_value(v).conditions for v in inputs)

    def _load_pivot(self, pivot: Pivot) -> None:
        if pivot in self._pivots:
            return
        loader, like = self.loader, pivot.like
        live = self.liveness.of_value(pivot.predicate)
        scope, type = self.running(live), loader.fact(pivot.data).type
        attrs = like.attrs
        if not pivot.exists:
            attrs = attrs.without(*(name for name in attrs if name != "num_outs"))
        used, types = (pivot.data, pivot.predicate), [*[type] * pivot.ways, CONTROL]
        loc = like.loc if pivot.exists else None
        switch = Op(like.name, used, types, attrs, loc=loc, offset=like.offset)
        children = scope, *(loader.use(value, scope) for value in used)
        facts, ways = list(map(Fact, types)), map(self.under, self.liveness.ways_of(pivot))
        node = loader.node(switch, 2, "", children, facts)
        self._pivots[pivot] = [
            self.egraph.add(self.egraph.kinds.plain(Role.WAY, index), (way, node), NOTHING, switch)
            for index, way in enumerate(ways)
        ]

    def _merged(self, value: Value) -> int:
        """A Merge's operand. Only a gate keeps it as dead, and as late, as it was."""
        maker = value.op
        is_exact = maker not in self.liveness.of_node or (maker and maker.name != ISLAND)
        if self.loader.views.is_wanted and maker and maker.name in (MERGE, EXIT, *SWITCHES):
            is_exact = False  # a rule may replace it by a value that is live more widely
        if is_exact and (maker in self._events or maker not in self._behind):
            return self.loader.classes[value]
        return self._gate(value, None)

    def _gate(self, value: Value, type: Type | None) -> int:
        loader, egraph = self.loader, self.egraph
        scope = self.running(self.liveness.of_value(value))
        children = scope, loader.use(value, scope), loader.join(scope, self._tokens([value.op]))
        info = egraph.infos.value(Fact(loader.fact(value).type))
        return egraph.add(egraph.kinds.plain(Role.GATE, type), children, info)

    def _signal(self, control: Value) -> int:
        scope = self.running(self.liveness.of_value(control))
        token = self.loader.join(scope, self._tokens([control.op]))
        return self.egraph.add(SIGNAL, (scope, token), NOTHING)
