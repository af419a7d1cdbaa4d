"""What a pattern binds."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Literal, NamedTuple

from dsl import tree

Role = Literal["term", "const", "value", "rest", "island"]

_ON_LISTS = ("len", "zip", "enumerate", "reversed")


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


def lists_of_roots(rule: tree.Rule) -> frozenset[str] | None:
    """For `op(x, ys)...`, the names that the rule uses as lists. The roots share the others."""
    (root, *others), used = rule.left, list(tree.walk((rule.right, rule.clauses)))
    if others or rule.both_ways or not isinstance(root, tree.Spread):
        return None
    if not isinstance(unnamed(root.value), tree.Call | tree.Index):
        return None
    spread = [node.value for node in used if isinstance(node, tree.Spread)]
    spread += [root.value.name] if isinstance(root.value, tree.Named) else []
    listed = [node[0] for node in used if isinstance(node, tree.Index | tree.Slice)]
    listed += (node.source for node in used if isinstance(node, tree.Loop))
    calls = (node for node in used if isinstance(node, tree.Call) and node.callee.id in _ON_LISTS)
    listed += (arg for call in calls for arg in call.args)

    def is_among(name: str, nodes: Iterable[tree.Expr]) -> bool:
        return any(isinstance(node, tree.Name) and node.id == name for node in nodes)

    return frozenset(
        name.id
        for name, role, _ in binders([root.value], (), bool)
        if is_among(name.id, spread) or (role == "term" and is_among(name.id, listed))
    )


def directions(rule: tree.Rule) -> list[tuple[tuple[tree.Expr, ...], tuple[tree.Expr, ...]]]:
    """The pattern and the replacement, for each way in which a rule rewrites."""
    return [(rule.left, rule.right)] + [(rule.right, rule.left)] * rule.both_ways


def rules_in(file: tree.File) -> Iterator[tree.Rule]:
    """Those that it spells out, and one for each op that it defines."""
    for each in file.declarations:
        if isinstance(each, tree.Rule):
            yield each
        elif isinstance(each, tree.OpDeclaration) and each.body:
            yield defining_rule(each)


def defining_rule(op: tree.OpDeclaration) -> tree.Rule:
    """`decompose_my_leaky_relu` for `my.LeakyRelu`, and `decompose_relu` for `tf.Relu`."""
    words = re.sub(
        r"(?<=[a-z])(?=[A-Z])|(?<=\w)(?=[A-Z][a-z])", "_", op.name.id.removeprefix("tf.")
    )
    name = re.sub(r"[._]+", "_", f"decompose_{words.lower()}")
    braces = op.attributes
    if braces:
        braces = braces._replace(entries=tuple(e._replace(value=e.name) for e in braces.entries))
    span = op.name.span[0], braces.span[1] if braces else _end_of_operands(op)
    left = (tree.Call(op.name, op.operands, braces, None, span),)
    sides = left, False, op.body
    return tree.Rule(op.name._replace(id=name), (), *sides, op.clauses, op.tests, op.doc, op.span)


def _end_of_operands(op: tree.OpDeclaration) -> int:
    return op.operands[-1].span[1] + 1 if op.operands else op.name.span[1] + 2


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
