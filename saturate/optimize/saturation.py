"""Runs rules on one e-graph, an iteration at a time: in phases, within limits, and fairly."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from contextlib import closing, suppress

from saturate.egraph.egraph import Changes, EGraph
from saturate.optimize.limits import LimitReached, Limits
from saturate.optimize.statistics import Tally
from saturate.rewrite.ruleset import RuleSet


class Saturation:
    """A rule that adds more nodes in one iteration than its allowance sits out the next ones.

    Its matches are kept, not lost. Each time, its allowance and its time out double.
    """

    def __init__(
        self, egraph: EGraph, ruleset: RuleSet, limits: Limits, tally: Tally | None = None
    ) -> None:
        self.egraph, self._ruleset, self._limits = egraph, ruleset, limits
        self._tally = defaultdict(Counter) if tally is None else tally
        self._node_limit = limits.node_limit(len(egraph))
        self._allowance, self._wait = limits.backoff(len(egraph))
        self._backoffs: Counter[str] = Counter()
        self._waits: Counter[str] = Counter()
        self._phase = 0
        egraph.check = self._check

    @property
    def is_done(self) -> bool:
        return self._phase == len(self._ruleset.phases)

    def resume(self) -> None:
        """Go on after the e-graph was changed from outside."""
        self.egraph.sync()
        self._phase = min(self._phase, len(self._ruleset.phases) - 1)

    def run(self) -> None:
        while not self.is_done:
            self.step()

    def run_and_close(self) -> None:
        """As far as the limits allow."""
        with closing(self), suppress(LimitReached), self._limits:
            self.run()

    def step(self, is_strict: bool = False) -> Changes:
        """Raises `LimitReached`. Unless `is_strict`, the node limit lets an iteration finish."""
        egraph, tally = self.egraph, self._tally
        self._limits.start_iteration()
        self._check_nodes()
        self._check()
        queries = self._ruleset.queries(egraph.signatures(), self._ruleset.phases[self._phase])
        limit = self._node_limit if is_strict else math.inf
        changes = egraph.iterate(queries, self._phase, self._waits, limit)
        for name in ("matches", "applied", "nodes"):
            tally[name] += getattr(changes, name)
        if egraph.egglog.is_closed:
            raise LimitReached("node_limit")
        self._check_nodes()
        is_idle = not (changes.applied or changes.has_learnt)
        self._phase += is_idle and not self._waits
        self._waits = Counter() if is_idle else self._waits - Counter(self._waits.keys())
        for rule, nodes in changes.nodes.items():
            if nodes > self._allowance * 2 ** self._backoffs[rule]:
                self._waits[rule] = self._wait << self._backoffs[rule]
                self._backoffs[rule] += 1
                tally["backoffs"][rule] += 1
        return changes

    def close(self) -> None:
        self._limits.measure(self._workers())
        self.egraph.close()

    def _workers(self) -> list[int]:
        worker = self.egraph.egglog.worker
        return [worker.process.pid] if worker else []

    def _check(self) -> None:
        self._limits.check(self._workers)

    def _check_nodes(self) -> None:
        if len(self.egraph) > self._node_limit:
            raise LimitReached("node_limit")
