"""Loads rule files: from the cache, or else by parsing and checking them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from dsl import patterns, tree
from dsl.diagnostics import Diagnostic, DiagnosticError, suggest
from saturate.errors import SaturateError
from saturate.files import read_text
from saturate.ir.reader import parse_module
from saturate.rewrite import cache
from saturate.rewrite.rule import Rule, Summary, summarize
from saturate.rewrite.units import Unit, shipped_files, shipped_folder
from saturate.transforms.tfr import Library

MAX_FILE_SIZE = 1 << 20
_MAX_IMPORT_DEPTH = 50


class RuleError(DiagnosticError, SaturateError):
    """Rule files have errors. The message shows them all."""


class _Checked(NamedTuple):
    """What the cache holds of a file."""

    file: tree.File
    """Without its rules."""
    imports: tuple[str, ...]
    """The digests of the files against which it was checked."""
    rules: tuple[Summary, ...]
    analyses: tuple[Summary, ...]
    costs: tuple[Summary, ...]
    fusions: tuple[Summary, ...]
    avoided: tuple[Summary, ...]
    warnings: tuple[str, ...]


def parse(text: str, path: str) -> tuple[tree.File, list[Diagnostic]]:
    """The declarations that parse, and the errors of the others."""
    from dsl import parser  # a warm start does without lark

    with cache.guarded("parser") as tables:
        return parser.parse_leniently(text, path, str(tables))


def format_rules(text: str, path: str) -> str:
    from dsl.formatter import format_file

    _check_size(len(text), path)
    file, errors = parse(text, path)
    if errors:
        raise RuleError(errors)
    return format_file(file)


def read_rules(path: Path) -> str:
    _check_size(os.path.getsize(path) if os.path.isfile(path) else 0, path)
    return read_text(path)


def _check_size(size: int, path: str | Path) -> None:
    if size > MAX_FILE_SIZE:
        raise SaturateError(f"{path} is too large for a rule file (over {MAX_FILE_SIZE >> 20} MB)")


class Loader:
    """Loads each file once."""

    def __init__(self) -> None:
        self._loaded: dict[Path, Unit | RuleError] = {}
        self._loading: list[Path] = []

    def load(self, path: Path) -> Unit:
        resolved = Path(os.path.realpath(path))
        if resolved not in self._loaded:
            self._loading.append(resolved)
            try:
                shown = resolved if resolved.parent == shipped_folder() else path
                load = self._load_library if path.suffix == ".mlir" else self._load
                self._loaded[resolved] = load(str(shown), read_rules(path), resolved)
            except RuleError as error:
                self._loaded[resolved] = error
            finally:
                self._loading.pop()
        loaded = self._loaded[resolved]
        if isinstance(loaded, RuleError):
            raise loaded
        return loaded

    def _load_library(self, path: str, text: str, resolved: Path) -> Unit:
        from saturate.rewrite.tfr_rules import rules_of

        library = Library(parse_module(text, path))
        if not library.functions:
            raise SaturateError(f"{path} has no tfr.func, so it is not a library of composite ops")
        rules, warnings = rules_of(library)
        unit = self._load(path, rules, resolved)
        unit.library, unit.warnings = library, tuple(warnings)
        return unit

    def _load(self, path: str, text: str, resolved: Path) -> Unit:
        key = cache.key(resolved, is_shipped=resolved.parent == shipped_folder())
        cached: _Checked | None = cache.load(key, path + text)
        if cached:
            imports, errors = self._imports(cached.file)
            if not errors and cached.imports == _digests(imports):
                return _filled(Unit(cached.file, imports), cached)
        file, syntax_errors = parse(text, path)
        imports, errors = self._imports(file)
        unit = Unit(file, imports)
        checked = _checked(unit, errors + syntax_errors)
        cache.store(key, path + text, checked)
        return _filled(unit, checked)

    def _imports(self, file: tree.File) -> tuple[list[Unit], list[Diagnostic]]:
        units: list[Unit] = []
        errors: list[Diagnostic] = []
        for declaration in file.declarations:
            if isinstance(declaration, tree.Import):
                try:
                    units.append(self._import(declaration.source, file))
                except RuleError as error:
                    errors += error.diagnostics
        return units, list(dict.fromkeys(errors))

    def _import(self, source: tree.Literal | tree.Name, file: tree.File) -> Unit:
        def error(message: str, hint: str = "") -> RuleError:
            return RuleError([Diagnostic(file.path, file.text, source.span, message, hint)])

        folder = Path(file.path).parent
        if isinstance(source, tree.Name):
            path = shipped_folder() / f"{source.id}.rules"
            if not os.path.isfile(path):
                own = f"{source.id.removesuffix('.rules')}.rules"
                hint = "" if os.path.isfile(folder / own) else suggest(source.id, shipped_files())
                hint = hint or f'for a file of yours, write `import "{own}"`'
                raise error(f"no shipped file is named `{source.id}`", hint)
        else:
            path = folder / str(source.value)
            if not os.path.isfile(path):
                nearby = sorted(each.name for each in folder.glob("*.rules"))
                is_shipped = path.stem in shipped_files()
                hint = f"for the shipped file, write `import {path.stem}`" * is_shipped
                raise error(f"there is no file {path}", hint or suggest(path.name, nearby))
        resolved = path.resolve()
        if resolved in self._loading:
            cycle = [*self._loading[self._loading.index(resolved) :], resolved]
            raise error(f"import cycle: {' imports '.join(each.name for each in cycle)}")
        if len(self._loading) > _MAX_IMPORT_DEPTH:
            raise error(f"imports are nested more than {_MAX_IMPORT_DEPTH} deep")
        return self.load(path)


def _digests(units: list[Unit]) -> tuple[str, ...]:
    return tuple(unit.digest for unit in units)


def _checked(unit: Unit, unread: list[Diagnostic]) -> _Checked:
    """`unread` are the errors of the declarations and imports that `unit` lacks."""
    from saturate.rewrite.checking import check  # a warm start does without the checker

    diagnostics = unread + check(unit, is_complete=not unread)
    if any(diagnostic.is_error for diagnostic in diagnostics):
        own = sorted(each for each in diagnostics if each.path == unit.file.path)
        raise RuleError([each for each in diagnostics if each.path != unit.file.path] + own)
    declarations = unit.file.declarations
    costs = [each for each in declarations if isinstance(each, tree.Cost)]
    fusions = [each for each in costs if len(list(patterns.callees([each.pattern]))) > 1]
    others = tuple(
        _without_body(each) if isinstance(each, tree.OpDeclaration) else each
        for each in declarations
        if not isinstance(each, tree.Rule)
    )
    return _Checked(
        unit.file._replace(declarations=others, comments=()),
        _digests(unit.imports),
        tuple(summarize(each, unit) for each in patterns.rules_in(unit.file)),
        tuple(summarize(each, unit) for each in declarations if isinstance(each, tree.Analysis)),
        tuple(summarize(each, unit) for each in costs if each not in fusions),
        tuple(summarize(each, unit) for each in fusions),
        tuple(summarize(each, unit) for each in declarations if isinstance(each, tree.Avoid)),
        tuple(map(str, diagnostics)),
    )


def _without_body(op: tree.OpDeclaration) -> tree.OpDeclaration:
    """Its rule holds that. Only the number of results is needed here."""
    blank = tree.Name("_", op.span)
    body = tuple(tree.Spread(blank, op.span) if type(e) is tree.Spread else blank for e in op.body)
    return op._replace(body=body, clauses=(), tests=())


def _filled(unit: Unit, checked: _Checked) -> Unit:
    unit.rules = [Rule(summary, unit) for summary in checked.rules]
    unit.analyses = {summary.name: Rule(summary, unit) for summary in checked.analyses}
    unit.costs = [Rule(summary, unit) for summary in checked.costs]
    unit.fusions = [Rule(summary, unit) for summary in checked.fusions]
    unit.avoided = [Rule(summary, unit) for summary in checked.avoided]
    unit.warnings = checked.warnings
    return unit
