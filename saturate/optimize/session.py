"""An optimization from start to end, in rounds of saturation."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from saturate.egraph.egraph import EGraph
from saturate.egraph.matcher import Matcher, likely_signatures
from saturate.extract.prices import Pricing
from saturate.extract.problem import Extraction, ExtractionProblem
from saturate.ir.core import Module, Op
from saturate.ir.count import count_islands, count_ops
from saturate.optimize.best import Best
from saturate.optimize.limits import LimitReached, Limits, peak_megabytes
from saturate.optimize.output import refuse_illegal_ops, to_form
from saturate.optimize.round import Functions, Round
from saturate.optimize.saturation import Saturation
from saturate.optimize.statistics import Ledger
from saturate.options import Options
from saturate.results import IterationStats, Result, Stats, StopReason
from saturate.rewrite.library import load_rules
from saturate.rewrite.query import Restructure
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.symbols import remove_unused_functions
from saturate.translate.load import Loader


def optimize_module(
    module: Module, options: Options, *, ruleset: RuleSet | None = None, trace: bool = False
) -> Result:
    """`module` is not changed."""
    with Session(module, options, ruleset) as session:
        session.run()
        return session.result(trace)


def rules_of(options: Options) -> RuleSet:
    specs = (*options.rules, *["runtime_hazards"] * options.for_runtime)
    return load_rules(specs, options.disable, options.assume, options.schedule)


class Session:
    """An optimization that can be stepped and inspected. Close it, or use it in a `with`."""

    def __init__(
        self, module: Module, options: Options | None = None, ruleset: RuleSet | None = None
    ) -> None:
        self.options = options = (options or Options()).expanded()
        self.stop_reason: StopReason | None = None
        """None until the run has ended."""
        self.iterations: list[IterationStats] = []
        self._input, self._limits, self._ledger = module, Limits(options), Ledger()
        self.seconds = self._ledger.seconds
        with self._ledger.timed("rules"):
            rules = ruleset or rules_of(options)
        self._pricing = Pricing(options, rules)
        self.ruleset = rules.for_output(options.for_runtime, self._pricing.is_illegal)
        self._rounds, self._is_closed = 0, False
        loader = self._begin(self._prepared(module))
        self._ops_before = count_ops(module)
        self._cost_before = self._pricing.total(module, loader.facts, self._ops_before)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def egraph(self) -> EGraph:
        """That of the current round."""
        return self._round.egraph

    def step(self) -> IterationStats | None:
        """Run one iteration. None if the run has ended."""
        if self._is_closed:
            return None
        self._best = self._new_best()
        start, found = time.perf_counter(), (0, 0)
        try:
            with self._ledger.timed("saturate"), self._limits:
                found = self._saturation.step()
        except LimitReached as limit:
            self.stop_reason = limit.reason
        sizes = len(self.egraph), self.egraph.class_count
        stats = IterationStats(self._rounds, *sizes, *found, time.perf_counter() - start)
        if self.stop_reason != "iteration_limit":
            self.iterations.append(stats)
        if not self.stop_reason and not self._next_round() and self._saturation.is_done:
            self.stop_reason = "saturated"
        if self.stop_reason:
            self.close()
        return stats

    def run(self) -> None:
        while self.step():
            pass

    def close(self) -> None:
        """End the run, and let go of the egglog process. Results can still be had."""
        self._is_closed = True
        self._saturation.close()

    def problem(self) -> ExtractionProblem:
        """The e-graph as it stands, as an extractor sees it."""
        return self._best.choosing.problem

    def extraction(self) -> Extraction:
        return self._best.extraction

    def result(self, trace: bool = False) -> Result:
        """The best program so far."""
        ledger, rewriter = self._ledger, self._saturation.rewriter
        output, uses = self._best.take()
        uses = ledger.uses + uses
        with ledger.timed("emit"):
            module = self._finished(output.module)
            refuse_illegal_ops(module, self.options, self._pricing)
        ops_after, extraction = count_ops(module), self.extraction()
        cost_after = self._pricing.total(module, {}, ops_after)
        saving = None if extraction.bound is None else extraction.cost - extraction.bound
        stats = Stats(
            ops_before=self._ops_before,
            ops_after=ops_after,
            islands_before=count_islands(self._input),
            islands_after=count_islands(module),
            cost_before=self._cost_before,
            cost_after=cost_after,
            nodes=max([len(self.egraph), *(each.nodes for each in self.iterations)]),
            stop_reason=self.stop_reason or "iteration_limit",
            stop_rule=None if self.stop_reason in (None, "saturated") else ledger.most_prolific(),
            cost_bound=None if saving is None else max(0.0, cost_after - saving),
            assumptions=tuple(sorted(ledger.assumed | rewriter.assumed)),
            seconds=dict(self.seconds),
            peak_memory_mb=peak_megabytes() + self._limits.worker_megabytes,
            iterations=tuple(self.iterations),
            rules=ledger.by_rule(self.ruleset, uses),
            skipped=tuple(self._round.skipped),
        )
        rewrites = ledger.trace(self.ruleset, uses, self._input.source) if trace else ()
        return Result(module, stats, rewrites)

    def _prepared(self, module: Module) -> Module:
        """What the first round loads. A lowering overrides this and `_finished`."""
        return module

    def _finished(self, module: Module) -> Module:
        """From the last round's output, which it may change."""
        nested = replace(self.options, keep_functions=True)  # the outer module may call them
        for index, op in enumerate(module.op.body.ops):
            if op.name == "builtin.module":
                result = optimize_module(module.with_op(op), nested, ruleset=self.ruleset)
                module.op.body.ops[index] = result.module.op
        to_form(module, self.options, self.ruleset.ops)
        return module

    def _begin(self, module: Module) -> Loader:
        ruleset, ledger = self.ruleset, self._ledger
        self._rounds += 1
        self._requests_seen = 0
        matcher = Matcher(egraph := EGraph(ruleset.ops))
        try:
            with ledger.timed("rules"):
                signatures = likely_signatures(module, ruleset.ops)
                matcher.expect(ruleset.queries(signatures, ruleset.phases[0]))
            with ledger.timed("analyse"):
                loader = Loader(egraph, module, ruleset, self.options)
            with ledger.timed("load"):
                self._round = Round(loader)
        except BaseException:
            matcher.close()
            raise
        ledger.tally["matches"] += loader.place_rules.matches
        ledger.assumed |= loader.assumed
        ledger.placed += loader.place_rules.applied
        functions = Functions(module, ruleset.ops)
        self._saturation = Saturation(
            egraph, ruleset, functions, self._limits, ledger.tally, matcher=matcher
        )
        self._best = self._new_best()
        return loader

    def _new_best(self) -> Best:
        makers = self._saturation.rewriter.makers
        return Best(self._round, makers, self.ruleset, self.options, self._pricing, self._ledger)

    def _next_round(self) -> bool:
        """Inlining and routing change scopes and liveness, so the program is analysed again."""
        rewriter, is_done = self._saturation.rewriter, self._saturation.is_done
        requests = rewriter.restructures
        has_news, self._requests_seen = len(requests) > self._requests_seen, len(requests)
        if not (has_news or is_done):
            return False
        output = self._best.output
        made = {output.ops[node]: asked for node, asked in requests.items() if node in output.ops}
        with self._ledger.timed("emit"):
            changed = bool(made) and self._restructure(output.module, made)
        if not changed and not (is_done and self._round.has_changed_liveness(output.module)):
            return False
        self._ledger.uses += self._best.take()[1]
        self._ledger.uses += [(rule, op) for op, (_, rule) in made.items() if changed]
        self._ledger.assumed |= rewriter.assumed
        self._saturation.close()
        self._begin(output.module)
        return True

    def _restructure(self, module: Module, made: Mapping[Op, tuple[Restructure, str]]) -> bool:
        from saturate.transforms.restructure import restructure  # most programs need none

        changed = restructure(module, {op: c for op, (c, _) in made.items()}, self.ruleset.ops)
        if changed and not self.options.keep_functions:
            remove_unused_functions(module)
        return changed
