"""`saturate fmt`."""

from __future__ import annotations

from pathlib import Path

import click

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.formats.mlir import read_source
from saturate.formats.paths import Format, input_format
from saturate.ir.printer import print_module
from saturate.ir.reader import SPLIT_MARKER, parse_module, split_chunks


@click.command()
@click.argument("file", default="-")
@click.option("-o", "--output", default="-", metavar="FILE", help="Where to write the result.")
@click.option("--split-input-file", is_flag=True, help="Treat parts between '// -----' as files.")
@click.option("--generic", is_flag=True, help="Print every op in generic form.")
@click.option("--locations/--no-locations", default=True, help="Keep loc(...), as by default.")
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if FILE would change.")
def command(
    file: str, output: str, split_input_file: bool, generic: bool, locations: bool, check: bool
) -> None:
    """Verify and reprint an MLIR program, or format a .rules file. FILE may be - for stdin."""
    if file != "-" and (format := input_format(Path(file))) is not Format.MLIR:
        if Path(file).is_dir():
            raise SaturateError(f"{file} is a folder, and fmt takes one MLIR or .rules file")
        raise SaturateError(
            f"{file} is a {format.value}\n  help: `saturate convert` gives its MLIR"
        )
    text, path = read_source(file)
    errors = []
    if file.endswith(".rules"):
        formatted = _format_rules(text, path)
    else:
        parts = []
        for chunk in split_chunks(text) if split_input_file else [text]:
            try:
                parts.append(print_module(parse_module(chunk, path), generic, locations))
            except SaturateError as error:
                errors.append(error)
                parts.append("")
        formatted = f"\n{SPLIT_MARKER}\n".join(parts)

    if output == "-" and not check:
        click.echo(formatted.encode(), nl=False)
    if errors:
        for earlier in errors[:-1]:
            click.echo(earlier, err=True)
        raise errors[-1]
    if check and formatted != text:
        click.echo(f"{path} is not formatted", err=True)
        raise click.exceptions.Exit(1)
    if output != "-" and not check:
        write_atomically(output, formatted)


def _format_rules(text: str, path: str) -> str:
    from dsl.formatter import format_text

    return format_text(text, path)
