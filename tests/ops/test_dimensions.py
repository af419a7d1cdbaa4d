"""A size that inference names is the size that the op really gives."""

import math
import random

import pytest

from saturate.ir.types import tensor
from saturate.ops.dimensions import Size, broadcast_shapes, divide, times, total
from saturate.ops.dtypes import from_numpy
from saturate.ops.facts import Fact, meet
from saturate.ops.primitives import SHAPE_FUNCTIONS
from saturate.rewrite.definitions import standard_ops
from tests.ops.kernels.cases import CASES
from tests.ops.test_inference import const, infer, runs

BATCH, LENGTH = Size.of_argument(0, 0), Size.of_argument(0, 1)


def named(dtype, *dims):
    shape = tuple(dim if isinstance(dim, int) else None for dim in dims)
    return Fact(tensor(dtype, shape), dims=dims)


def value_of(dim):
    """A size of `disguised` has its value for a serial number. A joint one is a broadcast."""

    def of_factor(kind, *parts):
        if not isinstance(parts[0], Size):
            return parts[0]
        [common] = set(map(value_of, parts)) - {1} or {1}
        return common

    if not isinstance(dim, Size):
        return dim
    return sum(n * math.prod(of_factor(*each) for each in factors) for factors, n in dim.terms)


def disguised(array, rng):
    def hidden(size):
        name = Size.of_value(size, rng.randrange(2)) if 0 <= size < 10_000 else size
        return rng.choice([size, name, name, name, None])

    fact = Fact.of(array)
    if fact.type.dtype in ("i32", "i64") and array.ndim < 2 and rng.random() < 0.9:
        elements = tuple(map(hidden, array.ravel().tolist()))
        return rng.choice([fact, Fact.of_elements(fact.type, elements)])
    return named(fact.type.dtype, *map(hidden, array.shape))


@pytest.mark.parametrize("name", sorted(CASES.keys() & SHAPE_FUNCTIONS.keys()))
def test_named_sizes_hold_of_the_results(name):
    rng, checked = random.Random(name), 0
    for attrs, operands, results in runs(name, rng):
        dtypes = tuple(from_numpy(result.dtype) for result in results)
        for _ in range(3):
            facts = tuple(disguised(x, rng) for x in operands)
            for fact, result in zip(
                standard_ops().infer(name, attrs, facts, None, dtypes), results
            ):
                claims = [
                    *zip(fact.dims or (), result.shape),
                    *zip(fact.partial or (), result.flat),
                ]
                assert all(value_of(said) in (None, real) for said, real in claims), (attrs, facts)
                checked += 1
    assert checked


def test_arithmetic_is_exact_or_unknown():
    rows = times(BATCH, LENGTH)
    assert divide(times(rows, 8), 2) == times(4, rows)
    assert total([BATCH, BATCH]) == times(BATCH, 2)
    assert divide(BATCH, 2) is divide(BATCH, LENGTH) is total([BATCH, -1]) is None


def test_broadcasting_two_sizes_gives_neither():
    (both,) = broadcast_shapes((BATCH,), (LENGTH,))
    assert both not in (BATCH, LENGTH, None)
    assert broadcast_shapes((both,), (BATCH,)) == broadcast_shapes((LENGTH,), (BATCH,)) == (both,)
    assert meet(named("f32", both), named("f32", LENGTH)).dims == (LENGTH,)


def test_sizes_pass_through_a_shape_vector_and_its_arithmetic():
    x = named("f32", BATCH, LENGTH, 8)
    leading = infer("GatherV2", infer("Shape", x), const([0, 1]), const(0))
    rows = infer("Reshape", x, infer("Pack", infer("Prod", leading, const(0)), const(8)))
    assert rows.dims == (times(BATCH, LENGTH), 8)
    heads = infer("Reshape", rows, infer("ConcatV2", leading, const([2, -1]), const(0)))
    assert heads is named("f32", BATCH, LENGTH, 2, None)  # the batch may be empty
    assert infer("Reshape", x, const([-1, 4])).dims == (times(times(BATCH, LENGTH), 2), 4)
