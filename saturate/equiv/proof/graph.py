"""The values of a graph as terms. The order of its effects is compared apart from them."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from saturate.analysis.dataflow import (
    ENTER,
    ISLAND,
    MERGE,
    SINK,
    SOURCE,
    SWITCHES,
    TRIGGER,
)
from saturate.analysis.frames import Frame, loop_enter
from saturate.analysis.liveness import (
    Condition,
    Conditions,
    GraphLiveness,
    are_all_ways,
    contradict,
)
from saturate.analysis.predicates import Pivot
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import WAIT, Kind, Role, as_set
from saturate.equiv.proof.events import Events
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head, Signature

if TYPE_CHECKING:
    from saturate.equiv.proof.side import Side

_CONDITIONS = Kind(Role.PLACE, "conditions", arrange=as_set)
_EITHER = Kind(Role.PLACE, "either", arrange=as_set)


class Claim(NamedTuple):
    """Whatever agrees in `premise`, and has this one's colour, must agree in `consequence`."""

    subject: Op
    premise: tuple[int, ...]
    consequence: tuple[int, ...]


class LoadedGraph:
    def __init__(self, side: Side, liveness: GraphLiveness, place: int) -> None:
        self._side, self._egraph = side, side.egraph
        self.liveness, self.flow, self.place = liveness, liveness.flow, place
        self._places: dict[Conditions, int] = {}
        self.branches: list[int] = []
        """The terms for "this predicate takes that way"."""
        self.merged: list[tuple[int, int]] = []
        """Terms that are equal by a law of Merges."""
        for node in liveness.order:
            if node.name == ISLAND:
                self._island(node)
            elif node.name not in (SOURCE, SINK, TRIGGER):
                self._executor_op(node)
        fetched = [self._exactly(v) for v in self.flow.fetch.operands if v.type is not CONTROL]
        self.end = side.end(place, (), fetched, None)
        self.claims = [
            c for f in (liveness.frames.all if liveness.frames else ()) for c in self._claims(f)
        ]
        self.labels = {
            node: self._label(node)
            for node in self.flow.nodes
            if node.name not in (ISLAND, SINK, *SWITCHES)
        }
        """Executor ops with equal names and labels are live, and choose inputs, together."""

    @cached_property
    def events(self) -> Events:
        return Events(self.liveness)

    def _under(self, conditions: Conditions) -> int:
        if conditions not in self._places:
            terms = sorted(map(self._condition, conditions))
            self._places[conditions] = self._egraph.add(_CONDITIONS, (self.place, *terms), NOTHING)
        return self._places[conditions]

    def _condition(self, condition: Condition) -> int:
        side, subject = self._side, condition.subject
        if isinstance(subject, Pivot):
            key = "branch", condition.way, subject.ways
            self.branches.append(side.term(key, self.place, side.classes[subject.predicate]))
            return self.branches[-1]
        if subject and subject.op:
            return side.term(("opaque", subject.index), self.place, side.nodes[subject.op])
        return side.term((condition.kind, self._frame_key(condition.frame)), self.place)

    def _frame_key(self, frame: Frame | None) -> Hashable:
        colours = []
        while frame:
            colours.append(self._side.setting.colours[frame.enters[0]])
            frame = frame.parent
        return tuple(colours)

    def _place_of(self, value: Value) -> int:
        return self._under(self.liveness.of_value(value).conditions)

    def _exactly(self, value: Value) -> int:
        return self._side.use(value, self._place_of(value))

    def _token(self, op: Op, place: int, is_unique: bool) -> int:
        """An op whose time matters equals no other until it is paired with one."""
        is_own = is_unique or self.flow.is_ordered(op)
        token = self._side.serial(place, op) if is_own else self._side.join(place, ())
        return self._egraph.add(WAIT, (place, token), NOTHING)

    def _island(self, island: Op) -> None:
        side, place = self._side, self._under(self.liveness.of_node[island].conditions)
        *ops, terminator = island.body.ops
        for op in ops:
            if effect := self.flow.effects.get(op):
                token = self._token(op, place, effect.unique)
                side.op(op, place, "write" if effect.writes else "read", token)
            else:
                side.op(op, place)
        for result, value in zip(island.results, terminator.operands):
            side.classes[result] = side.use(value, place)

    def _executor_op(self, node: Op) -> None:
        side, liveness = self._side, self.liveness
        data = [value for value in node.operands if value.type is not CONTROL]
        detail: Hashable = None
        is_free = False
        if node.name != MERGE:
            place = self._under(liveness.of_node[node].conditions)
            operands = [side.use(value, place) for value in data]
            if node.name == ENTER and liveness.frames:
                frame = self._frame_key(liveness.frames.after[node])
                detail = frame, bool(node.attrs.value("is_constant"))
        elif enter := loop_enter(node):
            place, operands = self._place_of(node.results[0]), [side.classes[enter.results[0]]]
            detail = side.setting.colours[node], data[0].op is enter
        else:
            place, operands = self.place, list(map(self._exactly, data))
            is_free = self._chooses_freely(node)
        has_token = is_free or node in self.flow.effects
        tokens = [self._token(node, place, is_free)] if has_token else []
        facts = [Fact(side.fact(value).type) for value in node.results]
        signature = Signature(node.name, len(operands), len(facts), "read" if tokens else "")
        dtypes = tuple(fact.type.dtype for fact in facts)
        if node.name in SWITCHES:
            kind = self._egraph.kinds.op(Head(signature, side.attrs(node), dtypes))
        else:
            kind = side.setting.hidden_kind(Head(signature, NO_ATTRS, dtypes), detail)
        info = self._egraph.infos.packed(facts)
        side.nodes[node] = self._egraph.add(kind, (place, *operands, *tokens), info, node)
        places = [self._place_of(value) for value in node.results[:-1]]
        side.project(node, side.nodes[node], facts, places, "")
        if node.name == MERGE and not (tokens or loop_enter(node)):
            self._ignore_order(node, places[0], operands)

    def _ignore_order(self, merge: Op, place: int, inputs: list[int]) -> None:
        """If only one input can be live, their order decides the index but not the value."""
        egraph, value = self._egraph, self._side.classes[merge.results[0]]
        either = egraph.add(_EITHER, (place, *inputs), egraph.info[egraph.find(value)])
        self.merged.append((value, either))

    def _chooses_freely(self, merge: Op) -> bool:
        inputs = self.liveness.merge_inputs(merge)
        common = frozenset.intersection(*inputs)
        possible = [each for each in inputs if not contradict(each)]
        return len(possible) > 1 and not are_all_ways([each - common for each in inputs])

    def _claims(self, frame: Frame) -> list[Claim]:
        if not frame.merges:
            return [Claim(frame.enters[0], (self.place,), ())]
        running = self._place_of(frame.merges[0].results[0])
        going_on = self._under(self.liveness.of_node[frame.sinks[0]].conditions)
        claims = [Claim(frame.enters[0], (self.place,), (running, going_on))]
        for merge in frame.merges:
            (source,) = (v.op for v in merge.operands if v.op in self.flow.sinks)
            sent = self._side.use(self.flow.sinks[source].operands[1], going_on)
            claims.append(Claim(merge, (self._side.nodes[merge],), (sent,)))
        return claims

    def _label(self, node: Op) -> tuple[int, ...]:
        liveness = self.liveness
        if node.name == SOURCE:
            return (self._under(liveness.of_node[self.flow.sinks[node]].conditions),)
        own = self._place_of(node.results[-1])
        if node.name == TRIGGER:
            return (own,)
        if node.name != MERGE:
            return own, self._under(liveness.of_node[node].conditions)
        if loop_enter(node):
            return (own,)
        if self._chooses_freely(node):
            return own, self._side.nodes[node]
        return own, *(self._place_of(v) for v in node.operands if v.type is not CONTROL)
