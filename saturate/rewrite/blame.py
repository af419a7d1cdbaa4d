"""Says more about a guard that failed: the part of it that is to blame, and the values there."""

from __future__ import annotations

from dsl import tree
from saturate.rewrite.evaluator import Env, Evaluator
from saturate.rewrite.query import IslandInfo
from saturate.rewrite.values import show


def details(evaluator: Evaluator, guard: tree.Expr, env: Env) -> list[str]:
    caller, found = evaluator.unit, []
    try:
        part, env = _innermost(evaluator, guard, env)
        file = evaluator.unit.file
        if part is not guard:
            found.append(f"it fails at `{file.excerpt(part.span)}`")
        compared = part.operands if isinstance(part, tree.Comparison) else ()
        names = (n for n in tree.walk(part) if isinstance(n, tree.Name) and n.id in env)
        shown: list[tree.Expr] = [each for each in compared if isinstance(each, tree.Call)]
        shown += names
        for node in shown:
            if not isinstance(value := evaluator.value_or_unknown(node, env), IslandInfo):
                found.append(f"`{file.excerpt(node.span)}` is {show(value)}")
    finally:
        evaluator.unit = caller
    return list(dict.fromkeys(found))


def _innermost(evaluator: Evaluator, node: tree.Expr, env: Env) -> tuple[tree.Expr, Env]:
    """Goes into definitions and conjunctions, and leaves `evaluator` in the file where it ends."""
    match node:
        case tree.Binary("and", left, right):
            holds = evaluator.value_or_unknown(left, env) is True
            return _innermost(evaluator, right if holds else left, env)
        case tree.Call(tree.Name(name), args) if name in evaluator.unit.scope:
            definition, unit = evaluator.unit.scope[name]
            if isinstance(definition, tree.Definition) and definition.parameters is not None:
                inner = dict(zip((p.id for p in definition.parameters), evaluator.items(args, env)))
                evaluator.unit = unit
                return _innermost(evaluator, definition.body, inner)
    return node, env
