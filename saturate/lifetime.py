"""Cleaning up even after SIGKILL, which lets no code of this process run."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


def when_orphaned(parent: int, action: Callable[[], object]) -> None:
    """In a worker, have a thread call `action` once the process `parent` has ended."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        action()

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def if_killed(*command: str | Path) -> Iterator[None]:
    """Have a shell run `command` if this process ends within the block. It waits on a pipe."""
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read line || "$@"', "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to our process group
    ) as shell:
        try:
            yield
        finally:
            shell.kill()


@contextmanager
def temporary_folder(
    prefix: str = "saturate-", suffix: str = "", parent: Path | None = None
) -> Iterator[Path]:
    """A new folder that goes when the block ends, or the process."""
    with ExitStack() as watching, tempfile.TemporaryDirectory(suffix, prefix, parent) as name:
        watching.enter_context(if_killed("/bin/rm", "-rf", "--", name))
        yield Path(name)
