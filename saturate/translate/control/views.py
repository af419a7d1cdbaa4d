"""The executor ops that patterns see. Such a *view* equals a value, and is never extracted."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from saturate.analysis.dataflow import ENTER, MERGE, NEXT_ITERATION
from saturate.egraph.egraph import EGraph
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import Role
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.core import Op
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head, Signature, TermInfo


class Declined(Exception):
    """A right side is sound, but has no form where it would stand."""


class Literal(NamedTuple):
    """A predicate takes one of its ways."""

    predicate: Hashable
    """A node; in a graph, also any other condition of liveness."""
    way: int = 0
    ways: int = 2


@dataclass(eq=False)
class Zone:
    """A scope, with what holds when it runs."""

    scope: int
    form: Form | None = None
    literals: frozenset[Literal] = frozenset()
    loop: Loop | None = None
    """The innermost around it."""
    parent: Zone | None = None
    """For a region, the zone of its op."""
    holds_ops: bool = True
    """In a graph, only if something there can make an op dead with it."""


@dataclass(eq=False)
class Loop:
    outside: Zone
    key: Hashable
    """Tells its views from those of other loops."""
    test: Zone = field(init=False)
    body: Zone = field(init=False)
    after: Zone = field(init=False)
    """Between its Switches and its Exits."""


class Form(Protocol):
    """Makes the terms that a right side's executor ops stand for. Any may raise `Declined`."""

    def is_visible(self, source: Zone, zone: Zone) -> bool:
        """Of one whose literals all hold in the other."""

    def seen_in(self, node: int, zone: Zone) -> int: ...

    def without(self, zone: Zone, literal: Literal) -> Zone: ...

    def ways(self, zone: Zone, literal: Literal) -> Sequence[Zone]:
        """A branch and its siblings."""

    def switch(self, data: int, predicate: int, way: int, outer: Zone, zone: Zone) -> int: ...

    def negate(self, zone: Zone, literal: Literal, predicate: int) -> list[tuple[int, int]]:
        """The unions by which a cond may branch on the opposite of its predicate."""

    def merge(
        self, values: Sequence[int], branches: Sequence[Zone], zone: Zone, fact: Fact
    ) -> int: ...

    def enter(self, value: int, loop: Loop, zone: Zone) -> int: ...

    def variable(self, first: int, following: int, loop: Loop, fact: Fact) -> int: ...

    def exit(self, value: int, loop: Loop) -> int: ...


class Views:
    def __init__(self, egraph: EGraph, is_wanted: bool) -> None:
        self.egraph = egraph
        self.is_wanted = is_wanted
        """Whether any rule asks for them."""
        self.zones: dict[int, Zone] = {}
        self.nodes: set[int] = set()
        self.equal: list[tuple[int, int]] = []
        """Unions that are yet to be made."""
        self.origin: Op | None = None
        """The op that is being loaded."""
        self._results: dict[int, list[int]] = {}

    def zone(self, scope: int) -> Zone:
        return self.zones.get(scope) or self.zones.setdefault(scope, Zone(scope))

    def zone_of(self, node: int) -> Zone:
        return self.zone(self.egraph.children[node][0])

    def info(self, node: int) -> TermInfo:
        return self.egraph.info[self.egraph.find(node)]

    def fact(self, node: int) -> Fact:
        """Without its value, which an executor op does not pass on."""
        fact = self.info(node).fact
        assert fact
        return Fact(fact.type)

    def members(self, node: int) -> Iterator[int]:
        return self.egraph.members(self.egraph.find(node))

    def result(self, op: int, index: int) -> int:
        for results in filter(None, map(self._results.get, self.members(op))):
            if index < len(results):
                return results[index]
        raise Declined

    def add(
        self,
        name: str,
        scope: int,
        operands: Sequence[int],
        results: Sequence[int],
        key: Hashable = None,
        attrs: Attrs = NO_ATTRS,
    ) -> int:
        """A view of an op that gives these values."""
        op = self.op(name, scope, operands, list(map(self.fact, results)), key, attrs)
        egraph, self._results[op] = self.egraph, list(results)
        for index, value in enumerate(results):
            kind, own = egraph.kinds.plain(Role.RESULT, index), egraph.children[value][0]
            view = egraph.add(kind, (own, op), self.info(value), egraph.origin[value])
            self.nodes.add(view)
            self.equal.append((value, view))
        return op

    def op(
        self,
        name: str,
        scope: int,
        operands: Sequence[int],
        facts: Sequence[Fact],
        key: Hashable = None,
        attrs: Attrs = NO_ATTRS,
    ) -> int:
        """A view whose results no pattern finds."""
        egraph, index = self.egraph, [Fact.of_index()] * (name == MERGE)
        facts = [*facts[: 1 if index else None], *index]
        dtypes = tuple(fact.type.dtype for fact in facts)
        kind = egraph.kinds.op(Head(Signature(name, len(operands), len(facts)), attrs, dtypes), key)
        op = egraph.add(kind, (scope, *operands), egraph.infos.packed(facts), self.origin)
        self.nodes.add(op)
        return op

    def placeholder(self, zone: Zone, like: int, key: Hashable) -> int:
        """A value that only views give and use."""
        egraph = self.egraph
        info = egraph.infos.value(self.fact(like))
        node = egraph.add(egraph.kinds.plain(Role.BETWEEN, key), (zone.scope, like), info)
        self.nodes.add(node)
        return node

    def add_enter(self, loop: Loop, value: int, result: int, is_constant: bool = True) -> int:
        attrs = Attrs({"is_constant": Attr.of(is_constant)})
        return self.add(ENTER, loop.outside.scope, [value], [result], loop.key, attrs)

    def add_variable(self, loop: Loop, first: int, following: int, merged: int) -> None:
        entered, carried = (
            self.placeholder(self._between(loop, name), value, name)
            for name, value in ((ENTER, first), (NEXT_ITERATION, following))
        )
        self.add_enter(loop, first, entered, is_constant=False)
        self.add(NEXT_ITERATION, loop.body.scope, [following], [carried], loop.key)
        self.add(MERGE, loop.test.scope, [entered, carried], [merged])

    def unite(self) -> bool:
        """True if that is news."""
        equal, self.equal = self.equal, []
        return sum(self.egraph.union(value, view, "view") for value, view in equal) > 0

    def _between(self, loop: Loop, name: str) -> Zone:
        """Where a Merge's operand is live: in the first iteration, or in the others."""
        scope = self.egraph.add(
            self.egraph.kinds.plain(Role.SCOPE, name), (loop.test.scope,), NOTHING
        )
        literals = loop.test.literals | {Literal(name)}
        return self.zones.setdefault(scope, Zone(scope, None, literals, loop))
