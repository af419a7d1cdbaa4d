"""The views of a graph's own executor ops, and the real ones that a right side asks for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from saturate.analysis.dataflow import ENTER, EXIT, LOOP_COND, MERGE, SINK, SOURCE, SWITCHES
from saturate.analysis.effects import KEEP
from saturate.analysis.frames import Frame, loop_enter
from saturate.analysis.liveness import Condition, Liveness
from saturate.analysis.predicates import Pivot
from saturate.egraph.kinds import CROSS, Role
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL, TOKEN
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head, Signature
from saturate.transforms.graphs import data_operands
from saturate.translate.control.in_step import mark_in_step
from saturate.translate.control.views import Declined, Literal, Loop, Zone
from saturate.translate.scopes import GraphScope

if TYPE_CHECKING:
    from saturate.translate.load_graph import GraphLoader

_VIEWED = (ENTER, EXIT, LOOP_COND, MERGE, *SWITCHES)


@dataclass(eq=False)
class _GraphLoop(Loop):
    frame: Frame = field(init=False)
    entered: Zone = field(init=False)
    """Where a constant Enter's result is live."""


class GraphViews:
    """A `Form`. A proof has no `owner`, since it emits nothing."""

    def __init__(self, graph: GraphLoader, owner: GraphScope | None) -> None:
        self._graph, self._owner, self._loader = graph, owner, graph.loader
        self._egraph, self._views, self._liveness = graph.egraph, graph.loader.views, graph.liveness
        self._loops: dict[Frame | None, _GraphLoop] = {}
        self._zones: dict[frozenset[Literal], Zone] = {}
        self._first = graph.scope

    def add_all(self) -> None:
        """Once the graph is loaded."""
        frames, views = self._liveness.frames, self._views
        is_plain = bool(frames) and all(map(self._add_loop, frames.all if frames else ()))
        for live in list(self._graph.scopes) if is_plain else ():
            self._zone(live)
        for node in self._liveness.order:
            is_variable = any(value.op in self._liveness.flow.sinks for value in node.operands)
            if node.name in _VIEWED and KEEP not in node.attrs and not is_variable:
                views.origin = node
                self._egraph.real[self._add_view(node, is_plain)].append(self._graph.nodes[node])
        for frame in self._loops if is_plain else ():
            self._add_variables(self._loops[frame])
        views.origin = None

    def _add_loop(self, frame: Frame) -> bool:
        liveness = self._liveness
        if not (frame.merges and frame.sinks and (enter := loop_enter(frame.merges[0]))):
            return False
        outside, test = liveness.of_node[enter], liveness.of_node[frame.merges[0]]
        body = liveness.of_node[frame.sinks[0]]
        goes_on = body.conditions - test.conditions
        if [(each.kind, each.way) for each in goes_on] != [("branch", 1)]:
            return False
        loop = self._loops[frame] = _GraphLoop(self._zone(outside), self._graph.frame_key(frame))
        entered = outside.conditions | {Condition("frame", frame)}
        after = test.conditions | {each._replace(way=0) for each in goes_on}
        loop.frame, loop.test, loop.body = frame, self._zone(test), self._zone(body)
        known = {(each.conditions, each.waits, each.unfetched): each for each in self._graph.scopes}
        loop.entered, loop.after = (
            self._zone(known.get(key := (each, like.waits, like.unfetched)) or Liveness(*key, ()))
            for each, like in ((entered, outside), (after, test))
        )
        return True

    def _zone(self, live: Liveness) -> Zone:
        literals = frozenset(map(self._literal, live.conditions))
        frames = {each.frame for each in live.conditions if each.kind == "frame"}
        (innermost,) = frames - {frame.parent for frame in frames if frame} or {None}
        scope = self._graph.running(live)
        zone = self._views.zones.get(scope)
        if not (zone and zone.form):
            zone = self._views.zones[scope] = Zone(
                scope, self, literals, self._loops.get(innermost)
            )
            zone.holds_ops = bool(live.witnesses or not live.conditions)
        self._zones.setdefault(zone.literals, zone)
        return zone

    def _literal(self, condition: Condition) -> Literal:
        if isinstance(pivot := condition.subject, Pivot):
            return Literal(self._loader.classes[pivot.predicate], condition.way, pivot.ways)
        subject = condition.subject or self._graph.frame_key(condition.frame)
        return Literal((condition.kind, subject))

    def _add_view(self, node: Op, is_plain: bool) -> int:
        """One whose results are not plain copies can only be routed or lifted."""
        loader, liveness, views = self._loader, self._liveness, self._views
        data, scope = data_operands(node), self._graph.under(liveness.of_node[node])
        results = node.results[: 1 if node.name == MERGE else -1]
        values = [loader.classes[value] for value in results]
        pivot = liveness.predicates.pivot(node) if node.name in SWITCHES else None
        attrs = Attrs({"num_outs": Attr.of(len(values))}) if node.name == SWITCHES[1] else NO_ATTRS
        if node.name == MERGE:
            operands = [self._exactly(value) for value in data]
            is_plain &= self._graph.is_cond_merge(node)
        else:
            operands = [loader.use(value, scope) for value in data]
        is_plain &= node not in liveness.flow.effects and not any(v.type.is_ref for v in data)
        is_plain &= node.name != ENTER or bool(node.attrs.value("is_constant"))
        if not is_plain or (node.name in SWITCHES and not pivot):
            facts = list(map(views.fact, values))
            return views.op(node.name, scope, operands, facts, node, attrs)
        if node.name == ENTER and liveness.frames:
            return self._add_enter(self._loops[liveness.frames.after[node]], operands[0], values[0])
        if pivot:
            views.add(
                node.name,
                scope,
                [operands[0], loader.classes[pivot.predicate]],
                values,
                None,
                attrs,
            )
        key = (
            self._loops[liveness.frames.around[node]].key
            if node.name == EXIT and liveness.frames
            else None
        )
        return views.add(node.name, scope, operands, values, key, attrs)

    def _add_enter(self, loop: _GraphLoop, value: int, result: int) -> int:
        """A pattern finds it in each scope of the loop that uses it."""
        egraph, views = self._egraph, self._views
        if self._views.zone_of(value).literals <= loop.outside.literals:
            value = self.seen_in(value, loop.outside)
            for crossed in self._crosses.get(result, ()):
                views.add_enter(loop, value, crossed)
            return views.add_enter(loop, value, result)
        return views.op(ENTER, egraph.children[value][0], [value], [views.fact(result)], result)

    @cached_property
    def _crosses(self) -> dict[int, list[int]]:
        egraph, found = self._egraph, defaultdict(list)
        for node in range(self._first, len(egraph.kind)):
            if egraph.kind[node] is CROSS:
                found[egraph.children[node][1]].append(node)
        return found

    def _add_variables(self, loop: _GraphLoop) -> None:
        loader, flow, variables = self._loader, self._liveness.flow, []
        for merge in loop.frame.merges:
            enter = loop_enter(merge)
            (sink,) = (flow.sinks[value.op] for value in merge.operands if value.op in flow.sinks)
            assert enter
            nodes = (enter, merge, sink)
            if not any(each in flow.effects or each.operands[-1].type.is_ref for each in nodes):
                self._views.origin, merged = merge, loader.classes[merge.results[0]]
                first = loader.use(enter.operands[0], loop.outside.scope)
                following = loader.use(sink.operands[1], loop.body.scope)
                self._views.add_variable(loop, first, following, merged)
                variables.append(((merged,), first, following))
        if self._owner:
            mark_in_step(self._egraph, variables)

    def _exactly(self, value: Value) -> int:
        return self._loader.use(value, self._graph.scope_of(value))

    def is_visible(self, source: Zone, zone: Zone) -> bool:
        return isinstance(source.form, GraphViews) or zone.loop is None

    def seen_in(self, node: int, zone: Zone) -> int:
        if self._egraph.scope(node) == self._egraph.find(zone.scope):
            return node
        return self._egraph.add(CROSS, (zone.scope, node), self._views.info(node))

    def without(self, zone: Zone, literal: Literal) -> Zone:
        return self._existing(zone.literals - {literal})

    def ways(self, zone: Zone, literal: Literal) -> Sequence[Zone]:
        others = zone.literals - {literal}
        return [self._existing(others | {literal._replace(way=way)}) for way in range(literal.ways)]

    def switch(self, data: int, predicate: int, way: int, outer: Zone, zone: Zone) -> int:
        (literal,) = zone.literals - outer.literals
        zones, fact = self.ways(zone, literal), self._views.fact(data)
        zones = zones if literal.way == way else zones[::-1]
        if outer.loop and outer is outer.loop.test and zone in (outer.loop.body, outer.loop.after):
            assert isinstance(literal.predicate, int)
            predicate = literal.predicate  # only a LoopCond may decide a loop
        name, attrs = self._spelling(predicate, len(zones))
        real = self._real(name, attrs, outer, [data, predicate], [fact] * len(zones))
        results = [self._result(real, index, each, fact) for index, each in enumerate(zones)]
        self._views.add(name, outer.scope, [data, predicate], results, None, attrs)
        return results[way]

    def negate(self, zone: Zone, literal: Literal, predicate: int) -> list[tuple[int, int]]:
        if zone.loop and zone in (zone.loop.body, zone.loop.after):
            raise Declined
        while self._egraph.kind[predicate] is CROSS:
            predicate = self._egraph.children[predicate][1]
        return self._graph.negate(literal, predicate)

    def merge(self, values: Sequence[int], branches: Sequence[Zone], zone: Zone, fact: Fact) -> int:
        gates = list(map(self._gate, values, branches))
        real = self._real(
            MERGE, NO_ATTRS, self._existing(frozenset()), gates, [fact, Fact.of_index()]
        )
        result = self._result(real, 0, zone, fact)
        self._views.add(MERGE, zone.scope, values, [result])
        return result

    def enter(self, value: int, loop: Loop, zone: Zone) -> int:
        assert isinstance(loop, _GraphLoop)
        result = self._enter(value, loop, loop.entered, True)
        for each in {result, seen := self.seen_in(result, zone)}:
            self._views.add_enter(loop, value, each)
        return seen

    def variable(self, first: int, following: int, loop: Loop, fact: Fact) -> int:
        assert isinstance(loop, _GraphLoop)
        egraph, frame, always = self._egraph, loop.frame, self._existing(frozenset())
        # The edge to the next value is only there for extraction to count it.
        source = self._real(
            SOURCE, NO_ATTRS, always, [], [fact, Fact(TOKEN)], None, first, following
        )
        if self._owner and source not in self._owner.sinks:
            head = Head(Signature(SINK, 1, 0), NO_ATTRS, ())
            children, info = (loop.body.scope, following, source), egraph.infos.packed(())
            self._owner.sinks[source] = egraph.add(
                egraph.kinds.hidden(head), children, info, frame.sinks[0]
            )
        used = [
            self._enter(first, loop, loop.entered, False),
            self._result(source, 0, always, fact),
        ]
        merge = self._real(MERGE, NO_ATTRS, always, used, [fact, Fact.of_index()], frame.merges[0])
        merged = self._result(merge, 0, loop.test, fact)
        self._views.add_variable(loop, first, following, merged)
        return merged

    def exit(self, value: int, loop: Loop) -> int:
        frames, fact = self._liveness.frames, self._views.fact(value)
        assert isinstance(loop, _GraphLoop) and frames
        exits = (op for op in self._liveness.order if op.name == EXIT)
        like = next(op for op in exits if frames.around[op] is loop.frame)
        real = self._real(EXIT, NO_ATTRS, loop.after, [value], [fact], like)
        result = self._result(real, 0, loop.outside, fact)
        self._views.add(EXIT, loop.after.scope, [value], [result], loop.key)
        return result

    def _existing(self, literals: frozenset[Literal]) -> Zone:
        if literals not in self._zones:
            raise Declined
        return self._zones[literals]

    def _spelling(self, predicate: int, ways: int) -> tuple[str, Attrs]:
        if self._views.fact(predicate).type.dtype == "i1":
            return SWITCHES[0], NO_ATTRS
        return SWITCHES[1], Attrs({"num_outs": Attr.of(ways)})

    def _enter(self, value: int, loop: _GraphLoop, zone: Zone, is_constant: bool) -> int:
        like, fact = loop.frame.enters[0], self._views.fact(value)
        named = {
            key: like.attrs[key]
            for key in ("frame_name", "parallel_iterations")
            if key in like.attrs
        }
        attrs = Attrs({**named, "is_constant": Attr.of(is_constant)})
        return self._result(
            self._real(ENTER, attrs, loop.outside, [value], [fact], like), 0, zone, fact
        )

    def _gate(self, value: int, zone: Zone) -> int:
        egraph = self._egraph
        children = zone.scope, value, self._loader.join(zone.scope, ())
        info = egraph.infos.value(self._views.fact(value))
        return egraph.add(egraph.kinds.plain(Role.GATE), children, info)

    def _real(
        self,
        name: str,
        attrs: Attrs,
        zone: Zone,
        operands: Sequence[int],
        facts: Sequence[Fact],
        like: Op | None = None,
        *more: int,
    ) -> int:
        egraph, facts = self._egraph, [*facts, Fact(CONTROL)]
        dtypes = tuple(fact.type.dtype for fact in facts)
        head = egraph.kinds.canonical(
            Head(Signature(name, len(operands), len(facts)), attrs, dtypes)
        )
        children = zone.scope, *operands, *more
        return egraph.add(egraph.kinds.hidden(head), children, egraph.infos.packed(facts), like)

    def _result(self, op: int, index: int, zone: Zone, fact: Fact) -> int:
        kind = self._egraph.kinds.plain(Role.RESULT, index)
        return self._egraph.add(kind, (zone.scope, op), self._egraph.infos.value(fact))
