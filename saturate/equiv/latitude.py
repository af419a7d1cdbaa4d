"""What the semantics leave open about floats, explored by running a program in several variants.

A last bit that differs may grow into anything, through a comparison for one. So no tolerance is
applied to results: each op's result is moved as far as TensorFlow might, and the spread is taken.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence

import ml_dtypes
import numpy as np

from saturate.interpreter.comparison import same_elements
from saturate.interpreter.machine import Observer
from saturate.ir.attributes import Attrs
from saturate.ir.core import Op
from saturate.ops import dtypes, kernels
from saturate.ops.kernels import Array, Precision, Unsupported
from saturate.ops.kernels.registry import kind_of

_ULPS = 8


class Inconclusive(Exception):
    """This input cannot tell the programs apart, for the reason given."""


def breaks_assumptions(arrays: Sequence[Array], assume: Collection[str]) -> bool:
    checks = [test for name, test in (("no_nan", np.isnan), ("no_inf", np.isinf)) if name in assume]
    return any(test(x).any() for test in checks for x in arrays if kind_of(x) in "fc")


class Watchdog(Observer):
    """Changes nothing, but ends a run that is out of time or breaks what was promised."""

    def __init__(self, deadline: float, promised: Collection[str] = ()) -> None:
        self._deadline, self._promised = deadline, promised

    def executed(self, op: Op, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if time.monotonic() > self._deadline:
            raise Inconclusive("the time limit was reached")
        if breaks_assumptions(results, self._promised):
            raise Inconclusive("the inputs break the assumptions")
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
        if kernels.moves_elements(name):
            return kernels.evaluate(name, attrs, operands, types)
        operands = [self._flushed(x) for x in operands]
        results = kernels.evaluate(name, attrs, operands, types)
        return [
            self._flushed(self._varied(name, attrs, operands, x)) if kind_of(x) in "fc" else x
            for x in results
        ]

    def executed(self, op: Op, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if "no_signed_zero" in self._assume:
            results = [self._with_any_zero(x) if kind_of(x) in "fc" else x for x in results]
        return super().executed(op, operands, results)

    def _signs(self, x: Array) -> Array:
        if self._number < 2:
            return np.asarray(1.0 - 2 * self._number)
        return np.asarray(self._random.integers(0, 2, x.shape, np.int8) * np.float32(2) - 1)

    def _flushed(self, x: Array) -> Array:
        if self._number % 2 or kind_of(x) != "f":
            return x
        return np.where(np.abs(x) < ml_dtypes.finfo(x.dtype).tiny, x * 0, x).astype(x.dtype)

    def _with_any_zero(self, x: Array) -> Array:
        return np.where(x == 0, (self._signs(x) * 0).astype(x.dtype), x)

    def _varied(self, name: str, attrs: Attrs, operands: Sequence[Array], x: Array) -> Array:
        precision = kernels.precision(name, dtypes.from_numpy(x.dtype))
        if name in self.rounded_once and kind_of(x) == "f":
            precision = Precision.EXACT
        limits, rounds = ml_dtypes.finfo(x.dtype), "rounding" in self._assume
        if precision is Precision.EXACT and not rounds:
            return x
        if precision is Precision.ZERO_TIE and not rounds:
            return self._with_any_zero(x)
        if precision is Precision.SUMMED:
            scale = _sum_of_magnitudes(name, attrs, operands, x)
        elif precision is Precision.COMPOSITE:
            scale = np.asarray(
                max(
                    _magnitudes(each).max(initial=0)
                    for each in (x, *operands)
                    if kind_of(each) in "fc"
                )
            )
        else:
            scale = _magnitudes(x)
        if rounds and np.isinf(x).any() and not breaks_assumptions(operands, ["no_inf"]):
            raise Unsupported("whether it overflows depends on rounding")
        error = self._signs(x) * (_ULPS * float(limits.eps)) * scale
        moved = x + (error * (1 + 1j) if x.dtype.kind == "c" else error)
        varied = np.where(error == 0, x, moved.astype(x.dtype))
        return (
            varied
            if precision in (Precision.EXACT, Precision.APPROXIMATE)
            else self._with_any_zero(varied)
        )


def _magnitudes(x: Array) -> Array:
    return np.where(np.isfinite(x), np.abs(x), 0).astype(x.real.dtype)


def _sum_of_magnitudes(name: str, attrs: Attrs, operands: Sequence[Array], x: Array) -> Array:
    def applied(arrays: Sequence[Array]) -> Array:
        return kernels.evaluate(name, attrs, arrays, [dtypes.from_numpy(x.real.dtype)])[0]

    magnitudes = [_magnitudes(each) if kind_of(each) in "fc" else each for each in operands]
    scale = applied(magnitudes)
    in_range = np.isfinite(scale).all()
    if name in (
        "tf.Prod",
        "tf.Cumprod",
    ):  # a part of a product may leave the range when it does not
        factors, axes = np.where(magnitudes[0] == 0, 1, magnitudes[0]), magnitudes[1]
        largest, least = (applied([clip(factors, 1), axes]) for clip in (np.maximum, np.minimum))
        in_range = np.isfinite(largest).all() and (least >= ml_dtypes.finfo(x.dtype).tiny).all()
    if not in_range:
        raise Unsupported("whether it overflows depends on the order of its terms")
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
