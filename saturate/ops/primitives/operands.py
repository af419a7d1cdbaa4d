"""What kernels ask of their operands."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from saturate.ops.primitives.errors import require
from saturate.ops.primitives.registry import INEXACT, Array


def kind_of(x: Array) -> str:
    return "f" if x.dtype.kind == "V" else x.dtype.kind  # "V" is bfloat16 and its like


def is_inexact(x: Array) -> bool:
    return kind_of(x) in INEXACT


def widened(x: Array) -> Array:
    """Small floats as f32, in which TensorFlow computes them too."""
    return x.astype(np.float32) if kind_of(x) == "f" and x.itemsize < 4 else x


def scalar(x: Array) -> Any:
    require(x.ndim == 0, f"expected a scalar, not shape {list(x.shape)}")
    return x.item()


def vector(x: Array) -> list[int]:
    require(x.ndim == 1, f"expected a vector, not shape {list(x.shape)}")
    return list(x.tolist())


def axis_in(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def same_shapes(*operands: Array) -> None:
    require(len({x.shape for x in operands}) == 1, "the operands must have the same shape")


def zeros(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    return np.full(shape, b"" if dtype.kind == "O" else 0, dtype)
