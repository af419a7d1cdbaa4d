"""Notices when rule files are saved."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from saturate.rewrite.library import user_rule_files

_POLL_SECONDS = 0.2


def wait_for_change(paths: Sequence[Path]) -> Iterator[None]:
    """Yields at once, and again whenever one of the files, or one that they import, changes."""
    while True:
        imported = [file for path in paths for file in user_rule_files(str(path), Path())]
        seen = _stamps([*paths, *imported])
        yield
        while _stamps([*paths, *imported]) == seen:
            time.sleep(_POLL_SECONDS)


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in paths:
        for file in path.rglob("*.rules") if path.is_dir() else [path]:
            with contextlib.suppress(OSError):  # editors replace a file as they save it
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size
    return stamps
