"""The ops that rules made, and that must stay out of the output."""

from __future__ import annotations

from collections.abc import Container

from saturate.analysis.gradients import symbolically_differentiable
from saturate.egraph.egraph import EGraph
from saturate.egraph.search import Search
from saturate.ir.core import Module
from saturate.ops.traits import SYMBOLIC_GRADIENT
from saturate.rewrite.query import Recipe
from saturate.rewrite.ruleset import RuleSet


def avoided_nodes(egraph: EGraph, ruleset: RuleSet, made: Container[int]) -> set[int]:
    """Of each match of an `avoid`, the newest op, unless all are the input's.

    So the input stays a choice. The snapshot is searched, since a limit may have ended egglog.
    """
    search, found = Search(egraph, crosses=True), set()  # TensorFlow sees no scopes
    for query in ruleset.avoided(egraph.signatures()):
        for match in search.matches(query):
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
