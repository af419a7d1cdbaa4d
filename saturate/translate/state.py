"""Tokens for a block, whose ops run one after another.

A token is the last write to each resource that an op touches. Reads leave no trace: the emitter
keeps effects in their input order, so a read that preceded a write still does.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from saturate.analysis.effects import Effect
from saturate.analysis.resources import EVERYTHING

States = Callable[[Hashable], int]
"""A token for each resource."""


class BlockState:
    def __init__(
        self, start: int, join: Callable[[Iterable[int]], int], initial: States | None = None
    ) -> None:
        self._join = join
        self._base: States = initial or (lambda _: start)
        """For the resources that `_last` does not name."""
        self._last: dict[Hashable, int] = {}
        self._checkpoint = start
        """A write that saw everything. It stands for all before it, which keeps tokens short."""
        self._recent: dict[Hashable, int] = {}

    def seen_by(self, effect: Effect) -> int:
        if EVERYTHING in effect.reads or EVERYTHING in effect.writes:
            return self.whole()
        return self._join(list(map(self.of, effect.reads | effect.writes)))

    def of(self, resource: Hashable) -> int:
        return self._last[resource] if resource in self._last else self._base(resource)

    def whole(self) -> int:
        return self._join([self._checkpoint, *self._recent.values()])

    def record(self, effect: Effect, write: int) -> None:
        written = dict.fromkeys(effect.writes, write)
        if EVERYTHING in written:
            self._base, self._last = (lambda _: write), {}
        else:
            self._last.update(written)
        if EVERYTHING in written or EVERYTHING in effect.reads:
            self._checkpoint, self._recent = write, {}
        else:
            self._recent.update(written)
