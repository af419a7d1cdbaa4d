"""A choice of nodes that can be changed one class at a time, and changed back."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from saturate.extract.part import UNAFFORDABLE, WeightedOption

_RELEASED = 16
"""Classes below a changed one that are chosen afresh with it."""
_PRICED = 128
"""Unused classes that one change may look at. It also bounds the recursion."""
_NEAR = 24
"""Classes below a changed one that are known, without a search, to close no cycle."""
_SEARCHED = 256
"""Classes that the search for a cycle looks at, before it takes one to be there."""

Checkpoint = tuple[int, int]


class Selection:
    """Counts the users of each class, so that `weight` is exact after every change."""

    def __init__(
        self,
        options: Sequence[Sequence[WeightedOption]],
        cycle_group: Sequence[int],
        roots: Sequence[int],
        choice: Sequence[int],
    ) -> None:
        self._options = options
        self._cycle_group = cycle_group
        self.choice = list(choice)
        self.users = [0] * len(options)
        self.weight = 0
        self.effort = 0
        """Steps taken so far: a clock that gives the same result on any machine."""
        self.trail: list[tuple[int, int, int]] = []
        """For each change: the class, and its users and choice before."""
        self._acquire(roots, {})
        self.trail.clear()

    def children(self, eclass: int) -> tuple[int, ...]:
        return self._options[eclass][self.choice[eclass]][1]

    def checkpoint(self) -> Checkpoint:
        return len(self.trail), self.weight

    def changes_since(self, checkpoint: Checkpoint) -> tuple[list[int], set[int]]:
        """The classes that have come into use, and those that have another option now."""
        earliest = {change[0]: change for change in reversed(self.trail[checkpoint[0] :])}.values()
        return (
            [eclass for eclass, count, _ in earliest if self.users[eclass] and not count],
            {eclass for eclass, _, option in earliest if self.choice[eclass] != option},
        )

    def undo(self, checkpoint: Checkpoint) -> None:
        length, self.weight = checkpoint
        users, choice = self.users, self.choice
        for eclass, count, option in reversed(self.trail[length:]):
            users[eclass], choice[eclass] = count, option
        self.effort += len(self.trail) - length
        del self.trail[length:]

    def switch(self, eclass: int, among: Sequence[int], avoid: Collection[int] = ()) -> bool:
        """Give a class in use the option `among` these that adds least to what is used anyway.

        False, with nothing changed, if each would close a cycle or use a class in `avoid`.
        """
        start = self.checkpoint()
        old_weight, old_children = self._options[eclass][self.choice[eclass]]
        self.effort += len(old_children)
        still_held = self._release(old_children, _RELEASED)
        picks = self._plan(eclass, among, avoid)
        if eclass not in picks:
            self.undo(start)
            return False
        self.trail.append((eclass, self.users[eclass], self.choice[eclass]))
        self.choice[eclass] = picks[eclass]
        new_weight, new_children = self._options[eclass][picks[eclass]]
        self.weight += new_weight - old_weight
        self._acquire(new_children, picks)
        self._release(still_held, len(self._options))
        return True

    def hold(self, eclass: int) -> bool:
        """Compute an unused class anyway, until `let_go`. False if it cannot be computed."""
        picks = self._plan(eclass, range(len(self._options[eclass])), ())
        self._acquire([eclass] * (eclass in picks), picks)
        return eclass in picks

    def let_go(self, eclass: int) -> None:
        self._release([eclass], len(self._options))

    def _acquire(self, classes: Iterable[int], picks: dict[int, int]) -> None:
        users, choice = self.users, self.choice
        pending = list(classes)
        for eclass in pending:
            self.trail.append((eclass, users[eclass], choice[eclass]))
            users[eclass] += 1
            if users[eclass] == 1:
                choice[eclass] = option = picks.get(eclass, choice[eclass])
                weight, children = self._options[eclass][option]
                self.weight += weight
                pending += children

    def _release(self, classes: Iterable[int], limit: int) -> list[int]:
        """Drop a use of each class, freeing at most `limit`. Returns the uses left to drop."""
        users, choice = self.users, self.choice
        pending = list(classes)
        for done, eclass in enumerate(pending, 1):
            self.trail.append((eclass, users[eclass], choice[eclass]))
            users[eclass] -= 1
            if not users[eclass]:
                weight, children = self._options[eclass][choice[eclass]]
                self.weight -= weight
                pending += children
                limit -= 1
                if not limit:
                    return pending[done:]
        return []

    def _plan(self, target: int, among: Sequence[int], avoid: Collection[int]) -> dict[int, int]:
        """The cheapest option of `target`, and of the unused classes that it would need."""
        options, users, groups = self._options, self.users, self._cycle_group
        group = groups[target]
        prices = dict.fromkeys(avoid, UNAFFORDABLE)
        picks: dict[int, int] = {}
        independent: set[int] = set()
        budget = _PRICED

        def price(eclass: int, indices: Sequence[int]) -> int:
            nonlocal budget
            self.effort += len(indices)
            budget -= 1
            prices[eclass] = best = UNAFFORDABLE  # so that nothing below it can use it
            for index in indices:
                total, children = options[eclass][index]
                for child in children:
                    if total >= best:
                        break
                    if child in prices:
                        total += prices[child]
                    elif not users[child]:
                        total += price(child, range(len(options[child]))) if budget > 0 else best
                    elif groups[child] == group and self._needs(child, target, independent):
                        prices[child] = total = UNAFFORDABLE
                if total < best:
                    best, picks[eclass] = total, index
            prices[eclass] = best
            return best

        price(target, among)
        return picks

    def _needs(self, eclass: int, target: int, independent: set[int]) -> bool:
        """Whether `eclass` may be computed from `target`. `independent` collects what is not."""
        groups = self._cycle_group
        group = groups[target]
        if not independent:
            below = [target]
            for member in below:
                below += [child for child in self.children(member) if groups[child] == group]
                if len(below) > _NEAR:
                    break
            independent.update(below[1:])
            self.effort += len(below)
        if eclass in independent:
            return False
        seen, pending = {eclass}, [eclass]
        for member in pending:
            self.effort += 1
            if len(pending) > _SEARCHED:
                return True
            for child in self.children(member):
                if child == target:
                    return True
                if groups[child] == group and child not in seen and child not in independent:
                    seen.add(child)
                    pending.append(child)
        independent |= seen
        return False
