"""The syntax tree of a rule file.

Patterns, replacements and guards share one family of expressions; the checker says which forms
may stand where. Nodes are named tuples because they are loaded from a cache on every run.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self, dataclass_transform

if TYPE_CHECKING:  # mypy takes minutes to compare tuples that contain each other

    @dataclass_transform(frozen_default=True)
    class Record(tuple[Any, ...]):
        def _replace(self, **fields: object) -> Self: ...

else:
    Record = NamedTuple

Span = tuple[int, int]
"""Offsets of a node's first character and of the one after its last."""


class Literal(Record):
    value: bool | int | float | str
    span: Span


class Name(Record):
    """A variable, a definition, a dtype, `_`, or (with a dot in it) an op."""

    id: str
    span: Span

    @property
    def is_op(self) -> bool:
        return "." in self.id


class TypeLiteral(Record):
    """`tensor<2x?xf32>`"""

    text: str
    span: Span


class Items(Record):
    """`[a, b]`, or the same list as `(a, b)`."""

    items: tuple[Expr, ...]
    round: bool
    span: Span


class Loop(Record):
    """`for target in source`, in a comprehension or as a rule's family."""

    target: Target
    source: Expr
    span: Span


class Comprehension(Record):
    """`[element for ... if condition]`"""

    element: Expr
    loops: tuple[Loop, ...]
    condition: Expr | None
    span: Span


class Attribute(Record):
    """`name = value`. For the shorthand `{axis}`, the value is the variable of that name."""

    name: Name
    value: Expr
    span: Span


class Attributes(Record):
    """`{entries, ..rest}`. For a bare `..`, `rest` is `_`."""

    entries: tuple[Attribute, ...]
    rest: Name | None
    span: Span


class Call(Record):
    """`callee(args) {attributes} -> result`: an op, a builtin or a definition, applied."""

    callee: Name
    args: tuple[Expr, ...]
    attributes: Attributes | None
    result: Expr | None
    span: Span


class Index(Record):
    """`value[position]`: an item of a list, or a result of an op."""

    value: Expr
    position: Expr
    span: Span


class Slice(Record):
    value: Expr
    start: Expr | None
    stop: Expr | None
    span: Span


class Unary(Record):
    """`-x` or `not x`"""

    operator: str
    operand: Expr
    span: Span


class Binary(Record):
    """Arithmetic, `and` or `or`."""

    operator: str
    left: Expr
    right: Expr
    span: Span


class Comparison(Record):
    """`a < b <= c`; also `in` and `not in`."""

    operators: tuple[str, ...]
    operands: tuple[Expr, ...]
    span: Span


class Conditional(Record):
    then: Expr
    condition: Expr
    otherwise: Expr
    span: Span


class Prefixed(Record):
    """`const value`, `splat value` or `island value`."""

    keyword: str
    value: Expr
    span: Span


class Spread(Record):
    """`value...`"""

    value: Expr
    span: Span


class Named(Record):
    """`name @ pattern`"""

    name: Name
    pattern: Expr
    span: Span


class After(Record):
    """`effect after write`"""

    effect: Expr
    write: Expr
    span: Span


Expr = (
    Literal
    | Name
    | TypeLiteral
    | Items
    | Comprehension
    | Call
    | Index
    | Slice
    | Unary
    | Binary
    | Comparison
    | Conditional
    | Prefixed
    | Spread
    | Named
    | After
)
Target = Name | Items
"""What `let` and `for` bind: a name, or a list of targets to unpack into."""


class Where(Record):
    condition: Expr
    span: Span


class Let(Record):
    target: Target
    value: Expr
    span: Span


class Assumes(Record):
    names: tuple[Name, ...]
    condition: Expr | None
    span: Span


class EffectChange(Record):
    """`drops ops` or `duplicates ops`."""

    keyword: str
    ops: tuple[Name, ...]
    span: Span


Clause = Where | Let | Assumes | EffectChange


class Parameter(Record):
    name: Name
    type: TypeLiteral
    span: Span


class Mlir(Record):
    """A program between triple quotes, without its common indentation."""

    text: str
    span: Span


class Test(Record):
    """`test "title" (parameters) for_runtime with rules without assumptions: before => after`"""

    title: str | None
    parameters: tuple[Parameter, ...]
    for_runtime: bool
    with_rules: tuple[Name, ...]
    without: tuple[Name, ...]
    before: tuple[Expr, ...] | Mlir
    after: tuple[Expr, ...] | Mlir | None
    """None for `stays`: the rule must not fire."""
    span: Span


class Rule(Record):
    name: Name
    families: tuple[Loop, ...]
    left: tuple[Expr, ...]
    both_ways: bool
    right: tuple[Expr, ...]
    clauses: tuple[Clause, ...]
    tests: tuple[Test, ...]
    doc: str
    span: Span


class Definition(Record):
    """`def name(parameters) = body`, or a constant if `parameters` is None."""

    name: Name
    parameters: tuple[Name, ...] | None
    body: Expr
    doc: str
    span: Span


class Case(Record):
    pattern: Expr
    families: tuple[Loop, ...]
    value: Expr | None
    clauses: tuple[Clause, ...]
    span: Span


class Analysis(Record):
    """A property that holds of every term that matches one of its cases."""

    name: Name
    join: Name | None
    """If cases give values, the function that makes one of two."""
    cases: tuple[Case, ...]
    doc: str
    span: Span


class OpDeclaration(Record):
    """`op name(operands) {attributes} -> results is traits = body`"""

    name: Name
    operands: tuple[Expr, ...]
    attributes: Attributes | None
    results: tuple[Expr, ...]
    """Empty if there is no arrow, which means the same as `-> _`."""
    traits: tuple[Name, ...]
    body: tuple[Expr, ...]
    """Empty unless it is defined as a composition of other ops."""
    clauses: tuple[Clause, ...]
    tests: tuple[Test, ...]
    doc: str
    span: Span


class Cost(Record):
    """`cost pattern = value`"""

    pattern: Expr
    families: tuple[Loop, ...]
    value: Expr
    clauses: tuple[Clause, ...]
    doc: str
    span: Span


class Avoid(Record):
    """`avoid pattern`"""

    pattern: Expr
    families: tuple[Loop, ...]
    clauses: tuple[Clause, ...]
    doc: str
    span: Span


class Import(Record):
    """`import "path"`, or `import name` for a shipped file."""

    source: Literal | Name
    doc: str
    span: Span


class SetDeclaration(Record):
    name: Name
    members: tuple[Name, ...]
    doc: str
    span: Span


class Schedule(Record):
    name: Name
    phases: tuple[tuple[Name, ...], ...]
    doc: str
    span: Span


Declaration = (
    Rule | Definition | Analysis | OpDeclaration | Cost | Avoid | Import | SetDeclaration | Schedule
)


class Comment(Record):
    text: str
    """With its slashes."""
    span: Span


class File(Record):
    path: str
    text: str
    declarations: tuple[Declaration, ...]
    comments: tuple[Comment, ...]
    doc: str
    """From the `//!` lines."""

    def line(self, span: Span) -> int:
        return self.text.count("\n", 0, span[0]) + 1

    def excerpt(self, span: Span) -> str:
        """The source of a node, on one line."""
        return " ".join(self.text[span[0] : span[1]].split())


def children(node: tuple[Any, ...]) -> Iterator[Any]:
    """The nodes directly inside a node or a tuple of nodes, in the order of their fields."""
    for field in node[:-1] if hasattr(node, "span") else node:
        if hasattr(field, "span"):
            yield field
        elif isinstance(field, tuple):
            yield from children(field)


def walk(node: tuple[Any, ...]) -> Iterator[Any]:
    """A node, or a tuple of nodes, and all that is inside."""
    if hasattr(node, "span"):
        yield node
    for child in children(node):
        yield from walk(child)


def structure(node: object) -> object:
    """A node without its positions, for comparing what two texts say."""
    if not isinstance(node, tuple):
        return repr(node)  # tells 1 from 1.0 and true
    fields = node[:-1] if hasattr(node, "span") else node
    return (type(node).__name__, *map(structure, fields))
