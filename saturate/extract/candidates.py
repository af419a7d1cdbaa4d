"""The nodes of each class that are worth considering."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.errors import SaturateError
from saturate.extract.part import Part, cheapest_trees
from saturate.extract.problem import ExtractionProblem

_RIVALS = 8
"""A node is compared with so many of its class's cheapest, since classes can be huge."""


def candidate_nodes(problem: ExtractionProblem) -> list[list[int]]:
    """Each class's nodes, less those that another beats in both cost and children.

    The first nodes of all classes form no cycle, and cost no more than the initial choice.
    """
    members: list[list[int]] = [[] for _ in range(problem.class_count)]
    for node, eclass in enumerate(problem.node_class):
        members[eclass].append(node)
    initial = problem.initial
    if initial is None:
        initial = _ground(problem, members)
    for eclass, nodes in enumerate(members):
        if len(nodes) > 1:
            members[eclass] = _undominated(problem, eclass, nodes, initial[eclass])
    return members


def _ground(problem: ExtractionProblem, members: list[list[int]]) -> Sequence[int]:
    """An acyclic choice. Nodes that stand for no finite term are taken out of `members`."""
    costs, children = problem.node_cost, problem.node_children
    whole = Part(tuple(tuple((costs[n], children[n]) for n in nodes) for nodes in members), ())
    picks = cheapest_trees(whole.weighted(), free=())
    for root in problem.roots:
        if picks[root] < 0:
            raise SaturateError("nothing can be extracted: every term of a root has a cycle")
    initial = [nodes[pick] if pick >= 0 else -1 for nodes, pick in zip(members, picks)]
    for nodes in members:
        nodes[:] = [node for node in nodes if all(picks[child] >= 0 for child in children[node])]
    return initial


def _undominated(
    problem: ExtractionProblem, eclass: int, nodes: list[int], initial: int
) -> list[int]:
    costs, children = problem.node_cost, problem.node_children
    nodes = [node for node in nodes if eclass not in children[node]]
    if len(nodes) == 1:
        return nodes
    needs = {node: set(children[node]) for node in nodes}
    nodes.sort(key=lambda node: (costs[node], len(needs[node]), node != initial))
    kept: list[int] = []
    first = initial
    for node in nodes:
        for rival in kept[:_RIVALS]:
            if needs[rival] <= needs[node]:
                if node == initial:
                    first = rival
                break
        else:
            kept.append(node)
    kept.remove(first)
    return [first, *kept]
