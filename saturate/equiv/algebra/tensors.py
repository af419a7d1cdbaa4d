"""What stands for a value while a program runs on symbols, and the record of each op that ran."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from saturate.equiv.algebra.indices import Axis, Extent, new_axis, next_serial, size_of
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.terms import Atom, Factor, Terms, reading
from saturate.ir.core import Op
from saturate.ir.types import tensor
from saturate.ops import dtypes
from saturate.ops.dimensions import exact_quotient, static_shape
from saturate.ops.facts import Fact
from saturate.ops.primitives.site import MAX_RANK


class Applied(NamedTuple):
    """How a tensor was made of another, element by element."""

    function: tuple[Hashable, ...]
    """A name, and any parameters."""
    operand: Tensor
    again: Callable[[Tensor], Tensor]
    rises: bool = False
    bounds: tuple[Numbers | None, Numbers | None] = (None, None)
    """Of a clamp."""


class Items(NamedTuple):
    """What is known of a tensor list: the tensor whose rows it holds, or its elements."""

    rows: Tensor | None = None
    elements: tuple[Tensor | None, ...] | None = None


@dataclass(eq=False, repr=False)
class Tensor:
    dtype: str
    axes: tuple[Axis, ...]
    terms: Terms
    applied: Applied | None = None
    items: Items | None = None
    named: Tensor | None = None
    """The same as one atom, once something has needed that. Later sums then stay short."""
    pinned: Atom | None = None
    reshaped: Tensor | None = None
    """What it is a Reshape of."""

    @classmethod
    def of(cls, atom: Atom, dtype: str) -> Tensor:
        axes = tuple(map(new_axis, atom.dims))
        return cls(dtype, axes, (reading(atom, axes),))

    @cached_property
    def dims(self) -> tuple[Extent, ...]:
        return tuple(map(size_of, self.axes))

    @property
    def is_constant(self) -> bool:
        return not any(term.factors for term in self.terms)

    @property
    def is_total(self) -> bool:
        return any(term.is_total for term in self.terms)

    @property
    def scalar(self) -> Numbers | None:
        """The number that all elements are."""
        if not self.terms:
            return Numbers.exactly(0)
        return self.terms[0].numbers if self.is_constant and not self.terms[0].over else None

    @property
    def factor(self) -> Factor | None:
        """If it only reads an atom."""
        if len(self.terms) != 1 or (term := self.terms[0]).over or term.summed:
            return None
        is_plain = len(term.factors) == 1 and term.factors[0].power == 1 and term.numbers.is_mask
        return term.factors[0] if is_plain else None

    def with_axes(self, axes: Iterable[Axis]) -> Tensor:
        return Tensor(self.dtype, tuple(axes), self.terms)

    def with_terms(self, terms: Terms) -> Tensor:
        return Tensor(self.dtype, self.axes, terms)


class Blob(NamedTuple):
    """A value that cannot be indexed: it is empty, or its rank is unknown."""

    atom: Atom
    dtype: str


Datum = Tensor | Numbers | Fact | Blob
"""A `Fact` is a shape, or a part of one, whose elements are dynamic sizes."""


def fact_of(datum: Datum) -> Fact:
    """With the values of a constant only if they may be axes or sizes."""
    if isinstance(datum, Numbers):
        dtype = dtypes.from_numpy(datum.values.dtype)
        is_index = dtype in ("i32", "i64") and datum.values.size <= MAX_RANK
        return Fact.of(datum.values) if is_index else Fact(tensor(dtype, datum.values.shape))
    if isinstance(datum, Tensor):
        return Fact(tensor(datum.dtype, static_shape(datum.dims)), dims=datum.dims)
    return Fact(tensor(datum.dtype, None)) if isinstance(datum, Blob) else datum


def is_empty(fact: Fact) -> bool:
    return 0 in (fact.type.shape or ())


class Piece(NamedTuple):
    """One of the equal pieces of an atom that were cut in one way."""

    atom: Atom
    pieces: int
    cut: Hashable
    start: tuple[int, ...]

    @classmethod
    def of(cls, factor: Factor) -> Piece | None:
        """None unless it reads a block, or every so many elements, along each axis."""
        count = 1
        for at, size in factor.slots:
            part, moved = size_of(at.indices), at._replace(offset=0)
            if (at.is_stretched and at.lone) or at.digits(size) is not None:
                continue
            pieces = exact_quotient(size, part)
            if not (isinstance(pieces, int) and isinstance(part, int) and at.is_within(size)):
                return None
            is_block = moved.digits(part) is not None and not at.offset % part
            if not is_block and [stride for _, stride in at.steps] != [pieces]:
                return None
            count *= pieces
        if len(factor.indices) < sum(len(at.steps) for at in factor.at):
            return None
        cut = tuple(at._replace(offset=0).span() for at in factor.at)
        return cls(factor.atom, count, cut, tuple(at.offset for at in factor.at))


class Unprovable(Exception):
    """The program has an op that may change something, or that cannot be run on symbols."""


@dataclass(eq=False)
class Guard:
    """A branch or a loop. That of a loop gets its key when the loop has been understood."""

    key: Hashable = None


@dataclass(eq=False, repr=False)
class Step:
    """One op that ran."""

    op: Op
    sources: tuple[Step, ...] = ()
    guards: tuple[Guard, ...] = ()
    results: list[Datum] = field(default_factory=list)
    needs: set[tuple[Hashable, str]] = field(default_factory=set)
    """What must hold of atoms for it to succeed, and to give a number."""
    equal_sizes: list[tuple[Extent, Extent]] = field(default_factory=list)
    """Those that it needs to be equal, and that are not known to be."""
    serial: int = field(default_factory=next_serial)


class Held(NamedTuple):
    datum: Datum
    step: Step
