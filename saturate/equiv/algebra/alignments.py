"""The ways to lay the indices of a new atom over those of an old one, or over a piece of it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain, islice, permutations, product
from typing import NamedTuple

from saturate.equiv.algebra.indices import (
    Affine,
    Axis,
    Extent,
    Index,
    affine,
    fresh,
    new_axis,
    positions,
    refinement,
    size_of,
    split,
)
from saturate.ops.dimensions import exact_quotient

_MAX_ORDERS = 24
_MAX_PIECES = 32

Anchors = Mapping[Index, frozenset[Hashable]]
"""For each index, the axes of inputs and functions along which it runs."""


class Indices(NamedTuple):
    free: Axis
    reduced: Axis
    anchors: Anchors


class Alignment(NamedTuple):
    """Both sides' indices in terms of common digits."""

    ours: Mapping[Index, Axis]
    theirs: Mapping[Index, Affine]


def by_axis(ours: Sequence[Axis], theirs: Sequence[Axis]) -> Iterator[Alignment]:
    return filter(None, [_common_digits(list(zip(ours, theirs)))])


def in_any_order(ours: Indices, theirs: Indices, is_thorough: bool) -> Iterator[Alignment]:
    """Indices with the same anchors go together. Where those differ, the order decides."""
    ways: list[list[tuple[Axis, Axis]]] = []
    for own, other in ((ours.free, theirs.free), (ours.reduced, theirs.reduced)):
        left, right = _by_anchors(own, ours.anchors), _by_anchors(other, theirs.anchors)
        if left.keys() == right.keys():
            ways += (_orders(left[key], right[key]) for key in left)
        else:
            ways.append(_orders(own, other)[: None if is_thorough else 1])
    return filter(None, map(_common_digits, islice(product(*ways), _MAX_ORDERS)))


def over_pieces(ours: Indices, theirs: Indices) -> Iterator[Alignment]:
    """Ours as one of several equal pieces of theirs, such as one head of an attention."""
    count = exact_quotient(size_of(theirs.free), size_of(ours.free))
    if not isinstance(count, int) or not 1 < count <= _MAX_PIECES:
        return
    for at, index in enumerate(theirs.free):
        if isinstance(index.size, int) and not index.size % count:
            rest = new_axis(size := index.size // count)
            anchors = {
                **theirs.anchors,
                **dict.fromkeys(rest, theirs.anchors.get(index, frozenset())),
            }
            fewer = Indices(
                (*theirs.free[:at], *rest, *theirs.free[at + 1 :]), theirs.reduced, anchors
            )
            strides = dict.fromkeys([(1, size), (count, 1)][: 1 + len(rest)])
            for found, (stride, step), piece in product(
                in_any_order(ours, fewer, False), strides, range(count)
            ):
                place = affine([(each, stride) for each in rest], piece * step)
                yield found._replace(
                    theirs={**found.theirs, index: place.substituted(found.theirs)}
                )


def _by_anchors(indices: Axis, anchors: Anchors) -> dict[Hashable, Axis]:
    groups: dict[Hashable, Axis] = {}
    for index in indices:
        key = anchors.get(index) or None
        groups[key] = (*groups.get(key, ()), index)
    return groups


def _orders(ours: Axis, theirs: Axis) -> list[tuple[Axis, Axis]]:
    """The ways to lay two lists of indices side by side, the given one first."""
    if size_of(ours) != size_of(theirs):
        return []
    pairs = [(order, theirs) for order in islice(permutations(ours), _MAX_ORDERS)]
    if len(theirs) > len(ours):
        pairs += ((ours, order) for order in islice(permutations(theirs), 1, _MAX_ORDERS))
    return [pair for pair in pairs if _sizes(pair) is not None]


def _sizes(pair: tuple[Axis, Axis]) -> list[Extent] | None:
    return refinement(*([index.size for index in each] for each in pair))


def _common_digits(pairs: Sequence[tuple[Axis, Axis]]) -> Alignment | None:
    ours: dict[Index, Axis] = {}
    theirs: dict[Index, Axis] = {}
    for pair in pairs:
        if (sizes := _sizes(pair)) is None:
            return None
        digits = list(map(fresh, sizes))
        ours |= split(pair[0], digits)
        theirs |= split(pair[1], digits)
    return Alignment(ours, positions(theirs))


def unchanged(axes: Sequence[Axis]) -> Alignment:
    same: dict[Index, Axis] = {index: (index,) for index in chain(*axes)}
    return Alignment(same, positions(same))
