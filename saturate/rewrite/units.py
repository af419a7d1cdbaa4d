"""Loaded rule files, and the names that they offer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache as memoized
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dsl import tree
from saturate.ops.table import BUILTIN, OpTable
from saturate.rewrite import cache, custom_ops
from saturate.rewrite.rule import Rule

if TYPE_CHECKING:
    from dsl.checker.environment import Function
    from saturate.transforms.tfr import Library


class Symbol(NamedTuple):
    declaration: tree.Definition | tree.Analysis
    unit: Unit


class Unit:
    """A file, and the names that it can use: its own, then those of its imports."""

    def __init__(self, file: tree.File, imports: list[Unit]) -> None:
        self.file, self.imports = file, imports
        self.digest: str = cache.digest(file.text, *(unit.digest for unit in imports))
        self.scope: dict[str, Symbol] = {}
        for unit in imports:
            self.scope |= unit.scope
        for declaration in file.declarations:
            if isinstance(declaration, tree.Definition | tree.Analysis):
                self.scope[declaration.name.id] = Symbol(declaration, self)
        self.closure: list[Unit] = [*dict.fromkeys(u for i in imports for u in i.closure), self]
        """This file after all that it imports, directly or not."""
        self.rules: list[Rule] = []
        self.analyses: dict[str, Rule] = {}
        self.costs: list[Rule] = []
        self.fusions: list[Rule] = []
        """The costs of patterns of several ops."""
        self.avoided: list[Rule] = []
        self.library: Library | None = None
        """The TFR functions that it was made from."""
        self.warnings: tuple[str, ...] = ()
        self.definitions: dict[str, Function] | None = None
        """Their kinds, once a file that imports this one has been checked."""

    @property
    def name(self) -> str:
        return Path(self.file.path).stem

    @property
    def is_shipped(self) -> bool:
        return Path(self.file.path).parent == shipped_folder()

    @cached_property
    def ops(self) -> OpTable:
        """The built-in ops, and those that it can see declared."""
        custom = {name: op for unit in self.imports for name, op in unit.ops.custom.items()}
        for declaration in self.file.declarations:
            if isinstance(declaration, tree.OpDeclaration) and not BUILTIN.lookup(
                declaration.name.id
            ):
                custom[declaration.name.id] = custom_ops.define(declaration, self)
        return OpTable(custom) if custom else BUILTIN

    @cached_property
    def constants(self) -> frozenset[str]:
        """The definitions without parameters."""
        return frozenset(
            name
            for name, (declaration, _) in self.scope.items()
            if isinstance(declaration, tree.Definition) and declaration.parameters is None
        )

    def mark(self, analysis: str) -> str:
        """What marks the terms of which an analysis holds. Two files may use the same name."""
        return f"{analysis} in {self.file.path}"

    def reachable(self, names: Iterable[str]) -> Iterator[Symbol]:
        """These definitions and analyses, and those that they use."""
        pending = [self.scope[name] for name in sorted(names)]
        seen = set()
        while pending:
            declaration, unit = symbol = pending.pop()
            if (declaration.name.id, unit) not in seen:
                seen.add((declaration.name.id, unit))
                yield symbol
                used = (node.id for node in tree.walk(declaration) if isinstance(node, tree.Name))
                pending += (unit.scope[name] for name in used if name in unit.scope)


@memoized
def shipped_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "rules" if (package / "rules").is_dir() else package.parent / "rules"


@memoized
def shipped_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped_folder().glob("*.rules"))}


def declared(units: Iterable[Unit], kind: Any) -> dict[str, tuple[Any, Unit]]:
    """The sets or the schedules of some files, by name."""
    found = ((each, unit) for unit in units for each in unit.file.declarations)
    return {each.name.id: (each, unit) for each, unit in found if isinstance(each, kind)}


def members(name: str, units: Sequence[Unit]) -> list[Rule] | None:
    """The rules that a name stands for among some files: a declared set, a rule or a file."""
    rules: dict[Rule, None] = {}
    seen: set[tuple[str, Unit]] = set()
    pending = [(name, units)]
    while pending:
        match _meaning(*pending.pop()):
            case None if not seen:
                return None
            case list() as found:
                rules |= dict.fromkeys(found)
            case (tree.SetDeclaration(own, inside), unit) if (own.id, unit) not in seen:
                seen.add((own.id, unit))
                pending += ((member.id, unit.closure) for member in reversed(inside))
    return list(rules)


def _meaning(name: str, units: Sequence[Unit]) -> list[Rule] | tuple[Any, Unit] | None:
    for unit in reversed(units):
        if name in (sets := declared([unit], tree.SetDeclaration)):
            return sets[name]
        if unit.name == name and unit.is_shipped:
            return all_rules(unit)
        if named := [rule for rule in unit.rules if rule.name == name]:
            return named
    return next((all_rules(unit) for unit in reversed(units) if unit.name == name), None)


def names_in(units: Sequence[Unit]) -> list[str]:
    """All that `members` knows."""
    rules = (rule.name for unit in units for rule in unit.rules)
    return [*rules, *declared(units, tree.SetDeclaration), *(unit.name for unit in units)]


def all_rules(unit: Unit) -> list[Rule]:
    return [rule for each in unit.closure for rule in each.rules]
