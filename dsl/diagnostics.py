"""Errors and warnings about rule files, and how they are shown."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from dsl.tree import Span

_WINDOW = 100


class Diagnostic(NamedTuple):
    path: str
    text: str
    """Of the whole file."""
    span: Span
    message: str
    help: str = ""
    is_error: bool = True

    def __str__(self) -> str:
        start, end = self.span
        line_start = self.text.rfind("\n", 0, start) + 1
        line, column = self.text.count("\n", 0, start) + 1, start - line_start
        skipped = max(0, column - _WINDOW)
        source = self.text[line_start:].partition("\n")[0][skipped : column + _WINDOW].rstrip()
        before = len(source[: column - skipped].replace("\t", "    "))
        carets = "^" * max(1, min(end - start, len(source) - (column - skipped)))
        shown = "".join(c if c.isprintable() else "?" for c in source.replace("\t", "    "))
        gutter = " " * len(str(line))
        lines = [
            f"{'error' if self.is_error else 'warning'}: {self.message}",
            f"{gutter}--> {self.path}:{line}:{column + 1}",
            f"{gutter} |",
            f"{line} | {shown}",
            f"{gutter} | {' ' * before}{carets}",
        ]
        return "\n".join(lines + [f"{gutter} = help: {self.help}"] * bool(self.help))


class DiagnosticError(Exception):
    """All that is wrong with some rule files."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def suggest(word: str, candidates: Iterable[str]) -> str:
    """`did you mean ...?`, or nothing if no candidate is close."""
    import difflib  # only runs that fail need it

    by_folded = {candidate.lower(): candidate for candidate in candidates}
    close = difflib.get_close_matches(word.lower(), by_folded, n=1, cutoff=0.65)
    return f"did you mean `{by_folded[close[0]]}`?" if close else ""


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")
