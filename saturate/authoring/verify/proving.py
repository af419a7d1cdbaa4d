"""Proving firings with Z3, one for each combination of ops and dtypes at least."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.instance import CONST, INPUT, sizes
from saturate.authoring.verify.programs import steps_of
from saturate.equiv.smt.scalars import is_encodable
from saturate.equiv.smt.solver import Budget
from saturate.equiv.smt.terms import Term, equal_as_shaped, equal_for_any_shape
from saturate.ops import dtypes, kernels
from saturate.ops.facts import Fact
from saturate.ops.kernels import Array, Precision

# At an effort of 1. Steps, unlike seconds, give the same verdict on every machine.
_SOLVER_STEPS = 250_000
_SOLVER_SECONDS = 20
_PER_RULE = 40
_PER_FORM = 3
_WASTED_CALLS = 3
_MAX_ELEMENTS = 24
_INEXACT = (Precision.APPROXIMATE, Precision.COMPOSITE)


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
    per_form = min(_PER_FORM, 1 + _PER_RULE // (len(forms) or 1)) * effort
    wasted: Counter[bool] = Counter()
    for alike in sorted(forms.values(), key=lambda each: _bits(each[0])):
        has_floats = any(map(dtypes.is_float, alike[0].dtypes))
        fewest = min(firing.data_constants for firing in alike)
        general = [firing for firing in alike if firing.data_constants == fewest]
        for firing in sorted(general, key=_generality, reverse=True)[:per_form]:
            # With no time, only simplification is tried. Wider types would take longer still.
            is_hopeless = wasted[has_floats] >= _WASTED_CALLS * effort or _approximates(firing)
            budget = Budget(0 if is_hopeless else _SOLVER_SECONDS * effort, _SOLVER_STEPS * effort)
            attempt = _attempt(firing, firing.assumed | granted, budget)
            yield attempt
            wasted[has_floats] += budget.was_wasted
            if attempt.for_any_shape or not attempt.is_proved:
                break


def _approximates(firing: Firing) -> bool:
    """Whether only one side has some op whose last bits are open."""
    left, right = (
        {
            step.op
            for step in map(firing.steps.__getitem__, steps_of(firing, side))
            if kernels.has_kernel(step.op)
            and kernels.precision(step.op, step.known[0].type.dtype) in _INEXACT
        }
        for side in (firing.left, firing.right)
    )
    return left != right


def _bits(firing: Firing) -> int:
    return sum(dtypes.bit_width(dtype) or 0 for dtype in firing.dtypes)


def _is_for_any_shape(firing: Firing) -> bool:
    leaves = (step for step in firing.instance if step.op in (INPUT, CONST))
    return firing.is_elementwise and all(step.known[0].type.shape is None for step in leaves)


def _generality(firing: Firing) -> tuple[bool, int]:
    elements = firing.elements
    return _is_for_any_shape(firing), elements if elements <= _MAX_ELEMENTS else -elements


def _attempt(firing: Firing, assumed: frozenset[str], budget: Budget) -> Attempt:
    if "rounding" in assumed or any(step.effect for step in firing.steps):
        return Attempt(firing)
    any_shape = _is_for_any_shape(firing)
    terms: list[list[Term]] = []
    for step in firing.steps:
        operands = tuple(terms[at][position] for at, position in step.operands)
        facts = step.known if any_shape else step.actual
        op = None if step.op == INPUT else step.op
        terms.append(
            [Term(op, step.attrs, operands, f, i, len(facts)) for i, f in enumerate(facts)]
        )
    by_element = firing.is_elementwise and not firing.has_tables
    equal = equal_for_any_shape if by_element else equal_as_shaped
    for sides in zip(firing.left.results, firing.right.results):
        left, right = (terms[at][position] for at, position in sides)
        outcome = equal(left, right, assumed, budget)
        if outcome is None:
            return Attempt(firing)
        if outcome is not True:
            leaves = ((terms[step][0], firing.steps[step].actual[0]) for step in firing.inputs)
            return Attempt(firing, suspects=[_input(*leaf, outcome.values) for leaf in leaves])
    return Attempt(firing, True, any_shape)


def _input(term: Term, fact: Fact, values: Mapping[Term, Array]) -> Array:
    if fact.constant is not None:
        return fact.constant.array
    return np.broadcast_to(values.get(term, np.ones((), dtypes.to_numpy(term.dtype))), sizes(fact))
