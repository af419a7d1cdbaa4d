"""The ops that rules made, and that must stay out of the output."""

from __future__ import annotations

from collections.abc import Container
from itertools import groupby
from operator import attrgetter

from saturate.analysis.gradients import symbolically_differentiable
from saturate.egraph.egraph import EGraph
from saturate.egraph.search import Search
from saturate.ir.core import Module
from saturate.ops.traits import SYMBOLIC_GRADIENT
from saturate.rewrite.query import Recipe
from saturate.rewrite.ruleset import RuleSet

_ATTEMPTS = 256
"""For one pattern at one op."""


def avoided_nodes(egraph: EGraph, ruleset: RuleSet, made: Container[int]) -> set[int]:
    """Of each match of an `avoid`, the newest op, unless all are the input's.

    So the input stays a choice. The snapshot is searched, since a limit may have ended egglog.
    """
    search, found = Search(egraph, crosses=True), set[int]()  # TensorFlow sees no scopes
    for query in ruleset.avoided(egraph.signatures()):
        for _, attempts in groupby(search.attempts(query, _ATTEMPTS), attrgetter("root")):
            tried = list(attempts)
            if len(tried) == _ATTEMPTS:  # some are untried, and may match
                found.update(n for each in tried for n in each.nodes.values() if n in made)
            for match in (each for each in tried if not each.stuck):
                ops = (match.nodes[atom] for atom in query.atoms)
                newest = max((node for node in ops if node in made), default=None)
                if newest is not None and newest not in found:
                    terms = [egraph.info[slot] for slot in match.slots]
                    if isinstance(egraph.answers.decide(query, search.kinds(match), terms), Recipe):
                        found.add(newest)
    return found


def without_gradient(egraph: EGraph, module: Module) -> set[int]:
    """Those that would take its gradient from a function that an imported graph calls."""
    fragile, kinds = symbolically_differentiable(module), egraph.kind
    made = (node for node in egraph.makers if kinds[node].head and egraph.origin[node] in fragile)
    return {node for node in made if kinds[node].label not in SYMBOLIC_GRADIENT}
