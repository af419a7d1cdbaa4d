"""A lower bound on the cost of a part, by the LM-cut heuristic of classical planning.

Take any set of classes that holds a root. An acyclic choice has a lowest class in that set, so it
contains one of the set's options that have no child in the set. Such options are a *landmark*.
Landmarks are what an integer program lacks most, since its relaxation can live on cheap cycles.
"""

from __future__ import annotations

import heapq
import math
import time
from itertools import accumulate

from saturate.extract.part import Part


class Landmarks:
    """Options are numbered through the part, class by class. Stopping early is safe."""

    def __init__(self, part: Part, deadline: float) -> None:
        self.found: list[list[int]] = []
        self.bound = 0.0
        first = [0, *accumulate(map(len, part.options))]
        self._members = list(map(range, first, first[1:]))
        self._class = [eclass for eclass, options in enumerate(part.options) for _ in options]
        self._children = [children for options in part.options for _, children in options]
        self._unpaid = [cost for options in part.options for cost, _ in options]
        self._users: list[list[int]] = [[] for _ in part.options]
        for option, children in enumerate(self._children):
            for child in children:
                self._users[child].append(option)

        while time.monotonic() < deadline:
            depth, deepest_child = self._depths()
            root = max(part.roots, key=depth.__getitem__)
            if not 0 < depth[root] < math.inf:
                break
            self._pay_for(self._landmark(root, deepest_child))

    def _depths(self) -> tuple[dict[int, float], dict[int, int]]:
        """For each class, the least unpaid cost that the dearest path of one of its terms has."""
        unpaid, classes = self._unpaid, self._class
        waiting = list(map(len, self._children))
        ready = [(unpaid[o], classes[o]) for o, count in enumerate(waiting) if not count]
        heapq.heapify(ready)
        depth: dict[int, float] = {}
        deepest_child: dict[int, int] = {}
        while ready:
            cost, eclass = heapq.heappop(ready)
            if eclass in depth:
                continue
            depth[eclass] = cost
            for option in self._users[eclass]:
                waiting[option] -= 1
                if not waiting[option]:
                    deepest_child[option] = eclass
                    heapq.heappush(ready, (cost + unpaid[option], classes[option]))
        return depth, deepest_child

    def _landmark(self, root: int, deepest_child: dict[int, int]) -> list[int]:
        """Of the classes from which options that are paid for lead to `root`."""
        zone, inside = [root], {root}
        for eclass in zone:
            for option in self._members[eclass]:
                child = deepest_child.get(option, root)
                if not self._unpaid[option] and child not in inside:
                    inside.add(child)
                    zone.append(child)
        options = (option for eclass in zone for option in self._members[eclass])
        return [o for o in options if inside.isdisjoint(self._children[o])]

    def _pay_for(self, landmark: list[int]) -> None:
        payment = min(self._unpaid[option] for option in landmark)
        for option in landmark:
            self._unpaid[option] -= payment
        self.bound += payment
        self.found.append(landmark)
