"""The cut points: every atom of both programs, each made once.

The second program gets an atom of the first if their arguments match under some change of layout.
What lies before it is then never looked at again, so the work grows with a model's length.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np

from saturate.equiv.algebra import alignments
from saturate.equiv.algebra.alignments import Alignment, Anchors, Indices
from saturate.equiv.algebra.indices import (
    Axis,
    Index,
    new_axis,
    next_serial,
    positions,
)
from saturate.equiv.algebra.laws import FIELD, ROUNDING, Beyond, Exhausted, Laws
from saturate.equiv.algebra.matching import Match, Ratios, match, match_deeply
from saturate.equiv.algebra.numbers import ONE, Gap, Numbers
from saturate.equiv.algebra.tensors import Blob, Datum, Piece, Step, Tensor, fact_of, is_empty
from saturate.equiv.algebra.terms import (
    NAMED,
    PINNED,
    Atom,
    Factor,
    Sign,
    Term,
    Terms,
    atoms_in,
    is_size,
    mapped,
    sign_of,
)
from saturate.ops import dtypes
from saturate.ops.dimensions import Dims, Size
from saturate.ops.facts import Constant, Fact
from saturate.ops.primitives.operands import kind_of, widened

FIRST, SECOND = 0, 1
_MAX_STRAYS = 4
_MOST_WORK, _LEAST_WORK = 2**27, 2**21  # elements

_Found = tuple[Atom, Alignment, Numbers]


class Request(NamedTuple):
    """For a function of sums that have the same indices."""

    function: Hashable
    arguments: tuple[Terms, ...]
    axes: tuple[Axis, ...]
    reduced: Axis = ()
    ratios: Ratios = Ratios()
    commutes: bool = False
    sign: Sign = Sign.ANY
    is_peak: bool = False


class Case:
    """What conditions are taken to be, in the order that they are met. The later ones are false."""

    def __init__(self, first: Sequence[bool] = ()) -> None:
        self._first = iter(first)
        self.truths: dict[Hashable, bool] = {}

    def truth_of(self, condition: Hashable) -> bool:
        if condition not in self.truths:
            self.truths[condition] = next(self._first, False)
        return self.truths[condition]

    def following(self) -> Case | None:
        """In an order that leaves none out."""
        truths = list(self.truths.values())
        falses = [at for at, truth in enumerate(truths) if not truth]
        return Case([*truths[: falses[-1]], True]) if falses else None


class Cuts:
    def __init__(self, laws: Laws, step: Step, case: Case | None = None) -> None:
        self.laws, self.side, self.step, self.case = laws, FIRST, step, case
        self.askers: dict[Atom, dict[int, Step]] = {}
        """The first step of each side that asked for it."""
        self.gaps: list[Gap] = []
        self._work = _MOST_WORK
        self._opaque: dict[Hashable, Atom] = {}
        self._unranked: set[Atom] = set()
        self._sizes: dict[Hashable, Size] = {}
        self._atoms: dict[Hashable, dict[frozenset[Atom], list[Atom]]] = {}
        self._supports: dict[Atom, frozenset[Atom]] = {}
        self._anchors: dict[Atom, Anchors] = {}

    def is_shared(self, atom: Atom) -> bool:
        return is_size(atom) or len(self.askers[atom]) > 1

    def need(self, factor: Factor, condition: str) -> None:
        """The step at hand needs this of all that `factor` reads: an atom, or a piece of one."""
        if not (piece := Piece.of(factor)):
            raise Beyond
        self.step.needs.add((piece if piece.pieces > 1 else factor.atom, condition))

    def size(self, key: Hashable) -> Size:
        """A dynamic size that only the same `key` gives."""
        return self._sizes.setdefault(key, Size.of_value(next_serial(), 0))

    def opaque(
        self,
        key: Hashable,
        dtype: str,
        dims: Dims | None,
        parts: Sequence[Hashable] = (),
        made_of: Sequence[Hashable] = (),
    ) -> Tensor | Blob:
        """The value that `key` and the identities of its `parts` stand for.

        `made_of` are further identities, which the key holds in a way of its own.
        """
        key = key, dtype, tuple(parts)
        if (atom := self._opaque.get(key)) is None:
            sizes = tuple(dim or self.size((key, axis)) for axis, dim in enumerate(dims or ()))
            atoms = tuple(part for part in (*parts, *made_of) if isinstance(part, Atom))
            atom = self._opaque[key] = Atom("opaque", sizes, parts=atoms)
            if dims is None or 0 in dims:
                self._unranked.add(atom)
        self._note(atom)
        return Blob(atom, dtype) if atom in self._unranked else Tensor.of(atom, dtype)

    def identity(self, datum: Datum) -> Hashable:
        """The same for two values only if they are equal."""
        if isinstance(datum, Blob | Fact):
            return datum.atom if isinstance(datum, Blob) else datum
        if isinstance(datum, Numbers) and not (datum.unit and datum.values.size):
            return Constant.from_array(datum.values)
        return self.pinned(self.tensor(datum))

    def tensor(self, datum: Datum) -> Tensor:
        if isinstance(datum, Tensor):
            return datum
        fact = fact_of(datum)
        if isinstance(datum, Blob) or is_empty(fact):
            raise Beyond
        if isinstance(datum, Numbers) and (found := self._constant(datum, fact.type.dtype)):
            return found
        key = Constant.from_array(datum.values) if isinstance(datum, Numbers) else datum
        return self.tensor(self.opaque(key, fact.type.dtype, fact.dims))

    def _constant(self, constant: Numbers, dtype: str) -> Tensor | None:
        """None unless its elements are real numbers."""
        shape = constant.values.shape
        if kind_of(constant.values) not in "biuf":
            return None
        first = tuple(slice(None) if stride else slice(1) for stride in constant.values.strides)
        constant = constant.moved(lambda x: widened(np.asarray(x[first])))
        if dtypes.is_float(dtype):
            if not np.isfinite(constant.values).all():
                return None
            if np.signbit(constant.values[constant.values == 0]).any():
                if not self.laws.grants(FIELD):
                    return None
                self.laws.need(FIELD)
        axes = tuple(map(new_axis, shape))
        values = constant.values
        varies = [_varies(np.moveaxis(values, axis, 0)) for axis in range(len(shape))]
        picks = tuple(slice(None) if each else 0 for each in varies)
        over = tuple(chain(*compress(axes, varies)))
        term = Term(constant.moved(lambda x: x[picks]), over)
        return Tensor(dtype, axes, (term,) if values.flat[0] or values.any() else ())

    def named(self, x: Tensor) -> Tensor:
        """The same as a multiple of one atom, in whatever layout that has."""
        if x.factor and x.factor.is_whole:
            return x
        if x.named is None:
            signs = (1, -1) if self.laws.grants(FIELD) else (1,) * self.laws.grants(ROUNDING)
            ratios = (
                Ratios((-1,) * (-1 in signs), signs, True) if dtypes.is_float(x.dtype) else Ratios()
            )
            request = Request(NAMED, (x.terms,), x.axes, ratios=ratios, sign=sign_of(x.terms))
            found, ratio = self.function(request, x.dtype)
            x.named = found.with_terms((found.terms[0]._replace(numbers=ratio),))
            x.named.named = x.named
        return x.named

    def pinned(self, x: Tensor) -> Atom:
        """The atom that has its elements, along its axes."""
        if x.pinned is None:
            request = Request(PINNED, (x.terms,), x.axes, sign=sign_of(x.terms))
            x.pinned = self._atom(request, (PINNED, x.dtype, x.dims))[0]
        return x.pinned

    def function(self, request: Request, dtype: str) -> tuple[Tensor, Numbers]:
        """An atom whose argument, times the number, is that of the request."""
        used = set[Index]().union(*(t.indices for terms in request.arguments for t in terms))
        slots = tuple((index,) for axis in request.axes for index in axis if index in used)
        atom, (ours, theirs), ratio = self._atom(
            request._replace(axes=slots), (request.function, dtype)
        )
        axes = (tuple(d for i in axis for d in ours.get(i, (i,))) for axis in request.axes)
        term = Term(ONE, (), (Factor(atom, tuple(theirs[index] for (index,) in atom.axes)),))
        return Tensor(dtype, tuple(axes), (term,)), ratio

    def _note(self, atom: Atom) -> None:
        self.askers.setdefault(atom, {}).setdefault(self.side, self.step)

    def _atom(self, request: Request, key: Hashable) -> _Found:
        self.laws.check_time()
        parts = tuple(atoms_in(chain(*request.arguments)))
        support = self.support(parts)
        anchors, table = self._anchors_of(request.arguments), self._atoms.setdefault(key, {})
        candidates = table.setdefault(support, [])
        strangers = chain(
            filter(self._is_worth_unfolding, candidates), self._strays(request, support, table)
        )
        found = self._find(request, anchors, candidates, False)
        if found := found or self._find_deeply(request, anchors, list(strangers)):
            return found
        dims = Tensor("", request.axes, ()).dims
        is_peak = request.is_peak or (bool(parts) and all(part.is_peak for part in parts))
        atom = Atom(request.function, dims, request.axes, request.reduced, request.arguments)
        atom.parts, atom.sign, atom.is_peak = parts, request.sign, is_peak
        self._anchors[atom] = anchors
        if atom.is_name:
            self._supports[atom] = support
        candidates.append(atom)
        self._note(atom)
        return atom, alignments.unchanged(request.axes), ONE

    def _find(
        self, request: Request, anchors: Anchors, candidates: Sequence[Atom], is_deep: bool
    ) -> _Found | None:
        for atom, alignment in self._tries(request, anchors, candidates, is_deep):
            if found := self._match(request, atom, alignment, is_deep):
                if found.gaps or found.ratio is not ONE:
                    self.laws.need(ROUNDING if found.ratio.least > 0 else FIELD)
                self._note(atom)
                self.gaps += found.gaps
                return atom, alignment, found.ratio
        return None

    def _find_deeply(
        self, request: Request, anchors: Anchors, candidates: Sequence[Atom]
    ) -> _Found | None:
        """Once the programs have parted, every later try is in vain. So each gets less work."""
        try:
            with self.laws.allowing(self._work):
                found = self._find(request, anchors, candidates, True)
        except Exhausted:
            self._work = max(self._work // 4, _LEAST_WORK)
            return None
        self._work = _MOST_WORK if found else self._work
        return found

    def support(self, atoms: Sequence[Atom]) -> frozenset[Atom]:
        """The atoms that are left when all names are unfolded, if nothing cancels."""
        own = (self._supports.get(atom, (atom,)) for atom in atoms if not is_size(atom))
        return frozenset[Atom]().union(*own)

    def _is_worth_unfolding(self, atom: Atom) -> bool:
        return self.laws.is_thorough or (self.side == SECOND and FIRST in self.askers[atom])

    def _strays(
        self, request: Request, support: frozenset[Atom], table: dict[frozenset[Atom], list[Atom]]
    ) -> Iterator[Atom]:
        """The oldest that only the first program has. Their supports may differ by what cancels."""
        is_due = self.side == SECOND and (request.function != NAMED or self.laws.is_thorough)
        if is_due and self.laws.grants(FIELD) and all(map(self.is_shared, support)):
            near = (atoms for other, atoms in table.items() if other < support or other > support)
            unmet = (atom for atom in chain(*near) if SECOND not in self.askers[atom])
            yield from islice(unmet, _MAX_STRAYS)

    def _anchors_of(self, arguments: Sequence[Terms]) -> Anchors:
        found: dict[Index, frozenset[Hashable]] = {}
        for factor in (factor for term in chain(*arguments) for factor in term.factors):
            atom = factor.atom
            for slot, at in enumerate(factor.at):
                own = frozenset[Hashable]([(atom, slot)])
                if atom.is_name:
                    inner = (self._anchors[atom].get(index, ()) for index in atom.axes[slot])
                    own = frozenset[Hashable]().union(*inner)
                found |= {index: found.get(index, own) | own for index in at.indices}
        return found

    def _tries(
        self, request: Request, anchors: Anchors, candidates: Sequence[Atom], is_deep: bool
    ) -> Iterator[tuple[Atom, Alignment]]:
        """Pieces come last: the first program may have an atom for just that piece."""
        ours = Indices(tuple(chain(*request.axes)), request.reduced, anchors)
        theirs = {
            x: Indices(tuple(chain(*x.axes)), x.reduced, self._anchors[x]) for x in candidates
        }
        if request.function == PINNED:
            yield from (
                (x, way) for x in theirs for way in alignments.by_axis(request.axes, x.axes)
            )
            return
        is_thorough = self.laws.is_thorough
        for atom, indices in theirs.items():
            yield from ((atom, way) for way in alignments.in_any_order(ours, indices, is_thorough))
        for atom, indices in theirs.items() if is_deep and is_thorough else ():
            if self.side == SECOND and FIRST in self.askers[atom]:
                yield from ((atom, way) for way in alignments.over_pieces(ours, indices))

    def _match(
        self, request: Request, atom: Atom, alignment: Alignment, is_deep: bool
    ) -> Match | None:
        laws = self.laws
        try:
            ours = [mapped(laws, terms, positions(alignment.ours)) for terms in request.arguments]
            theirs = [mapped(laws, terms, alignment.theirs) for terms in atom.arguments]
        except Beyond:
            return None
        for order in (ours, ours[::-1])[: 1 + request.commutes]:
            gaps, found = [], None
            for own, other in zip(order, theirs, strict=True):
                if is_deep:
                    found = match_deeply(laws, own, other, request.ratios, self.is_shared)
                else:
                    found = match(laws, own, other, request.ratios)
                if found is None:
                    break
                gaps += found.gaps
            if found:
                return found._replace(gaps=gaps)
        return None


def _varies(rows: np.ndarray) -> bool:
    return len(rows) > 1 and not ((rows[0] == rows[1]).all() and (rows[0] == rows).all())
