"""Constants, each with a bound on how far another way to fold it may have rounded it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from saturate.equiv.algebra.laws import Beyond
from saturate.ir.attributes import Attrs
from saturate.ops import dtypes, primitives
from saturate.ops.primitives import Array, Precision
from saturate.ops.primitives.operands import kind_of
from saturate.ops.traits import TRAITS

HUGE = 2.0**13
"""A number this large, such as that of a mask, would hide a change in what is added to it."""
_NOISE = 2.0**-48  # of our own arithmetic, which is in f64
_FUNCTION_UNITS = 4  # kernels for roots and transcendental functions are off by up to two bits
_SUM_UNITS, _PRODUCT_UNITS = 16, 64
_RELATIVE_UNITS = 64  # a bound below this is kept as one number for all elements
_FEW = 4096  # of more elements, the first is compared first

_Map = Callable[[Array], Any]


@dataclass(frozen=True, eq=False)
class Numbers:
    """Each element is within `slack * scale` of what exact arithmetic would give.

    Booleans double as masks: false is an element that is absent.
    """

    values: Array
    unit: float = 0.0
    """The error of one rounding in the program's dtype."""
    slack: float = 0.0
    scale: Array | None = None
    """By default the sizes of the values. It is larger where terms have cancelled."""
    recipe: int = 0
    """A hash of the arithmetic that made it, whatever the numbers. 0 for a constant as written."""

    @classmethod
    def written(cls, values: Array) -> Numbers:
        """A program's constant, which may itself be a rounded number."""
        is_float = kind_of(values) == "f"
        unit = float(dtypes.float_limits(values.dtype).eps) / 2 if is_float else 0.0
        return cls(values, unit, unit)

    @classmethod
    def exactly(cls, number: float) -> Numbers:
        return cls(np.asarray(float(number)))

    @property
    def is_mask(self) -> bool:
        return self.values.dtype.kind == "b"

    @property
    def reals(self) -> Array:
        return self.values.astype(np.float64, copy=False)

    @property
    def magnitudes(self) -> Array:
        return np.asarray(np.abs(self.reals)) if self.scale is None else self.scale

    @cached_property
    def least(self) -> float:
        return float(self.values.min())

    @cached_property
    def peak(self) -> float:
        """The element of the largest size."""
        return max(float(self.values.max()), self.least, key=abs)

    def moved(self, move: _Map) -> Numbers:
        scale = None if self.scale is None else np.asarray(move(self.scale))
        return Numbers(np.asarray(move(self.values)), self.unit, self.slack, scale, self.recipe)

    def negated(self) -> Numbers:
        return replace(self, values=np.asarray(-(self.reals if self.is_mask else self.values)))

    def is_within(self, slack: float = _NOISE) -> bool:
        """Whether all that is left of each element is that share of what cancelled in it."""
        return self.scale is not None and bool((np.abs(self.values) <= slack * self.scale).all())

    @property
    def is_noise(self) -> bool:
        return self.is_within(min(self.slack, _ceiling(self.unit)))

    def through(self, name: str, function: _Map, gain: float) -> Numbers:
        """A function of each element, which multiplies a relative error by at most `gain`."""
        with np.errstate(all="ignore"):
            values = np.asarray(function(self.reals))
            slack = self.slack * float((self.magnitudes / np.abs(self.reals)).max()) * gain
        if not np.isfinite(values).all() or not slack <= _ceiling(self.unit):
            raise Beyond
        slack += _FUNCTION_UNITS * self.unit
        return Numbers(values, self.unit, slack, None, hash((name, self.recipe)))


ONE = Numbers(np.asarray(True))


def _ceiling(unit: float) -> float:
    """A wider bound than this says too little to be of use."""
    return math.sqrt(unit) / 4


def _is_sign(x: Numbers) -> bool:
    return not x.values.ndim and not x.recipe and abs(x.peak) == 1


def product(a: Numbers, b: Numbers, combine: Callable[[Array, Array], Any], count: int) -> Numbers:
    """`combine` multiplies two arrays, and adds `count` products for each element."""
    for selector, other, flip in ((a, b, 1), (b, a, -1)):
        if count == 1 and (selector.is_mask or _is_sign(selector)):
            mask = selector.values != 0
            kept = other.moved(lambda x, m=mask, f=flip: combine(*(m, x)[::f]))  # type: ignore[misc]
            return kept.negated() if selector.least < 0 else kept
    unit, values = max(a.unit, b.unit), np.asarray(combine(a.reals, b.reals))
    scale = None
    if count > 1:  # the sum of all sizes would outgrow the values in a chain of products
        scale = np.maximum(np.sqrt(combine(a.magnitudes**2, b.magnitudes**2)), np.abs(values))
    elif a.scale is not None or b.scale is not None:
        scale = combine(a.magnitudes, b.magnitudes)
    scale = None if scale is None else np.asarray(scale)
    slack = a.slack + b.slack + unit * min(count, _PRODUCT_UNITS)
    return Numbers(values, unit, slack, scale, hash(("*", *sorted((a.recipe, b.recipe)))))


def overlap(a: Numbers, b: Numbers) -> bool:
    return bool(((a.values != 0) & (b.values != 0)).any())


def _one_hides_other(a: Numbers, b: Numbers) -> bool:
    """Whether the bound on their sum would cover a change in the smaller."""
    are_lone = a.values.size == b.values.size == 1
    if not are_lone and max(abs(a.peak), abs(b.peak)) < HUGE:
        return False
    small, large = (f(a.magnitudes, b.magnitudes) for f in (np.minimum, np.maximum))
    share = np.where(large >= HUGE, 2**-7, are_lone * _SUM_UNITS * max(a.unit, b.unit))
    return bool(((small > 0) & (small < large * share)).any())


def total(a: Numbers, b: Numbers) -> Numbers:
    """Of two that broadcast."""
    unit, slack, recipes = max(a.unit, b.unit), max(a.slack, b.slack), {a.recipe, b.recipe}
    if not overlap(a, b):
        has_scale = a.scale is not None or b.scale is not None
        scale = a.magnitudes + b.magnitudes if has_scale else None
        recipe = min(recipes) if len(recipes) == 1 else hash(("|", *sorted(recipes)))
        return Numbers(np.asarray(a.values + b.values), unit, slack, scale, recipe)
    if _one_hides_other(a, b):
        raise Beyond
    values, scale = np.asarray(a.reals + b.reals), np.asarray(a.magnitudes + b.magnitudes)
    return Numbers(values, unit, slack + unit, scale, hash(("+", *sorted(recipes))))


class Gap(NamedTuple):
    """Between two constants that are taken for one. Both are shares of an element's scale."""

    seen: float
    allowed: float


def gap(a: Numbers, b: Numbers) -> Gap | None:
    """None if folding cannot explain it.

    The same arithmetic on the same numbers gives the same result. So where the recipes agree, a
    difference comes of a changed weight or epsilon, however small it is.
    """
    if a.values.size > _FEW and gap(*(x.moved(lambda x: x.flat[:1]) for x in (a, b))) is None:
        return None
    if (a.values == b.values).all():
        return Gap(0.0, 0.0)
    if not (a.recipe or b.recipe):
        return None
    slack, tiny = _NOISE, 0.0
    if a.recipe != b.recipe:
        slack += min(a.slack + b.slack, _ceiling(max(a.unit, b.unit)))
        tiny = float(np.finfo(np.float32 if max(a.unit, b.unit) > _NOISE else np.float64).tiny)
    distance = np.abs(a.reals - b.reals)
    scale = np.maximum(a.magnitudes, b.magnitudes)
    seen = float((distance / (scale + (tiny / slack or math.ulp(0)))).max())
    return Gap(seen, slack) if seen <= slack else None


def fold(name: str, attrs: Attrs, given: Sequence[Numbers], types: Sequence[str]) -> list[Numbers]:
    """An op of the program, on constants. Its values are the kernel's. Raises `KernelError`."""

    def on(arrays: Sequence[Array], results: Sequence[str] = ("f64",) * len(types)) -> list[Array]:
        return primitives.evaluate(name, attrs, arrays, results)

    results = list(map(Numbers.written, on([x.values for x in given], types)))
    floats = [x for x in given if x.unit]
    if not floats or not all(x.unit and x.values.size for x in results):
        return results
    recipes, slack = [x.recipe for x in floats], max(x.slack for x in floats)
    sizes = (x.magnitudes if x.unit else x.values for x in given)
    precision, unit = primitives.precision(name, types[0]), results[0].unit
    if precision is Precision.MOVED or name in ("tf.Neg", "tf.Cast"):
        if not any(recipes):
            return results
        recipe = recipes[0] if len(set(recipes)) == 1 else hash(("|", *sorted(set(recipes))))
        has_scale = any(x.scale is not None for x in floats)
        scales = map(np.abs, on(list(sizes))) if has_scale else [None] * len(results)
        slack += unit * (name == "tf.Cast")
        return [Numbers(x.values, unit, slack, s, recipe) for x, s in zip(results, scales)]
    with np.errstate(all="ignore"):
        if precision is Precision.SUMMED:
            error = on(list(sizes))[0] * (sum(x.slack for x in floats) + _SUM_UNITS * unit)
        elif name in TRAITS["elementwise"] or name == "tf.BiasAdd":
            own = _FUNCTION_UNITS if precision is Precision.APPROXIMATE else 1
            error = _passed_on(on, given) + own * unit * results[0].magnitudes
        else:
            return results
        return [_bounded(results[0], np.asarray(error), hash((name, *recipes)))]


def _passed_on(on: Callable[[Sequence[Array]], list[Array]], given: Sequence[Numbers]) -> Any:
    """How far an elementwise op moves when each operand does so by its bound."""
    arrays = [x.reals if x.unit else x.values for x in given]
    centre, error = on(arrays)[0], 0.0
    for at, x in enumerate(given):
        if x.unit:
            nudged = [*arrays[:at], arrays[at] + x.slack * x.magnitudes, *arrays[at + 1 :]]
            error = error + np.nan_to_num(np.abs(on(nudged)[0] - centre))
    return error


def _bounded(result: Numbers, error: Array, recipe: int) -> Numbers:
    """Where the bound is too wide, the value counts as written: only itself will match it."""
    unit, sizes = result.unit, result.magnitudes
    if not error.max() <= _ceiling(unit) * sizes.max() < math.inf:
        return result
    if (error <= _RELATIVE_UNITS * unit * sizes).all():
        slack = float(np.nan_to_num(error / sizes).max())
        return Numbers(result.values, unit, slack, None, recipe)
    return Numbers(result.values, unit, unit, np.maximum(error / unit, sizes), recipe)
