import numpy as np
import pytest

from saturate.equiv.smt import Counterexample, Term, terms_equal
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.types import Type
from saturate.ops.facts import Fact
from saturate.ops.table import BUILTIN


def leaf(type):
    return Term(None, NO_ATTRS, (), Fact(Type(f"tensor<{type}>")))


def const(value, dtype=np.int32):
    return Term("tf.Const", NO_ATTRS, (), Fact.of(np.array(value, dtype)))


def op(name, *operands):
    [fact] = BUILTIN.infer(f"tf.{name}", NO_ATTRS, tuple(x.fact for x in operands))
    return Term(f"tf.{name}", NO_ATTRS, operands, fact)


def rebuilt(x, y):
    return op("AddV2", op("Mul", op("FloorDiv", x, y), y), op("FloorMod", x, y))


def test_integer_identities_hold_for_any_shape():
    x = leaf("*xi32")
    assert terms_equal(rebuilt(x, const(4)), x, timeout=20) is True


def test_a_failure_is_a_difference():
    x, y = leaf("3xi8"), leaf("3xi8")
    found = terms_equal(rebuilt(x, y), x, timeout=20)
    assert not found
    assert found.values[y] == 0


def test_a_counterexample_finds_the_one_bad_value():
    x = leaf("?xf32")
    plus_zero = op("AddV2", x, const(0, np.float32))
    value = terms_equal(plus_zero, x, timeout=20).values[x]
    assert value == 0 and np.signbit(value)
    assert terms_equal(plus_zero, x, ["no_signed_zero"], timeout=20) is True


def test_no_nan_mends_a_negated_comparison():
    x, y = leaf("2xf32"), leaf("2xf32")
    left, right = op("LogicalNot", op("Less", x, y)), op("GreaterEqual", x, y)
    assert isinstance(terms_equal(left, right, timeout=20), Counterexample)
    assert terms_equal(left, right, ["no_nan"], timeout=20) is True


@pytest.mark.parametrize(
    ("type", "proved"),
    [("3xi32", True), ("2x3xi32", True), ("?xi32", False), ("1xi32", False), ("*xi32", False)],
)
def test_broadcasting_may_change_the_shape(type, proved):
    x = leaf(type)
    assert (terms_equal(op("Mul", x, const([1, 1, 1])), x, timeout=20) is True) == proved


def test_an_operand_that_cancels_still_shapes_the_result():
    x, y = leaf("?xi32"), leaf("?xi32")
    assert terms_equal(op("Sub", op("AddV2", x, y), y), x, timeout=20) is None


def test_constants_that_hold_the_same_values_in_another_order_differ():
    x = leaf("2xi32")
    left, right = op("AddV2", x, const([1, 2])), op("AddV2", x, const([2, 1]))
    assert isinstance(terms_equal(left, right, timeout=20), Counterexample)


def test_transcendental_ops_can_be_proved_equal_but_not_different():
    x = leaf("*xf32")
    assert terms_equal(op("Exp", op("Neg", op("Neg", x))), op("Exp", x), timeout=20) is True
    assert terms_equal(op("Cos", op("Neg", x)), op("Cos", x), timeout=20) is None


def test_small_static_terms_need_not_be_elementwise():
    a, b, flip = leaf("2x3xf32"), leaf("3x2xf32"), const([1, 0])
    left = op("Transpose", op("MatMul", a, b), flip)
    right = op("MatMul", op("Transpose", b, flip), op("Transpose", a, flip))
    assert terms_equal(left, right, timeout=20) is True
    assert terms_equal(op("MatMul", a, b), right, timeout=20) is None


def test_depth_needs_no_recursion():
    x = deep = leaf("*xi1")
    for _ in range(2000):
        deep = op("LogicalNot", deep)
    assert terms_equal(deep, x, timeout=20) is True


def test_other_dtypes_are_unknown():
    x = leaf("2xcomplex<f32>")
    assert terms_equal(op("Neg", x), x) is None


def test_equal_values_with_other_gradients_need_leave():
    x = leaf("?xf32")
    maximum, relu = op("Maximum", x, const(0, np.float32)), op("Relu", x)
    assert terms_equal(maximum, relu, timeout=20) is None
    assert terms_equal(maximum, relu, ["no_gradients"], timeout=20) is True
