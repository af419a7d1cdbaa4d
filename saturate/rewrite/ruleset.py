"""The rules of one run, as the e-graph sees them."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial

from dsl import tree
from saturate.errors import SaturateError
from saturate.ir.attributes import Attrs
from saturate.ops.facts import Fact
from saturate.rewrite import recipes
from saturate.rewrite.builtins.registry import as_number
from saturate.rewrite.definitions import op_table
from saturate.rewrite.expansion import Expansion, Reading, Variant, variant_of
from saturate.rewrite.fitting import Site, fixed_names
from saturate.rewrite.match import Match
from saturate.rewrite.query import (
    SOME_ISLANDS,
    Head,
    Program,
    Query,
    Recipe,
    Rejection,
    Setting,
    Signature,
    TermInfo,
)
from saturate.rewrite.rule import Rule
from saturate.rewrite.units import Unit
from saturate.rewrite.values import Unknown

_CONTROL = ("tf_executor.", "tf.WhileRegion")
_Present = Mapping[str, tuple[Signature, ...]]


class RuleSet:
    def __init__(
        self,
        rules: Iterable[Rule],
        units: Sequence[Unit],
        assumptions: frozenset[str] = frozenset(),
        phases: Sequence[Sequence[str]] | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        self.rules = {rule.name: rule for rule in rules}
        self.units, self.assumptions = tuple(units), assumptions
        self.setting = Setting(assumptions)
        self.phases = tuple(map(tuple, [self.rules] if phases is None else phases))
        self.warnings = (*(warning for unit in units for warning in unit.warnings), *warnings)
        self.ops = op_table(units)
        self.without_kernel = {r.summary.defines for r in self.rules.values() if r.unit.library}
        """The composites of TFR libraries, which must be expanded."""
        self._costs = [cost for unit in reversed(units) for cost in unit.costs]
        self.costed = {op for cost in self._costs for ops in cost.summary.needs for op in ops}
        places = [rule for rule in self._usable(None) if rule.is_place_rule]
        self.island_words = sorted({w for rule in places for w in rule.summary.island_words or ()})
        self.place_queries = list(map(_place_query, places))
        if self.phases:  # a schedule need not name the place rules
            unnamed = (r.name for r in places if not any(r.name in each for each in self.phases))
            self.phases = ((*unnamed, *self.phases[0]), *self.phases[1:])
        self._expansions: dict[Rule, Expansion] = {}
        self._priced: dict[Hashable, float | None] = {}
        self._analyses: dict[Rule, list[Rule]] = {}

    @cached_property
    def control_rules(self) -> list[Rule]:
        """Those whose patterns name executor ops, or loops with regions."""
        analyses = (each for unit in self.units for each in unit.analyses.values())
        return [
            rule
            for rule in (*self._usable(None), *analyses)
            if any(op.startswith(_CONTROL) for ops in rule.summary.needs for op in ops)
        ]

    def for_output(
        self,
        for_runtime: bool,
        is_illegal: Callable[[str], bool] | None = None,
        may_lift: bool = True,
        runs_all: bool = False,
        is_timed: bool = False,
    ) -> RuleSet:
        """The same rules, told what will become of the program that they make."""
        told = copy.copy(self)
        told.setting = Setting(
            self.assumptions, for_runtime, is_illegal, may_lift, runs_all, is_timed
        )
        told._priced = {}
        return told

    def queries(
        self, present: Collection[Signature], rules: Collection[str] | None = None
    ) -> list[Query]:
        """The variants of `rules`, and of the analyses that they use, that can match.

        A later call returns the same objects for the variants that an earlier one returned.
        """
        by_op = _by_op(present)
        places = self.place_queries if SOME_ISLANDS in present else []
        queries = [query for query in places if rules is None or query.rule in rules]
        analyses: dict[Rule, None] = {}
        for rule in self._usable(rules):
            if not rule.is_place_rule and (found := self._queries(rule, by_op)):
                queries += found
                analyses |= dict.fromkeys(self._analyses_of(rule))
        return [query for each in analyses for query in self._queries(each, by_op)] + queries

    def avoided(self, present: Collection[Signature]) -> list[Query]:
        """The patterns that rules must not bring into the output."""
        patterns, by_op = (each for unit in self.units for each in unit.avoided), _by_op(present)
        return [query for each in patterns for query in self._queries(each, by_op)]

    def fusions(self, present: Collection[Signature]) -> list[Query]:
        """The patterns of several ops that have a cost."""
        costs, by_op = (each for unit in self.units[::-1] for each in unit.fusions), _by_op(present)
        return [query for each in costs for query in self._queries(each, by_op)]

    def apply(
        self,
        query: Query,
        heads: Sequence[Head],
        terms: Sequence[TermInfo],
        program: Program | None = None,
        in_detail: bool = False,
    ) -> Recipe | Rejection:
        """Decide a match, given a head for each atom and what is known of each slot.

        `in_detail` adds lines to the reason why a guard fails.
        """
        return recipes.decide(query, heads, terms, self.ops, self.setting, program, in_detail)

    def declared_cost(
        self, name: str, attrs: Attrs, operands: Sequence[Fact], results: Sequence[Fact]
    ) -> float | None:
        signature = Signature(name, len(operands), len(results))
        head = Head(signature, attrs, tuple(fact.type.dtype for fact in results))
        root = TermInfo(None, results=tuple(results)) if signature.packed else TermInfo(results[0])
        terms = (root, *map(TermInfo, operands))
        queries = (q for cost in self._costs for q in self._queries(cost, {name: (signature,)}))
        costs = (self.cost_of_match(q, (head,), terms) for q in queries if q.slots == len(terms))
        return next((cost for cost in costs if cost is not None), None)

    def cost_of_match(
        self,
        query: Query,
        heads: tuple[Head, ...],
        terms: tuple[TermInfo, ...],
        as_one: float | None = None,
    ) -> float | None:
        """None if it is no match after all, or its cost is not known."""
        key = id(query), heads, terms, as_one
        if key not in self._priced:
            self._priced[key] = None
            for reading in variant_of(query).readings:
                match = Match(query, reading, heads, terms, self.ops, self.setting, None)
                match.evaluator.as_one = as_one
                if isinstance(value := match.guarded(partial(self._cost, match)), float):
                    self._priced[key] = value
                    break
        return self._priced[key]

    def show(self, query: Query) -> str:
        """The rule behind a query, on one line, in the direction in which the query uses it."""
        variant = variant_of(query)
        file, alternative = variant.rule.unit.file, variant.readings[0].alternative
        left, right = (
            ", ".join(file.excerpt(node.span) for node in side)
            for side in (alternative.left, alternative.right)
        )
        return f"{query.rule}: {left} => {right}" if right else f"{query.rule} holds of {left}"

    def _cost(self, match: Match) -> float | None:
        match.bind()
        match.check_clauses()
        try:
            value = as_number(match.evaluator.value(match.reading.alternative.right[0], match.env))
        except Unknown:
            return None
        if not 0 <= value < math.inf:
            where = f"{match.rule.path}:{match.rule.line}"
            raise SaturateError(f"{where}: a cost must be finite and not negative, not {value}")
        return float(value)

    def _usable(self, names: Collection[str] | None) -> list[Rule]:
        wanted = set(self.rules if names is None else names)
        return [
            rule
            for name, rule in self.rules.items()
            if name in wanted and rule.summary.assumptions <= self.assumptions
        ]

    def _analyses_of(self, rule: Rule) -> list[Rule]:
        if rule not in self._analyses:
            self._analyses[rule] = [
                unit.analyses[declaration.name.id]
                for declaration, unit in rule.unit.reachable(rule.summary.mentions)
                if isinstance(declaration, tree.Analysis)
            ]
        return self._analyses[rule]

    def _queries(self, rule: Rule, present: _Present) -> list[Query]:
        if not any(ops <= present.keys() for ops in rule.summary.needs):
            return []  # without unpacking the rule
        if rule not in self._expansions:
            self._expansions[rule] = Expansion(rule, self.ops)
        return self._expansions[rule].queries(present)


def _by_op(signatures: Collection[Signature]) -> _Present:
    by_op: dict[str, tuple[Signature, ...]] = {}
    for signature in sorted(signatures):
        by_op[signature.op] = (*by_op.get(signature.op, ()), signature)
    return by_op


def _place_query(rule: Rule) -> Query:
    readings = [
        Reading(each, (Site(each.left[0], 0, None),), (0,), {}, fixed_names(rule, each))  # type: ignore[arg-type]
        for each in rule.alternatives
    ]
    return Query(rule.name, 1, island=True, variant=Variant(rule, readings))
