"""`saturate equiv`."""

from __future__ import annotations

import json
from typing import Any

import click

from saturate.api import equivalent
from saturate.cli.program_options import assignments, program_options
from saturate.equiv.check import TIME_LIMIT


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--function", metavar="NAME", help="Compare only this one. Default: all public ones.")
@click.option(
    "--rules", metavar="SET_OR_FILE", multiple=True, help="Let the proof use these too. Repeatable."
)
@click.option(
    "--assume",
    metavar="NAME",
    multiple=True,
    help="Grant an assumption, such as no_nan. Repeatable.",
)
@click.option(
    "--explain", is_flag=True, help="Print the proof's rewrites, once a replay checks them."
)
@click.option(
    "--time-limit",
    metavar="SECONDS",
    type=click.FloatRange(min=0),
    default=TIME_LIMIT,
    show_default=True,
    help="For the proof and the search together.",
)
@click.option(
    "--pair",
    metavar="A_NAME=B_NAME",
    multiple=True,
    callback=assignments,
    help="An input or output that has another name in B. Repeatable.",
)
@click.option("--tensorflow", is_flag=True, help="Also run both in the installed TensorFlow.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@program_options
def command(a: str, b: str, as_json: bool, **flags: Any) -> None:
    """Prove that every outcome of B is one of A, or find an input that tells them apart.

    Exits with 0 for equivalent, 1 for different, 3 for unknown, and 2 for bad input.
    """
    verdict = equivalent(a, b, **flags)
    click.echo(json.dumps(verdict.to_json(), indent=2) if as_json else str(verdict))
    click.get_current_context().exit(verdict.exit_code)
