"""Documents for expressions. They are built in the order of the text, as comments require."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from dsl import tree
from dsl.formatter.comments import Comments
from dsl.formatter.layout import SOFT, SPACE, Break, Doc, Group, Indented

# How tightly each form binds, as in the grammar.
_AFTER, _NAMED, _CHOICE, _OR, _AND, _NOT, _COMPARE, _PREFIX, _SUM, _PRODUCT, _SIGN = range(11)
_TYPED, _ATOM = 11, 12
_BINARY = {"or": _OR, "and": _AND} | dict.fromkeys("+-", _SUM) | dict.fromkeys("*/%", _PRODUCT)
_LEVELS: dict[type, int] = {
    tree.After: _AFTER,
    tree.Named: _NAMED,
    tree.Conditional: _CHOICE,
    tree.Comparison: _COMPARE,
    tree.Prefixed: _PREFIX,
}
_ESCAPES = str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"})
_SIMPLE = (tree.Literal, tree.Name, tree.Items, tree.Unary, tree.Attribute)
"""A list of only these fills its lines, rather than taking one for each item."""

_Show = Callable[[Any], Doc]


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def target(node: tree.Expr, is_outermost: bool = True) -> str:
    if not isinstance(node, tree.Items):
        return str(node[0])
    inner = ", ".join(target(item, is_outermost=False) for item in node.items)
    if not node.round:
        return f"[{inner}]"
    is_bare = is_outermost and node.span[0] == node.items[0].span[0]
    return inner if is_bare else f"({inner})"


def _level(node: tree.Expr) -> int:
    match node:
        case tree.Binary(operator):
            return _BINARY[operator]
        case tree.Unary(operator):
            return _NOT if operator == "not" else _SIGN
        case tree.Call() if node.result:
            return _TYPED
    return _LEVELS.get(type(node), _ATOM)


def _chain(node: tree.Expr) -> list[tuple[str, tree.Expr, int]]:
    """The operands of a run of operators, each with the word before it and its least level."""
    match node:
        case tree.Binary(operator, left, right):
            level = _BINARY[operator]
            inner = _NOT if operator == "or" else level + 1  # `and` in `or` is parenthesized
            start = _chain(left) if _level(left) == level else [("", left, inner)]
            return [*start, (operator, right, inner)]
        case tree.Comparison(operators, operands):
            return [(word, each, _PREFIX) for word, each in zip(("", *operators), operands)]
        case tree.Conditional(then, condition, otherwise):
            goes_on = isinstance(otherwise, tree.Conditional)
            (_, first, _), *rest = _chain(otherwise) if goes_on else [("", otherwise, _OR)]
            return [("", then, _OR), ("if", condition, _OR), ("else", first, _OR), *rest]
        case tree.After(effect, write):
            return [("", effect, _NAMED), ("after", write, _AFTER)]
    raise AssertionError(node)


class Expressions:
    def __init__(self, file: tree.File) -> None:
        self.file, self.comments = file, Comments(file)

    def line(self, kind: Break, node: Any) -> list[Doc]:
        """A break before a node, after the comments that precede it."""
        return self.comments.at_break(kind, node.span[0])

    def expression(self, node: tree.Expr, at_least: int = _AFTER, is_first: bool = False) -> Doc:
        """In parentheses unless it binds `at_least` so tightly. `is_first` on its line or not."""
        if _level(node) < at_least:
            return ["(", self.expression(node), ")"]
        match node:
            case tree.Literal(str() as text):
                return quoted(text)
            case tree.Literal(value):
                written = self.file.text[node.span[0] : node.span[1]]
                return written if "(" not in written else str(value).lower()
            case tree.Name(text) | tree.TypeLiteral(text):
                return text
            case tree.Items([only], True):
                return ["(", self.expression(only), ",)"]
            case tree.Items(items, is_round):
                return self.enclosed("()" if is_round else "[]", items, self.expression)
            case tree.Comprehension():
                return self._comprehension("[]", node)
            case tree.Call():
                return self._call(node)
            case tree.Index(value, position):
                return [self.expression(value, _ATOM), "[", self.expression(position), "]"]
            case tree.Slice(value, start, stop):
                whole = self.expression(value, _ATOM)
                first, last = (self.expression(bound) if bound else "" for bound in (start, stop))
                return [whole, "[", first, ":", last, "]"]
            case tree.Unary(operator, operand):
                return [operator, " " * (operator == "not"), self.expression(operand, _level(node))]
            case tree.Prefixed(keyword, value):
                return [f"{keyword} ", self.expression(value, _SUM)]
            case tree.Spread(value):
                return [self.expression(value), "..."]
            case tree.Named(name, pattern):
                return [f"{name.id} @ ", self.expression(pattern, _CHOICE)]
        return self._operators(node, is_first)

    def loop(self, loop: tree.Loop) -> Doc:
        return [f"for {target(loop.target)} in ", self.expression(loop.source, _OR)]

    def attributes(self, node: tree.Attributes | None) -> Doc:
        if node is None:
            return ""
        entries = [*node.entries, *filter(None, [node.rest])]
        return [" ", self.enclosed("{}", entries, self._attribute)]

    def separated(self, nodes: Sequence[Any], show: _Show) -> Doc:
        fills = all(isinstance(node, _SIMPLE) for node in tree.walk(tuple(nodes)))
        parts = [show(nodes[0]), "," * (len(nodes) > 1)]
        for count, node in enumerate(nodes[1:], 2):
            comments, space = self.line(SPACE, node)
            item = [space, show(node), "," * (count < len(nodes))]
            parts += (comments, Group(item) if fills else item)
        return Group(parts)

    def enclosed(self, brackets: str, nodes: Sequence[Any], show: _Show) -> Doc:
        """On one line; or else on one line between the brackets; or else on several."""
        if not nodes:
            return brackets
        inner = [self.line(SOFT, nodes[0]), self.separated(nodes, show)]
        return Group([brackets[0], Indented(inner), SOFT, brackets[1]])

    def _operators(self, node: tree.Expr, is_first: bool) -> Doc:
        (_, first, level), *links = _chain(node)
        head = self.expression(first, level)
        tail: list[Doc] = []
        for word, operand, level in links:
            comments, space = self.line(SPACE, operand)
            link = [space, f"{word} ", self.expression(operand, level)]
            tail += (comments, Group(link) if word == "if" else link)
        return Group([head, tail if is_first else Indented(tail)])

    def _comprehension(self, brackets: str, node: tree.Comprehension) -> Doc:
        parts = [self.line(SOFT, node.element), self.expression(node.element)]
        parts += ([self.line(SPACE, loop), self.loop(loop)] for loop in node.loops)
        if node.condition:
            parts += (self.line(SPACE, node.condition), "if ")
            parts.append(self.expression(node.condition, _OR))
        return Group([brackets[0], Indented(parts), SOFT, brackets[1]])

    def _call(self, call: tree.Call) -> Doc:
        match call.args:
            case [tree.Comprehension() as only]:
                args = self._comprehension("()", only)
            case _:
                args = self.enclosed("()", call.args, self.expression)
        attributes = self.attributes(call.attributes)
        result: Doc = [" -> ", self.expression(call.result, _ATOM)] if call.result else ""
        return [call.callee.id, args, attributes, result]

    def _attribute(self, entry: tree.Attribute | tree.Name) -> Doc:
        if isinstance(entry, tree.Name):
            return ".." + entry.id * (entry.id != "_")
        if entry.value == entry.name:
            return entry.name.id
        return [f"{entry.name.id} = ", self.expression(entry.value)]
