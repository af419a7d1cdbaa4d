"""How the conds and loops of a graph nest: the region in which each of its nodes belongs."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable
from typing import NamedTuple

from saturate.analysis.dataflow import ENTER, MERGE, SOURCE, SWITCHES, TRIGGER
from saturate.analysis.effects import KEEP
from saturate.analysis.frames import Frame, loop_enter
from saturate.analysis.liveness import Condition, Conditions, GraphLiveness, contradict
from saturate.analysis.predicates import Pivot
from saturate.ir.core import Op, Value
from saturate.topology import reachable
from saturate.transforms.graphs import data_operands, wrapped_op

TEST, BODY = 0, 1
"""The regions of a loop."""
EVERY = -1
"""In place of a way: a Switch and a Merge are in all the branches of their cond."""

Owner = Pivot | Frame | Value
"""A cond, a loop, or a value whose liveness is not understood."""


class Step(NamedTuple):
    owner: Pivot | Frame
    way: int


Path = tuple[Step, ...]


class Obstacle(Exception):
    """The reason why the cond or the loop around a node has no functional form."""

    def __init__(self, node: Op, reason: str) -> None:
        super().__init__(reason)
        self.node = node


class Nesting:
    """Conds and loops that share a node are lifted together or not at all."""

    def __init__(self, liveness: GraphLiveness, wanted: Container[Op], max_depth: int) -> None:
        """`wanted` has a Switch of each cond to lift, and an Enter of each loop."""
        assert liveness.frames
        self.liveness, self.flow, self.frames = liveness, liveness.flow, liveness.frames
        self._max_depth = max_depth
        self.tests: dict[Frame, Condition] = {}
        """The condition under which each loop goes on."""
        for frame in self.frames.all:
            if frame.sinks and frame.merges:
                goes_on = self._conditions(frame.sinks[0]) - self._conditions(frame.merges[0])
                self.tests.update((frame, c) for c in goes_on if c.way == len(goes_on) == 1)
        self._loop_of: dict[Hashable, Frame] = {c.subject: f for f, c in self.tests.items()}
        self._age = {node: index for index, node in enumerate(liveness.order)}
        self._owners = {node: self._owners_of(node) for node in liveness.order}
        self._links: dict[Owner, set[Owner]] = {}
        for first, *others in filter(None, self._owners.values()):
            for other in (first, *others):
                self._links.setdefault(first, set()).add(other)
                self._links.setdefault(other, set()).add(first)

        self.obstacles: list[Obstacle] = []
        self._staying: set[Owner] = set()
        asked = (self._opened_by(node) for node in liveness.order if node in wanted)
        unasked = self._links.keys() - set(asked)
        self._keep(owner for owner in unasked if not isinstance(owner, Value))
        for node in [*liveness.order, self.flow.fetch]:
            for obstacle in self._obstacles(node):
                self.refuse(obstacle)

    def refuse(self, obstacle: Obstacle) -> None:
        owners = self._owners[obstacle.node] or self._links
        if not self._staying.issuperset(owners):
            self.obstacles.append(obstacle)
            self._keep(owners)

    def stays(self, node: Op) -> bool:
        """Whether it is an executor op that remains, or is under the conditions of one."""
        if node.name == TRIGGER and not self._owners[node]:
            makers = (value.op for value in self.flow.inputs[node] if value.op)
            return any(not self._staying.isdisjoint(self._owners[op]) for op in makers)
        return not self._staying.isdisjoint(self._owners.get(node, ()))

    def is_lifted(self, node: Op) -> bool:
        return bool(self._owners[node]) and not self.stays(node)

    def is_dead(self, node: Op) -> bool:
        frame = self.frames.after.get(node)
        if frame and frame.merges and contradict(self._conditions(frame.merges[0])):
            return True
        return contradict(self._conditions(node))

    def live_inputs(self, merge: Op) -> dict[int, Conditions]:
        """By position, what each input that can be live needs beyond the Merge's own conditions."""
        inputs, own = enumerate(self.liveness.merge_inputs(merge)), self._conditions(merge)
        live = {index: each - own for index, each in inputs if not contradict(each)}
        # The gradient of a Gather merges a shape with a constant, which is always there first.
        sure = [index for index, extra in live.items() if not extra]
        if len(sure) == 1 and (first := merge.operands[sure[0]]).op:
            op = wrapped_op(first.op)
            if op and op.name == "tf.Const":
                is_late = any(self.flow.follows(first, merge.operands[index]) for index in live)
                return live if is_late else {sure[0]: frozenset()}
        return live

    def paths(self) -> dict[Op, Path]:
        """Conditions are sets, so any order of them is right. That of a user is the simplest."""
        paths: dict[Op, Path] = {}
        hints: dict[Op | Frame | None, Path] = {}
        loops: dict[Frame, Path] = {}
        for node in reversed(self.liveness.order):
            hint = hints.get(node, ())
            if not self.is_lifted(node):
                paths[node] = ()
            elif self.is_dead(node):  # it only passes order on
                paths[node] = hints.get(node) or hints.get(self.frames.around.get(node), ())
                hints.setdefault(self.frames.around.get(node) or node, paths[node])
            else:
                paths[node] = self._path(node, hint, loops)
            hints.update((value.op, paths[node]) for value in self.flow.inputs[node])
        return paths

    def _path(self, node: Op, hint: Path, loops: dict[Frame, Path]) -> Path:
        frame = self.frames.after.get(node) if node.name in (ENTER, SOURCE) else None
        frame, conditions = frame or self.frames.around[node], self._conditions(node)
        if node.name in (ENTER, SOURCE):
            conditions = frozenset()
        elif frame and self._is_after(node, frame):
            frame = frame.parent
        elif frame and node.name == TRIGGER:
            makers = (value.op for value in self.flow.inputs[node] if value.op)
            conditions |= {self.tests[frame]} & set().union(*map(self._conditions, makers))
        path = self._arranged(frame, conditions, hint, loops)
        pivot = self._opened_by(node) if node.name in SWITCHES else self._closed_by(node)
        is_new = isinstance(pivot, Pivot) and all(step.owner is not pivot for step in path)
        return (*path, Step(pivot, EVERY)) if isinstance(pivot, Pivot) and is_new else path

    def _arranged(
        self, frame: Frame | None, conditions: Conditions, hint: Path, loops: dict[Frame, Path]
    ) -> Path:
        path: Path = ()
        if frame:
            if frame not in loops:
                outer = self._outside(frame)
                loops[frame] = self._arranged(frame.parent, outer, hint, loops)
            path = *loops[frame], Step(frame, BODY if self.tests[frame] in conditions else TEST)
        ranks = {step.owner: rank for rank, step in enumerate(hint)}
        steps = {
            Step(each.subject, each.way): (
                ranks.get(each.subject, len(hint)),
                self._age[each.subject.like],
            )
            for each in conditions
            if isinstance(each.subject, Pivot) and each.subject not in self._loop_of
        }
        return *path, *sorted(steps.keys() - path, key=steps.__getitem__)

    def _conditions(self, node: Op) -> Conditions:
        return self.liveness.of_node[node].conditions

    def _outside(self, frame: Frame) -> Conditions:
        """Those under which a loop is reached."""
        return frozenset(c for c in self._conditions(frame.merges[0]) if c.frame is not frame)

    def _is_after(self, node: Op, frame: Frame) -> bool:
        return self.tests[frame]._replace(way=0) in self._conditions(node)

    def _opened_by(self, node: Op) -> Owner | None:
        if node.name == ENTER:
            return self.frames.after[node]
        pivot = self.liveness.predicates.pivot(node) if node.name in SWITCHES else None
        return None if pivot in self._loop_of else pivot

    def _closed_by(self, node: Op) -> Pivot | Value | None:
        if node.name != MERGE or loop_enter(node):
            return None
        return next((c.subject for each in self.live_inputs(node).values() for c in each), None)

    def _owners_of(self, node: Op) -> list[Owner]:
        values = list(node.results)
        if node.name == MERGE or (node.name == TRIGGER and self.frames.around[node]):
            values += self.flow.inputs[node]
        found = {self.liveness.of_node[node], *map(self.liveness.of_value, values)}
        owners = [
            self._loop_of.get(each.subject) or each.subject or each.frame
            for live in found
            for each in live.conditions
        ]
        return list(filter(None, {*owners, self.frames.after.get(node)}))

    def _keep(self, owners: Iterable[Owner]) -> None:
        self._staying.update(reachable(set(owners) - self._staying, self._links.__getitem__))

    def _obstacles(self, node: Op) -> Iterable[Obstacle]:
        if node is self.flow.fetch:
            dead = (v.op for v in data_operands(node) if self.liveness.of_value(v).conditions)
            return [Obstacle(op, "it is fetched, and may be dead") for op in dead if op]
        if not self.is_lifted(node):
            return []
        reason = self._unlike_any(node) or (None if self.is_dead(node) else self._misplaced(node))
        return [Obstacle(node, reason)] if reason else []

    def _unlike_any(self, node: Op) -> str | None:
        """Why a node is no part of a cond or a loop."""
        frame = self.frames.after.get(node)
        if frame and frame not in self.tests:
            return "its loop does not go on just while one predicate holds"
        if any(KEEP in op.attrs for op in node.walk()):
            return "callers know it by name"
        if node in self.flow.unfetched:
            return "it may run although nothing waits for it"
        if self.liveness.may_outlive_an_operand(node):
            return "it gives a function a value that may be dead"
        own = (each for value in node.results for each in self.liveness.of_value(value).conditions)
        if any(each.subject in node.results for each in own):
            if node.name in SWITCHES:
                return "it reads a variable that is written between one Switch and the next"
            return "it is not the end of just one cond or loop, and may be dead"
        return None

    def _misplaced(self, node: Op) -> str | None:
        conditions, frame = self._conditions(node), self.frames.around.get(node)
        if sum(each.kind == "branch" for each in conditions) >= self._max_depth:
            return f"regions would nest more than {self._max_depth} deep"
        if node.name == MERGE and not loop_enter(node):
            inputs = self.live_inputs(node)
            if len(inputs) > 1 and not all(inputs.values()):
                return "several of its inputs may be live"
        if not frame:
            return None
        if any(each.kind == "first" for each in conditions):
            return "it runs only in the first iteration of its loop"
        if node in self.flow.effects and not self._outside(frame) <= conditions:
            return "it runs even when its loop does not"
        makers = [value.op for value in self.flow.inputs[node] if value.op]
        if self._is_after(node, frame):
            inner = sum(each.frame is frame and each.kind == "branch" for each in conditions)
            is_plain = inner == 1 and node.name not in (ENTER, *SWITCHES)
        else:
            is_plain = not any(self._is_after(op, frame) for op in makers)
        return None if is_plain else "it is in a loop's frame, but runs after the loop"
