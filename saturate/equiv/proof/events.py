"""What precedes what in a graph.

An *event* is an op whose time matters. A *barrier* is an executor op across which "before" is not
a matter of one edge: it changes frame or iteration, or does not wait for all its inputs.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import filterfalse

from saturate.analysis.dataflow import (
    ENTER,
    EXIT,
    ISLAND,
    MERGE,
    SOURCE,
    TRIGGER,
    functional_op,
    leading_operands,
)
from saturate.analysis.dissolving import members, union
from saturate.analysis.effects import Effect
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.resources import EVERYTHING, is_container
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL

BARRIERS = (ENTER, EXIT, MERGE, SOURCE, TRIGGER)


class Events:
    """Sets of events and barriers are bit masks."""

    def __init__(self, liveness: GraphLiveness, dissolves: bool = False) -> None:
        """With `dissolves`, a functional op waits only for its controls and its leading operand."""
        self.liveness, self.flow, self._dissolves = liveness, liveness.flow, dissolves
        self.points: list[Op] = []
        self.bit: dict[Op, int] = {}
        self.node_of: dict[Op, Op] = {}
        """For each event, its island or itself."""
        self.nearest: dict[Op, int] = {}
        """For an event, the points that precede it with none between."""
        self.surely: dict[Op, int] = {}
        """For an event, the points of its frame and iteration that it waits for."""
        self.possibly: dict[Op, int] = {}
        """For an event, the events on any path to it, by back edges only of loops that it left."""
        self._sources: dict[Op | None, int] = {}
        """For a node, the Sources of unfinished loops that it depends on."""
        self._after: dict[Op | None, tuple[int, int, int]] = {}
        self._early: dict[Value, tuple[int, int, int]] = {}
        """For a value that may arrive before its node is done."""
        flow = self.flow
        relevant = flow.downstream(filter(flow.is_ordered, flow.nodes))
        for node in liveness.order:
            if node in relevant:
                self._visit(node)

    def nearest_to(self, values: Iterable[Value]) -> int:
        return self._before(values)[0]

    def surely_before(self, values: Iterable[Value]) -> int:
        return self._before(values)[1]

    def members(self, mask: int) -> Iterator[Op]:
        return map(self.points.__getitem__, members(mask))

    def are_exclusive(self, a: Op, b: Op) -> bool:
        """Whether two events lie on different ways of one Switch."""
        first, second = (self.liveness.of_node[self.node_of[op]].conditions for op in (a, b))
        ways = {each.subject: each.way for each in first if each.kind == "branch"}
        return any(ways.get(each.subject, each.way) != each.way for each in second)

    def racing_with(self, event: Op) -> bool:
        """Ops on a TensorArray or a stack do not count: their operands say what they follow."""
        effects, own = self.flow.effects, self.flow.effects[event]
        reads, writes = (frozenset(filterfalse(is_container, each)) for each in own[:2])
        own = Effect(reads, writes)
        return any(
            other is not event
            and effects[other].conflicts(own)
            and not (
                self.possibly[event] & self.bit[other] or self.possibly[other] & self.bit[event]
            )
            and not self.are_exclusive(event, other)
            for other in self.node_of
        )

    def _before(self, values: Iterable[Value]) -> tuple[int, int, int]:
        nearest = surely = possibly = 0
        for value in values:
            if masks := self._early.get(value) or self._after.get(value.op):
                nearest |= masks[0]
                surely |= masks[1]
                possibly |= masks[2]
        return nearest, surely, possibly

    def _number(self, op: Op) -> int:
        if op not in self.bit:
            self.bit[op] = 1 << len(self.points)
            self.points.append(op)
        return self.bit[op]

    def _visit(self, node: Op) -> None:
        inputs = self.flow.inputs[node]
        nearest, surely, possibly = self._before(inputs)
        if self._dissolves and (call := functional_op(node)):
            nearest, surely, possibly = self._before([*node.operands, *leading_operands(call)])
            self._early.update(dict.fromkeys(node.results[:-1], (nearest, surely, possibly)))
        if node.name == MERGE:
            surely = self.surely_before(value for value in inputs if value.type is CONTROL)
        sources = union(self._sources.get(value.op, 0) for value in inputs)
        if node.name == EXIT:
            in_loop, sources = self._around_loop(node, sources)
            possibly |= in_loop
        self._sources[node] = self._number(node) if node.name == SOURCE else sources
        for op in node.body.ops if node.name == ISLAND else [node]:
            if self.flow.is_ordered(op):
                self.node_of[op] = node
                self.nearest[op], self.surely[op], self.possibly[op] = nearest, surely, possibly
                nearest = self._number(op)
                surely, possibly = surely | nearest, possibly | nearest
        if node.name in BARRIERS:
            nearest = self._number(node)
            surely = nearest | (surely if node.name in (MERGE, TRIGGER) else 0)
        self._after[node] = nearest, surely, possibly

    def _around_loop(self, exit: Op, sources: int) -> tuple[int, int]:
        """The events behind the back edges that an Exit depends on, and the other Sources."""
        frames = self.liveness.frames
        events = own = 0
        pending = list(self.members(sources))
        for source in pending:
            if frames and frames.after[source] is frames.around[exit]:
                sink = self.flow.sinks[source]
                own |= self.bit[source]
                events |= self._after[sink][2] if sink in self._after else 0
                pending += self.members(self._sources.get(sink, 0) & ~sources)
                sources |= self._sources.get(sink, 0)
        return events, sources & ~own


def has_races(liveness: GraphLiveness) -> bool:
    """For a graph of islands alone: whether it leaves two conflicting effects unordered."""
    if not liveness.flow.written.writes:
        return False
    events = Events(liveness)
    writers: dict[object, int] = {}
    users: dict[object, int] = {}
    all_writers = all_users = 0
    for event, before in events.possibly.items():
        effect, bit = liveness.flow.effects[event], events.bit[event]
        rivals = 0
        for resource in effect.reads:
            own = writers.get(resource, 0) | writers.get(EVERYTHING, 0)
            rivals |= all_writers if resource == EVERYTHING else own
        for resource in effect.writes:
            own = users.get(resource, 0) | users.get(EVERYTHING, 0)
            rivals |= all_users if resource == EVERYTHING else own
        if rivals & ~before:
            return True
        for resource in effect.reads | effect.writes:
            users[resource] = users.get(resource, 0) | bit
        for resource in effect.writes:
            writers[resource] = writers.get(resource, 0) | bit
        all_users |= bit
        all_writers |= bit if effect.writes else 0
    return False
