"""How kernels are declared."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from saturate.ir.attributes import Attrs
from saturate.ops.dtypes import has_numpy, to_numpy
from saturate.ops.primitives.errors import KernelError, Unsupported, require

Array = np.ndarray[Any, np.dtype[Any]]
Function = Callable[..., Any]

MAX_ELEMENTS = 2**28


# Sets of NumPy's dtype kinds.
FLOAT, INEXACT, INTEGER, REAL, NUMBER, BOOLEAN = "f", "fc", "iu", "iuf", "iufc", "b"


class Precision(Enum):
    """What TensorFlow's own kernels leave open about a float result."""

    MOVED = auto()
    """Nothing: elements are only copied."""
    EXACT = auto()
    """Only whether denormals are flushed."""
    ZERO_TIE = auto()
    """The sign of a zero."""
    APPROXIMATE = auto()
    """The last bits of each element."""
    SUMMED = auto()
    """The order of a sum, whose error is bounded by the op on absolute values."""
    COMPOSITE = auto()
    """The last bits, measured against the largest number involved."""


class Call(NamedTuple):
    """What a kernel knows besides its operands."""

    attrs: Attrs
    dtypes: Sequence[str]
    limit: int

    def attr(self, name: str, default: Any = None) -> Any:
        value = self.attrs.value(name, default)
        require(value is not None, f"attribute {name} is missing")
        return value

    def numpy_dtype(self, index: int = 0) -> np.dtype[Any]:
        if not has_numpy(self.dtypes[index]):
            raise Unsupported(f"there is no kernel for {self.dtypes[index]} results")
        return to_numpy(self.dtypes[index])

    def allow(self, shape: Iterable[int]) -> tuple[int, ...]:
        """`shape`, checked before an array of it is made."""
        dims = tuple(shape)
        require(all(dim >= 0 for dim in dims), f"shape {list(dims)} has a negative dimension")
        if math.prod(dim or 1 for dim in dims) > self.limit:
            raise Unsupported(f"shape {list(dims)} is past the limit of {self.limit:,} elements")
        return dims

    def broadcast(self, *operands: Array) -> None:
        shapes = [operand.shape for operand in operands]
        if any(shape != shapes[0] for shape in shapes):
            try:
                self.allow(np.broadcast_shapes(*shapes))
            except ValueError:
                listed = " and ".join(str(list(shape)) for shape in shapes)
                raise KernelError(f"shapes {listed} do not broadcast") from None


class Kernel(NamedTuple):
    function: Function
    kinds: str
    """The dtype kinds that the first operand may have; empty for all."""
    precision: Precision


KERNELS: dict[str, Kernel] = {}


def kernel(
    names: str, kinds: str = "", precision: Precision = Precision.MOVED
) -> Callable[[Function], Function]:
    """Register `function(call, *operands)`, which returns an array or a list of them."""

    def register(function: Function) -> Function:
        for name in names.split():
            KERNELS[name if "." in name else f"tf.{name}"] = Kernel(function, kinds, precision)
        return function

    return register
