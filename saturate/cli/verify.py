"""`saturate verify`"""

from __future__ import annotations

import json
import os
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click

from saturate.authoring.verify import STATUSES, RuleReport, verify_rules
from saturate.authoring.verify.report import listed

_COLOURS = {"proved": "green", "tested": "cyan", "refuted": "red", "unchecked": "yellow"}
_INDENT = " " * 11


@click.command("verify")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--tensorflow",
    is_flag=True,
    help="Also run both sides in the installed TensorFlow, gradients included.",
)
@click.option(
    "--effort",
    type=click.IntRange(1, 1000),
    default=1,
    help="Multiply the instances, the inputs and the solver's budget.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Search other instances.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    help="Processes to use. Default: one for each core.",
)
@click.option("-v", "--verbose", is_flag=True, help="List each equation proved, and every gap.")
@click.option("--json", "as_json", is_flag=True, help="Print the reports as a JSON list.")
def command(
    paths: Sequence[str], jobs: int | None, verbose: bool, as_json: bool, **search: Any
) -> None:
    """Check that rules are sound: each is proved, tested, refuted or unchecked.

    A PATH is a rule file, a folder of them, FILE:NAME, or a shipped set or rule. The exit status is
    1 if a rule is refuted.
    """
    reports = []
    for report in verify_rules(paths, jobs=jobs or os.cpu_count() or 1, **search):
        reports.append(report)
        if not as_json:
            status = click.style(f"{report.status:10}", fg=_COLOURS[report.status], bold=True)
            click.echo(f"{status} {report.rule}: {report.detail}")
            for line in _details(report, verbose):
                click.echo(textwrap.indent(line, _INDENT))
    counts = Counter(report.status for report in reports)
    if as_json:
        click.echo(json.dumps([report.to_json() for report in reports], indent=2))
    else:
        click.echo("\n" + ", ".join(f"{counts[status]} {status}" for status in STATUSES))
    sys.exit(1 if counts["refuted"] else 0)


def _details(report: RuleReport, verbose: bool) -> Iterator[str]:
    if refutation := report.refutation:
        yield f"--> {report.path}:{report.line}"
        yield f"A: {refutation.before}"
        yield f"B: {refutation.after}"
        yield from refutation.inputs
        if refutation.mended_by:
            clause = f"assumes {', '.join(refutation.mended_by)}"
            yield f"help: no counterexample was found with `{clause}`"
    if verbose:
        yield from report.proofs
        yield from (f"not checked: {what}: {why}" for what, why in report.gaps.items())
    elif report.gaps:
        reasons = set(report.gaps.values())
        why = reasons.pop() if len(reasons) == 1 else "-v says why"
        yield f"not checked: {listed(list(report.gaps))} ({why})"
