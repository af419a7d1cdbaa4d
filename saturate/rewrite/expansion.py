"""Expands a pattern into flat queries, one for each way in which it fits the ops of a program."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

from dsl import tree
from saturate.ops.table import OpTable
from saturate.rewrite.fitting import Fitter, Site
from saturate.rewrite.query import Query, Signature
from saturate.rewrite.rule import Alternative, Rule


class Reading(NamedTuple):
    """One way to bind an alternative's names from the slots of a query."""

    alternative: Alternative
    sites: tuple[Site, ...]
    roots: tuple[int, ...]
    lists: Mapping[str, int]
    """The names that are bound under `...`, and how many values each has."""
    fixed: Set[str]
    """The names that are compared where others would be bound."""


class Variant:
    """`Query.variant`. A commutative op, or a family, may give one query several readings."""

    def __init__(self, rule: Rule, readings: Sequence[Reading]) -> None:
        self.rule = rule
        # Of two orders in which a right side comes out, the first is kept: the one as written.
        self.readings = sorted(readings, key=lambda r: sum(site.is_swapped for site in r.sites))

    @cached_property
    def only_passes_position(self) -> bool:
        """Whether the rule is like `F(op(x)[i]) => other(x)[i]`, with no further use for `i`."""
        left, right, clauses, *_ = self.readings[0].alternative
        picks = [site.node for site in self.readings[0].sites if type(site.node) is tree.Index]
        if len(self.readings) > 1 or len(picks) != 1 or [*map(type, right)] != [tree.Index]:
            return False
        names = [getattr(each.position, "id", None) for each in (picks[0], right[0])]  # type: ignore[union-attr]
        used = [node.id for node in tree.walk((left, right, clauses)) if type(node) is tree.Name]
        return names[0] == names[1] and used.count(names[0] or "") == 2


def variant_of(query: Query) -> Variant:
    assert isinstance(query.variant, Variant)
    return query.variant


class Expansion:
    """The queries of one rule. It remembers them, as a program's signatures seldom change."""

    def __init__(self, rule: Rule, ops: OpTable, prunes: bool = True) -> None:
        """With `prunes`, there are none for the arities that a guard rules out."""
        self._rule, self._ops, self._prunes = rule, ops, prunes
        self._readings: dict[Hashable, list[tuple[Query, Reading]]] = {}
        self._queries: dict[Query, Query] = {}
        self._last: tuple[object, list[Query]] = None, []

    def queries(self, present: Mapping[str, tuple[Signature, ...]]) -> list[Query]:
        """For the signatures that are `present` of each op. Equal queries are the same object."""
        keys: list[tuple[Any, ...]] = [
            (number, *[present[op] for op in alternative.ops])
            for number, alternative in enumerate(self._rule.alternatives)
            if present.keys() >= set(alternative.ops)
        ]
        if keys != self._last[0]:
            grouped: dict[Query, list[Reading]] = {}
            for key in keys:
                if key not in self._readings:
                    self._readings[key] = self._expand(self._rule.alternatives[key[0]], present)
                for query, reading in self._readings[key]:
                    grouped.setdefault(query, []).append(reading)
            for query in grouped.keys() - self._queries.keys():
                self._queries[query] = query._replace(variant=Variant(self._rule, grouped[query]))
            self._last = keys, [self._queries[query] for query in grouped]
        return self._last[1]

    def _expand(
        self, alternative: Alternative, present: Mapping[str, Sequence[Signature]]
    ) -> list[tuple[Query, Reading]]:
        fitter, found = Fitter(self._rule, alternative, present, self._ops), []
        for done in fitter.partials():
            if self._prunes and done.lists and not fitter.allows_lengths(done.lists):
                continue
            roots = tuple(done.roots)
            query = Query(
                self._rule.name,
                done.slots,
                tuple(done.atoms),
                tuple(dict.fromkeys(done.projections)),
                tuple(sorted(set(done.constants), key=lambda c: (c.slot, str(c.splat)))),
                distinct=tuple((a, b) for i, a in enumerate(roots) for b in roots[i + 1 :]),
            )
            reading = Reading(alternative, tuple(done.sites), roots, done.lists, fitter.fixed)
            found.append((query, reading))
        return found
