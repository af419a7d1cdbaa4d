"""Resizing images, and moving blocks of pixels to other axes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from saturate.ops.dimensions import divide, times, total
from saturate.ops.facts import element_count
from saturate.ops.primitives.errors import Unsupported, require
from saturate.ops.primitives.operands import vector
from saturate.ops.primitives.registry import REAL, Array, Call, Precision, kernel
from saturate.ops.primitives.shaping import pad
from saturate.ops.primitives.site import Shape, Site, shape_of, splice, unknown_dims


def _blocks(shape: Array, margins: Array, x: Array) -> list[int]:
    blocks = vector(shape)
    fits = len(blocks) < x.ndim and margins.shape == (len(blocks), 2) and (margins >= 0).all()
    require(fits and min(blocks, default=0) > 0, "the blocks or their margins are not valid")
    return blocks


@shape_of("SpaceToBatchND")
def space_to_batch_shape(site: Site) -> Shape:
    shape, block, pads = site.shape(0), site.known(1), site.known(2)
    if shape is None or block is None or pads is None:
        return unknown_dims(shape)
    padded = map(total, zip(shape[1:], pads[::2], pads[1::2]))
    batch = times(shape[0], element_count(block))
    return (batch, *map(divide, padded, block), *shape[1 + len(block) :])


@kernel("SpaceToBatchND")
def space_to_batch(call: Call, x: Array, shape: Array, paddings: Array) -> Any:
    blocks = _blocks(shape, paddings, x)
    count, rest = len(blocks), x.shape[len(blocks) + 1 :]
    x = pad(call, x, np.pad(paddings, [(1, len(rest)), (0, 0)]))
    require(not any(np.mod(x.shape[1 : count + 1], blocks)), "the blocks do not divide the image")
    sizes = [dim // block for dim, block in zip(x.shape[1:], blocks)]
    x = x.reshape(len(x), *(dim for pair in zip(sizes, blocks) for dim in pair), *rest)
    moved = np.moveaxis(x, range(2, 2 * count + 1, 2), range(count))
    return moved.reshape(math.prod(blocks) * len(x), *sizes, *rest)


@shape_of("BatchToSpaceND")
def batch_to_space_shape(site: Site) -> Shape:
    shape, block, crops = site.shape(0), site.known(1), site.known(2)
    if shape is None or block is None or crops is None:
        return unknown_dims(shape)
    whole = map(times, shape[1:], block)
    cropped = (total((dim, -a, -b)) for dim, a, b in zip(whole, crops[::2], crops[1::2]))
    return (divide(shape[0], element_count(block)), *cropped, *shape[1 + len(block) :])


@kernel("BatchToSpaceND")
def batch_to_space(call: Call, x: Array, shape: Array, crops: Array) -> Array:
    blocks = _blocks(shape, crops, x)
    count, (batch, left) = len(blocks), divmod(len(x), math.prod(blocks))
    sizes = [dim * block for dim, block in zip(x.shape[1:], blocks)]
    require(not left and (crops.sum(1) <= sizes).all(), "the blocks or the crops do not fit")
    split = x.reshape(*blocks, batch, *x.shape[1:])
    moved = np.moveaxis(split, range(count), range(2, 2 * count + 1, 2))
    kept = (slice(low, size - high) for size, (low, high) in zip(sizes, crops.tolist()))
    return moved.reshape(batch, *sizes, *x.shape[count + 1 :])[(slice(None), *kept)]


def _block_size(call: Call, x: Array) -> int:
    if call.attr("data_format", "NHWC") != "NHWC":
        raise Unsupported("there is a kernel for NHWC only")
    require(x.ndim == 4, "the input must have rank 4")
    return int(call.attr("block_size"))


@shape_of("SpaceToDepth")
def space_to_depth_shape(site: Site) -> Shape:
    block, channel = site.attrs.value("block_size"), site.channel_axis(4)
    batch, *dims = site.ranked(0, 4)
    scaled = (
        times(dim, block * block) if axis == channel else divide(dim, block)
        for axis, dim in enumerate(dims, 1)
    )
    return (batch, *scaled)


@kernel("SpaceToDepth")
def space_to_depth(call: Call, x: Array) -> Array:
    size, (n, height, width, depth) = _block_size(call, x), x.shape
    require(not height % size and not width % size, "the blocks do not divide the image")
    blocks = x.reshape(n, height // size, size, width // size, size, depth).swapaxes(2, 3)
    return blocks.reshape(n, height // size, width // size, size * size * depth)


@shape_of("DepthToSpace")
def depth_to_space_shape(site: Site) -> Shape:
    block, channel = site.attrs.value("block_size"), site.channel_axis(4)
    batch, *dims = site.ranked(0, 4)
    scaled = tuple(times(dim, block) for dim in dims)
    return (batch, *splice(scaled, channel - 1, divide(dims[channel - 1], block * block)))


@kernel("DepthToSpace")
def depth_to_space(call: Call, x: Array) -> Array:
    size, (n, height, width, depth) = _block_size(call, x), x.shape
    require(not depth % size**2, "the blocks do not divide the channels")
    blocks = x.reshape(n, height, width, size, size, depth // size**2).swapaxes(2, 3)
    return blocks.reshape(n, height * size, width * size, depth // size**2)


def _sources(call: Call, x: Array, size: Array) -> list[Array]:
    """For rows and columns, where in `x` each new one lies. TensorFlow works this out in f32."""
    corners, centers = call.attr("align_corners", False), call.attr("half_pixel_centers", False)
    sizes = vector(size)
    require(
        x.ndim == 4 and len(sizes) == 2 and min(*sizes, *x.shape[1:]) > 0, "a size is not valid"
    )
    require(not (corners and centers), "align_corners and half_pixel_centers exclude each other")
    call.allow((len(x), *sizes, x.shape[3]))
    places = []
    for old, new in zip(x.shape[1:], sizes):
        trim = bool(corners and new > 1)
        scale = np.float32(old - trim) / np.float32(new - trim)
        places.append((np.arange(new, dtype=np.float32) + 0.5 * centers) * scale)
    return places


@shape_of("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor")
def resize_shape(site: Site) -> Shape:
    image = site.ranked(0, 4)
    return (image[0], *(site.dims(1) or (None, None)), image[3])


@kernel("ResizeNearestNeighbor", REAL)
def resize_nearest(call: Call, x: Array, size: Array) -> Array:
    for axis, places in enumerate(_sources(call, x, size), 1):
        nearest = np.floor(places.astype(np.float64) + 0.5 * call.attr("align_corners", False))
        x = x.take(nearest.astype(int), axis, mode="clip")
    return x


@kernel("ResizeBilinear", REAL, Precision.COMPOSITE)
def resize_bilinear(call: Call, x: Array, size: Array) -> Any:
    sources, x = _sources(call, x, size), x.astype(np.float32)
    if not np.isfinite(x).all():
        raise Unsupported("how far NaN and infinities spread depends on TensorFlow's short cuts")
    for axis in (2, 1):
        places = sources[axis - 1] - 0.5 * call.attr("half_pixel_centers", False)
        low, high = (x.take(f(places).astype(int), axis, mode="clip") for f in (np.floor, np.ceil))
        x = low + (high - low) * (places - np.floor(places)).reshape(-1, *[1] * (3 - axis))
    return x
