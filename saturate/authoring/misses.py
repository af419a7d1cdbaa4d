"""How near a rule comes to matching at each op that could be its root, and what stops it."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from itertools import islice
from typing import Any, NamedTuple, Protocol

from dsl import tree
from dsl.diagnostics import plural
from saturate.authoring.tables import Attempt, Goal, Row, Tables, slots_of
from saturate.ir.core import Op
from saturate.ops.definition import EffectKind, OpDef
from saturate.rewrite.expansion import Expansion, variant_of
from saturate.rewrite.query import (
    Atom,
    IsConstant,
    Program,
    Projection,
    Query,
    Recipe,
    Rejection,
    Signature,
)
from saturate.rewrite.recipes import STAGES
from saturate.rewrite.rule import Rule
from saturate.rewrite.ruleset import RuleSet

_MAX_ATTEMPTS = 200_000
"""Of one query. Several roots can match in quadratically many ways."""
_GUESSED_ARITIES = range(1, 5)
_EFFECTS = {EffectKind.PURE: "", EffectKind.READ: "read"}


class Miss(NamedTuple):
    reason: str
    """Empty if the rule does match."""
    span: tree.Span
    """In the rule's file."""
    op: Op | None
    nearness: tuple[int, int]

    @property
    def gist(self) -> str:
        """The reason without its particulars: equal for misses that are alike."""
        return re.sub(r" of line \d+|\n[\s\S]*", "", self.reason)


class Terms(Protocol):
    """A graph whose classes can be put into words."""

    def tables(self) -> Tables: ...

    def describe(self, term: int) -> str: ...


def misses(
    rule: Rule, ruleset: RuleSet, graph: Terms, program: Program | None = None
) -> list[Miss]:
    """The nearest at each root, and the nearest of those first."""
    tables = graph.tables()

    def decide(query: Query, attempt: Attempt, in_detail: bool) -> Recipe | Rejection:
        terms = [tables.infos[term] for term in attempt.slots(query)]
        return ruleset.apply(query, attempt.heads(query), terms, program, in_detail)

    def nearness(query: Query, attempt: Attempt) -> tuple[int, int]:
        if attempt.stuck:
            return 0, len(attempt.rows)
        outcome = decide(query, attempt, in_detail=False)
        if isinstance(outcome, Recipe):
            return 1 + len(STAGES), 0
        return 1 + STAGES.index(outcome.kind), outcome.line

    def explain(query: Query, attempt: Attempt) -> tuple[str, tree.Span]:
        if attempt.stuck:
            return _Stuck(rule, query, attempt, graph).explain(attempt.stuck)
        outcome = decide(query, attempt, in_detail=True)
        return ("", (0, 0)) if isinstance(outcome, Recipe) else (outcome.reason, outcome.span)

    best: dict[object, tuple[tuple[int, int], Query, Attempt]] = {}
    for query in _queries(rule, ruleset, tables):
        for attempt in islice(tables.attempts(query), _MAX_ATTEMPTS):
            root, near = attempt.root.origin or attempt.root, nearness(query, attempt)
            if root not in best or near > best[root][0]:
                best[root] = near, query, attempt
    found = [Miss(*explain(q, a), a.root.origin, near) for near, q, a in best.values()]
    found += _unfit_roots(rule, ruleset, tables, best.keys())
    return sorted(found, key=lambda miss: miss.nearness, reverse=True)


def root_ops(rule: Rule) -> list[str]:
    return list(dict.fromkeys(op for each in rule.alternatives for op in each.ops[:1]))


def _queries(rule: Rule, ruleset: RuleSet, tables: Tables) -> list[Query]:
    """Also for the ops below the root that the program lacks, so that attempts get that far."""
    present: dict[str, tuple[Signature, ...]] = {}
    for name in {op for each in rule.alternatives for op in each.ops}:
        op = ruleset.ops.lookup(name)
        found = sorted(each for each in tables.signatures if each.op == name)
        present[name] = tuple(dict.fromkeys([*found, *(_guessed(op) if op else ())]))
    return Expansion(rule, ruleset.ops, prunes=False).queries(present)


def _guessed(op: OpDef) -> Iterator[Signature]:
    operands, results = (
        [len(args) + n - 1 for n in _GUESSED_ARITIES]
        if any(a.variadic for a in args)
        else [len(args)]
        for args in (op.inputs, op.outputs)
    )
    effect: Any = _EFFECTS.get(op.effect, "write")
    return (Signature(op.name, m, n, effect) for m in operands for n in results)


def _unfit_roots(
    rule: Rule, ruleset: RuleSet, tables: Tables, tried: Container[object]
) -> Iterator[Miss]:
    """The ops that have the root's name and do not fit any query."""
    for signature in sorted(each for each in tables.signatures if each.op in root_ops(rule)):
        op = ruleset.ops.lookup(signature.op)
        counts = (
            f"{plural(signature.operands, 'operand')} and {plural(signature.results, 'result')}"
        )
        reason = f"the pattern does not fit a {signature.op} with {counts}"
        if signature.effect and op and op.effect is EffectKind.PURE:
            reason = f"this {signature.op} reads a ref, so it has an effect and must stay"
        for row in tables.ops(signature):
            if (row.origin or row) not in tried:
                yield Miss(reason, rule.tree.left[0].span, row.origin, (0, 0))


class _Stuck:
    """Puts the goal at which an attempt ended into the words of the rule."""

    def __init__(self, rule: Rule, query: Query, attempt: Attempt, graph: Terms) -> None:
        self.reading = variant_of(query).readings[0]
        self.file, self.query, self.classes = rule.unit.file, query, attempt.classes
        self.graph = graph

    def explain(self, goal: Goal) -> tuple[str, tree.Span]:
        span = self._span(goal)
        wanted = f"`{self.file.excerpt(span)}`"
        if goal.slot not in self.classes:
            return f"no op that uses the same values matches {wanted}", span
        for row in self.graph.tables().candidates(goal, self.classes):
            if clash := self._clash(goal, row):
                return clash
        found = self.graph.describe(self.classes[goal.slot])
        if isinstance(goal, IsConstant):
            return f"{wanted} needs a constant, and finds {found}", span
        if any(atom.token == goal.slot for atom in self.query.atoms):
            return f"it must come directly after {wanted}, and comes after {found}", span
        return f"{wanted} does not match {found}", span

    def _span(self, goal: Goal) -> tree.Span:
        if isinstance(goal, Projection):
            goal = next(atom for atom in self.query.atoms if atom.slot == goal.of)
        if isinstance(goal, Atom):
            wanted: tuple[type, int] = tree.Call, self.query.atoms.index(goal)
        else:
            wanted = tree.Prefixed, goal.slot
        return next(s.node.span for s in self.reading.sites if (type(s.node), s.at) == wanted)

    def _clash(self, goal: Goal, row: Row) -> tuple[str, tree.Span] | None:
        """For an op of the right kind, the name that would have two values."""
        classes = dict(self.classes)
        for slot, term in zip(slots_of(goal), row.columns):
            sites = (site for site in self.reading.sites if site.at == slot)
            nodes = [
                site.node for site in sites if isinstance(site.node, tree.Name | tree.Prefixed)
            ]
            if classes.setdefault(slot, term) != term and nodes:
                both = " and ".join(map(self.graph.describe, (classes[slot], term)))
                return f"`{self.file.excerpt(nodes[-1].span)}` would be both {both}", nodes[-1].span
        return None
