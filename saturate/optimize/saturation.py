"""Runs rules on one e-graph, an iteration at a time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from saturate.egraph.answers import Rewriter
from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import CROSS
from saturate.egraph.matcher import Matcher, Row
from saturate.optimize.backoff import Backoff
from saturate.optimize.limits import LimitReached, Limits
from saturate.rewrite.query import Program
from saturate.rewrite.ruleset import RuleSet

Tally = defaultdict[str, Counter[str]]
"""For each field of `RuleStats`, its count by rule."""

_CHECK_EVERY = 256


class Saturation:
    def __init__(
        self,
        egraph: EGraph,
        ruleset: RuleSet,
        program: Program,
        limits: Limits,
        tally: Tally,
        is_timed: bool = True,
        matcher: Matcher | None = None,
    ) -> None:
        self.egraph, self._ruleset, self._limits, self._tally = egraph, ruleset, limits, tally
        self.rewriter = Rewriter(egraph, ruleset, program, is_timed)
        self._matcher = matcher or Matcher(egraph)
        self._backoff = Backoff(1000 + len(egraph))
        self._node_limit = limits.node_limit(len(egraph))
        self._crosses = [node for node, kind in enumerate(egraph.kind) if kind is CROSS]
        self._rejected: list[Row] = []
        self._phase = 0
        self._is_idle = False

    @property
    def is_done(self) -> bool:
        return self._phase == len(self._ruleset.phases)

    def resume(self) -> None:
        """Go on after the e-graph was changed from outside."""
        self._close()
        self._phase = min(self._phase, len(self._ruleset.phases) - 1)

    def step(self) -> tuple[int, int]:
        """The numbers of matches found and applied. Raises `LimitReached`."""
        self._limits.start_iteration()
        self._check()
        try:
            rows = self._search()
            applied = self._apply(rows)
        finally:
            self._close()
        self._is_idle = not applied
        if self._is_idle and not self._backoff.is_holding:
            self._phase += 1
            if not self.is_done:
                self._rejected.clear()
        return len(rows), applied

    def close(self) -> None:
        self._limits.measure(self._workers())
        self._tally["backoffs"] += self._backoff.times
        self._backoff.times.clear()
        self._matcher.close()

    def _workers(self) -> list[int]:
        return [self._matcher.worker.process.pid] if self._matcher.worker else []

    def _check(self) -> None:
        if len(self.egraph) > self._node_limit:
            raise LimitReached("node_limit")
        self._limits.check(self._workers())

    def _search(self) -> list[Row]:
        egraph, matcher = self.egraph, self._matcher
        queries = self._ruleset.queries(matcher.signatures(), self._ruleset.phases[self._phase])
        refined = set(map(egraph.find, egraph.refined))
        egraph.refined.clear()
        found = matcher.search(queries, self._phase, sorted(refined), self._check)
        for number, count in Counter([row[0] for row in found]).items():
            self._tally["matches"][matcher.queries[number].rule] += count
        return found + self._worth_retrying(refined) + self._backoff.release(self._is_idle)

    def _worth_retrying(self, refined: set[int]) -> list[Row]:
        """A guard that failed may hold now that more is known. egglog cannot tell."""
        if not refined:
            return []
        nodes = {node for eclass in refined for node in self.egraph.members(eclass)}
        starts = [1 + len(query.atoms) for query in self._matcher.queries]
        stay: list[Row] = []
        retried: list[Row] = []
        for row in self._rejected:
            (stay if nodes.isdisjoint(row[starts[row[0]] :]) else retried).append(row)
        self._rejected = stay
        return list(dict.fromkeys(retried))

    def _apply(self, rows: Sequence[Row]) -> int:
        queries, nodes, backoff = self._matcher.queries, self.egraph.kind, self._backoff
        apply, applied, added = self.rewriter.apply, self._tally["applied"], self._tally["nodes"]
        total = 0
        for index, row in enumerate(rows):
            if not index % _CHECK_EVERY:
                self._check()
            query = queries[row[0]]
            if backoff.is_holding and backoff.holds(query.rule, row):
                continue
            before = len(nodes)
            outcome = apply(query, row)
            if outcome is None:
                self._rejected.append(row)
            elif outcome:
                total += 1
                applied[query.rule] += 1
                added[query.rule] += len(nodes) - before
                backoff.charge(query.rule, len(nodes) - before)
                if len(self.egraph) > self._node_limit:
                    raise LimitReached("node_limit")
        return total

    def _close(self) -> None:
        self.egraph.rebuild()
        while self._collapse_crosses():
            self.egraph.rebuild()

    def _collapse_crosses(self) -> bool:
        """Apply `cross(p, x) = x` for an `x` in `p`, and `cross(q, cross(p, x)) = cross(q, x)`."""
        egraph = self.egraph
        find, children = egraph.find, egraph.children
        self._crosses = [node for node in self._crosses if node not in egraph.duplicates]
        sources = {find(node): children[node][1] for node in reversed(self._crosses)}
        changed = False
        for node in self._crosses:
            place, source = children[node]
            if egraph.place(source) == find(place):
                changed |= egraph.union(node, source, "cross")
            elif (further := sources.get(find(source))) is not None:
                count = len(egraph.kind)
                direct = egraph.add(CROSS, (place, further), egraph.info[find(further)])
                self._crosses += [direct] * (direct == count)
                changed |= egraph.union(node, direct, "cross")
        return changed
