"""The flags that say where a program begins and ends, shared by the commands that read one."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., object])


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for names in given for name in names.split(",") if name.strip())


def assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    fixed: dict[str, str] = {}
    for assignment in given:
        name, equals, value = assignment.partition("=")
        name = name.strip()
        if not name or not equals:
            raise click.BadParameter(f"expected NAME=VALUE, not {assignment!r}")
        if name in fixed:
            raise click.BadParameter(f"{name} is set twice")
        fixed[name] = value
    return fixed


def together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """One decorator that adds them all."""
    return lambda command: reduce(lambda inner, add: add(inner), reversed(options), command)


# A command gets these by the names in `SELECTION`.
program_options = together(
    click.option(
        "--inputs",
        metavar="NAMES",
        multiple=True,
        callback=_names,
        help="Tensors of a graph that callers feed, with commas between. Default: placeholders.",
    ),
    click.option(
        "--outputs",
        metavar="NAMES",
        multiple=True,
        callback=_names,
        help="Tensors that callers fetch, and ^nodes that they run. "
        "Default: every node that nothing consumes.",
    ),
    click.option(
        "--set",
        "fixed",
        metavar="NAME=VALUE",
        multiple=True,
        callback=assignments,
        help="Fix an input to a constant, as in is_training=false. Repeatable.",
    ),
    click.option(
        "--shape",
        metavar="NAME=SIZES",
        multiple=True,
        callback=assignments,
        help="Fix an input's shape, as in image=1x224x224x3; ? leaves a size open. Repeatable.",
    ),
)
freeze_option = click.option(
    "--freeze", is_flag=True, help="Make constants of the variables that no signature writes."
)
SELECTION = ("inputs", "outputs", "fixed", "shape")
