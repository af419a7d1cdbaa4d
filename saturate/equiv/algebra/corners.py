"""Maxima, clamps, comparisons and selections, all written with Relu and with masks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from saturate.equiv.algebra.arithmetic import (
    add,
    constant,
    exp,
    function,
    multiply,
    negate,
    subtract,
)
from saturate.equiv.algebra.cuts import Cuts, Request
from saturate.equiv.algebra.indices import size_of
from saturate.equiv.algebra.laws import FIELD, VALUES_ONLY, Beyond
from saturate.equiv.algebra.layout import broadcast
from saturate.equiv.algebra.matching import Ratios, match_deeply
from saturate.equiv.algebra.numbers import HUGE, ONE, Numbers
from saturate.equiv.algebra.tensors import Applied, Tensor
from saturate.equiv.algebra.terms import (
    Sign,
    Term,
    atoms_in,
    multiplied,
    normal,
    opened,
    sign_of,
    size_term,
)
from saturate.ops import dtypes

CLAMP = "clamp"
_POSITIVE, _NOT = ("positive",), ("not",)
_ANY_MULTIPLE = Ratios((-1,), (1, -1))


def need_corners(cuts: Cuts, x: Tensor) -> None:
    """Other spellings of a corner have other gradients there."""
    if not dtypes.is_float(x.dtype):
        raise Beyond
    cuts.laws.need(FIELD, VALUES_ONLY)


def relu(cuts: Cuts, x: Tensor) -> Tensor:
    need_corners(cuts, x)
    if sign_of(x.terms) or _is_variance(cuts, x):
        return x
    request = Request("relu", (x.terms,), x.axes, ratios=_ANY_MULTIPLE, sign=Sign.NOT_NEGATIVE)
    found, ratio = cuts.function(request, x.dtype)
    if ratio.least > 0:
        return found if ratio is ONE else multiply(cuts, found, constant(x, ratio))
    return add(cuts, multiply(cuts, found, constant(x, ratio.negated())), x)


def _is_variance(cuts: Cuts, x: Tensor) -> bool:
    """c Σ f² - c (Σ f)² / n is not negative, by the inequality of Cauchy and Schwarz."""
    squares = [term for term in x.terms if term.summed and sign_of((term,))]
    if len(x.terms) != 2 or len(squares) != 1 or set(squares[0].over) & set(squares[0].summed):
        return False
    (square,) = squares
    inside = [factor for factor in square.factors if factor.indices & set(square.summed)]
    if any(factor.power != 2 for factor in inside):
        return False
    laws, count = cuts.laws, size_term(size_of(square.summed))
    total = Term(ONE, (), tuple(factor._replace(power=1) for factor in inside), square.summed)
    outside = tuple(factor for factor in square.factors if factor not in inside)
    shares = tuple(factor._replace(power=-1) for factor in count.factors)
    try:
        term = Term(count.numbers.through("^-1", lambda n: -1 / n, 1), (), shares)
        for each in (opened(total), opened(total), Term(square.numbers, square.over, outside)):
            term = multiplied(laws, term, each)
        variance = normal(laws, [square, term])
    except Beyond:
        return False
    found = match_deeply(laws, x.terms, variance, Ratios(), lambda _: False)
    cuts.gaps += found.gaps if found else []
    return found is not None


def clamp(cuts: Cuts, x: Tensor, low: Numbers | None, high: Numbers | None) -> Tensor:
    """Two in a row are one."""
    need_corners(cuts, x)
    if x.applied and x.applied.function[0] == CLAMP:
        lows, highs = (list(filter(None, pair)) for pair in zip((low, high), x.applied.bounds))
        if all(a.peak < b.peak for a in lows for b in highs):
            x, low = x.applied.operand, max(lows, key=_peak, default=None)
            high = min(highs, key=_peak, default=None)
    bounds = [bound.peak for bound in (low, high) if bound]
    if max(map(abs, bounds)) >= HUGE or bounds != sorted(bounds):
        raise Beyond
    base = cuts.named(x) if any(bounds) and not x.is_constant else x

    def above(bound: Numbers) -> Tensor:
        return relu(cuts, subtract(cuts, base, constant(x, bound)) if bound.peak else base)

    result = add(cuts, above(low), constant(x, low)) if low else base
    result = subtract(cuts, result, above(high)) if high else result
    key = CLAMP, low and low.peak, high and high.peak
    again = partial(clamp, cuts, low=low, high=high)
    return replace(result, applied=Applied(key, x, again, True, (low, high)))


def _peak(number: Numbers) -> float:
    return number.peak


def maximum(cuts: Cuts, a: Tensor, b: Tensor) -> Tensor:
    need_corners(cuts, a)
    for x, bound in ((a, b), (b, a)):
        if bound.scalar and not bound.axes:
            return clamp(cuts, x, bound.scalar, None)
    return add(cuts, b, relu(cuts, subtract(cuts, a, b)))


def minimum(cuts: Cuts, a: Tensor, b: Tensor) -> Tensor:
    need_corners(cuts, a)
    for x, bound in ((a, b), (b, a)):
        if bound.scalar and not bound.axes:
            return clamp(cuts, x, None, bound.scalar)
    return subtract(cuts, a, relu(cuts, subtract(cuts, a, b)))


def absolute(cuts: Cuts, x: Tensor) -> Tensor:
    return subtract(cuts, multiply(cuts, relu(cuts, x), constant(x, 2)), x)


def largest(cuts: Cuts, x: Tensor, reduce: Callable[[Tensor], Tensor]) -> Tensor:
    """`reduce` takes maxima. A function that rises comes after it, where Grappler puts it."""
    functions: list[Callable[[Tensor], Tensor]] = []
    while x.applied and x.applied.rises and cuts.laws.grants((*FIELD, *VALUES_ONLY)):
        need_corners(cuts, x)
        functions.insert(0, x.applied.again)
        x = x.applied.operand
    x = reduce(x)
    for each in functions:
        x = each(x)
    return x


def smallest(cuts: Cuts, x: Tensor, reduce: Callable[[Tensor], Tensor]) -> Tensor:
    need_corners(cuts, x)
    return negate(cuts, largest(cuts, negate(cuts, x), reduce))


def is_positive(cuts: Cuts, x: Tensor) -> Tensor:
    cuts.laws.need(FIELD)
    request = Request((_POSITIVE, x.dtype), (x.terms,), x.axes, ratios=Ratios((), (1,)))
    found = cuts.function(request, dtypes.BOOL)[0]
    return replace(found, applied=Applied(_POSITIVE, x, partial(is_positive, cuts)))


def negation(cuts: Cuts, x: Tensor) -> Tensor:
    if x.applied and x.applied.function == _NOT:
        return x.applied.operand
    return replace(function(cuts, _NOT, x), applied=Applied(_NOT, x, partial(negation, cuts)))


def indicator(cuts: Cuts, condition: Tensor, dtype: str) -> Tensor:
    """1 where it holds, and 0 elsewhere."""
    made = condition.applied
    if made and made.function == _NOT and cuts.laws.grants(FIELD):
        mask = indicator(cuts, made.operand, dtype)
        return subtract(cuts, constant(mask, 1), mask)
    request = Request("indicator", (condition.terms,), condition.axes, sign=Sign.NOT_NEGATIVE)
    return cuts.function(request, dtype)[0]


def select(cuts: Cuts, condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    if truth := condition.scalar:
        return broadcast(cuts, condition, a, b)[1 if truth.peak else 2]
    if condition.applied and condition.applied.function == _NOT:
        condition, a, b = condition.applied.operand, b, a
    try:
        need_corners(cuts, a)
        found = _selected_by_sign(cuts, condition, a, b)
        return found or _mixed(cuts, indicator(cuts, condition, a.dtype), a, b)
    except Beyond:
        return function(cuts, "select", condition, a, b, dtype=a.dtype)


def _mixed(cuts: Cuts, mask: Tensor, a: Tensor, b: Tensor) -> Tensor:
    others = cuts.named(subtract(cuts, constant(mask, 1), mask))
    return add(cuts, multiply(cuts, mask, a), multiply(cuts, others, b))


def _curve(cuts: Cuts, step: Tensor, tested: Tensor) -> Tensor | None:
    """The part c (exp(±x) - 1) of a step, as an Elu has one."""
    curved = [t for t in step.terms if [f.atom.function for f in t.factors] == ["exp"]]
    if len(curved) != 1 or (term := curved[0]).over or term.summed:
        return None
    for x in (tested, negate(cuts, tested)):
        grown = multiply(cuts, exp(cuts, x), constant(x, term.numbers))
        if term.factors[0].atom not in atoms_in(subtract(cuts, step, grown).terms):
            return subtract(cuts, grown, constant(x, term.numbers))
    return None


def _selected_by_sign(cuts: Cuts, condition: Tensor, a: Tensor, b: Tensor) -> Tensor | None:
    """If the two meet where the condition changes, it does not matter which is taken there."""
    made = condition.applied
    if not made or made.function != _POSITIVE or made.operand.dtype != a.dtype:
        return None
    try:
        step, tested = broadcast(cuts, subtract(cuts, a, b), made.operand)
        curve = _curve(cuts, step, tested)
        step, tested = broadcast(cuts, subtract(cuts, step, curve) if curve else step, tested)
    except Beyond:
        return None
    found = match_deeply(cuts.laws, step.terms, tested.terms, _ANY_MULTIPLE, lambda _: False)
    if found is None:
        return None
    cuts.gaps += found.gaps
    if curve:
        request = Request("side", (tested.terms,), tested.axes, ratios=_ANY_MULTIPLE)
        side, ratio = cuts.function(request, a.dtype)
        return _mixed(cuts, side, *(a, b)[:: 1 if ratio.least > 0 else -1])
    return add(cuts, b, multiply(cuts, relu(cuts, tested), constant(a, found.ratio)))
