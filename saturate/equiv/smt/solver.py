"""Asking Z3 whether two computations can differ."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Literal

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


def tell_apart(
    failures: list[list[Expr]], differences: Sequence[Expr], given: Sequence[Expr], budget: Budget
) -> z3.ModelRef | Literal["impossible", "unknown"]:
    """A model in which just one side meets one of its `failures`, or neither and values differ."""
    a_fails, b_fails = (z3.Or(*each) for each in failures)
    goal = z3.simplify(z3.Or(a_fails != b_fails, z3.And(z3.Not(a_fails), z3.Or(*differences))))
    if z3.is_false(goal):
        return "impossible"
    if budget.seconds_left <= 0:
        return "unknown"
    solver = z3.Solver()
    solver.set(timeout=int(min(budget.seconds_left, 1e6) * 1000) + 1, rlimit=budget.steps)
    solver.add(goal, *given)
    verdict = solver.check()
    budget.was_wasted |= verdict != z3.unsat
    if verdict == z3.sat:
        return solver.model()
    if verdict == z3.unknown and "keyboard" in solver.reason_unknown():
        raise KeyboardInterrupt
    return "impossible" if verdict == z3.unsat else "unknown"
