"""Which Switches of a graph branch on the same value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from saturate.analysis.dataflow import ENTER, ISLAND, LOOP_COND, SWITCHES, Dataflow
from saturate.analysis.effects import combine
from saturate.analysis.frames import Frames
from saturate.ir.core import Op, Value


@dataclass(frozen=True, eq=False)
class Pivot:
    """A Switch that depends on little but a predicate, and so can stand for all on it."""

    data: Value
    predicate: Value
    like: Op
    """A Switch of the graph on this predicate; this very one if `exists`."""
    exists: bool

    @property
    def ways(self) -> int:
        return len(self.like.results) - 1


class Predicates:
    def __init__(
        self,
        flow: Dataflow,
        frames: Frames | None,
        equal: Mapping[Value, Value],
        stays: bool = True,
    ) -> None:
        """Unless the graph `stays`, a predicate in a variable will be read once for each cond."""
        self._flow, self._frames, self._equal = flow, frames, equal
        self._copies: dict[Value, Value] = {}
        """For a value that repeats an earlier one whenever it is live, the earliest."""
        self._switches: dict[object, Op] = {}
        self._pivots: dict[object, Pivot] = {}
        self._unsteady = {node for node in flow.effects if node.name in SWITCHES}
        if not stays and self._unsteady and not self._has_write_between(self._unsteady):
            self._unsteady = {node for node in self._unsteady if node.operands[1].type.is_ref}
        for node in flow.nodes if frames else ():
            if node.name == ISLAND:
                self._note_copies(node)
            elif node.name in SWITCHES and node not in self._unsteady:
                data = self._original(node.operands[0])
                self._switches.setdefault((data, self._key(node)), node)
                self._copies.update(dict.fromkeys(node.results[:-1], data))

    @property
    def all(self) -> list[Value]:
        return list(dict.fromkeys(pivot.predicate for pivot in self._pivots.values()))

    def pivot(self, switch: Op) -> Pivot | None:
        """None if the predicate may differ between reads, or is made outside the frame."""
        key, frames = self._key(switch), self._frames
        if switch in self._unsteady or not frames:
            return None
        if frames.after.get(key[0].op) is not frames.around[switch]:
            return None
        if key not in self._pivots:
            predicate = key[0]
            data = self._loop_variable(predicate) or predicate
            existing = self._switches.get((data, key))
            self._pivots[key] = Pivot(data, predicate, existing or switch, existing is not None)
        return self._pivots[key]

    def outer_pivots(self, switch: Op) -> Iterator[Pivot]:
        """Those on the same predicate, outside the loops that it has entered."""
        predicate, *kind = self._key(switch)
        while (enter := predicate.op) and enter.name == ENTER and enter not in self._flow.effects:
            if not enter.attrs.value("is_constant"):
                return
            predicate = self._original(enter.operands[0])
            if pivot := self._pivots.get((predicate, *kind)):
                yield pivot

    def _has_write_between(self, switches: set[Op]) -> bool:
        flow = self._flow
        read = combine(map(flow.effects.get, switches))
        later = (node for node in flow.downstream(switches) if node in flow.effects)
        writes = [node for node in later if read and flow.effects[node].conflicts(read)]
        return not switches.isdisjoint(flow.downstream(writes))

    def _original(self, value: Value) -> Value:
        return self._copies.get(value, value)

    def _key(self, switch: Op) -> tuple[Value, str, int]:
        predicate = self._original(switch.operands[1])
        return self._equal.get(predicate, predicate), switch.name, len(switch.results)

    def _loop_variable(self, predicate: Value) -> Value | None:
        """TensorFlow's own passes expect a LoopCond to switch only its loop's Merges."""
        node = predicate.op
        frame = self._frames.around.get(node) if self._frames else None
        if not (node and node.name == LOOP_COND and frame and frame.pivot):
            return None
        return frame.pivot.results[0] if node is frame.condition else None

    def _note_copies(self, island: Op) -> None:
        *ops, terminator = island.body.ops
        inner: dict[Value, Value] = {}
        for op in ops:
            if op.name == "tf.Identity" and op not in self._flow.effects and op.operands:
                inner.update(dict.fromkeys(op.results, inner.get(op.operands[0], op.operands[0])))
        own = set(ops)
        first: dict[Value, Value] = {}
        for result, yielded in zip(island.results, terminator.operands):
            value = inner.get(yielded, yielded)
            if value.op not in own:
                self._copies[result] = self._original(value)
            elif first.setdefault(value, result) is not result:
                self._copies[result] = first[value]
