"""The best program in an e-graph as it stands. Each step towards it is taken when asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from saturate.analysis.gradients import symbolically_differentiable
from saturate.egraph.answers import Firing
from saturate.egraph.provenance import Provenance
from saturate.extract import extract
from saturate.extract.avoided import avoided_nodes
from saturate.extract.posing import Choosing
from saturate.extract.prices import Pricing
from saturate.extract.problem import Extraction
from saturate.ops.traits import SYMBOLIC_GRADIENT
from saturate.optimize.round import Output, Round
from saturate.optimize.statistics import Ledger, Use
from saturate.options import Options
from saturate.rewrite.ruleset import RuleSet


class Best:
    def __init__(
        self,
        round: Round,
        makers: Mapping[int, Firing],
        ruleset: RuleSet,
        options: Options,
        pricing: Pricing,
        ledger: Ledger,
    ) -> None:
        self._makers, self._ruleset = makers, ruleset
        self._round, self._options, self._pricing = round, options, pricing
        self._timed = ledger.timed

    @cached_property
    def choosing(self) -> Choosing:
        with self._timed("extract"):
            choosing = self._round.choosing(self._pricing, self._options.partial_runs)
            choosing.forbid(avoided_nodes(self._round.egraph, self._ruleset, self._makers))
            if self._options.for_runtime and "no_gradients" not in self._ruleset.assumptions:
                choosing.forbid(self._without_gradient())
            return choosing

    def _without_gradient(self) -> set[int]:
        egraph, fragile = self._round.egraph, symbolically_differentiable(self._round.module)
        made = (n for n in self._makers if egraph.kind[n].head and egraph.origin[n] in fragile)
        return {node for node in made if egraph.kind[node].label not in SYMBOLIC_GRADIENT}

    @cached_property
    def extraction(self) -> Extraction:
        problem = self.choosing.problem
        with self._timed("extract"):
            return extract(problem, self._options.extractor, self._options.time_limit)

    @cached_property
    def output(self) -> Output:
        choice = self.extraction.choice
        with self._timed("emit"):
            return self._round.emit(self.choosing.chosen(choice))

    def take(self) -> tuple[Output, list[Use]]:
        """The output, which is now the caller's to change, and the rewrites behind it."""
        output = self.output
        del self.output
        with self._timed("extract"):
            provenance = Provenance(self._round.egraph, self._makers)
            firings = provenance.behind(output.needed, output.chosen)
        return output, [(firing.query.rule, firing.origin) for firing in firings]
