"""Proving two pure terms equal.

Elementwise terms are compared at one element, which settles them for every shape. Other terms
are spelled out element by element, if their shapes are static and small.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

import z3

from saturate.equiv.smt.elementwise import DIVISIONS
from saturate.equiv.smt.encoder import Encoder
from saturate.equiv.smt.scalars import Expr, Unsupported, literal
from saturate.equiv.smt.solver import Budget, tell_apart
from saturate.equiv.smt.tensors import Tensor
from saturate.ir.attributes import Attrs
from saturate.ops import dtypes, primitives
from saturate.ops.facts import Fact
from saturate.ops.gradients import UNSMOOTH, has_gradient
from saturate.ops.primitives import Array
from saturate.ops.table import InferenceError, OpTable
from saturate.topology import dependencies_first, reachable

_MAX_LISTED_VALUES = 64


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """A pure op's result, or with `op` None an arbitrary value. Terms compare by identity.

    A term whose fact holds a constant is that constant.
    """

    op: str | None
    attrs: Attrs
    operands: tuple[Term, ...]
    fact: Fact
    index: int = 0
    """Which result, of an op that has several."""
    results: int = 1

    @property
    def dtype(self) -> str:
        return self.fact.type.dtype

    @property
    def is_leaf(self) -> bool:
        return self.op is None or self.fact.constant is not None


def applied(
    ops: OpTable,
    assume: Collection[str],
    name: str,
    attrs: Attrs,
    operands: Sequence[Term],
    results: Sequence[Fact],
) -> list[Term]:
    """The results of an op, spelled out if it has a definition that holds under `assume`."""
    whole = [Term(name, attrs, tuple(operands), f, i, len(results)) for i, f in enumerate(results)]
    if name not in ops.definitions or primitives.has_kernel(name):
        return whole
    try:
        facts, dtypes = tuple(x.fact for x in operands), tuple(x.dtype for x in whole)
        composition = ops.compose(name, attrs, facts, dtypes)
    except InferenceError:
        return whole
    if not composition.assumed <= {*assume, "no_gradients"}:  # `_is_smooth` sees to those
        return whole
    parts = composition.run(
        operands, lambda part, used: applied(ops, assume, part.op, part.attrs, used, part.results)
    )
    return [part or own for part, own in zip(parts, whole)]


@dataclass(frozen=True)
class Counterexample:
    """Values of the leaves on which the terms differ; a scalar stands for every element.

    It is false, so that `if terms_equal(...)` passes only on a proof.
    """

    values: Mapping[Term, Array]

    def __bool__(self) -> bool:
        return False


Outcome = Literal[True] | Counterexample | None


def terms_equal(
    left: Term, right: Term, assume: Collection[str] = (), timeout: float = 1.0
) -> Outcome:
    """True if the terms have the same shape, value and gradient and fail on the same inputs; None
    if that is unknown. `no_nan` and `no_inf` are promises about the leaves and about `left`."""
    budget = Budget(timeout)
    outcome = OneElement(assume).compare(left, right, budget)
    outcome = AllElements(assume).compare(left, right, budget) if outcome is None else outcome
    has_same_gradient = "no_gradients" in assume or (_is_smooth(left) and _is_smooth(right))
    return None if outcome is True and not has_same_gradient else outcome


class AllElements:
    """One comparison of terms, spelled out element by element."""

    def __init__(self, assume: Collection[str]) -> None:
        self.encoder = Encoder(assume)
        self.values: dict[Term, Tensor] = {}
        self.leaves: list[Term] = []
        self.domains: list[Expr] = []
        self.failures: dict[Term, list[Expr]] = {}

    def compare(self, left: Term, right: Term, budget: Budget) -> Outcome:
        encoder, values = self.encoder, self.values
        try:
            left_terms = dependencies_first([left], self.operands)
            right_terms = dependencies_first([right], self.operands)
            for term in dict.fromkeys(left_terms + right_terms):
                if budget.seconds_left < 0:
                    return None
                values[term] = self.value(term)
            if self.shape(left_terms) != self.shape(right_terms):
                return None
            promised = dict.fromkeys([*left_terms, *self.leaves])
            given = self.domains + encoder.promises([values[term] for term in promised])
            failures = [
                [f for t in terms for f in self.failures.get(t, ())]
                for terms in (left_terms, right_terms)
            ]
            differences = encoder.differences(values[left], values[right])
        except Unsupported:
            return None
        answer = tell_apart(failures, differences, given, budget)
        if answer == "impossible":
            return True
        if answer == "unknown" or not encoder.is_exact:
            return None
        return Counterexample({x: values[x].value_in(answer) for x in self.leaves})

    def operands(self, term: Term) -> Sequence[Term]:
        """The operands that the term's value is encoded from."""
        return () if term.is_leaf else term.operands

    def shape(self, terms: Sequence[Term]) -> object:
        """What decides the shape of a side, beyond what its value shows."""
        return None

    def value(self, term: Term) -> Tensor:
        if term.fact.constant is not None:
            return Tensor.of(term.fact.constant.array)
        if term.op is None:
            if not term.fact.type.is_static:
                raise Unsupported("a dynamic shape")
            self.leaves.append(term)
            return Tensor.fresh(term.dtype, [size or 0 for size in term.fact.type.shape or ()])
        operands = [self.values[operand] for operand in term.operands]
        results, self.failures[term] = self.encoder.apply(
            term.op, term.attrs, operands, [term.dtype] * term.results
        )
        return results[term.index]


class OneElement(AllElements):
    """A comparison for any shape: broadcasting reads a leaf at the same position along every path.

    Whatever is not elementwise counts as an arbitrary value.
    """

    def operands(self, term: Term) -> Sequence[Term]:
        return term.operands if self._formula(term) else ()

    def _formula(self, term: Term) -> Any:
        if term.op is None or term.is_leaf:
            return None
        if all(x.fact.constant and dtypes.is_float(x.dtype) for x in term.operands):
            return None  # folding has declined it
        operands = [operand.dtype for operand in term.operands]
        return self.encoder.formula(term.op, term.attrs, operands, term.dtype)

    def value(self, term: Term) -> Tensor:
        if formula := self._formula(term):
            operands = [self.values[operand].elements[0] for operand in term.operands]
            if term.op in DIVISIONS and dtypes.is_int(term.dtype):
                self.failures[term] = [operands[1] == 0]
            return Tensor(term.dtype, (), [formula(*operands)])
        constant = term.fact.constant
        if constant is not None and constant.splat is not None:
            return Tensor(term.dtype, (), [literal(constant.splat, term.dtype)])
        value = Tensor.fresh(term.dtype, ())
        if term.op is None and constant is None:
            self.leaves.append(term)
        else:
            self.encoder.is_exact = False
        if constant is not None and 0 < constant.size <= _MAX_LISTED_VALUES:
            listed = Tensor.of(constant.array).elements
            self.domains.append(z3.Or(*(value.elements[0] == element for element in listed)))
        return value

    def shape(self, terms: Sequence[Term]) -> tuple[set[Term], list[set[Term | int]]]:
        """What decides the shape, and whether broadcasting fails: the unranked sources, and for
        each axis from the last the sizes other than 1, where a source stands for its own."""
        sources = [term for term in terms if not self.operands(term)]
        unranked = {term for term in sources if term.fact.type.shape is None}
        sizes = [
            [term if size is None else size for size in reversed(term.fact.type.shape or ())]
            for term in sources
        ]
        axes: list[set[Term | int]] = [set(axis) - {1} for axis in zip_longest(*sizes, fillvalue=1)]
        return unranked, axes


def _is_smooth(root: Term) -> bool:
    """Whether its gradient, if it has one, follows from its values: no corner, and no jump."""

    def is_cut(term: Term) -> bool:
        varies = any(has_gradient(x.dtype) and not x.fact.constant for x in term.operands)
        return not term.is_leaf and varies and (term.op in UNSMOOTH or not has_gradient(term.dtype))

    terms = reachable([root], lambda term: () if term.is_leaf else term.operands)
    return not (has_gradient(root.dtype) and any(map(is_cut, terms)))
