"""What `saturate opt` says on standard error."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from saturate.cli.colors import echo_diagnostics
from saturate.ir.entry import has_public_function

if TYPE_CHECKING:
    from saturate.ir.core import Module
    from saturate.optimize.session import Session
    from saturate.results import Latency, Result
    from saturate.rewrite.ruleset import RuleSet

_NAMED_RULES = 5


def warn_of_input(module: Module, ruleset: RuleSet) -> None:
    for warning in ruleset.warnings:
        echo_diagnostics(warning)
    if not has_public_function(module):
        echo_diagnostics(
            f"warning: {module.path} has no public function, so unused ones are all removed\n"
            "  help: remove `private` from those to keep"
        )


def run_with_progress(session: Session) -> None:
    """On a terminal, one line shows the iteration and then disappears."""
    erase = "\r\x1b[K"
    if not sys.stderr.isatty():
        session.run()
        return
    try:
        while True:
            line = f"iteration {len(session.iterations) + 1}: {len(session.egraph):,} e-nodes"
            click.echo(erase + line, err=True, nl=False)
            if not session.step():
                break
    finally:
        click.echo(erase, err=True, nl=False)


@contextmanager
def timing_progress(session: Session) -> Iterator[None]:
    """On a terminal, a bar shows while ops are timed."""
    if session.options.cost != "latency" or not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task("timing ops")

    def show(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        (bar.start if done < total else bar.stop)()

    session.prices.on_progress = show
    try:
        yield
    finally:
        bar.stop()


def _latency(latency: Latency) -> str:
    if latency.before_ms is None or latency.after_ms is None:
        return f"warning: the whole program was not timed: {latency.obstacle}"
    line = f"latency {latency.before_ms:,.3f} ms -> {latency.after_ms:,.3f} ms"
    return line + "; the rules made it slower, so it is left as it was" * latency.kept_input


def print_trace(result: Result, path: str) -> None:
    for rewrite in result.trace:
        where = path if rewrite.line is None else f"{path}:{rewrite.line}"
        click.echo(f"{where}: {rewrite.op}: {rewrite.rule} ({rewrite.rule_location})", err=True)


def print_summary(result: Result, ruleset: RuleSet, path: str) -> None:
    stats = result.stats
    parts = [
        f"ops {stats.ops_before:,} -> {stats.ops_after:,}",
        f"islands {stats.islands_before:,} -> {stats.islands_after:,}",
    ]
    if (stats.cost_before, stats.cost_after) != (stats.ops_before, stats.ops_after):
        parts.append(f"cost {stats.cost_before:,.0f} -> {stats.cost_after:,.0f}")
    if stats.cost_bound is not None and stats.cost_after:
        parts.append(f"gap to the bound {1 - stats.cost_bound / stats.cost_after:.1%}")
    limit = f"--{stats.stop_reason.replace('_', '-')}"
    ending = "saturated" if stats.stop_reason == "saturated" else f"stopped at {limit}"
    count, seconds = len(stats.iterations), sum(stats.seconds.values())
    steps = f"{count} iteration{'s' * (count != 1)}"
    lines = [
        f"{', '.join(parts)}; {ending} after {steps}, {stats.nodes:,} e-nodes, {seconds:.2f} s"
    ]
    if stats.latency:
        lines.append(_latency(stats.latency))
    if stats.stop_rule:
        added = stats.rules[stats.stop_rule].nodes
        lines.append(f"note: rule {stats.stop_rule} grew the e-graph most, by {added:,} e-nodes")
    if stats.assumptions:
        lines.append(f"note: assumed {', '.join(stats.assumptions)}")
    lines += (f"warning: {reason}" for reason in stats.skipped)
    lines += (f"note: {reason}" for reason in stats.unlifted[:_NAMED_RULES])
    if more := stats.unlifted[_NAMED_RULES:]:
        lines.append(f"note: {len(more)} more stay; --stats lists them")
    own = [rule for rule in ruleset.rules.values() if not rule.unit.is_shipped]
    can_fire = [rule for rule in own if rule.summary.needs]
    can_fire = [r for r in can_fire if stats.rules[r.name].matches or not r.summary.defines]
    idle = [rule for rule in can_fire if not stats.rules[rule.name].applied]
    for rule in idle[:_NAMED_RULES]:
        verb = "never fired" if stats.rules[rule.name].matches else "never matched"
        why = shlex.join(["saturate", "why-not", rule.name, path, "--rules", rule.path])
        lines.append(f"note: rule {rule.name} {verb}; see `{why}`")
    if rest := [rule.name for rule in idle[_NAMED_RULES:]]:
        lines.append(f"note: nor did these fire: {', '.join(rest)}")
    lines += _beaten_policies(result, ruleset)
    echo_diagnostics("\n".join(lines))


def _beaten_policies(result: Result, ruleset: RuleSet) -> Iterator[str]:
    stats = result.stats.rules
    offered = [r for r in ruleset.rules.values() if r.is_place_rule and stats[r.name].applied]
    winners = [rule.name for rule in offered if stats[rule.name].used]
    for rule in offered if winners else ():
        if not (rule.unit.is_shipped or stats[rule.name].used):
            rivals = " ".join(f"--disable {each.name}" for each in offered if each is not rule)
            yield (
                f"note: rule {rule.name} was never chosen, since {' and '.join(winners)} won "
                f"with no more islands\n  help: to have its islands, add {rivals}"
            )
