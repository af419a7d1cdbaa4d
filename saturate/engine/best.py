"""The best program in an e-graph as it stands. Each step towards it is taken when asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from saturate.engine.avoiding import avoided_nodes
from saturate.engine.choosing import Choosing
from saturate.engine.extract import extract
from saturate.engine.extract.problem import Extraction
from saturate.engine.ledger import Ledger, Use
from saturate.engine.pricing import Pricing
from saturate.engine.provenance import Provenance
from saturate.engine.rewriting import Firing
from saturate.engine.round import Output, Round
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
            return choosing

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
