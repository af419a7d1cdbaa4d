"""Choosing the best program from an e-graph."""

from __future__ import annotations

from saturate.errors import SaturateError
from saturate.extract.choices import evaluate
from saturate.extract.greedy import extract_greedy
from saturate.extract.problem import Extraction, ExtractionProblem, Extractor

EXTRACTORS = ("greedy", "ilp")


def extract(
    problem: ExtractionProblem, extractor: str | Extractor = "greedy", time_limit: float = 60.0
) -> Extraction:
    """Run a built-in extractor, or the user's own with its answer checked.

    If illegal nodes cannot be avoided, the choice has as few as the extractor could manage, and
    its cost is infinite. `time_limit` is in seconds, and bounds the solver of `ilp`.
    """
    if extractor == "greedy":
        return extract_greedy(problem)
    if extractor == "ilp":
        from saturate.extract.ilp import extract_ilp  # HiGHS is slow to import

        return extract_ilp(problem, time_limit)
    if isinstance(extractor, str):
        raise SaturateError(f"unknown extractor {extractor!r}; choose from {', '.join(EXTRACTORS)}")

    answer = extractor(problem)
    if not isinstance(answer, Extraction):
        raise SaturateError(f"an extractor must return an Extraction, not {type(answer).__name__}")
    checked = evaluate(problem, answer.choice, answer.bound)
    if problem.initial is None:
        return checked
    unchanged = evaluate(problem, problem.initial, answer.bound)
    return unchanged if unchanged.cost < checked.cost else checked
