"""The flags that choose rules, shared by `opt` and `compile`."""

from __future__ import annotations

import click

from saturate.cli.program_options import together

rule_options = together(
    click.option(
        "--rules",
        metavar="SET_OR_FILE",
        multiple=True,
        default=["default"],
        help="The rules to use, in place of the default set. Repeatable.",
    ),
    click.option("--disable", metavar="RULE", multiple=True, help="Leave out a rule or a set."),
    click.option(
        "--assume",
        metavar="NAME",
        multiple=True,
        help="Allow inexact rules: no_nan, no_inf, no_signed_zero, rounding, fast_math (those "
        "four), no_gradients or no_failures.",
    ),
)
