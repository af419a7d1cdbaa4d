"""`saturate compile`."""

from __future__ import annotations

import click

from saturate.cli.rule_options import rule_options
from saturate.formats import load
from saturate.optimize.listing import listing
from saturate.rewrite.library import load_rules


@click.command()
@click.argument("files", metavar="[SET_OR_FILE]...", nargs=-1)
@rule_options
@click.option("--for", "program", metavar="PROGRAM", help="Expand rules for this program's ops.")
@click.pass_context
def command(
    context: click.Context,
    files: tuple[str, ...],
    rules: tuple[str, ...],
    disable: tuple[str, ...],
    assume: tuple[str, ...],
    program: str | None,
) -> None:
    """Print the egglog that rules compile to.

    A rule has a variant for each op of its family, arity and operand order. With --for, all that
    PROGRAM needs are shown. Otherwise arities go up to three, and a large set shows one per rule.
    """
    is_given = context.get_parameter_source("rules") is not click.core.ParameterSource.DEFAULT
    ruleset = load_rules(files + rules if is_given or not files else files, disable, assume)
    click.echo(listing(ruleset, load(program).module if program else None), nl=False)
