"""How near a rule comes to matching at each op that could be its root, and what stops it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from dsl import tree
from dsl.diagnostics import plural
from saturate.egraph.answers import with_positions
from saturate.egraph.groups import grouped
from saturate.egraph.search import Attempt, Goal, Search, children_of
from saturate.egraph.snapshot import Snapshot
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


Describe = Callable[[int], str]
"""Puts a class into words."""


def misses(
    rule: Rule, ruleset: RuleSet, egraph: Snapshot, describe: Describe, program: Program | None
) -> list[Miss]:
    """The nearest at each root, and the nearest of those first."""
    search = Search(egraph)

    def decide(attempt: Attempt, in_detail: bool) -> Recipe | Rejection:
        kinds, query = search.kinds(attempt), attempt.query
        terms = with_positions(query, kinds, [egraph.info[each] for each in attempt.slots])
        heads = [kind.head for kind in kinds if kind.head]
        return ruleset.apply(query, heads, terms, program, in_detail)

    def nearness(attempt: Attempt) -> tuple[int, int]:
        if attempt.stuck:
            return 0, len(attempt.nodes)
        outcome = decide(attempt, in_detail=False)
        if isinstance(outcome, Recipe):
            return 1 + len(STAGES), 0
        return 1 + STAGES.index(outcome.kind), outcome.line

    def explain(attempt: Attempt) -> tuple[str, tree.Span]:
        if attempt.stuck:
            return _Stuck(rule, attempt, egraph, search, describe).explain(attempt.stuck)
        outcome = decide(attempt, in_detail=True)
        return ("", (0, 0)) if isinstance(outcome, Recipe) else (outcome.reason, outcome.span)

    best: dict[object, tuple[tuple[int, int], Attempt]] = {}
    queries = all_queries(rule, ruleset, egraph.signatures())
    for query in queries:
        for attempt in islice(search.attempts(query), _MAX_ATTEMPTS):
            root, near = egraph.origin[attempt.root] or attempt.root, nearness(attempt)
            if root not in best or near > best[root][0]:
                best[root] = near, attempt
    repeated = (query for query in queries if query.repeats)
    for group in grouped(
        egraph, search, repeated, lambda each: type(decide(each, False)) is Recipe
    ):
        roots, near = variant_of(group.query).readings[0].roots, nearness(group)
        for node in (group.nodes[atom] for atom in group.query.atoms if atom.slot in roots):
            best[egraph.origin[node] or node] = near, group._replace(root=node)
    found = [Miss(*explain(each), egraph.origin[each.root], near) for near, each in best.values()]
    for signature, nodes in sorted(search.nodes.items()):
        unfit = (egraph.origin[n] for n in nodes if (egraph.origin[n] or n) not in best)
        for op in unfit if signature.op in root_ops(rule) else ():
            found.append(Miss(_unfit(signature, ruleset), rule.tree.left[0].span, op, (0, 0)))
    return sorted(found, key=lambda miss: miss.nearness, reverse=True)


def root_ops(rule: Rule) -> list[str]:
    return list(dict.fromkeys(op for each in rule.alternatives for op in each.ops[:1]))


def all_queries(rule: Rule, ruleset: RuleSet, signatures: Collection[Signature]) -> list[Query]:
    """Also for the ops below the root that the program lacks, so that attempts get that far."""
    present: dict[str, tuple[Signature, ...]] = {}
    for name in {op for each in rule.alternatives for op in each.ops}:
        op = ruleset.ops.lookup(name)
        found = sorted(each for each in signatures if each.op == name)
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


def _unfit(signature: Signature, ruleset: RuleSet) -> str:
    """For an op that has the root's name and does not fit any query."""
    op = ruleset.ops.lookup(signature.op)
    if signature.effect and op and op.effect is EffectKind.PURE:
        return f"this {signature.op} reads a ref, so it has an effect and must stay"
    counts = f"{plural(signature.operands, 'operand')} and {plural(signature.results, 'result')}"
    return f"the pattern does not fit a {signature.op} with {counts}"


class _Stuck:
    """Puts the goal at which an attempt ended into the words of the rule."""

    def __init__(
        self, rule: Rule, attempt: Attempt, egraph: Snapshot, search: Search, describe: Describe
    ) -> None:
        self.file, self.query, self.classes = rule.unit.file, attempt.query, attempt.classes
        self.reading = variant_of(self.query).readings[0]
        self.egraph, self.search, self.describe, self.root = egraph, search, describe, attempt.root

    def explain(self, goal: Goal) -> tuple[str, tree.Span]:
        span = self._span(goal)
        wanted = f"`{self.file.excerpt(span)}`"
        if goal.slot not in self.classes and goal.slot:
            return f"no op that uses the same values matches {wanted}", span
        for node in self.search.candidates(goal, self.classes) if self.classes else [self.root]:
            if clash := self._clash(goal, node):
                return clash
        found = self.describe(self.classes.get(goal.slot, self.root))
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

    def _clash(self, goal: Goal, node: int) -> tuple[str, tree.Span] | None:
        """For an op of the right kind, the name that would have two values."""
        classes = dict(self.classes)
        terms = map(self.egraph.find, (node, *self.egraph.children[node][1:]))
        for slot, term in zip((goal.slot, *children_of(goal)), terms):
            sites = (site for site in self.reading.sites if site.at == slot)
            nodes = [
                site.node for site in sites if isinstance(site.node, tree.Name | tree.Prefixed)
            ]
            if classes.setdefault(slot, term) != term and nodes:
                both = " and ".join(map(self.describe, (classes[slot], term)))
                return f"`{self.file.excerpt(nodes[-1].span)}` would be both {both}", nodes[-1].span
        return None
