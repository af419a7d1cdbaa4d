"""Inference agrees with the kernels, however little it is told about the operands."""

import random

import numpy as np
import pytest

from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.types import Type, tensor
from saturate.ops.dtypes import from_numpy
from saturate.ops.facts import Fact, meet_types
from saturate.ops.folding import FOLD_GROWTH_LIMIT
from saturate.ops.primitives import SHAPE_FUNCTIONS, KernelError
from saturate.ops.signature import result_dtypes
from saturate.ops.table import BUILTIN, InferenceError
from tests.ops.kernels.cases import CASES, Draw
from tests.ops.kernels.test_against_tensorflow import as_mlir, evaluate


def of(text):
    return Fact(Type(f"tensor<{text}>"))


def const(values, dtype=np.int32):
    return Fact.of(np.array(values, dtype))


def infer(name, *operands, dtypes=None, **attrs):
    attrs = Attrs({key: Attr.of(value) for key, value in attrs.items()})
    results = BUILTIN.infer(f"tf.{name}", attrs, operands, None, dtypes)
    return results[0] if len(results) == 1 else results


def blurred(array, rng):
    """A true fact about the array that says all, some or nothing."""
    fact = Fact.of(array)
    dims = tuple(dim if rng.random() < 0.6 else None for dim in array.shape)
    choices = [fact, fact, Fact(fact.type), Fact(tensor(fact.type.dtype, dims))]
    if array.ndim == 1 and fact.type.dtype in ("i32", "i64"):
        some = tuple(n if rng.random() < 0.6 else None for n in array.tolist())
        choices.append(Fact.of_elements(fact.type, some))
    return rng.choice([*choices, Fact(tensor(fact.type.dtype, None))])


def runs(name, rng):
    """Attributes, operands and results of uses of the op that succeed."""
    for _ in range(25):
        nested, given = CASES[name](Draw(rng, [], []))
        operands = [
            np.asarray(x) for part in nested for x in (part if isinstance(part, list) else [part])
        ]
        spelled = {
            key: Attr(from_numpy(value))
            for key, value in given.items()
            if isinstance(value, np.dtype)
        }
        attrs = as_mlir(name, given)
        types = [Fact.of(x).type for x in operands]
        try:
            dtypes = result_dtypes(BUILTIN.lookup(name), attrs.updated(spelled), types, None)
            yield attrs, operands, evaluate(name, attrs, operands, dtypes)
        except (KernelError, InferenceError):
            continue


@pytest.mark.parametrize("name", sorted(CASES.keys() & SHAPE_FUNCTIONS.keys()))
def test_facts_hold_of_the_results(name):
    rng, checked = random.Random(name), 0
    for attrs, operands, results in runs(name, rng):
        dtypes = tuple(from_numpy(result.dtype) for result in results)
        for facts in (
            [Fact.of(x) for x in operands],
            *([blurred(x, rng) for x in operands] for _ in range(3)),
        ):
            inferred = BUILTIN.infer(name, attrs, tuple(facts), None, dtypes)
            for fact, result in zip(inferred, results, strict=True):
                actual, context = Fact.of(result), (attrs, facts, fact, result)
                assert meet_types(fact.type, actual.type) is actual.type, context
                if fact.constant:
                    np.testing.assert_array_equal(fact.constant.array, result, str(context))
                assert all(n in (None, m) for n, m in zip(fact.partial or (), result.flat)), context
                checked += 1
    assert checked


def test_partly_known_shapes_reach_a_reshape():
    x = of("?x4x6xf32")
    shape = infer("Shape", x)
    assert shape.partial == (None, 4, 6)
    batch = infer("StridedSlice", shape, const([0]), const([1]), const([1]), shrink_axis_mask=1)
    width = infer("GatherV2", shape, const(2), const(0))
    assert width is const(6)
    target = infer("Pack", batch, const(4), const(2), const(3))
    assert infer("Reshape", x, target) is of("?x4x2x3xf32")


@pytest.mark.parametrize(
    ("name", "operands", "complaint"),
    [
        ("AddV2", [of("2xf32"), of("3xf32")], "do not broadcast"),
        ("AddV2", [of("2xf32"), of("2xi32")], "must be f32"),
        ("AddV2", [of("2xf32")], "takes 2, not 1"),
        ("Sqrt", [of("2xi32")], "cannot be i32"),
        ("Cast", [of("2xi32")], "DstT"),
        ("MatMul", [of("2x3xf32"), of("2x3xf32")], "differ"),
        ("Reshape", [of("2x3xf32"), const([4])], "cannot be reshaped"),
        ("Transpose", [of("2x3xf32"), const([0, 0])], "not a permutation"),
        ("Conv2D", [of("1x2x2x1xf32"), of("1x1x1x1xf32")], "missing or bad"),
        ("NoSuchOp", [], "not a known op"),
    ],
)
def test_an_ill_typed_new_op_is_refused_and_an_old_one_keeps_its_type(name, operands, complaint):
    with pytest.raises(InferenceError, match=complaint):
        infer(name, *operands)
    (kept,) = BUILTIN.infer(f"tf.{name}", NO_ATTRS, tuple(operands), (of("*xf32").type,))
    assert kept.constant is None and kept.type.dtype == "f32"


def test_splats_fold_without_being_expanded():
    huge = infer("Fill", const([1 << 20, 1 << 20]), const(2, np.float32))
    assert infer("Mul", huge, huge).constant.splat == 4.0
    assert infer("Sum", huge, const(0)).constant is None


def test_a_result_without_elements_is_known():
    assert infer("Exp", of("0x2xf32")) is Fact.of(np.zeros((0, 2), np.float32))
    assert infer("Exp", of("0x?xf32")).constant is None


def test_a_fold_does_not_grow_the_data_past_the_limit():
    def fold_range(count):
        return infer("Range", const(0), const(count), const(1))

    assert fold_range(FOLD_GROWTH_LIMIT).constant.size == FOLD_GROWTH_LIMIT
    assert fold_range(2 * FOLD_GROWTH_LIMIT) is of(f"{2 * FOLD_GROWTH_LIMIT}xi32")


def test_an_op_that_would_fail_is_not_folded():
    assert infer("FloorDiv", const([1, 2]), const(0)) is of("2xi32")


def test_a_size_that_overflows_is_not_folded():
    assert infer("Size", of("65536x65536xf32")) is of("i32")


def test_what_may_be_fed_or_drawn_has_no_value():
    assert infer("PlaceholderWithDefault", const(1)).constant is None
    assert infer("RandomUniform", const([2]), dtypes=("f32",)) is of("2xf32")
    kept = Attrs({"value": const(1).constant.attr, "_saturate_keep": Attr("unit")})
    assert BUILTIN.infer("tf.Const", kept, (), (const(1).type,)) == (of("i32"),)
