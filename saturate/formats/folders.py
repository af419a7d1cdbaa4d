"""Writing aside, so that a file or a folder appears whole, or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from saturate.errors import SaturateError
from saturate.lifetime import temporary_folder


@contextmanager
def scratch_for(path: Path | None) -> Iterator[Path]:
    """An empty folder from which things can be moved to `path`. It goes when the block ends."""
    is_plain = path is not None and (path.is_file() or path.is_dir() or not path.exists())
    beside = path.resolve() if path and is_plain else Path(tempfile.gettempdir(), "saturate")
    try:
        with temporary_folder(f".{beside.name}.", ".partial", beside.parent) as scratch:
            yield scratch
    except OSError as error:
        raise SaturateError(f"cannot write {path or beside}: {error.strerror or error}") from None


def move_folder(new: Path, path: Path) -> None:
    """Put `new`, which is in `scratch_for(path)`, in the place of `path`."""
    target, old = path.resolve(), new.with_name("old")
    try:
        if target.exists():
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)


def copy_contents(source: Path, target: Path, skipped: Collection[str]) -> None:
    """Without permissions, so that the copy of a read-only model can be replaced later."""
    for parent, _, files in os.walk(source, followlinks=True, onerror=_raise):
        relative = Path(parent).relative_to(source)
        (target / relative).mkdir(exist_ok=True)
        for file in (relative / name for name in files):
            if str(file) not in skipped:
                shutil.copyfile(source / file, target / file)


def _raise(error: OSError) -> None:
    raise error
