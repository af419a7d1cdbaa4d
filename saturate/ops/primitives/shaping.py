"""Ops that make tensors, measure them, or rearrange their elements."""

from __future__ import annotations

import math
from collections import Counter
from itertools import accumulate
from typing import Any

import numpy as np

from saturate.ops.dimensions import (
    broadcast_shapes,
    divide,
    merge_dims,
    merge_shapes,
    product,
    static,
    static_shape,
    times,
    total,
)
from saturate.ops.facts import fits
from saturate.ops.primitives.errors import BadValue, Unsupported, require
from saturate.ops.primitives.operands import axis_in, kind_of, same_shapes, scalar, vector, zeros
from saturate.ops.primitives.registry import INTEGER, NUMBER, REAL, Array, Call, Precision, kernel
from saturate.ops.primitives.site import (
    Shape,
    Site,
    check,
    from_front,
    inserted,
    merge_all,
    rank_of,
    shape_of,
    shapes_of,
    splice,
    unknown_dims,
)

shapes_of(
    {
        "Rank Size": lambda site: (),
        "BroadcastArgs BroadcastGradientArgs": lambda site: (None,),
        """
        tensor.cast DeepCopy GuaranteeConst Identity InvertPermutation OnesLike PreventGradient
        ReverseV2 Roll Snapshot StopGradient ZerosLike
        """: lambda site: site.shape(0),
        "IdentityN": lambda site: site.shapes,
        "EnsureShape": lambda site: merge_shapes(site.shape(0), site.attrs.value("shape").dims),
        "ConcatOffset": lambda site: merge_all([(None,), *site.shapes[1:]]),
        "ExpandDims": lambda site: inserted(site.shape(0), site.scalar(1), 1),
        "Empty Fill": lambda site: site.dims(0),
        "Shape ShapeN": lambda site: [(rank_of(shape),) for shape in site.shapes],
    }
)


_IDENTITIES = "Identity Snapshot StopGradient PreventGradient DeepCopy GuaranteeConst tensor.cast"

# These need no checks beyond NumPy's own.
kernel(_IDENTITIES)(lambda call, x: x)
kernel("IdentityN")(lambda call, *operands: list(operands))
kernel("Shape ShapeN")(lambda call, *operands: [x.shape for x in operands])
kernel("Size")(lambda call, x: x.size)
kernel("Rank")(lambda call, x: x.ndim)
kernel("ZerosLike")(lambda call, x: np.broadcast_to(zeros((), call.numpy_dtype()), x.shape))
kernel("OnesLike", NUMBER + "b")(lambda call, x: np.broadcast_to(np.ones((), x.dtype), x.shape))


@shape_of("BroadcastTo")
def broadcast_to_shape(site: Site) -> Shape:
    target = site.dims(1)
    return merge_shapes(target, static_shape(broadcast_shapes(site.shape(0), target)))


kernel("BroadcastTo")(lambda call, x, shape: np.broadcast_to(x, call.allow(vector(shape))))
kernel("ExpandDims")(lambda call, x, axis: np.expand_dims(x, axis_in(axis.item(), x.ndim + 1)))


@shape_of("Transpose ConjugateTranspose")
def transpose_shape(site: Site) -> Shape:
    site.ranked(1, 1)
    order = site.known(1)
    if order is None:
        return unknown_dims(site.ints(1) or site.shape(0))
    order = tuple(from_front(axis, len(order)) for axis in order)
    check(len(set(order)) == len(order), "not a permutation")
    dims = site.ranked(0, len(order))
    return tuple(dims[axis] for axis in order)


kernel("Transpose")(lambda call, x, axes: x.transpose(vector(axes)))
kernel("ConjugateTranspose", NUMBER)(lambda call, x, axes: x.transpose(vector(axes)).conj())
kernel("ReverseV2")(lambda call, x, axes: np.flip(x, tuple(vector(axes))))


@shape_of("Split")
def split_shape(site: Site) -> Shape:
    axis, shape = site.scalar(0), site.shape(1)
    if shape is None or axis is None:
        return unknown_dims(shape)
    axis = from_front(axis, len(shape))
    return splice(shape, axis, divide(shape[axis], len(site.dtypes)))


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


@shape_of("Range")
def range_shape(site: Site) -> Shape:
    start, limit, step = (site.scalar(i) for i in range(3))
    if start is None or limit is None or not step:
        return (site.size(1) if (start, step) == (0, 1) else None,)
    return (len(range(start, limit, step)),)


@kernel("Range", REAL, Precision.COMPOSITE)
def make_range(call: Call, start: Array, limit: Array, delta: Array) -> Any:
    first, end, step = scalar(start), scalar(limit), scalar(delta)
    require(step != 0 and (first <= end if step > 0 else first >= end), "delta leads nowhere")
    if kind_of(start) in INTEGER:
        count = len(range(first, end, step))
    else:
        count = math.ceil(abs((limit - start) / delta))
    return start + np.arange(*call.allow([count])).astype(start.dtype) * delta


@shape_of("Reshape")
def reshape_shape(site: Site) -> Shape:
    check(len(site.shape(1) or ()) <= 1, "the shape must be a vector")
    target, size = site.ints(1), product(site.shape(0))
    if target is None:
        return None
    check(
        target.count(-1) <= 1 and all((static(d) or 0) >= -1 for d in target), "not a valid shape"
    )
    dims = tuple(None if dim == -1 else dim for dim in target)
    dynamic = [axis for axis, dim in enumerate(dims) if static(dim) is None]
    if not dynamic:
        count = product(dims)
        check(static(size) in (None, count), f"{size} elements cannot be reshaped to {count}")
    elif len(dynamic) == 1 and (others := product(splice(dims, dynamic[0]))):
        # The operand decides it. Beside another dynamic size, which may be 0, it does not.
        return splice(dims, dynamic[0], divide(size, others))
    elif -1 in target and all(target) and (own := site.shape(0)) and all(own):
        given, had = (Counter(d for d in each if static(d) is None) for each in (target, own))
        if given == had:  # then a 0 is ignored on both sides
            whole, others = (product(filter(static, each)) for each in (own, dims))
            return splice(dims, target.index(-1), divide(whole, others))
    return dims


@kernel("Reshape")
def reshape(call: Call, x: Array, shape: Array) -> Array:
    require(shape.ndim <= 1, "the shape must be a vector")
    dims = vector(shape.ravel())
    require(min(dims, default=0) >= -1 and dims.count(-1) <= 1, f"{dims} is not a shape")
    if -1 in dims and 0 in dims:  # TensorFlow ignores the zeros on both sides
        known = math.prod(dim for dim in dims if dim > 0)
        dims[dims.index(-1)] = math.prod(dim for dim in x.shape if dim) // known
    return x.reshape(dims)


@shape_of("Squeeze")
def squeeze_shape(site: Site) -> Shape:
    shape, axes = site.shape(0), site.attrs.value("squeeze_dims")
    if shape is None or (not axes and None in map(static, shape)):
        return None
    dropped = {from_front(axis, len(shape)) for axis in axes}
    check(
        all(static(shape[axis]) in (1, None) for axis in dropped), "a squeezed dimension is not 1"
    )
    return tuple(d for i, d in enumerate(shape) if (i not in dropped if axes else d != 1))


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


@shape_of("Tile")
def tile_shape(site: Site) -> Shape:
    counts = site.dims(1)
    if counts is None:
        return unknown_dims(site.shape(0))
    return tuple(map(times, site.ranked(0, len(counts)), counts))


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


@shape_of("Pad PadV2 MirrorPad")
def pad_shape(site: Site) -> Shape:
    amounts = site.dims(1)
    if amounts is None:
        return unknown_dims(site.shape(0))
    dims = site.ranked(0, len(amounts) // 2)
    return tuple(map(total, zip(dims, amounts[::2], amounts[1::2], strict=True)))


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


@shape_of("Pack")
def pack_shape(site: Site) -> Shape:
    return inserted(merge_all(site.shapes), site.attrs.value("axis"), len(site.operands))


@kernel("Pack")
def pack(call: Call, *operands: Array) -> Array:
    same_shapes(*operands)
    call.allow([len(operands), operands[0].size])
    return np.stack(operands, call.attr("axis", 0))


@shape_of("Unpack")
def unpack_shape(site: Site) -> Shape:
    shape = site.shape(0)
    if shape is None:
        return None
    axis = from_front(site.attrs.value("axis"), len(shape))
    merge_dims(shape[axis], len(site.dtypes))
    return splice(shape, axis)


@kernel("Unpack")
def unpack(call: Call, x: Array) -> list[Array]:
    rows = np.moveaxis(x, axis_in(call.attr("axis", 0), x.ndim), 0)
    require(len(rows) == len(call.dtypes), f"the axis has {len(rows)} elements")
    return [rows[index, ...] for index in range(len(rows))]


@shape_of("ConcatV2")
def concat_v2_shape(site: Site) -> Shape:
    return _concat_shape(site.shapes[:-1], site.scalar(-1))


@kernel("ConcatV2")
def concat_v2(call: Call, *operands: Array) -> Array:
    return np.asarray(concat(call, operands[-1], *operands[:-1]))


@shape_of("Concat")
def concat_shape(site: Site) -> Shape:
    return _concat_shape(site.shapes[1:], site.scalar(0))


def _concat_shape(shapes: list[Shape], axis: int | None) -> Shape:
    blank = merge_all(map(unknown_dims, shapes))
    if blank is None or axis is None:
        return blank
    axis = from_front(axis, len(blank))
    common = merge_all(shape and splice(shape, axis, None) for shape in shapes) or ()
    return splice(common, axis, total(shape[axis] if shape else None for shape in shapes))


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


@shape_of("SplitV")
def split_v_shape(site: Site) -> Shape | list[Shape]:
    shape, sizes, axis = site.shape(0), site.ints(1), site.scalar(2)
    if shape is None or axis is None:
        return unknown_dims(shape)
    axis = from_front(axis, len(shape))
    if sizes is None:
        return splice(shape, axis, None)
    given, whole = static(total(size for size in sizes if size != -1)), static(shape[axis])
    rest = None if given is None or whole is None else whole - given
    check(rest is None or (rest >= 0 if -1 in sizes else rest == 0), "the sizes do not add up")
    return [splice(shape, axis, rest if size == -1 else size) for size in sizes]


@kernel("SplitV")
def split_v(call: Call, x: Array, sizes: Array, axis: Array) -> list[Array]:
    along, counts = axis_in(axis.item(), x.ndim), vector(sizes)
    if -1 in counts:
        counts[counts.index(-1)] = x.shape[along] - sum(counts) - 1
    require(min(counts) >= 0 and sum(counts) == x.shape[along], "the sizes do not add up")
    return np.split(x, list(accumulate(counts[:-1])), along)
