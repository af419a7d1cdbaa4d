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
from concurrent import futures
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
    peak_mb = 0.0
    limit: Limit | None = None
    with tempfile.TemporaryFile() as log, futures.ThreadPoolExecutor(1) as waiter:
        started = time.perf_counter()
        # In a session of its own, Ctrl-C reaches only us, and is not taken for a crash.
        process = subprocess.Popen(
            command, cwd=cwd, stdin=DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        tree = [psutil.Process(process.pid)]
        try:
            ending = waiter.submit(lambda: (process.wait(), time.perf_counter() - started))
            for sample in itertools.count():
                if limit or futures.wait([ending], _SAMPLE_SECONDS).done:
                    break
                if sample % _SAMPLES_PER_CENSUS == 0:
                    _find_children(tree)
                peak_mb = max(peak_mb, sum(map(_resident_mb, tree)))
                if cancel and cancel.is_set():
                    limit = "cancelled"
                elif peak_mb > memory_mb:
                    limit = "out_of_memory"
                elif time.perf_counter() > started + timeout:
                    limit = "timeout"
        finally:
            _find_children(tree)
            kill_all(tree)
        status, seconds = ending.result()
        log.seek(0)
        return Finished(status, limit, seconds, peak_mb, log.read().decode(errors="replace"))


def kill_all(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def _find_children(tree: list[psutil.Process]) -> None:
    with contextlib.suppress(psutil.Error):  # its root has just ended
        tree[1:] = tree[0].children(recursive=True)


def _resident_mb(process: psutil.Process) -> float:
    try:
        return float(process.memory_info().rss / 2**20)
    except psutil.Error:
        return 0.0
