"""Starting, asking and killing the egglog process."""

from __future__ import annotations

import contextlib
import os
import pickle
import selectors
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from saturate.egraph.script import Command, with_files

Calls = Sequence[tuple[str, Sequence[Command]]]
"""Methods in `worker.py`, each with its argument."""

_POLL_SECONDS = 0.05
_SCRIPT = Path(__file__).with_name("worker.py")


class Crash(Exception):
    """The process has ended by itself."""


class Worker:
    """One egglog process, and the folder from which it reads tables. Both go with this object."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="saturate-"))
        self._files: list[str] = []
        self._numbers = count()
        with (self._folder / "errors.txt").open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-P", _SCRIPT, str(os.getpid()), self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=self._folder,
                # One thread makes runs repeatable. Ctrl-C is for the parent to handle.
                env={**os.environ, "RAYON_NUM_THREADS": "1"},
                process_group=0,
            )
        self.kill = weakref.finalize(self, _remove, self.process, self._folder, os.getpid())
        self._selector = selectors.PollSelector()  # select() takes no descriptor past 1023
        self._selector.register(self.process.stdout or 0, selectors.EVENT_READ)

    def tell(self, calls: Calls) -> None:
        """Have them made, without waiting for that."""
        self._send((self._with_files(calls), False))

    def ask(self, calls: Calls, check: Callable[[], None]) -> list[Any]:
        """What the calls that read give. `check` is called meanwhile, and may raise."""
        replies = self.process.stdout
        assert replies
        try:
            self._send((self._with_files(calls), True))
            while not self._selector.select(_POLL_SECONDS):
                check()
            results: list[Any] = pickle.load(replies)
            return results
        except (EOFError, pickle.UnpicklingError):
            status = self.process.wait()
            said = (self._folder / "errors.txt").read_text(errors="replace").strip().splitlines()
            self.kill()
            raise Crash(f"status {status}{': ' + said[-1] if said else ''}") from None
        except BaseException:
            self.kill()
            raise

    def release(self) -> None:
        """Keep the process for the next run, with an empty e-graph."""
        if self.kill.alive and not _idle and self.process.poll() is None:
            self._send(([("end", self._files)], False))
            self._files = []
            _idle.append(self)
        else:
            self.kill()

    def _with_files(self, calls: Calls) -> list[tuple[str, list[str]]]:
        plain = []
        for method, script in calls:
            commands, files = with_files(script, self._numbers)
            for name, text in files.items():
                (self._folder / name).write_text(text)
            self._files += files
            plain.append((method, commands))
        return plain

    def _send(self, request: object) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # the missing reply reports it
            pickle.dump(request, self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()


def _remove(process: subprocess.Popen[bytes], folder: Path, owner: int) -> None:
    if owner == os.getpid():  # and not a fork of it
        # The folder first: should we be killed halfway, the process is there to finish the job.
        shutil.rmtree(folder, ignore_errors=True)
        process.kill()
        process.communicate()


_idle: list[Worker] = []


def acquire() -> Worker:
    while _idle:
        worker = _idle.pop()
        if worker.process.poll() is None:
            return worker
        worker.kill()
    return Worker()


def warm_up() -> None:
    """Start a process now, so that it is ready by the time the program has been read."""
    if not _idle:
        _idle.append(Worker())


os.register_at_fork(after_in_child=_idle.clear)
