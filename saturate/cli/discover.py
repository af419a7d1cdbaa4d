"""`saturate discover`."""

from __future__ import annotations

from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from saturate.authoring.discover import MAX_SIZE, discover


@click.command(context_settings={"show_default": True})
@click.argument("more", metavar="[PROGRAM]...", nargs=-1)
@click.option("--ops", metavar="OP,OP,...", multiple=True, help="Enumerate terms of these ops.")
@click.option("--from", "first", metavar="PROGRAM", multiple=True, help="Mine these programs.")
@click.option("-o", "--output", metavar="FILE.rules", help="Default: standard output.")
@click.option("--dtype", metavar="T", help="Of the variables. Default: what the ops take.")
@click.option(
    "--size",
    type=click.IntRange(1, MAX_SIZE),
    help="Most ops in a term. Default: 3, or 4 with --from.",
)
@click.option("--rules", metavar="KNOWN", multiple=True, help="Leave out what these derive.")
@click.option("--assume", metavar="NAME", multiple=True, help="In optimizing the programs.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--time-limit", type=click.FloatRange(min=0), metavar="SECONDS", default=600.0)
def command(
    ops: tuple[str, ...], first: tuple[str, ...], more: tuple[str, ...], **flags: Any
) -> None:
    """Find rules, verify them, and write them as a rule file.

    At the time limit it writes those that it has.
    """
    if more and not first:
        raise click.UsageError("programs come after --from")
    flags["output"] = None if flags["output"] == "-" else flags["output"]
    names = [name.strip() for group in ops for name in group.split(",") if name.strip()]
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=None)

        def show(stage: str, done: int, total: int, rules: int) -> None:
            bar.update(task, description=f"{stage}, {rules} rules", completed=done, total=total)

        found = discover(names, programs=first + more, progress=show, **flags)
    if flags["output"] is None:
        click.echo(found.text, nl=False)
    ending = "" if found.is_complete else "; stopped at --time-limit"
    click.echo(
        f"{len(found.rules)} rules, and {found.refuted} that failed to verify{ending}", err=True
    )
