"""`saturate rules`"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict

import click

from saturate.authoring.catalog import FileEntry, RuleEntry, catalog


@click.command()
@click.argument("specs", nargs=-1, metavar="[SET_RULE_OR_FILE]...")
@click.option("--json", "as_json", is_flag=True, help="Print a list of files as JSON.")
def command(specs: Sequence[str], as_json: bool) -> None:
    """List rules with their docs: all shipped ones, or those of some sets or files.

    Given the name of a rule, print its source.
    """
    files = catalog(specs)
    if as_json:
        click.echo(json.dumps(list(map(asdict, files)), indent=2))
    elif specs and {rule.name for file in files for rule in file.rules} == set(specs):
        click.echo("\n\n".join(_source(file, rule) for file in files for rule in file.rules))
    else:
        click.echo("\n\n".join(map(_listing, files)))


def _source(file: FileEntry, rule: RuleEntry) -> str:
    doc = (f"/// {line}".rstrip() for line in rule.doc.splitlines())
    return "\n".join([f"// {file.path}:{rule.line}", *doc, rule.source])


def _listing(file: FileEntry) -> str:
    rows = [("imports", ", ".join(file.imports))] * bool(file.imports)
    rows += ((f"set {name}", members) for name, members in file.sets.items())
    rows += ((f"schedule {name}", phases) for name, phases in file.schedules.items())
    rows += ((rule.name, _summary(rule)) for rule in file.rules)
    width = max((len(name) for name, _ in rows), default=0)
    lines = [f"{click.style(file.name, bold=True)}  {' '.join(file.doc.split())}"]
    lines += (f"  {name:{width}}  {text}" for name, text in rows)
    return "\n".join(line.rstrip() for line in lines)


def _summary(rule: RuleEntry) -> str:
    needs = {"assumes": rule.assumes, "may assume": rule.may_assume}
    notes = (f"[{label} {', '.join(names)}]" for label, names in needs.items() if names)
    return " ".join([*rule.doc.split(), *(click.style(note, fg="yellow") for note in notes)])
