"""Reductions and matrix products."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from saturate.ops.kernels.errors import Unsupported, require
from saturate.ops.kernels.operands import axis_in, kind_of, scalar, widened
from saturate.ops.kernels.registry import (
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


@kernel("MatMul", NUMBER, Precision.SUMMED)
def matmul(call: Call, a: Array, b: Array) -> Any:
    require(a.ndim == b.ndim == 2, "the operands must be matrices")
    left = a.T if call.attr("transpose_a", False) else a
    return _product(call, left, b.T if call.attr("transpose_b", False) else b)


@kernel("BatchMatMulV2 BatchMatMulV3", NUMBER, Precision.SUMMED)
def batch_matmul_v2(call: Call, a: Array, b: Array) -> Any:
    require(min(a.ndim, b.ndim) >= 2, "the operands must have rank 2 or more")
    left = a.mT.conj() if call.attr("adj_x", False) else a
    return _product(call, left, b.mT.conj() if call.attr("adj_y", False) else b)


@kernel("BatchMatMul", NUMBER, Precision.SUMMED)
def batch_matmul(call: Call, a: Array, b: Array) -> Any:
    require(a.shape[:-2] == b.shape[:-2], "the batch dimensions differ")
    return batch_matmul_v2(call, a, b)


@kernel("Einsum", NUMBER, Precision.SUMMED)
def einsum(call: Call, *operands: Array) -> Any:
    equation, sizes = call.attr("equation"), dict[str, int]()
    for labels, x in zip(equation.partition("->")[0].split(","), operands):
        first, _, last = labels.partition("...")
        for label, size in (*zip(first, x.shape), *zip(last[::-1], x.shape[::-1])):
            require(sizes.setdefault(label, size) == size, f"the sizes of {label} differ")
    call.allow(sizes.get(label, 1) for label in equation.partition("->")[2])
    return np.einsum(equation, *map(widened, operands), optimize=True)
