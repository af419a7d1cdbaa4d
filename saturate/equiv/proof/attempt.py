"""One e-graph that holds both programs, under one hypothesis about their loops."""

from __future__ import annotations

import time
from collections.abc import Collection, Hashable

from saturate.equiv.proof.gaps import Pair, Solver, gaps
from saturate.equiv.proof.graph import Claim, LoadedGraph
from saturate.equiv.proof.guess import Colours
from saturate.equiv.proof.laws import see_through_ports, see_through_predicates, sort_sets
from saturate.equiv.proof.order import OrderCheck
from saturate.equiv.proof.pairing import Pairing
from saturate.equiv.proof.side import Program, Setting, Side, check_time
from saturate.ir.core import Op, Value
from saturate.optimize.limits import LimitReached, Limits
from saturate.optimize.saturation import Saturation
from saturate.options import Options

_SPARE_NODES = 3000
"""More would only starve Z3 of time, which is better at large sums than associativity is."""
_ITERATIONS = 40
_ITERATIONS_BEFORE_PAIRING = 4


def start_saturation(
    setting: Setting, deadline: float, iterations: int = _ITERATIONS
) -> tuple[Saturation, Limits]:
    seconds, nodes = max(0.0, deadline - time.monotonic()), _SPARE_NODES + 8 * len(setting.egraph)
    limits = Limits(Options(time_limit=seconds, node_limit=nodes, iteration_limit=iterations))
    return Saturation(setting.egraph, setting.ruleset, limits), limits


class Attempt:
    """Raises `Unsupported`, `Racy` and `LimitReached`."""

    def __init__(
        self, setting: Setting, a: Program, b: Program, entry: str, unwanted: Collection[Op]
    ) -> None:
        self.setting, self.egraph = setting, setting.egraph
        self.a, self.b = Side(setting, a, may_add_order=True), Side(setting, b, may_add_order=False)
        self._ends = self.a.load(entry), self.b.load(entry)
        check_time(setting.deadline)
        self.pairing = Pairing(self.a, self.b, self._ends, unwanted)
        self._graphs = [*self.a.graphs, *self.b.graphs]
        self._branches = sorted({term for graph in self._graphs for term in graph.branches})
        for value, either in (pair for graph in self._graphs for pair in graph.either):
            self.egraph.union(value, either, "merge")
        self.a.views.unite()
        self._shared = len(self.egraph.kind)
        self.claims = self.a.claims + self.b.claims
        self.stop_reason = "saturated"
        self.assumed: set[str] = set()

    def run(self, deadline: float, uses_solver: bool) -> None:
        """Until the programs meet, or nothing more can be done."""
        saturation, limits = start_saturation(self.setting, deadline)
        solver = Solver(self.egraph, self.setting.ruleset.assumptions, deadline)
        try:
            while not self._settle(saturation, limits):
                can_step = not saturation.is_done and self.stop_reason == "saturated"
                is_early = can_step and limits.iterations < _ITERATIONS_BEFORE_PAIRING
                if not self.pairing.has_begun and not is_early:
                    self.pairing.begin()
                elif can_step:
                    self._step(saturation, limits)
                elif uses_solver and solver.close(self.gaps()):
                    self._resume(saturation, limits)
                else:
                    break
        finally:
            saturation.close()
        self.assumed = self.egraph.assumed | solver.assumed | self.a.assumed | self.b.assumed

    def _step(self, saturation: Saturation, limits: Limits) -> None:
        try:
            with limits:
                saturation.step()
        except LimitReached as limit:
            self.stop_reason = limit.reason

    def _resume(self, saturation: Saturation, limits: Limits) -> None:
        with limits:
            saturation.resume()

    def _settle(self, saturation: Saturation, limits: Limits) -> bool:
        """Apply the laws and pair what can be, until the programs meet. True if they do."""
        histories = [*self.a.histories, *self.b.histories]
        while not self.has_met:
            has_news = (
                self.egraph.egglog.has_news
                | see_through_predicates(self.egraph, self._branches)
                | see_through_ports(self.egraph)
                | self._share_constants()
                | sum(history.skip_dropped_writes() for history in histories)
                | self.pairing.advance()
                | sort_sets(self.egraph)
            )
            if not has_news:
                return False
            check_time(self.setting.deadline)
            self._resume(saturation, limits)
        return True

    def _share_constants(self) -> bool:
        """Those that rules have folded in regions, as loading does for the others."""
        kinds, start = self.egraph.kind, self._shared
        for node in range(start, len(kinds)):
            if kinds[node].signature and kinds[node].label == "tf.Const":
                self.a.regions.share_constant(node)
        self._shared = len(kinds)
        return self.a.views.unite()

    @property
    def goals(self) -> list[Pair]:
        """What must be equal: results, paired writes, and what the hypothesis takes for equal."""
        firsts: dict[Hashable, Claim] = {}
        goals = [*zip(*self._ends), *self.pairing.writes]
        for claim in self.claims:
            first = firsts.setdefault(self._group(claim), claim)
            goals += zip(first.consequence, claim.consequence)
        return goals

    @property
    def has_met(self) -> bool:
        find = self.egraph.find
        return (
            len(self._ends[0]) == len(self._ends[1])
            and all(find(a) == find(b) for a, b in self.goals)
            and not any(self.pairing.unpaired_writes())
        )

    def gaps(self) -> list[Pair]:
        own, theirs = self.pairing.unpaired_writes()
        writes = [(a.outline, b.outline) for a, b in zip(own, theirs)]
        return gaps(self.egraph, self.goals + writes)

    def refined_colours(self) -> Colours | None:
        """A weaker hypothesis, without the equalities that failed; None if none did."""
        find, colours = self.egraph.find, dict(self.setting.colours)
        outcomes: dict[Hashable, dict[Hashable, list[Op | Value]]] = {}
        for claim in self.claims:
            outcome = tuple(map(find, claim.consequence))
            outcomes.setdefault(self._group(claim), {}).setdefault(outcome, []).append(
                claim.subject
            )
        failed = [group for group in outcomes.values() if len(group) > 1]
        for group in failed:
            for subjects in group.values():
                colours.update(dict.fromkeys(subjects, object()))
        return colours if failed else None

    def _group(self, claim: Claim) -> Hashable:
        colour = self.setting.colours[claim.subject]
        return colour, len(claim.consequence), *map(self.egraph.find, claim.premise)

    def order_checks(self) -> list[tuple[LoadedGraph, OrderCheck]] | None:
        """One for each graph of A that has events; None if some graph has no counterpart."""
        find, checks = self.egraph.find, []
        theirs: dict[int, list[LoadedGraph]] = {}
        for graph in self.b.graphs:
            theirs.setdefault(find(graph.scope), []).append(graph)
        eventful = [graph for graph in self.a.graphs if graph.events.node_of]
        for graph in eventful:
            others = theirs.pop(find(graph.scope), [])
            if len(others) != 1:
                return None
            check_time(self.setting.deadline)
            checks.append((graph, OrderCheck(graph, others[0], self.pairing.partners, find)))
        return checks
