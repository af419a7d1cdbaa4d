"""Which classes every extraction contains.

A class *requires* itself, and whatever each of its nodes requires through some child. Classes are
put in a row, children first, and what one requires is a bit set: bit `i` is the class `i` places
before it. Looking back only so far keeps the analysis linear, and it errs on the safe side.
"""

from __future__ import annotations

from saturate.extract.graphs import strong_components
from saturate.extract.problem import ExtractionProblem

_WINDOW = 1024
_EVERYTHING = (1 << _WINDOW) - 1
_ROUNDS = 16
"""Of iteration around cycles, before the analysis gives them up."""


class Necessity:
    """Also takes out of `candidates` the nodes that require their own class."""

    def __init__(self, problem: ExtractionProblem, candidates: list[list[int]]) -> None:
        self._children = children = problem.node_children
        self._candidates = candidates
        self._position = [0] * problem.class_count
        self._requires = [_EVERYTHING] * problem.class_count
        self.row: list[int] = []
        """The classes that the roots can reach, each after the children of its first node."""
        self.cycle_group = list(range(problem.class_count))
        """Equal for classes that may lie on one cycle."""

        successors = [
            children[nodes[0]] if len(nodes) == 1 else [c for n in nodes for c in children[n]]
            for nodes in candidates
        ]
        for group in strong_components(successors, problem.roots):
            if len(group) > 1:
                self._add_cyclic(group)
            else:
                eclass = group[0]
                self._position[eclass] = len(self.row)
                self.row.append(eclass)
                self._requires[eclass] = self._of_class(eclass)
        self.is_necessary = self._spread(problem)

    def _of_node(self, node: int, here: int) -> int:
        required = 0
        for child in self._children[node]:
            distance = here - self._position[child]
            if distance < 0:
                required |= self._requires[child] >> -distance
            elif distance < _WINDOW:
                required |= self._requires[child] << distance
        return required

    def _of_class(self, eclass: int) -> int:
        here, common = self._position[eclass], _EVERYTHING
        for node in self._candidates[eclass]:
            required = self._of_node(node, here)
            if not required & 1:
                common &= required
        return common | 1

    def _add_cyclic(self, group: list[int]) -> None:
        """Start from "requires everything", and weaken that until it is consistent."""
        local = {eclass: index for index, eclass in enumerate(group)}
        first_children = [
            [local[c] for c in self._children[self._candidates[eclass][0]] if c in local]
            for eclass in group
        ]
        group = [group[i] for (i,) in strong_components(first_children, range(len(group)))]
        for eclass in group:
            self._position[eclass] = len(self.row)
            self.row.append(eclass)
            self.cycle_group[eclass] = group[0]
        for _ in range(_ROUNDS):
            before = [self._requires[eclass] for eclass in group]
            for eclass in group:
                self._requires[eclass] = self._of_class(eclass)
            if before == [self._requires[eclass] for eclass in group]:
                break
        else:
            for eclass in group:
                self._requires[eclass] = 1
        for eclass in group:
            nodes, here = self._candidates[eclass], self._position[eclass]
            nodes[1:] = [node for node in nodes[1:] if not self._of_node(node, here) & 1]

    def _spread(self, problem: ExtractionProblem) -> bytearray:
        """Walk back along the row from the roots, marking what they require."""
        children = self._children
        is_necessary = bytearray(problem.class_count)
        for root in problem.roots:
            is_necessary[root] = True
        ahead = 0
        for eclass in reversed(self.row):
            if is_necessary[eclass] or ahead & 1:
                is_necessary[eclass] = True
                nodes = self._candidates[eclass]
                if len(nodes) == 1:
                    for child in children[nodes[0]]:
                        is_necessary[child] = True
                else:
                    ahead |= self._requires[eclass]
                    first, *others = (children[node] for node in nodes)
                    for child in set(first).intersection(*others):  # even beyond the window
                        is_necessary[child] = True
            ahead >>= 1
        return is_necessary
