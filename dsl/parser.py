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
from dsl.diagnostics import Diagnostic, DiagnosticError, suggest

MAX_DEPTH = 60
"""Of nesting. Everything after the parser recurses on the tree."""

_MAX_ERRORS = 20
_COMMENT = re.compile(r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|(//[^\n]*)')
_DECLARATION = re.compile(
    r"^[ \t]*(?:rule|def|analysis|op|cost|import|set|schedule)[ \t]+[\w\"]", re.MULTILINE
)
_CONTINUATIONS = {
    *("or", "and", "not", "in", "if", "after", "...", "@", "->", "(", "[", "{"),
    *("==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"),
}
_TERMINALS = {"NAME": "a name", "STRING": "a string", "TYPE": "a tensor type", "MLIR": '`"""`'}
_HABITS = {
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`",
    "#": "comments start with `//`",
    "'": "strings take double quotes",
    '"': r"a string ends on its line, and its escapes are \", \\, \n and \t",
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


def parse(text: str, path: str = "<rules>", tables: str | None = None) -> tree.File:
    """The tree of a rule file. Raises `DiagnosticError`.

    `tables` is a file in which to keep the parser's tables, which take half a second to build.
    """
    parser = _parser(tables)
    errors: list[Diagnostic] = []
    resume = 0
    while len(errors) < _MAX_ERRORS:
        try:
            declarations = cast(Any, parser.parse(" " * resume + text[resume:]))
            _check_depth(declarations)
        except BuildError as error:
            errors.append(Diagnostic(path, text, *error.args))
        except (UnexpectedCharacters, UnexpectedToken) as error:
            errors.append(Diagnostic(path, text, *_explain(error, text, parser)))
        else:
            if not errors:
                return _with_comments(declarations, text, path)
            break
        following = _DECLARATION.search(text, max(errors[-1].span[1], resume + 1))
        if following is None:
            break
        resume = following.start()
    raise DiagnosticError(errors)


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
    choices = " or ".join(filter(None, (", ".join(wanted[:-1]), wanted[-1])))
    hint = _hint(token, words, text[text.rfind("\n", 0, start) + 1 : start])
    return (start, end), f"expected {choices}, found {found}", hint


def _hint(token: Token, words: list[str], line_before: str) -> str:
    if token.type == "$END":
        return ""
    if token in ("where", "let", "assumes", "drops", "duplicates"):
        return "clauses stand after the right side and before the tests"
    starts_declaration = token in ("rule", "def") or line_before.strip() in ("rule", "def")
    if starts_declaration:
        return "the declaration above is not finished"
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
