"""Equalities between scopes and between tokens, which rules have no words for."""

from __future__ import annotations

from collections.abc import Iterable

from saturate.analysis.dataflow import SWITCHES
from saturate.egraph.egraph import EGraph
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import CROSS, Role


def see_through_predicates(egraph: EGraph, branches: Iterable[int]) -> bool:
    """A branch on a value that is only passed along is a branch on the original."""
    changed = False
    for branch in branches:
        scope, predicate = egraph.children[branch]
        for source in originals(egraph, predicate)[1:]:
            same = egraph.add(egraph.kind[branch], (scope, source), NOTHING)
            changed |= egraph.union(branch, same, "predicate")
    return changed


def see_through_ports(egraph: EGraph) -> bool:
    """In a branch, the result of any cond on its predicate is what that branch yields."""
    ports = [node for node, kind in enumerate(egraph.kind) if kind.role is Role.PORT]
    yielded = {
        (egraph.find(port), egraph.scope(value)): value
        for port in ports
        for value in egraph.children[port][1:]
        if egraph.kind[value].role not in (Role.VARIABLE, Role.SCOPE)
    }
    changed = False
    for node in (n for n, kind in enumerate(egraph.kind[:] if yielded else ()) if kind is CROSS):
        value = yielded.get((egraph.find(egraph.children[node][1]), egraph.scope(node)))
        changed |= value is not None and egraph.union(node, value, "port")
    return changed


def sort_sets(egraph: EGraph) -> bool:
    """egglog takes a set's members in the order given, so they are sorted again as classes meet."""
    changed = False
    for node, kind in enumerate(egraph.kind[:]):
        if kind.order == "set" and node not in egraph.duplicates:
            members = tuple(map(egraph.find, egraph.children[node]))
            if members != kind.arranged(members):
                same = egraph.add(kind, members, egraph.info[egraph.find(node)])
                changed |= egraph.union(node, same, None)
    return changed


def originals(egraph: EGraph, eclass: int) -> list[int]:
    """A class, then the one that it only passes on, and so forth. Each is live more widely."""
    chain = [egraph.find(eclass)]
    while (source := _passed_on(egraph, chain[-1])) is not None and source not in chain:
        chain.append(source)
    return chain


def _passed_on(egraph: EGraph, eclass: int) -> int | None:
    for node in egraph.members(eclass):
        kind, children = egraph.kind[node], egraph.children[node]
        if kind is CROSS and egraph.find(children[1]) != egraph.find(eclass):
            return egraph.find(children[1])
        maker = egraph.kind[children[1]].head if kind.role is Role.RESULT else None
        if maker and maker.signature.op in SWITCHES and not maker.signature.effect:
            return egraph.find(egraph.children[children[1]][1])
    return None
