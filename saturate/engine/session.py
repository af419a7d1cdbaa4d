"""An optimization from start to end, in rounds of saturation."""

from __future__ import annotations

import gc
import time
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import cached_property
from itertools import accumulate
from types import TracebackType

from saturate.engine.choosing import Choosing
from saturate.engine.egglog.matcher import Matcher, likely_signatures
from saturate.engine.egraph import EGraph
from saturate.engine.extract import extract
from saturate.engine.extract.problem import Extraction, ExtractionProblem
from saturate.engine.finishing import finish
from saturate.engine.limits import LimitReached, Limits, peak_megabytes
from saturate.engine.load import Loader
from saturate.engine.pricing import Pricing
from saturate.engine.provenance import Provenance
from saturate.engine.round import Functions, Output, Round
from saturate.engine.saturation import Saturation, Tally
from saturate.ir.core import Module, Op
from saturate.ir.count import count_islands, count_ops
from saturate.options import Options
from saturate.results import IterationStats, Result, Rewrite, RuleStats, Stats, StopReason
from saturate.rewrite.library import load_rules
from saturate.rewrite.query import Restructure
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.symbols import remove_unused_functions

_STAGES = ("read", "rules", "analyse", "load", "saturate", "extract", "emit")
_MAX_ROUNDS = 100


def optimize_module(
    module: Module, options: Options, *, ruleset: RuleSet | None = None, trace: bool = False
) -> Result:
    """`module` is not changed."""
    with Session(module, options, ruleset) as session:
        session.run()
        return session.result(trace)


class Session:
    """An optimization that can be stepped and inspected. Close it, or use it in a `with`."""

    def __init__(
        self, module: Module, options: Options | None = None, ruleset: RuleSet | None = None
    ) -> None:
        self.options = options = (options or Options()).expanded()
        self.stop_reason: StopReason | None = None
        """None until the run has ended."""
        self.iterations: list[IterationStats] = []
        self.seconds = dict.fromkeys(_STAGES, 0.0)
        self._input, self._limits = module, Limits(options)
        self._tally: Tally = defaultdict(Counter)
        self._assumed: set[str] = set()
        self._rewrites: list[tuple[str, Op | None]] = []
        self._rounds = self._most_nodes = 0
        self._is_closed = False
        with self._timed("rules"):
            self.ruleset = ruleset or load_rules(
                options.rules, options.disable, options.assume, options.schedule
            )
        self._pricing = Pricing(options, self.ruleset)
        self._ops_before = count_ops(module)
        self._cost_before: float | None = None
        if options.lowers_to_stablehlo:
            from saturate.formats.stablehlo import prepare

            module = prepare(module)
        self._begin(module)

    def __enter__(self) -> Session:
        return self

    def __exit__(
        self, type: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    @property
    def egraph(self) -> EGraph:
        """That of the current round."""
        return self._round.egraph

    def step(self) -> IterationStats | None:
        """Run one iteration. None if the run has ended."""
        if self.stop_reason or self._is_closed:
            return None
        self._forget_extraction()
        start, found = time.perf_counter(), (0, 0)
        try:
            with self._timed("saturate"), self._limits:
                found = self._saturation.step()
        except LimitReached as limit:
            self.stop_reason = limit.reason
        sizes = len(self.egraph), self.egraph.class_count
        self._most_nodes = max(self._most_nodes, sizes[0])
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
        return self._choosing.problem

    def extraction(self) -> Extraction:
        return self._extraction

    def result(self, trace: bool = False) -> Result:
        """The best program so far."""
        output = self._output
        rewrites = self._rewrites + self._behind(output)
        self.__dict__.pop("_output")  # it is about to be changed and handed over
        with self._timed("emit"):
            module = finish(output.module, self.options, self.ruleset, self._pricing, self._nested)
        ops_after, tally = count_ops(module), self._tally
        cost_after = self._pricing.total(module, {}, ops_after)
        tally["used"] = Counter(rule for rule, _ in rewrites) + tally["placed"]
        names = [field.name for field in fields(RuleStats)]
        extraction = self._extraction
        saving = None if extraction.bound is None else extraction.cost - extraction.bound
        is_cut_short = self.stop_reason not in (None, "saturated") and +tally["nodes"]
        stats = Stats(
            ops_before=self._ops_before,
            ops_after=ops_after,
            islands_before=count_islands(self._input),
            islands_after=count_islands(module),
            cost_before=self._cost_before or 0.0,
            cost_after=cost_after,
            nodes=max(self._most_nodes, len(self.egraph)),
            stop_reason=self.stop_reason or "iteration_limit",
            stop_rule=tally["nodes"].most_common(1)[0][0] if is_cut_short else None,
            cost_bound=None if saving is None else max(0.0, cost_after - saving),
            assumptions=tuple(sorted(self._assumed | self._saturation.rewriter.assumed)),
            seconds=dict(self.seconds),
            peak_memory_mb=peak_megabytes() + self._limits.worker_megabytes,
            iterations=tuple(self.iterations),
            rules={r: RuleStats(*(tally[name][r] for name in names)) for r in self.ruleset.rules},
            skipped=tuple(self._round.skipped),
        )
        return Result(module, stats, self._traced(rewrites) if trace else ())

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        """Also pauses the collector, which would scan the growing e-graph again and again."""
        start, was_collecting = time.perf_counter(), gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - start
            if was_collecting:
                gc.enable()

    def _begin(self, module: Module) -> None:
        self._rounds += 1
        self._forget_extraction()
        self._requests_seen = 0
        ruleset, tally = self.ruleset, self._tally
        matcher = Matcher(egraph := EGraph(ruleset.ops))
        try:
            with self._timed("rules"):
                signatures = likely_signatures(module, ruleset.ops)
                matcher.expect(ruleset.queries(signatures, ruleset.phases[0]))
            with self._timed("analyse"):
                loader = Loader(egraph, module, ruleset, self.options)
                if self._cost_before is None:
                    facts = loader.facts if module is self._input else {}
                    self._cost_before = self._pricing.total(self._input, facts, self._ops_before)
            with self._timed("load"):
                self._round = Round(loader)
        except BaseException:
            matcher.close()
            raise
        tally["matches"] += loader.place_rules.matches
        tally["applied"] += loader.place_rules.applied
        tally["placed"] += loader.place_rules.applied
        functions = Functions(module, ruleset.ops)
        self._saturation = Saturation(
            egraph, ruleset, functions, self._limits, tally, True, matcher
        )

    def _next_round(self) -> bool:
        """Inlining and routing change scopes and liveness, so the program is analysed again."""
        requests, is_done = self._saturation.rewriter.restructures, self._saturation.is_done
        has_news = len(requests) > self._requests_seen
        self._requests_seen = len(requests)
        if self._rounds >= _MAX_ROUNDS or not (has_news or is_done):
            return False
        output = self._output
        made = {output.ops[node]: asked for node, asked in requests.items() if node in output.ops}
        with self._timed("emit"):
            changed = bool(made) and self._restructure(output.module, made)
        if not changed and not (is_done and self._round.has_changed_liveness(output.module)):
            return False
        self._rewrites += self._behind(output)
        self._rewrites += [(rule, op) for op, (_, rule) in made.items() if changed]
        self._assumed |= self._saturation.rewriter.assumed
        self._saturation.close()
        self._begin(output.module)
        return True

    def _restructure(self, module: Module, made: Mapping[Op, tuple[Restructure, str]]) -> bool:
        from saturate.transforms.restructure import restructure  # most programs need none

        changed = restructure(module, {op: c for op, (c, _) in made.items()}, self.ruleset.ops)
        if changed and not self.options.keep_functions:
            remove_unused_functions(module)
        return changed

    def _nested(self, module: Module) -> Module:
        options = replace(self.options, keep_functions=True)
        return optimize_module(module, options, ruleset=self.ruleset).module

    def _forget_extraction(self) -> None:
        for name in ("_choosing", "_extraction", "_output"):
            self.__dict__.pop(name, None)

    @cached_property
    def _choosing(self) -> Choosing:
        with self._timed("extract"):
            return self._round.choosing(self._pricing, self.options.partial_runs)

    @cached_property
    def _extraction(self) -> Extraction:
        problem = self.problem()
        with self._timed("extract"):
            return extract(problem, self.options.extractor, self.options.time_limit)

    @cached_property
    def _output(self) -> Output:
        choice = self._extraction.choice
        with self._timed("emit"):
            return self._round.emit(self._choosing.chosen(choice))

    def _behind(self, output: Output) -> list[tuple[str, Op | None]]:
        with self._timed("extract"):
            egraph = self.egraph
            provenance = Provenance(egraph, self._saturation.rewriter.makers)
            firings = provenance.behind(output.needed, output.chosen)
            return [(firing.query.rule, firing.origin) for firing in firings]

    def _traced(self, rewrites: list[tuple[str, Op | None]]) -> tuple[Rewrite, ...]:
        ends = list(accumulate(len(line) + 1 for line in self._input.source.split("\n")))
        placed = [(rule, count) for rule, count in self._tally["placed"].items() if count]
        entries = [(rule, f"{count} islands", None) for rule, count in placed] + [
            (
                rule,
                op.name if op else "",
                bisect(ends, op.offset) + 1 if op and op.offset >= 0 else None,
            )
            for rule, op in rewrites
        ]
        rules = self.ruleset.rules
        return tuple(
            Rewrite(r, f"{rules[r].path}:{rules[r].line}", op, line) for r, op, line in entries
        )
