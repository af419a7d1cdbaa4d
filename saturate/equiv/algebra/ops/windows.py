"""Convolution and pooling: a window along each spatial axis, and then a sum or a maximum."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from saturate.equiv.algebra import corners
from saturate.equiv.algebra.arithmetic import contract, divide, for_contraction
from saturate.equiv.algebra.cuts import Cuts
from saturate.equiv.algebra.indices import Extent, known, number
from saturate.equiv.algebra.laws import FIELD, ROUNDING, VALUES_ONLY, Beyond
from saturate.equiv.algebra.layout import (
    Window,
    require_equal,
    reshaped,
    sliced,
    spliced,
    transposed,
    windowed,
)
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.ops.products import reduced
from saturate.equiv.algebra.ops.use import Use, translates
from saturate.equiv.algebra.tensors import Tensor
from saturate.ops import dtypes
from saturate.ops.dimensions import exact_quotient, total

_SLACK = 1 << 12  # added to a dynamic size in a key, since a `Size` cannot be less than its part


class _Geometry(NamedTuple):
    """Along one spatial axis."""

    taps: int
    stride: int
    dilation: int
    padding: tuple[int, int] | None
    """None for SAME."""

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    def pads(self, size: Extent) -> tuple[int, int] | None:
        """None if they depend on a dynamic size."""
        if self.padding is not None or self.span == 1:
            return self.padding or (0, 0)
        if self.stride > 1 and not isinstance(size, int) and not exact_quotient(size, self.stride):
            return None
        rest = size % self.stride if isinstance(size, int) else 0
        needed = max(self.span - (rest or self.stride), 0)
        return needed // 2, needed - needed // 2

    def places(self, cuts: Cuts, size: Extent) -> Extent:
        is_same = self.padding is None
        extra = self.stride - (1 if is_same else self.span - sum(self.padding or ()))
        if isinstance(size, int):
            if (count := (size + extra) // self.stride) < 1:
                raise Beyond
            return count
        room = total((size, extra - extra % self.stride))
        exact = room and exact_quotient(room, self.stride)
        return exact or cuts.size((known(total((size, extra + _SLACK))), self.stride))

    def window(self, cuts: Cuts, size: Extent, pads: tuple[int, int]) -> Window:
        count = self.places(cuts, size)
        return Window(count, -pads[0], self.stride, self.taps, self.dilation, not any(pads))


def _layout(use: Use) -> list[int]:
    """The axes in the order of batch, space and channels."""
    name = use.attr("data_format", "NHWC")
    if sorted(name) not in (sorted("NHWC"), sorted("NDHWC")):
        raise Beyond
    return [name.index(axis) for axis in "NDHWC" if axis in name]


def _spatial(use: Use, name: str) -> list[int]:
    first, *inner, last = (use.attr(name, [1] * 5)[axis] for axis in _layout(use))
    if (first, last) != (1, 1) or min(inner) < 1:
        raise Beyond
    return inner


def _geometries(use: Use, taps: Sequence[Extent], dilations: str = "dilations") -> list[_Geometry]:
    padding, explicit = use.attr("padding"), use.attr("explicit_paddings") or [0] * 10
    pads = [
        None if padding == "SAME" else (explicit[2 * axis], explicit[2 * axis + 1])
        for axis in _layout(use)[1:-1]
    ]
    steps = _spatial(use, "strides"), _spatial(use, dilations)
    return list(map(_Geometry, map(number, taps), *steps, pads))


def _in_layout(use: Use, x: Tensor) -> Tensor:
    return transposed(x, np.argsort(_layout(use)).tolist())


def _patches(cuts: Cuts, x: Tensor, geometries: Sequence[_Geometry]) -> Tensor:
    """Of images with channels last, with an axis for the taps of each spatial one after those."""
    sizes = x.dims[1:]
    unsure = [each.pads(size) is None for each, size in zip(geometries, sizes)]
    if any(unsure):
        key = "padded", *(each for each, flag in zip(geometries, unsure) if flag), *unsure
        dims = [None if flag else size for size, flag in zip(x.dims, (False, *unsure, False))]
        x = cuts.tensor(cuts.opaque(key, x.dtype, tuple(dims), [cuts.pinned(x)]))
    x = for_contraction(cuts, x)
    for axis, (each, size) in enumerate(zip(geometries, sizes), 1):
        x = windowed(cuts, x, axis, each.window(cuts, size, each.pads(size) or (0, 0)))
    return x


def _filtering(use: Use) -> tuple[Tensor, Tensor, list[str], list[str]]:
    """The patches, the filter, and labels for the places and for the taps."""
    x, weights = transposed(use.tensor(), _layout(use)), for_contraction(use.cuts, use.tensor(1))
    geometries = _geometries(use, weights.dims[:-2])
    places, taps = (list(names[: len(geometries)]) for names in ("xyz", "ijk"))
    return _patches(use.cuts, x, geometries), weights, ["n", *places], taps


def _with_last_two_joined(x: Tensor) -> Tensor:
    return x.with_axes([*x.axes[:-2], x.axes[-2] + x.axes[-1]])


@translates("Conv2D Conv3D")
def convolve(use: Use) -> Tensor:
    x, weights, places, taps = _filtering(use)
    *window, inner, outer = weights.dims
    if not isinstance(channels := x.dims[len(places)], int):
        raise Beyond
    groups = number(exact_quotient(channels, inner))
    x = reshaped(use.cuts, x, spliced(x.dims, len(places), groups, inner))
    weights = reshaped(
        use.cuts, weights, (*window, inner, groups, known(exact_quotient(outer, groups)))
    )
    operands = [(x, [*places, "g", "c", *taps]), (weights, [*taps, "c", "g", "o"])]
    return _in_layout(use, _with_last_two_joined(contract(use.cuts, operands, [*places, "g", "o"])))


@translates("DepthwiseConv2dNative")
def convolve_depthwise(use: Use) -> Tensor:
    if set(_spatial(use, "dilations")) != {1}:  # TensorFlow's kernels disagree on these
        raise Beyond
    x, weights, places, taps = _filtering(use)
    operands = [(x, [*places, "c", *taps]), (weights, [*taps, "c", "m"])]
    return _in_layout(use, _with_last_two_joined(contract(use.cuts, operands, [*places, "c", "m"])))


@translates("Conv2DBackpropInput Conv3DBackpropInputV2")
def convolve_transposed(use: Use) -> Tensor:
    """Each phase of the stride is a convolution with every stride-th tap."""
    cuts, order = use.cuts, _layout(use)
    if len(sizes := use.sizes(0)) != len(order):
        raise Beyond
    batch, *sizes, channels = (sizes[axis] for axis in order)
    weights = for_contraction(cuts, use.tensor(1))
    x = for_contraction(cuts, transposed(use.tensor(2), order))
    require_equal(cuts, batch, x.dims[0])
    require_equal(cuts, channels, weights.dims[-2])
    for axis, (each, size) in enumerate(zip(_geometries(use, weights.dims[:-2]), sizes)):
        stride, pads = each.stride, each.pads(size)
        if each.dilation != 1 or pads is None:
            raise Beyond
        require_equal(cuts, x.dims[1 + axis], each.places(cuts, size))
        count = -(-size // stride) if isinstance(size, int) else known(exact_quotient(size, stride))
        first, last = -((stride - 1 + pads[0]) // stride), (each.taps - 1 - pads[0]) // stride
        taps = last - first + 1
        phases = Window(stride, pads[0] + stride * first, 1, taps, stride, stays_inside=False)
        weights = windowed(cuts, weights, axis, phases)
        x = windowed(cuts, x, 1 + axis, Window(count, -first, 1, taps, -1, stays_inside=False))
    places, phase, tap = (names[: len(sizes)] for names in ("xyz", "rst", "ijk"))
    operands = [(x, f"n{places}c{tap}"), (weights, f"{phase}oc{tap}")]
    x = contract(cuts, operands, f"n{places}o{phase}")
    spatial = (a + b for a, b in zip(x.axes[1:], x.axes[-len(sizes) :]))
    x = x.with_axes([x.axes[0], *spatial, x.axes[1 + len(sizes)]])
    for axis, size in enumerate(sizes, 1):
        x = x if x.dims[axis] == size else sliced(cuts, x, axis, range(number(size)))
    return _in_layout(use, x)


@translates("ExtractImagePatches")
def extract_patches(use: Use) -> Tensor:
    x = _patches(use.cuts, use.tensor(), _geometries(use, _spatial(use, "ksizes"), "rates"))
    return x.with_axes([*x.axes[:3], x.axes[4] + x.axes[5] + x.axes[3]])


def _pooled(use: Use, x: Tensor) -> Tensor:
    cuts, x = use.cuts, transposed(x, _layout(use))
    geometries = _geometries(use, _spatial(use, "ksize"))
    is_unpadded = all(each.pads(size) == (0, 0) for each, size in zip(geometries, x.dims[1:]))
    if is_unpadded and dtypes.is_float(x.dtype) and cuts.laws.grants((*FIELD, *VALUES_ONLY)):
        corners.need_corners(cuts, x)  # unlike Max, it skips NaN, and never gives -inf
        taps = range(len(x.axes), len(x.axes) + len(geometries))
        return _in_layout(use, reduced("Max", cuts, _patches(cuts, x, geometries), taps))
    counts = (each.places(cuts, size) for each, size in zip(geometries, x.dims[1:]))
    dims, key = (x.dims[0], *counts, x.dims[-1]), ("MaxPool", *geometries)
    return _in_layout(use, cuts.tensor(cuts.opaque(key, x.dtype, dims, [cuts.pinned(x)])))


@translates("MaxPool MaxPool3D")
def max_pool(use: Use) -> Tensor:
    return corners.largest(use.cuts, use.tensor(), partial(_pooled, use))


@translates("AvgPool AvgPool3D")
def average_pool(use: Use) -> Tensor:
    cuts, x = use.cuts, transposed(use.tensor(), _layout(use))
    cuts.laws.need(ROUNDING)
    geometries, covered = _geometries(use, _spatial(use, "ksize")), np.ones(())
    for each, size in zip(geometries, x.dims[1:]):
        covered = np.multiply.outer(covered, _coverage(cuts, each, size))
    patches = _patches(cuts, x, geometries)
    sums = contract(cuts, [(patches, range(len(patches.axes)))], range(len(x.axes)))
    counts = cuts.tensor(Numbers(covered[..., None]))
    return _in_layout(use, divide(cuts, sums, Tensor(x.dtype, counts.axes, counts.terms)))


def _coverage(cuts: Cuts, geometry: _Geometry, size: Extent) -> np.ndarray:
    """How many pixels each position of the window covers."""
    if (pads := geometry.pads(size)) == (0, 0):
        return np.array([geometry.taps], float)
    starts = (
        np.arange(number(geometry.places(cuts, number(size)))) * geometry.stride - (pads or [0])[0]
    )
    return np.asarray(
        np.minimum(starts + geometry.taps, number(size)) - np.maximum(starts, 0), float
    )
