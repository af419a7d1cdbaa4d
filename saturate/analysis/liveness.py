"""Under which conditions each node of a graph runs.

Nodes of equal liveness are live, dead and absent together, so they can share an island. If a
graph's loops are not as TensorFlow builds them, each result of an executor op is taken for a
condition of its own, which is always safe.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Literal, NamedTuple

from saturate.analysis.dataflow import (
    ENTER,
    EXIT,
    ISLAND,
    MERGE,
    SOURCE,
    SWITCHES,
    TRIGGER,
    Dataflow,
    functional_op,
    leading_operands,
)
from saturate.analysis.frames import Frame, Frames, Unstructured, loop_enter
from saturate.analysis.predicates import Pivot, Predicates
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL


class Condition(NamedTuple):
    kind: Literal["branch", "frame", "first", "loop", "opaque"]
    """A Switch takes `way`; this is any iteration of the frame; its first; one that the loop's
    variables reach alive; or the value `subject` is live."""
    frame: Frame | None
    subject: Pivot | Value | None = None
    way: int = 0


Conditions = frozenset[Condition]


class Witness(NamedTuple):
    """A value, or one way of a pivot, that is live exactly under `conditions`."""

    source: Value | Pivot
    way: int
    conditions: Conditions


@dataclass(frozen=True, eq=False)
class Liveness:
    """Interned within its graph, so `is` compares it."""

    conditions: Conditions
    waits: frozenset[Op]
    """The latest blocking islands that it waits for. Merging across them could deadlock."""
    unfetched: str
    witnesses: tuple[Witness, ...]
    """Together they imply the conditions, and they precede every node of this liveness."""


class GraphLiveness:
    def __init__(
        self,
        flow: Dataflow,
        equal: Mapping[Value, Value] | None = None,
        stays: bool = True,
        is_lenient: bool = False,
    ) -> None:
        """`equal` maps predicates to earlier ones that are known to have the same value.

        Unless it `stays`, the graph's executor ops are about to go, and are not rewritten.
        If `is_lenient`, the variables of a loop need not be live together.
        """
        self.flow, self._equal, self._stays = flow, equal or {}, stays
        self._is_lenient = is_lenient
        self.frames: Frames | None = None
        """None if the graph has no executor ops, or is unstructured."""
        self.is_structured = True
        try:
            self._analyse(Frames(flow) if flow.has_executor_ops else None)
        except Unstructured:
            self.is_structured = False
            self._analyse(None)

    def of_value(self, value: Value) -> Liveness:
        return self._of_value.get(value) or self.of_node.get(value.op) or self.always

    def ways_of(self, pivot: Pivot) -> list[Liveness]:
        """The liveness of a pivot's data results."""
        frame = self.frames.after.get(pivot.predicate.op) if self.frames else None
        live = self.of_value(pivot.predicate)
        return [self._taking(live, pivot, way, frame) for way in range(pivot.ways)]

    @property
    def only_islands(self) -> bool:
        """Whether running the islands one after another is a way to run the graph."""
        if self.flow.has_executor_ops or self.flow.unfetched:
            return False
        blocking = None
        for node in self.order:
            if effect := self.flow.effects.get(node):
                awaited = (self.of_value(value).waits for value in self.flow.inputs[node])
                if blocking and effect.writes and not any(blocking in each for each in awaited):
                    return False
                blocking = node if effect.blocking else blocking
        return True

    @property
    def relies_on_arrival(self) -> bool:
        """Whether some Merge has an input that is never live before another one is."""
        for merge in self.flow.nodes if self.frames else ():
            if merge.name == MERGE and not loop_enter(merge):
                data = [value for value in merge.operands if value.type is not CONTROL]
                conditions = self.merge_inputs(merge)
                for (first, wide), (second, narrow) in permutations(zip(data, conditions), 2):
                    are_both_live = wide <= narrow and not contradict(narrow)
                    if are_both_live and self.flow.follows(second, first):
                        return True
        return False

    def may_outlive_an_operand(self, node: Op) -> bool:
        """Whether it is a call or an If that is dead if run whole, and may be live if dissolved."""
        if not (self.frames and node.regions and (op := functional_op(node)) and op.operands):
            return False
        given = [self.of_value(value).conditions for value in op.operands]
        awaited = [*node.operands, *leading_operands(op)]
        if (frame := self.frames.around[node]) and frame.sinks:
            awaited.append(frame.sinks[0].operands[1])  # what a loop's last test makes goes nowhere
        sure = frozenset.intersection(*given).union(*(self.of_value(v).conditions for v in awaited))
        return any(each.subject for conditions in given for each in conditions - sure)

    def _analyse(self, frames: Frames | None) -> None:
        flow = self.flow
        self.frames, self.order = frames, frames.order if frames else flow.nodes
        self._interned: dict[object, Liveness] = {}
        self._of_value: dict[Value, Liveness] = {}
        self._loops: dict[Frame, Conditions] = {}
        self.always = self._intern(frozenset(), frozenset(), "", ())
        self.of_node: dict[Op | None, Liveness] = {}
        """When a node runs. For a Merge or a trigger, that is when its results are live."""
        self.predicates = Predicates(flow, frames, self._equal, self._stays)
        self._blocking = {op for op, effect in flow.effects.items() if effect.blocking}
        if frames and any(map(frames.around.get, self._blocking)):
            self._blocking.update(filter(None, flow.sinks))  # a back edge may wait for any of them
        if not (flow.has_executor_ops or flow.unfetched or self._blocking):
            self.of_node = dict.fromkeys(flow.nodes, self.always)
            return
        for node in self.order:
            joined = self.of_node[node] = self._join(node)
            if node.name == ISLAND:
                continue
            if frames:
                self._route(node, joined, frames)
            else:
                for value in node.results:
                    self._set(value, [Condition("opaque", None, value)], joined)
        for frame in frames.all if frames and not self._is_lenient else ():
            self._check_back_edges(frame)

    def _intern(
        self, conditions: Conditions, waits: frozenset[Op], unfetched: str, by: Iterable[Witness]
    ) -> Liveness:
        key = conditions, waits, unfetched
        if key not in self._interned:
            missing, witnesses = set(conditions), []
            for witness in by:
                if not missing.isdisjoint(witness.conditions):
                    missing -= witness.conditions
                    witnesses.append(witness)
            self._interned[key] = Liveness(*key, tuple(witnesses))
        return self._interned[key]

    def _join(self, node: Op) -> Liveness:
        """The liveness of a node that waits for all its inputs."""
        inputs = list(dict.fromkeys(map(self.of_value, self.flow.inputs[node]))) or [self.always]
        is_blocking, unfetched = node in self._blocking, self.flow.unfetched.get(node, "")
        if len(inputs) == 1 and inputs[0].unfetched == unfetched and not is_blocking:
            return inputs[0]
        conditions = frozenset[Condition]().union(*(each.conditions for each in inputs))
        waits = frozenset([node] if is_blocking else (op for each in inputs for op in each.waits))
        witnesses = (witness for each in inputs for witness in each.witnesses)
        return self._intern(conditions, waits, unfetched, witnesses)

    def _set(self, value: Value, conditions: Iterable[Condition], like: Liveness) -> Liveness:
        """Give a value conditions of which it is itself the witness."""
        own = Witness(value, 0, frozenset(conditions))
        found = self._intern(own.conditions, like.waits, like.unfetched, [own])
        self._of_value[value] = found
        return found

    def _route(self, node: Op, joined: Liveness, frames: Frames) -> None:
        frame, conditions = frames.after.get(node), joined.conditions
        if node.name in SWITCHES:
            self._branch(node, joined, frame)
            return
        if node.name == ENTER:
            first = [] if node.attrs.value("is_constant") else [Condition("first", frame)]
            conditions |= {Condition("frame", frame), *first}
        elif node.name == EXIT and (left := frames.around[node]):
            conditions = self._after_loop(node, conditions, left)
            entered = (self.of_node[enter].waits for enter in left.enters)
            joined = Liveness(conditions, joined.waits.union(*entered), joined.unfetched, ())
        elif node.name == MERGE and frame and (enter := loop_enter(node)):
            entered_under = self.of_node[enter].conditions
            conditions = entered_under | {Condition("frame", frame), Condition("loop", frame)}
            if self._loops.setdefault(frame, conditions) != conditions and not self._is_lenient:
                raise Unstructured
        elif node.name in (MERGE, TRIGGER):
            if any(condition.kind == "first" for condition in conditions):
                raise Unstructured  # some inputs are absent where others are only dead
            in_frames = frozenset(each for each in conditions if each.kind == "frame")
            conditions = in_frames | (self._merged(node, frame) if node.name == MERGE else set())
        elif node.name != SOURCE:
            return
        found = self._set(node.results[0], conditions, joined)
        self._of_value.update(dict.fromkeys(node.results, found))
        if node.name in (MERGE, TRIGGER):
            self.of_node[node] = found

    def _branch(self, switch: Op, joined: Liveness, frame: Frame | None) -> None:
        pivot = self.predicates.pivot(switch)
        # The gradient of a loop in a cond asks again, in the loop, what the cond has decided.
        outer = () if self._stays or not pivot else set(self.predicates.outer_pivots(switch))
        decided = next((each for each in joined.conditions if each.subject in outer), None)
        for value in switch.results[:-1]:
            if decided:
                self._set(value, joined.conditions | {decided._replace(way=value.index)}, joined)
            elif pivot:
                self._of_value[value] = self._taking(joined, pivot, value.index, frame)
            else:
                self._set(value, joined.conditions | {Condition("opaque", frame, value)}, joined)

    def _taking(self, live: Liveness, pivot: Pivot, way: int, frame: Frame | None) -> Liveness:
        taken = {Condition("branch", frame, pivot, way)}
        witness = Witness(pivot, way, self.of_value(pivot.predicate).conditions | taken)
        witnesses = witness, *live.witnesses
        return self._intern(live.conditions | taken, live.waits, live.unfetched, witnesses)

    def _merged(self, merge: Op, frame: Frame | None) -> Conditions:
        inputs = self.merge_inputs(merge)
        common = frozenset.intersection(*inputs)
        if len(inputs) > 1 and frame and common in inputs and self._stays:
            raise Unstructured  # an input could turn into an Enter, which Merges treat apart
        if common in inputs or are_all_ways([each - common for each in inputs]):
            return common
        return common | {Condition("opaque", frame, merge.results[0])}

    def merge_inputs(self, merge: Op) -> list[Conditions]:
        return [self.of_value(v).conditions for v in merge.operands if v.type is not CONTROL]

    def _after_loop(self, exit: Op, conditions: Conditions, frame: Frame) -> Conditions:
        """A loop that goes on while its predicate holds and exits otherwise does exit."""
        if Condition("loop", frame) not in conditions:
            raise Unstructured
        outer = frozenset(each for each in conditions if each.frame is not frame)
        goes_on = self.of_node[frame.sinks[0]].conditions
        own = [goes_on - conditions, conditions - outer - goes_on]
        if are_all_ways(own):
            return outer
        return outer | {Condition("opaque", frame.parent, exit.results[0])}

    def _check_back_edges(self, frame: Frame) -> None:
        """The loop's Merges were taken to be live together."""
        arriving = {self.of_node[sink].conditions for sink in frame.sinks}
        if len(arriving) > 1 or not all(self._loops[frame] <= each for each in arriving):
            raise Unstructured


def are_all_ways(alternatives: Sequence[Conditions]) -> bool:
    """Whether each is one way of the same Switch, and none is missing."""
    single = {condition for each in alternatives if len(each) == 1 for condition in each}
    pivots = {condition.subject for condition in single}
    pivot = pivots.pop() if len(pivots) == 1 else None
    return isinstance(pivot, Pivot) and len(single) == len(alternatives) == pivot.ways


def contradict(conditions: Conditions) -> bool:
    """Whether they ask for two ways of one Switch."""
    pivots = [each.subject for each in conditions if each.kind == "branch"]
    return len(set(pivots)) < len(pivots)
