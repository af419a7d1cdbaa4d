"""`saturate convert`."""

from __future__ import annotations

from typing import Any

import click

from saturate.cli.program_options import freeze_option, program_options
from saturate.formats import load


@click.command()
@click.argument("source", metavar="IN")
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    default="-",
    help="A .mlir, .pb or .pbtxt file, or a folder. Default: MLIR on standard output.",
)
@program_options
@freeze_option
def command(source: str, output: str, **selection: Any) -> None:
    """Convert between MLIR, GraphDef and SavedModel, without optimizing.

    Each path chooses its format: .mlir, .pb or .pbtxt, or a folder for a SavedModel.
    """
    loaded = load(source, **selection)
    loaded.save(loaded.module, output)
    for note in loaded.notes(output):
        click.echo(f"note: {note}", err=True)
