"""The errors that users are meant to see."""

from __future__ import annotations

from collections.abc import Iterable


class SaturateError(Exception):
    """Bad input or usage. The command line prints the message and exits with status 2."""


class SourceError(SaturateError):
    """An error at a position in a file, shown with its line and a caret."""

    _WINDOW = 60  # real models have lines of a megabyte

    def __init__(
        self, message: str, path: str, line: int, column: int, excerpt: str = "", hint: str = ""
    ) -> None:
        super().__init__(message, path, line, column, excerpt, hint)
        self.message, self.path, self.line, self.column = message, path, line, column
        self.excerpt, self.hint = excerpt, hint

    @classmethod
    def at(cls, message: str, path: str, text: str, offset: int, hint: str = "") -> SourceError:
        """The error at a character offset of `text`."""
        start = text.rfind("\n", 0, offset) + 1
        end = text.find("\n", offset)
        excerpt = text[start : len(text) if end < 0 else end]
        return cls(message, path, text.count("\n", 0, start) + 1, offset - start + 1, excerpt, hint)

    def __str__(self) -> str:
        lines = [f"{self.path}:{self.line}:{self.column}: error: {self.message}"]
        if self.excerpt.strip():
            start = max(0, self.column - 1 - self._WINDOW)
            shown = self.excerpt[start : self.column + self._WINDOW].replace("\t", " ").rstrip()
            lines += [f"  {shown}", "  " + " " * (self.column - 1 - start) + "^"]
        if self.hint:
            lines.append(f"  help: {self.hint}")
        return "\n".join(lines)


class EngineError(SaturateError):
    """A fault of Saturate or of egglog, not of the input."""


def describe(error: SaturateError) -> str:
    """The message for a terminal. Those with a position, and diagnostics, say "error" already."""
    is_labelled = isinstance(error, SourceError) or str(error).startswith(("error", "warning"))
    return str(error) if is_labelled else f"error: {error}"


def suggest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """The end of a message about a misspelled `name`."""
    import difflib  # only runs that fail need it

    close = difflib.get_close_matches(name, list(known), 1, cutoff)
    return f"; did you mean {close[0]}?" if close else ""
