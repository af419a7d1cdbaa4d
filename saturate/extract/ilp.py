"""The exact extractor: an integer linear program for each contested part, solved by HiGHS."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from itertools import accumulate

import highspy

from saturate.extract.choices import evaluate
from saturate.extract.graphs import strong_components
from saturate.extract.greedy import solve_greedily
from saturate.extract.landmarks import Landmarks
from saturate.extract.part import Part
from saturate.extract.problem import Extraction, ExtractionProblem
from saturate.extract.split import Split

_LANDMARK_SHARE = 0.3
"""Of a part's time, at most this goes to finding landmarks."""


def extract_ilp(problem: ExtractionProblem, time_limit: float) -> Extraction:
    """The optimum, or the best found in `time_limit` seconds, with a lower bound on the cost."""
    split = Split(problem)
    parts = sorted(split.parts, key=lambda part: len(part.options))
    solutions = {part: solve_greedily(part) for part in parts}
    deadline = time.monotonic() + time_limit
    gap = 0.0
    for solved, part in enumerate(parts):  # small parts leave their share of time to large ones
        share = (deadline - time.monotonic()) / (len(parts) - solved)
        solutions[part], part_gap = _improve(part, solutions[part], share)
        gap += part_gap * len(split.parts[part])
    best = evaluate(problem, split.join(solutions))
    return Extraction(best.choice, best.cost, best.cost - gap if best.cost < math.inf else None)


def _improve(part: Part, start: list[int], seconds: float) -> tuple[list[int], float]:
    """A choice no worse than `start`, and how far above the optimum it may be."""
    if len(part.options) == 1:  # the greedy choice among leaves is the best
        return start, 0.0
    illegal, cost = part.price(start)
    if seconds <= 0:
        return start, cost
    started = time.monotonic()
    landmarks = Landmarks(part, started + seconds * _LANDMARK_SHARE)
    if not illegal and math.isclose(landmarks.bound, cost, rel_tol=1e-12):
        return start, 0.0
    program = _Program(part, start, landmarks.found)
    found, bound = program.solve(max(0.0, started + seconds - time.monotonic()))
    best = found if found is not None and part.price(found) < (illegal, cost) else start
    return best, max(0.0, part.price(best)[1] - max(bound, landmarks.bound))


class _Program:
    """Variables: a binary for each option, whether each class is used, and each class's level.

    Levels rule out cycles: within a group of classes that could form one, a class stands above
    the children of its chosen option.
    """

    def __init__(self, part: Part, start: Sequence[int], landmarks: list[list[int]]) -> None:
        self._part, self._start = part, start
        self._first = [0, *accumulate(map(len, part.options))]
        self._option_count = self._first[-1]
        self._used = self._option_count
        self._level = self._used + len(part.options)
        self._highs = highspy.Highs()
        self._highs.silent()
        self._add_variables()
        groups = {eclass: group for group in part.cycle_groups() for eclass in group}
        self._add_constraints(groups)
        for landmark in landmarks:
            self._add_row(1, math.inf, landmark, 1, {})
        self._suggest_start(groups)

    def solve(self, seconds: float) -> tuple[list[int] | None, float]:
        """The best choice found, if any, and a lower bound on the cost."""
        highs = self._highs
        highs.setOptionValue("time_limit", seconds)
        highs.setOptionValue("mip_rel_gap", 0.0)
        highs.HandleUserInterrupt = True
        highs.startSolve()  # in a thread, so that this one can take signals
        try:
            highs.wait()
        except BaseException:
            highs.cancelSolve()
            highs.wait()
            raise
        status, info = highs.getModelStatus(), highs.getInfo()
        if info.primal_solution_status != highspy.kSolutionStatusFeasible:
            return None, 0.0
        values = highs.getSolution().col_value
        choice = [
            max(range(end - first), key=values[first:end].__getitem__)
            for first, end in zip(self._first, self._first[1:])
        ]
        if status == highspy.HighsModelStatus.kOptimal:
            return choice, self._part.price(choice)[1]
        return choice, max(0.0, info.mip_dual_bound * self._unit)

    def _add_variables(self) -> None:
        part, highs = self._part, self._highs
        costs = [cost for options in part.options for cost, _ in options]
        legal = [cost for cost in costs if 0 < cost < math.inf] or [1.0]
        # The solver's tolerances are absolute, so costs are brought into the range that suits it.
        self._unit = max(min(legal), max(legal) / 1e9)
        penalty = sum(legal) / self._unit + 1
        may_be_illegal = part.price(self._start)[0] > 0
        classes = len(part.options)
        lower = [0.0] * (self._level + classes)
        upper = [float(cost < math.inf or may_be_illegal) for cost in costs]
        upper += [1.0] * classes + [float(classes)] * classes
        for root in part.roots:
            lower[self._used + root] = 1.0
        highs.addVars(len(lower), lower, upper)
        columns = list(range(self._option_count))
        objective = [min(cost / self._unit, penalty) for cost in costs]
        highs.changeColsCost(len(columns), columns, objective)
        integer = [highspy.HighsVarType.kInteger] * len(columns)
        highs.changeColsIntegrality(len(columns), columns, integer)

    def _add_constraints(self, groups: dict[int, list[int]]) -> None:
        using: dict[tuple[int, int], list[int]] = {}
        for eclass, options in enumerate(self._part.options):
            columns = range(self._first[eclass], self._first[eclass + 1])
            self._add_row(0, 0, columns, 1, {self._used + eclass: -1})
            for column, (_, children) in zip(columns, options):
                for child in children:
                    using.setdefault((eclass, child), []).append(column)
        for (eclass, child), users in using.items():
            # Two classes cannot use each other. Levels imply that too, but bound the cost less.
            mutual = users + using.get((child, eclass), [])
            self._add_row(-math.inf, 0, mutual, 1, {self._used + child: -1})
            if groups[eclass] is groups[child] and (size := len(groups[child])) > 2:
                levels = {self._level + child: 1, self._level + eclass: -1}
                self._add_row(-math.inf, size - 1, users, size, levels)

    def _add_row(
        self, low: float, high: float, options: Iterable[int], factor: int, others: dict[int, int]
    ) -> None:
        terms = dict.fromkeys(options, factor) | others
        self._highs.addRow(low, high, len(terms), list(terms), list(terms.values()))

    def _suggest_start(self, groups: dict[int, list[int]]) -> None:
        part, start = self._part, self._start
        values = [0.0] * (self._level + len(part.options))
        children = [options[index][1] for options, index in zip(part.options, start)]
        for (eclass,) in strong_components(children, part.roots):
            values[self._first[eclass] + start[eclass]] = values[self._used + eclass] = 1.0
            below = [c for c in children[eclass] if groups[c] is groups[eclass]]
            levels = [values[self._level + child] + 1 for child in below]
            values[self._level + eclass] = max(levels, default=0.0)
        solution = highspy.HighsSolution()
        solution.col_value = values
        self._highs.setSolution(solution)
