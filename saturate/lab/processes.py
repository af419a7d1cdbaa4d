"""Running a command under limits, and measuring it together with the processes it starts."""

from __future__ import annotations

import contextlib
import itertools
import math
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from subprocess import DEVNULL
from typing import Literal, NamedTuple

import psutil

_SAMPLE_SECONDS = 0.03
_SAMPLES_PER_CENSUS = 5
"""Finding a process's children means reading about every process, which would disturb timings."""

Limit = Literal["timeout", "out_of_memory", "cancelled"]


class Finished(NamedTuple):
    status: int
    limit: Limit | None
    """Why it was killed, if it was."""
    seconds: float
    peak_memory_mb: float
    """The largest sampled sum of resident sizes. Pages that processes share count for each."""
    output: str
    """Standard output and standard error."""


def run_measured(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    timeout: float = math.inf,
    memory_mb: float = math.inf,
    cancel: threading.Event | None = None,
) -> Finished:
    """Run `command` to its end."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        # In a session of its own, Ctrl-C reaches only us, and is not taken for a crash.
        with subprocess.Popen(
            command, cwd=cwd, stdin=DEVNULL, stdout=log, stderr=log, start_new_session=True
        ) as process:
            watch = _Watch(psutil.Process(process.pid), started + timeout, memory_mb, cancel)
            try:
                watch.start()
                status = process.wait()
                seconds = time.perf_counter() - started
            finally:
                watch.finish()
        log.seek(0)
        output = log.read().decode(errors="replace")
    return Finished(status, watch.limit, seconds, watch.peak_mb, output)


def kill_all(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


class _Watch(threading.Thread):
    def __init__(
        self,
        root: psutil.Process,
        deadline: float,
        memory_mb: float,
        cancel: threading.Event | None,
    ) -> None:
        super().__init__(daemon=True)
        self._root, self._deadline, self._memory_mb = root, deadline, memory_mb
        self._cancel = cancel or threading.Event()
        self._ended = threading.Event()
        self._tree = [root]
        self.peak_mb = 0.0
        self.limit: Limit | None = None

    def run(self) -> None:
        for sample in itertools.count():
            if self.limit or self._ended.wait(_SAMPLE_SECONDS):
                break
            if sample % _SAMPLES_PER_CENSUS == 0:
                self._find_children()
            self.peak_mb = max(self.peak_mb, sum(map(_resident_mb, self._tree)))
            if self._cancel.is_set():
                self.limit = "cancelled"
            elif self.peak_mb > self._memory_mb:
                self.limit = "out_of_memory"
            elif time.perf_counter() > self._deadline:
                self.limit = "timeout"
        self._find_children()
        kill_all(self._tree)

    def finish(self) -> None:
        """Kill whatever is left."""
        self._ended.set()
        self.join()

    def _find_children(self) -> None:
        with contextlib.suppress(psutil.Error):  # it has just ended
            self._tree = [self._root, *self._root.children(recursive=True)]


def _resident_mb(process: psutil.Process) -> float:
    try:
        return float(process.memory_info().rss / 2**20)
    except psutil.Error:
        return 0.0
