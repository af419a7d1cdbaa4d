"""Writing a folder so that it appears whole, or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from saturate.errors import SaturateError


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which takes the place of `path` if the block ends normally."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(".partial", f".{target.name}.", target.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            yield new
            try:
                if target.exists():
                    target.rename(old)
                new.rename(target)
            finally:
                if old.exists() and not target.exists():
                    old.rename(target)
    except OSError as error:
        raise SaturateError(f"cannot write {path}: {error.strerror or error}") from None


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
