"""`saturate run`."""

from __future__ import annotations

import json
from typing import Any

import click

from saturate.cli.program_options import program_options
from saturate.formats import load_to_run
from saturate.formats.paths import check_outputs
from saturate.interpreter import STEP_LIMIT, CannotRun, run
from saturate.interpreter.feeds import read_inputs, read_variables, save_outcome
from saturate.interpreter.state import UNINITIALIZED
from saturate.rewrite.library import load_rules


@click.command()
@click.argument("program")
@click.option("--function", metavar="NAME", help="Default: main, or the only public function.")
@click.option(
    "--input",
    "given",
    metavar="[NAME=]VALUE",
    multiple=True,
    help="An argument: a literal such as [[1, 2], [3, 4]], a .npy file, `random` or `random*0.01`; "
    "or a .npz file of several. In order, unless named. Repeatable. Those not given are random.",
)
@click.option(
    "--variable",
    "variables",
    metavar="NAME=VALUE",
    multiple=True,
    help="The contents of the variable of that shared name before the run. Repeatable.",
)
@click.option("--random-variables", is_flag=True, help="Fill the other named variables at random.")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="For random inputs and random ops.",
)
@click.option(
    "--schedule",
    metavar="SEED",
    type=click.IntRange(min=0),
    help="Shuffle what a graph leaves unordered. Default: the order of the text.",
)
@click.option(
    "--step-limit",
    metavar="N",
    type=click.IntRange(min=1),
    default=STEP_LIMIT,
    show_default=True,
    help="Give up after running this many ops.",
)
@click.option("-o", "--output", metavar="FILE.npz", help="Save the results and variables.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome, in full, as JSON.")
@click.option(
    "--rules", metavar="FILE", multiple=True, help="Where custom ops are defined. Repeatable."
)
@program_options
def command(
    program: str,
    function: str | None,
    given: tuple[str, ...],
    variables: tuple[str, ...],
    random_variables: bool,
    seed: int,
    schedule: int | None,
    step_limit: int,
    output: str | None,
    as_json: bool,
    rules: tuple[str, ...],
    **selection: Any,
) -> None:
    """Run PROGRAM on the reference interpreter, and print its results, variables and prints.

    Exits with 1 if the program fails, and with 2 if it cannot be run.
    """
    if output and not output.endswith(".npz"):
        raise click.BadParameter("it must be a .npz file", param_hint="--output")
    check_outputs({"-o": output}, [program])
    module, loading = load_to_run(program, **selection)
    arguments, made_up = read_inputs(module, function, given, seed)
    contents, strangers = read_variables(module, variables, seed, fill=random_variables)
    if strangers:
        click.echo(f"note: the program has no variable {', '.join(strangers)}", err=True)
    if made_up:
        names = ", ".join(made_up) if len(made_up) <= 4 else f"{len(made_up)} inputs"
        click.echo(f"note: random values for {names} (--seed {seed})", err=True)
    try:
        outcome = run(
            module,
            arguments,
            function,
            schedule,
            variables=contents,
            seed=seed,
            step_limit=step_limit,
            ops=load_rules(rules).ops,
            loading=loading,
        )
    except CannotRun as error:
        raise error.located() from None
    click.echo(json.dumps(outcome.to_json()) if as_json else str(outcome) or "no results")
    if outcome.error:
        lacks_contents = outcome.error.message.endswith(UNINITIALIZED)
        hint = "give it with --variable NAME=VALUE, or pass --random-variables" * lacks_contents
        click.echo(str(module.error(outcome.error.op, outcome.error.message, hint)), err=True)
        click.get_current_context().exit(1)
    if outcome.races:
        click.echo(
            "note: the program has a race; another --schedule may give another outcome", err=True
        )
    if output:
        save_outcome(outcome, output)
