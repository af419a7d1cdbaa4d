"""Ops that only move elements."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from saturate.equiv.algebra import layout
from saturate.equiv.algebra.arithmetic import contract, for_contraction, function
from saturate.equiv.algebra.corners import indicator, select
from saturate.equiv.algebra.cuts import Cuts
from saturate.equiv.algebra.indices import Extent, known, new_axis, number
from saturate.equiv.algebra.laws import FIELD, Beyond
from saturate.equiv.algebra.layout import (
    joined,
    padded,
    reshaped,
    row,
    sliced,
    spliced,
    stretched,
    transposed,
)
from saturate.equiv.algebra.numbers import ONE, Numbers
from saturate.equiv.algebra.ops.use import Use, axis_of, translates
from saturate.equiv.algebra.tensors import Datum, Tensor
from saturate.equiv.algebra.terms import Term
from saturate.ops import dtypes
from saturate.ops.dimensions import Size, exact_quotient, product, total
from saturate.ops.facts import fits
from saturate.ops.primitives.indexing import strided_index
from saturate.ops.primitives.registry import Call


def _checked(dims: Sequence[Extent]) -> Sequence[Extent]:
    if any(isinstance(dim, int) and dim < 1 for dim in dims):
        raise Beyond
    return dims


def _with_axis(x: Tensor, at: int) -> Tensor:
    return x.with_axes([*x.axes[:at], (), *x.axes[at:]])


@translates("Reshape")
def reshape(use: Use) -> Datum:
    x, dims = use.tensor(), use.sizes(1)
    if -1 in dims:
        given = _checked(spliced(dims, at := dims.index(-1)))
        own, taken = (Counter(d for d in each if isinstance(d, Size)) for each in (x.dims, given))
        if taken and taken != own:  # where one is 0, TensorFlow divides what is not
            return use.opaque(spliced(dims, at, use.cuts.size((x.dims, *dims))))
        dims[at] = known(exact_quotient(known(product(x.dims)), known(product(given))))
    return reshaped(use.cuts, x, _checked(dims))


@translates("EnsureShape")
def ensure_shape(use: Use) -> Tensor:
    if not fits(use.tensor().dims, use.attr("shape").dims):  # type: ignore[arg-type]
        raise Beyond
    return use.tensor()


@translates("ExpandDims")
def expand_dims(use: Use) -> Tensor:
    x = use.tensor()
    return _with_axis(x, axis_of(use.integer(1), len(x.axes) + 1))


@translates("Squeeze")
def squeeze(use: Use) -> Tensor:
    x = use.tensor()
    gone = {axis_of(axis, len(x.axes)) for axis in use.attr("squeeze_dims")}
    for axis in gone:
        layout.require_equal(use.cuts, x.dims[axis], 1)
    gone = gone or {axis for axis, dim in enumerate(x.dims) if number(dim) == 1}
    return x.with_axes(axis for at, axis in enumerate(x.axes) if at not in gone)


@translates("Transpose")
def transpose(use: Use) -> Tensor:
    x = use.tensor()
    return transposed(x, [axis_of(axis, len(x.axes)) for axis in use.ints(1)])


@translates("BroadcastTo")
def broadcast_to(use: Use) -> Tensor:
    if len(dims := _checked(use.sizes(1))) < len(use.tensor().axes):
        raise Beyond
    return stretched(use.cuts, use.tensor(), dims)


@translates("Fill")
def fill(use: Use) -> Tensor:
    return stretched(use.cuts, reshaped(use.cuts, use.tensor(1), ()), _checked(use.sizes(0)))


def _real(x: Tensor) -> Tensor:
    if not (dtypes.is_float(x.dtype) or dtypes.is_int(x.dtype) or dtypes.is_bool(x.dtype)):
        raise Beyond
    return x


translates("ZerosLike")(lambda use: _real(use.tensor()).with_terms(()))
translates("OnesLike")(lambda use: _real(use.tensor()).with_terms((Term(ONE),)))


@translates("Tile")
def tile(use: Use) -> Tensor:
    x = use.tensor()
    return x.with_axes(new_axis(n) + axis for n, axis in zip(_checked(use.sizes(1)), x.axes))


@translates("Slice")
def slice_(use: Use) -> Tensor:
    x = use.tensor()
    for axis, (start, size) in enumerate(zip(use.ints(1), use.sizes(2))):
        if start or size not in (-1, x.dims[axis]):
            stop = number(x.dims[axis]) if size == -1 else start + number(size)
            x = sliced(use.cuts, x, axis, range(start, stop))
    return x


@translates("StridedSlice")
def strided_slice(use: Use) -> Tensor:
    x, axis = use.tensor(), 0
    index = strided_index(Call(use.attrs, (), 0), *map(use.array, (1, 2, 3)))
    spare = len(x.axes) - sum(each is not None and each is not ... for each in index)
    if spare < 0:
        raise Beyond
    for each in index:
        if each is None:
            x = _with_axis(x, axis)
        elif isinstance(each, int):
            x, axis = row(use.cuts, x, axis, each + number(x.dims[axis]) * (each < 0)), axis - 1
        elif each is not ... and (each.start or each.stop is not None or each.step != 1):
            x = sliced(use.cuts, x, axis, range(number(x.dims[axis]))[each])
        axis += spare if each is ... else 1
    return x


@translates("ReverseV2")
def reverse(use: Use) -> Tensor:
    x = use.tensor()
    for axis in {axis_of(axis, len(x.axes)) for axis in use.ints(1)}:
        x = sliced(use.cuts, x, axis, range(number(x.dims[axis]))[::-1])
    return x


def _pieces(cuts: Cuts, x: Tensor, axis: int, sizes: Sequence[int]) -> list[Tensor]:
    ends = list(accumulate(sizes, initial=0))
    return [sliced(cuts, x, axis, range(start, stop)) for start, stop in pairwise(ends)]


@translates("Split")
def split(use: Use) -> list[Tensor]:
    x, count = use.tensor(1), len(use.dtypes)
    axis = use.axis(0, x)
    return _pieces(use.cuts, x, axis, [number(x.dims[axis]) // count] * count) if count > 1 else [x]


@translates("SplitV")
def split_v(use: Use) -> list[Tensor]:
    x, sizes = use.tensor(), use.ints(1)
    rest = number(x.dims[use.axis(2, x)]) - sum(sizes) - 1
    return _pieces(use.cuts, x, use.axis(2, x), [rest if n == -1 else n for n in sizes])


@translates("Unpack")
def unpack(use: Use) -> list[Tensor]:
    x = use.tensor()
    axis = axis_of(use.attr("axis"), len(x.axes))
    layout.require_equal(use.cuts, x.dims[axis], len(use.dtypes))
    return [row(use.cuts, x, axis, at) for at in range(len(use.dtypes))]


@translates("Pack")
def pack(use: Use) -> Tensor:
    parts = use.tensors
    return layout.stacked(use.cuts, parts, axis_of(use.attr("axis"), len(parts[0].axes) + 1))


@translates("ConcatV2")
def concat_v2(use: Use) -> Tensor:
    parts = [use.tensor(index) for index in range(len(use.operands) - 1)]
    return joined(use.cuts, parts, use.axis(-1, parts[0]))


@translates("Concat")
def concat(use: Use) -> Tensor:
    return concat_v2(use._replace(operands=[*use.operands[1:], use.operands[0]]))


def _with_zeros(cuts: Cuts, x: Tensor, paddings: Sequence[Sequence[int]]) -> Tensor:
    for axis, (before, after) in enumerate(paddings):
        x = padded(cuts, x, axis, before, known(total((x.dims[axis], before, after))))
    return x


@translates("Pad PadV2")
def pad(use: Use) -> Tensor:
    x, paddings = _real(use.tensor()), use.array(1).tolist()
    if len(use.operands) == 2 or not use.tensor(2).terms:
        return _with_zeros(use.cuts, x, paddings)
    for axis, amounts in enumerate(paddings):
        before, after = (
            [stretched(use.cuts, use.tensor(2), spliced(x.dims, axis, n))] if n else []
            for n in amounts
        )
        x = joined(use.cuts, [*before, x, *after], axis) if any(amounts) else x
    return x


@translates("MirrorPad")
def mirror_pad(use: Use) -> Tensor:
    x, skip = use.tensor(), int(use.attr("mode") == "REFLECT")
    for axis, (before, after) in enumerate(use.array(1).tolist()):
        if before or after:
            places = range(number(x.dims[axis]))
            runs = places[skip:][:before][::-1], places, places[::-1][skip:][:after]
            if sum(map(len, runs)) != before + len(places) + after:
                raise Beyond
            x = joined(use.cuts, [sliced(use.cuts, x, axis, run) for run in runs if run], axis)
    return x


@translates("Roll")
def roll(use: Use) -> Tensor:
    x = use.tensor()
    for shift, given in zip(use.ints(1), use.ints(2)):
        axis = axis_of(given, len(x.axes))
        if cut := -shift % number(size := x.dims[axis]):
            x = joined(use.cuts, _pieces(use.cuts, x, axis, [cut, number(size) - cut])[::-1], axis)
    return x


def _is_at(cuts: Cuts, picks: Tensor, depth: int) -> Tensor:
    """With a last axis, along which it is true at the pick."""
    if picks.dtype not in ("i32", "i64") or depth < 1:
        raise Beyond
    places = cuts.tensor(Numbers(np.arange(depth, dtype=dtypes.to_numpy(picks.dtype))))
    return function(cuts, "is at", _with_axis(picks, len(picks.axes)), places, dtype=dtypes.BOOL)


@translates("Gather GatherV2")
def gather(use: Use) -> Tensor:
    """Where the indices are not known, it is a product with their one-hot encoding."""
    cuts, x = use.cuts, use.tensor()
    axis = use.axis(2, x) if use.operands[2:] else 0
    if use.attr("batch_dims"):
        raise Beyond
    if isinstance(use.operands[1], Numbers):
        return layout.gathered(cuts, x, axis, use.array(1))
    if not dtypes.is_float(x.dtype):
        raise Beyond
    cuts.laws.need(FIELD)
    picks, size = use.tensor(1), number(x.dims[axis])
    cuts.step.needs.add((cuts.pinned(picks), f"is below {size}"))
    own, new = range(len(x.axes)), range(-len(picks.axes), 0)
    hot = indicator(cuts, _is_at(cuts, picks, size), x.dtype)
    operands = [(hot, [*new, axis]), (for_contraction(cuts, x), own)]
    return contract(cuts, operands, spliced(own, axis, *new))


@translates("OneHot")
def one_hot(use: Use) -> Tensor:
    is_hot = _is_at(use.cuts, use.tensor(), use.integer(1))
    found = select(use.cuts, is_hot, use.tensor(2), use.tensor(3))
    *others, last = range(len(found.axes))
    others.insert(axis_of(use.attr("axis"), len(found.axes)), last)
    return transposed(found, others)


def _regrouped(x: Tensor, *groups: Sequence[int]) -> Tensor:
    """Each group of axes becomes one."""
    return x.with_axes(tuple(chain(*(x.axes[axis] for axis in group))) for group in groups)


def _in_blocks(cuts: Cuts, x: Tensor, blocks: Sequence[int]) -> Tensor:
    """Each axis after the first becomes one of blocks and one within them."""
    pairs = ((known(exact_quotient(dim, n)), n) for dim, n in zip(x.dims[1:], blocks))
    return reshaped(cuts, x, (x.dims[0], *chain(*pairs), *x.dims[1 + len(blocks) :]))


def _block_size(use: Use) -> int:
    if use.attr("data_format") != "NHWC":
        raise Beyond
    return int(use.attr("block_size"))


@translates("SpaceToDepth")
def space_to_depth(use: Use) -> Tensor:
    x = _in_blocks(use.cuts, use.tensor(), [_block_size(use)] * 2)
    return _regrouped(x, [0], [1], [3], [2, 4, 5])


@translates("DepthToSpace")
def depth_to_space(use: Use) -> Tensor:
    x, size = use.tensor(), _block_size(use)
    x = reshaped(use.cuts, x, (*x.dims[:3], size, size, known(exact_quotient(x.dims[3], size**2))))
    return _regrouped(x, [0], [1, 3], [2, 4], [5])


@translates("SpaceToBatchND")
def space_to_batch(use: Use) -> Tensor:
    x = _with_zeros(use.cuts, _real(use.tensor()), [[0, 0], *use.array(2).tolist()])
    x, end = _in_blocks(use.cuts, x, use.ints(1)), 2 * len(use.ints(1)) + 1
    others = (*range(1, end, 2), *range(end, len(x.axes)))
    return _regrouped(x, [*range(2, end, 2), 0], *([axis] for axis in others))


@translates("BatchToSpaceND")
def batch_to_space(use: Use) -> Tensor:
    x, blocks = use.tensor(), use.ints(1)
    batch, count = known(exact_quotient(x.dims[0], known(product(blocks)))), len(blocks)
    x = reshaped(use.cuts, x, (*blocks, batch, *x.dims[1:]))
    others = ([axis] for axis in range(2 * count + 1, len(x.axes)))
    x = _regrouped(x, [count], *([count + 1 + axis, axis] for axis in range(count)), *others)
    for axis, (before, after) in enumerate(use.array(2).tolist(), 1):
        if before or after:
            x = sliced(use.cuts, x, axis, range(before, number(x.dims[axis]) - after))
    return x


@translates("ResizeNearestNeighbor")
def resize_nearest(use: Use) -> Tensor:
    """By a whole factor. Without half pixels, a scale that is rounded may pick the one before."""
    x = use.tensor()
    factors = [number(exact_quotient(new, old)) for new, old in zip(use.sizes(1), x.dims[1:])]
    is_exact = use.attr("half_pixel_centers") or all(n.bit_count() == 1 for n in factors)
    if use.attr("align_corners") or not is_exact or min(factors) < 1:
        raise Beyond
    return x.with_axes(axis + new_axis(n) for axis, n in zip(x.axes, (1, *factors, 1)))
