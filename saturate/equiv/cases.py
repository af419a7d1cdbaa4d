"""Inputs that are likely to tell programs apart."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np

from saturate.equiv.compare_runs import Case
from saturate.equiv.features import drawn_from, known_keys, with_partitions
from saturate.equiv.tolerance import Inconclusive
from saturate.interpreter.entry import Loading
from saturate.interpreter.inputs import (
    Input,
    arguments_of,
    check_supplied,
    function_name,
    ordinary_array,
    random_input,
    variables_of,
)
from saturate.interpreter.literals import LARGE
from saturate.ir.core import Module
from saturate.ir.types import Shape
from saturate.ops import dtypes
from saturate.ops.facts import Constant
from saturate.ops.primitives import Array

_STYLES = ("small", "spread", "edge", "small", "mixed", "splat", "edge")
_DYNAMIC_SIZES = (2, 3, 1, 4, 2, 0, 6, 3)
_FLOAT_EDGES = (0.0, -0.0, 1.0, -1.0, 0.5, -0.75, 1.5, 2.5, 200.0, math.nan, math.inf, -math.inf)
_LANDMARKS = 32
_SCALES = (1e-3, 1e2, 1e-6, 1e-1, 1e4, 1e-2, 1e1, 1e-4, 1e-9, 1e-14)
"""An epsilon shows only in small numbers, and a clamp only in large ones."""


def edge_values(dtype: str, assume: Collection[str] = (), landmarks: Sequence[float] = ()) -> Array:
    """The special values of a numeric dtype, and those at and beside `landmarks`."""
    target = dtypes.to_numpy(dtype)
    near = [value + step for value in landmarks for step in (-1, 0, 1)]
    if dtypes.is_int(dtype):
        low, high = np.iinfo(target).min, np.iinfo(target).max
        powers = [sign * 2**bits for bits in (7, 8, 15, 16, 24, 31, 32, 53) for sign in (1, -1)]
        numbers = [0, 1, -1, 2, low, high, low + 1, high - 1, *powers, *(n + 1 for n in powers)]
        return np.array([n for n in (*numbers, *map(int, near)) if low <= n <= high], target)
    limits = dtypes.float_limits(target)
    largest, eps = float(limits.max), float(limits.eps)
    sizes = [largest, 4 * math.sqrt(largest), float(limits.tiny), eps / 8, 1 + eps, 4 / eps]
    with np.errstate(over="ignore"):
        values = np.array([*_FLOAT_EDGES * 2, *sizes, *(-size for size in sizes), *near], target)
    barred = (np.isnan(values) & ("no_nan" in assume)) | (np.isinf(values) & ("no_inf" in assume))
    return np.compress(~barred, values)


def draw_array(
    dtype: str,
    shape: Sequence[int],
    random: np.random.Generator,
    style: str = "mixed",
    assume: Collection[str] = (),
    landmarks: Sequence[float] = (),
) -> Array:
    """`small` whole numbers, a wide `spread`, `edge` values, one as a `splat`, or a `mixed` lot."""
    dims, target = tuple(shape), dtypes.to_numpy(dtype)
    if dtype in (dtypes.BOOL, dtypes.STRING):
        return ordinary_array(dtype, dims, random)
    if dtypes.is_complex(dtype):
        result = np.empty(dims, target)
        result.real, result.imag = (
            draw_array(dtypes.real_dtype(dtype), dims, random, style, assume) for _ in range(2)
        )
        return result
    values: Any = np.asarray(random.integers(-9 if random.random() < 0.6 else 0, 10, dims))
    if style == "spread" and dtypes.is_float(dtype):
        values = random.standard_normal(dims) * 10.0 ** random.integers(-3, 4, dims)
    elif style == "spread":
        values = random.integers(-(2**62), 2**62, dims) >> random.integers(0, 62, dims)
    values = np.asarray(values).astype(target)
    if style in ("small", "spread"):
        return np.asarray(values)
    edges = random.choice(edge_values(dtype, assume, landmarks), () if style == "splat" else dims)
    return np.where(random.random(dims) < (0.35 if style == "mixed" else 1), edges, values)


class Cases:
    """A seeded sequence of inputs for two programs with one signature."""

    def __init__(
        self,
        a: Module,
        b: Module,
        function: str | None = None,
        assume: Collection[str] = (),
        filled: Collection[str] = (),
        loading: Sequence[Sequence[Loading]] = (),
    ) -> None:
        """The variables in `filled` get no contents here."""
        self.arguments = arguments_of(a.functions[function_name(a, function)])
        variables = variables_of(b) | variables_of(a)
        self.variables = {n: v for n, v in variables.items() if dtypes.has_numpy(v.type.dtype)}
        self.short_loops = False
        """Set once a loop ran for too long: integer scalars then stay small."""
        for wanted in (*self.arguments, *self.variables.values()):
            check_supplied(wanted)
        self._assume, self._filled = assume, filled
        self._landmarks = _landmarks(a, b)
        self._keys = known_keys([a, b], loading)

    def make(self, number: int, deadline: float = math.inf) -> Case:
        """Raises `Inconclusive` at the `deadline`: a model's weights take seconds to make up."""
        random = np.random.default_rng(number)
        size, rank = _DYNAMIC_SIZES[number % len(_DYNAMIC_SIZES)], (1, 2, 0, 3, 4)[number % 5]
        uniform, predicates = number % 3 != 2, count()

        def dims(shape: Shape) -> list[int]:
            return [
                dim if dim is not None else size if uniform else int(random.choice([size, 1, 2, 3]))
                for dim in ((None,) * rank if shape is None else shape)
            ]

        def value(wanted: Input, key: str) -> Array:
            if time.monotonic() > deadline:
                raise Inconclusive("the time limit was reached")
            dtype, shape, style = wanted.type.dtype, dims(wanted.type.shape), _STYLES[number % 7]
            if math.prod(shape) > LARGE or (self.is_large and number % 4 < 3):  # a seed replays it
                return random_input(wanted, number, key)
            if dtype == dtypes.BOOL and not shape and (bit := next(predicates)) < 4:
                return np.asarray(bool(number >> bit & 1))
            if self._keys.get(dtype) and number % 4 < 3:
                return drawn_from(self._keys[dtype], dtype, shape, random)
            if self.short_loops and dtypes.is_int(dtype) and not shape:
                style = "small"
            elif number > 16 and random.random() < 0.3:  # an index beside an edge value, say
                style = str(random.choice(_STYLES))
            return draw_array(dtype, shape, random, style, self._assume, self._landmarks)

        inputs = tuple(value(each, str(index)) for index, each in enumerate(self.arguments))
        inputs = with_partitions(self.arguments, inputs, random) if number % 2 else inputs
        variables = {n: value(v, n) for n, v in self.variables.items() if n not in self._filled}
        return Case(inputs, variables, number)

    def scaled(self, number: int, deadline: float = math.inf) -> Case:
        """Ordinary inputs, at another scale."""
        scale = _SCALES[number % len(_SCALES)]
        inputs = (random_input(x, number, str(i), scale) for i, x in enumerate(self.arguments))
        variables = {}
        for name in self.variables.keys() - set(self._filled):
            if time.monotonic() > deadline:
                raise Inconclusive("the time limit was reached")
            variables[name] = random_input(self.variables[name], number, name)
        return Case(tuple(inputs), dict(sorted(variables.items())), number, scale)

    def all(self) -> Iterator[Callable[[float], Case]]:
        """Each is made when it is given a deadline."""
        has_floats = any(dtypes.is_float(each.type.dtype) for each in self.arguments)
        period, scaled = 1 if self.is_large else 4, count()
        for number in count():
            yield partial(self.make, number)
            if has_floats and number % period == period - 1:
                yield partial(self.scaled, next(scaled))

    @cached_property
    def is_large(self) -> bool:
        shapes = (each.type.shape or () for each in (*self.arguments, *self.variables.values()))
        return sum(math.prod(dim or 1 for dim in shape) for shape in shapes) > LARGE


def _landmarks(*modules: Module) -> list[float]:
    """The scalar constants of the programs: the thresholds of their comparisons, for instance."""
    ops = (op for module in modules for op in module.op.walk() if op.name == "tf.Const")
    scalars = (op for op in ops if op.results[0].type.shape == () and "value" in op.attrs)
    constants = (Constant.from_attr(op.attrs["value"]) for op in scalars)
    numbers = (c.splat for c in constants if c and isinstance(c.splat, int | float))
    return list(dict.fromkeys(filter(math.isfinite, numbers)))[:_LANDMARKS]
