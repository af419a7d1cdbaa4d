"""Whether one sum is another, or a multiple of it. Names are unfolded until that shows."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from saturate.equiv.algebra import numbers
from saturate.equiv.algebra.frames import Pair, in_common_frames
from saturate.equiv.algebra.indices import shape_of
from saturate.equiv.algebra.laws import FIELD, ROUNDING, Beyond, Laws
from saturate.equiv.algebra.numbers import ONE, Gap, Numbers
from saturate.equiv.algebra.terms import (
    Atom,
    Factor,
    Term,
    Terms,
    allow,
    atoms_in,
    instance,
    multiplied,
    normal,
)

_MAX_UNFOLDINGS = 48
_MAX_TERMS = 256
_MAX_POWER = 4
_ABSENT = Term(Numbers(np.asarray(False)))


class Ratios(NamedTuple):
    """The multiples that are of use, besides 1."""

    exact: Sequence[float] = ()
    signs: Container[float] = ()
    """Any multiple with one of these signs."""
    of_weights: bool = False
    """Even of a whole tensor of weights, which is otherwise more likely a fault."""


class Match(NamedTuple):
    ratio: Numbers
    gaps: list[Gap]


def match(laws: Laws, ours: Terms, theirs: Terms, ratios: Ratios) -> Match | None:
    """Term by term."""
    pairs = _like_terms(ours, theirs)
    return None if pairs is None else _agreement(laws, pairs, ratios)


def match_deeply(
    laws: Laws, ours: Terms, theirs: Terms, ratios: Ratios, is_shared: Callable[[Atom], bool]
) -> Match | None:
    """The names that only one program has, and then the newest, give way to what they stand for."""
    stuck: set[Atom] = set()
    for _ in range(_MAX_UNFOLDINGS):
        laws.check_time()
        if found := match(laws, ours, theirs, ratios) or _match_framed(laws, ours, theirs, ratios):
            return found
        left, right = atoms_in(ours).keys(), atoms_in(theirs).keys()
        names = [atom for atom in left | right if atom.is_name and atom not in stuck]
        if not names or _like_terms(ours, theirs) is not None:  # then only numbers differ
            return None
        name = max(names, key=lambda x: (not is_shared(x), x not in left & right, x.serial))
        try:
            ours, theirs = _without(laws, name, ours, theirs)
        except Beyond:
            stuck.add(name)
    return None


def _significant(terms: Terms) -> Iterable[Term]:
    return (term for term in terms if not term.numbers.is_noise)


def _like_terms(ours: Terms, theirs: Terms) -> list[Pair] | None:
    left, right = ({term.factors: term for term in terms} for terms in (ours, theirs))
    lone = tuple((left | right)[key] for key in left.keys() ^ right.keys())
    if any(_significant(lone)):
        return None
    return [(left.get(key), right.get(key)) for key in left | right]


def _match_framed(laws: Laws, ours: Terms, theirs: Terms, ratios: Ratios) -> Match | None:
    def monomials(terms: Iterable[Term]) -> list[tuple[tuple[Atom, object], ...]]:
        return [tuple((f.atom, f.power) for f in term.factors) for term in terms]

    left, right = monomials(ours), monomials(theirs)
    if set(left) ^ set(right):
        needed = {*monomials(_significant(ours)), *monomials(_significant(theirs))}
        if any(each in needed and left.count(each) + right.count(each) == 1 for each in needed):
            return None
    is_partial = any(not factor.is_within for term in ours for factor in term.factors)
    if len(set(left)) == len(left) and not is_partial and _like_terms(ours, theirs) is not None:
        return None
    try:
        return _agreement(laws, list(in_common_frames(laws, ours, theirs)), ratios)
    except Beyond:
        return None


def _agreement(laws: Laws, pairs: Sequence[Pair], ratios: Ratios) -> Match | None:
    try:
        constants = [_side_by_side(a or _ABSENT, b or _ABSENT) for a, b in pairs]
        if (gaps := _gaps(constants)) is not None:
            return Match(ONE, gaps)
        if (ratio := _ratio(laws, constants, ratios)) is None:
            return None
        gaps = _gaps((a, numbers.product(ratio, b, np.multiply, 1)) for a, b in constants)
    except Beyond:
        return None
    return None if gaps is None else Match(ratio, gaps)


def _side_by_side(a: Term, b: Term) -> tuple[Numbers, Numbers]:
    over = tuple(dict.fromkeys(a.over + b.over))
    allow(shape_of(over), a.numbers, b.numbers)
    return a.numbers_over(over), b.numbers_over(over)


def _gaps(constants: Iterable[tuple[Numbers, Numbers]]) -> list[Gap] | None:
    found = []
    for a, b in constants:
        if (gap := numbers.gap(a, b)) is None:
            return None
        found += [gap] * bool(gap.seen)
    return found


def _ratio(laws: Laws, constants: list[tuple[Numbers, Numbers]], ratios: Ratios) -> Numbers | None:
    """A guess, from one element."""
    if not (ratios.exact or ratios.signs) or not constants:
        return None
    a, b = constants[0]
    shape = np.broadcast_shapes(a.values.shape, b.values.shape)
    at = 0 if b.values.flat[0] else int(np.broadcast_to(b.values != 0, shape).argmax())
    a, b = (each.moved(lambda x: np.broadcast_to(x, shape).flat[at]) for each in (a, b))
    ratio = numbers.product(a, b.through("inverse", np.reciprocal, 1), np.multiply, 1)
    for exact in (1, *ratios.exact):
        if abs(ratio.peak - exact) < 2**-14 + ratio.slack:
            return None if exact == 1 else Numbers.exactly(exact)
    is_wanted = laws.is_thorough or ratios.of_weights or not shape
    return ratio if is_wanted and np.sign(ratio.peak) in ratios.signs else None


def _without(laws: Laws, name: Atom, ours: Terms, theirs: Terms) -> tuple[Terms, Terms]:
    """A divisor is multiplied out first. Raises `Beyond` if nothing can be done."""
    factors = [(f, t) for t in ours + theirs for f in t.factors if f.atom is name]
    if divisors := [(f, t) for f, t in factors if f.power < 0]:
        for factor, term in divisors:
            if factor.power % 1 or not factor.is_within or factor.indices & set(term.summed):
                raise Beyond
        lowest = min((factor for factor, _ in divisors), key=lambda factor: factor.power)
        both = Term(ONE, (), (lowest._replace(power=-lowest.power),))
        ours, theirs = (
            normal(laws, (multiplied(laws, term, both) for term in terms))
            for terms in (ours, theirs)
        )
    elif not any(_can_unfold(factor, name) for factor, _ in factors):
        raise Beyond
    return _unfolded(laws, ours, name), _unfolded(laws, theirs, name)


def _can_unfold(factor: Factor, name: Atom) -> bool:
    return factor.atom is name and factor.power in range(1, _MAX_POWER + 1)


def _unfolded(laws: Laws, terms: Terms, name: Atom) -> Terms:
    while any(_can_unfold(factor, name) for term in terms for factor in term.factors):
        expanded: list[Term] = []
        for term in terms:
            laws.check_time()
            factor = next((each for each in term.factors if _can_unfold(each, name)), None)
            expanded += [term] if factor is None else _expansion(laws, term, factor)
            if len(expanded) > _MAX_TERMS:
                raise Beyond
        terms = normal(laws, expanded)
    return terms


def _expansion(laws: Laws, term: Term, factor: Factor) -> list[Term]:
    if factor.power > 1:
        others = (each for each in term.factors if each != factor)
        factors = factor._replace(power=factor.power - 1), factor._replace(power=1), *others
        term, factor = term._replace(factors=factors), factors[1]
    rest, body = instance(term, factor)
    is_total, has_sum = any(t.is_total for t in body), any(t.summed for t in (rest, *body))
    if rest.factors and (len(body) != 1 or body[0].summed or not is_total):
        laws.need(FIELD)  # infinity does not distribute over a sum
    may_flip_zero = not is_total or (len(body) > 1 and rest.numbers.least < 0)
    if laws.grants(ROUNDING) and may_flip_zero and not has_sum:
        laws.need(["no_signed_zero"])
    return [multiplied(laws, rest, each) for each in body]
