"""Folding gives what TensorFlow gives at the edges of each dtype, or declines."""

import itertools
import random

import ml_dtypes
import numpy as np
import pytest

from saturate.ir.attributes import Attr, Attrs
from saturate.ops.dtypes import from_numpy, to_numpy
from saturate.ops.primitives import KernelError, Precision, Unsupported, precision
from saturate.ops.primitives.certainty import evaluate_surely
from saturate.ops.primitives.registry import KERNELS
from saturate.ops.table import BUILTIN
from saturate.ops.traits import TRAITS, tf_ops
from tests.ops.kernels.test_against_tensorflow import as_mlir, evaluate, in_tensorflow

ELEMENTWISE = sorted(TRAITS["elementwise"] & set(KERNELS) - tf_ops("AddN Cast Complex SelectV2"))
F32, BF16, AXIS = np.float32, to_numpy("bf16"), np.array(0, np.int32)


def edges(dtype):
    limits = ml_dtypes.finfo(dtype)
    tiny, huge = float(limits.tiny), float(limits.max)
    sizes = [0.0, tiny / 4, tiny * 2, tiny**0.5 / 4, 0.5, 3.0, 1000.0, huge**0.5 * 2, huge, np.inf]
    return np.array([*sizes, *(-size for size in sizes), np.nan], dtype)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_a_fold_is_what_tensorflow_computes(tf, name):
    op, attrs, rng = BUILTIN.lookup(name), as_mlir(name, {}), random.Random(name)
    allowed = op.attrs["T"].allowed if "T" in op.attrs else ["i1"]
    for dtype in (each for each in ("f16", "bf16", "f32") if each in (allowed or [each])):
        rows = list(itertools.product(edges(to_numpy(dtype)), repeat=len(op.inputs)))
        columns = list(np.array(rng.sample(rows, min(len(rows), 64))).T)
        try:
            [theirs] = in_tensorflow(tf, name, columns, {})
        except Unsupported:
            continue
        for expected, *operands in zip(theirs, *columns):
            try:
                arrays = list(map(np.asarray, operands))
                [ours] = evaluate_surely(name, attrs, arrays, [from_numpy(theirs.dtype)])
            except KernelError:
                continue
            a, b = float(ours), float(expected)
            level = precision(name, from_numpy(ours.dtype))
            if a and np.isfinite(a) and level not in (Precision.MOVED, Precision.EXACT):
                eps = float(ml_dtypes.finfo(ours.dtype).eps)
                assert a == pytest.approx(b, rel=32 * eps, abs=1e-7), (dtype, operands)
            else:
                assert repr(a) == repr(b), (dtype, operands)


@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("Mul", [F32(1e-30), F32(1e-10)]),
        ("Greater", [F32(1e-40), F32(0)]),
        ("Maximum", [F32(0.0), F32(-0.0)]),
        ("Prod", [F32([2**-50] * 3 + [2**50] * 3), AXIS]),
        ("Sum", [F32([3e38, 3e38, -3e38]), AXIS]),
        ("Sum", [np.ones(600, BF16), AXIS]),
        ("Softmax", [F32([np.inf, 1])]),
        ("RealDiv", [np.complex64(-2), np.complex64(0)]),
    ],
)
def test_nothing_is_folded_where_kernels_differ(name, operands):
    dtype = "i1" if name == "Greater" else from_numpy(operands[0].dtype)
    with pytest.raises(Unsupported):
        arrays = list(map(np.asarray, operands))
        evaluate_surely(f"tf.{name}", as_mlir(f"tf.{name}", {}), arrays, [dtype])


def test_a_denormal_that_makes_no_difference_is_folded():
    operands = [F32([1e-40]), F32([0.001])]
    assert evaluate_surely("tf.AddV2", as_mlir("tf.AddV2", {}), operands, ["f32"]) == [operands[1]]


@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("SqrtGrad", [F32([0, np.nan]), F32([0, 0])]),
        ("RsqrtGrad", [F32([np.inf]), F32([0])]),
        ("ReciprocalGrad", [F32([np.inf]), F32([0])]),
        ("TanhGrad", [np.float16([1000]), np.float16([0])]),
        ("SoftplusGrad", [F32([np.inf]), F32([-100])]),
        ("Cumsum", [np.ones(600, BF16), AXIS]),
    ],
)
def test_the_interpreter_follows_tensorflows_steps(tf, name, operands):
    name, dtype = f"tf.{name}", from_numpy(operands[0].dtype)
    [ours] = evaluate(name, as_mlir(name, {}), operands, [dtype])
    [theirs] = in_tensorflow(tf, name, operands, {})
    np.testing.assert_array_equal(ours.astype(float), theirs.astype(float))


def test_a_convolution_by_a_single_zero_keeps_a_nan():
    attrs = Attrs({"strides": Attr.of([1] * 4), "padding": Attr.of("VALID")})
    operands = [F32([[[[np.nan]], [[1]]]]), F32([[[[0]]]])]
    [result] = evaluate("tf.Conv2D", BUILTIN.with_defaults("tf.Conv2D", attrs), operands, ["f32"])
    assert np.isnan(result).ravel().tolist() == [True, False]
