"""What `saturate rules` lists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dsl import tree
from saturate.rewrite.library import Library
from saturate.rewrite.rule import Rule, expand_assumptions
from saturate.rewrite.units import Unit


@dataclass(frozen=True)
class RuleEntry:
    name: str
    doc: str
    line: int
    assumes: tuple[str, ...]
    """It is off without these."""
    may_assume: tuple[str, ...]
    """It needs these for some matches only, such as those on floats."""
    source: str


@dataclass(frozen=True)
class FileEntry:
    name: str
    path: str
    doc: str
    imports: tuple[str, ...]
    sets: dict[str, str]
    schedules: dict[str, str]
    rules: tuple[RuleEntry, ...]


def catalog(specs: Sequence[str]) -> list[FileEntry]:
    """The rules that `--rules` would choose for `specs`, by file; all shipped ones for none."""
    library = Library()
    if not specs:
        return [_file(unit, unit.rules) for unit in library.shipped() if _offers_rules(unit)]
    chosen = set(library.unique(rule for spec in specs for rule in library.select(spec)))
    return [
        _file(unit, rules)
        for unit in library.units
        if (rules := [rule for rule in unit.rules if rule in chosen])
        or unit.name in specs
        or unit.file.path in specs
    ]


def _offers_rules(unit: Unit) -> bool:
    return any(each.rules for each in unit.closure)


def _file(unit: Unit, rules: Sequence[Rule]) -> FileEntry:
    sets, schedules = {}, {}
    for each in unit.file.declarations:
        if isinstance(each, tree.SetDeclaration):
            sets[each.name.id] = _listed(each.members)
        elif isinstance(each, tree.Schedule):
            schedules[each.name.id] = "; ".join(map(_listed, each.phases))
    imports = tuple(each.name for each in unit.imports if _offers_rules(each))
    entries = tuple(map(_rule, rules))
    return FileEntry(unit.name, unit.file.path, unit.file.doc, imports, sets, schedules, entries)


def _listed(names: Sequence[tree.Name]) -> str:
    return ", ".join(name.id for name in names)


def _rule(rule: Rule) -> RuleEntry:
    clauses = (each for each in rule.tree.clauses if isinstance(each, tree.Assumes))
    assumed = expand_assumptions([name.id for clause in clauses for name in clause.names])
    always, (start, end) = rule.summary.assumptions, rule.tree.span
    sometimes, source = tuple(sorted(assumed - always)), rule.unit.file.text[start:end]
    return RuleEntry(rule.name, rule.doc, rule.line, tuple(sorted(always)), sometimes, source)
