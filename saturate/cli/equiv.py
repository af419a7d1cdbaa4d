"""`saturate equiv`."""

from __future__ import annotations

import json
from dataclasses import replace

import click

from saturate.cli.program_options import program_options
from saturate.equiv.check import TIME_LIMIT, equivalent
from saturate.formats import select_pair
from saturate.formats.source import Selection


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
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@program_options
def command(
    a: str,
    b: str,
    function: str | None,
    rules: tuple[str, ...],
    assume: tuple[str, ...],
    explain: bool,
    time_limit: float,
    as_json: bool,
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    fixed: dict[str, str],
) -> None:
    """Prove that every outcome of B is one of A, or find an input that tells them apart.

    Exits with 0 for equivalent, 1 for different, 3 for unknown, and 2 for bad input.
    """
    (first, of_first), (second, of_second) = select_pair(a, b, inputs, outputs, fixed)
    verdict = equivalent(first, second, function, rules, assume, explain, time_limit)
    if found := verdict.counterexample:
        replay_a, replay_b = found.replay_a + _flags(of_first), found.replay_b + _flags(of_second)
        verdict = replace(
            verdict, counterexample=replace(found, replay_a=replay_a, replay_b=replay_b)
        )
    click.echo(json.dumps(verdict.to_json(), indent=2) if as_json else str(verdict))
    click.get_current_context().exit(verdict.exit_code)


def _flags(selection: Selection) -> tuple[str, ...]:
    ends = {"inputs": selection.inputs, "outputs": selection.outputs}
    return (
        *(f"--{flag}={','.join(names)}" for flag, names in ends.items() if names),
        *(f"--set={name}={value}" for name, value in selection.fixed.items()),
    )
