"""Builtins on dtypes and shapes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.definition import InferenceError
from saturate.ops.dimensions import (
    Dim,
    Dims,
    Size,
    broadcast_shapes,
    merge_dims,
    product,
    show_shape,
    static_shape,
)
from saturate.ops.facts import element_count
from saturate.ops.primitives.site import Shape
from saturate.rewrite.builtins.registry import as_dims, as_int, builtin
from saturate.rewrite.values import Term, Unknown, dimension, plain

for _test in (
    dtypes.is_float,
    dtypes.is_int,
    dtypes.is_signed,
    dtypes.is_unsigned,
    dtypes.is_bool,
    dtypes.is_complex,
    dtypes.is_ref,
):
    builtin(f"{_test.__name__}(dtype) -> bool")(_test)

builtin("is_string(dtype) -> bool")(lambda dtype: dtype == dtypes.STRING)
builtin("is_resource(dtype) -> bool")(lambda dtype: dtype == dtypes.RESOURCE)
builtin("dtype(dtype) -> dtype")(lambda dtype: dtype)
builtin("type(type) -> type")(lambda type: type)
builtin("bits(dtype) -> number")(lambda dtype: int(dtypes.bit_width(dtype)))  # type: ignore[arg-type]
builtin("lowest(dtype) -> number")(lambda dtype: _range_of(dtype)[0])
builtin("highest(dtype) -> number")(lambda dtype: _range_of(dtype)[1])

builtin("has_rank(shape) -> bool")(lambda shape: shape is not None)
builtin("is_static(shape) -> bool")(lambda shape: element_count(static_shape(shape)) is not None)
builtin("is_scalar(shape) -> bool")(lambda shape: not _ranked(shape))
builtin("shape(shape) -> list")(lambda shape: list(map(dimension, _ranked(shape))))
builtin("rank(shape) -> number")(lambda shape: len(_ranked(shape)))
builtin("dim(shape, int) -> number")(lambda shape, axis: dimension(_ranked(shape)[axis]))
builtin("axis_of(shape, int) -> number")(lambda shape, axis: range(len(_ranked(shape)))[axis])


def float_info(dtype: str) -> Any:
    if dtype in ("f16", "f32", "f64"):
        return np.finfo(dtypes.to_numpy(dtype))
    import ml_dtypes  # slow to import

    return ml_dtypes.finfo(dtypes.to_numpy(dtype))


def _range_of(dtype: str) -> tuple[float, float]:
    if dtypes.is_float(dtype):
        return float(float_info(dtype).min), float(float_info(dtype).max)
    if not (dtypes.is_int(dtype) or dtypes.is_bool(dtype)):
        raise Unknown(f"{dtype} has no order")
    count = 2 ** (dtypes.bit_width(dtype) or 0)
    return (-count // 2, count // 2 - 1) if dtypes.is_signed(dtype) else (0, count - 1)


@builtin("holds_all(dtype, dtype) -> bool")
def _holds_all(wide: str, narrow: str) -> bool:
    if wide == narrow:
        return True
    if dtypes.is_complex(wide):
        return _holds_all(dtypes.real_dtype(wide), dtypes.real_dtype(narrow))
    if dtypes.is_complex(narrow) or None in (dtypes.bit_width(wide), dtypes.bit_width(narrow)):
        return False
    (low, high), (narrow_low, narrow_high) = _range_of(wide), _range_of(narrow)
    covers = low <= narrow_low and narrow_high <= high
    if not dtypes.is_float(wide):
        return covers and not dtypes.is_float(narrow)
    info = float_info(wide)
    if not dtypes.is_float(narrow):
        return covers and bool(max(narrow_high, -narrow_low) <= 2 ** (info.nmant + 1))
    other = float_info(narrow)
    return covers and bool(info.nmant >= other.nmant and info.minexp <= other.minexp)


@builtin("tensor_type(shape, dtype) -> type")
def _tensor_type(shape: Shape, dtype: str) -> Type:
    return tensor(dtype, static_shape(shape))


def _ranked(shape: Shape) -> Dims:
    if shape is None:
        raise Unknown("the rank is not known")
    return shape


@builtin("size(shape) -> number")
def _size(shape: Shape) -> Any:
    count = 0 if 0 in _ranked(shape) else product(shape)
    if count is None:
        raise Unknown(f"the size of shape {show_shape(shape)} is not known")
    return dimension(count)


@builtin("axes_of(shape, any) -> list")
def _axes_of(shape: Shape, axes: Any) -> list[int]:
    axes = plain(axes)
    positions = range(len(_ranked(shape)))
    return sorted({positions[as_int(a)] for a in (axes if isinstance(axes, list) else [axes])})


def _is_same_term(a: Any, b: Any) -> bool:
    both = isinstance(a, Term) and isinstance(b, Term)
    return both and (a.source, a.index) == (b.source, b.index)


@builtin("same_shape(any, any) -> bool")
def _same_shape(a: Any, b: Any) -> bool:
    if _is_same_term(a, b):
        return True
    first, second = _ranked(as_dims(a)), _ranked(as_dims(b))
    doubt = f"shapes {show_shape(first)} and {show_shape(second)} may differ"
    return len(first) == len(second) and _are_equal(list(zip(first, second)), doubt)


def _are_equal(pairs: list[tuple[Dim, Dim]], doubt: str) -> bool:
    if any(x != y for x, y in pairs if isinstance(x, int) and isinstance(y, int)):
        return False
    if any(x is None or x != y for x, y in pairs):
        raise Unknown(doubt)
    return True


@builtin("broadcast(shape, shape) -> list")
def _broadcast(a: Shape, b: Shape) -> list[Any]:
    try:
        return list(map(dimension, _ranked(broadcast_shapes(a, b))))
    except InferenceError as error:
        raise Unknown(str(error)) from None


@builtin("broadcasts_to(any, any) -> bool")
def _broadcasts_to(a: Any, b: Any) -> bool:
    small = as_dims(a)
    if small == () or _is_same_term(a, b):
        return True
    small, large = _ranked(small), _ranked(as_dims(b))
    pairs = [(x, y) for x, y in zip(small[::-1], large[::-1]) if x != 1]
    pairs = [(merge_dims(x, y) if type(x) is type(y) is Size else x, y) for x, y in pairs]
    doubt = f"shape {show_shape(small)} may not broadcast to {show_shape(large)}"
    return len(small) <= len(large) and _are_equal(pairs, doubt)


@builtin("reshape_target(shape) -> list")
def _reshape_target(shape: Shape) -> list[int]:
    dims = [dim if isinstance(dim, int) else -1 for dim in _ranked(shape)]
    if dims.count(-1) > 1 or (-1 in dims and math.prod(dims) == 0):
        raise Unknown(f"Reshape cannot resolve shape {show_shape(shape)}")
    return dims
