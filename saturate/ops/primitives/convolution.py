"""Convolution and pooling, and their gradients."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, repeat
from typing import Any

import numpy as np

from saturate.ops.dimensions import Dim, Dims, divide, merge_dims, merge_shapes, static, times
from saturate.ops.primitives.errors import Unsupported, require
from saturate.ops.primitives.operands import same_shapes, vector, widened
from saturate.ops.primitives.registry import FLOAT, INTEGER, REAL, Array, Call, Precision, kernel
from saturate.ops.primitives.site import Shape, Site, shape_of, shapes_of, splice

shapes_of(
    {
        "MaxPoolGrad": lambda site: site.ranked(0, 4),
        "Conv2DBackpropFilter": lambda site: merge_shapes(site.dims(1), (None,) * 4),
    }
)


_Taps = Iterator[tuple[tuple[int, ...], Array]]


class _Windows:
    """The positions of a window that slides over a batch of images, seen with channels last."""

    def __init__(self, call: Call, images: Array, window: Sequence[int] | None = None) -> None:
        self._call = call
        self._layout = call.attr("data_format", "NHWC")
        self._axes = "DHW" if "D" in self._layout else "HW"
        self.images = self.channels_last(images)
        self._window = self._spatial("ksize") if window is None else window
        require(len(self._window) == len(self._axes), "the filter has the wrong rank")
        self._strides, self._dilations = self._spatial("strides"), self._spatial("dilations")
        self._pads, self._sizes = zip(*map(self._extent, range(len(self._axes))))

    def channels_last(self, x: Array) -> Array:
        require(x.ndim == len(self._layout), f"the input must have rank {len(self._layout)}")
        return widened(x).transpose([self._layout.index(axis) for axis in f"N{self._axes}C"])

    def in_layout(self, result: Any) -> Any:
        return result.transpose([f"N{self._axes}C".index(axis) for axis in self._layout])

    def _spatial(self, name: str) -> list[int]:
        values = self._call.attr(name, [1] * len(self._layout))
        require(len(values) == len(self._layout) and min(values) > 0, f"{name} is not valid")
        if any(values[self._layout.index(axis)] != 1 for axis in "NC"):
            raise Unsupported(f"there is no kernel for {name} across batches or channels")
        return [values[self._layout.index(axis)] for axis in self._axes]

    def _extent(self, axis: int) -> tuple[tuple[int, int], int]:
        """The padding and the size of the output along a spatial axis."""
        size, stride = self.images.shape[axis + 1], self._strides[axis]
        span = (self._window[axis] - 1) * self._dilations[axis] + 1
        before = after = 0
        if self._call.attr("padding") == "SAME":
            total = max((-(-size // stride) - 1) * stride + span - size, 0)
            before, after = total // 2, total - total // 2
        elif self._call.attr("padding") == "EXPLICIT":
            start = 2 * self._layout.index(self._axes[axis])
            before, after = self._call.attr("explicit_paddings")[start : start + 2]
        if not size or size + before + after < span:
            raise Unsupported("there is no kernel for an image smaller than the window")
        return (before, after), (size + before + after - span) // stride + 1

    def padded(self, images: Array, value: float = 0) -> Array:
        return np.pad(images, [(0, 0), *self._pads, (0, 0)], constant_values=value)

    def scattered(self, shares: Iterable[Array]) -> Any:
        """A gradient by the images, from what each place in the window adds to its pixels."""
        padded = self.padded(np.zeros_like(self.images))
        for (_, pixels), share in zip(self.taps(padded), shares):
            pixels += share
        inside = (slice(low, low + n) for (low, _), n in zip(self._pads, self.images.shape[1:]))
        return self.in_layout(padded[(slice(None), *inside)])

    def taps(self, padded: Array) -> _Taps:
        """For each place in the window, a view of the pixels that it passes over."""
        for place in np.ndindex(*self._window):
            steps = zip(place, self._dilations, self._sizes, self._strides)
            passed = (
                slice(at * dilation, at * dilation + (size - 1) * stride + 1, stride)
                for at, dilation, size, stride in steps
            )
            yield place, padded[(slice(None), *passed)]

    def output_shape(self, channels: int) -> tuple[int, ...]:
        return (len(self.images), *self._sizes, channels)

    def output_gradient(self, dy: Array, channels: int) -> Array:
        dy = self.channels_last(dy)
        require(dy.shape == self.output_shape(channels), "the gradient has the wrong shape")
        return dy

    def coverage(self) -> Any:
        """How many pixels of the image each position of the window covers."""
        ones = self.padded(np.ones_like(self.images[:1, ..., :1]))
        return sum(pixels for _, pixels in self.taps(ones))


def _filtering(call: Call, images: Array, filters: Array) -> _Windows:
    require(filters.size, "the filter must not be empty")
    if call.attr("padding") != "VALID" and not np.isfinite(filters).all():
        raise Unsupported("kernels differ on whether such a weight meets the padding")
    return _Windows(call, images, filters.shape[:-2])


def _blank(call: Call, sizes: Array, like: Array) -> Array:
    if sizes.shape != (like.ndim,):
        raise Unsupported("there is no kernel for sizes that leave out dimensions")
    return np.zeros(call.allow(vector(sizes)), like.dtype)


@shape_of("Conv2D Conv3D")
def convolution_shape(site: Site) -> Shape:
    rank = len(site.attrs.value("strides"))
    image, kernel = site.ranked(0, rank), site.ranked(1, rank)
    divide(image[site.channel_axis(rank)], kernel[-2])
    return _slide(site, image, kernel[:-2], kernel[-1])


def _slide(site: Site, image: Dims, window: Sequence[Dim], channels: Dim) -> Shape:
    """The result of moving a window, with a size for each spatial dimension, over an image."""
    rank, padding = len(image), site.attrs.value("padding")
    channel = site.channel_axis(rank)
    strides, dilations = site.attrs.value("strides"), site.attrs.value("dilations", [1] * rank)
    pads = site.attrs.value("explicit_paddings") if padding == "EXPLICIT" else [0] * 2 * rank
    dims = list(splice(image, channel, channels))
    for axis, size in zip((a for a in range(1, rank) if a != channel), window, strict=True):
        dim, size = static(image[axis]), static(size)
        if padding == "SAME" and strides[axis] == 1:
            continue
        if dim is not None and padding == "SAME":
            dims[axis] = -(-dim // strides[axis])
        elif dim is not None and size is not None:
            room = dim + pads[2 * axis] + pads[2 * axis + 1] - (size - 1) * dilations[axis] - 1
            dims[axis] = room // strides[axis] + 1
        else:
            dims[axis] = None
    return tuple(dims)


@kernel("Conv2D Conv3D", REAL, Precision.SUMMED)
def convolve(call: Call, images: Array, filters: Array) -> Any:
    windows = _filtering(call, images, filters)
    groups, rest = divmod(windows.images.shape[-1], filters.shape[-2])
    require(groups and not rest and not filters.shape[-1] % groups, "the channels do not match")
    call.allow(windows.output_shape(filters.shape[-1]))
    # Not np.dot, which forgets a NaN when the other operand is a single zero.
    inputs = np.split(windows.padded(windows.images), groups, -1)
    parts = [
        sum(pixels @ weights[place] for place, pixels in windows.taps(group))
        for group, weights in zip(inputs, np.split(widened(filters), groups, -1))
    ]
    return windows.in_layout(np.concatenate(parts, -1))


def _ungrouped(call: Call, images: Array, filters: Array, dy: Array) -> tuple[_Windows, Array]:
    windows = _filtering(call, images, filters)
    if windows.images.shape[-1] != filters.shape[-2]:
        raise Unsupported("there is no kernel for the gradient of a grouped convolution")
    return windows, windows.output_gradient(dy, filters.shape[-1])


@shape_of("AvgPoolGrad Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput")
def input_gradient_shape(site: Site) -> Shape:
    dims = site.dims(0)  # may hold the spatial dimensions only
    return dims if dims and len(dims) == 4 else (None,) * 4


@kernel("Conv2DBackpropInput", INTEGER, Precision.SUMMED)
def input_gradient(call: Call, sizes: Array, filters: Array, dy: Array) -> Any:
    windows, dy = _ungrouped(call, _blank(call, sizes, dy), filters, dy)
    places = np.ndindex(filters.shape[:-2])
    return windows.scattered(dy @ widened(filters[place]).T for place in places)


@kernel("Conv2DBackpropFilter", FLOAT, Precision.SUMMED)
def filter_gradient(call: Call, images: Array, sizes: Array, dy: Array) -> Array:
    result = _blank(call, sizes, dy)
    windows, dy = _ungrouped(call, images, result, dy)
    for place, pixels in windows.taps(windows.padded(windows.images)):
        result[place] = pixels.reshape(-1, pixels.shape[3]).T @ dy.reshape(-1, dy.shape[3])
    return result


@shape_of("DepthwiseConv2dNative")
def depthwise_convolution_shape(site: Site) -> Shape:
    image, kernel = site.ranked(0, 4), site.ranked(1, 4)
    channels = merge_dims(image[site.channel_axis(4)], kernel[2])
    return _slide(site, image, kernel[:2], times(channels, kernel[3]))


@kernel("DepthwiseConv2dNative", FLOAT, Precision.SUMMED)
def convolve_depthwise(call: Call, images: Array, filters: Array) -> Any:
    if set(call.attr("dilations", [1])) != {1}:
        raise Unsupported("TensorFlow's kernels disagree on whether dilations apply")
    windows = _filtering(call, images, filters)
    require(windows.images.shape[3] == filters.shape[2], "the channels do not match")
    taps = windows.taps(windows.padded(windows.images))
    result: Any = sum(pixels[..., None] * widened(filters[place]) for place, pixels in taps)
    return windows.in_layout(result.reshape(*result.shape[:3], filters[0, 0].size))


def _candidates(windows: _Windows) -> Array:
    """The pixels under the window, along a new first axis."""
    stacked = np.stack([x for _, x in windows.taps(windows.padded(windows.images, -np.inf))])
    if not (stacked.max(0) > -np.inf).all():
        raise Unsupported("TensorFlow's result for NaN or minus infinity is not defined")
    return stacked


@shape_of("AvgPool AvgPool3D MaxPool MaxPool3D")
def pool_shape(site: Site) -> Shape:
    sizes = site.attrs.value("ksize")
    image, channel = site.ranked(0, len(sizes)), site.channel_axis(len(sizes))
    channels = image[channel] if sizes[channel] == 1 else None
    return _slide(site, image, splice(tuple(sizes), channel)[1:], channels)


@kernel("MaxPool MaxPool3D", FLOAT, Precision.ZERO_TIE)
def max_pool(call: Call, images: Array) -> Any:
    windows = _Windows(call, images)
    return windows.in_layout(_candidates(windows).max(0))


@kernel("MaxPoolGrad", FLOAT, Precision.COMPOSITE)
def max_pool_gradient(call: Call, images: Array, pooled: Array, dy: Array) -> Any:
    same_shapes(pooled, dy)
    windows = _Windows(call, images)
    dy = windows.output_gradient(dy, windows.images.shape[-1])
    winners = _candidates(windows).argmax(0)
    return windows.scattered(np.where(winners == number, dy, 0) for number in count())


@kernel("AvgPool AvgPool3D", FLOAT, Precision.SUMMED)
def average_pool(call: Call, images: Array) -> Any:
    windows = _Windows(call, images)
    total = sum(pixels for _, pixels in windows.taps(windows.padded(windows.images)))
    return windows.in_layout(total / windows.coverage())


@kernel("AvgPoolGrad", INTEGER, Precision.SUMMED)
def average_pool_gradient(call: Call, sizes: Array, dy: Array) -> Any:
    windows = _Windows(call, _blank(call, sizes, dy))
    share = windows.output_gradient(dy, windows.images.shape[-1]) / windows.coverage()
    return windows.scattered(repeat(share))
