"""Indices, affine functions of them, and the sizes over which they range."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from saturate.equiv.algebra.laws import Beyond
from saturate.ops.dimensions import Dim, Size, exact_quotient, product, times, total
from saturate.ops.primitives import Array

Extent = int | Size
_serials = count(1)


class Index(NamedTuple):
    id: int
    """Negative for one that its term sums over."""
    size: Extent


Axis = tuple[Index, ...]
"""The digits of a position along an axis, the slowest first. An axis of size 1 has none."""


def next_serial() -> int:
    return next(_serials)


def fresh(size: Extent) -> Index:
    return Index(next(_serials), size)


def new_axis(size: Extent) -> Axis:
    return () if size == 1 else (fresh(size),)


def known(dim: Dim) -> Extent:
    if dim is None:
        raise Beyond
    return dim


def number(dim: Dim) -> int:
    if not isinstance(dim, int):
        raise Beyond
    return dim


def size_of(axis: Iterable[Index]) -> Extent:
    return known(product(index.size for index in axis))


def shape_of(indices: Iterable[Index]) -> tuple[int, ...]:
    return tuple(number(index.size) for index in indices)


class Affine(NamedTuple):
    """A position: `offset` plus each index times its stride."""

    steps: tuple[tuple[Index, Extent], ...] = ()
    offset: int = 0
    is_stretched: bool = False
    """The axis may turn out to have size 1, and is then read at 0, as in broadcasting."""

    @property
    def indices(self) -> Axis:
        return tuple(index for index, _ in self.steps)

    @property
    def lone(self) -> Index | None:
        """If it is no more than an index."""
        is_lone = len(self.steps) == 1 and self.steps[0][1] == 1 and not self.offset
        return self.steps[0][0] if is_lone else None

    def span(self) -> tuple[int, int] | None:
        """Its least and greatest value, unless a size is dynamic."""
        low = high = self.offset
        for index, stride in self.steps:
            if not (isinstance(index.size, int) and isinstance(stride, int)):
                return None
            reach = (index.size - 1) * stride
            low, high = low + min(reach, 0), high + max(reach, 0)
        return low, high

    def digits(self, size: Extent) -> Axis | None:
        """Its indices, if they count through an axis of this size once, in order."""
        if self.offset or self.is_stretched:
            return None
        by_stride, found = {stride: index for index, stride in self.steps}, list[Index]()
        place: Dim = 1
        while place is not None and place in by_stride:
            found.insert(0, by_stride.pop(place))
            place = times(place, found[0].size)
        return tuple(found) if place == size and len(found) == len(self.steps) else None

    def is_within(self, size: Extent) -> bool:
        if self.is_stretched or self.digits(size) is not None:
            return True
        span = self.span()
        return span is not None and isinstance(size, int) and span[0] >= 0 and span[1] < size

    def is_outside(self, size: Extent) -> bool:
        span = None if self.is_stretched else self.span()
        return span is not None and (span[1] < 0 or (isinstance(size, int) and span[0] >= size))

    def leaves_with(self, index: Index, size: Extent) -> bool:
        """Whether it leaves an axis of this size whenever `index` leaves its own range."""
        if self.steps != ((index, 1),) or self.offset > 0 or self.is_stretched:
            return False
        if isinstance(size, int) and isinstance(index.size, int):
            return index.size + self.offset >= size
        return any(index.size == total((size, extra - self.offset)) for extra in range(_MARGIN))

    def substituted(self, mapping: Mapping[Index, Affine]) -> Affine:
        if not any(index in mapping for index, _ in self.steps):
            return self
        if (lone := self.lone) and not self.is_stretched:
            return mapping[lone]
        steps, offset = list[tuple[Index, Extent]](), self.offset
        for index, stride in self.steps:
            inner = mapping.get(index, Affine(((index, 1),)))
            if inner.is_stretched and not lone:
                raise Beyond
            steps += ((each, known(times(stride, step))) for each, step in inner.steps)
            offset += number(times(stride, inner.offset))
        return affine(steps, offset)._replace(is_stretched=self.is_stretched)

    def grid(self, over: Sequence[Index]) -> Array:
        """Its values, shaped to broadcast over these indices."""
        values = np.full((1,) * len(over), self.offset)
        for index, stride in self.steps:
            shape = [-1 if each == index else 1 for each in over]
            values = values + number(stride) * np.arange(number(index.size)).reshape(shape)
        return values


_MARGIN = 16  # the most padding after a dynamic axis that is looked for


def affine(steps: Iterable[tuple[Index, Extent]], offset: int = 0) -> Affine:
    strides: dict[Index, Extent] = {}
    for index, stride in steps:
        strides[index] = known(total((strides[index], stride))) if index in strides else stride
    kept = (step for step in strides.items() if step[1] and step[0].size != 1)
    return Affine(tuple(sorted(kept, key=lambda step: step[0].id)), offset)


def position(axis: Axis) -> Affine:
    if len(axis) == 1:
        return Affine(((axis[0], 1),))
    return affine((index, size_of(axis[at + 1 :])) for at, index in enumerate(axis))


def refinement(a: Sequence[Extent], b: Sequence[Extent]) -> list[Extent] | None:
    """The fewest digits of which both lists of sizes are groups, if there are such."""
    left, right, found = [*reversed(a)], [*reversed(b)], list[Extent]()
    while left and right:
        if exact_quotient(left[-1], right[-1]) is None:
            left, right = right, left
        if (rest := exact_quotient(left[-1], right[-1])) is None:
            return None
        found.append(right.pop())
        left[-1:] = [] if rest == 1 else [rest]
    return None if left or right else found


def grouped(digits: Sequence[Index], sizes: Iterable[Extent]) -> list[Axis]:
    """Consecutive digits for each of the sizes, which they refine."""
    axes, start = [], 0
    for size in sizes:
        end = start
        while size_of(digits[start:end]) != size:
            end += 1
        axes.append(tuple(digits[start:end]))
        start = end
    return axes


def split(indices: Sequence[Index], digits: Sequence[Index]) -> dict[Index, Axis]:
    return dict(zip(indices, grouped(digits, (index.size for index in indices))))


def positions(axes: Mapping[Index, Axis]) -> dict[Index, Affine]:
    return {index: position(axis) for index, axis in axes.items()}
