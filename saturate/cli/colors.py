"""Diagnostics in colour. Click takes the colours out again unless it writes to a terminal."""

from __future__ import annotations

import os
import re

import click

_PARTS = re.compile(
    r"(?P<red>^error:|(?<=\| ) *\^+.*)"
    r"|(?P<yellow>^warning:|^miss:)|(?P<blue>^ *(?:\d* \||-->|= \w+:))",
    re.MULTILINE,
)


def echo_diagnostics(text: str, err: bool = True) -> None:
    if not os.environ.get("NO_COLOR"):
        text = _PARTS.sub(lambda found: click.style(found[0], found.lastgroup, bold=True), text)
    click.echo(text, err=err)
