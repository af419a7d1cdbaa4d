"""Tensors of a known shape whose elements are formulas."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import z3

from saturate.equiv.smt.scalars import Expr, Unsupported, literal, sort_of, value_in
from saturate.ops import dtypes
from saturate.ops.primitives import Array

MAX_ELEMENTS = 1024
"""Past this, spelling a tensor out costs more than the solver is likely to repay."""


def checked_size(shape: Sequence[int]) -> int:
    size = math.prod(shape)
    if size > MAX_ELEMENTS:
        raise Unsupported(f"a tensor of more than {MAX_ELEMENTS} elements")
    return size


class Tensor:
    """`array` is set when the value is known, so that it can serve as an axis or a shape."""

    def __init__(
        self,
        dtype: str,
        shape: Sequence[int],
        elements: Sequence[Expr] = (),
        array: Array | None = None,
    ) -> None:
        self.dtype, self.shape, self.array = dtype, tuple(shape), array
        if array is None:
            self.elements = list(elements)

    @classmethod
    def of(cls, array: Array) -> Tensor:
        return cls(dtypes.from_numpy(array.dtype), array.shape, array=array)

    @classmethod
    def fresh(cls, dtype: str, shape: Sequence[int]) -> Tensor:
        sort = sort_of(dtype)
        return cls(dtype, shape, [z3.FreshConst(sort) for _ in range(checked_size(shape))])

    @cached_property
    def elements(self) -> list[Expr]:
        """In row-major order."""
        assert self.array is not None
        checked_size(self.shape)
        return [literal(value, self.dtype) for value in self.array.flat]

    @property
    def positions(self) -> Array:
        """The index into `elements` of each element, in the tensor's shape."""
        return np.arange(checked_size(self.shape), dtype=np.int64).reshape(self.shape)

    def take(self, positions: Array) -> list[Expr]:
        return [self.elements[position] for position in positions.flat]

    def broadcast(self, shape: Sequence[int]) -> list[Expr]:
        checked_size(shape)
        return self.take(np.broadcast_to(self.positions, shape))

    def value_in(self, model: Expr) -> Array:
        values = [value_in(model, element, self.dtype) for element in self.elements]
        return np.array(values, dtypes.to_numpy(self.dtype)).reshape(self.shape)
