"""The formulas must say what the kernels do, which are in turn tested against TensorFlow."""

import numpy as np
import pytest
import z3

from saturate.equiv.smt.elementwise import formulas
from saturate.equiv.smt.encoder import Encoder
from saturate.equiv.smt.tensors import Tensor
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.types import tensor
from saturate.ops import dtypes, primitives
from saturate.ops.facts import Fact
from saturate.ops.table import BUILTIN, InferenceError

DTYPES = ["i1", "i8", "i32", "i64", "ui8", "ui64", "f16", "bf16", "f32", "f64"]
TIES = {"tf.Maximum", "tf.Minimum", "tf.Relu", "tf.Relu6"}


def values(dtype):
    numpy = dtypes.to_numpy(dtype)
    if dtypes.is_int(dtype):
        limits = np.iinfo(numpy)
        small = [n for n in (0, -1, 3, -7, 70) if n >= limits.min]
        return np.array([*small, limits.min, limits.max], numpy)
    if dtypes.is_float(dtype):
        return np.array([0.0, -0.0, -2.5, 0.1, 60000, np.inf, np.nan]).astype(numpy)
    return np.array([False, True])


def symbolic(array):
    known = Tensor.of(array)
    return Tensor(known.dtype, known.shape, known.elements)


def empty_model():
    solver = z3.Solver()
    solver.check()
    return solver.model()


def assert_encodes(name, data, results, controls=(), attrs=NO_ATTRS):
    controls = [np.array(control, np.int32) for control in controls]
    filled = BUILTIN.with_defaults(name, attrs)
    expected = primitives.evaluate(name, filled, [*data, *controls], results)
    encoder = Encoder()
    operands = [*map(symbolic, data), *map(Tensor.of, controls)]
    encoded, _ = encoder.apply(name, attrs, operands, results)
    assert encoder.is_exact, name
    model = empty_model()
    for tensor_, wanted in zip(encoded, expected, strict=True):
        actual = tensor_.value_in(model)
        if dtypes.is_float(tensor_.dtype):
            actual, wanted = actual.astype(np.float64), wanted.astype(np.float64)
            if name not in TIES:
                assert (np.signbit(actual) == np.signbit(wanted))[wanted == 0].all(), name
        np.testing.assert_array_equal(actual, wanted, err_msg=name, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_elementwise_formulas_agree_with_the_kernels(dtype):
    x = values(dtype)
    checked = 0
    for name in formulas(dtype):
        divisors = x[x != 0] if dtypes.is_int(dtype) and ("Div" in name or "Mod" in name) else x
        arity = len(BUILTIN.lookup(name).inputs)
        data = [[x], [x[:, None], divisors], [values("i1")[:, None], x, x[::-1]]][arity - 1]
        facts = tuple(Fact(tensor(dtypes.from_numpy(a.dtype), a.shape)) for a in data)
        try:
            [result] = BUILTIN.infer(name, NO_ATTRS, facts)
        except InferenceError:  # the op does not take this dtype
            continue
        assert_encodes(name, data, [result.type.dtype])
        checked += 1
    assert checked >= 8


@pytest.mark.parametrize("source", DTYPES)
def test_casts_agree_with_the_kernel(source):
    for target in DTYPES:
        x = values(source)
        if dtypes.is_float(source) and dtypes.is_int(target):  # the others are unspecified
            x = np.array([0.0, -0.0, 0.9, 2.5, 100]).astype(x.dtype)
        assert_encodes("tf.Cast", [x], [target])


def attributes(**values):
    return Attrs({name: Attr.of(value) for name, value in values.items()})


CUBE = (np.arange(12, dtype=np.int32).reshape(2, 3, 2) * 7) % 5 - 2


@pytest.mark.parametrize(
    ("name", "data", "results", "controls", "attrs"),
    [
        ("tf.Transpose", [CUBE], ["i32"], [[2, 0, 1]], {}),
        ("tf.Pad", [CUBE], ["i32"], [[[0, 1], [1, 0], [0, 0]]], {}),
        ("tf.ConcatV2", [CUBE, -CUBE], ["i32"], [-2], {}),
        ("tf.Unpack", [CUBE], ["i32"] * 3, [], {"axis": 1}),
        ("tf.Sum", [CUBE], ["i32"], [[-1, 0]], {"keep_dims": True}),
        ("tf.Prod", [CUBE], ["i32"], [[]], {}),
        ("tf.Min", [CUBE], ["i32"], [1], {}),
        ("tf.Any", [CUBE > 1], ["i1"], [[2]], {}),
        ("tf.ArgMax", [CUBE // 2], ["i64"], [1], {}),
        ("tf.AddN", [CUBE, CUBE, CUBE + 1], ["i32"], [], {}),
        ("tf.Select", [np.array([True, False]), CUBE, -CUBE], ["i32"], [], {}),
        ("tf.BiasAdd", [CUBE, CUBE[0, :, 0]], ["i32"], [], {"data_format": "NCHW"}),
        ("tf.MatMul", [CUBE[0], CUBE[1]], ["i32"], [], {"transpose_a": True}),
        ("tf.BatchMatMulV2", [CUBE, CUBE[1]], ["i32"], [], {"adj_y": True}),
    ],
)
def test_shaped_ops_agree_with_the_kernels(name, data, results, controls, attrs):
    assert_encodes(name, data, results, controls, attributes(**attrs))
