"""Equalities between places and between tokens, which rules have no words for."""

from __future__ import annotations

from collections.abc import Iterable

from saturate.analysis.dataflow import SWITCHES
from saturate.engine.egraph import EGraph
from saturate.engine.kinds import CROSS, JOIN, Role
from saturate.engine.term_facts import NOTHING


def see_through_predicates(egraph: EGraph, branches: Iterable[int]) -> bool:
    """A branch on a value that is only passed along is a branch on the original."""
    changed = False
    for branch in branches:
        place, predicate = egraph.children[branch]
        seen = {egraph.find(predicate)}
        while (source := _passed_on(egraph, predicate)) is not None and source not in seen:
            seen.add(predicate := source)
            same = egraph.add(egraph.kind[branch], (place, predicate), NOTHING)
            changed |= egraph.union(branch, same, "predicate")
    return changed


def _passed_on(egraph: EGraph, eclass: int) -> int | None:
    for node in egraph.members(eclass):
        kind, children = egraph.kind[node], egraph.children[node]
        if kind is CROSS and egraph.find(children[1]) != egraph.find(eclass):
            return egraph.find(children[1])
        maker = egraph.kind[children[1]].head if kind.role is Role.RESULT else None
        if maker and maker.signature.op in SWITCHES and not maker.signature.effect:
            return egraph.find(egraph.children[children[1]][1])
    return None


def flatten_joins(egraph: EGraph, joins: Iterable[int]) -> bool:
    """Where a dropped write has left a join inside a join, the two are one."""
    changed = False
    for join in joins:
        place, *pending = egraph.children[join]
        members: dict[int, None] = {}
        for token in pending:
            first = egraph.first[egraph.find(token)]
            if egraph.kind[first] is JOIN:
                pending += egraph.children[first][1:]
            else:
                members[first] = None
        if list(members) == list(egraph.children[join][1:]):
            continue
        overwritten = {older for member in members for older in _earlier_writes(egraph, member)}
        flat = [member for member in members if member not in overwritten]
        same = flat[0] if len(flat) == 1 else egraph.add(JOIN, (place, *flat), NOTHING)
        changed |= egraph.union(join, same, "join")
    return changed


def _earlier_writes(egraph: EGraph, write: int) -> Iterable[int]:
    """The chain of writes through the same handle that ends in this one."""
    handle = None
    while head := egraph.kind[write].head:
        children = egraph.children[write]
        if not head.signature.operands or handle not in (None, egraph.find(children[1])):
            return
        if handle is not None:
            yield write
        handle = egraph.find(children[1])
        write = egraph.first[egraph.find(children[1 + head.signature.operands])]
