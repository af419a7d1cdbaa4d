"""Rule files, loaded with their imports."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache as memoized
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dsl import tree
from dsl.diagnostics import Diagnostic, DiagnosticError, suggest
from saturate.errors import SaturateError
from saturate.files import read_text
from saturate.ops.table import BUILTIN, OpTable
from saturate.rewrite import cache, custom_ops
from saturate.rewrite.rule import Rule, Summary, summarize

MAX_FILE_SIZE = 4 << 20
_MAX_IMPORT_DEPTH = 50


class RuleError(SaturateError):
    """Rule files have errors. The message shows them all."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = sorted(diagnostics, key=lambda diagnostic: not diagnostic.is_error)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class Symbol(NamedTuple):
    declaration: tree.Definition | tree.Analysis
    unit: Unit


class _Checked(NamedTuple):
    """What the cache holds of a file."""

    file: tree.File
    """Without its rules."""
    imports: tuple[str, ...]
    """The digests of the files against which it was checked."""
    rules: tuple[Summary, ...]
    analyses: tuple[Summary, ...]
    costs: tuple[Summary, ...]
    warnings: tuple[str, ...]


class Unit:
    """A file, and the names that it can use: its own, then those of its imports."""

    def __init__(self, file: tree.File, imports: list[Unit]) -> None:
        self.file, self.imports = file, imports
        self.digest = cache.digest(file.text, *(unit.digest for unit in imports))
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
        self.warnings: tuple[str, ...] = ()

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
            if isinstance(declaration, tree.OpDeclaration):
                custom[declaration.name.id] = custom_ops.define(declaration, self)
        return OpTable(custom) if custom else BUILTIN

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

    def _fill(self, checked: _Checked) -> Unit:
        self.rules = [Rule(summary, self) for summary in checked.rules]
        self.analyses = {summary.name: Rule(summary, self) for summary in checked.analyses}
        self.costs = [Rule(summary, self) for summary in checked.costs]
        self.warnings = checked.warnings
        return self


@memoized
def shipped_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "rules" if (package / "rules").is_dir() else package.parent / "rules"


def shipped_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped_folder().glob("*.rules"))}


def parse(text: str, path: str) -> tree.File:
    from dsl import parser  # a warm start does without lark

    try:
        return parser.parse(text, path, str(cache.entry_path("parser")))
    except DiagnosticError as error:
        raise RuleError(error.diagnostics) from None


def read_rules(path: Path) -> str:
    if path.is_file() and path.stat().st_size > MAX_FILE_SIZE:
        raise SaturateError(f"{path} is too large for a rule file (over {MAX_FILE_SIZE >> 20} MB)")
    return read_text(path)


class Loader:
    """Loads each file once."""

    def __init__(self) -> None:
        self._units: dict[Path, Unit] = {}
        self._loading: list[Path] = []

    def load(self, path: Path) -> Unit:
        resolved = Path(os.path.realpath(path))
        if resolved not in self._units:
            self._loading.append(resolved)
            try:
                shown = resolved if resolved.parent == shipped_folder() else path
                self._units[resolved] = self._load(str(shown), read_rules(path), str(resolved))
            finally:
                self._loading.pop()
        return self._units[resolved]

    def _load(self, path: str, text: str, key: str) -> Unit:
        cached: _Checked | None = cache.load(key, path + text)
        file = cached.file if cached else parse(text, path)
        imports = self._imports(file)
        digests = tuple(unit.digest for unit in imports)
        if cached and cached.imports == digests:
            return Unit(file, imports)._fill(cached)
        unit = Unit(parse(text, path) if cached else file, imports)
        checked = _checked(unit, digests)
        cache.store(key, path + text, checked)
        return unit._fill(checked)

    def _imports(self, file: tree.File) -> list[Unit]:
        units: list[Unit] = []
        errors: list[Diagnostic] = []
        for declaration in file.declarations:
            if isinstance(declaration, tree.Import):
                try:
                    units.append(self._import(declaration.source, file))
                except RuleError as error:
                    errors += error.diagnostics
        if errors:
            raise RuleError(dict.fromkeys(errors))
        return units

    def _import(self, source: tree.Literal | tree.Name, file: tree.File) -> Unit:
        def error(message: str, hint: str = "") -> RuleError:
            return RuleError([Diagnostic(file.path, file.text, source.span, message, hint)])

        folder = Path(file.path).parent
        if isinstance(source, tree.Name):
            path = shipped_folder() / f"{source.id}.rules"
            if not path.is_file():
                hint = suggest(source.id, shipped_files()) or "a path stands in double quotes"
                raise error(f"no shipped file is named `{source.id}`", hint)
        else:
            path = folder / str(source.value)
            if not os.path.isfile(path):
                nearby = (each.name for each in folder.glob("*.rules"))
                raise error(f"there is no file {path}", suggest(str(source.value), nearby))
        resolved = path.resolve()
        if resolved in self._loading:
            cycle = [*self._loading[self._loading.index(resolved) :], resolved]
            raise error(f"import cycle: {' imports '.join(each.name for each in cycle)}")
        if len(self._loading) > _MAX_IMPORT_DEPTH:
            raise error(f"imports are nested more than {_MAX_IMPORT_DEPTH} deep")
        return self.load(path)


def _checked(unit: Unit, imports: tuple[str, ...]) -> _Checked:
    diagnostics: list[Diagnostic] = []
    if any(diagnostic.is_error for diagnostic in diagnostics):
        raise RuleError(diagnostics)
    declarations = unit.file.declarations
    rules, analyses, costs = (
        tuple(summarize(each, unit) for each in declarations if isinstance(each, kind))  # type: ignore[arg-type]
        for kind in (tree.Rule, tree.Analysis, tree.Cost)
    )
    others = tuple(each for each in declarations if not isinstance(each, tree.Rule))
    file = unit.file._replace(declarations=others, comments=())
    return _Checked(file, imports, rules, analyses, costs, tuple(map(str, diagnostics)))
