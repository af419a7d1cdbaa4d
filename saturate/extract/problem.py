"""Extraction as a problem on plain lists, so that any e-graph can pose it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ExtractionProblem:
    """Choose one node for each class that the roots need, without a cycle, at the least cost.

    Classes are numbered from 0 to `class_count - 1`. A chosen node is paid for once, however many
    use it. A node of infinite cost is illegal.
    """

    class_count: int
    node_class: Sequence[int]
    node_children: Sequence[tuple[int, ...]]
    node_cost: Sequence[float]
    node_label: Sequence[str]
    roots: Sequence[int]
    initial: Sequence[int] | None = None
    """A node for every class, free of cycles: the input program. No result may cost more."""


@dataclass(frozen=True)
class Extraction:
    choice: Sequence[int]
    """The node of each class that the roots need; other entries mean nothing."""
    cost: float
    bound: float | None = None
    """A lower bound on the cost, if the extractor knows one."""

    @property
    def gap(self) -> float | None:
        """The share of the cost that a better choice might still save. Zero proves the optimum."""
        if self.bound is None:
            return None
        return 1 - self.bound / self.cost if self.bound < self.cost else 0.0


Extractor = Callable[[ExtractionProblem], Extraction]
