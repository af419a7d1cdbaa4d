"""Reading and writing users' files."""

from __future__ import annotations

import io
import os
import shutil
from pathlib import Path

from saturate.errors import SaturateError, SourceError


def decode(data: bytes, name: str) -> str:
    """UTF-8 text, without a byte-order mark and with Unix line ends."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        line, column = before.count(b"\n") + 1, len(before) - before.rfind(b"\n")
        hint = "save the file as UTF-8"
        raise SourceError("this is not UTF-8 text", name, line, column, hint=hint) from None


def read_text(path: str | Path) -> str:
    try:
        return decode(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise SaturateError(f"cannot read {path}: {error.strerror}") from None


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
            target.write_bytes(data)
            return
        target = target.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            partial.write_bytes(data)
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SaturateError(f"cannot write {path}: {error.strerror}") from None
