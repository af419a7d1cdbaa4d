"""Keeps parsed and checked rule files between runs, so that a warm start imports no parser."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

import dsl
from saturate import __version__
from saturate.errors import SaturateError
from saturate.files import write_atomically


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=16).hexdigest()


@cache
def _installation() -> str:
    """Changes with the code that parses and checks, also between two releases."""
    here, language = Path(__file__).parent, Path(dsl.__file__).parent
    folders = (language, language / "checker", here, here / "builtins", here.parent / "ops")
    files = (entry for folder in folders for entry in os.scandir(folder) if entry.is_file())
    return digest(__version__, *sorted(f"{e.path} {e.stat().st_mtime_ns}" for e in files))


@cache
def _folder() -> Path:
    """Each installation has its own."""
    folder = platformdirs.user_cache_path("saturate") / digest(__file__, sys.version)[:12]
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def entry_path(name: str) -> Path:
    return _folder() / name


def key(path: Path, is_shipped: bool) -> str:
    """Users' files share 256 entries, so that the cache does not grow without end."""
    return path.name if is_shipped else digest(str(path))[:2]


def _stamp(content: str, data: bytes) -> bytes:
    """It covers the data too: a damaged pickle may well load, as other rules."""
    return digest(_installation(), content, hashlib.blake2b(data).hexdigest()).encode()


def load(name: str, content: str) -> Any:
    """What was stored under `name` for this content, or None."""
    stamp, _, data = _read(entry_path(name)).partition(b"\n")
    return pickle.loads(data) if stamp == _stamp(content, data) else None


def store(name: str, content: str, value: object) -> None:
    data = pickle.dumps(value)
    with contextlib.suppress(SaturateError):  # without a cache, runs are only slower
        write_atomically(entry_path(name), _stamp(content, data) + b"\n" + data)


@contextlib.contextmanager
def guarded(name: str) -> Iterator[Path]:
    """A file that a library reads, or else writes, in the block. A damaged one is removed first."""
    path, seal = entry_path(name), f"{name}.seal"
    is_intact = load(seal, "") == _stamp("", _read(path))
    if not is_intact:
        with contextlib.suppress(OSError):
            path.unlink()
    yield path
    if not is_intact:
        store(seal, "", _stamp("", _read(path)))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
