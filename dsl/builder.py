"""Turns the grammar's productions into tree nodes, as the parser reduces them."""

from __future__ import annotations

import math
import re
import textwrap
from itertools import pairwise
from typing import Any

from lark import Token, Transformer

from dsl import tree
from dsl.tree import Span

_ESCAPES = {"n": "\n", "t": "\t"}
_MAX_DIGITS = 40


class BuildError(Exception):
    """Something that the grammar lets through, with its span and a message."""


def _span(parts: list[Any]) -> Span:
    spans = [span for span in map(_part_span, parts) if span]
    return spans[0][0], spans[-1][1]


def _part_span(part: Any) -> Span | None:
    if isinstance(part, Token):
        return part.start_pos or 0, part.end_pos or 0
    if hasattr(part, "span"):
        return part.span  # type: ignore[no-any-return]
    return _span(part) if part else None


def _nodes(parts: list[Any]) -> list[Any]:
    """The parts that are not keywords or punctuation."""
    return [part for part in parts if not isinstance(part, Token)]


def _following(parts: list[Any], word: str, default: Any = None) -> Any:
    """The part after a keyword or a mark."""
    for part, following in pairwise(parts):
        if isinstance(part, Token) and part == word:
            return following
    return default


def _first(parts: list[Any], kind: type) -> Any:
    return next((part for part in parts if isinstance(part, kind)), None)


def _plain(kind: Any) -> Any:
    """A production whose nodes are the fields of `kind`, in order."""
    return staticmethod(lambda parts: kind(*_nodes(parts), _span(parts)))


def _declared(kind: Any) -> Any:
    return staticmethod(lambda parts: kind(*_nodes(parts), "", _span(parts)))


def _worded(kind: Any) -> Any:
    """The same, for a node whose first field is the production's one token."""
    return staticmethod(lambda parts: kind(str(_first(parts, Token)), *_nodes(parts), _span(parts)))


class Builder(Transformer[Token, tuple[tree.Declaration, ...]]):
    """Docs are left empty; the parser fills them in from the comments."""

    after = _plain(tree.After)
    choice = _plain(tree.Conditional)
    index = _plain(tree.Index)
    let = _plain(tree.Let)
    loop = _plain(tree.Loop)
    named_pattern = _plain(tree.Named)
    parameter = _plain(tree.Parameter)
    spread = _plain(tree.Spread)
    where = _plain(tree.Where)

    binary = _worded(tree.Binary)
    effect_change = _worded(tree.EffectChange)
    name = _worded(tree.Name)
    prefix = _worded(tree.Prefixed)
    type_literal = _worded(tree.TypeLiteral)
    unary = _worded(tree.Unary)

    avoid = _declared(tree.Avoid)
    cost = _declared(tree.Cost)
    import_ = _declared(tree.Import)
    set = _declared(tree.SetDeclaration)

    def group(self, parts: list[Any]) -> tuple[Any, ...]:
        return tuple(_nodes(parts))

    start = group

    def rule(self, parts: list[Any]) -> tree.Rule:
        name, families, left, right, clauses, tests = _nodes(parts)
        both_ways = _following(parts, "<=>") is not None
        return tree.Rule(name, families, left, both_ways, right, clauses, tests, "", _span(parts))

    def definition(self, parts: list[Any]) -> tree.Definition:
        return tree.Definition(parts[1], _following(parts, "("), parts[-1], "", _span(parts))

    def analysis(self, parts: list[Any]) -> tree.Analysis:
        cases = tuple(part for part in parts if isinstance(part, tree.Case))
        return tree.Analysis(parts[1], _following(parts, "by"), cases, "", _span(parts))

    def case(self, parts: list[Any]) -> tree.Case:
        return tree.Case(parts[1], parts[2], _following(parts, "=>"), parts[-1], _span(parts))

    def op(self, parts: list[Any]) -> tree.OpDeclaration:
        attributes = _first(parts, tree.Attributes)
        results, traits = _following(parts, "->", ()), _following(parts, "is", ())
        body, clauses, tests = parts[-3:] if _following(parts, "=") else ((), (), ())
        head = parts[1], parts[3], attributes, results, traits
        return tree.OpDeclaration(*head, body, clauses, tests, "", _span(parts))

    def schedule(self, parts: list[Any]) -> tree.Schedule:
        name, *phases = _nodes(parts)
        return tree.Schedule(name, tuple(phases), "", _span(parts))

    def assumes(self, parts: list[Any]) -> tree.Assumes:
        return tree.Assumes(parts[1], _following(parts, "if"), _span(parts))

    def test(self, parts: list[Any]) -> tree.Test:
        title = _first(parts, tree.Literal)
        return tree.Test(
            title and title.value,
            _following(parts, "(", ()),
            _following(parts, "for_runtime") is not None,
            _following(parts, "with", ()),
            _following(parts, "without", ()),
            _following(parts, ":"),
            _following(parts, "=>"),
            _span(parts),
        )

    def mlir(self, parts: list[Any]) -> tree.Mlir:
        lines = textwrap.dedent(parts[0][3:-3]).split("\n")
        text = "\n".join(line.rstrip() for line in lines).strip("\n")
        return tree.Mlir(text, _span(parts))

    def string(self, parts: list[Any]) -> tree.Literal:
        text = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), parts[0][1:-1])
        return tree.Literal(text, _span(parts))

    def number(self, parts: list[Any]) -> tree.Literal:
        text = parts[0]
        if len(text) > _MAX_DIGITS or math.isinf(float(text)):
            raise BuildError(_span(parts), "this number is too large")
        return tree.Literal(int(text) if text.isdigit() else float(text), _span(parts))

    def boolean(self, parts: list[Any]) -> tree.Literal:
        return tree.Literal(parts[0] == "true", _span(parts))

    def parenthesized(self, parts: list[Any]) -> Any:
        return parts[1]._replace(span=_span(parts))

    def round_list(self, parts: list[Any]) -> tree.Items:
        return self.square_list(parts)._replace(round=True)

    def square_list(self, parts: list[Any]) -> tree.Items:
        return tree.Items(tuple(tree.children(tuple(_nodes(parts)))), False, _span(parts))

    def comprehension(self, parts: list[Any]) -> tree.Comprehension:
        loops = tuple(part for part in parts if isinstance(part, tree.Loop))
        return tree.Comprehension(parts[0], loops, _following(parts, "if"), _span(parts))

    def call(self, parts: list[Any]) -> tree.Call:
        args = (parts[2],) if isinstance(parts[2], tree.Comprehension) else parts[2]
        return tree.Call(parts[0], args, _first(parts, tree.Attributes), None, _span(parts))

    def with_result(self, parts: list[Any]) -> tree.Call:
        call, _, result = parts
        if not isinstance(call, tree.Call) or call.result is not None:
            hint = "a rule's sides are separated by `=>`"
            raise BuildError(_span(parts[1:2]), "only an op can be followed by `-> type`", hint)
        return call._replace(result=result, span=_span(parts))

    def attributes(self, parts: list[Any]) -> tree.Attributes:
        entries = tuple(part for part in parts if isinstance(part, tree.Attribute))
        return tree.Attributes(entries, _first(parts, tree.Name), _span(parts))

    def attribute(self, parts: list[Any]) -> tree.Attribute:
        return tree.Attribute(parts[0], _following(parts, "=", parts[0]), _span(parts))

    def rest(self, parts: list[Any]) -> Any:
        return _first(parts, tree.Name) or tree.Name("_", _span(parts))

    def slice(self, parts: list[Any]) -> tree.Slice:
        start, stop = (_following(parts, mark) for mark in "[:")
        start, stop = (None if isinstance(bound, Token) else bound for bound in (start, stop))
        return tree.Slice(parts[0], start, stop, _span(parts))

    def compare(self, parts: list[Any]) -> tree.Comparison:
        words = " ".join(part if isinstance(part, Token) else "," for part in parts)
        operators = tuple(word.strip() for word in words.split(",")[1:-1])
        return tree.Comparison(operators, tuple(_nodes(parts)), _span(parts))
