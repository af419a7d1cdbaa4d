from __future__ import annotations

from collections import Counter

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from saturate.lab.sweep import sweep

_PROBLEMS_SHOWN = 5


@click.command()
@click.argument("plan", metavar="PLAN.toml")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    help="The folder for results. Runs that it holds already are not repeated.",
)
@click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Runs at a time. Default: cores."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
def command(plan: str, output: str, jobs: int | None, scheduler: str | None) -> None:
    """Run an experiment plan and write a report.

    \b
    The smallest plan:
        programs = ["models/*.mlir"]
        [grid]
        rules = [["islands"], ["default"]]
    """
    console = Console(stderr=True)
    columns = "runs", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("")
        result = sweep(
            plan,
            output,
            jobs=jobs,
            scheduler=scheduler,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )

    problems = {row["error"]: row for row in reversed(result.rows) if row["error"]}
    for error, row in list(problems.items())[::-1][:_PROBLEMS_SHOWN]:
        click.echo(f"{row['program']} ({row['variant']}): {error}", err=True)
    statuses = Counter(row["status"] for row in result.rows)
    summary = f"{len(result.rows)} runs, {result.reused} of them reused: {_tally(statuses)}"
    if checks := Counter(row["check"] for row in result.rows if row["check"]):
        summary += f"; checks: {_tally(checks)}"
    click.echo(f"{summary}\nreport: {result.folder / 'report.html'}", err=True)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())
