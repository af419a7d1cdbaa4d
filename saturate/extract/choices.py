"""Checking and pricing a choice of nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from saturate.errors import SaturateError
from saturate.extract.problem import Extraction, ExtractionProblem


def chosen_nodes(problem: ExtractionProblem, choice: Sequence[int]) -> list[int]:
    """The nodes that the roots need under `choice`, children first. A faulty choice is an error."""
    node_class, node_children = problem.node_class, problem.node_children
    if len(choice) != problem.class_count:
        raise SaturateError(
            f"the extractor chose for {len(choice)} classes, but there are {problem.class_count}"
        )
    is_open, is_done = 1, 2
    state = bytearray(problem.class_count)
    known, nodes = range(len(node_class)), []
    pending = list(problem.roots)
    while pending:
        eclass = pending.pop()
        if eclass < 0:
            state[~eclass] = is_done
            nodes.append(choice[~eclass])
        elif not state[eclass]:
            node = choice[eclass]
            if node not in known or node_class[node] != eclass:
                raise SaturateError(f"the extractor chose node {node}, not in class {eclass}")
            state[eclass] = is_open
            pending.append(~eclass)
            pending += node_children[node]
        elif state[eclass] == is_open:
            raise SaturateError(f"the extractor chose a cycle through class {eclass}")
    return nodes


def evaluate(
    problem: ExtractionProblem, choice: Sequence[int], bound: float | None = None
) -> Extraction:
    """`choice` with its true cost."""
    costs = problem.node_cost
    return Extraction(choice, math.fsum([costs[n] for n in chosen_nodes(problem, choice)]), bound)
