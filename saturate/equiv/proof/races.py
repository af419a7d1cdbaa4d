"""Whether a graph with conds and loops leaves two conflicting effects, or a Merge, to chance.

A node's *past* has a set of effects for each loop around it: those whose instances in the earlier
iterations are surely done. The last set has those that are done in this one, if they run at all.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, reduce
from itertools import combinations, combinations_with_replacement
from operator import and_, or_

from saturate.analysis.dataflow import ENTER, EXIT, MERGE, SOURCE
from saturate.analysis.dissolving import union
from saturate.analysis.frames import Frame, loop_enter
from saturate.analysis.liveness import GraphLiveness, Liveness, contradict
from saturate.ir.core import Op, Value
from saturate.transforms.graphs import control_operands, data_operands

Past = tuple[int, ...]


def has_routed_races(liveness: GraphLiveness) -> bool:
    """For one whose loops are as TensorFlow builds them."""
    for merge in (n for n in liveness.order if n.name == MERGE and not loop_enter(n)):
        if any(not contradict(a | b) for a, b in combinations(liveness.merge_inputs(merge), 2)):
            return True
    order = _Order(liveness)
    effects, bits, before = liveness.flow.effects, order.bits, order.before
    for a, b in combinations_with_replacement(bits, 2):
        if effects[a].conflicts(effects[b]):
            shared = sum(x is y for x, y in zip(order.loops(a), order.loops(b)))
            pairs = zip(before[a][:shared], before[b])
            if not all(own & bits[b] and other & bits[a] for own, other in pairs):
                return True
            if not (a is b or before[a][-1] & bits[b] or before[b][-1] & bits[a]):
                return True
    return False


class _Order:
    """Back edges are first taken to carry everything, until what they carry stays the same."""

    def __init__(self, liveness: GraphLiveness) -> None:
        assert liveness.frames
        self._liveness, self._flow, self._frames = liveness, liveness.flow, liveness.frames
        events = filter(self._flow.is_ordered, liveness.order)
        self.bits = {node: 1 << index for index, node in enumerate(events)}
        self._excluded = cache(self._never_with)
        self._inside = {
            frame: union(bit for node, bit in self.bits.items() if frame in self.loops(node))
            for frame in self._frames.all
        }
        self.before: dict[Op, Past] = {}
        self._after: dict[Op | None, Past] = {}
        carried = None
        while carried != (carried := [self._after.get(op) for op in self._flow.sinks.values()]):
            for node in liveness.order:
                if node.name != SOURCE:
                    self._visit(node)

    def loops(self, node: Op) -> list[Frame]:
        found, frame = [], self._frames.around[node]
        while frame:
            found.append(frame)
            frame = frame.parent
        return found[::-1]

    def _never_with(self, live: Liveness) -> int:
        others = ((self._liveness.of_node[op].conditions, bit) for op, bit in self.bits.items())
        return union(bit for other, bit in others if contradict(other | live.conditions))

    def _at(self, value: Value, depth: int) -> Past:
        *earlier, now = self._after.get(value.op) or (0,) * (depth + 1)
        return *earlier, now | self._excluded(self._liveness.of_value(value))

    def _visit(self, node: Op) -> None:
        frame, depth = self._frames.around[node], len(self.loops(node))
        pasts, inputs = [(0,) * (depth + 1)], self._flow.inputs[node]
        if frame and (enter := loop_enter(node)):
            (sink,) = (self._flow.sinks[v.op] for v in node.operands if v.op in self._flow.sinks)
            *outer, _, now = _each(
                and_, [self._after[enter], self._after.get(sink) or (-1,) * (depth + 1)]
            )
            *_, earlier, sent = self._after.get(sink) or (-1, -1)
            inside, inputs = self._inside[frame], []
            pasts.append((*outer, earlier & sent & inside, now & ~inside))
        elif node.name == MERGE:
            pasts.append(_each(and_, (self._at(value, depth) for value in data_operands(node))))
            inputs = control_operands(node)
        # A dead input tells nothing of what is excluded, and only triggers and Merges run with one.
        pasts += (self._after[value.op] for value in inputs if value.op in self._after)
        *earlier_ones, now = _each(or_, pasts)
        self.before[node] = *earlier_ones, now | self._excluded(self._liveness.of_node[node])
        now |= self.bits.get(node, 0)
        if node.name == ENTER:
            earlier_ones.append(0)
        elif node.name == EXIT and frame:
            inside, done = self._inside[frame], earlier_ones.pop()
            now = now & ~inside | done & (now | self._excluded(self._liveness.of_node[node]))
        self._after[node] = *earlier_ones, now


def _each(operation: Callable[[int, int], int], pasts: Iterable[Past]) -> Past:
    return tuple(reduce(operation, column) for column in zip(*pasts))
