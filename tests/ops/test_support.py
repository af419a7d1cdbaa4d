"""What we take TensorFlow to have a kernel for, it has, and rules make nothing else."""

import itertools
import random

import numpy as np
import pytest

import saturate
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.types import tensor
from saturate.ops import primitives, support
from saturate.ops.dtypes import to_numpy
from saturate.ops.facts import Fact
from saturate.ops.table import BUILTIN


def fails(tf, function, *operands):
    try:
        function(*operands)
    except (tf.errors.UnimplementedError, tf.errors.InvalidArgumentError, tf.errors.NotFoundError):
        return True
    return False


def exceeds(*shapes):
    return bool(support.excess_axes("tf.Sub", [Fact(tensor("f32", s)) for s in shapes], []))


def test_broadcasts_fail_where_tensorflows_do(tf):
    rng, outcomes = random.Random(0), set()
    for _ in range(200):
        x, y = (np.ones(rng.choices([1, 2], k=rng.randint(6, 9)), "f") for _ in range(2))
        outcomes.add(failed := fails(tf, tf.subtract, x, y))
        assert exceeds(x.shape, y.shape) == failed
        if failed:
            with pytest.raises(primitives.KernelError, match="groups of axes") as error:
                primitives.evaluate("tf.Sub", NO_ATTRS, [x, y], ["f32"])
            assert error.type is primitives.KernelError
    assert outcomes == {False, True}


def test_a_dynamic_shape_is_its_worst_case():
    rng = random.Random(1)
    for _ in range(60):
        x, y = (tuple(rng.choices([1, 1, 2, 2, None], k=7)) for _ in range(2))
        sizes = itertools.product(*([1, 2] if size is None else [size] for size in x + y))
        assert exceeds(x, y) == any(exceeds(each[:7], each[7:]) for each in sizes)
    assert exceeds(None, None) and exceeds(None, (2, 1, 2, 1, 2))
    assert not exceeds(None, ()) and not exceeds(None, (2, 1, 2, 1))


@pytest.mark.parametrize("rank", range(5, 10))
def test_limits_on_the_rank(tf, rank):
    x = np.ones([2] * rank, "f")
    zeros, ones = np.zeros(rank, np.int32), np.ones(rank, np.int32)
    for name, *operands in (
        ("ArgMax", x, np.array(0)),
        ("Pad", x, np.ones([rank, 2], np.int32)),
        ("Pad", x, np.array([[0, 0]] * (rank - 1) + [[1, 0]])),
        ("ReverseV2", x, np.array([1])),
        ("SelectV2", x > 0, x, x),
        ("Slice", x, zeros, ones),
        ("StridedSlice", x, zeros, ones, ones),
    ):
        excess = support.excess_axes(f"tf.{name}", list(map(Fact.of, operands)), [Fact.of(x)])
        assert bool(excess) == fails(tf, getattr(tf.raw_ops, name).__wrapped__, *operands), name


@pytest.mark.parametrize("name", ["Mod", "Pow", "SquaredDifference", "TruncateMod"])
def test_dtypes_without_a_kernel(tf, name):
    op = BUILTIN.lookup(f"tf.{name}")
    for dtype in op.attrs["T"].allowed:
        x = np.ones(2, to_numpy(dtype))
        missing = support.missing_dtype(op, [Fact.of(x)] * 2, [Fact.of(x)])
        assert bool(missing) == fails(tf, getattr(tf.raw_ops, name).__wrapped__, x, x), dtype


@pytest.mark.parametrize(
    ("rule", "type", "fires"),
    [
        ("tf.Sub(x, tf.Neg(y)) => tf.Mod(x, y)", "2xf32", True),
        ("tf.Sub(x, tf.Neg(y)) => tf.Mod(x, y)", "2xf16", False),
        ("tf.Sub(x, tf.Neg(y)) => tf.AddV2(x, y)", "*xf32", True),
        ("tf.Sub(x, tf.Neg(y)) => tf.AddV2(x, tf.Softmax(y))", "*xf32", False),
        ("tf.Sub(x, tf.Neg(y)) => tf.AddV2(x, tf.Softmax(y))", "?x?xf32", True),
    ],
)
def test_a_users_rule_needs_no_kernel_that_the_match_did_not(tmp_path, rule, type, fires):
    (tmp_path / "my.rules").write_text(f"rule mine: {rule}")
    t = f"tensor<{type}>"
    program = f"""
    func.func @f(%a: {t}, %b: {t}) -> {t} {{
      %0 = "tf.Neg"(%b) : ({t}) -> {t}
      %1 = "tf.Sub"(%a, %0) : ({t}, {t}) -> {t}
      return %1 : {t}
    }}"""
    stats = saturate.optimize(program, rules=[tmp_path / "my.rules"]).stats
    assert bool(stats.rules["mine"].applied) == fires
