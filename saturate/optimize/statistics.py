"""The running account of an optimization: its times, and what each rule did."""

from __future__ import annotations

import gc
import time
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

from saturate.ir.core import Op
from saturate.optimize.saturation import Tally
from saturate.results import Rewrite, RuleStats
from saturate.rewrite.ruleset import RuleSet

STAGES = ("read", "rules", "analyse", "load", "saturate", "extract", "emit")

Use = tuple[str, Op | None]
"""A rule behind the output, and the op that it rewrote."""


class Ledger:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(STAGES, 0.0)
        self.tally: Tally = defaultdict(Counter)
        self.placed: Counter[str] = Counter()
        """The islands that each place rule moved."""
        self.uses: list[Use] = []
        self.assumed: set[str] = set()
        """These two are of the rounds that have ended."""

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Also pauses the collector, which would scan the growing e-graph again and again."""
        start, was_collecting = time.perf_counter(), gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - start
            if was_collecting:
                gc.enable()

    def most_prolific(self) -> str | None:
        """The rule that added the most nodes; or, if none added any, that matched most."""
        counts = +self.tally["nodes"] or +self.tally["matches"]
        return counts.most_common(1)[0][0] if counts else None

    def by_rule(self, ruleset: RuleSet, uses: Sequence[Use]) -> dict[str, RuleStats]:
        tally, used = self.tally, Counter(rule for rule, _ in uses) + self.placed
        return {
            name: RuleStats(
                matches=tally["matches"][name],
                applied=tally["applied"][name] + self.placed[name],
                nodes=tally["nodes"][name],
                used=used[name],
                backoffs=tally["backoffs"][name],
            )
            for name in ruleset.rules
        }

    def trace(self, ruleset: RuleSet, uses: Sequence[Use], source: str) -> tuple[Rewrite, ...]:
        line_ends = list(accumulate(len(line) + 1 for line in source.split("\n")))

        def rewrite(name: str, what: str, offset: int = -1) -> Rewrite:
            rule, line = ruleset.rules[name], bisect(line_ends, offset) + 1
            return Rewrite(name, f"{rule.path}:{rule.line}", what, line if offset >= 0 else None)

        return (
            *(rewrite(name, f"{count} islands") for name, count in (+self.placed).items()),
            *(rewrite(name, op.name, op.offset) if op else rewrite(name, "") for name, op in uses),
        )
