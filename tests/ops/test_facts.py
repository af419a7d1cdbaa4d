import pickle

import numpy as np
import pytest

from saturate.ir.attributes import Attr
from saturate.ir.types import Type
from saturate.ops import dtypes
from saturate.ops.facts import Constant, Fact, meet


def of(text):
    return Fact(Type(f"tensor<{text}>"))


@pytest.mark.parametrize("dtype", sorted(set(filter(dtypes.has_numpy, dtypes.TF_NAMES.values()))))
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3), (200,)])
def test_constants_survive_printing_and_pickling(dtype, shape):
    numbers = np.arange(int(np.prod(shape))).reshape(shape) % 5
    array = numbers.astype("S").astype(object) if dtype == dtypes.STRING else numbers
    array = np.asarray(array).astype(dtypes.to_numpy(dtype))
    constant = Constant.from_array(array)
    assert Constant.from_attr(constant.attr) is constant
    assert pickle.loads(pickle.dumps(Fact(constant.type, constant))).constant is constant
    np.testing.assert_array_equal(constant.array, array, strict=True)


def test_constants_are_told_apart_by_their_bits():
    assert Fact.of(np.float32(0.0)) is not Fact.of(np.float32(-0.0))
    assert Fact.of(np.float32("nan")) is Fact.of(np.float32("nan"))
    assert Fact.of(np.int32(0)) is not Fact.of(np.float32(0))
    spelled_out = Constant.from_attr(Attr("dense<[1, 1]> : tensor<2xi32>"))
    assert spelled_out is Constant.from_attr(Attr("dense<1> : tensor<2xi32>"))
    assert spelled_out.splat == 1


@pytest.mark.parametrize(
    ("a", "b", "both"),
    [
        ("*xf32", "2xf32", "2xf32"),
        ("?x3xf32", "2x?xf32", "2x3xf32"),
        ("2x!tf_type.f32ref", "*xf32", "2xf32"),
        ("*x!tf_type.resource", "!tf_type.resource<tensor<f32>>", "!tf_type.resource<tensor<f32>>"),
        ("2xf32", "3xf32", None),
        ("2xf32", "2x1xf32", None),
        ("2xf32", "2xi32", None),
    ],
)
def test_meet(a, b, both):
    assert meet(of(a), of(b)) is meet(of(b), of(a)) is (both and of(both))


def test_partial_values_meet_in_a_constant():
    type = Type("tensor<2xi32>")
    left, right = Fact.of_elements(type, (1, None)), Fact.of_elements(type, (None, 2))
    assert meet(left, right) is Fact.of(np.array([1, 2], np.int32))
