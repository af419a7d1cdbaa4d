"""Which laws of real numbers a proof may use, and which it did."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from saturate.optimize.limits import LimitReached

ROUNDING = ("rounding",)
FIELD = ("rounding", "no_nan", "no_inf", "no_signed_zero")
"""Under these, floats obey every law of the reals."""
VALUES_ONLY = ("no_gradients",)
NO_FAILURES = ("no_failures",)
_OVERHEAD = 2**13  # of handling a term, in elements


class Beyond(Exception):
    """A step is not allowed, or would cost too much. The caller takes a plainer one."""


class Exhausted(Exception):
    """A comparison has done the work that it was allowed."""


@dataclass
class Laws:
    granted: Collection[str]
    deadline: float
    is_thorough: bool = False
    """Whether to look for equalities that are rare, and slow to find."""
    used: set[str] = field(default_factory=set)
    _credit: float = math.inf

    def grants(self, names: Collection[str]) -> bool:
        return all(name in self.granted for name in names)

    def need(self, *groups: Collection[str]) -> None:
        if not all(map(self.grants, groups)):
            raise Beyond
        self.used.update(*groups)

    @contextmanager
    def allowing(self, work: float) -> Iterator[None]:
        """Work is counted, and not timed, so that a verdict does not depend on the machine."""
        self._credit = work
        try:
            yield
        finally:
            self._credit = math.inf

    def spend(self, elements: int) -> None:
        self._credit -= elements + _OVERHEAD
        if self._credit < 0:
            raise Exhausted

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise LimitReached("time_limit")
