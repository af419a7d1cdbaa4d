import math

import numpy as np
import pytest

from saturate.errors import SaturateError
from saturate.extract.costs import CostedOp, cost_model, illegal_matcher
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.types import Type


def op(name, operands, result, **attrs):
    *operands, result = (Type(f"tensor<{text}>") for text in (*operands.split(), result))
    attrs = Attrs({key: Attr.of(value) for key, value in attrs.items()})
    return CostedOp(f"tf.{name}", attrs, tuple(operands), (result,))


@pytest.mark.parametrize(
    ("costed", "flops"),
    [
        (op("MatMul", "2x3xf32 3x5xf32", "2x5xf32"), 60),
        (op("MatMul", "3x2xf32 3x5xf32", "2x5xf32", transpose_a=True), 60),
        (op("BatchMatMulV2", "7x3x2xf32 3x5xf32", "7x2x5xf32", adj_x=True), 420),
        (op("Einsum", "7x2x3xf32 3x5xf32", "7x2x5xf32", equation="...ik,kj->...ij"), 420),
        (op("Conv2D", "?x8x8x3xf32 2x2x3x4xf32", "?x7x7x4xf32"), 2 * 196 * 12),
        (op("Conv2DBackpropInput", "4xi32 2x2x3x4xf32 1x7x7x4xf32", "1x8x8x3xf32"), 2 * 196 * 12),
        (op("DepthwiseConv2dNative", "1x8x8x3xf32 2x2x3x1xf32", "1x7x7x3xf32"), 2 * 147 * 4),
        (op("MatMul", "*xf32 *xf32", "*xf32"), 2),
        (op("AddV2", "4x1xf32 5xf32", "4x5xf32"), 20),
        (op("AddN", "5xf32 5xf32 5xf32", "5xf32"), 10),
        (op("Sum", "4x5xf32 i32", "4xf32"), 20),
        (op("GatherV2", "1000x5xf32 2xi32 i32", "2x5xf32"), 10),
        (op("Reshape", "4x5xf32 1xi32", "20xf32"), 0),
        (op("Const", "", "20xf32"), 0),
    ],
)
def test_flops(costed, flops):
    assert cost_model("flops")(costed) == flops + 1
    assert cost_model("ops")(costed) == 1


@pytest.mark.parametrize(
    ("costed", "size"),
    [
        (op("Cast", "10xbf16", "10xf64"), 100),
        (op("Equal", "2xcomplex<f32> complex<f32>", "2xi1"), 26),
        (op("Const", "", "20xf8E4M3FN"), 20),
        (op("Reshape", "4x5xf32 1xi32", "20xf32"), 0),
    ],
)
def test_bytes(costed, size):
    assert cost_model("bytes")(costed) == size + 1


@pytest.mark.parametrize("answer", [0, 2.5, np.float32(2), math.inf])
def test_a_callable_is_a_cost_model(answer):
    assert cost_model(lambda _: answer)(op("Neg", "f32", "f32")) == answer


@pytest.mark.parametrize("answer", [-1, math.nan, None, "3"])
def test_a_cost_that_is_no_cost_names_the_op(answer):
    with pytest.raises(SaturateError, match=r"for tf\.Neg"):
        cost_model(lambda _: answer)(op("Neg", "f32", "f32"))


def test_an_unknown_model_lists_the_known():
    with pytest.raises(SaturateError, match="ops, flops, bytes"):
        cost_model("time")


def test_illegal_patterns_match_whole_names():
    names = ["tf.Add", "tf.AddV2", "tf_executor.Switch", "stablehlo.add"]
    assert list(filter(illegal_matcher(["tf.*"]), names)) == ["tf.Add", "tf.AddV2"]
    assert list(filter(illegal_matcher(["tf.Add", "*.add"]), names)) == ["tf.Add", "stablehlo.add"]
    assert not any(map(illegal_matcher([]), names))
