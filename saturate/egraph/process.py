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
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from saturate.errors import EngineError

_POLL_SECONDS = 0.05
_SCRIPT = Path(__file__).with_name("worker.py")


class Worker:
    """One egglog process, and the folder from which it reads tables. Both go with this object."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="saturate-"))
        self._history: list[str] = []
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

    def tell(self, program: list[str]) -> None:
        """Have a program run, without waiting for that."""
        self._history += program
        with contextlib.suppress(BrokenPipeError):  # the next `ask` reports it
            self._send((program, None))

    def ask(
        self,
        program: list[str],
        tables: Mapping[str, str],
        relations: Sequence[tuple[str, int, int]],
        while_waiting: Callable[[], None],
    ) -> list[tuple[int, ...]]:
        """Run a program and return the rows of the relations. `while_waiting` may raise."""
        replies = self.process.stdout
        assert replies
        for name, text in tables.items():
            (self._folder / name).write_text(text)
        self._history += program
        try:
            self._send((program, list(map(tuple, relations))))
            with selectors.PollSelector() as selector:  # select() takes no descriptor past 1023
                selector.register(replies, selectors.EVENT_READ)
                while not selector.select(_POLL_SECONDS):
                    while_waiting()
            rows: list[tuple[int, ...]] = pickle.load(replies)
            return rows
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise self._crash() from None
        except BaseException:
            self.kill()
            raise

    def release(self) -> None:
        """Keep the process for the next run, with an empty e-graph."""
        if self.kill.alive and not _idle and self.process.poll() is None:
            self._send(None)
            self._history.clear()
            for table in self._folder.glob("*.tsv"):
                table.unlink()
            _idle.append(self)
        else:
            self.kill()

    def _send(self, request: object) -> None:
        assert self.process.stdin
        pickle.dump(request, self.process.stdin, pickle.HIGHEST_PROTOCOL)
        self.process.stdin.flush()

    def _crash(self) -> EngineError:
        status = self.process.wait()
        said = (self._folder / "errors.txt").read_text(errors="replace").strip().splitlines()
        reproducer = Path(tempfile.mkdtemp(prefix="saturate-crash-"))
        shutil.copytree(self._folder, reproducer, dirs_exist_ok=True)
        (reproducer / "program.egg").write_text("\n".join(self._history))
        self.kill()
        return EngineError(
            f"egglog stopped with status {status}{': ' + said[-1] if said else ''}\n"
            f"  help: to reproduce this, run program.egg with egglog in {reproducer}"
        )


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
