"""The choices that a graph leaves open, and the races that make them matter."""

from __future__ import annotations

import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from saturate.ir.core import Op

OUTPUT = "output"
"""What prints contend for. Other effects contend for their variable, and a Merge for itself."""
EVERYTHING = "everything"
"""What a failing check contends for, since it cuts all else short."""


class Schedule:
    """Runs what is ready in the order of the text. Subclasses choose otherwise."""

    def pauses_at(self, contended: Hashable) -> bool:
        """Whether others get a chance to run before a use of `contended`."""
        return False

    def choose(self, candidates: Sequence[Op]) -> int:
        return 0


class Seeded(Schedule):
    """Even seeds choose afresh each time. Odd ones rank the ops, so that some lag far behind."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._ranks: dict[Op, float] | None = {} if seed % 2 else None

    def pauses_at(self, contended: Hashable) -> bool:
        return True

    def choose(self, candidates: Sequence[Op]) -> int:
        if self._ranks is None:
            return self._random.randrange(len(candidates))
        ranks = [self._ranks.setdefault(op, self._random.random()) for op in candidates]
        return ranks.index(max(ranks))


class Scripted(Schedule):
    """Makes the given choices and then always the first. It pauses only where races are known."""

    def __init__(self, races: frozenset[Hashable], choices: Sequence[int] = ()) -> None:
        self.races = races
        self.choices = tuple(choices)
        self._made: list[tuple[int, int]] = []

    def pauses_at(self, contended: Hashable) -> bool:
        return contended in self.races or EVERYTHING in self.races

    def choose(self, candidates: Sequence[Op]) -> int:
        step = len(self._made)
        choice = min(self.choices[step], len(candidates) - 1) if step < len(self.choices) else 0
        self._made.append((choice, len(candidates)))
        return choice

    def again(self) -> Scripted:
        return Scripted(self.races, self.choices)

    def following(self) -> Scripted | None:
        """After a run, the next schedule in depth-first order."""
        for step in reversed(range(len(self._made))):
            choice, options = self._made[step]
            if choice + 1 < options:
                return Scripted(self.races, [*(c for c, _ in self._made[:step]), choice + 1])
        return None


@dataclass(slots=True)
class Thread:
    """A sequence of ops. `past` has a bit for each effect that is sure to have come before."""

    past: int = 0


class RaceDetector:
    def __init__(self) -> None:
        self.races: set[Hashable] = set()
        self._count = 0
        self._last_write: dict[Hashable, int] = {}
        self._reads_since: dict[Hashable, int] = {}

    def record(self, thread: Thread, contended: Hashable, writes: bool) -> None:
        event = 1 << self._count
        self._count += 1
        conflicts = self._last_write.get(contended, 0)
        if writes:
            conflicts |= self._reads_since.pop(contended, 0)
            self._last_write[contended] = event
        else:
            self._reads_since[contended] = self._reads_since.get(contended, 0) | event
        if conflicts & ~thread.past:
            self.races.add(contended)
        thread.past |= event
