"""Groups of ops that have one cost, since the runtime runs them as one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from saturate.egraph.egraph import EGraph
from saturate.egraph.search import Attempt, Search
from saturate.extract.costs import Group
from saturate.ops.composition import Part
from saturate.rewrite.ruleset import RuleSet
from saturate.topology import dependencies_first

_ATTEMPTS = 64
"""For one pattern at one op."""


class Fusion(NamedTuple):
    nodes: tuple[int, ...]
    """Each after those that it uses, and so the root last."""
    group: Group
    cost: Callable[[float], float | None]
    """Given what the group costs as one op."""


def fusions_in(egraph: EGraph, ruleset: RuleSet) -> dict[int, list[Fusion]]:
    """By the node that is their root."""
    search, found = Search(egraph), defaultdict[int, dict[tuple[int, ...], Fusion]](dict)
    for query in ruleset.fusions(egraph.signatures()):
        for match in search.matches(query, _ATTEMPTS):
            heads = [kind.head for kind in search.kinds(match) if kind.head]
            terms = [egraph.info[slot] for slot in match.slots]
            cost = partial(ruleset.cost_of_match, query, tuple(heads), tuple(terms))
            if cost(1.0) is not None and (fusion := _fusion(egraph, match, cost)):
                found[match.root].setdefault(fusion.nodes, fusion)
    return {root: list(fusions.values()) for root, fusions in found.items()}


def _fusion(egraph: EGraph, match: Attempt, cost: Callable[[float], float | None]) -> Fusion | None:
    """None unless its ops are pure, and each is the only one of its class."""
    atoms, classes = {atom.slot: atom for atom in match.query.atoms}, match.classes
    order = dependencies_first([0], lambda slot: [x for x in atoms[slot].operands if x in atoms])
    makers = {match.nodes[atoms[slot]]: atoms[slot] for slot in order}
    made = [classes[atom.slot] for atom in makers.values()]
    given = {classes[x]: None for atom in atoms.values() for x in atom.operands if x not in atoms}
    numbers = {eclass: number for number, eclass in enumerate([*given, *made])}
    facts = [fact for eclass in numbers if (fact := egraph.info[eclass].fact)]
    if len(facts) < len(given) + len(made) or any(a.signature.effect for a in atoms.values()):
        return None
    parts = (
        Part(head.signature.op, head.attrs, tuple(numbers[classes[x]] for x in atom.operands), (y,))
        for (node, atom), y in zip(makers.items(), facts[len(given) :])
        if (head := egraph.kind[node].head)
    )
    return Fusion(tuple(makers), Group(tuple(facts[: len(given)]), tuple(parts)), cost)
