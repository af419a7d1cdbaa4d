"""What the semantics leave open about floats, explored by running a program in several variants.

A last bit that differs may grow into anything, through a comparison for one. So no tolerance is
applied to results: each op's result is moved as far as TensorFlow might, and the spread is taken.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Sequence

import numpy as np

from saturate.interpreter.comparison import same_elements
from saturate.interpreter.observer import Observer, breaks_assumptions
from saturate.ir.attributes import Attrs
from saturate.ir.core import Op
from saturate.ops import dtypes, primitives
from saturate.ops.composition import Composition
from saturate.ops.primitives import Array, Precision, Unsupported
from saturate.ops.primitives.operands import is_inexact, kind_of
from saturate.ops.primitives.registry import MAX_ELEMENTS
from saturate.ops.table import OpTable
from saturate.ops.traits import PRODUCTS

_ULPS = 8
_SUMS = ("tf.Add", "tf.AddV2", "tf.Sub")

_Applied = Callable[[Sequence[Array]], list[Array]]
"""The op at hand, on other operands."""


class Inconclusive(Exception):
    """This input cannot tell the programs apart, for the reason given."""


class BrokenPromise(Inconclusive):
    def __init__(self) -> None:
        super().__init__("the inputs break the assumptions")


class Watchdog(Observer):
    """Changes nothing, but ends a run that is out of time or breaks what was promised."""

    def __init__(
        self, deadline: float, promised: Collection[str] = (), limit: int = MAX_ELEMENTS
    ) -> None:
        self._deadline, self._promised, self.limit = deadline, promised, limit

    def executed(self, op: Op, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if time.monotonic() > self._deadline:
            raise Inconclusive("the time limit was reached")
        if breaks_assumptions(results, self._promised):
            raise BrokenPromise
        return results


class Variant(Watchdog):
    """Variant 0 rounds up and variant 1 down; the rest go either way. Even ones flush denormals."""

    rounded_once: Collection[str] = ("tf.Reciprocal", "tf.Inv")
    """IEEE 754 fixes these, though some of TensorFlow's kernels are a bit off."""

    def __init__(self, number: int, assume: Collection[str], deadline: float) -> None:
        super().__init__(deadline)
        self._number, self._assume = number, assume
        self._random = np.random.default_rng(number)

    def evaluate(
        self, name: str, attrs: Attrs, operands: Sequence[Array], types: Sequence[str]
    ) -> list[Array]:
        if primitives.moves_elements(name):
            return primitives.evaluate(name, attrs, operands, types)
        operands = [_by_parts(self._flushed, x) for x in operands]

        def applied(arrays: Sequence[Array]) -> list[Array]:
            return primitives.evaluate(name, attrs, arrays, types)

        results = applied(operands)
        if "rounding" in self._assume:
            _check_range(applied, operands, results)
        varied = (
            self._varied(name, self._precision(name, x), applied, operands, x)
            if is_inexact(x)
            else x
            for x in results
        )
        return [_by_parts(self._flushed, x) for x in varied]

    def compose(
        self,
        ops: OpTable,
        composition: Composition,
        operands: Sequence[Array],
        types: Sequence[str],
    ) -> list[Array]:
        results = super().compose(ops, composition, operands, types)
        return self.borrowed(operands, results) if "rounding" in composition.assumed else results

    def borrowed(self, operands: Sequence[Array], results: Sequence[Array]) -> list[Array]:
        """Nothing is known of how it rounds."""
        return [
            self._varied("", Precision.COMPOSITE, lambda _: list(results), operands, x)
            if is_inexact(x)
            else x
            for x in results
        ]

    def executed(self, op: Op, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if "no_signed_zero" in self._assume:
            results = [_by_parts(self._with_any_zero, x) for x in results]
        return super().executed(op, operands, results)

    def _shares(self, x: Array) -> Array:
        """For each element, how much of the largest error it gets, from -1 to 1."""
        if self._number < 2:
            return np.asarray(1 - 2 * self._number, np.float32)
        return np.asarray(self._random.random(x.shape, np.float32) * 2 - 1)

    def _flushed(self, x: Array) -> Array:
        if self._number % 2:
            return x
        return np.where(np.abs(x) < dtypes.float_limits(x.dtype).tiny, x * 0, x).astype(x.dtype)

    def _with_any_zero(self, x: Array) -> Array:
        return np.where(x == 0, (self._shares(x) * 0).astype(x.dtype), x)

    def _precision(self, name: str, x: Array) -> Precision:
        if name in self.rounded_once and kind_of(x) == "f":
            return Precision.EXACT
        return primitives.precision(name, dtypes.from_numpy(x.dtype))

    def _varied(
        self,
        name: str,
        precision: Precision,
        applied: _Applied,
        operands: Sequence[Array],
        x: Array,
    ) -> Array:
        rounds, limits = "rounding" in self._assume, dtypes.float_limits(x.dtype)
        if rounds or precision not in (Precision.EXACT, Precision.ZERO_TIE):
            scale = _scale(name, precision, applied, operands, x)
            if rounds and name in _SUMS:  # terms that cancel may have been rounded themselves
                scale = np.maximum(*map(_magnitudes, operands))
            error = _ULPS * float(limits.eps) * scale
            if rounds and _may_underflow(precision, operands, float(limits.tiny)):
                error = np.maximum(error, _ULPS * float(limits.tiny))

            def moved(part: Array) -> Array:
                step = self._shares(part) * error
                return np.where(step == 0, part, (part + step).astype(part.dtype))

            x = _by_parts(moved, x)
        keeps_signs = precision in (Precision.EXACT, Precision.APPROXIMATE)
        return x if keeps_signs else _by_parts(self._with_any_zero, x)


def _by_parts(function: Callable[[Array], Array], x: Array) -> Array:
    """Apply a function of floats to floats, or to both parts of complex numbers."""
    if kind_of(x) != "c":
        return function(x) if kind_of(x) == "f" else x
    result = np.empty_like(x)
    result.real, result.imag = function(x.real), function(x.imag)
    return result


def _magnitudes(x: Array) -> Array:
    finite = _by_parts(lambda part: np.where(np.isfinite(part), part, 0).astype(part.dtype), x)
    return np.asarray(np.abs(finite))


def _check_range(applied: _Applied, operands: Sequence[Array], results: Sequence[Array]) -> None:
    if breaks_assumptions(results, ["no_inf"]):
        finite = [
            np.where(np.isfinite(x), x, np.ones_like(x)) if is_inexact(x) else x for x in operands
        ]
        if breaks_assumptions(applied(finite), ["no_inf"]):
            raise Unsupported("whether it overflows depends on rounding")


def _may_underflow(precision: Precision, operands: Sequence[Array], tiny: float) -> bool:
    if precision in (Precision.APPROXIMATE, Precision.COMPOSITE):
        return True
    sizes = (_magnitudes(x).astype(np.float64) for x in operands if is_inexact(x))
    return any((np.abs(np.log(x[x > 0])) > -math.log(tiny) / 2).any() for x in sizes)


def _scale(
    name: str, precision: Precision, applied: _Applied, operands: Sequence[Array], x: Array
) -> Array:
    """The size against which the error of each element of `x` is measured."""
    if precision is Precision.COMPOSITE:
        involved = filter(is_inexact, (x, *operands))
        return np.asarray(max(_magnitudes(each).max(initial=0) for each in involved))
    if name == "tf.Pow":  # for a whole exponent TensorFlow may multiply, and errors add up
        return np.asarray(_magnitudes(x) * (1 + np.minimum(_magnitudes(operands[1]), 1024) / 16))
    if precision is not Precision.SUMMED:
        return _magnitudes(x)
    magnitudes = [_magnitudes(each) if is_inexact(each) else each for each in operands]
    scale = applied(magnitudes)[0].real
    in_range = np.isfinite(scale).all()
    if name in PRODUCTS:  # a part of a product may leave the range when the whole does not
        factors, axes = np.where(magnitudes[0] == 0, 1, magnitudes[0]), magnitudes[1]
        largest, least = (applied([f(factors, 1), axes])[0].real for f in (np.maximum, np.minimum))
        in_range = np.isfinite(largest).all() and (least >= dtypes.float_limits(x.dtype).tiny).all()
    if not in_range:
        raise Unsupported("whether it overflows depends on the order of its terms")
    if x.itemsize < 4 and name not in PRODUCTS:  # some kernels round after every term
        ones = [np.ones_like(x, np.float32) if is_inexact(x) else x for x in operands]
        scale = scale * np.maximum(1, applied(ones)[0].astype(np.float32) / _ULPS)
    return scale


def separated(first: Sequence[Array], second: Sequence[Array], random: bool) -> Array:
    """The elements at which two sets of samples lie apart by more than their own spread."""
    apart = ~np.any([same_elements(x, y) for x in first for y in second], 0)
    if first[0].dtype.kind == "O":
        steady = [np.all([x == samples[0] for x in samples], 0) for samples in (first, second)]
        return np.asarray(apart & steady[0] & steady[1])
    a, b = (np.stack(samples).astype(np.float64) for samples in (first, second))
    with np.errstate(all="ignore"):
        spread_a, spread_b = (np.where(x.max(0) == x.min(0), 0, np.ptp(x, 0)) for x in (a, b))
        gap = np.maximum(b.min(0) - a.max(0), a.min(0) - b.max(0))
        spread = spread_a + spread_b
        clear = np.isfinite(spread) & ((spread == 0) | (gap >= spread))
        if random:  # one side is fixed, and the other ranges widely and never meets it
            size = np.maximum(np.abs(a).max(0), np.abs(b).max(0))
            clear |= (spread_a * spread_b == 0) & (spread > size / 4)
    return np.asarray(apart & (clear | np.isnan(a).all(0) | np.isnan(b).all(0)))
