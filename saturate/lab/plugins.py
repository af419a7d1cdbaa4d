"""Cost models and extractors that a plan or a flag names as `FILE.py:NAME` or `MODULE:NAME`."""

from __future__ import annotations

import importlib
import runpy
import traceback
from typing import Any

from saturate.errors import SaturateError


def plugin_file(spec: str) -> str | None:
    source = spec.rpartition(":")[0]
    return source if source.endswith(".py") else None


def resolve(spec: str) -> Any:
    """The function that `spec` names. A word without a colon is built in, and stays a word."""
    source, colon, name = spec.rpartition(":")
    if not colon:
        return spec
    try:
        names = (
            runpy.run_path(source) if plugin_file(spec) else vars(importlib.import_module(source))
        )
    except Exception as error:  # the user's own code
        raise SaturateError(f"cannot load {source}: {_describe(error, source)}") from None
    if not callable(names.get(name)):
        raise SaturateError(f"{source} has no function {name!r}")

    def call(argument: object) -> object:
        try:
            return names[name](argument)
        except (SaturateError, MemoryError):
            raise
        except Exception as error:
            raise SaturateError(f"{spec} failed: {_describe(error, source)}") from None

    return call


def _describe(error: Exception, source: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    places = [f" (line {frame.lineno})" for frame in frames if frame.filename == source]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"
