"""Writing aside, so that a file or a folder appears whole or not at all, and destroys nothing."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from saturate.errors import SaturateError
from saturate.formats.paths import SAVED_MODEL_FILES, files_in, find_saved_model, same_bytes
from saturate.lifetime import temporary_folder

_MODEL_PARTS = (
    *SAVED_MODEL_FILES,
    "debug/saved_model_debug_info.pb",
    "fingerprint.pb",
    "keras_metadata.pb",
)
_CHECKPOINT_PART = re.compile(r"variables/variables\.(index|data-\d{5}-of-\d{5})")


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


def foreign_files(model: Path, source: Path | None) -> Iterator[str]:
    """What a SavedModel's folder holds that is no part of it, and that `source` has no copy of."""
    declared: set[Path] = set()
    if files_in(model / "assets"):
        from saturate.formats.protobuf.meta_graph import asset_names

        declared = {Path("assets", name) for name in asset_names(find_saved_model(model)) if name}
    for name in files_in(model):
        is_asset = not declared.isdisjoint([Path(name), *Path(name).parents])
        is_part = is_asset or name in _MODEL_PARTS or _CHECKPOINT_PART.fullmatch(name)
        if not is_part and not (source and same_bytes(model / name, source / name)):
            yield name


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
    for parent, folders, files in os.walk(source, followlinks=True, onerror=_raise):
        relative = Path(parent).relative_to(source)
        folders[:] = [name for name in folders if str(relative / name) not in skipped]
        (target / relative).mkdir(exist_ok=True)
        for file in (relative / name for name in files):
            if str(file) not in skipped:
                shutil.copyfile(source / file, target / file)


def _raise(error: OSError) -> None:
    raise error
