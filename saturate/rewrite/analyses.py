"""What an analysis has found of a term. Each finding is a mark, and marks only ever accumulate."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

MAX_FINDINGS = 8
"""Of one analysis about one term. A term that equals a part of itself could go on for ever."""


class Finding(str):
    """A mark that carries a value."""

    analysis: str
    value: Any

    @classmethod
    def of(cls, analysis: str, value: Any) -> Finding:
        finding = cls(f"{analysis} = {value!r}")
        finding.analysis, finding.value = analysis, value
        return finding


def findings(analysis: str, marks: Iterable[str]) -> list[Any]:
    return [m.value for m in sorted(marks) if isinstance(m, Finding) and m.analysis == analysis]


def news(
    analysis: str, marks: Iterable[str], value: Any, join: Callable[[Any, Any], Any]
) -> list[str]:
    """The mark for `value`, unless it adds nothing to those that a term has."""
    known = findings(analysis, marks)
    if known and (len(known) >= MAX_FINDINGS or join(old := reduce(join, known), value) == old):
        return []
    return [Finding.of(analysis, value)]
