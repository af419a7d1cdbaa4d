"""Runs the tests inside rules."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from typing import Any, NamedTuple

from dsl import tree
from dsl.diagnostics import Diagnostic
from saturate.authoring.misses import misses
from saturate.authoring.term_graph import TermGraph
from saturate.errors import SaturateError
from saturate.ir.core import Module
from saturate.ir.types import Type
from saturate.ops.facts import Fact
from saturate.rewrite.constants import constant_term, natural_dtype, to_constant
from saturate.rewrite.evaluator import Evaluator, Exhausted
from saturate.rewrite.library import Library, RuleSet
from saturate.rewrite.query import Recipe, TermInfo
from saturate.rewrite.recipes import Writer, as_replacement, retyped
from saturate.rewrite.rule import ASSUMPTIONS, Rule, expand_assumptions
from saturate.rewrite.units import members
from saturate.rewrite.values import Made, Results, Term, Unknown, known

_MAX_ITERATIONS = 12
_MAX_NODES = 2_000


class RuleTest(NamedTuple):
    rule: Rule
    test: tree.Test
    number: int

    @property
    def name(self) -> str:
        return f"{self.rule.name}[{self.test.title or self.number}]"

    @property
    def line(self) -> int:
        return self.rule.unit.file.line(self.test.span)

    def run(self) -> str | None:
        """None if it passes, or else a report."""
        try:
            ruleset = self.ruleset()
            run = _run_on_program if isinstance(self.test.before, tree.Mlir) else _run_on_terms
            run(self.rule, self.test, ruleset)
        except (_Failure, SaturateError) as failure:
            message, _, details = str(failure).partition("\n")
            file, start = self.rule.unit.file, self.test.span[0]
            where = Diagnostic(file.path, file.text, (start, start + 4), f"{self.name}: {message}")
            return "\n".join([str(where), *(f"  {line}" for line in details.splitlines())])
        return None

    def ruleset(self) -> RuleSet:
        library, units = Library(), self.rule.unit.closure
        others = [
            other
            for name in self.test.with_rules
            for other in members(name.id, units) or library.named(name.id)
        ]
        withheld = expand_assumptions([name.id for name in self.test.without])
        granted = frozenset(ASSUMPTIONS) - withheld
        rules = [self.rule, *(other for other in others if other.name != self.rule.name)]
        return RuleSet(rules, [*library.units, *units], granted).for_output(self.test.for_runtime)


class _Failure(Exception):
    """Its first line says what went wrong, and the others give details."""


def tests_in(rule: Rule) -> list[RuleTest]:
    return [RuleTest(rule, test, number) for number, test in enumerate(rule.tree.tests, 1)]


class _Side(NamedTuple):
    terms: list[Term]
    classes: list[int]
    state: int
    """The class of the state after it."""
    is_write: bool


def _run_on_terms(rule: Rule, test: Any, ruleset: RuleSet) -> None:
    if rule.is_place_rule:
        raise _Failure("a rule about islands needs a test written in MLIR")
    graph = TermGraph(ruleset.ops)
    facts = {each.name.id: Fact(Type(each.type.text)) for each in test.parameters}
    leaves = [graph.leaf(name, TermInfo(fact)) for name, fact in facts.items()]
    leaves.append(graph.leaf("nothing", TermInfo(None)))
    env = {name: Term(fact, slot) for slot, (name, fact) in enumerate(facts.items())}

    def add(nodes: Sequence[tree.Expr], what: str, olds: Sequence[Term] | None) -> _Side:
        try:
            return _add_side(
                graph, Evaluator(rule.unit, ruleset.ops).items(nodes, env), leaves, olds
            )
        except Unknown as unknown:
            raise _Failure(f"{what} is not well-formed: {unknown}") from None
        except (Exhausted, RecursionError):
            raise _Failure(f"{what} takes too many steps to build") from None

    before = add(test.before, "the test's input", None)
    rewrites = _saturate(graph, ruleset, rule)
    gave = "\n".join(
        f"it rewrote {graph.show(a)}\n        to {graph.show(b)}" for a, b in rewrites[:3]
    )
    if test.after is None:
        if rewrites:
            raise _Failure(f"the rule fired, and must not\n{gave}")
        return
    if not rewrites:
        raise _Failure(f"the rule did not fire\n{_why_not(rule, ruleset, graph)}")
    after = add(test.after, "the expected result", before.terms)
    pairs = [*zip(before.classes, after.classes)] + [(before.state, after.state)] * before.is_write
    if len(before.classes) != len(after.classes):
        raise _Failure(f"it expects {len(after.classes)} values for {len(before.classes)} results")
    if tree.structure(test.before) == tree.structure(test.after):
        raise _Failure("both sides of the test are the same; write `stays` if that is meant")
    for old, new in pairs:
        if graph.find(old) != graph.find(new):
            raise _Failure(f"the rule gave something else\n{gave}\n  expected {graph.show(new)}")


def _why_not(rule: Rule, ruleset: RuleSet, graph: TermGraph) -> str:
    for miss in misses(rule, ruleset, graph):
        if not miss.reason:
            return "it matches, but both sides are the same term"
        return f"line {rule.unit.file.line(miss.span)}: {miss.reason}"
    return "the test has no op that the root of the pattern matches"


def _add_side(
    graph: TermGraph, values: list[Any], leaves: list[int], olds: Sequence[Term] | None
) -> _Side:
    if olds is not None and len(values) == 1:
        values = [retyped(values[0], olds)]
    flat = [t for value in values for t in (value if isinstance(value, Results) else [value])]
    if olds is not None and len(olds) == len(flat):
        terms = list(map(as_replacement, flat, olds))
    else:
        terms = [
            t if isinstance(t, Term) else constant_term(to_constant(t, natural_dtype(t)))
            for t in map(known, flat)
        ]
    writer = Writer(len(leaves), token=len(leaves) - 1)
    slots = list(map(writer.slot, terms))
    made = [v.source for v in values if isinstance(getattr(v, "source", None), Made)]
    for op in made:
        writer.op(op)
    classes = graph.extend(writer.steps, leaves)
    is_write = any(op.signature.effect == "write" for op in made)
    return _Side(terms, [classes[slot] for slot in slots], classes[writer.token or 0], is_write)


def _saturate(graph: TermGraph, ruleset: RuleSet, tested: Rule) -> list[tuple[int, int]]:
    """The terms that the tested rule rewrote, each with its replacement."""
    rewrites: list[tuple[int, int]] = []
    for _ in range(_MAX_ITERATIONS):
        version = graph.version
        found = [(q, each) for q in ruleset.queries(graph.signatures) for each in graph.matches(q)]
        for query, (heads, classes) in found[:_MAX_NODES]:
            outcome = ruleset.apply(query, heads, tuple(map(graph.info, classes)))
            is_tested = query.rule == tested.name
            if isinstance(outcome, Recipe):
                if outcome.restructure and is_tested:
                    raise _Failure("a rule that inlines or routes needs a test written in MLIR")
                rewrites += graph.carry_out(outcome, classes) * is_tested
            elif outcome.kind == "conflict":
                raise _Failure(f"rule `{query.rule}` is ill-typed: {outcome.reason}")
        graph.rebuild()
        if graph.version == version or len(graph.nodes) > _MAX_NODES:
            break
    return rewrites


def _run_on_program(rule: Rule, test: Any, ruleset: RuleSet) -> None:
    from saturate.optimize.session import optimize_module  # most files need no engine
    from saturate.options import Options

    options = Options(
        assume=sorted(ruleset.assumptions), time_limit=10, for_runtime=test.for_runtime
    )
    result = optimize_module(_read(test.before, rule.unit.file), options, ruleset=ruleset)
    stats = result.stats.rules.get(rule.name)
    fired, actual = bool(stats and stats.applied), str(result.module)
    if test.after is None:
        if fired:
            raise _Failure(f"the rule fired, and must not\n{actual}")
        return
    if not fired:
        raise _Failure("the rule did not fire")
    expected = _read(test.after, rule.unit.file)
    if actual == str(expected):
        return
    # The engine has its own order for ops and its own spelling for attributes.
    plain = optimize_module(expected, options, ruleset=RuleSet((), ruleset.units)).module
    if actual != str(plain):
        lines = [text.splitlines() for text in (str(plain), actual)]
        diff = difflib.unified_diff(lines[0], lines[1], "expected", "actual", lineterm="")
        raise _Failure("the rule gave something else\n" + "\n".join(diff))


def _read(block: tree.Mlir, file: tree.File) -> Module:
    """Errors point into the rule file."""
    from saturate.ir.reader import parse_module

    start, end = block.span[0] + 3, block.span[1] - 3
    padding = "\n" * (file.line(block.span) - 1) + " " * (
        start - file.text.rfind("\n", 0, start) - 1
    )
    return parse_module(padding + file.text[start:end], file.path)
