"""The default extractor: a bottom-up guess, improved by local search on the true, shared cost."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, product, takewhile

from saturate.extract.choices import evaluate
from saturate.extract.part import Part, cheapest_trees
from saturate.extract.problem import Extraction, ExtractionProblem
from saturate.extract.selection import Checkpoint, Selection
from saturate.extract.split import Split

_ROUNDS = 8
_BASE_EFFORT, _EFFORT_PER_OPTION = 2_000_000, 4
"""The search of a part ends at this effort, a few seconds and then linear in the part's size."""
_COMMON = 32
"""Users of a leaf, to each of which its cost is next to nothing."""
_EVICTED = 8
"""Classes that may have to go with an evicted one, having no other way to be computed."""
_MERGED = 8
"""Users of a class, beyond which they are tried all at once."""
_NEIGHBOURS = 32
"""Classes that are looked at for what a change has made cheaper."""


def extract_greedy(problem: ExtractionProblem) -> Extraction:
    split = Split(_with_common_leaves_shared(problem))
    found = evaluate(problem, split.join({part: solve_greedily(part) for part in split.parts}))
    unchanged = found if problem.initial is None else evaluate(problem, problem.initial)
    return unchanged if unchanged.cost < found.cost else found


def _with_common_leaves_shared(problem: ExtractionProblem) -> ExtractionProblem:
    """A constant that every layer may use would tie them all into one part. Each pays a share."""
    users = Counter(chain.from_iterable(problem.node_children))
    shares = {eclass: math.inf for eclass, count in users.items() if count >= _COMMON}
    for eclass, children, cost in zip(problem.node_class, problem.node_children, problem.node_cost):
        if eclass in shares and (children or cost == math.inf):
            del shares[eclass]
        elif eclass in shares:
            shares[eclass] = min(shares[eclass], cost / users[eclass])
    if not shares:
        return problem
    costs = [
        cost + sum(shares.get(child, 0) for child in children)
        for cost, children in zip(problem.node_cost, problem.node_children)
    ]
    return replace(problem, node_cost=costs, roots=[*problem.roots, *shares])


def solve_greedily(part: Part) -> list[int]:
    """A choice that costs no more than option 0 everywhere."""
    return _Search(part).run()


class _Search:
    def __init__(self, part: Part) -> None:
        self._options = options = part.weighted()
        self._roots = set(part.roots)
        self._parents: list[list[int]] = [[] for _ in options]
        for eclass, alternatives in enumerate(options):
            for child in {child for _, children in alternatives for child in children}:
                self._parents[child].append(eclass)
        cycle_group = [0] * len(options)
        for group in part.cycle_groups():
            for eclass in group:
                cycle_group[eclass] = group[0]
        starts = [0] * len(options), cheapest_trees(options, free=part.roots)
        selections = [Selection(options, cycle_group, part.roots, start) for start in starts]
        self._max_effort = _BASE_EFFORT + _EFFORT_PER_OPTION * sum(map(len, options))
        mergers = [c for c, users in enumerate(self._parents) if len(users) > _MERGED]
        for selection, merger in product(selections, mergers):
            self._selection = selection
            self._try_merging(merger)
        self._selection = min(selections, key=lambda selection: selection.weight)
        self._refused: set[tuple[int, frozenset[int]]] = set()
        """In this round: each loss, with classes to share, that neighbours did not make up for."""
        self._crossed: set[int] = set()
        """In this round: classes of many users that went with another, which is tried only once."""

    def run(self) -> list[int]:
        selection = self._selection
        classes = range(len(self._options))
        for _ in range(_ROUNDS):
            before = selection.weight
            self._refused.clear()
            self._crossed.clear()
            self._settle(classes)
            for eclass in self._affordable(classes):
                if selection.users[eclass]:
                    self._try_options(eclass)
                if selection.users[eclass] and eclass not in self._roots:
                    self._try_evicting(eclass)
                selection.trail.clear()
            if selection.weight == before:
                break
        self._restore_input()
        return selection.choice

    def _try_merging(self, merger: int) -> None:
        """Offer an unused class to all at once: one op for many pays only if most of them go."""
        selection = self._selection
        start = selection.checkpoint()
        if not selection.users[merger] and selection.hold(merger):
            width = len(self._parents[merger])
            self._settle(self._beneficiaries([merger], width, _MERGED * width))
            selection.let_go(merger)
            if selection.weight >= start[1]:
                selection.undo(start)

    def _affordable(self, steps: Iterable[int]) -> Iterable[int]:
        return takewhile(lambda _: self._selection.effort < self._max_effort, steps)

    def _others(self, eclass: int) -> Sequence[int]:
        current = self._selection.choice[eclass]
        return [index for index in range(len(self._options[eclass])) if index != current]

    def _settle(self, classes: Iterable[int]) -> None:
        """Switch each class that gains by switching alone."""
        selection = self._selection
        for eclass in self._affordable(classes):
            if selection.users[eclass] and len(self._options[eclass]) > 1:
                start = selection.checkpoint()
                selection.switch(eclass, self._others(eclass))
                if selection.weight >= start[1]:
                    selection.undo(start)

    def _try_options(self, eclass: int) -> None:
        """Take each other option even at a loss, in case neighbours gain more by sharing it."""
        selection = self._selection
        for option in self._affordable(self._others(eclass)):
            start = selection.checkpoint()
            if selection.switch(eclass, (option,)):
                self._share_or_undo(start)

    def _try_evicting(self, eclass: int) -> None:
        """Switch all users away from a class: it is saved only when the last one leaves."""
        selection = self._selection
        start = selection.checkpoint()
        evicted = [eclass]
        for leaving in evicted:
            if leaving != eclass and len(self._parents[leaving]) > _NEIGHBOURS:
                if leaving in self._crossed:
                    selection.undo(start)
                    return
                self._crossed.add(leaving)
            for user in self._parents[leaving]:
                if user in evicted or not selection.users[user]:
                    continue
                if leaving not in selection.children(user):
                    continue
                others = self._others(user)
                if others and selection.switch(user, others, evicted):
                    continue
                if user in self._roots or len(evicted) > _EVICTED:
                    selection.undo(start)
                    return
                evicted.append(user)
        self._share_or_undo(start)

    def _share_or_undo(self, start: Checkpoint) -> None:
        """Keep a change that gains, or that lets others gain more by sharing what it brought in."""
        selection = self._selection
        if (loss := selection.weight - start[1]) < 0:
            return
        brought_in, switched = selection.changes_since(start)
        shareable = [eclass for eclass in brought_in if len(self._parents[eclass]) > 1]
        offer = loss, frozenset(shareable)
        if offer not in self._refused:
            self._settle(c for c in self._beneficiaries(shareable) if c not in switched)
        if selection.weight >= start[1]:
            self._refused.add(offer)
            selection.undo(start)

    def _beneficiaries(
        self, offered: list[int], width: int = _NEIGHBOURS, most: int = _NEIGHBOURS
    ) -> list[int]:
        """The nearest classes in use above the offered ones."""
        users = self._selection.users
        pending, seen = list(offered), set(offered)
        found: list[int] = []
        for eclass in pending:
            for parent in self._parents[eclass][:width]:
                if parent not in seen:
                    seen.add(parent)
                    (found if users[parent] else pending).append(parent)
            if len(seen) > most:
                break
        return sorted(found)

    def _restore_input(self) -> None:
        """Undo the changes that gain nothing, so that the output stays close to the input."""
        selection = self._selection
        self._max_effort += self._max_effort // 4
        for eclass in self._affordable(reversed(range(len(self._options)))):
            if selection.users[eclass] and selection.choice[eclass]:
                start = selection.checkpoint()
                if selection.switch(eclass, (0,)) and selection.weight > start[1]:
                    selection.undo(start)
