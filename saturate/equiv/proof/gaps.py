"""Finds where two terms part, and asks Z3 whether they are equal all the same."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from saturate.egraph.egraph import EGraph
from saturate.ir.attributes import NO_ATTRS

if TYPE_CHECKING:
    from saturate.equiv.smt import Term

Pair = tuple[int, int]

_MAX_QUESTIONS = 24
_SECONDS_PER_QUESTION = 2.0
_MAX_OPS = 40
"""In the two terms of one question."""
_MAX_MEMBERS = 16


def gaps(egraph: EGraph, goals: Iterable[Pair]) -> list[Pair]:
    """Pairs of classes whose meeting would bring the goals closer, the deepest first."""
    find = egraph.find
    found = {(find(a), find(b)): None for a, b in goals if find(a) != find(b)}
    pending = list(found)
    for a, b in pending:
        options = [
            [(find(x), find(y)) for x, y in _aligned(egraph, left, right) if find(x) != find(y)]
            for left in sorted(egraph.members(a))[:_MAX_MEMBERS]
            for right in sorted(egraph.members(b))[:_MAX_MEMBERS]
            if egraph.kind[left] is egraph.kind[right]
        ]
        fresh = [pair for pair in min(options, key=len, default=[]) if pair not in found]
        found.update(dict.fromkeys(fresh))
        pending += fresh
    return sorted(found, key=min)


def _aligned(egraph: EGraph, left: int, right: int) -> Iterable[Pair]:
    own, other = egraph.children[left], egraph.children[right]
    if egraph.kind[left].order == "list":
        return zip(own, other)
    common = set(map(egraph.find, own)) & set(map(egraph.find, other))
    return zip(*([c for c in each if egraph.find(c) not in common] for each in (own, other)))


class Solver:
    def __init__(self, egraph: EGraph, granted: frozenset[str], deadline: float) -> None:
        self._egraph, self._granted, self._deadline = egraph, granted, deadline
        self._asked: set[Pair] = set()
        self.assumed: set[str] = set()

    def close(self, pairs: Iterable[Pair]) -> bool:
        """Unite the first pair that Z3 proves equal, if there is one."""
        egraph = self._egraph
        for a, b in pairs:
            left, right = egraph.info[a].fact, egraph.info[b].fact
            pair = a, b
            if not (left and right and left.type.dtype == right.type.dtype) or pair in self._asked:
                continue
            if len(self._asked) >= _MAX_QUESTIONS or time.monotonic() > self._deadline:
                return False
            self._asked.add(pair)
            if egraph.scope(a) == egraph.scope(b) and self._are_equal(a, b):
                return egraph.union(*pair, "z3")
        return False

    def _are_equal(self, a: int, b: int) -> bool:
        from saturate.equiv.smt import terms_equal  # Z3 is slow to import

        seconds = min(_SECONDS_PER_QUESTION, max(0.01, self._deadline - time.monotonic()))
        shared = frozenset(self._cone(a, ())).intersection(self._cone(b, ()))
        # What both sides compute is first taken for arbitrary, which makes a smaller question.
        for opaque in dict.fromkeys([shared, frozenset()]):
            terms: dict[int, Term] = {}
            left, right = (self._term(self._cone(each, opaque), terms) for each in (a, b))
            for assume in dict.fromkeys([frozenset(), self._granted]):
                if terms_equal(left, right, assume, seconds):
                    self.assumed |= assume
                    return True
        return False

    def _operands(self, eclass: int) -> list[int] | None:
        """Of the pure op that first made a class; None if it is to be taken as it comes."""
        egraph = self._egraph
        kind, fact = egraph.kind[eclass], egraph.info[eclass].fact
        if not kind.signature or not kind.head or not fact or fact.constant:
            return None
        signature = kind.head.signature
        if signature.effect or signature.regions or signature.packed:
            return None
        return [egraph.find(child) for child in egraph.children[eclass][1:]]

    def _cone(self, root: int, opaque: Iterable[int]) -> list[int]:
        """The classes to spell out below `root`, nearest first."""
        stop = set(opaque) - {root}
        inner = [root]
        for eclass in inner:
            if len(inner) < _MAX_OPS:
                operands = self._operands(eclass) or []
                inner += (c for c in dict.fromkeys(operands) if c not in inner and c not in stop)
        return inner

    def _term(self, inner: list[int], terms: dict[int, Term]) -> Term:
        from saturate.equiv.smt.terms import Term, applied

        egraph = self._egraph

        def leaf(eclass: int) -> Term:
            fact = egraph.info[eclass].fact
            assert fact
            return terms.setdefault(eclass, Term(None, NO_ATTRS, (), fact))

        for eclass in sorted(inner):  # operands come first
            operands, head = self._operands(eclass), egraph.kind[eclass].head
            fact = egraph.info[eclass].fact
            if operands is not None and head and fact and eclass not in terms:
                used, ops = list(map(leaf, operands)), egraph.kinds.table
                (terms[eclass],) = applied(ops, (), head.signature.op, head.attrs, used, [fact])
        return leaf(inner[0])
