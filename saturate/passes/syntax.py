"""MLIR's textual pass pipelines: `builtin.module(func.func(cse,canonicalize{top-down=true}))`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from saturate.errors import SourceError

_NAME = re.compile(r"\s*([\w.$-]*)\s*")
_CLOSERS = {"{": "}", "'": "'", '"': '"'}
_MAX_DEPTH = 50


class Element(NamedTuple):
    """A pass with the text between its braces, or an op's name with the elements nested in it."""

    name: str
    options: str = ""
    nested: tuple[Element, ...] | None = None

    def __str__(self) -> str:
        if self.nested is not None:
            return f"{self.name}({','.join(map(str, self.nested))})"
        return f"{self.name}{{{self.options}}}" if self.options else self.name


def parse_pipeline(text: str) -> tuple[Element, ...]:
    elements, end = _elements(text, 0, 0)
    if end < len(text):
        raise _error(f"expected ',' or the end of the pipeline, not {text[end]!r}", text, end)
    return elements


def parse_options(text: str) -> list[tuple[str, str | None]]:
    """The `key` and `key=value` words of a pass's options."""
    words = [word.partition("=") for word in _split(text, " \t\n")]
    return [(key, _unquoted(value) if equals else None) for key, equals, value in words]


def parse_list(text: str) -> tuple[str, ...]:
    return tuple(_unquoted(item.strip()) for item in _split(text, ","))


def _elements(text: str, at: int, depth: int) -> tuple[tuple[Element, ...], int]:
    if depth > _MAX_DEPTH:
        raise _error(f"the pipeline nests more than {_MAX_DEPTH} deep", text, at)
    elements: list[Element] = []
    while True:
        match = _NAME.match(text, at)
        assert match is not None  # the pattern matches the empty string
        name, at = match[1], match.end()
        if not name:
            if not elements and text[at : at + 1] in ("", ")"):
                return (), at
            raise _error("expected the name of a pass", text, at)
        if text.startswith("(", at):
            nested, end = _elements(text, at + 1, depth + 1)
            if not text.startswith(")", end):
                raise _error("expected ',' or ')'", text, end)
            elements.append(Element(name, nested=nested))
            at = end + 1
        elif text.startswith("{", at):
            end = _closing(text, at)
            elements.append(Element(name, text[at + 1 : end].strip()))
            at = end + 1
        else:
            elements.append(Element(name))
        at = len(text) - len(text[at:].lstrip())
        if not text.startswith(",", at):
            return tuple(elements), at
        at += 1


def _closing(text: str, start: int) -> int:
    """Where the brace or quote at `start` is closed."""
    expected = [_CLOSERS[text[start]]]
    for at in range(start + 1, len(text)):
        if text[at] == expected[-1]:
            expected.pop()
            if not expected:
                return at
        elif expected[-1] == "}" and text[at] in _CLOSERS:
            expected.append(_CLOSERS[text[at]])
    raise _error(f"this {text[start]} is never closed", text, start)


def _split(text: str, separators: str) -> Iterator[str]:
    """The non-empty parts between separators that stand outside braces and quotes."""
    start = at = 0
    while at <= len(text):
        if at == len(text) or text[at] in separators:
            if at > start:
                yield text[start:at]
            start = at + 1
        elif text[at] in _CLOSERS:
            at = _closing(text, at)
        at += 1


def _unquoted(text: str) -> str:
    enclosed = text[:1] in _CLOSERS and _closing(text, 0) == len(text) - 1
    return text[1:-1] if enclosed else text


def _error(message: str, text: str, at: int) -> SourceError:
    return SourceError.at(message, "<pipeline>", text, at)
