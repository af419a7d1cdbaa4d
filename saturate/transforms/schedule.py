"""Cuts the places of a graph into few islands that leave it free of cycles."""

from __future__ import annotations

import heapq
from collections import Counter, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from saturate.topology import dependencies_first


@dataclass(eq=False)
class Task:
    """An `inside` task goes into an island of its place, and an `alone` one is a node by itself.

    A `join` only stands for those before it.
    """

    role: Literal["inside", "alone", "join"]
    place: Hashable
    before: list[Task] = field(default_factory=list)


def schedule(tasks: Sequence[Task]) -> list[list[Task]]:
    """Groups of tasks, each after those it depends on. Raises `CycleError`."""
    return _Scheduler(dependencies_first(tasks, lambda task: task.before)).run()


class _Scheduler:
    """List scheduling. An island is opened as late as possible, and takes all that is ready.

    A place that can be finished in one island goes first. Failing that, some place has to be cut,
    and it is the one on the longest chain of changes of place.
    """

    def __init__(self, tasks: list[Task]) -> None:
        self._index = {task: index for index, task in enumerate(tasks)}
        self._after: dict[Task, list[Task]] = {task: [] for task in tasks}
        self._waiting = {task: len(task.before) for task in tasks}
        self._foreign: Counter[Hashable] = Counter()
        """For each place, how many of the edges into it from elsewhere are not yet satisfied."""
        self._height = dict.fromkeys(tasks, 0)
        for task in reversed(tasks):
            for earlier in task.before:
                self._after[earlier].append(task)
                is_foreign = _is_foreign(earlier, task)
                self._foreign[task.place] += is_foreign and task.role != "alone"
                self._height[earlier] = max(self._height[earlier], self._height[task] + is_foreign)
        self._ready: dict[Hashable, list[Task]] = {}
        self._alone: list[Task] = []
        self._joins: list[Task] = []
        self._complete: deque[Hashable] = deque()
        self._urgent: list[tuple[int, int, Task]] = []
        self._groups: list[list[Task]] = []
        for task in tasks:
            if not task.before:
                self._release(task)

    def run(self) -> list[list[Task]]:
        while True:
            self._drain_joins()
            if self._alone:
                ready, self._alone = sorted(self._alone, key=self._index.__getitem__), []
                for task in ready:
                    self._groups.append([task])
                    self._finish(task)
            elif self._complete:
                self._open(self._complete.popleft())
            elif self._urgent:
                task = heapq.heappop(self._urgent)[2]
                if task in self._waiting:
                    self._open(task.place)
            else:
                return self._groups

    def _open(self, place: Hashable) -> None:
        group: list[Task] = []
        while ready := self._ready.pop(place, None):
            group += ready
            for task in ready:
                self._finish(task)
            self._drain_joins()
        if group:
            self._groups.append(sorted(group, key=self._index.__getitem__))

    def _drain_joins(self) -> None:
        while self._joins:
            self._finish(self._joins.pop())

    def _release(self, task: Task) -> None:
        if task.role == "inside":
            if task.place not in self._ready and not self._foreign[task.place]:
                self._complete.append(task.place)
            self._ready.setdefault(task.place, []).append(task)
            heapq.heappush(self._urgent, (-self._height[task], self._index[task], task))
        else:
            (self._alone if task.role == "alone" else self._joins).append(task)

    def _finish(self, task: Task) -> None:
        del self._waiting[task]
        for later in self._after[task]:
            if later.role != "alone" and _is_foreign(task, later):
                self._foreign[later.place] -= 1
                if not self._foreign[later.place] and later.place in self._ready:
                    self._complete.append(later.place)
            self._waiting[later] -= 1
            if not self._waiting[later]:
                self._release(later)


def _is_foreign(earlier: Task, later: Task) -> bool:
    return earlier.place is not later.place or "alone" in (earlier.role, later.role)
