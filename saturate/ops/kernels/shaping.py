"""Ops that make tensors, measure them, or rearrange their elements."""

from __future__ import annotations

import math
from itertools import accumulate
from typing import Any

import numpy as np

from saturate.ops.facts import fits
from saturate.ops.kernels.errors import BadValue, Unsupported, require
from saturate.ops.kernels.operands import axis_in, kind_of, same_shapes, scalar, vector, zeros
from saturate.ops.kernels.registry import INTEGER, NUMBER, REAL, Array, Call, Precision, kernel

_IDENTITIES = "Identity Snapshot StopGradient PreventGradient DeepCopy GuaranteeConst tensor.cast"

# These need no checks beyond NumPy's own.
kernel(_IDENTITIES)(lambda call, x: x)
kernel("IdentityN")(lambda call, *operands: list(operands))
kernel("Shape ShapeN")(lambda call, *operands: [x.shape for x in operands])
kernel("Size")(lambda call, x: x.size)
kernel("Rank")(lambda call, x: x.ndim)
kernel("ZerosLike")(lambda call, x: np.broadcast_to(zeros((), call.numpy_dtype()), x.shape))
kernel("OnesLike", NUMBER + "b")(lambda call, x: np.broadcast_to(np.ones((), x.dtype), x.shape))
kernel("BroadcastTo")(lambda call, x, shape: np.broadcast_to(x, call.allow(vector(shape))))
kernel("ExpandDims")(lambda call, x, axis: np.expand_dims(x, axis_in(axis.item(), x.ndim + 1)))
kernel("Transpose")(lambda call, x, axes: x.transpose(vector(axes)))
kernel("ConjugateTranspose", NUMBER)(lambda call, x, axes: x.transpose(vector(axes)).conj())
kernel("ReverseV2")(lambda call, x, axes: np.flip(x, tuple(vector(axes))))
kernel("Split")(lambda call, axis, x: np.split(x, len(call.dtypes), axis_in(scalar(axis), x.ndim)))


@kernel("EnsureShape")
def ensure_shape(call: Call, x: Array) -> Array:
    require(
        fits(x.shape, call.attr("shape").dims), f"shape {list(x.shape)} is not the one required"
    )
    return x


@kernel("Fill", INTEGER)
def fill(call: Call, dims: Array, value: Array) -> Array:
    require(dims.ndim <= 1 and value.shape in ((), (1,)), "it takes a shape and a scalar")
    return np.broadcast_to(value.reshape(()), call.allow(vector(dims.ravel())))


@kernel("Empty", INTEGER)
def empty(call: Call, dims: Array) -> Array:
    if not call.attr("init", False):
        raise Unsupported("its elements are not initialized")
    return zeros(call.allow(vector(dims)), call.numpy_dtype())


@kernel("Range", REAL, Precision.COMPOSITE)
def make_range(call: Call, start: Array, limit: Array, delta: Array) -> Any:
    first, end, step = scalar(start), scalar(limit), scalar(delta)
    require(step != 0 and (first <= end if step > 0 else first >= end), "delta leads nowhere")
    if kind_of(start) in INTEGER:
        count = len(range(first, end, step))
    else:
        count = math.ceil(abs((limit - start) / delta))
    return start + np.arange(*call.allow([count])).astype(start.dtype) * delta


@kernel("Reshape")
def reshape(call: Call, x: Array, shape: Array) -> Array:
    require(shape.ndim <= 1, "the shape must be a vector")
    dims = vector(shape.ravel())
    require(min(dims, default=0) >= -1 and dims.count(-1) <= 1, f"{dims} is not a shape")
    if -1 in dims and 0 in dims:  # TensorFlow ignores the zeros on both sides
        known = math.prod(dim for dim in dims if dim > 0)
        dims[dims.index(-1)] = math.prod(dim for dim in x.shape if dim) // known
    return x.reshape(dims)


@kernel("Squeeze")
def squeeze(call: Call, x: Array) -> Array:
    axes = {axis_in(axis, x.ndim) for axis in call.attr("squeeze_dims", [])}
    return x.squeeze(tuple(axes) or None)


@kernel("InvertPermutation", INTEGER)
def invert_permutation(call: Call, permutation: Array) -> Array:
    if sorted(vector(permutation)) != list(range(permutation.size)):
        raise BadValue("the operand is not a permutation")
    return np.argsort(permutation)


@kernel("BroadcastArgs", INTEGER)
def broadcast_args(call: Call, left: Array, right: Array) -> Any:
    return np.broadcast_shapes(tuple(vector(left)), tuple(vector(right)))


@kernel("BroadcastGradientArgs", INTEGER)
def broadcast_gradient_args(call: Call, left: Array, right: Array) -> list[Any]:
    rank = len(broadcast_args(call, left, right))
    shapes = [[1] * (rank - dims.size) + vector(dims) for dims in (left, right)]
    if vector(left) == vector(right):
        return [[], []]
    return [[axis for axis, dim in enumerate(dims) if dim == 1] for dims in shapes]


@kernel("Tile")
def tile(call: Call, x: Array, multiples: Array) -> Array:
    counts = vector(multiples)
    require(len(counts) == x.ndim and min(counts, default=0) >= 0, "it needs a count for each axis")
    call.allow(dim * count for dim, count in zip(x.shape, counts))
    return np.tile(x, counts)


def _paddings(call: Call, x: Array, paddings: Array) -> list[list[int]]:
    require(paddings.shape == (x.ndim, 2) and (paddings >= 0).all(), "the paddings are not valid")
    pairs: list[list[int]] = paddings.tolist()
    call.allow(dim + sum(pair) for dim, pair in zip(x.shape, pairs))
    return pairs


@kernel("Pad PadV2")
def pad(call: Call, x: Array, paddings: Array, value: Array | None = None) -> Array:
    pairs = _paddings(call, x, paddings)
    result = zeros([dim + sum(pair) for dim, pair in zip(x.shape, pairs)], x.dtype)
    if value is not None:
        result[...] = scalar(value)
    result[tuple(slice(low, low + dim) for dim, (low, _) in zip(x.shape, pairs)) or ...] = x
    return result


@kernel("MirrorPad")
def mirror_pad(call: Call, x: Array, paddings: Array) -> Any:
    pairs, reflect = _paddings(call, x, paddings), call.attr("mode") == "REFLECT"
    require(all(max(p) <= dim - reflect for dim, p in zip(x.shape, pairs)), "too much padding")
    return np.pad(x, pairs, "reflect" if reflect else "symmetric") if x.ndim else x


@kernel("Roll")
def roll(call: Call, x: Array, shifts: Array, axes: Array) -> Any:
    require(x.ndim and shifts.ndim <= 1 and shifts.shape == axes.shape, "it needs a shift per axis")
    for shift, axis in zip(vector(shifts.ravel()), vector(axes.ravel())):
        x = np.roll(x, shift, axis_in(axis, x.ndim))
    return x


@kernel("Pack")
def pack(call: Call, *operands: Array) -> Array:
    same_shapes(*operands)
    call.allow([len(operands), operands[0].size])
    return np.stack(operands, call.attr("axis", 0))


@kernel("Unpack")
def unpack(call: Call, x: Array) -> list[Array]:
    rows = np.moveaxis(x, axis_in(call.attr("axis", 0), x.ndim), 0)
    require(len(rows) == len(call.dtypes), f"the axis has {len(rows)} elements")
    return [rows[index, ...] for index in range(len(rows))]


@kernel("ConcatV2")
def concat_v2(call: Call, *operands: Array) -> Array:
    return np.asarray(concat(call, operands[-1], *operands[:-1]))


@kernel("Concat")
def concat(call: Call, axis: Array, *parts: Array) -> Array:
    call.allow([sum(part.size for part in parts)])
    if parts[0].ndim == 0:
        raise Unsupported("there is no kernel for joining scalars")
    return np.concatenate(parts, axis.item())


@kernel("ConcatOffset")
def concat_offset(call: Call, axis: Array, *shapes: Array) -> list[Any]:
    same_shapes(*shapes)
    along = axis_in(scalar(axis), shapes[0].size)
    require(len({np.delete(dims, along).tobytes() for dims in shapes}) == 1, "shapes differ")
    starts = accumulate((vector(dims)[along] for dims in shapes[:-1]), initial=0)
    return [[start * (index == along) for index in range(shapes[0].size)] for start in starts]


@kernel("SplitV")
def split_v(call: Call, x: Array, sizes: Array, axis: Array) -> list[Array]:
    along, counts = axis_in(axis.item(), x.ndim), vector(sizes)
    if -1 in counts:
        counts[counts.index(-1)] = x.shape[along] - sum(counts) - 1
    require(min(counts) >= 0 and sum(counts) == x.shape[along], "the sizes do not add up")
    return np.split(x, list(accumulate(counts[:-1])), along)
