"""Terms by size, with one for each value that they take on a sample."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from saturate.authoring.discover.terms import Sample, Term, applied, value_of
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.types import tensor
from saturate.ops.definition import InferenceError
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array, KernelError
from saturate.ops.traits import TRAITS
from saturate.rewrite.definitions import standard_ops

_Groups = dict[tuple[int, ...], list[Term]]
_IRRATIONAL = 0.7390851332151607  # keeps round numbers from the edges of the rounding below


class Maker(NamedTuple):
    """An op, with the operands that are the same in each use of it."""

    op: str
    arity: int
    fixed: tuple[Term, ...] = ()
    attrs: Attrs = NO_ATTRS
    dtype: str = ""
    """Of its result, if the operands do not tell."""

    def result_on(self, dtype: str) -> str | None:
        """None if it does not take operands that all have this dtype."""
        return result_dtype(self, (dtype,) * self.arity)


def fingerprint(x: Array) -> Hashable:
    """The same for floats that would be equal as real numbers."""
    if x.dtype.kind != "f":
        return x.dtype.kind, x.shape, x.tobytes()
    with np.errstate(all="ignore"):
        fractions, exponents = np.frexp(np.where(np.abs(x) < 1e-9, 0, x) * _IRRATIONAL)
    return x.shape, np.nan_to_num(fractions.round(5), nan=2).tobytes(), exponents.tobytes()


@cache
def result_dtype(maker: Maker, operands: tuple[str, ...]) -> str | None:
    ops = standard_ops()
    facts = tuple(Fact(tensor(dtype, None)) for dtype in operands)
    stated = (maker.dtype,) if maker.dtype else None
    try:
        return ops.infer(maker.op, ops.with_defaults(maker.op, maker.attrs), facts, None, stated)[
            0
        ].type.dtype
    except InferenceError:
        return None


class Bank:
    def __init__(self, leaves: Sequence[Term], makers: Sequence[Maker], sample: Sample) -> None:
        self._makers, self._sample = makers, sample
        self._values: dict[Term, Array] = {}
        self._firsts: dict[Hashable, Term] = {}
        self._by_size: list[list[Term]] = [[]]
        for leaf in leaves:
            self._add(leaf, value_of(leaf, sample, is_wide=True))

    def first_with(self, dtype: str, value: Array) -> Term | None:
        return self._firsts.get((dtype, fingerprint(value)))

    def grow(self, uses: Mapping[Term, range] = {}) -> Iterator[tuple[Term, Term]]:
        """Each term of one op more than before, with the first that has its value.

        `uses` says how often some leaves may occur in it.
        """
        self._by_size.append([])
        for term in self._terms(len(self._by_size) - 2, uses):
            operands = [
                self._values[arg] if arg in self._values else value_of(arg, self._sample, True)
                for arg in term.args
            ]
            with suppress(KernelError):
                yield term, self._add(term, applied(term, operands, is_wide=True))

    def _add(self, term: Term, value: Array) -> Term:
        first = self._firsts.setdefault((term.dtype, fingerprint(value)), term)
        if first is term:
            self._values[term] = value
            self._by_size[-1].append(term)
        return first

    def _terms(self, below: int, uses: Mapping[Term, range]) -> Iterator[Term]:
        groups = [_by_uses(terms, list(uses)) for terms in self._by_size[: below + 1]]
        for maker in self._makers:
            for chosen in _choices(groups, maker, below):
                counts = map(sum, zip(*(key for _, key in chosen)))
                if not all(n in allowed for n, allowed in zip(counts, uses.values())):
                    continue
                if uses and not any(any(key) for _, key in chosen):
                    continue
                lists = [enumerate(groups[size][key]) for size, key in chosen]
                is_sorted = _commutes(maker) and len(set(chosen)) == 1
                for numbered in product(*lists):
                    if is_sorted and numbered[0][0] > numbered[-1][0]:
                        continue
                    args = (*(arg for _, arg in numbered), *maker.fixed)
                    if dtype := result_dtype(maker, tuple(arg.dtype for arg in args)):
                        yield Term(maker.op, dtype, args, attrs=maker.attrs)


def _by_uses(terms: Sequence[Term], leaves: Sequence[Term]) -> _Groups:
    groups: _Groups = {}
    for term in terms:
        groups.setdefault(tuple(map(list(term.walk()).count, leaves)), []).append(term)
    return groups


def _commutes(maker: Maker) -> bool:
    return maker.op in TRAITS["commutative"] or maker.op == "tf.AddN"


def _choices(
    groups: Sequence[_Groups], maker: Maker, below: int
) -> Iterator[Sequence[tuple[int, tuple[int, ...]]]]:
    """For each operand a size and a group of that size, such that the sizes add up to `below`."""
    for sizes in product(range(below + 1), repeat=maker.arity):
        if sum(sizes) == below:
            for chosen in product(*([(size, key) for key in groups[size]] for size in sizes)):
                if not _commutes(maker) or list(chosen) == sorted(chosen):
                    yield chosen
