"""Runs the tests inside rules."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

from dsl import tree
from dsl.diagnostics import Diagnostic
from saturate.analysis.dataflow import MERGE
from saturate.authoring.misses import Miss, misses
from saturate.authoring.sides import Side, program_of
from saturate.authoring.wiring import has_executor_ops, wired
from saturate.egraph.egraph import EGraph
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import JOIN, Kind, Role
from saturate.egraph.notation import show_term
from saturate.errors import SaturateError
from saturate.ir.core import Block, Module, Op
from saturate.ir.reader import parse_module
from saturate.ops.facts import meet_types
from saturate.optimize.limits import LimitReached, Limits
from saturate.optimize.saturation import Saturation
from saturate.optimize.session import optimize_module
from saturate.options import Options
from saturate.rewrite.evaluator import Evaluator, Exhausted
from saturate.rewrite.library import Library, RuleSet
from saturate.rewrite.query import Head
from saturate.rewrite.rule import ASSUMPTIONS, Rule, expand_assumptions
from saturate.rewrite.units import members
from saturate.rewrite.values import Unknown
from saturate.translate.load import Loader

_LIMITS = Options(iteration_limit=12, node_limit=2_000)
_SHOWN_DEPTH = 8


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

    def sides(self) -> tuple[Module, Module] | None:
        """As programs. None for a test that is written in MLIR, or that says `stays`."""
        if isinstance(self.test.before, tree.Mlir) or self.test.after is None:
            return None
        given = _side(self.rule, self.test, ruleset := self.ruleset(), None)
        return given.module, _side(self.rule, self.test, ruleset, given).module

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
        return RuleSet(rules, [*library.units, *units], granted).for_output(
            self.test.for_runtime, may_lift=not self.test.for_runtime
        )


class _Failure(Exception):
    """Its first line says what went wrong, and the others give details."""


def tests_in(rule: Rule) -> list[RuleTest]:
    return [RuleTest(rule, test, number) for number, test in enumerate(rule.tree.tests, 1)]


class _TestLoader(Loader):
    """Loads the sides of a test as `opt` would, but into one scope, so that they can meet."""

    def __init__(self, egraph: EGraph, side: Module, ruleset: RuleSet) -> None:
        super().__init__(egraph, side, ruleset)
        self._serials: Counter[str] = Counter()
        (end,) = self.function(side.functions["main"])
        self.views.unite()
        _, state, self._start, *self.results = egraph.children[end]
        self._writes = egraph.children[state][1:] if egraph.kind[state] is JOIN else (state,)

    @property
    def state(self) -> set[int]:
        """The last writes."""
        return set(map(self.egraph.find, self._writes)) - {self.egraph.find(self._start)}

    def block_scope(self, block: Block, owner: Op, context: tuple[int, ...]) -> int:
        return self.scope("test")

    def write_kind(self, kind: Kind) -> Kind:
        return kind

    def op_kind(self, head: Head, detail: Hashable) -> Kind:
        """The expected side may state a custom op's types more exactly than the rule did."""
        made = (self.egraph.kind[node] for node in self.egraph.makers)
        for kind in (
            made
            if isinstance(detail, tuple) and head.signature.op in self.ruleset.ops.custom
            else ()
        ):
            is_alike = kind.head == self.egraph.kinds.canonical(head)
            if is_alike and all(map(meet_types, kind.detail, detail)):  # type: ignore[call-overload]
                return kind
        return super().op_kind(head, detail)

    def serial(self, scope: int, op: Op) -> int:
        self._serials[op.name] += 1
        kind = self.egraph.kinds.plain(Role.SERIAL, (op.name, self._serials[op.name]))
        return self.egraph.add(kind, (scope,), NOTHING)


def _run_on_terms(rule: Rule, test: Any, ruleset: RuleSet) -> None:
    if rule.is_place_rule:
        raise _Failure("a rule about islands needs a test written in MLIR")
    egraph, names = EGraph(ruleset), [each.name.id for each in test.parameters]
    show = partial(show_term, egraph, depth=_SHOWN_DEPTH, names=names)
    given = _side(rule, test, ruleset, None)
    expected = _side(rule, test, ruleset, given) if test.after is not None else None
    is_graph = any(side and has_executor_ops(side.module) for side in (given, expected))
    before = _TestLoader(egraph, wired(given.module)[0] if is_graph else given.module, ruleset)
    with closing(Saturation(egraph, ruleset, limits := Limits(_LIMITS))) as saturation:
        with suppress(LimitReached), limits:
            saturation.run()
        requests = (egraph.restructures, *egraph.wishes.values())
        if any(name == rule.name for each in requests for _, name in each.values()):
            raise _Failure("a rule that inlines or routes needs a test written in MLIR")
        own = [(a, b) for a, b, by in egraph.unions if getattr(by, "rule", None) == rule.name]
        gave = "\n".join(f"it rewrote {show(a)}\n        to {show(b)}" for a, b in own[:3])
        if expected is None:
            if own:
                raise _Failure(f"the rule fired, and must not\n{gave}")
            return
        if not own:
            found = misses(rule, ruleset, egraph, lambda term: f"`{show(term)}`", None)
            raise _Failure(f"the rule did not fire\n{_why_not(rule, found)}")
        if not is_graph:
            after = _TestLoader(egraph, expected.module, ruleset)
            with suppress(LimitReached), limits:
                egraph.sync()
    if len(given.results) != len(expected.results):
        raise _Failure(
            f"it expects {len(expected.results)} values for {len(given.results)} results"
        )
    if tree.structure(test.before) == tree.structure(test.after):
        raise _Failure("both sides of the test are the same; write `stays` if that is meant")
    if is_graph:
        wrong = _unmet_in_graph(given, expected, ruleset, names)
    else:
        pairs = zip(before.results, after.results)
        wrong = [show(new) for old, new in pairs if egraph.find(old) != egraph.find(new)]
        if given.is_write and before.state != after.state:
            wrong.append(" after ".join(map(show, sorted(after.state))) or "nothing")
    if wrong:
        raise _Failure(f"the rule gave something else\n{gave}\n  expected {wrong[0]}")


def _unmet_in_graph(given: Side, expected: Side, ruleset: RuleSet, names: list[str]) -> list[str]:
    """Scopes belong to one graph, so both sides go into it. They may be live in different ones."""
    module, (olds, news) = wired(given.module, expected.module)
    classes = _TestLoader(egraph := EGraph(ruleset), module, ruleset).classes
    Saturation(egraph, ruleset, Limits(_LIMITS)).run_and_close()
    return [
        show_term(egraph, classes[new], _SHOWN_DEPTH, names)
        for old, new in zip(olds, news)
        if not _are_alike(egraph, classes[old], classes[new], _SHOWN_DEPTH)
    ]


def _are_alike(egraph: EGraph, own: int, written: int, depth: int) -> bool:
    """Whether a class holds a term as it is written, in whatever scope."""
    while egraph.kind[written].role in (Role.CROSS, Role.GATE):
        written = egraph.children[written][1]
    kind, children = egraph.kind[written], egraph.children[written][1:]
    if egraph.find(own) == egraph.find(written):
        return True
    for node in egraph.members(egraph.find(own)) if depth else ():
        used, is_passing = (
            egraph.children[node][1:],
            egraph.kind[node].role in (Role.CROSS, Role.GATE),
        )
        if is_passing and _are_alike(egraph, used[0], written, depth - 1):
            return True
        for order in (used, used[::-1]) if kind.order == "pair" or kind.label == MERGE else (used,):
            is_same = egraph.kind[node] is kind and len(order) == len(children)
            if is_same and all(
                _are_alike(egraph, a, b, depth - 1) for a, b in zip(order, children)
            ):
                return True
    return False


def _side(rule: Rule, test: Any, ruleset: RuleSet, before: Side | None) -> Side:
    nodes, what = (
        (test.after, "the expected result") if before else (test.before, "the test's input")
    )
    try:
        return program_of(nodes, test, Evaluator(rule.unit, ruleset.ops), before and before.results)
    except Unknown as unknown:
        raise _Failure(f"{what} is not well-formed: {unknown}") from None
    except (Exhausted, RecursionError):
        raise _Failure(f"{what} takes too many steps to build") from None


def _why_not(rule: Rule, found: Sequence[Miss]) -> str:
    if not found:
        return "the test has no op that the root of the pattern matches"
    if not found[0].reason:
        return "it matches, but both sides are the same term"
    return f"line {rule.unit.file.line(found[0].span)}: {found[0].reason}"


def _run_on_program(rule: Rule, test: Any, ruleset: RuleSet) -> None:
    options = Options(
        assume=sorted(ruleset.assumptions),
        time_limit=10,
        for_runtime=test.for_runtime,
        keep_control_flow=test.for_runtime,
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
    # The emitter has its own order for ops and its own spelling for attributes.
    plain = optimize_module(expected, options, ruleset=RuleSet((), ruleset.units)).module
    if actual != str(plain):
        lines = [text.splitlines() for text in (str(plain), actual)]
        diff = difflib.unified_diff(lines[0], lines[1], "expected", "actual", lineterm="")
        raise _Failure("the rule gave something else\n" + "\n".join(diff))


def _read(block: tree.Mlir, file: tree.File) -> Module:
    """Errors point into the rule file."""
    start, end = block.span[0] + 3, block.span[1] - 3
    padding = "\n" * (file.line(block.span) - 1) + " " * (
        start - file.text.rfind("\n", 0, start) - 1
    )
    return parse_module(padding + file.text[start:end], file.path)
