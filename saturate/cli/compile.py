"""`saturate compile`."""

from __future__ import annotations

from typing import Any

import click

from saturate.cli.rule_options import rule_options
from saturate.formats import load
from saturate.optimize.listing import listing
from saturate.rewrite.library import load_rules


@click.command()
@click.argument("files", metavar="[SET_OR_FILE]...", nargs=-1)
@rule_options
@click.option("--for", "program", metavar="PROGRAM", help="Expand rules for this program's ops.")
def command(
    files: tuple[str, ...], rules: tuple[str, ...], program: str | None, **choice: Any
) -> None:
    """Print the egglog that rules compile to.

    A rule has a variant for each op of its family, arity and operand order. With --for, all that
    PROGRAM needs are shown. Otherwise arities go up to three, and a large set shows one per rule.
    """
    source = click.get_current_context().get_parameter_source("rules")
    is_given = source is not click.core.ParameterSource.DEFAULT
    ruleset = load_rules(files + rules if is_given or not files else files, **choice)
    click.echo(listing(ruleset, load(program).module if program else None), nl=False)
