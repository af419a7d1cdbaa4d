"""Other ways to optimize a program, to compare saturation with."""

from __future__ import annotations

import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from saturate.errors import SaturateError
from saturate.ir.core import Module
from saturate.ir.count import count_islands, count_ops
from saturate.ir.reader import parse_module
from saturate.optimize.session import Session, optimize_module, prices_for, rules_of
from saturate.options import Options
from saturate.results import Result, RuleStats, Stats
from saturate.rewrite.library import load_rules
from saturate.rewrite.ruleset import RuleSet


def optimize_with_tensorflow(module: Module, pipeline: str) -> tuple[Module, dict[str, Any]]:
    """The output of TensorFlow's own passes, and those statistics that apply to it."""
    import tensorflow as tf

    text = str(module)
    started = time.perf_counter()
    try:
        text = tf.mlir.experimental.run_pass_pipeline(text, pipeline)
    except tf.errors.OpError as error:
        raise SaturateError(f"TensorFlow failed: {error.message.strip()[:500]}") from None
    seconds = time.perf_counter() - started
    output = parse_module(text, "TensorFlow's output", verify=False)
    return output, {
        "ops_before": count_ops(module),
        "ops_after": count_ops(output),
        "islands_before": count_islands(module),
        "islands_after": count_islands(output),
        "seconds_total": seconds,
    }


def costs_of(modules: Sequence[Module], options: Options) -> list[float]:
    prices = prices_for(options, rules_of(options))
    return [prices.total(module, count_ops(module)) for module in modules]


def optimize_in_phases(module: Module, like: Session, seed: int = 0) -> tuple[Result, list[str]]:
    """Apply the rules of a session as a pipeline of passes would: one file at a time, each once.

    A program is extracted after every file, so a step that pays off only with a rule of another
    file is lost. A `seed` shuffles the files, whose names are returned in the order taken.
    A lowering is one phase, and the last.
    """
    ruleset, files = like.ruleset, defaultdict(list)
    lowering = load_rules(["stablehlo"]).rules if like.options.lowers_to_stablehlo else {}
    for rule in ruleset.rules.values():
        files["stablehlo" if rule.name in lowering else rule.path].append(rule)
    order = list(files)
    if seed:
        random.Random(seed).shuffle(order)
    order.sort(key=lambda name: name == "stablehlo")
    *earlier, last = (
        RuleSet(files[name], ruleset.units, ruleset.assumptions) for name in order or [""]
    )
    unfinished = replace(like.options, illegal=(), form="minimal")
    phases = []
    for phase in earlier:
        result = optimize_module(module, unfinished, ruleset=phase)
        module = result.module
        phases.append(result.stats)
    with type(like)(module, like.options, last) as session:  # it may have a lowering to finish
        session.run()
        result = session.result()
    stats = _in_sequence([*phases, result.stats])
    return Result(result.module, stats), [Path(name).stem for name in order]


def _in_sequence(phases: list[Stats]) -> Stats:
    first, last = phases[0], phases[-1]
    stopped = next((phase for phase in phases if phase.stop_reason != "saturated"), last)
    seconds: Counter[str] = Counter()
    rules: dict[str, RuleStats] = {}
    for phase in phases:
        seconds.update(phase.seconds)
        for name, counts in phase.rules.items():
            earlier = astuple(rules.get(name, RuleStats()))
            rules[name] = RuleStats(*map(sum, zip(earlier, astuple(counts))))
    return replace(
        last,
        ops_before=first.ops_before,
        islands_before=first.islands_before,
        cost_before=first.cost_before,
        cost_bound=None,
        nodes=max(phase.nodes for phase in phases),
        stop_reason=stopped.stop_reason,
        stop_rule=stopped.stop_rule,
        assumptions=tuple(sorted({name for phase in phases for name in phase.assumptions})),
        seconds=dict(seconds),
        peak_memory_mb=max(phase.peak_memory_mb for phase in phases),
        iterations=tuple(iteration for phase in phases for iteration in phase.iterations),
        rules=rules,
    )
