"""Turns a graph that is not lifted into e-nodes.

Control edges are not loaded. What they mean for liveness is in the places, and what they mean for
order is in the tokens. A graph may have races, so all order between effects is kept, whether or
not they conflict. Order passes through islands and Switches. Any other executor op that follows an
effect is an event itself, since an edge around it would carry deadness or leave its frame.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

from saturate.analysis.dataflow import ISLAND, LOOP_COND, MERGE, SINK, SOURCE, SWITCHES, TRIGGER
from saturate.analysis.liveness import Liveness, Witness
from saturate.analysis.predicates import Pivot
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import MARK, SIGNAL, WAIT, Role
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL, TOKEN, Type
from saturate.ops.facts import Fact
from saturate.translate.places import GraphScope, Place

if TYPE_CHECKING:
    from saturate.translate.load import Loader


class GraphLoader:
    def __init__(self, loader: Loader, scope: GraphScope, keys: Mapping[Op, Hashable]) -> None:
        self.loader, self.scope, self._keys = loader, scope, keys
        self.egraph, self.liveness, self.flow = loader.egraph, scope.liveness, scope.liveness.flow
        self._places: dict[Hashable, int] = {}
        self._homes = self._only_places()
        self._behind: dict[Op | None, int] = {}
        """For a node that is or follows an event, a token that follows it."""
        self._events: set[Op | None] = set()
        self._nodes: dict[Op | None, int] = {}
        self._pivots: dict[Pivot, list[int]] = {}
        ordered = list(filter(self.flow.is_ordered, self.flow.nodes))
        self._after_effects = self.flow.downstream(ordered) if ordered else set()

    def load(self) -> int:
        for node in self.liveness.order:
            if node.name == ISLAND:
                self._island(node)
            else:
                self._executor_op(node)
        for source, sink in self.flow.sinks.items():
            if source in self._nodes:
                self.scope.sinks[self._nodes[source]] = self._nodes[sink]

        fetch, place = self.flow.fetch, self._home(self.liveness.always)
        operands = [self._gate(v, v.type) for v in fetch.operands if v.type is not CONTROL]
        if self.scope.has_named_controls:
            operands += [self._signal(v) for v in fetch.operands if v.type is CONTROL]
        awaited = () if self.scope.has_named_controls else (v.op for v in fetch.operands)
        tokens = [
            self.loader.join(place, self._tokens(ops)) for ops in (awaited, self.flow.unfetched)
        ]
        return self.loader.end(place, tokens, operands, fetch)

    def _only_places(self) -> dict[Liveness, Hashable]:
        """Executor ops stand with the islands of their liveness, if those are in one place."""
        found: dict[Liveness, Hashable] = {}
        for island, key in self._keys.items():
            live = self.liveness.of_node.get(island, self.liveness.always)
            found[live] = key if found.get(live, key) == key else live
        return found

    def _home(self, liveness: Liveness) -> int:
        return self._place(self._homes.get(liveness, liveness), liveness)

    def _place(self, key: Hashable, liveness: Liveness) -> int:
        if key not in self._places:
            self._places[key] = self.loader.new_place(Place(self.scope, liveness))
        return self._places[key]

    def _running(self, place: int) -> int:
        """A place in which something is about to run. Its witnesses are loaded by now."""
        found = self.loader.places[place]
        if found.witnesses is None and found.liveness:
            found.witnesses = [(self._witness(w), w.conditions) for w in found.liveness.witnesses]
        return place

    def _witness(self, witness: Witness) -> int:
        source = witness.source
        if isinstance(source, Pivot):
            return self._pivots[source][witness.way]
        is_way = source.op and source.op.name in SWITCHES and source.type is not CONTROL
        return self.loader.classes[source] if is_way else self._nodes[source.op]

    def _tokens(self, nodes: Iterable[Op | None]) -> list[int]:
        return [self._behind[node] for node in nodes if node in self._behind]

    def _island(self, island: Op) -> None:
        loader, flow = self.loader, self.flow
        place = self._running(self._place(self._keys[island], self.liveness.of_node[island]))
        behind = self._tokens(value.op for value in flow.inputs[island])
        *ops, terminator = island.body.ops
        for op in ops:
            effect = flow.effects.get(op)
            if effect is None:
                loader.op(op, place)
                continue
            is_ordered = flow.is_ordered(op)
            awaited = behind if is_ordered else []
            if effect.unique:
                awaited = [*awaited, loader.serial(place, op)]
            token = self.egraph.add(WAIT, (place, loader.join(place, awaited)), NOTHING)
            node = loader.op(op, place, "write" if effect.writes else "read", token)
            if effect.writes:
                behind = [node]
            elif is_ordered:
                behind = [self.egraph.add(MARK, (place, token, node), NOTHING)]
        if behind:
            self._behind[island] = loader.join(place, behind)
        for result, value in zip(island.results, terminator.operands):
            loader.classes[result] = loader.use(value, place)

    def _executor_op(self, node: Op) -> None:
        loader, liveness = self.loader, self.liveness
        place = self._home(liveness.of_node[node])
        data = [value for value in node.operands if value.type not in (CONTROL, TOKEN)]
        awaited = self.flow.inputs[node]
        if node.name in (MERGE, TRIGGER):
            operands = list(map(self._merged, data))
            awaited = [value for value in awaited if value.type is CONTROL]
        else:
            self._running(place)
            operands = [loader.use(value, place) for value in data]
        if node.name in SWITCHES and (pivot := liveness.predicates.pivot(node)):
            self._load_pivot(pivot)

        behind = self._tokens(value.op for value in awaited)
        is_event = self._is_event(node)
        if node.name in (MERGE, TRIGGER) and (not liveness.frames or liveness.frames.around[node]):
            tokens = list(map(self._signal, awaited))  # they also say in which iterations it runs
        else:
            tokens = behind * (is_event or node.name == SINK)
        if node.name in (SOURCE, SINK) or node in self.flow.effects:
            tokens.append(loader.serial(place, node))
        token = [loader.join(place, tokens)] if tokens or node.name == TRIGGER else []
        places = [self._home(liveness.of_value(value)) for value in node.results[:-1]]
        facts = [Fact(loader.fact(value).type) for value in node.results]
        children = place, *operands, *token
        access = "read" if token else ""
        self._nodes[node] = loader.node(node, len(data), access, children, facts, places)  # type: ignore[arg-type]
        if is_event:
            self._events.add(node)
            self._behind[node] = self._nodes[node]
        elif behind:
            self._behind[node] = loader.join(place, behind)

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
        place, type = self._running(self._home(live)), loader.fact(pivot.data).type
        attrs = like.attrs
        if not pivot.exists:
            attrs = attrs.without(*(name for name in attrs if name != "num_outs"))
        used, types = (pivot.data, pivot.predicate), [*[type] * pivot.ways, CONTROL]
        loc = like.loc if pivot.exists else None
        switch = Op(like.name, used, types, attrs, loc=loc, offset=like.offset)
        places = [*map(self._home, self.liveness.ways_of(pivot)), place]
        children = place, *(loader.use(value, place) for value in used)
        loader.node(switch, 2, "", children, list(map(Fact, types)), places)
        self._pivots[pivot] = [loader.classes[value] for value in switch.results]

    def _merged(self, value: Value) -> int:
        """A Merge's operand. Only a gate keeps it as dead, and as late, as it was."""
        maker = value.op
        is_exact = maker not in self.liveness.of_node or (maker and maker.name != ISLAND)
        if is_exact and (maker in self._events or maker not in self._behind):
            return self.loader.classes[value]
        return self._gate(value, None)

    def _gate(self, value: Value, type: Type | None) -> int:
        loader, egraph = self.loader, self.egraph
        place = self._running(self._home(self.liveness.of_value(value)))
        children = place, loader.use(value, place), loader.join(place, self._tokens([value.op]))
        info = egraph.infos.value(Fact(loader.fact(value).type))
        return egraph.add(egraph.kinds.plain(Role.GATE, type), children, info)

    def _signal(self, control: Value) -> int:
        place = self._running(self._home(self.liveness.of_value(control)))
        token = self.loader.join(place, self._tokens([control.op]))
        return self.egraph.add(SIGNAL, (place, token), NOTHING)
