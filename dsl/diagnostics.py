"""Errors and warnings about rule files, and how they are shown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dsl.tree import Span

_WINDOW = 100
_TAB = "    "


class Diagnostic(NamedTuple):
    path: str
    text: str
    """Of the whole file."""
    span: Span
    message: str
    help: str = ""
    label: str = ""
    """Stands beside the carets."""
    related: tuple[Span, str] | None = None
    """Another place in the file, and its label."""
    is_error: bool = True

    def __str__(self) -> str:
        message = self.message.replace("\n", "\\n")
        return f"{'error' if self.is_error else 'warning'}: {message}\n{self.snippet()}"

    def snippet(self, width: int = 0) -> str:
        """All but the message. `width` is the least for line numbers."""
        marks = [(self.span, "^", self.label)]
        if self.related:
            marks = sorted([*marks, (self.related[0], "-", self.related[1])])
        line, column = self._position(self.span)
        width = max(width, len(str(self._position(marks[-1][0])[0])))
        gutter = " " * width
        lines = [f"{gutter}--> {self.path}:{line}:{column + 1}", f"{gutter} |"]
        previous = (0, "")
        for span, mark, label in marks:
            number, source, underline = self._excerpt(span, mark)
            if previous[0] and number > previous[0] + 1:
                lines.append("...")
            if (number, source) != previous:
                lines.append(f"{number:>{width}} | {source}")
            lines.append(f"{gutter} | {underline} {label}".rstrip())
            previous = number, source
        return "\n".join(lines + [f"{gutter} = help: {self.help}"] * bool(self.help))

    def _position(self, span: Span) -> tuple[int, int]:
        return self.text.count("\n", 0, span[0]) + 1, span[0] - self.text.rfind(
            "\n", 0, span[0]
        ) - 1

    def _excerpt(self, span: Span, mark: str) -> tuple[int, str, str]:
        (start, end), (line, column) = span, self._position(span)
        before = self.text[start - min(column, _WINDOW) : start].replace("\t", _TAB)
        rest = self.text[start : start + _WINDOW].partition("\n")[0].rstrip()
        marked = rest[: end - start].replace("\t", _TAB)
        source = "".join(c if c.isprintable() else "?" for c in before + rest.replace("\t", _TAB))
        return line, source.rstrip(), " " * len(before) + mark * max(1, len(marked))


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
    close = difflib.get_close_matches(word[:_WINDOW].lower(), by_folded, n=1, cutoff=0.65)
    return f"did you mean `{by_folded[close[0]]}`?" if close else ""


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """`a, b and c`"""
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def quoted(words: Iterable[str], conjunction: str = "and") -> str:
    return listed([f"`{word}`" for word in words], conjunction)
