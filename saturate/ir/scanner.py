"""A cursor over MLIR text: tokens, brackets, strings and errors."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from saturate.errors import SourceError

T = TypeVar("T")

# Repeated groups are atomic, not possessive, which Python 3.11.2 matches wrongly.
SPACE = r"[ \t\n\r]*+(?>(?://[^\n]*+[ \t\n\r]*+)*)"
STRING = r'"[^"\\\n]*+(?>(?:\\.[^"\\\n]*+)*)"'
IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_$.]*+"
NUMBER = r"-?(?:0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?)"
SCALAR = rf"{NUMBER}|true\b|false\b"

_SPACE = re.compile(SPACE)
_STRING = re.compile(STRING)
_IDENTIFIER = re.compile(IDENTIFIER)
_BRACKET = re.compile(rf'{STRING}|->|>=(?= *-?\w)|[<>()\[\]{{}}"]')
_CLOSER = {"<": ">", "(": ")", "[": "]", "{": "}"}
_NEXT_TOKEN = re.compile(r"[%@#!^]?[\w$.]{1,30}|.")
_WORD = re.compile(r'[^ \t\n"(){}<>,:=]{1,30}')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_UNPRINTABLE = re.compile(rb"[^ !#-\[\]-~]")


def quote(text: str | bytes) -> str:
    """A string literal."""
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    escaped = _UNPRINTABLE.sub(lambda m: rb"\\" if m[0] == b"\\" else rb"\%02X" % m[0][0], data)
    return f'"{escaped.decode()}"'


def quote_name(name: str) -> str:
    """The name of an attribute or a symbol, quoted only if it must be."""
    return name if _IDENTIFIER.fullmatch(name) else quote(name)


class Scanner:
    """Each method that reads a token first skips the blanks and comments before it."""

    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path
        self.pos = 0

    def fail(self, message: str, at: int | None = None, hint: str = "") -> NoReturn:
        at = self.skip() if at is None else at
        word = _WORD.match(self.text, at)
        if word and not word[0].isascii() and not hint:
            hint = 'MLIR takes only ASCII outside comments and quotes, as in @"größe"'
        raise SourceError.at(message, self.path, self.text, at, hint)

    def expected(self, what: str) -> NoReturn:
        found = _NEXT_TOKEN.match(self.text, self.skip())
        if found is None:
            self.fail(f"expected {what}, found the end of the input")
        self.fail(f"expected {what}, found {found[0]!r}")

    def skip(self) -> int:
        """Move to the next token, and return its position."""
        pos = self.pos
        if self.text[pos : pos + 1] in " \t\n\r/":
            pos = self.pos = _SPACE.match(self.text, pos).end()  # type: ignore[union-attr]
        return pos

    def at_end(self) -> bool:
        return self.skip() == len(self.text)

    def peek(self, token: str | tuple[str, ...]) -> bool:
        return self.text.startswith(token, self.skip())

    def accept(self, token: str) -> bool:
        found = self.text.startswith(token, self.skip())
        if found:
            self.pos += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.expected(f"'{token}'")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.skip())
        if found:
            self.pos = found.end()
        return found

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        return self.match(pattern) or self.expected(what)

    def keyword(self, *words: str) -> str | None:
        """The next word, if it is one of `words`."""
        found = _IDENTIFIER.match(self.text, self.skip())
        if found and found[0] in words:
            self.pos = found.end()
            return found[0]
        return None

    def string(self) -> bytes:
        literal = self.match(_STRING)
        if literal is None:
            if self.peek('"'):
                self.fail("this string is never closed")
            self.expected("a string")
        return self.unescape(literal[0], literal.start())

    def unescape(self, literal: str, at: int) -> bytes:
        """The bytes that a string, given with its quotes, stands for."""

        def meaning(escape: re.Match[bytes]) -> bytes:
            if len(escape[1]) == 2:
                return bytes([int(escape[1], 16)])
            return _ESCAPED.get(escape[1]) or self.fail("unknown escape in string", at)

        data = literal[1:-1].encode(errors="surrogatepass")
        return _ESCAPE.sub(meaning, data) if b"\\" in data else data

    def name(self, what: str) -> str:
        """An identifier or a string."""
        if self.peek('"'):
            return self.string().decode(errors="surrogateescape")
        return self.require(_IDENTIFIER, what)[0]

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items with commas between them."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, opener: str, item: Callable[[], T]) -> list[T]:
        """Any number of items with commas between them, in brackets."""
        self.expect(opener)
        closer = _CLOSER[opener]
        if self.accept(closer):
            return []
        items = self.separated(item)
        if not self.accept(closer):
            self.expected(f"',' or '{closer}'")
        return items

    def bracketed(self) -> str:
        """The text from the bracket at the cursor to its partner, verbatim."""
        start = self.skip()
        closers: list[str] = []
        for found in _BRACKET.finditer(self.text, start):
            token = found[0]
            if token in _CLOSER:
                closers.append(_CLOSER[token])
            elif token == '"':
                self.fail("this string is never closed", found.start())
            elif len(token) == 1:
                if token != closers[-1]:
                    self.fail(f"expected '{closers[-1]}', found '{token}'", found.start())
                closers.pop()
                if not closers:
                    self.pos = found.end()
                    return self.text[start : self.pos]
        self.fail(f"this '{self.text[start]}' is never closed", start)
