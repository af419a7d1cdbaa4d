"""Holds back the matches of rules that would otherwise crowd out the rest."""

from __future__ import annotations

from collections import Counter

from saturate.egraph.matcher import Row


class Backoff:
    """A rule that adds more nodes in one iteration than its allowance sits out the next ones.

    Its matches are kept, not lost. Each time, its allowance and its time out double.
    """

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance
        self._added: Counter[str] = Counter()
        self._held: dict[str, list[Row]] = {}
        self._waits: Counter[str] = Counter()
        self.times: Counter[str] = Counter()

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def holds(self, rule: str, row: Row) -> bool:
        if rule in self._held:
            self._held[rule].append(row)
        return rule in self._held

    def charge(self, rule: str, nodes: int) -> None:
        self._added[rule] += nodes
        if self._added[rule] > self._allowance << self.times[rule]:
            self.times[rule] += 1
            self._held[rule], self._waits[rule] = [], 1 << self.times[rule]

    def release(self, is_idle: bool) -> list[Row]:
        """Begin an iteration. If the others have nothing to do, no rule need wait."""
        self._added.clear()
        self._waits.subtract(self._held.keys())
        due = [rule for rule in self._held if is_idle or self._waits[rule] <= 0]
        return [row for rule in due for row in self._held.pop(rule)]
