"""`saturate why-not`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from dsl.diagnostics import Diagnostic
from dsl.tree import Span
from saturate.authoring.misses import Miss
from saturate.authoring.why_not import Explanation, why_not
from saturate.cli.colors import echo_diagnostics
from saturate.cli.program_options import SELECTION, program_options
from saturate.cli.rule_options import rule_options
from saturate.ir.core import Module, Op
from saturate.options import Options

_WIDTH = 5


@click.command()
@click.argument("rule")
@click.argument("program")
@rule_options
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    help="How many near misses to show.",
)
@program_options
def command(rule: str, program: str, limit: int, **flags: Any) -> None:
    """Show where RULE comes nearest to matching in PROGRAM, and what stops it.

    RULE is a name, FILE:NAME, or a file with one rule. The other rules run as in `saturate opt`.
    """
    selection = [flags.pop(name) for name in SELECTION]
    found = why_not(rule, program, Options(**flags), *selection)
    click.secho(found.verdict, bold=True)
    for note in found.notes:
        click.echo(f"note: {note}")
    alike: dict[tuple[Span, str], list[Miss]] = {}
    for miss in found.misses:
        alike.setdefault((miss.span, miss.gist), []).append(miss)
    groups = list(alike.values())
    for group in groups[:limit]:
        echo_diagnostics("\n" + _report(found, group), err=False)
    if left := sum(map(len, groups[limit:])):
        click.echo(f"\n{left} more; --limit {len(groups)} shows them")


def _report(found: Explanation, group: Sequence[Miss]) -> str:
    miss, file = group[0], found.rule.unit.file
    parts = [f"miss: {miss.reason}", *_place(found.module, miss.op)]
    parts.append(Diagnostic(file.path, file.text, miss.span, "").snippet(_WIDTH))
    if len(group) > 1:
        parts.append(f"{'':{_WIDTH}} = note: and {len(group) - 1} more like it")
    return "\n".join(parts)


def _place(module: Module, op: Op | None) -> list[str]:
    if op is None:
        return []
    if op.offset < 0 or not module.source:
        return [f"{'':{_WIDTH}}--> {module.path}: {op.name} {op.loc or ''}".rstrip()]
    line = module.source[op.offset : op.offset + 200].partition("\n")[0]
    start = op.offset + max(0, line.find(op.name))
    span = start, start + len(op.name)
    return [Diagnostic(module.path, module.source, span, "").snippet(_WIDTH)]
