"""Reductions and matrix products."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from saturate.ops.dimensions import Dim, broadcast_shapes, merge_dims
from saturate.ops.primitives.errors import Unsupported, require
from saturate.ops.primitives.operands import axis_in, kind_of, scalar, widened
from saturate.ops.primitives.registry import (
    BOOLEAN,
    FLOAT,
    INTEGER,
    NUMBER,
    REAL,
    Array,
    Call,
    Function,
    Precision,
    kernel,
)
from saturate.ops.primitives.site import (
    Shape,
    Site,
    check,
    concatenate,
    from_front,
    shape_of,
    shapes_of,
    splice,
    unknown_dims,
)
from saturate.ops.traits import TRAITS

shapes_of({"L2Loss": lambda site: (), "Cumprod Cumsum": lambda site: site.shape(0)})


def _reduction(name: str, kinds: str, precision: Precision, function: Function) -> None:
    @kernel(name, kinds, precision)
    def apply(call: Call, x: Array, axes: Array) -> Any:
        along = tuple(axis_in(axis, x.ndim) for axis in axes.ravel().tolist())
        require(len(set(along)) == len(along), "an axis is repeated")
        keep = call.attr("keep_dims", False)
        if all(x.shape[axis] == 1 for axis in along):  # a copy, which keeps -0
            return x if keep else x.squeeze(along)
        return function(widened(x), axis=along, keepdims=keep)


def _mean(x: Array, axis: tuple[int, ...], keepdims: bool) -> Any:
    count = math.prod(x.shape[index] for index in axis)
    if kind_of(x) not in INTEGER:
        return x.sum(axis, keepdims=keepdims) / count
    if x.dtype.kind == "u" or x.itemsize < 4 or not count:
        raise Unsupported("there is no kernel for this integer mean")
    total = x.sum(axis, np.int64, keepdims=keepdims)
    return (total - np.fmod(total, count)) // count


def _extreme(function: Function, highest: bool) -> Function:
    def reduce(x: Array, **how: Any) -> Any:
        if kind_of(x) == "f":
            return function(x, initial=-np.inf if highest else np.inf, **how)
        limits = np.iinfo(x.dtype)
        return function(x, initial=limits.min if highest else limits.max, **how)

    return reduce


@shape_of(TRAITS["reduction"])
def reduction_shape(site: Site) -> Shape:
    shape, axes, keep = site.shape(0), site.known(1), site.attrs.value("keep_dims")
    if shape is None or axes is None:
        return tuple(1 if d == 1 else None for d in shape) if keep and shape else None
    reduced = {from_front(axis, len(shape)) for axis in axes}
    return tuple(1 if i in reduced else d for i, d in enumerate(shape) if keep or i not in reduced)


_reduction("Sum", NUMBER, Precision.SUMMED, lambda x, **how: x.sum(dtype=x.dtype, **how))
_reduction("Prod", NUMBER, Precision.SUMMED, lambda x, **how: x.prod(dtype=x.dtype, **how))
_reduction("Mean", NUMBER, Precision.SUMMED, _mean)
_reduction("Max", REAL, Precision.ZERO_TIE, _extreme(np.max, highest=True))
_reduction("Min", REAL, Precision.ZERO_TIE, _extreme(np.min, highest=False))
_reduction("All", BOOLEAN, Precision.EXACT, np.all)
_reduction("Any", BOOLEAN, Precision.EXACT, np.any)


def _position(name: str, function: Function, worst: float) -> None:
    @kernel(name, REAL + BOOLEAN, Precision.EXACT)
    def apply(call: Call, x: Array, axis: Array) -> Any:
        along = axis_in(scalar(axis), x.ndim)
        if kind_of(x) == "f" and (np.isnan(x).any() or (x == worst).all(along).any()):
            raise Unsupported("TensorFlow's choice among NaNs or infinities is not defined")
        return np.asarray(function(widened(x), along)).astype(call.numpy_dtype())


@shape_of("ArgMax ArgMin")
def arg_reduction_shape(site: Site) -> Shape:
    shape, axis = site.shape(0), site.scalar(1)
    if shape is None or axis is None:
        return unknown_dims(shape, -1)
    return splice(shape, from_front(axis, len(shape)))


_position("ArgMax", np.argmax, -np.inf)
_position("ArgMin", np.argmin, np.inf)


def _scan(name: str, function: Function, neutral: int) -> None:
    @kernel(name, NUMBER, Precision.SUMMED)
    def apply(call: Call, x: Array, axis: Array) -> Any:
        along = axis_in(scalar(axis), x.ndim)
        step = -1 if call.attr("reverse", False) else 1
        rows = np.moveaxis(x, along, 0)[::step]  # not widened: TensorFlow rounds each step
        if call.attr("exclusive", False):
            rows = np.concatenate([np.full_like(rows[:1], neutral), rows[:-1]])
        return np.moveaxis(function(rows, 0, rows.dtype)[::step], 0, along)


_scan("Cumsum", np.cumsum, 0)
_scan("Cumprod", np.cumprod, 1)


@kernel("L2Loss", FLOAT, Precision.SUMMED)
def l2_loss(call: Call, x: Array) -> Any:
    return (np.square(widened(x)) / 2).sum()


def _product(call: Call, a: Array, b: Array) -> Any:
    call.allow((*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]))
    require(a.shape[-1] == b.shape[-2], f"cannot multiply {list(a.shape)} by {list(b.shape)}")
    return np.matmul(*(widened(x.astype(call.numpy_dtype(), copy=False)) for x in (a, b)))


@shape_of("MatMul")
def matmul_shape(site: Site) -> Shape:
    return _product_shape(site, site.ranked(0, 2), site.ranked(1, 2), "transpose_a", "transpose_b")


@kernel("MatMul", NUMBER, Precision.SUMMED)
def matmul(call: Call, a: Array, b: Array) -> Any:
    require(a.ndim == b.ndim == 2, "the operands must be matrices")
    left = a.T if call.attr("transpose_a", False) else a
    return _product(call, left, b.T if call.attr("transpose_b", False) else b)


@shape_of("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def batch_matmul_shape(site: Site) -> Shape:
    return _product_shape(site, site.shape(0), site.shape(1), "adj_x", "adj_y")


def _product_shape(site: Site, a: Shape, b: Shape, flip_a: str, flip_b: str) -> Shape:
    if a is None or b is None:
        return None
    check(len(a) >= 2 and len(b) >= 2, "an operand is not a matrix")
    rows, inner_a = a[-2:][:: -1 if site.attrs.value(flip_a) else 1]
    inner_b, columns = b[-2:][:: -1 if site.attrs.value(flip_b) else 1]
    merge_dims(inner_a, inner_b)
    return concatenate(broadcast_shapes(a[:-2], b[:-2]), (rows, columns))


@kernel("BatchMatMulV2 BatchMatMulV3", NUMBER, Precision.SUMMED)
def batch_matmul_v2(call: Call, a: Array, b: Array) -> Any:
    require(min(a.ndim, b.ndim) >= 2, "the operands must have rank 2 or more")
    left = a.mT.conj() if call.attr("adj_x", False) else a
    return _product(call, left, b.mT.conj() if call.attr("adj_y", False) else b)


@kernel("BatchMatMul", NUMBER, Precision.SUMMED)
def batch_matmul(call: Call, a: Array, b: Array) -> Any:
    require(a.shape[:-2] == b.shape[:-2], "the batch dimensions differ")
    return batch_matmul_v2(call, a, b)


@shape_of("Einsum")
def einsum_shape(site: Site) -> Shape:
    inputs, output = site.attrs.value("equation").replace(" ", "").split("->")
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for labels, shape in zip(inputs.split(","), site.shapes, strict=True):
        before, dots, after = labels.partition("...")
        if shape is None:
            batch = None if dots else batch
            continue
        spare = len(shape) - len(before + after)
        check(spare >= 0 if dots else spare == 0, "the equation does not fit an operand's rank")
        batch = broadcast_shapes(batch, shape[len(before) :][:spare])
        for label, dim in zip(before + after, shape[: len(before)] + shape[len(before) + spare :]):
            sizes[label] = merge_dims(sizes.get(label), dim)
    parts = re.findall(r"\.\.\.|.", output)
    return concatenate(*(batch if part == "..." else (sizes.get(part),) for part in parts))


@kernel("Einsum", NUMBER, Precision.SUMMED)
def einsum(call: Call, *operands: Array) -> Any:
    equation, sizes = call.attr("equation"), dict[str, int]()
    for labels, x in zip(equation.partition("->")[0].split(","), operands):
        first, _, last = labels.partition("...")
        for label, size in (*zip(first, x.shape), *zip(last[::-1], x.shape[::-1])):
            require(sizes.setdefault(label, size) == size, f"the sizes of {label} differ")
    call.allow(sizes.get(label, 1) for label in equation.partition("->")[2])
    return np.einsum(equation, *map(widened, operands), optimize=True)
