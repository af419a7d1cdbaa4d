"""Splitting an extraction problem into what is settled, and the parts that are contested."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from saturate.extract.candidates import candidate_nodes
from saturate.extract.necessity import Necessity
from saturate.extract.part import Part
from saturate.extract.problem import ExtractionProblem


class Split:
    """A class that every extraction contains is free to use, so the choices above it and below it
    are independent unless they could close a cycle. Nothing that an optimum needs is lost.
    """

    def __init__(self, problem: ExtractionProblem) -> None:
        self._problem = problem
        self._candidates = candidate_nodes(problem)
        self._necessity = Necessity(problem, self._candidates)
        self.parts: dict[Part, list[list[int]]] = {}
        """Each distinct part, with the classes of each of its copies: networks repeat layers."""
        for classes in self._regions():
            self.parts.setdefault(self._part(classes), []).append(classes)

    def join(self, solutions: Mapping[Part, Sequence[int]]) -> list[int]:
        """The choice for the whole problem, given one for each part."""
        choice = [nodes[0] if nodes else -1 for nodes in self._candidates]
        for part, solution in solutions.items():
            for classes in self.parts[part]:
                for eclass, option in zip(classes, solution):
                    choice[eclass] = self._candidates[eclass][option]
        return choice

    def _open_children(self, node: int) -> list[int]:
        """The children that it may cost something, or close a cycle, to use."""
        is_necessary, groups = self._necessity.is_necessary, self._necessity.cycle_group
        group = groups[self._problem.node_class[node]]
        children = self._problem.node_children[node]
        return [child for child in children if not is_necessary[child] or groups[child] == group]

    def _regions(self) -> list[list[int]]:
        """The connected sets of classes below the necessary ones that have a choice."""
        candidates, is_necessary = self._candidates, self._necessity.is_necessary
        seeds = [c for c in self._necessity.row if is_necessary[c] and len(candidates[c]) > 1]
        neighbours: dict[int, list[int]] = {seed: [] for seed in seeds}
        pending = list(seeds)
        for eclass in pending:
            for node in candidates[eclass]:
                for child in self._open_children(node):
                    if child not in neighbours:
                        neighbours[child] = []
                        pending.append(child)
                    neighbours[child].append(eclass)
                    neighbours[eclass].append(child)

        regions: list[list[int]] = []
        region_of: dict[int, list[int]] = {}
        for eclass in self._necessity.row:
            if eclass in neighbours:  # the first class of a region: flood the rest
                regions.append([])
                pending = [eclass]
                for member in pending:
                    region_of[member] = regions[-1]
                    pending += neighbours.pop(member, ())
            if eclass in region_of:
                region_of[eclass].append(eclass)
        return regions

    def _part(self, classes: list[int]) -> Part:
        local = {eclass: index for index, eclass in enumerate(classes)}
        costs, is_necessary = self._problem.node_cost, self._necessity.is_necessary
        options = [
            tuple(
                (costs[node], tuple(sorted({local[c] for c in self._open_children(node)})))
                for node in self._candidates[eclass]
            )
            for eclass in classes
        ]
        return Part(tuple(options), tuple(local[c] for c in classes if is_necessary[c]))
