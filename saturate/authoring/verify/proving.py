"""Proving firings with Z3, one for each combination of ops and dtypes at least."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.instance import CONST, INPUT, sizes
from saturate.equiv.smt.scalars import is_encodable
from saturate.equiv.smt.solver import Budget
from saturate.equiv.smt.terms import Outcome, Term, equal_as_shaped, equal_for_any_shape
from saturate.ops import dtypes
from saturate.ops.kernels import Array

# At an effort of 1. Steps, unlike seconds, give the same verdict on every machine.
_SOLVER_STEPS = 400_000
_SOLVER_SECONDS = 20
_PER_FORM = 2
_MAX_ELEMENTS = 48
_MAX_FAILURES = 3


class Attempt(NamedTuple):
    firing: Firing
    is_proved: bool = False
    for_any_shape: bool = False
    suspects: list[Array] | None = None
    """Inputs on which the solver says that the sides differ."""


def attempts(firings: Sequence[Firing], granted: frozenset[str], effort: int) -> Iterator[Attempt]:
    """At least one for each form of the rule whose dtypes Z3 has, whether or not it succeeds."""
    forms: dict[object, list[Firing]] = defaultdict(list)
    for firing in firings:
        if firing.elements and all(map(is_encodable, firing.dtypes)):
            forms[firing.dtypes, firing.ops].append(firing)
    failures = dict.fromkeys((False, True), 0)
    for alike in sorted(forms.values(), key=lambda each: _bits(each[0])):
        has_floats = any(map(dtypes.is_float, alike[0].dtypes))
        for firing in sorted(alike, key=_generality, reverse=True)[: _PER_FORM * effort]:
            # Wider types only take the solver longer.
            gave_up = failures[has_floats] >= _MAX_FAILURES * effort
            attempt = Attempt(firing) if gave_up else _attempt(firing, firing.assumed | granted, effort)
            yield attempt
            failures[has_floats] += not attempt.is_proved
            if attempt.for_any_shape or not attempt.is_proved:
                break


def _bits(firing: Firing) -> int:
    return sum(dtypes.bit_width(dtype) or 0 for dtype in firing.dtypes)


def _is_unranked(firing: Firing) -> bool:
    leaves = (step for step in firing.instance if step.op in (INPUT, CONST))
    return all(step.known[0].type.shape is None for step in leaves)


def _generality(firing: Firing) -> tuple[bool, int, int]:
    is_general = firing.is_elementwise and _is_unranked(firing)
    return is_general, -firing.data_constants, firing.elements if firing.elements <= _MAX_ELEMENTS else -firing.elements


def _attempt(firing: Firing, assumed: frozenset[str], effort: int) -> Attempt:
    if "rounding" in assumed or any(step.effect for step in firing.steps):
        return Attempt(firing)
    budget = Budget(_SOLVER_SECONDS * effort, _SOLVER_STEPS * effort)
    if firing.is_elementwise and _is_unranked(firing):
        attempt = _compare(firing, assumed, budget, any_shape=True)
        if attempt.is_proved or attempt.suspects:
            return attempt
    return _compare(firing, assumed, budget, any_shape=False)


def _compare(firing: Firing, assumed: frozenset[str], budget: Budget, any_shape: bool) -> Attempt:
    terms: list[list[Term]] = []
    for step in firing.steps:
        operands = tuple(terms[at][position] for at, position in step.operands)
        facts = step.known if any_shape else step.actual
        op = None if step.op == INPUT else step.op
        terms.append([Term(op, step.attrs, operands, f, i, len(facts)) for i, f in enumerate(facts)])
    has_tables = any(
        constant and not constant.is_splat for s in firing.steps for f in s.actual
        for constant in [f.constant]
    )
    by_element = firing.is_elementwise and not has_tables
    equal = equal_for_any_shape if by_element else equal_as_shaped
    for sides in zip(firing.left.results, firing.right.results):
        left, right = (terms[at][position] for at, position in sides)
        outcome: Outcome = equal(left, right, assumed, budget)
        if outcome is None:
            return Attempt(firing)
        if outcome is not True:
            return Attempt(firing, suspects=[_input(terms[i][0], firing, i, outcome.values) for i in firing.inputs])
    return Attempt(firing, True, any_shape)


def _input(term: Term, firing: Firing, step: int, values: Mapping[Term, Array]) -> Array:
    [fact] = firing.steps[step].actual
    if fact.constant is not None:
        return fact.constant.array
    return np.broadcast_to(values.get(term, np.ones((), dtypes.to_numpy(term.dtype))), sizes(fact))
