"""Shapes of convolutions, pools, normalizations and losses."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.ops.dimensions import (
    Dim,
    Dims,
    broadcast_shapes,
    divide,
    merge_dims,
    merge_shapes,
    static,
    times,
)
from saturate.ops.shapes.site import Shape, Site, check, shape_of, splice


def _channel_axis(site: Site, rank: int) -> int:
    layout = site.attrs.value("data_format", "NHWC")
    check("VECT" not in layout, f"layout {layout} is not supported")
    return 1 if layout.startswith("NC") else rank - 1


def _slide(site: Site, image: Dims, window: Sequence[Dim], channels: Dim) -> Shape:
    """The result of moving a window, with a size for each spatial dimension, over an image."""
    rank, padding = len(image), site.attrs.value("padding")
    channel = _channel_axis(site, rank)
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


@shape_of("Conv2D Conv3D")
def convolution(site: Site) -> Shape:
    rank = len(site.attrs.value("strides"))
    image, kernel = site.ranked(0, rank), site.ranked(1, rank)
    divide(image[_channel_axis(site, rank)], kernel[-2])
    return _slide(site, image, kernel[:-2], kernel[-1])


@shape_of("DepthwiseConv2dNative")
def depthwise_convolution(site: Site) -> Shape:
    image, kernel = site.ranked(0, 4), site.ranked(1, 4)
    channels = merge_dims(image[_channel_axis(site, 4)], kernel[2])
    return _slide(site, image, kernel[:2], times(channels, kernel[3]))


@shape_of("AvgPool AvgPool3D MaxPool MaxPool3D")
def pool(site: Site) -> Shape:
    sizes = site.attrs.value("ksize")
    image, channel = site.ranked(0, len(sizes)), _channel_axis(site, len(sizes))
    channels = image[channel] if sizes[channel] == 1 else None
    return _slide(site, image, splice(tuple(sizes), channel)[1:], channels)


@shape_of("AvgPoolGrad Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput")
def input_gradient(site: Site) -> Shape:
    dims = site.dims(0)  # may hold the spatial dimensions only
    return dims if dims and len(dims) == 4 else (None,) * 4


@shape_of("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor")
def resize(site: Site) -> Shape:
    image = site.ranked(0, 4)
    return (image[0], *(site.dims(1) or (None, None)), image[3])


@shape_of("DepthToSpace")
def depth_to_space(site: Site) -> Shape:
    block, channel = site.attrs.value("block_size"), _channel_axis(site, 4)
    batch, *dims = site.ranked(0, 4)
    scaled = tuple(times(dim, block) for dim in dims)
    return (batch, *splice(scaled, channel - 1, divide(dims[channel - 1], block * block)))


@shape_of("SpaceToDepth")
def space_to_depth(site: Site) -> Shape:
    block, channel = site.attrs.value("block_size"), _channel_axis(site, 4)
    batch, *dims = site.ranked(0, 4)
    scaled = (
        times(dim, block * block) if axis == channel else divide(dim, block)
        for axis, dim in enumerate(dims, 1)
    )
    return (batch, *scaled)


@shape_of("BiasAdd BiasAddV1")
def bias_add(site: Site) -> Shape:
    shape, (channels,) = site.shape(0), site.ranked(1, 1)
    if shape is None:
        return None
    check(len(shape) >= 2, "the value must have two dimensions or more")
    axis = _channel_axis(site, len(shape))
    return splice(shape, axis, merge_dims(shape[axis], channels))


@shape_of("BiasAddGrad")
def bias_gradient(site: Site) -> Shape:
    shape = site.shape(0)
    return (shape[_channel_axis(site, len(shape))] if shape else None,)


@shape_of("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def batch_norm(site: Site) -> list[Shape]:
    """The reserve spaces differ by device."""
    image = site.ranked(0, len(site.attrs.value("data_format")))
    channels = merge_dims(image[_channel_axis(site, len(image))], site.ranked(1, 1)[0])
    for index in range(2, 5):  # in training, the statistics may be empty
        (size,) = site.ranked(index, 1)
        channels = (
            channels
            if index > 2 and site.attrs.value("is_training")
            else merge_dims(channels, size)
        )
    return [image, (channels,), (channels,), *[None] * (len(site.dtypes) - 3)]


@shape_of("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3")
def batch_norm_gradient(site: Site) -> list[Shape]:
    scale = site.ranked(2, 1)
    return [merge_shapes(site.shape(0), site.shape(1)), scale, scale, None, None]


@shape_of("SoftmaxCrossEntropyWithLogits")
def cross_entropy(site: Site) -> list[Shape]:
    both = merge_shapes(broadcast_shapes(site.shape(0), site.shape(1)), (None, None)) or ()
    return [both[:1], both]


@shape_of("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(site: Site) -> list[Shape]:
    rows, classes = site.ranked(0, 2)
    rows = merge_dims(rows, site.ranked(1, 1)[0])
    return [(rows,), (rows, classes)]
