"""`saturate test`"""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

import click

from dsl.diagnostics import plural
from saturate.authoring.testing import tests_in
from saturate.authoring.watching import wait_for_change
from saturate.cli.colors import echo_diagnostics
from saturate.errors import SaturateError
from saturate.rewrite.library import Library, rule_files


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("-k", "--rule", "names", multiple=True, metavar="NAME", help="Test only this rule.")
@click.option("-v", "--verbose", is_flag=True, help="Also list the tests that pass.")
@click.option("--watch", is_flag=True, help="Run again whenever a file is saved.")
def command(paths: Sequence[Path], names: Sequence[str], verbose: bool, watch: bool) -> None:
    """Check rule files, and run the tests inside them. PATHS are files or folders.

    Exits with 1 if a test fails, and with 2 if a file has errors.
    """
    if not watch:
        raise click.exceptions.Exit(_run(paths, names, verbose))
    for _ in wait_for_change(paths):
        click.clear()
        try:
            _run(paths, names, verbose)
        except SaturateError as error:
            click.echo(f"error: {error}", err=True)
        click.echo("watching for changes; Ctrl-C stops", err=True)


def _run(paths: Sequence[Path], names: Sequence[str], verbose: bool) -> int:
    start, library = time.perf_counter(), Library()
    units, errors = library.load_all(file for path in paths for file in rule_files(path))
    for message in (*errors, *(warning for unit in units for warning in unit.warnings)):
        echo_diagnostics(message + "\n")
    rules = [rule for unit in units for rule in unit.rules]
    if names and not errors:
        rules = [rule for name in names for rule in library.named(name)]
    tests = [test for rule in rules for test in tests_in(rule)]
    failed = 0
    for test in tests:
        if report := test.run():
            failed += 1
            echo_diagnostics(report + "\n", err=False)
        elif verbose:
            click.echo(f"ok  {test.rule.path}:{test.line}  {test.name}")
    if untested := [rule.name for rule in rules if not rule.tree.tests]:
        click.echo(f"no tests in: {', '.join(untested)}")
    if tests or not errors:
        counts = f"{len(tests) - failed} passed, {failed} failed"
        summary = f"{counts} ({plural(len(rules), 'rule')}, {time.perf_counter() - start:.1f} s)"
        click.secho(summary, fg="red" if failed or errors else "green")
    return 2 if errors else int(failed > 0)
