"""Chooses the rules of a run, from the names and paths that the user gives."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from dsl import tree
from dsl.diagnostics import Diagnostic, suggest
from saturate.errors import SaturateError
from saturate.rewrite.loader import Loader, RuleError, parse, read_rules
from saturate.rewrite.rule import ASSUMPTIONS, Rule, expand_assumptions
from saturate.rewrite.ruleset import RuleSet
from saturate.rewrite.units import Unit, all_rules, declared, members, names_in, shipped_files

__all__ = ["RuleSet", "load_rules"]

Spec = str | os.PathLike[str]


def load_rules(
    specs: Sequence[Spec] = ("default",),
    disable: Sequence[str] = (),
    assume: Sequence[str] = (),
    schedule: str | None = None,
) -> RuleSet:
    """A spec is the name of a set or a rule, a file or a folder, or `FILE:NAME`."""
    for name in assume:
        if name not in (*ASSUMPTIONS, "fast_math"):
            choices = (*ASSUMPTIONS, "fast_math")
            hint = suggest(name, choices) or f"choose from {', '.join(choices)}"
            raise SaturateError(f"unknown assumption `{name}`; {hint}")
    library = Library()
    rules = library.unique(rule for spec in specs for rule in library.select(spec))
    phases = library.phases(schedule) if schedule else []
    rules = library.unique([*rules, *(rule for phase in phases for rule in phase)])
    units = list(library.units)
    disabled = {rule.name for name in disable for rule in library.named(name)}
    return RuleSet(
        (rule for rule in rules if rule.name not in disabled),
        units,
        expand_assumptions(assume),
        [[rule.name for rule in phase if rule.name not in disabled] for phase in phases] or None,
        list(library.warnings),
    )


def rule_files(path: Path) -> list[Path]:
    """A file itself, or the rule files in a folder."""
    if not path.is_dir():
        return [path]
    if found := sorted(each for each in path.rglob("*.rules") if each.is_file()):
        return found
    raise SaturateError(f"there are no *.rules files in {path}")


class Library:
    """The files that a run has asked for, and the shipped ones behind them."""

    def __init__(self) -> None:
        self.units: dict[Unit, None] = {}
        self.warnings: dict[str, None] = {}
        self._loader = Loader()

    def load(self, path: Path) -> Unit:
        unit = self._loader.load(path)
        self.units |= dict.fromkeys(unit.closure)
        return unit

    def load_all(self, paths: Iterable[Path]) -> tuple[list[Unit], list[str]]:
        """The files that load, and the errors of the others, each once."""
        units: list[Unit] = []
        errors: list[str] = []
        for path in paths:
            try:
                units.append(self.load(path))
            except RuleError as error:
                errors += map(str, error.diagnostics)
        return list(dict.fromkeys(units)), list(dict.fromkeys(errors))

    def shipped(self) -> list[Unit]:
        return [self._loader.load(path) for path in shipped_files().values()]

    def select(self, spec: Spec) -> list[Rule]:
        text = os.fspath(spec)
        is_word = isinstance(spec, str) and spec.isidentifier()
        if is_word and (text in shipped_files() or not os.path.isfile(text)):
            return self.named(text)
        file, _, name = text.rpartition(":")
        if file.endswith(".rules") and not os.path.exists(text):
            units = self.load(Path(file)).closure
            found = members(name, units)
            if found is None:
                raise _unknown(f"{file} has no rule or set", name, names_in(units))
            return found
        return [rule for path in rule_files(Path(text)) for rule in all_rules(self.load(path))]

    def named(self, name: str) -> list[Rule]:
        """A rule or a set, from the files loaded so far or else from the shipped ones."""
        if name in shipped_files():
            self.load(shipped_files()[name])
        found = members(name, list(self.units))
        if found is None:
            found = members(name, self.shipped())
        if found is None and os.path.isdir(name):
            found = self.select(Path(name))
        if found is None:
            raise _unknown(
                "there is no rule or set", name, names_in([*self.units, *self.shipped()])
            )
        self.units |= dict.fromkeys(unit for rule in found for unit in rule.unit.closure)
        return found

    def phases(self, schedule: str) -> list[list[Rule]]:
        """For the name of a declared schedule, or for sets with `;` between the phases."""
        schedules = declared(self.units, tree.Schedule)
        if schedule in schedules:
            declaration, unit = schedules[schedule]
            return [
                self.unique(r for name in phase for r in members(name.id, unit.closure) or ())
                for phase in declaration.phases
            ]
        hint = schedule.isidentifier() and suggest(schedule, schedules)
        if hint and schedule not in names_in([*self.units, *self.shipped()]):
            raise SaturateError(f"there is no schedule `{schedule}`; {hint}")
        phases = [phase.split(",") for phase in schedule.split(";") if phase.strip()]
        if not phases:
            raise SaturateError("the schedule has no phases")
        return [self.unique(r for s in phase for r in self.select(s.strip())) for phase in phases]

    def unique(self, rules: Iterable[Rule]) -> list[Rule]:
        """One rule of each name. A user's rule takes the place of a shipped one."""
        chosen: dict[str, Rule] = {}
        for rule in rules:
            other = chosen.setdefault(rule.name, rule)
            if other is rule:
                continue
            if other.unit.is_shipped == rule.unit.is_shipped:
                message = f"duplicate name: `{rule.name}` is also at {other.path}:{other.line}"
                raise RuleError([_about(rule, message)])
            chosen[rule.name] = own = other if rule.unit.is_shipped else rule
            message = f"`{rule.name}` replaces the shipped rule of that name"
            self.warnings[str(_about(own, message)._replace(is_error=False))] = None
        return list(chosen.values())


def _about(rule: Rule, message: str) -> Diagnostic:
    return Diagnostic(rule.path, rule.unit.file.text, rule.tree.name.span, message)


def _unknown(what: str, name: str, known: Iterable[str]) -> SaturateError:
    return SaturateError(
        f"{what} `{name}`; {suggest(name, known) or '`saturate rules` lists them'}"
    )


def user_rule_files(spec: str, base: Path) -> list[Path]:
    """The files, other than shipped ones, that a spec reads from `base`, as far as they parse."""
    file = spec if (base / spec).exists() else spec.rpartition(":")[0]
    if not file or spec in shipped_files() or not (base / file).exists():
        return []
    found: dict[str, Path] = {}
    with contextlib.suppress(SaturateError):
        pending = rule_files(base / file)
        while pending:
            path = pending.pop(0)
            if path.is_file() and found.setdefault(os.path.realpath(path), path) is path:
                parsed, _ = parse(read_rules(path), str(path))
                sources = (each.source for each in parsed.declarations if type(each) is tree.Import)
                pending += (path.parent / str(s.value) for s in sources if type(s) is tree.Literal)
    return list(found.values())
