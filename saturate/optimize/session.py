"""An optimization from start to end, in rounds of saturation."""

from __future__ import annotations

import operator
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from saturate.egraph.egraph import EGraph
from saturate.egraph.script import Command, write_script
from saturate.extract.prices import Prices
from saturate.extract.problem import Extraction, ExtractionProblem
from saturate.ir.core import Module, Op
from saturate.ir.count import count_islands, count_ops
from saturate.ops.traits import BRANCHES, LOOPS
from saturate.optimize.control import pays_to_unroll, weight
from saturate.optimize.limits import LimitReached, Limits, peak_megabytes
from saturate.optimize.output import for_gradients, refuse_executor_ops, refuse_illegal_ops, to_form
from saturate.optimize.round import Round
from saturate.optimize.saturation import Saturation
from saturate.optimize.statistics import Credits, Stopwatch, Tally, most_prolific
from saturate.options import Options
from saturate.results import IterationStats, Result, Stats, StopReason
from saturate.rewrite.library import load_rules
from saturate.rewrite.query import Restructure
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.control.functions import OPENED, open_functions, outline
from saturate.transforms.symbols import remove_unused_functions, without_custom_gradients
from saturate.translate.load import Loader


def optimize_module(
    module: Module, options: Options, *, ruleset: RuleSet | None = None, trace: bool = False
) -> Result:
    """`module` is not changed."""
    with Session(module, options, ruleset) as session:
        session.run()
        return session.result(trace)


def rules_of(options: Options) -> RuleSet:
    for_runtime = ("runtime_hazards", *["fusions"] * ("fusions" not in options.disable))
    is_for_speed = options.cost == "latency" and "default" in options.rules
    specs = (*options.rules, *["speed"] * is_for_speed, *for_runtime * options.for_runtime)
    return load_rules(specs, options.disable, options.assume, options.schedule)


def prices_for(options: Options, ruleset: RuleSet) -> Prices:
    if options.cost != "latency":
        return Prices(options, ruleset)
    from saturate.extract.timed_prices import TimedPrices

    return TimedPrices(options, ruleset)


class Session:
    """An optimization that can be stepped and inspected. Close it, or use it in a `with`."""

    def __init__(
        self, module: Module, options: Options | None = None, ruleset: RuleSet | None = None
    ) -> None:
        self.options = options = (options or Options()).expanded()
        self.stop_reason: StopReason | None = None
        """None until the run has ended."""
        self.iterations: list[IterationStats] = []
        self._input, self._limits, self._timed = module, Limits(options), Stopwatch()
        self.seconds = self._timed.seconds
        self._tally: Tally = defaultdict(Counter)
        self._credits = Credits()
        """Of the rounds that have ended."""
        self._scripts: list[list[Command]] = []
        """Of each round."""
        with self._timed("rules"):
            rules = ruleset or rules_of(options)
        self.prices = prices_for(options, rules)
        self.ruleset = rules.for_output(
            options.for_runtime,
            self.prices.is_illegal,
            options.may_lift,
            is_timed=options.cost == "latency",
        )
        self._is_closed = False
        self._with_functions: tuple[Module, Credits] | None = None
        """The output before If, Case and While were given regions. It stands unless they gain."""
        start = module
        if "no_gradients" in rules.assumptions and (plain := without_custom_gradients(module)):
            start = plain
            self._credits.assumed.add("no_gradients")
        self._begin(self._prepared(start))
        self._ops_before, self._islands_before = count_ops(module), count_islands(module)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def egraph(self) -> EGraph:
        """That of the current round."""
        return self._round.egraph

    @property
    def loader(self) -> Loader:
        return self._round.loader

    def step(self) -> IterationStats | None:
        """Run one iteration. None if the run has ended."""
        if self._is_closed:
            return None
        self._round.forget()
        start, before = time.perf_counter(), self._totals()
        try:
            with self._timed("saturate"), self._limits:
                self._saturation.step(is_strict=True)
        except LimitReached as limit:
            self.stop_reason = limit.reason
        sizes = len(self.egraph), self.egraph.class_count
        matches, applied = map(operator.sub, self._totals(), before)
        stats = IterationStats(
            len(self._scripts), *sizes, matches, applied, time.perf_counter() - start
        )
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
        return self._round.posed.problem

    def extraction(self) -> Extraction:
        return self._round.extraction

    def result(self, trace: bool = False) -> Result:
        """The best program so far."""
        module, credits = self._best()
        rules = credits.by_rule(self.ruleset, self._tally)
        with self._timed("emit"):
            module = self._finished(module)
            refuse_illegal_ops(module, self.options, self.prices)
        ops_after, extraction = count_ops(module), self.extraction()
        cost_after = self.prices.total(module, ops_after)
        saving = None if extraction.bound is None else extraction.cost - extraction.bound
        stats = Stats(
            ops_before=self._ops_before,
            ops_after=ops_after,
            islands_before=self._islands_before,
            islands_after=count_islands(module),
            cost_before=self.prices.total(self._input, self._ops_before),
            cost_after=cost_after,
            nodes=max([len(self.egraph), *(each.nodes for each in self.iterations)]),
            stop_reason=self.stop_reason or "iteration_limit",
            stop_rule=None if self.stop_reason in (None, "saturated") else most_prolific(rules),
            cost_bound=None if saving is None else max(0.0, cost_after - saving),
            assumptions=tuple(sorted(credits.assumed)),
            seconds=dict(self.seconds),
            peak_memory_mb=peak_megabytes() + self._limits.worker_megabytes,
            iterations=tuple(self.iterations),
            rules=rules,
            skipped=tuple(self._round.skipped),
            unlifted=tuple(self._unlifted),
        )
        rewrites = credits.trace(self.ruleset, self._input.source) if trace else ()
        return Result(module, stats, rewrites)

    def dump_egglog(self, path: str | os.PathLike[str]) -> None:
        """Write the run so far as a program for egglog, with its tables in a folder beside it."""
        *earlier, last = [script for script in self._scripts if script] or self._scripts[-1:]
        rounds = (command for script in earlier for command in ("(push)", *script, "(pop)"))
        folder = re.sub(r"[^\w.-]", "_", Path(path).stem, flags=re.ASCII) + ".tables"
        write_script(Path(path), [*rounds, *last], folder)

    def _totals(self) -> list[int]:
        return [self._tally[name].total() for name in ("matches", "applied")]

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
        if self.options.form == "functional":
            limit = "--" + (self.stop_reason or "iteration_limit").replace("_", "-")
            stopped = [f"the run stopped at {limit}"] * limit.endswith("-limit")
            refuse_executor_ops(module, [*self._unlifted, *self._round.skipped, *stopped])
        to_form(module, self.options, self.ruleset)
        return module

    def _begin(self, module: Module) -> None:
        self._round = Round(module, self.ruleset, self.options, self.prices, self._timed)
        self._saturation = Saturation(self.egraph, self.ruleset, self._limits, self._tally)
        self._scripts.append(self.egraph.egglog.script)
        self._requests_seen = self._lifts_seen = 0
        self._unlifted: list[str] = []

    def _next_round(self) -> bool:
        """Restructuring changes scopes and liveness, so the program is analysed again."""
        requests, is_done = self.egraph.restructures, self._saturation.is_done
        has_news, self._requests_seen = len(requests) > self._requests_seen, len(requests)
        with self._timed("emit"):
            if lifted := self._lifted():
                return self._go_on(lifted)
        if not (has_news or is_done):
            return False
        module = self._round.output.module
        with self._timed("emit"):
            uses = self._restructure(module) or (self._reshape(module) if is_done else [])
        if not (uses or (is_done and self._round.has_changed_liveness())):
            return is_done and self._try_regions()
        self._credits += self._round.take()[1]
        self._credits.uses += uses
        return self._go_on(module)

    def _go_on(self, module: Module) -> bool:
        self._saturation.close()
        self._begin(module)
        return True

    def _lifted(self) -> Module | None:
        """From the round's input, whose order a proof can follow. Its other work is done again."""
        requests, module = self.egraph.wishes["lift"], self._round.module
        has_news, self._lifts_seen = len(requests) > self._lifts_seen, len(requests)
        if not has_news:
            return None
        from saturate.transforms.restructure import lift_control_flow  # most programs need none

        copy, routed = module.copy(), self.loader.routed
        nodes = ((new, routed.get(old)) for old, new in zip(module.op.walk(), copy.op.walk()))
        rules = {op: requests[node][1] for op, node in nodes if node in requests}
        gone, obstacles = lift_control_flow(
            copy, rules, self.ruleset.ops, self.options.partial_runs
        )
        self._unlifted = [
            f"the control flow around {module.describe(each.node)} stays: {each}"
            for each in obstacles
        ]
        self._credits.uses += [(rules[op], op) for op in gone if op in rules]
        return copy if gone else None

    def _asked(
        self, requests: Mapping[int, tuple[Restructure, str]]
    ) -> dict[Op, tuple[Restructure, str]]:
        ops = self._round.output.ops
        return {ops[node]: asked for node, asked in requests.items() if node in ops}

    def _restructure(self, module: Module) -> list[tuple[str, Op | None]]:
        """Each rule that has changed the module, with the op."""
        if not (asked := self._asked(self.egraph.restructures)):
            return []
        from saturate.transforms.restructure import restructure

        if not restructure(module, {op: c for op, (c, _) in asked.items()}, self.ruleset.ops):
            return []
        if not self.options.keep_functions:
            remove_unused_functions(module)
        return [(rule, op) for op, (_, rule) in asked.items()]

    def _reshape(self, module: Module) -> list[tuple[str, Op | None]]:
        conds, loops = (self._asked(self.egraph.wishes[kind]) for kind in ("join", "unroll"))
        if not (loops or len(conds) > 1):
            return []
        from saturate.transforms.restructure import reshape_control_flow

        pays = partial(pays_to_unroll, self.prices)
        changed = reshape_control_flow(module, conds, loops, self.ruleset.ops, pays)
        return [((conds | loops)[op][1], op) for op in changed]

    def _try_regions(self) -> bool:
        """Rules on executor ops serve If, Case and While once these have regions.

        That comes last, so that rules on the ops themselves have had their turn.
        """
        if self._with_functions or self.options.keep_functions:
            return False
        if all(rule.summary.restructures for rule in self.ruleset.control_rules):
            return False
        output = self._round.output.module
        if not any(op.name in BRANCHES or op.name in LOOPS for op in output.op.walk()):
            return False
        with self._timed("emit"):
            remove_unused_functions(output)
            if not open_functions(module := output.copy(), self.ruleset.ops):
                return False
        self._credits += self._round.take()[1]
        self._with_functions = output, self._credits + Credits()
        return self._go_on(module)

    def _best(self) -> tuple[Module, Credits]:
        module, credits = self._round.take()
        if not self._with_functions:
            return module, self._credits + credits
        with self._timed("emit"):
            remove_unused_functions(module)
            needs_counter = for_gradients(self.options, self.ruleset)
            outline(module, lambda op: OPENED in op.attrs, needs_counter)
            earlier, its_credits = self._with_functions
            is_timed = self.ruleset.setting.is_timed  # then a sum over ops says little of loops
            if is_timed or weight(module, self.prices) < weight(earlier, self.prices):
                return module, self._credits + credits
            return earlier.copy(), its_credits
