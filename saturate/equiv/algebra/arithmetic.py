"""Sums, products and powers of tensors. Each raises `Beyond` if it needs a law that is withheld.

An operand that is itself a sum gets a name before it is multiplied. So a term stays as small as a
layer, and `matching` multiplies out only where two programs part.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Sequence
from fractions import Fraction
from itertools import chain

import numpy as np

from saturate.equiv.algebra.cuts import Cuts, Request
from saturate.equiv.algebra.indices import Extent
from saturate.equiv.algebra.laws import FIELD, ROUNDING, Beyond
from saturate.equiv.algebra.layout import Labelled, aligned, broadcast
from saturate.equiv.algebra.matching import Ratios
from saturate.equiv.algebra.numbers import HUGE, ONE, Numbers
from saturate.equiv.algebra.tensors import Piece, Tensor
from saturate.equiv.algebra.terms import (
    Factor,
    Sign,
    Term,
    instance,
    multiplied,
    normal,
    opened,
    size_term,
)
from saturate.ops import dtypes

NOT_ZERO, NOT_NEGATIVE = "is not zero", "is not negative"
_ANY_ZERO = ("no_signed_zero",)
_MAX_TERMS, _MAX_FACTORS, _MAX_POWER = 32, 8, 8
_EXPONENTS = Ratios((-1, 2, -2, 0.5, -0.5))


def function(
    cuts: Cuts, name: Hashable, *operands: Tensor, dtype: str = "", commutes: bool = False
) -> Tensor:
    """Of which nothing is known but that it goes element by element."""
    both = broadcast(cuts, *operands)
    key = name, *(x.dtype for x in operands)
    request = Request(key, tuple(x.terms for x in both), both[0].axes, commutes=commutes)
    return cuts.function(request, dtype or operands[0].dtype)[0]


def constant(like: Tensor, value: Numbers | float) -> Tensor:
    number = value if isinstance(value, Numbers) else Numbers.exactly(value)
    return Tensor(like.dtype, (), (Term(number),) if number.peak else ())


def size_as_number(cuts: Cuts, size: Extent, dtype: str) -> Tensor:
    cuts.laws.need(ROUNDING)
    return Tensor(dtype, (), normal(cuts.laws, [size_term(size)]))


def _need_reals(cuts: Cuts, x: Tensor) -> None:
    if not dtypes.is_float(x.dtype):
        raise Beyond
    cuts.laws.need(ROUNDING)


def _with_sign_of_zero(cuts: Cuts, x: Tensor) -> Tensor:
    """For a step that may change it."""
    if not cuts.laws.grants(_ANY_ZERO):
        return cuts.named(x)
    cuts.laws.need(_ANY_ZERO)
    return x


def add(cuts: Cuts, a: Tensor, b: Tensor) -> Tensor:
    _need_reals(cuts, a)
    a, b = (x.named or (cuts.named(x) if len(x.terms) > _MAX_TERMS else x) for x in (a, b))
    if not any(term.summed for term in a.terms + b.terms):
        a, b = (x if x.is_total else _with_sign_of_zero(cuts, x) for x in (a, b))
    a, b = broadcast(cuts, a, b)
    return a.with_terms(normal(cuts.laws, a.terms + b.terms))


def negate(cuts: Cuts, x: Tensor) -> Tensor:
    _need_reals(cuts, x)
    if x.is_constant and x.is_total:
        return x.with_terms(tuple(t._replace(numbers=t.numbers.negated()) for t in x.terms))
    return multiply(cuts, x, constant(x, -1))


def subtract(cuts: Cuts, a: Tensor, b: Tensor) -> Tensor:
    return add(cuts, a, negate(cuts, b))


def multiply(cuts: Cuts, a: Tensor, b: Tensor) -> Tensor:
    _need_reals(cuts, a)
    if a.is_constant:
        a, b = b, a
    if not b.is_constant:
        a, b = broadcast(cuts, _one_term(cuts, a), _one_term(cuts, b))
    else:
        given, scale = _scalable(cuts, a.named or a, b), b
        a, b = broadcast(cuts, given, scale)
        over = {index for term in b.terms for index in term.over}
        if any(term.summed and term.over and not over <= set(term.over) for term in a.terms):
            a, b = broadcast(cuts, cuts.named(given), scale)  # or its weights would be copied
    products = (multiplied(cuts.laws, x, y) for x in a.terms for y in b.terms)
    return a.with_terms(normal(cuts.laws, products))


def _need_as_factor(cuts: Cuts, weights: Tensor) -> bool:
    """Zero hides a NaN, and a huge number an overflow. True if it has such a number."""
    if not weights.is_total:
        cuts.laws.need(FIELD)
    is_huge = any(abs(term.numbers.peak) >= HUGE for term in weights.terms)
    cuts.laws.need(["no_inf"] * is_huge)
    return is_huge


def _scalable(cuts: Cuts, x: Tensor, scale: Tensor) -> Tensor:
    if _need_as_factor(cuts, scale) and len(x.terms) > 1:
        return cuts.named(x)
    flips = any(term.numbers.least < 0 for term in scale.terms)
    is_safe = any(term.summed for term in x.terms) or (len(x.terms) == 1 and x.is_total)
    return _with_sign_of_zero(cuts, x) if flips and not is_safe else x


def _one_term(cuts: Cuts, x: Tensor) -> Tensor:
    if len(x.terms) != 1 or (term := x.terms[0]).summed or not term.is_total:
        return cuts.named(x)
    is_small = len(term.factors) < _MAX_FACTORS and all(f.power <= _MAX_POWER for f in term.factors)
    return x if is_small else cuts.named(x)


def _monomial(cuts: Cuts, x: Tensor) -> Tensor:
    """One term, whose factors read whole atoms or pieces. What a sum does not touch leaves it."""
    if len(x.terms) == 1 and (term := x.terms[0]).summed and cuts.laws.grants(FIELD):
        inside = tuple(factor for factor in term.factors if factor.indices & set(term.summed))
        if outside := tuple(factor for factor in term.factors if factor not in inside):
            cuts.laws.need(FIELD)
            total = cuts.named(x.with_terms((term._replace(factors=inside),)))
            x = multiply(cuts, total, x.with_terms((Term(ONE, (), outside),)))
    x = _one_term(cuts, x)
    return x if all(map(Piece.of, x.terms[0].factors)) else cuts.named(x)


def _need_of(cuts: Cuts, factor: Factor, *conditions: str) -> None:
    known = {NOT_ZERO: Sign.POSITIVE, NOT_NEGATIVE: Sign.NOT_NEGATIVE}
    for condition in conditions:
        if factor.atom.sign < known[condition]:
            cuts.need(factor, condition)


def _has_root(term: Term) -> bool:
    """Whether a root or a logarithm of the term is that of each of its parts."""
    unsigned = [f for f in term.factors if not f.atom.sign and f.power.denominator == 1]
    is_lone = len(term.factors) == 1 and term.factors[0].power == 1
    return term.numbers.least > 0 and (is_lone or not unsigned)


def power(cuts: Cuts, x: Tensor, exponent: Fraction) -> Tensor:
    _need_reals(cuts, x)
    is_root = exponent.denominator > 1
    x = _one_term(cuts, x) if exponent > 0 and not is_root else _monomial(cuts, x)
    if is_root and not (_has_root(x.terms[0]) and (x.factor or cuts.laws.grants(FIELD))):
        x = cuts.named(x)
        x = x if _has_root(x.terms[0]) else function(cuts, "copy", x)
    (term,) = x.terms
    if is_root and not (len(term.factors) == 1 and term.factors[0].power == 1):
        cuts.laws.need(FIELD)
    for factor in term.factors:
        if (factor.power * exponent).denominator < factor.power.denominator:
            cuts.laws.need(FIELD)  # the root that goes may have been NaN
        _need_of(cuts, factor, *[NOT_ZERO] * (exponent < 0), *[NOT_NEGATIVE] * is_root)
    numbers = term.numbers
    if not numbers.is_mask:
        numbers = numbers.through(
            f"^{exponent}", lambda x: x ** float(exponent), abs(exponent + 0.0)
        )
    factors = tuple(factor._replace(power=factor.power * exponent) for factor in term.factors)
    return x.with_terms(normal(cuts.laws, [Term(numbers, term.over, factors)]))


def divide(cuts: Cuts, a: Tensor, b: Tensor) -> Tensor:
    return multiply(cuts, a, power(cuts, b, Fraction(-1)))


def _argument(cuts: Cuts, x: Tensor, factor: Factor) -> Tensor:
    """That of the function which `factor` reads, over the axes of `x`."""
    return x.with_terms(normal(cuts.laws, instance(Term(ONE, (), (factor,)), factor)[1]))


def exp(cuts: Cuts, x: Tensor) -> Tensor:
    """A maximum or a logarithm that was subtracted becomes a factor, and so can cancel."""
    _need_reals(cuts, x)
    cuts.laws.need(FIELD)
    factors, rest = [], []
    for term in x.terms:
        first = term.factors[0] if term.factors and term.is_total and not term.summed else None
        is_lone = first and len(term.factors) == 1 and first.power == 1 and not term.over
        if first and is_lone and first.atom.function == "log" and abs(term.numbers.peak) == 1:
            factors.append(power(cuts, _argument(cuts, x, first), Fraction(term.numbers.peak)))
        elif first and all(factor.atom.is_peak for factor in term.factors):
            factors.append(_plain_exp(cuts, x.with_terms((term,))))
        else:
            rest.append(term)
    result = _plain_exp(cuts, x.with_terms(tuple(rest)))
    for each in factors:
        result = multiply(cuts, result, each)
    return result


def _plain_exp(cuts: Cuts, x: Tensor) -> Tensor:
    if not x.terms:
        return x.with_terms((Term(ONE),))
    request = Request("exp", (x.terms,), x.axes, ratios=_EXPONENTS, sign=Sign.POSITIVE)
    found, ratio = cuts.function(request, x.dtype)
    return found if ratio is ONE else power(cuts, found, Fraction(ratio.peak))


def log(cuts: Cuts, x: Tensor) -> Tensor:
    _need_reals(cuts, x)
    cuts.laws.need(FIELD)
    x = _monomial(cuts, x)
    if not _has_root(x.terms[0]):
        x = function(cuts, "copy", x)
    (term,) = x.terms
    result = x.with_terms(())
    if not term.numbers.is_mask:
        scale = term.numbers.through("log", lambda x: np.log(x) + 0.0, 1)
        size = np.abs(scale.reals) + 1  # an error in the number is not a share of its logarithm
        logs = Numbers(scale.values, scale.unit, scale.slack, np.asarray(size), scale.recipe)
        result = x.with_terms(normal(cuts.laws, [Term(logs, term.over)]))
    for factor in term.factors:
        _need_of(cuts, factor, NOT_ZERO, NOT_NEGATIVE)
        lone = factor._replace(power=1)
        if factor.atom.function == "exp":
            part = _argument(cuts, x, lone)
        else:
            part = cuts.function(Request("log", ((Term(ONE, (), (lone,)),),), x.axes), x.dtype)[0]
        result = add(cuts, result, multiply(cuts, part, constant(x, float(factor.power))))
    return result


def for_contraction(cuts: Cuts, x: Tensor) -> Tensor:
    """One term without a sum. A divisor is named with its dividend: no sum lets go of it."""
    if x.is_constant:
        return x
    term = x.terms[0]
    divides = any(factor.power < 0 and factor.atom.is_name for factor in term.factors)
    return cuts.named(x) if x.terms[1:] or term.summed or term.over or divides else x


def contract(
    cuts: Cuts,
    operands: Sequence[Labelled],
    output: Sequence[Hashable],
    broadcasts: Container[Hashable] = (),
) -> Tensor:
    """An einsum of one or two operands, which `for_contraction` has prepared."""
    axes, terms = aligned(cuts, operands, broadcasts)
    summed = tuple(chain(*(axis for label, axis in axes.items() if label not in output)))
    result = Tensor(operands[0][0].dtype, tuple(axes[label] for label in output), terms[0])
    if len(terms) == 1 and not summed:
        return result
    try:
        _need_reals(cuts, result)
        cuts.laws.need(_ANY_ZERO * (not summed))  # a sum of one product starts from +0
        tensors = list(map(result.with_terms, terms))
        for x in tensors[: 2 * (len(tensors) - 1)]:
            if x.is_constant:
                _need_as_factor(cuts, x)
            elif not (x.is_total or any(each.is_constant for each in tensors)):
                cuts.laws.need(FIELD)
        others = terms[1] if terms[1:] else [Term(ONE)]
        products = (multiplied(cuts.laws, opened(x), y, summed) for x in terms[0] for y in others)
        return result.with_terms(normal(cuts.laws, products))
    except Beyond:  # no order of a sum is promised, so even this is the same for all spellings
        request = Request(("sum", len(terms)), tuple(terms), result.axes, summed, commutes=True)
        return cuts.function(request, result.dtype)[0]
