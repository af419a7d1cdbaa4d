"""The limits of one run."""

from __future__ import annotations

import math
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable

import psutil

from saturate.options import Options
from saturate.results import StopReason

_MEGABYTE = 1 << 20
_MEMORY_CHECK_SECONDS = 0.1


class LimitReached(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


class Limits:
    """Time counts while it is entered as a context, so a notebook may pause between steps."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._seconds_left = options.time_limit
        self._deadline = self._next_memory_check = 0.0
        self._memory_at_start = 0.0
        self.iterations = 0
        self.worker_megabytes = 0.0

    def __enter__(self) -> None:
        now = time.monotonic()
        self._deadline = now + self._seconds_left
        self._next_memory_check = now
        self._memory_at_start = self._memory_at_start or _megabytes(os.getpid())

    def __exit__(self, *_: object) -> None:
        self._seconds_left = self._deadline - time.monotonic()

    def node_limit(self, loaded: int) -> int:
        limit = self._options.node_limit
        return 100_000 + 10 * loaded if limit is None else limit

    def backoff(self, loaded: int) -> tuple[float, int]:
        """The e-nodes that a rule may add in an iteration, and its wait if it adds more."""
        allowance = 1000 + loaded if self._options.backoff is None else self._options.backoff
        wait = self._options.backoff_wait
        return allowance if allowance and wait else math.inf, wait

    def start_iteration(self) -> None:
        if self.iterations >= self._options.iteration_limit:
            raise LimitReached("iteration_limit")
        self.iterations += 1

    def check(self, workers: Callable[[], Iterable[int]]) -> None:
        """Raise `LimitReached` if time or memory has run out. `workers` gives process ids."""
        now = time.monotonic()
        if now >= self._deadline:
            raise LimitReached("time_limit")
        if now >= self._next_memory_check:
            self._next_memory_check = now + _MEMORY_CHECK_SECONDS
            added = _megabytes(os.getpid()) - self._memory_at_start + self.measure(workers())
            if added > self._options.memory_limit:
                raise LimitReached("memory_limit")

    def measure(self, workers: Iterable[int]) -> float:
        used = sum(map(_megabytes, workers))
        self.worker_megabytes = max(self.worker_megabytes, used)
        return used


def _megabytes(pid: int) -> float:
    try:
        return float(psutil.Process(pid).memory_info().rss / _MEGABYTE)
    except psutil.Error:  # it has ended, which whoever waits for it will report
        return 0.0


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (_MEGABYTE if sys.platform == "darwin" else 1024)
