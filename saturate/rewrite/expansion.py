"""Expands a pattern into flat queries, one for each way in which it fits the ops of a program."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence, Set
from functools import cached_property
from itertools import combinations, count, pairwise
from types import MappingProxyType
from typing import Any, NamedTuple

from dsl import tree
from saturate.ops.table import OpTable
from saturate.rewrite.fitting import Fitter, Partial, Site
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
    shared: Mapping[str, int] = MappingProxyType({})
    """For one of any number of roots, the slots of the terms that all have in common."""


class Variant:
    """`Query.variant`. A commutative op, or a family, may give one query several readings."""

    def __init__(self, rule: Rule, readings: Sequence[Reading]) -> None:
        self.rule = rule
        # Of two orders in which a right side comes out, the first is kept: the one as written.
        self.readings = sorted(readings, key=lambda r: sum(site.is_swapped for site in r.sites))
        self._joined: dict[Hashable, tuple[Query, list[list[int]]]] = {}

    def joined(self, roots: Sequence[tuple[Query, Reading]]) -> tuple[Query, list[list[int]]]:
        """The query for several roots of a rule that has any number, and where their slots went."""
        key = tuple(id(reading) for _, reading in roots)
        if key not in self._joined:
            self._joined[key] = _joined(self.rule, roots)
        return self._joined[key]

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


def _joined(rule: Rule, roots: Sequence[tuple[Query, Reading]]) -> tuple[Query, list[list[int]]]:
    whole, numbers, renumberings = Partial(), count(), []
    shared: dict[str, int] = {}
    for repetition, (query, reading) in enumerate(roots):
        kept = {slot: shared[name] for name, slot in reading.shared.items() if name in shared}
        slots = [kept[slot] if slot in kept else next(numbers) for slot in range(query.slots)]
        shared = {name: slots[slot] for name, slot in reading.shared.items()}
        for site in reading.sites:
            at = len(whole.atoms) + site.at if type(site.node) is tree.Call else slots[site.at]
            whole.sites.append(site._replace(at=at, repetition=repetition))
        whole.atoms += (atom.renumbered(slots) for atom in query.atoms)
        whole.projections += (each.renumbered(slots) for each in query.projections)
        whole.constants += (each.renumbered(slots) for each in query.constants)
        whole.roots.append(slots[0])
        renumberings.append(slots)
    whole.slots, lists = next(numbers), dict.fromkeys(reading.lists, len(roots))
    reading = reading._replace(sites=tuple(whole.sites), roots=tuple(whole.roots), lists=lists)
    query = _query(rule, whole)._replace(distinct=tuple(pairwise(whole.roots)))
    return query._replace(variant=Variant(rule, [reading])), renumberings


def _query(rule: Rule, done: Partial) -> Query:
    return Query(
        rule.name,
        done.slots,
        tuple(done.atoms),
        tuple(dict.fromkeys(done.projections)),
        tuple(sorted(set(done.constants), key=lambda c: (c.slot, str(c.splat)))),
    )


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
        repeats = fitter.lists_of_roots is not None
        for done in fitter.partials():
            if self._prunes and done.lists and not (repeats or fitter.allows_lengths(done.lists)):
                continue
            distinct = tuple(combinations(done.roots, 2))
            query = _query(self._rule, done)._replace(distinct=distinct, repeats=repeats)
            shared = {
                name: slot for (name, at), slot in done.names.items() if repeats and at is None
            }
            sites, roots = tuple(done.sites), tuple(done.roots)
            found.append(
                (query, Reading(alternative, sites, roots, done.lists, fitter.fixed, shared))
            )
        return found
