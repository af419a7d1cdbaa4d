"""Text to syntax tree, with a diagnostic for each declaration that does not parse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, cast

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

from dsl import tree
from dsl.builder import Builder, BuildError
from dsl.diagnostics import Diagnostic, DiagnosticError, listed, suggest

MAX_DEPTH = 60
"""Of nesting. Everything after the parser recurses on the tree."""

_MAX_ERRORS = 20
_COMMENT = re.compile(r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|(//[^\n]*)')
_KEYWORDS = ("rule", "def", "analysis", "op", "cost", "avoid", "import", "set", "schedule")
_DECLARATION = re.compile(rf'^[ \t]*({"|".join(_KEYWORDS)})[ \t]+[\w"]', re.MULTILINE)
_CONTINUATIONS = {
    *("or", "and", "not", "in", "if", "after", "...", "@", "->", "(", "[", "{"),
    *("==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"),
}
_TERMINALS = {"NAME": "a name", "STRING": "a string", "TYPE": "a tensor type", "MLIR": '`"""`'}
_UNFINISHED = "the declaration above is not finished"
_HABITS = {
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`",
    "#": "comments start with `//`",
    "'": "strings take double quotes",
    '"': r"a string ends on its line, and its escapes are \", \\, \n and \t",
    "“": 'strings take plain double quotes: "',
    "?": "a variable is a plain name, such as `x`",
    "$": "a variable is a plain name, such as `x`",
    "=": "a rule's sides are separated by `=>`, and values are compared with `==`",
}


class _WholeWords(PostLex):
    """Makes the contextual lexer read `order` as a name even where only `or` could follow."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def _parser(tables: str | None) -> Lark:
    grammar = files("dsl").joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(
        grammar,
        parser="lalr",
        transformer=Builder(),
        keep_all_tokens=True,
        maybe_placeholders=False,
        postlex=_WholeWords(),
        cache=tables or False,
    )


def parse(text: str, path: str = "<rules>") -> tree.File:
    """The tree of a rule file. Raises `DiagnosticError`."""
    file, errors = parse_leniently(text, path)
    if errors:
        raise DiagnosticError(errors)
    return file


def parse_leniently(
    text: str, path: str, tables: str | None = None
) -> tuple[tree.File, list[Diagnostic]]:
    """The declarations that parse, and an error for each that does not.

    `tables` is a file in which to keep the parser's tables, which are slow to build.
    """
    parser = _parser(tables)
    readable = text = re.sub(r"\r\n?", "\n", text)
    errors: list[Diagnostic] = []
    while len(errors) < _MAX_ERRORS:
        try:
            declarations = cast(Any, parser.parse(readable))
            _check_depth(declarations)
            return _with_comments(declarations, text, path), errors
        except BuildError as error:
            errors.append(Diagnostic(path, text, *error.args))
        except (UnexpectedCharacters, UnexpectedToken) as error:
            errors.append(Diagnostic(path, text, *_explain(error, readable, parser)))
        readable = _without_declaration(readable, errors[-1].span[0])
    return _with_comments((), text, path), errors


def _without_declaration(text: str, position: int) -> str:
    """Blanks the declaration that was being read when the parser came to `position`."""
    starts = [found.start(1) for found in _DECLARATION.finditer(text)]
    start = max((each for each in starts if each < position), default=0)
    end = min((each for each in starts if each >= position and each > start), default=len(text))
    return text[:start] + re.sub(r".", " ", text[start:end]) + text[end:]


def _check_depth(declarations: tuple[tree.Declaration, ...]) -> None:
    level: list[Any] = list(declarations)
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in tree.children(node)]
    if level:
        message = f"this is nested more than {MAX_DEPTH} deep"
        raise BuildError(level[0].span, message, "name its parts with `let` or `def`")


def _explain(
    error: UnexpectedCharacters | UnexpectedToken, text: str, parser: Lark
) -> tuple[tree.Span, str, str]:
    if isinstance(error, UnexpectedCharacters):
        start = error.pos_in_stream or 0
        return (start, start + 1), f"unexpected {error.char!r}", _HABITS.get(error.char, "")
    token, accepted = error.token, error.accepts or error.expected
    start, end = token.start_pos or 0, token.end_pos or 0
    found = "the end of the file" if token.type == "$END" else f"`{token.splitlines()[0][:30]}`"
    if token.type == "$END":
        start = end
    line_before = text[text.rfind("\n", 0, start) + 1 : start]
    if token.type == "NAME" and (keyword := line_before.strip()) in _KEYWORDS:
        start -= len(line_before.lstrip())  # the keyword was taken for a name
        return (start, start + len(keyword)), f"expected more before `{keyword}`", _UNFINISHED
    if "REWRITES" in accepted and (arrow := _last_arrow(text, start)):
        return arrow, "expected `=>`, found `->`", "`->` states the type of an op's result"
    words = sorted(
        parser.get_terminal(name).pattern.value
        for name in accepted
        if name not in ("$END", "NUMBER", *_TERMINALS)
    )
    if "NUMBER" in accepted:
        wanted = ["an expression"]
    elif "$END" in accepted:
        wanted = ["a clause"] * ("where" in words) + ["a test"] * ("test" in words)
        wanted += ["a `case`"] * ("case" in words) + ["a declaration such as `rule`"]
    else:
        wanted = [label for name, label in _TERMINALS.items() if name in accepted]
        wanted += [f"`{w}`" for w in [w for w in words if w not in _CONTINUATIONS] or words]
    return (start, end), f"expected {listed(wanted, 'or')}, found {found}", _hint(token, words)


def _last_arrow(text: str, end: int) -> tree.Span | None:
    """A `->` after the colon of a rule or a test, which may have been meant as `=>`."""
    start = text.rfind("->", text.rfind(":", 0, end), end)
    return (start, start + 2) if start >= 0 else None


def _hint(token: Token, words: list[str]) -> str:
    if token.type == "$END":
        return ""
    if token in ("where", "let", "assumes", "drops", "duplicates"):
        return "clauses stand after the right side and before the tests"
    if token in _KEYWORDS:
        return _UNFINISHED
    if token in ("when", "if") and "where" in words:
        return "a guard starts with `where`"
    return _HABITS.get(token, "") or suggest(token, [word for word in words if word.isalpha()])


def _with_comments(declarations: tuple[tree.Declaration, ...], text: str, path: str) -> tree.File:
    comments = tuple(
        tree.Comment(found[1].rstrip(), found.span())
        for found in _COMMENT.finditer(text)
        if found[1]
    )
    documented, end = [], 0
    for declaration in declarations:
        documented.append(declaration._replace(doc=_doc(text[end : declaration.span[0]], "///")))
        end = declaration.span[1]
    header = text[: declarations[0].span[0]] if declarations else text
    return tree.File(path, text, tuple(documented), comments, _doc(header, "//!"))


def _doc(gap: str, mark: str) -> str:
    """The text of the comments with this mark, in the space between two declarations."""
    lines = (line.strip() for line in gap.split("\n"))
    marked = [line for line in lines if line.startswith(mark) and not line.startswith("////")]
    return "\n".join(line.removeprefix(mark).strip() for line in marked)
