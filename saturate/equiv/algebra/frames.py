"""Compares sums whose terms index the same atoms in different ways.

Where positions differ, they move into the constants: each term is scattered into one array with an
axis for that position. A dilated filter then equals one with zeros in it, and a product with a
concatenation equals the sum of two products.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from saturate.equiv.algebra.indices import Affine, Axis, Extent, Index, fresh, position, shape_of
from saturate.equiv.algebra.laws import FIELD, Beyond, Laws
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.terms import Term, Terms, added, allow, multiplied
from saturate.ops.primitives import Array

Pair = tuple[Term | None, Term | None]


class _Slot(NamedTuple):
    """A position that moves into the constants."""

    axis: Index
    first: int
    moving: list[Affine]
    """For each term, the part that does."""


def in_common_frames(laws: Laws, ours: Terms, theirs: Terms) -> Iterator[Pair]:
    """The sums are equal if the constants of each pair are."""
    groups: dict[Hashable, tuple[list[Term], list[Term]]] = {}
    for side, terms in enumerate((ours, theirs)):
        for term in terms:
            key = tuple((f.atom, f.power, *map(_dynamic_part, f.at)) for f in term.factors)
            groups.setdefault(key, ([], []))[side].append(_masked(laws, term))
    for left, right in groups.values():
        framed = _in_one_frame(laws, left + right)
        first, second = (
            reduce(partial(added, laws), side) if side else None
            for side in (framed[: len(left)], framed[len(left) :])
        )
        yield first, second


def _is_static(step: tuple[Index, Extent]) -> bool:
    return isinstance(step[0].size, int) and isinstance(step[1], int)


def _dynamic_part(at: Affine) -> Hashable:
    return at if at.is_stretched else tuple(step for step in at.steps if not _is_static(step))


def _masked(laws: Laws, term: Term) -> Term:
    """Zero where a factor is absent, since there the constant could be anything."""
    for at, size in [slot for factor in term.factors for slot in factor.slots]:
        if len(at.steps) == 1 and isinstance(size, int) and at.span() and not at.is_within(size):
            places = at.grid(at.indices)
            mask = Term(Numbers((places >= 0) & (places < size)), at.indices)
            term = multiplied(laws, term, mask)
    return term


def _in_one_frame(laws: Laws, terms: Sequence[Term]) -> list[Term]:
    columns = list(zip(*([at for f in term.factors for at in f.at] for term in terms)))
    sizes = [size for factor in terms[0].factors for size in factor.atom.dims]
    summed = {index for term in terms for index in term.summed if isinstance(index.size, int)}
    used = [{index for at in column for index in at.indices} & summed for column in columns]
    chosen = {n for n, column in enumerate(columns) if len(set(column)) > 1}
    loose = set[Index]()
    while more := set[Index]().union(*(used[n] for n in chosen)) - loose:
        loose |= more
        chosen |= {n for n in range(len(columns)) if used[n] & loose}
    slots = [_slot(columns[n], sizes[n], loose) for n in sorted(chosen)]
    moving = (index for slot in slots for at in slot.moving for index in at.indices)
    everywhere = dict.fromkeys([*(index for term in terms for index in term.over), *moving])
    kept = tuple(index for index in everywhere if index not in loose)
    return [_scattered(laws, term, kept, slots, n) for n, term in enumerate(terms) if slots] or [
        *terms
    ]


def _slot(column: Sequence[Affine], size: Extent, loose: set[Index]) -> _Slot:
    if column[0].is_stretched:
        raise Beyond
    leads = {tuple(step for step in at.steps if step[0] not in loose) for at in column}
    stay = {step for lead in leads for step in lead if len(leads) == 1 or not _is_static(step)}
    moving = [Affine(tuple(s for s in at.steps if s not in stay), at.offset) for at in column]
    spans = [span for at in moving if (span := at.span())]
    if len(spans) < len(moving):
        raise Beyond
    low, high = min(span[0] for span in spans), max(span[1] for span in spans)
    if not stay and isinstance(size, int):
        low, high = max(low, 0), min(high, size - 1)
    return _Slot(fresh(high - low + 1), low, moving)


def _scattered(laws: Laws, term: Term, kept: Axis, slots: Sequence[_Slot], number: int) -> Term:
    own = (index for slot in slots for index in slot.moving[number].indices)
    grid = tuple(dict.fromkeys([*kept, *term.over, *own]))
    over = (*kept, *(slot.axis for slot in slots))
    allow(shape_of(grid), term.numbers)
    allow(shape_of(over), term.numbers)
    laws.spend(4 * math.prod(shape_of(grid)) + math.prod(shape_of(over)))
    places = [position((index,)).grid(grid) for index in kept]
    places += (slot.moving[number].grid(grid) - slot.first for slot in slots)
    is_in, flat = np.ones(shape_of(grid), bool), np.zeros((), np.int64)
    for place, size in zip(places, shape_of(over)):
        is_in &= (place >= 0) & (place < size)
        flat = flat * size + place
    targets = np.broadcast_to(flat, is_in.shape)[is_in]

    def scatter(x: Array) -> Array:
        result = np.zeros(shape_of(over), x.dtype)
        np.add.at(result.reshape(-1), targets, np.broadcast_to(x, is_in.shape)[is_in])
        return result

    constant = term.numbers_over(grid)
    if scatter(np.asarray(constant.values != 0, np.int32)).max() > 1:
        laws.need(FIELD)
        recipe, slack = hash(("+", constant.recipe)), constant.slack + constant.unit
        constant = replace(
            constant, values=constant.reals, scale=constant.magnitudes, recipe=recipe, slack=slack
        )
    return Term(constant.moved(scatter), over, term.factors)
