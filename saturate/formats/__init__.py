"""Programs as users hold them: MLIR, GraphDef, SavedModel and concrete functions.

Reading and writing MLIR never imports TensorFlow.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from saturate.formats.loaded import Loaded
from saturate.formats.mlir import read_mlir

__all__ = ["Loaded", "load"]


def load(
    source: object,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
) -> Loaded:
    """Read a path, `-`, MLIR text, a Module, a GraphDef or a concrete function."""
    return Loaded(read_mlir(source))
