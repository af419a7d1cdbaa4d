"""The running account of an optimization: its times, and what each rule did."""

from __future__ import annotations

import gc
import time
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate

from saturate.ir.core import Op
from saturate.results import Rewrite, RuleStats
from saturate.rewrite.ruleset import RuleSet

STAGES = ("read", "rules", "analyse", "load", "saturate", "extract", "emit")

Tally = defaultdict[str, Counter[str]]
"""For each field of `RuleStats`, its count by rule."""


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(STAGES, 0.0)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        """Also pauses the collector, which would scan the growing e-graph again and again."""
        start, was_collecting = time.perf_counter(), gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - start
            if was_collecting:
                gc.enable()


@dataclass
class Credits:
    """What an output owes to rules."""

    uses: list[tuple[str, Op | None]] = field(default_factory=list)
    """Each rule with the op that it rewrote."""
    assumed: set[str] = field(default_factory=set)
    islands: int = 0
    offered: Counter[str] = field(default_factory=Counter)
    moved: Counter[str] = field(default_factory=Counter)
    """Of those islands, how many each place rule would move, and how many it did."""

    def __add__(self, later: Credits) -> Credits:
        return Credits(
            self.uses + later.uses,
            self.assumed | later.assumed,
            self.islands + later.islands,
            self.offered + later.offered,
            self.moved + later.moved,
        )

    def by_rule(self, ruleset: RuleSet, tally: Tally) -> dict[str, RuleStats]:
        """A place rule is counted in islands, however few classes hold them."""
        matches, applied = tally["matches"], tally["applied"]
        used = Counter(rule for rule, _ in self.uses) + self.moved
        return {
            name: RuleStats(
                matches=matches[name] and self.islands if rule.is_place_rule else matches[name],
                applied=self.offered[name] if rule.is_place_rule else applied[name],
                nodes=tally["nodes"][name],
                used=used[name],
                backoffs=tally["backoffs"][name],
            )
            for name, rule in ruleset.rules.items()
        }

    def trace(self, ruleset: RuleSet, source: str) -> tuple[Rewrite, ...]:
        line_ends = list(accumulate(len(line) + 1 for line in source.split("\n")))

        def rewrite(name: str, what: str, offset: int = -1) -> Rewrite:
            rule, line = ruleset.rules[name], bisect(line_ends, offset) + 1
            return Rewrite(name, f"{rule.path}:{rule.line}", what, line if offset >= 0 else None)

        return (
            *(rewrite(name, f"{count} islands") for name, count in self.moved.items()),
            *(rewrite(n, op.name, op.offset) if op else rewrite(n, "") for n, op in self.uses),
        )


def most_prolific(rules: dict[str, RuleStats]) -> str | None:
    """The rule that added the most nodes; or, if none added any, that matched most."""
    busy = [name for name, stats in rules.items() if stats.matches]
    return max(busy, key=lambda name: (rules[name].nodes, rules[name].matches), default=None)
