"""A part of an extraction problem that can be solved on its own."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from saturate.extract.graphs import strong_components

Option = tuple[float, tuple[int, ...]]
"""A node: its cost and its distinct children."""
WeightedOption = tuple[int, tuple[int, ...]]

UNAFFORDABLE = 1 << 200
"""More than the weight of any choice."""


class Part(NamedTuple):
    """Classes are numbered from 0, and a choice is the index of an option for each of them.

    Choosing option 0 everywhere gives no cycle, and keeps the input program where it can.
    """

    options: tuple[tuple[Option, ...], ...]
    roots: tuple[int, ...]

    def used(self, choice: Sequence[int]) -> list[int]:
        """The classes that the roots need."""
        classes, seen = list(self.roots), set(self.roots)
        for eclass in classes:
            for child in self.options[eclass][choice[eclass]][1]:
                if child not in seen:
                    seen.add(child)
                    classes.append(child)
        return classes

    def price(self, choice: Sequence[int]) -> tuple[int, float]:
        """The number of illegal nodes in a choice, and the cost of its others."""
        costs = [self.options[eclass][choice[eclass]][0] for eclass in self.used(choice)]
        return costs.count(math.inf), math.fsum(filter(math.isfinite, costs))

    def cycle_groups(self) -> list[list[int]]:
        """The classes, grouped so that no choice has a cycle that leaves a group."""
        children = [[c for _, children in options for c in children] for options in self.options]
        return list(strong_components(children, range(len(children))))

    def weighted(self) -> list[list[WeightedOption]]:
        """The options with whole numbers for costs, so that sums are exact in any order.

        One illegal node outweighs all legal ones together.
        """
        costs = {cost for options in self.options for cost, _ in options} - {math.inf}
        shift = 64 - math.frexp(max(costs, default=1))[1]
        weights = {cost: round(math.ldexp(cost, shift)) for cost in costs}
        weights[math.inf] = 1 << 128
        return [[(weights[cost], children) for cost, children in each] for each in self.options]


def cheapest_trees(options: Sequence[Sequence[WeightedOption]], free: Iterable[int]) -> list[int]:
    """An acyclic choice that ignores sharing, except that the `free` classes cost nothing to use.

    A class that has no finite term gets -1. This is Knuth's extension of Dijkstra's algorithm.
    """
    free = set(free)
    users: list[list[list[int]]] = [[] for _ in options]
    ready = []
    for eclass, alternatives in enumerate(options):
        for index, (weight, children) in enumerate(alternatives):
            waiting = [weight, index, eclass, len(children)]
            for child in children:
                users[child].append(waiting)
            if not children:
                ready.append(waiting)
    heapq.heapify(ready)
    choice = [-1] * len(options)
    while ready:
        weight, index, eclass, _ = heapq.heappop(ready)
        if choice[eclass] >= 0:
            continue
        choice[eclass] = index
        passed_on = 0 if eclass in free else min(weight, UNAFFORDABLE)
        for waiting in users[eclass]:
            waiting[0] += passed_on
            waiting[3] -= 1
            if not waiting[3]:
                heapq.heappush(ready, waiting)
    return choice
