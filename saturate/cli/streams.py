"""Standard streams on which no write is cut short, or fails, unnoticed."""

from __future__ import annotations

import io
import os
from typing import Any, TextIO


class Unwritable(Exception):
    """Not an `OSError` or a `SaturateError`, which commands and click would handle as their own."""


class _Descriptor(io.FileIO):
    """Raises once, and then discards: Python flushes again when it exits."""

    title = ""
    _has_failed = False

    def write(self, data: Any) -> int:
        if self._has_failed:
            return len(data)
        try:
            return os.write(self.fileno(), data)
        except OSError as error:
            self._has_failed = True
            raise Unwritable(f"cannot write {self.title}: {error.strerror}") from None


def checked(stream: TextIO | None, title: str) -> TextIO:
    """Always buffered, since it is the buffer that repeats a short write. None is a closed one."""
    number = stream.fileno() if stream else os.open(os.devnull, os.O_RDONLY)
    descriptor = _Descriptor(number, "w", closefd=False)
    descriptor.title = title
    encoding, errors = (stream.encoding, stream.errors) if stream else (None, None)
    return io.TextIOWrapper(io.BufferedWriter(descriptor), encoding, errors, line_buffering=True)
