"""A rule as the library holds it. Its tree is unpacked only if the program has its ops."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from dsl import patterns, tree
from saturate.rewrite.builtins.registry import BUILTINS
from saturate.rewrite.evaluator import Env, Evaluator
from saturate.rewrite.values import OpName

if TYPE_CHECKING:
    from saturate.rewrite.units import Unit

FAST_MATH = ("no_nan", "no_inf", "no_signed_zero", "rounding")
ASSUMPTIONS = (*FAST_MATH, "no_gradients", "no_failures")

Matching = tree.Rule | tree.Analysis | tree.Cost | tree.Avoid
"""The declarations that have patterns."""


def expand_assumptions(names: Sequence[str]) -> frozenset[str]:
    return frozenset(each for n in names for each in (FAST_MATH if n == "fast_math" else (n,)))


def assume_flags(missing: frozenset[str]) -> str:
    names = missing - {*FAST_MATH} | {"fast_math"} if missing >= {*FAST_MATH} else missing
    return " ".join(f"--assume {name}" for name in sorted(names))


class Alternative(NamedTuple):
    """One direction of a rule, or one case of an analysis, for one member of its families."""

    left: tuple[tree.Expr, ...]
    right: tuple[tree.Expr, ...]
    """For a cost or the case of an analysis, its value if it has one. Empty for `avoid`."""
    clauses: tuple[tree.Clause, ...]
    family: Env
    ops: tuple[str, ...]
    """Those that its pattern names."""


class Summary(NamedTuple):
    """What can be asked of a rule without its tree."""

    name: str
    line: int
    doc: str
    needs: frozenset[frozenset[str]]
    """It can match only if the program has all the ops in one of these sets."""
    assumptions: frozenset[str]
    """Those that it needs whatever it matches."""
    mentions: frozenset[str]
    """The definitions and analyses that it names."""
    island_words: tuple[str, ...] | None
    """For a place rule, the strings and the names of functions in it and in what it calls."""
    restructures: bool
    """Whether its right side is a change that is made between rounds."""
    defines: str
    """The op whose definition it is, if any."""
    packed: bytes


class Rule:
    """A rule, an analysis, a cost or a pattern to avoid."""

    def __init__(self, summary: Summary, unit: Unit) -> None:
        self.summary, self.unit = summary, unit
        self.name, self.line, self.doc = summary.name, summary.line, summary.doc
        self.path = unit.file.path

    @cached_property
    def _unpacked(self) -> tuple[Any, list[Alternative]]:
        return pickle.loads(self.summary.packed)  # type: ignore[no-any-return]

    @property
    def tree(self) -> Any:
        """Its declaration."""
        return self._unpacked[0]

    @property
    def alternatives(self) -> list[Alternative]:
        return self._unpacked[1]

    @property
    def own_mark(self) -> str:
        """On the ops that a rule with several roots has made."""
        return f"made by {self.name}"

    @property
    def is_place_rule(self) -> bool:
        return self.summary.island_words is not None


def summarize(declaration: Matching, unit: Unit) -> Summary:
    """For a declaration that has been checked."""
    alternatives = list(_alternatives(declaration, unit))
    parts = [(each.left, each.right, each.clauses) for each in alternatives]
    nodes = list(tree.walk(tuple(dict.fromkeys(parts))))
    is_rule = isinstance(declaration, tree.Rule)
    assumed = [n for n in nodes if is_rule and isinstance(n, tree.Assumes) and not n.condition]
    mentions = frozenset(n.id for n in nodes if isinstance(n, tree.Name) and n.id in unit.scope)
    is_place_rule = any(patterns.is_island(each.left[0]) for each in alternatives)
    ops = (each for each in unit.file.declarations if isinstance(each, tree.OpDeclaration))
    defines = next((op.name.id for op in ops if op.span == declaration.span), "")
    return Summary(
        declaration.name.id if isinstance(declaration, tree.Rule | tree.Analysis) else "",
        unit.file.line(declaration.span),
        declaration.doc,
        frozenset(frozenset(each.ops) for each in alternatives),
        expand_assumptions([name.id for clause in assumed for name in clause.names if not defines]),
        mentions,
        _words(nodes, mentions, unit) if is_place_rule else None,
        any(isinstance(n, tree.Call) and _changes(n.callee.id, unit) for n in nodes),
        defines,
        pickle.dumps((declaration, alternatives)),
    )


def _changes(name: str, unit: Unit) -> bool:
    return name not in unit.scope and name in BUILTINS and BUILTINS[name].result == "change"


def _words(nodes: list[Any], mentions: frozenset[str], unit: Unit) -> tuple[str, ...]:
    """Any string may be given to `attribute`. A call is written as `name()`."""
    reached = [node for each in unit.reachable(mentions) for node in tree.walk(each.declaration)]
    literals = (node.value for node in nodes + reached if isinstance(node, tree.Literal))
    calls = {f"{node.callee.id}()" for node in nodes + reached if isinstance(node, tree.Call)}
    return tuple(sorted({value for value in literals if isinstance(value, str)} | calls))


def _alternatives(declaration: Matching, unit: Unit) -> Iterator[Alternative]:
    forms: list[tuple[Any, Any, tree.Rule | tree.Case | tree.Cost | tree.Avoid]]
    if isinstance(declaration, tree.Rule):
        forms = [(left, right, declaration) for left, right in patterns.directions(declaration)]
    elif isinstance(declaration, tree.Analysis):
        forms = [
            ((case.pattern,), (case.value,) if case.value else (), case)
            for case in declaration.cases
        ]
    elif isinstance(declaration, tree.Avoid):
        forms = [((declaration.pattern,), (), declaration)]
    else:
        forms = [((declaration.pattern,), (declaration.value,), declaration)]
    for left, right, owner in forms:
        if patterns.is_cross(left[0]):
            continue  # the e-graph has this law built in
        for family in Evaluator(unit, unit.ops).iterate(owner.families, {}):
            named = (op_name(callee, family, unit) for callee in patterns.callees(left))
            ops = tuple(dict.fromkeys(filter(None, named)))
            yield Alternative(left, right, owner.clauses, family, ops)


def op_name(callee: tree.Name, family: Env, unit: Unit) -> str | None:
    """The op that a name in a pattern stands for."""
    if callee.is_op:
        return callee.id
    value = Evaluator(unit, unit.ops).value_or_unknown(callee, family)
    return str(value) if isinstance(value, OpName) else None
