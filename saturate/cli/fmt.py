"""`saturate fmt`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.formats.mlir import read_source
from saturate.formats.paths import Format, input_format
from saturate.ir.printer import print_module
from saturate.ir.reader import SPLIT_MARKER, parse_module, split_chunks


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("-o", "--output", default="-", metavar="FILE", help="Where to write the result.")
@click.option("-i", "--in-place", is_flag=True, help="Rewrite rule files where they are.")
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if a file would change.")
@click.option("--split-input-file", is_flag=True, help="Treat parts between '// -----' as files.")
@click.option("--generic", is_flag=True, help="Print every op in generic form.")
@click.option("--locations/--no-locations", default=True, help="Keep loc(...), as by default.")
def command(
    files: tuple[str, ...],
    output: str,
    in_place: bool,
    check: bool,
    split_input_file: bool,
    generic: bool,
    locations: bool,
) -> None:
    """Verify and reprint MLIR, or format .rules files and folders of them. - is standard input."""
    paths = list(files)
    if any(map(os.path.isdir, files)):
        from saturate.rewrite.library import rule_files

        paths = [str(path) for file in files for path in rule_files(Path(file))]
    if in_place + check + (output != "-") > 1:
        raise click.UsageError("give only one of --output, --in-place and --check")
    if len(paths) > 1 and not (in_place or check):
        raise click.UsageError("several files need --in-place or --check")
    if in_place and not all(map(_is_rule_file, paths)):
        raise click.UsageError("--in-place is for .rules files, as MLIR would lose its comments")

    status = 0
    for file in paths:
        errors: list[SaturateError] = []
        if _is_rule_file(file):
            text, formatted = _format_rules(file)
        else:
            text, path = _read_mlir(file)
            parts = []
            for chunk in split_chunks(text) if split_input_file else [text]:
                try:
                    parts.append(print_module(parse_module(chunk, path), generic, locations))
                except SaturateError as error:
                    errors.append(error)
                    parts.append("")
            formatted = f"\n{SPLIT_MARKER}\n".join(parts)

        if output == "-" and not (in_place or check):
            click.echo(formatted.encode(), nl=False)
        if errors:
            click.echo("\n".join(map(str, errors)), err=True)
            status = 2
        elif check and formatted != text:
            click.echo(f"{file} is not formatted", err=True)
            status = max(status, 1)
        elif output != "-" or (in_place and formatted != text):
            write_atomically(file if in_place else output, formatted)
    raise click.exceptions.Exit(status)


def _is_rule_file(file: str) -> bool:
    return file.lower().endswith(".rules")


def _format_rules(file: str) -> tuple[str, str]:
    from saturate.rewrite.loader import format_rules, read_rules

    text = read_rules(Path(file))
    return text, format_rules(text, file)


def _read_mlir(file: str) -> tuple[str, str]:
    if (format := input_format(Path(file))) is not Format.MLIR:
        hint = "`saturate convert` gives its MLIR"
        raise SaturateError(f"{file} is a {format.value}\n  help: {hint}")
    return read_source(file)
