"""Asking Z3 whether two computations can differ."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

import z3

from saturate.equiv.smt.scalars import Expr


class Budget:
    """A deadline, and optionally a number of solver steps, which runs out the same way on every
    machine."""

    def __init__(self, seconds: float, steps: int = 0) -> None:
        self.deadline = time.monotonic() + seconds
        self.steps = steps
        self.was_wasted = False
        """Whether the solver was called and proved nothing."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


class Answer(NamedTuple):
    status: Literal["impossible", "possible", "unknown"]
    model: Expr = None


def tell_apart(
    failures: list[list[Expr]], differences: Sequence[Expr], given: Sequence[Expr], budget: Budget
) -> Answer:
    """Whether just one side can meet one of its `failures`, or neither and the values differ."""
    a_fails, b_fails = (z3.Or(*each) for each in failures)
    goal = z3.simplify(z3.Or(a_fails != b_fails, z3.And(z3.Not(a_fails), z3.Or(*differences))))
    if z3.is_false(goal):
        return Answer("impossible")
    if budget.seconds_left <= 0:
        return Answer("unknown")
    solver = z3.Solver()
    solver.set(timeout=int(min(budget.seconds_left, 1e6) * 1000) + 1, rlimit=budget.steps)
    solver.add(goal, *given)
    verdict = solver.check()
    budget.was_wasted |= verdict != z3.unsat
    if verdict == z3.sat:
        return Answer("possible", solver.model())
    if verdict == z3.unknown and "keyboard" in solver.reason_unknown():
        raise KeyboardInterrupt
    return Answer("impossible" if verdict == z3.unsat else "unknown")
