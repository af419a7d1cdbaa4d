"""Biases, normalization, softmax and losses."""

from __future__ import annotations

from typing import Any

import numpy as np

from saturate.ops.kernels.indexing import check_indices
from saturate.ops.kernels.registry import (
    FLOAT,
    NUMBER,
    Array,
    Call,
    Precision,
    Unsupported,
    kernel,
    require,
    widened,
)


def _channel_axis(call: Call, x: Array) -> int:
    require(x.ndim >= 2, "the input must have rank 2 or more")
    return 1 if call.attr("data_format", "NHWC").startswith("NC") else x.ndim - 1


def _per_channel(call: Call, x: Array, values: Array) -> Array:
    """A vector of one value for each channel of `x`, shaped to broadcast."""
    axis = _channel_axis(call, x)
    require(values.shape == (x.shape[axis],), f"expected {x.shape[axis]} values, one per channel")
    return values.reshape(values.size, *[1] * (x.ndim - 1 - axis))


@kernel("BiasAdd BiasAddV1", NUMBER, Precision.EXACT)
def bias_add(call: Call, x: Array, bias: Array) -> Any:
    return x + _per_channel(call, x, bias)


@kernel("BiasAddGrad", NUMBER, Precision.SUMMED)
def bias_add_grad(call: Call, dy: Array) -> Any:
    rows = np.moveaxis(widened(dy), _channel_axis(call, dy), 0)
    return rows.sum(tuple(range(1, dy.ndim)), rows.dtype)


@kernel("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", FLOAT, Precision.COMPOSITE)
def fused_batch_norm(call: Call, x: Array, *parameters: Array) -> list[Any]:
    if call.attr("is_training", True):
        raise Unsupported("there is no kernel for training")
    scale, offset, mean, variance = (_per_channel(call, x, values) for values in parameters)
    y = (widened(x) - mean) * (scale / np.sqrt(variance + call.attr("epsilon"))) + offset
    return [y, *parameters[2:], *parameters[2:], 0][: len(call.dtypes)]


def _shifted(logits: Array) -> Any:
    require(logits.ndim >= 1, "the logits must have rank 1 or more")
    return widened(logits) - widened(logits).max(-1, keepdims=True, initial=-np.inf)


@kernel("Softmax", FLOAT, Precision.COMPOSITE)
def softmax(call: Call, logits: Array) -> Any:
    powers = np.exp(_shifted(logits))
    return powers / powers.sum(-1, keepdims=True)


@kernel("LogSoftmax", FLOAT, Precision.COMPOSITE)
def log_softmax(call: Call, logits: Array) -> Any:
    shifted = _shifted(logits)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


@kernel("SoftmaxCrossEntropyWithLogits", FLOAT, Precision.COMPOSITE)
def cross_entropy(call: Call, logits: Array, labels: Array) -> list[Any]:
    logits, labels = np.broadcast_arrays(logits, widened(labels))
    require(logits.ndim == 2, "the logits must be a matrix")
    return [(labels * -log_softmax(call, logits)).sum(1), softmax(call, logits) - labels]


@kernel("SparseSoftmaxCrossEntropyWithLogits", FLOAT, Precision.COMPOSITE)
def sparse_cross_entropy(call: Call, logits: Array, labels: Array) -> list[Any]:
    require(logits.ndim == 2 and labels.shape == logits.shape[:1], "it needs a label for each row")
    require(logits.shape[1], "there must be a class")
    check_indices(labels, logits.shape[1])
    hot = labels[:, None] == np.arange(logits.shape[1])
    return [-log_softmax(call, logits)[hot], softmax(call, logits) - hot]
