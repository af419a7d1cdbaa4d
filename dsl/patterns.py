"""What a pattern binds."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Literal, NamedTuple

from dsl import tree

Role = Literal["term", "const", "value", "rest", "island"]


class Binder(NamedTuple):
    """One occurrence of a name in a pattern."""

    name: tree.Name
    role: Role
    repeated: bool
    """Whether it stands under a `...` that repeats a pattern."""


def is_repetition(spread: tree.Spread, has_several_results: Callable[[tree.Name], bool]) -> bool:
    """Whether `p...` means many operands like `p`, rather than all the results of `p`."""
    value = unnamed(spread.value)
    return not (isinstance(value, tree.Call) and has_several_results(value.callee))


def unnamed(pattern: tree.Expr) -> tree.Expr:
    """`p` for `name @ p`."""
    return pattern.pattern if isinstance(pattern, tree.Named) else pattern


def binders(
    roots: Iterable[tree.Expr],
    fixed: Container[str],
    has_several_results: Callable[[tree.Name], bool],
) -> list[Binder]:
    """In the order of the text. Where a value is matched, names in `fixed` compare, not bind."""

    def in_value(node: tree.Expr, role: Role, repeated: bool) -> Iterator[Binder]:
        if isinstance(node, tree.Name) and not node.is_op and node.id not in fixed:
            yield Binder(node, role, repeated)
        elif is_unpacking(node):
            for item in tree.children(node):
                yield from in_value(item, "value", repeated)

    def in_term(node: tree.Expr, repeated: bool) -> Iterator[Binder]:
        match node:
            case tree.Name() if not node.is_op:
                yield Binder(node, "term", repeated)
            case tree.Named(name, pattern):
                yield Binder(name, "term", repeated)
                yield from in_term(pattern, repeated)
            case tree.Prefixed(keyword, value):
                roles: dict[str, Role] = {"const": "const", "splat": "value", "island": "island"}
                yield from in_value(value, roles[keyword], repeated)
            case tree.Spread(value):
                yield from in_term(value, repeated or is_repetition(node, has_several_results))
            case tree.Index(value, position):
                yield from in_term(value, repeated)
                yield from in_value(position, "value", repeated)
            case tree.After(effect, write):
                yield from in_term(effect, repeated)
                yield from in_term(write, repeated)
            case tree.Call(_, args, attributes, result):
                for arg in args:
                    yield from in_term(arg, repeated)
                for entry in attributes.entries if attributes else ():
                    yield from in_value(entry.value, "value", repeated)
                if attributes and attributes.rest:
                    yield Binder(attributes.rest, "rest", repeated)
                if result:
                    yield from in_value(result, "value", repeated)

    return [found for root in roots for found in in_term(root, False) if found.name.id != "_"]


def is_unpacking(node: tree.Expr) -> bool:
    """Whether a list in a pattern is matched item by item."""
    return isinstance(node, tree.Items) and not any(isinstance(i, tree.Spread) for i in node.items)


def list_names(found: Iterable[Binder]) -> frozenset[str]:
    """The names that have a value for each repetition: those that never occur outside one."""
    found = list(found)
    return frozenset(b.name.id for b in found) - {b.name.id for b in found if not b.repeated}


def directions(rule: tree.Rule) -> list[tuple[tuple[tree.Expr, ...], tuple[tree.Expr, ...]]]:
    """The pattern and the replacement, for each way in which a rule rewrites."""
    return [(rule.left, rule.right)] + [(rule.right, rule.left)] * rule.both_ways


def is_island(pattern: tree.Expr) -> bool:
    return isinstance(pattern, tree.Prefixed) and pattern.keyword == "island"


def is_cross(pattern: tree.Expr) -> bool:
    return isinstance(pattern, tree.Call) and pattern.callee.id == "cross"


def callees(roots: Iterable[tree.Expr]) -> Iterator[tree.Name]:
    """The names of the ops in patterns. A pattern that is only an op's name is for a cost."""
    for root in roots:
        match root:
            case tree.Name() if root.is_op:
                yield root
            case tree.Call(callee, args):
                yield callee
                yield from callees(args)
            case tree.Named(_, inner) | tree.Spread(inner) | tree.Index(inner):
                yield from callees([inner])
            case tree.After(effect, write):
                yield from callees([effect, write])


def conjuncts(condition: tree.Expr) -> list[tree.Expr]:
    """The parts of `a and b and c`."""
    if isinstance(condition, tree.Binary) and condition.operator == "and":
        return conjuncts(condition.left) + conjuncts(condition.right)
    return [condition]
