"""Checks that a graph of B keeps all the order that a graph of A has between paired events.

Then any run of B is a run of A, in which each event happens when its partner does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from saturate.analysis.dataflow import MERGE, SOURCE, TRIGGER
from saturate.analysis.effects import Effect
from saturate.analysis.frames import loop_enter
from saturate.equiv.proof.events import BARRIERS, Events
from saturate.equiv.proof.graph import LoadedGraph
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL


class OrderCheck:
    def __init__(
        self, a: LoadedGraph, b: LoadedGraph, partners: Mapping[Op, Op], find: Callable[[int], int]
    ) -> None:
        self._a, self._b, self._partners = a.events, b.events, partners
        alike: dict[object, int] = {}
        for barrier in filter(_is_barrier, self._b.points):
            label = barrier.name, *map(find, b.labels[barrier])
            alike[label] = alike.get(label, 0) | self._b.bit[barrier]
        self._stand_ins = {
            barrier: alike.get((barrier.name, *map(find, a.labels[barrier])), 0)
            for barrier in filter(_is_barrier, self._a.points)
        }
        """For a barrier of A, those of B that follow all that it follows."""
        for barrier in self._stand_ins.keys() & partners.keys():
            self._stand_ins[barrier] &= self._b.bit.get(partners[barrier], -1)
        self._narrow()

    def lost(self) -> tuple[Op, Op] | None:
        """A point of A, and a later event whose partner need not wait for it."""
        for event, nearest in self._a.nearest.items():
            if event in self._stand_ins:  # it reads a ref, and `_narrow` has checked it
                if event in self._partners and not self._stand_ins[event]:
                    return next(self._a.members(nearest), event), event
            elif partner := self._partners.get(event):
                awaited = self._b.surely.get(partner, 0) | self._b.bit.get(partner, 0)
                if missing := self._first_missing(nearest, awaited):
                    return missing, event
        return None

    def added(self) -> Iterator[tuple[Effect, Effect]]:
        """The effects of the conflicting pairs that only B orders."""
        a, b, effects = self._a, self._b, self._b.flow.effects
        originals = {self._partners[e]: e for e in a.node_of if self._partners.get(e) in b.node_of}
        for later, event in originals.items():
            for earlier in b.members(b.possibly[later]):
                is_new = earlier in originals and not a.possibly[event] & a.bit[originals[earlier]]
                is_observable = is_new and effects[earlier].conflicts(effects[later])
                if is_observable and not b.are_exclusive(earlier, later):
                    yield effects[earlier], effects[later]

    def _narrow(self) -> None:
        """Loops make this circular, so start from all candidates and strike out those that fail."""
        needs = {
            barrier: [self._a.nearest_to(values) for values in awaited_by(barrier, self._a)]
            for barrier in self._stand_ins
        }
        offers = {
            barrier: [self._b.surely_before(values) for values in awaited_by(barrier, self._b)]
            for barrier in filter(_is_barrier, self._b.points)
        }
        changed = True
        while changed:
            changed = False
            for barrier, candidates in self._stand_ins.items():
                for candidate in self._b.members(candidates):
                    if any(map(self._first_missing, needs[barrier], offers[candidate])):
                        self._stand_ins[barrier] &= ~self._b.bit[candidate]
                        changed = True

    def _first_missing(self, required: int, awaited: int) -> Op | None:
        """A point of A among `required` for which the points `awaited` of B do not stand."""
        a, seen = self._a, required
        pending = list(a.members(required))
        for point in pending:
            if point in self._stand_ins:
                if self._stand_ins[point] & awaited:
                    continue
                if point.name not in (MERGE, TRIGGER) or loop_enter(point):
                    return point
                behind = a.nearest_to(a.flow.inputs[point])
            elif partner := self._partners.get(point):
                if not self._b.bit.get(partner, 0) & awaited:
                    return point
                continue
            else:  # a read that nothing uses, or a write that does nothing
                behind = a.nearest[point]
            pending += a.members(behind & ~seen)
            seen |= behind
        return None


def _is_barrier(op: Op) -> bool:
    return op.name in BARRIERS


def awaited_by(barrier: Op, events: Events) -> Sequence[Sequence[Value]]:
    """The inputs that a barrier waits for; for a Merge, for each input that it may pass on."""
    flow = events.flow
    if barrier.name != MERGE:
        return [flow.inputs[flow.sinks[barrier] if barrier.name == SOURCE else barrier]]
    controls = [value for value in barrier.operands if value.type is CONTROL]
    data = [value for value in barrier.operands if value.type is not CONTROL]
    if enter := loop_enter(barrier):
        data.sort(key=lambda value: value.op is enter)
    return [[value, *controls] for value in data]
