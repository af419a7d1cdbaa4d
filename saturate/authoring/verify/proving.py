"""Proofs by Z3: of all the cases of a rule, or else of some firings as they are shaped."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from saturate.authoring.verify.cases import Case
from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.instance import INPUT, sizes
from saturate.authoring.verify.programs import steps_of
from saturate.equiv.smt.scalars import is_encodable
from saturate.equiv.smt.solver import Budget
from saturate.equiv.smt.terms import AllElements, OneElement, Term, applied
from saturate.ir.types import tensor
from saturate.ops import dtypes, primitives
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array, Precision
from saturate.ops.table import OpTable
from saturate.ops.traits import tf_ops

# At an effort of 1. Steps, unlike seconds, give the same verdict on every machine.
_SOLVER_STEPS = 250_000
_SOLVER_SECONDS = 20
_PER_RULE = 12
_PER_FORM = 3
_WASTED_CALLS = 2
_MAX_ELEMENTS = 24
_INEXACT = (Precision.APPROXIMATE, Precision.COMPOSITE)
_COPYING = tf_ops("Identity SelectV2 StopGradient")
_PART_BY_PART = _COPYING | tf_ops("Add AddV2 Neg Sub ZerosLike")


class Attempt(NamedTuple):
    firing: Firing
    is_proved: bool = False
    suspects: list[Array] | None = None
    """Inputs on which the solver says that the sides differ."""


class Prover:
    """Once the solver has failed on some types, wider ones are only simplified."""

    def __init__(self, granted: frozenset[str], effort: int, ops: OpTable) -> None:
        self.granted, self.effort, self._ops = granted, effort, ops
        self.suspicious: list[Attempt] = []
        self._wasted: Counter[bool] = Counter()

    def of_cases(self, cases: Sequence[Case]) -> list[Firing]:
        """The cases of those dtypes in which all are proved."""
        by_dtypes: dict[tuple[str, ...], list[Case]] = defaultdict(list)
        for case in sorted(cases, key=lambda case: _bits(case.firing)):
            by_dtypes[case.firing.dtypes].append(case)
        return [
            case.firing
            for alike in by_dtypes.values()
            if all(case.is_elementwise for case in alike)
            if all(self._try(case.firing).is_proved for case in alike)
            for case in alike
        ]

    def of_firings(self, firings: Sequence[Firing]) -> Iterator[Attempt]:
        """At least one for each form whose dtypes Z3 has, whether or not it succeeds."""
        forms: dict[object, list[Firing]] = defaultdict(list)
        for firing in firings:
            if firing.elements and not firing.is_large and all(map(is_encodable, firing.dtypes)):
                forms[firing.dtypes, firing.ops].append(firing)
        per_form = min(_PER_FORM, 1 + _PER_RULE // (len(forms) or 1)) * self.effort
        for alike in sorted(forms.values(), key=lambda each: _bits(each[0])):
            fewest = min(firing.data_constants for firing in alike)
            general = [firing for firing in alike if firing.data_constants == fewest]
            for firing in sorted(general, key=_generality, reverse=True)[:per_form]:
                yield (attempt := self._try(firing))
                if not attempt.is_proved:
                    break

    def _try(self, firing: Firing) -> Attempt:
        has_floats = not all(dtypes.is_int(x) or dtypes.is_bool(x) for x in firing.dtypes)
        is_hopeless = self._wasted[has_floats] >= _WASTED_CALLS * self.effort
        seconds = 0 if is_hopeless or _approximates(firing) else _SOLVER_SECONDS * self.effort
        budget = Budget(seconds, _SOLVER_STEPS * self.effort)
        attempt = _attempt(firing, firing.assumed | self.granted, budget, self._ops)
        self._wasted[has_floats] += budget.was_wasted
        self.suspicious += [attempt] * (attempt.suspects is not None)
        return attempt


def _approximates(firing: Firing) -> bool:
    """Whether only one side has some op whose last bits are open."""
    left, right = (
        {
            step.op
            for step in map(firing.steps.__getitem__, steps_of(firing, side))
            if primitives.has_kernel(step.op)
            and primitives.precision(step.op, step.known[0].type.dtype) in _INEXACT
        }
        for side in (firing.left, firing.right)
    )
    return left != right


def _bits(firing: Firing) -> int:
    return sum(dtypes.bit_width(dtype) or 0 for dtype in firing.dtypes)


def _generality(firing: Firing) -> int:
    return firing.elements if firing.elements <= _MAX_ELEMENTS else -firing.elements


def _encodable(fact: Fact, firing: Firing) -> Fact:
    """A dtype that Z3 has stands in for one that it lacks, if the ops cannot tell them apart."""
    dtype, ops = fact.type.dtype, set(firing.ops)
    if is_encodable(dtype) or fact.constant is not None:
        return fact
    if dtypes.is_complex(dtype) and ops <= _PART_BY_PART:
        return Fact(tensor(dtypes.real_dtype(dtype), fact.type.shape))
    return Fact(tensor("i64", fact.type.shape)) if ops <= _COPYING else fact


def _attempt(firing: Firing, assumed: frozenset[str], budget: Budget, ops: OpTable) -> Attempt:
    if "rounding" in assumed or any(step.effect for step in firing.steps):
        return Attempt(firing)
    terms: list[list[Term]] = []
    for step in firing.steps:
        operands = tuple(terms[at][position] for at, position in step.operands)
        facts = [_encodable(fact, firing) for fact in step.actual]
        if step.op == INPUT:
            terms.append([Term(None, step.attrs, (), facts[0])])
        else:
            terms.append(applied(ops, assumed, step.op, step.attrs, operands, facts))
    by_element = firing.is_elementwise and not firing.has_tables
    encoding = OneElement if by_element else AllElements
    for sides in zip(firing.left.results, firing.right.results):
        left, right = (terms[at][position] for at, position in sides)
        outcome = encoding(assumed).compare(left, right, budget)
        if outcome is None:
            return Attempt(firing)
        if outcome is not True:
            leaves = ((terms[step][0], firing.steps[step].actual[0]) for step in firing.inputs)
            return Attempt(firing, suspects=[_input(*leaf, outcome.values) for leaf in leaves])
    return Attempt(firing, True)


def _input(term: Term, fact: Fact, values: Mapping[Term, Array]) -> Array:
    if fact.constant is not None:
        return fact.constant.array
    return np.broadcast_to(values.get(term, np.ones((), dtypes.to_numpy(term.dtype))), sizes(fact))
