"""The normal form: a sum of terms, each a constant times a product of indexed atoms.

    y[b, h, o] = Σ(i, c) W[i, c, o] · x[b, 2h + i - 1, c]  +  bias[o]

A factor is absent where a position leaves its atom. That spells padding and concatenation.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from saturate.equiv.algebra import numbers
from saturate.equiv.algebra.indices import (
    Affine,
    Axis,
    Extent,
    Index,
    affine,
    fresh,
    next_serial,
    number,
    position,
    shape_of,
    size_of,
)
from saturate.equiv.algebra.laws import FIELD, Beyond, Laws
from saturate.equiv.algebra.numbers import ONE, Numbers
from saturate.ops.dimensions import Size, static, times
from saturate.ops.primitives import Array

MAX_ELEMENTS = 2**24
"""Of a constant that is larger than those it is made of."""
_MAX_PRODUCTS = 2**31

NAMED, PINNED = "named", "pinned"
"""Atoms that only stand for a sum. A pinned one has the very axes of the tensor that it names."""


class Sign(IntEnum):
    ANY = 0
    NOT_NEGATIVE = 1
    POSITIVE = 2


@dataclass(eq=False, repr=False)
class Atom:
    """A tensor that is not looked into: an input, or a function of sums at each position."""

    function: Hashable
    dims: tuple[Extent, ...]
    axes: tuple[Axis, ...] = ()
    """The indices that `arguments` have for its positions."""
    reduced: Axis = ()
    """Those that the function runs over, as a maximum does."""
    arguments: tuple[Terms, ...] = ()
    parts: tuple[Atom, ...] = ()
    """The atoms that it is made of."""
    sign: Sign = Sign.ANY
    is_peak: bool = False
    """It depends only on maxima, as the shift in a softmax does."""
    serial: int = field(default_factory=next_serial)

    @property
    def is_name(self) -> bool:
        return self.function in (NAMED, PINNED)


class Factor(NamedTuple):
    atom: Atom
    at: tuple[Affine, ...]
    power: Fraction | int = 1

    @property
    def indices(self) -> set[Index]:
        return {index for at in self.at for index, _ in at.steps}

    @property
    def is_within(self) -> bool:
        return all(map(Affine.is_within, self.at, self.atom.dims))

    @property
    def is_whole(self) -> bool:
        """Whether it reads every element of its atom."""
        digits = [at.lone if at.is_stretched else at.digits(n) for at, n in self.slots]
        return None not in digits and len(self.indices) == sum(len(at.steps) for at in self.at)

    @property
    def slots(self) -> Iterable[tuple[Affine, Extent]]:
        return zip(self.at, self.atom.dims)


class Term(NamedTuple):
    numbers: Numbers
    over: Axis = ()
    """The indices of the axes of `numbers`. Their sizes are static."""
    factors: tuple[Factor, ...] = ()
    summed: Axis = ()

    @property
    def indices(self) -> set[Index]:
        return set(self.over).union(*(factor.indices for factor in self.factors))

    @property
    def is_total(self) -> bool:
        """Whether no element is absent, and so a zero of no particular sign."""
        if self.summed:
            return True
        return all(factor.is_within for factor in self.factors) and bool(self.numbers.values.all())

    def numbers_over(self, over: Sequence[Index]) -> Numbers:
        """Shaped to broadcast over these indices, which include its own."""
        if self.over == tuple(over):
            return self.numbers
        order = [self.over.index(index) for index in over if index in self.over]
        spread = tuple(slice(None) if index in self.over else None for index in over)
        return self.numbers.moved(lambda x: x.transpose(order)[spread])


Terms = tuple[Term, ...]


def reading(atom: Atom, axes: Iterable[Axis]) -> Term:
    return Term(ONE, (), (Factor(atom, tuple(map(position, axes))),))


def atoms_in(terms: Iterable[Term]) -> dict[Atom, None]:
    return {factor.atom: None for term in terms for factor in term.factors}


def sign_of(terms: Terms) -> Sign:
    signs = []
    for term in terms:
        found = Sign.POSITIVE
        for factor in term.factors:
            is_square = factor.power % 2 == 0 or factor.power.denominator > 1
            found = min(found, max(factor.atom.sign, Sign(is_square)))
            found = found if factor.is_within else min(found, Sign.NOT_NEGATIVE)
        if found is Sign.ANY or term.numbers.least < 0:
            return Sign.ANY
        may_vanish = not term.numbers.least or any(isinstance(i.size, Size) for i in term.summed)
        signs.append(Sign.NOT_NEGATIVE if may_vanish else found)
    return max(signs, default=Sign.NOT_NEGATIVE)


@lru_cache(1024)
def _size_atom(size: Hashable) -> Atom:
    return Atom(("size", size), (), sign=Sign.NOT_NEGATIVE)


def is_size(atom: Atom) -> bool:
    return isinstance(atom.function, tuple) and atom.function[0] == "size"


def size_term(size: Extent) -> Term:
    """A size as a real number."""
    if isinstance(size, int):
        return Term(Numbers.exactly(size))
    (monomial, count), *others = size.terms
    atoms = [_size_atom(size)] if others else list(map(_size_atom, monomial))
    factors = tuple(Factor(atom, ()) for atom in atoms)
    return Term(Numbers.exactly(1 if others else count), (), factors)


def allow(shape: Iterable[int], *given: Numbers) -> None:
    if math.prod(shape) > max([MAX_ELEMENTS, *(each.values.size for each in given)]):
        raise Beyond


def substituted(term: Term, mapping: Mapping[Index, Affine], is_in_range: bool = False) -> Term:
    """Where a position leaves the range of the index that it replaces, the term is absent."""
    constant, over = term.numbers, term.over
    for index, at in () if is_in_range else mapping.items():
        slots = [slot for factor in term.factors for slot in factor.slots]
        if at.is_stretched:
            sizes = {size for own, size in slots if index in own.indices and not own.is_stretched}
            if sizes - {index.size}:
                raise Beyond
            continue
        is_safe = index in over or at.is_within(index.size)
        if not (is_safe or any(own.leaves_with(index, size) for own, size in slots)):
            constant, over = _repeated(constant, number(index.size)), (*over, index)
    for axis, index in reversed(list(enumerate(over))):
        if index in mapping:
            constant, taken = _picked(constant, axis, mapping[index])
            over = (*over[:axis], *taken, *over[axis + 1 :])
    if len(distinct := tuple(dict.fromkeys(over))) < len(over):
        labels, kept = list(map(distinct.index, over)), list(range(len(distinct)))
        constant = constant.moved(lambda x: np.einsum(x, labels, kept))
    factors = (f._replace(at=tuple(at.substituted(mapping) for at in f.at)) for f in term.factors)
    return Term(constant, distinct, tuple(factors), term.summed)


def _repeated(constant: Numbers, count: int) -> Numbers:
    return constant.moved(lambda x: np.broadcast_to(x[..., None], (*x.shape, count)))


def _picked(constant: Numbers, axis: int, at: Affine) -> tuple[Numbers, Axis]:
    shape = constant.values.shape
    digits = at.digits(shape[axis])
    if digits is not None and len(digits) == 1:
        return constant, digits
    taken = at.indices if digits is None else digits
    new_shape = (*shape[:axis], *shape_of(taken), *shape[axis + 1 :])
    if digits is not None:
        return constant.moved(lambda x: x.reshape(new_shape)), taken
    allow(new_shape, constant)
    places = at.grid(taken)
    is_in = (places >= 0) & (places < shape[axis])
    is_in = is_in.reshape(is_in.shape + (1,) * (len(shape) - axis - 1))
    return constant.moved(lambda x: x.take(places, axis, mode="clip") * is_in), taken


def opened(term: Term) -> Term:
    """With summed indices that no other term has."""
    if not term.summed:
        return term
    summed = tuple(fresh(index.size) for index in term.summed)
    return _renamed(term, dict(zip(term.summed, summed)))._replace(summed=summed)


def _renamed(term: Term, names: Mapping[Index, Index]) -> Term:
    return substituted(term, {old: position((new,)) for old, new in names.items()}, True)


def multiplied(laws: Laws, a: Term, b: Term, summed: Axis = ()) -> Term:
    """The product, summed over these indices too. The two must sum over different ones."""
    factors, summed = a.factors + b.factors, a.summed + b.summed + summed
    read = set[Index]().union(*(factor.indices for factor in factors)) if summed else set()
    labels = list(dict.fromkeys(a.over + b.over))
    gone = [index for index in summed if index in labels and index not in read]
    if not gone and (a.numbers is ONE or b.numbers is ONE):
        return (b if a.numbers is ONE else a)._replace(factors=factors, summed=summed)
    over = tuple(index for index in labels if index not in gone)
    allow(shape_of(over), a.numbers, b.numbers)
    if math.prod(shape_of(labels)) > _MAX_PRODUCTS:
        raise Beyond
    laws.spend(math.prod(shape_of(over)) + math.prod(shape_of(labels)) // 64)
    left, right, kept = ([labels.index(i) for i in each] for each in (a.over, b.over, over))

    def combine(x: Array, y: Array) -> Any:
        return np.einsum(x, left, y, right, kept, optimize=bool(gone))

    count = math.prod(shape_of(gone))
    if gone and (a.numbers.is_mask or b.numbers.is_mask):
        count = max(1, int(combine(*(np.float32(x.numbers.values != 0) for x in (a, b))).max()))  # type: ignore[arg-type]
    if count > 1 and factors:
        laws.need(FIELD)
    constant = numbers.product(a.numbers, b.numbers, combine, count)
    return Term(constant, over, factors, tuple(index for index in summed if index not in gone))


def fused(term: Term, outer: Index, inner: Index, both: Index) -> Term | None:
    """With one index in place of two, if they only ever count together."""
    factors = []
    for factor in term.factors:
        slots = []
        for at in factor.at:
            strides = dict(at.steps)
            slow, fast = strides.pop(outer, 0), strides.pop(inner, 0)
            if slow != times(fast, inner.size):
                return None
            steps = affine([*strides.items(), (both, fast)]).steps
            slots.append(at._replace(steps=steps))
        factors.append(factor._replace(at=tuple(slots)))
    if outer not in term.over and inner not in term.over:
        return term._replace(factors=tuple(factors))
    if isinstance(both.size, Size):
        return None
    others = tuple(index for index in term.over if index not in (outer, inner))
    apart, together = shape_of((*others, outer, inner)), shape_of((*others, both))
    allow(together, term.numbers)
    constant = term.numbers_over((*others, outer, inner))
    constant = constant.moved(lambda x: np.broadcast_to(x, apart).reshape(together))
    return Term(constant, (*others, both), tuple(factors), term.summed)


def _with_fewest_sums(term: Term) -> Term:
    for at in (at for factor in term.factors for at in factor.at if len(at.steps) > 1):
        for outer, inner in permutations([i for i in at.indices if i in term.summed], 2):
            both = fresh(size_of((outer, inner)))
            if joined := fused(term, outer, inner, both):
                rest = (index for index in term.summed if index not in (outer, inner))
                return _with_fewest_sums(joined._replace(summed=(*rest, both)))
    return term


def _with_powers(laws: Laws, factors: Sequence[Factor]) -> tuple[Factor, ...]:
    found: dict[Hashable, Factor] = {}
    for factor in factors:
        if (other := found.get(key := (factor.atom, factor.at))) is not None:
            if not all(each.power > 0 and each.power.denominator == 1 for each in (factor, other)):
                laws.need(FIELD)
            factor = factor._replace(power=factor.power + other.power)
            if not factor.power and not factor.is_within:
                raise Beyond
        found[key] = factor
    return tuple(factor for factor in found.values() if factor.power)


def _canonical(laws: Laws, term: Term) -> Term | None:
    """None if it is absent everywhere."""
    laws.spend(term.numbers.values.size // 8)
    if any(at.is_outside(size) for factor in term.factors for at, size in factor.slots):
        return None
    if len(term.factors) > 1:
        term = term._replace(factors=_with_powers(laws, term.factors))
    if term.summed:
        term = multiplied(laws, term, Term(ONE))
        used = term.indices
        if idle := [index for index in term.summed if index not in used]:
            laws.need(FIELD)
            term = term._replace(summed=tuple(index for index in term.summed if index in used))
            return _canonical(laws, multiplied(laws, term, size_term(size_of(idle))))
        term = _with_fewest_sums(term)
    values = term.numbers.values
    if not (values.flat[0] or values.any()):
        return None
    if term.numbers.is_within():
        laws.need(FIELD)
        return None

    def step_key(step: tuple[Index, Extent]) -> tuple[int, ...]:
        index, stride = step
        return 0 if index in term.summed else index.id, static(stride) or 0, static(index.size) or 0

    def factor_key(factor: Factor) -> Any:
        places = [(at.offset, sorted(map(step_key, at.steps))) for at in factor.at]
        return factor.atom.serial, factor.power, places

    factors = tuple(sorted(term.factors, key=factor_key)) if term.factors[1:] else term.factors
    if not term.summed:
        return term._replace(factors=factors)
    steps = (step for each in factors for at in each.at for step in sorted(at.steps, key=step_key))
    order = dict.fromkeys(index for index, _ in steps if index in term.summed)
    names = {index: Index(-1 - rank, index.size) for rank, index in enumerate(order)}
    return _renamed(Term(term.numbers, term.over, factors, tuple(names.values())), names)


def normal(laws: Laws, terms: Iterable[Term]) -> Terms:
    """Like terms are merged. Those that are alike have equal `factors`."""
    found: dict[Hashable, Term] = {}
    for term in filter(None, (_canonical(laws, each) for each in terms)):
        if (other := found.pop(term.factors, None)) is not None:
            term = added(laws, term, other)
        if other is None or not term.numbers.is_within():
            found[term.factors] = term
    return tuple(found.values())


def added(laws: Laws, a: Term, b: Term) -> Term:
    """Two terms with the same factors. Infinities of opposite sign would not add up so."""
    over = tuple(dict.fromkeys(a.over + b.over))
    allow(shape_of(over), a.numbers, b.numbers)
    left, right = a.numbers_over(over), b.numbers_over(over)
    constant = numbers.total(left, right)
    if numbers.overlap(left, right):
        is_plain = min(left.least, right.least) >= 0 or (not a.factors and constant.values.all())
        laws.need(FIELD[:1] if is_plain else FIELD)
    return a._replace(numbers=constant, over=over)


def mapped(laws: Laws, terms: Terms, mapping: Mapping[Index, Affine]) -> Terms:
    return normal(laws, (substituted(term, mapping) for term in terms))


def instance(term: Term, factor: Factor) -> tuple[Term, list[Term]]:
    """What an atom's only argument is where `factor` reads it, and the rest of that factor's term.

    The two sum over different indices.
    """
    atom, at = factor.atom, term.factors.index(factor)
    term = opened(term)
    for slot, axis in enumerate(atom.axes):
        index = term.factors[at].at[slot].lone
        if axis[1:] and index in term.summed and index and index.size == size_of(axis):
            digits = tuple(fresh(each.size) for each in axis)
            summed = (*(each for each in term.summed if each != index), *digits)
            term = substituted(term, {index: position(digits)})._replace(summed=summed)
    mapping: dict[Index, Affine] = {}
    for axis, place in zip(atom.axes, term.factors[at].at):
        mapping |= _by_digit(axis, place)
    rest = term._replace(factors=term.factors[:at] + term.factors[at + 1 :])
    return rest, [substituted(opened(each), mapping) for each in atom.arguments[0]]


def _by_digit(axis: Axis, at: Affine) -> dict[Index, Affine]:
    """The value of each digit at a position, if no digit carries into another."""
    if len(axis) < 2:
        return {axis[0] if axis else fresh(1): at}
    if digits := at.digits(size_of(axis)):
        pending, found = list(digits), {}
        for index in axis:
            end = next(
                (n for n in range(len(pending) + 1) if size_of(pending[:n]) == index.size), 0
            )
            found[index], pending = position(tuple(pending[:end])), pending[end:]
        if not pending:
            return found
    if at.is_stretched:
        raise Beyond
    found, steps, offset = {}, [(index, number(stride)) for index, stride in at.steps], at.offset
    for rank, index in enumerate(axis):
        place = number(size_of(axis[rank + 1 :]))
        whole = [(each, stride // place) for each, stride in steps if not stride % place]
        found[index] = affine(whole, offset // place)
        steps, offset = [step for step in steps if step[1] % place], offset % place
        if not affine(steps, offset).is_within(place):
            raise Beyond
    return found
