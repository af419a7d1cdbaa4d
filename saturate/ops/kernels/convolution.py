"""Convolution and pooling in two dimensions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from saturate.ops.kernels.registry import (
    FLOAT,
    REAL,
    Array,
    Call,
    Precision,
    Unsupported,
    kernel,
    require,
    widened,
)


class _Windows:
    """The positions of a window that slides over a batch of images, which are seen as NHWC."""

    def __init__(self, call: Call, images: Array, window: Sequence[int] | None = None) -> None:
        require(images.ndim == 4, "the input must have rank 4")
        self._call = call
        self._layout = call.attr("data_format", "NHWC")
        self.images = widened(images).transpose([self._layout.index(axis) for axis in "NHWC"])
        self._window = window or self._spatial("ksize")
        self._strides, self._dilations = self._spatial("strides"), self._spatial("dilations")
        self._pads, self._sizes = zip(*map(self._extent, (0, 1)))

    def _spatial(self, name: str) -> list[int]:
        values = self._call.attr(name, [1] * 4)
        require(len(values) == 4 and min(values) > 0, f"{name} needs four positive numbers")
        if any(values[self._layout.index(axis)] != 1 for axis in "NC"):
            raise Unsupported(f"there is no kernel for {name} across batches or channels")
        return [values[self._layout.index(axis)] for axis in "HW"]

    def _extent(self, axis: int) -> tuple[tuple[int, int], int]:
        """The padding and the size of the output along a spatial axis."""
        size, stride = self.images.shape[axis + 1], self._strides[axis]
        span = (self._window[axis] - 1) * self._dilations[axis] + 1
        before = after = 0
        if self._call.attr("padding") == "SAME":
            total = max((-(-size // stride) - 1) * stride + span - size, 0)
            before, after = total // 2, total - total // 2
        elif self._call.attr("padding") == "EXPLICIT":
            start = 2 * self._layout.index("HW"[axis])
            before, after = self._call.attr("explicit_paddings")[start : start + 2]
        if not size or size + before + after < span:
            raise Unsupported("there is no kernel for an image smaller than the window")
        return (before, after), (size + before + after - span) // stride + 1

    def taps(self, images: Array, padding: float) -> Iterator[tuple[tuple[int, ...], Array]]:
        """For each place in the window, the pixels that it passes over."""
        padded = np.pad(images, [(0, 0), *self._pads, (0, 0)], constant_values=padding)
        for place in np.ndindex(*self._window):
            rows, columns = (
                slice(at * dilation, at * dilation + (size - 1) * stride + 1, stride)
                for at, dilation, size, stride in zip(
                    place, self._dilations, self._sizes, self._strides
                )
            )
            yield place, padded[:, rows, columns]

    def in_layout(self, result: Any) -> Any:
        return result.transpose(["NHWC".index(axis) for axis in self._layout])


@kernel("Conv2D", REAL, Precision.SUMMED)
def conv2d(call: Call, images: Array, filters: Array) -> Any:
    require(filters.ndim == 4 and filters.size, "the filter must have rank 4 and not be empty")
    windows = _Windows(call, images, filters.shape[:2])
    groups, rest = divmod(windows.images.shape[3], filters.shape[2])
    require(groups and not rest and not filters.shape[3] % groups, "the channels do not match")
    parts = [
        sum(np.tensordot(pixels, weights[place], 1) for place, pixels in windows.taps(group, 0))
        for group, weights in zip(
            np.split(windows.images, groups, 3), np.split(widened(filters), groups, 3)
        )
    ]
    return windows.in_layout(np.concatenate(parts, 3))


@kernel("DepthwiseConv2dNative", FLOAT, Precision.SUMMED)
def depthwise_conv2d(call: Call, images: Array, filters: Array) -> Any:
    require(filters.ndim == 4 and filters.size, "the filter must have rank 4 and not be empty")
    if set(call.attr("dilations", [1])) != {1}:
        raise Unsupported("TensorFlow's kernels disagree on whether dilations apply")
    windows = _Windows(call, images, filters.shape[:2])
    require(windows.images.shape[3] == filters.shape[2], "the channels do not match")
    taps = windows.taps(windows.images, 0)
    result: Any = sum(pixels[..., None] * widened(filters[place]) for place, pixels in taps)
    return windows.in_layout(result.reshape(*result.shape[:3], filters[0, 0].size))


@kernel("MaxPool", FLOAT, Precision.ZERO_TIE)
def max_pool(call: Call, images: Array) -> Any:
    windows = _Windows(call, images)
    result = np.max([pixels for _, pixels in windows.taps(windows.images, -np.inf)], 0)
    if not (result > -np.inf).all():
        raise Unsupported("TensorFlow's result for NaN or minus infinity is not defined")
    return windows.in_layout(result)


@kernel("AvgPool", FLOAT, Precision.SUMMED)
def avg_pool(call: Call, images: Array) -> Any:
    windows = _Windows(call, images)
    total, count = (
        sum(pixels for _, pixels in windows.taps(x, 0))
        for x in (windows.images, np.ones_like(windows.images[:1, :, :, :1]))
    )
    return windows.in_layout(total / count)
