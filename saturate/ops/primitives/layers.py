"""Biases, normalization, softmax and losses."""

from __future__ import annotations

from typing import Any

import numpy as np

from saturate.ops.dimensions import broadcast_shapes, merge_dims, merge_shapes
from saturate.ops.primitives.errors import Unsupported, require
from saturate.ops.primitives.indexing import check_indices
from saturate.ops.primitives.operands import same_shapes, widened
from saturate.ops.primitives.registry import FLOAT, NUMBER, Array, Call, Function, Precision, kernel
from saturate.ops.primitives.site import Shape, Site, check, shape_of, splice

shape_of("LogSoftmax Softmax")(lambda site: site.shape(0))


def _channel_axis(call: Call, x: Array) -> int:
    require(x.ndim >= 2, "the input must have rank 2 or more")
    return 1 if call.attr("data_format", "NHWC").startswith("NC") else x.ndim - 1


def _per_channel(call: Call, x: Array, values: Array) -> Array:
    """A vector of one value for each channel of `x`, shaped to broadcast."""
    axis = _channel_axis(call, x)
    require(values.shape == (x.shape[axis],), f"expected {x.shape[axis]} values, one per channel")
    return values.reshape(values.size, *[1] * (x.ndim - 1 - axis))


def _over_batch(call: Call, x: Array, reduction: Function) -> Any:
    """One value for each channel."""
    if not x.size:
        raise Unsupported("there is no kernel for an empty batch")
    return reduction(np.moveaxis(widened(x), _channel_axis(call, x), 0), tuple(range(1, x.ndim)))


@shape_of("BiasAdd BiasAddV1")
def bias_add_shape(site: Site) -> Shape:
    shape, (channels,) = site.shape(0), site.ranked(1, 1)
    if shape is None:
        return None
    check(len(shape) >= 2, "the value must have two dimensions or more")
    axis = site.channel_axis(len(shape))
    return splice(shape, axis, merge_dims(shape[axis], channels))


@kernel("BiasAdd BiasAddV1", NUMBER, Precision.EXACT)
def bias_add(call: Call, x: Array, bias: Array) -> Any:
    return x + _per_channel(call, x, bias)


@shape_of("BiasAddGrad")
def bias_gradient_shape(site: Site) -> Shape:
    shape = site.shape(0)
    return (shape[site.channel_axis(len(shape))] if shape else None,)


@kernel("BiasAddGrad", NUMBER, Precision.SUMMED)
def bias_add_grad(call: Call, dy: Array) -> Any:
    rows = np.moveaxis(widened(dy), _channel_axis(call, dy), 0)
    return rows.sum(tuple(range(1, dy.ndim)), rows.dtype)


@shape_of("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3")
def batch_norm_gradient_shape(site: Site) -> list[Shape]:
    scale = site.ranked(2, 1)
    return [merge_shapes(site.shape(0), site.shape(1)), scale, scale, None, None]


@kernel("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", FLOAT, Precision.COMPOSITE)
def fused_batch_norm_grad(call: Call, dy: Array, x: Array, *parameters: Array) -> list[Any]:
    same_shapes(dy, x)
    scale, mean, variance = (_per_channel(call, x, values) for values in parameters[:3])
    inverse = 1 / np.sqrt(variance + call.attr("epsilon"))
    dy, normalized = widened(dy), (widened(x) - mean) * inverse
    of_scale, of_offset = (_over_batch(call, each, np.sum) for each in (dy * normalized, dy))
    if call.attr("is_training", True):
        shift = _per_channel(call, x, of_offset) + normalized * _per_channel(call, x, of_scale)
        dy = dy - shift / (x.size // scale.size)
    return [dy * scale * inverse, of_scale, of_offset, [], []]


def _shifted(logits: Array) -> Any:
    require(logits.ndim >= 1, "the logits must have rank 1 or more")
    largest = widened(logits).max(-1, keepdims=True, initial=-np.inf)
    if logits.size and not np.isfinite(largest).all():
        raise Unsupported("kernels differ on a row whose largest logit is infinite or NaN")
    return widened(logits) - largest


@kernel("Softmax", FLOAT, Precision.COMPOSITE)
def softmax(call: Call, logits: Array) -> Any:
    powers = np.exp(_shifted(logits))
    return powers / powers.sum(-1, keepdims=True)


@kernel("LogSoftmax", FLOAT, Precision.COMPOSITE)
def log_softmax(call: Call, logits: Array) -> Any:
    shifted = _shifted(logits)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


@shape_of("SoftmaxCrossEntropyWithLogits")
def cross_entropy_shape(site: Site) -> list[Shape]:
    both = merge_shapes(broadcast_shapes(site.shape(0), site.shape(1)), (None, None)) or ()
    return [both[:1], both]


@kernel("SoftmaxCrossEntropyWithLogits", FLOAT, Precision.COMPOSITE)
def cross_entropy(call: Call, logits: Array, labels: Array) -> list[Any]:
    logits, labels = np.broadcast_arrays(logits, widened(labels))
    require(logits.ndim == 2, "the logits must be a matrix")
    return [(labels * -log_softmax(call, logits)).sum(1), softmax(call, logits) - labels]


@shape_of("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy_shape(site: Site) -> list[Shape]:
    rows, classes = site.ranked(0, 2)
    rows = merge_dims(rows, site.ranked(1, 1)[0])
    return [(rows,), (rows, classes)]


@kernel("SparseSoftmaxCrossEntropyWithLogits", FLOAT, Precision.COMPOSITE)
def sparse_cross_entropy(call: Call, logits: Array, labels: Array) -> list[Any]:
    require(logits.ndim == 2 and labels.shape == logits.shape[:1], "it needs a label for each row")
    require(logits.shape[1], "there must be a class")
    check_indices(labels, logits.shape[1])
    hot = labels[:, None] == np.arange(logits.shape[1])
    return [-log_softmax(call, logits)[hot], softmax(call, logits) - hot]


@shape_of("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def batch_norm_shape(site: Site) -> list[Shape]:
    """The reserve spaces differ by device."""
    image = site.ranked(0, len(site.attrs.value("data_format")))
    channels = merge_dims(image[site.channel_axis(len(image))], site.ranked(1, 1)[0])
    for index in range(2, 5):  # in training, the statistics may be empty
        (size,) = site.ranked(index, 1)
        channels = (
            channels
            if index > 2 and site.attrs.value("is_training")
            else merge_dims(channels, size)
        )
    return [image, (channels,), (channels,), *[None] * (len(site.dtypes) - 3)]
