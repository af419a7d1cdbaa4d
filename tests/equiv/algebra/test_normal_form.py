"""Thousands of small tensors are made of two inputs. Those with one normal form must be equal."""

import math
import random

import numpy as np
import pytest

from saturate.equiv.algebra.cuts import SECOND, Cuts
from saturate.equiv.algebra.evaluator import Evaluator
from saturate.equiv.algebra.laws import FIELD, ROUNDING, Laws
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.tensors import Step
from saturate.interpreter.comparison import same_elements
from saturate.interpreter.observer import Observer
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Op
from saturate.ir.types import tensor
from saturate.ops.dimensions import Size
from saturate.ops.primitives import KernelError
from saturate.rewrite.definitions import standard_ops

BATCH = 5  # the size of the dynamic axis, which no static one has


def ints(*values):
    return np.array(values, np.int32)


def any_axis(pick, x):
    return np.int32(pick.randrange(x.ndim))


def some_shape(pick, x):
    dims, rest = [], x.size // BATCH if BATCH in x.shape else x.size
    while rest > 1:
        dims.append(pick.choice([n for n in range(2, rest + 1) if not rest % n]))
        rest //= dims[-1]
    dims.insert(pick.choice([0, pick.randrange(len(dims) + 1)]), -1)
    return ints(*dims)


def some_slice(pick, x):
    axis = any_axis(pick, x)
    ends = [pick.randrange(-1, x.shape[axis] + 1) for _ in "ab"]
    spec = [ints(*[0] * axis, ends[0]), ints(*[0] * axis, ends[1])]
    spec.append(ints(*[1] * axis, pick.choice([1, 1, 2, -1])))
    masks = [(1 << int(axis + pick.randrange(2))) - 1 for _ in "ab"]
    return "StridedSlice", [x, *spec], {"begin_mask": masks[0], "end_mask": masks[1]}


def some_pads(pick, x):
    pads = np.zeros((x.ndim, 2), np.int32)
    pads[any_axis(pick, x)] = pick.randrange(2), pick.randrange(2)
    return pads


def weights(pick, *shape):
    values = [pick.choice([1, 1, 0, -1, 2, 0.5]) for _ in range(math.prod(shape))]
    return np.array(values, np.float32).reshape(shape)


def window(pick):
    strides = [1, pick.choice([1, 2]), pick.choice([1, 2]), 1]
    return {"strides": strides, "padding": pick.choice(["SAME", "VALID"])}


MOVES = [
    lambda p, x, y: ("Transpose", [x, ints(*p.sample(range(x.ndim), x.ndim))], {}),
    lambda p, x, y: ("Reshape", [x, some_shape(p, x)], {}),
    lambda p, x, y: some_slice(p, x),
    lambda p, x, y: ("ReverseV2", [x, ints(any_axis(p, x))], {}),
    lambda p, x, y: ("ConcatV2", [x, p.choice([x, y]), any_axis(p, x)], {}),
    lambda p, x, y: ("Pack", [x, p.choice([x, y])], {"axis": int(any_axis(p, x))}),
    lambda p, x, y: ("Pad", [x, some_pads(p, x)], {}),
    lambda p, x, y: (
        "MirrorPad",
        [x, some_pads(p, x)],
        {"mode": p.choice(["REFLECT", "SYMMETRIC"])},
    ),
    lambda p, x, y: ("Roll", [x, ints(p.choice([1, -1, 2])), ints(any_axis(p, x))], {}),
    lambda p, x, y: ("Tile", [x, ints(*(p.choice([1, 1, 2]) for _ in x.shape))], {}),
    lambda p, x, y: ("GatherV2", [x, ints(*p.choices([0, 1], k=2)), any_axis(p, x)], {}),
    lambda p, x, y: ("ExpandDims", [x, any_axis(p, x)], {}),
    lambda p, x, y: (p.choice(["SpaceToDepth", "DepthToSpace"]), [x], {"block_size": 2}),
]
SUMS = [
    lambda p, x, y: (p.choice(["AddV2", "Sub"]), [x, y], {}),
    lambda p, x, y: (
        p.choice(["AddV2", "Mul"]),
        [x, weights(p, *x.shape[-1:][: p.randrange(2)])],
        {},
    ),
    lambda p, x, y: ("Neg", [x], {}),
    lambda p, x, y: (
        p.choice(["Sum", "Mean"]),
        [x, any_axis(p, x)],
        {"keep_dims": p.random() < 0.5},
    ),
    lambda p, x, y: ("BatchMatMulV2", [x, weights(p, x.shape[-1], p.choice([1, 2]))], {}),
    lambda p, x, y: ("Conv2D", [x, weights(p, p.choice([1, 2, 3]), 1, x.shape[-1], 1)], window(p)),
    lambda p, x, y: ("AvgPool", [x], {"ksize": [1, 2, p.choice([1, 2]), 1], **window(p)}),
]
CORNERS = [
    lambda p, x, y: (p.choice(["Mul", "Maximum", "Minimum", "SquaredDifference"]), [x, y], {}),
    lambda p, x, y: (
        "BatchMatMulV2",
        [x, y],
        {"adj_x": p.random() < 0.5, "adj_y": p.random() < 0.5},
    ),
    lambda p, x, y: (p.choice(["Maximum", "Minimum"]), [x, weights(p)], {}),
    lambda p, x, y: (p.choice(["Max", "Min"]), [x, any_axis(p, x)], {"keep_dims": True}),
    lambda p, x, y: ("MaxPool", [x], {"ksize": [1, 2, p.choice([1, 2]), 1], **window(p)}),
    lambda p, x, y: (
        p.choice(["Relu", "Relu6", "Abs", "LeakyRelu", "Square", "Sigmoid", "Tanh", "Erf"]),
        [x],
        {},
    ),
    lambda p, x, y: (
        p.choice(["Exp", "Log", "Sqrt", "Rsqrt", "Inv", "Softmax", "LogSoftmax", "Softplus"]),
        [x],
        {},
    ),
]


def classes(seed, makers, laws, inputs, count):
    """The values of the tensors that were made, each with how, by their normal forms."""
    pick, ops = random.Random(seed), standard_ops()
    cuts = Cuts(laws, Step(Op("")))
    evaluator, batch = Evaluator(cuts, ops), Size.of_argument(0, 0)
    pool, found = {}, {}
    for n, x in enumerate(inputs):
        symbol = cuts.opaque(n, "f32", tuple(batch if d == BATCH else d for d in x.shape))
        pool[id(x)] = x, symbol, f"x{n}"
    for number in range(count):
        cuts.side = SECOND if number > count / 3 else cuts.side
        made = list(pool.values())
        x, y = (made[int(len(made) * pick.random() ** 3)][0] for _ in "xy")
        try:
            name, arrays, given = pick.choice(makers)(pick, x, y)
            attrs = ops.with_defaults(
                f"tf.{name}", Attrs({k: Attr.of(v) for k, v in given.items()})
            )
            (result,) = Observer().compute(ops, f"tf.{name}", attrs, arrays, ["f32"])
        except (KernelError, ValueError, IndexError):
            continue
        if not 0 < result.size <= 240 or not 0 < result.ndim <= 5:
            continue
        if laws.grants(FIELD) and not np.abs(result).max() < 30:
            continue
        known = [pool.get(id(a)) or (a, Numbers.written(np.asarray(a)), a.tolist()) for a in arrays]
        (symbol,) = evaluator.run(
            f"tf.{name}", attrs, [k[1] for k in known], (tensor("f32", None),)
        )
        text, result = f"{name}{given or ''}({', '.join(str(k[2]) for k in known)})", result.copy()
        pool[id(result)] = result, symbol, text
        found.setdefault(cuts.identity(symbol), []).append((result, text))
    return list(found.values())


def assert_sound(found, tolerance):
    assert sum(len(members) - 1 for members in found) > 10
    for (first, text), *others in found:
        for x, other in others:
            assert x.shape == first.shape, (text, other)
            is_close = np.isclose(x, first, tolerance, tolerance, True)
            assert (is_close if tolerance else same_elements(x, first)).all(), (text, other)


def inputs_for(seed, edges=()):
    random = np.random.default_rng(seed)
    shape = [(BATCH, 2, 4, 2), (2, 4), (BATCH, 4, 3), (1, 4, 2, 4)][seed % 4]
    arrays = [random.normal(size=shape).astype(np.float32) for _ in "xy"]
    for x in arrays if edges else ():
        x.flat[random.choice(x.size, x.size // 3)] = random.choice(edges, x.size // 3)
    return arrays


@pytest.mark.parametrize("seed", range(4))
def test_without_assumptions_one_form_has_the_same_bits(seed):
    inputs, laws = inputs_for(seed, [0.0, -0.0, np.inf, np.nan]), Laws((), math.inf, True)
    assert_sound(classes(seed, MOVES * 3 + SUMS[:3] + CORNERS[:1], laws, inputs, 500), 0)


@pytest.mark.parametrize("seed", range(4))
def test_rounding_alone_keeps_nan_and_infinity(seed):
    inputs, laws = inputs_for(seed, [0.0, np.inf, -np.inf, np.nan]), Laws(ROUNDING, math.inf)
    assert_sound(classes(seed, MOVES[:7] + SUMS * 2 + CORNERS[:2], laws, inputs, 500), 1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_with_fast_math_one_form_has_the_same_values(seed):
    laws = Laws((*FIELD, "no_gradients"), math.inf, is_thorough=seed > 3)
    assert_sound(classes(seed, MOVES + SUMS * 2 + CORNERS, laws, inputs_for(seed), 300), 1e-3)
