"""The software that a result came from."""

from __future__ import annotations

import contextlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import dsl
from saturate import __version__
from saturate.lab.runs import digest
from saturate.rewrite.units import shipped_files

_PACKAGES = ("egglog", "highspy", "lark", "numpy", "tensorflow", "tensorflow-cpu", "z3-solver")


@cache
def package_versions() -> dict[str, str]:
    versions = {"saturate": __version__, "python": platform.python_version()}
    for name in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


@cache
def code_digest() -> str:
    """Of Saturate's source and shipped rules, which in a checkout change under one version."""
    packages = Path(__file__).parents[1], Path(dsl.__file__).parent
    sources = [file for package in packages for file in sorted(package.rglob("*.py"))]
    files = [*sources, *sorted(shipped_files().values())]
    return digest(b"\0".join(file.read_bytes() for file in files))
