"""Finds the ops that rules made and that complete a pattern which the output must avoid.

It searches the e-graph itself, since a limit may end a run before egglog has seen the last nodes.
"""

from __future__ import annotations

from collections.abc import Container, Iterator

from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import CROSS, Role
from saturate.rewrite.query import Query, Recipe
from saturate.rewrite.ruleset import RuleSet

_Slots = dict[int, int]


def avoided_nodes(egraph: EGraph, ruleset: RuleSet, made: Container[int]) -> set[int]:
    """Of each match, the newest op, unless all are the input's. So the input stays a choice."""
    heads = (kind.head for kind in egraph.kinds.ops if kind.head)
    queries = ruleset.avoided({head.signature for head in heads})
    if not queries:
        return set()
    by_op: dict[str, list[int]] = {query.atoms[0].signature.op: [] for query in queries}
    for node, kind in enumerate(egraph.kind):
        if kind.head and kind.head.signature.op in by_op and node not in egraph.duplicates:
            by_op[kind.head.signature.op].append(node)
    found = set()
    for query in queries:
        for root in by_op[query.atoms[0].signature.op]:
            for nodes, slots in _matches(egraph, query, [root], {0: egraph.find(root)}):
                newest = max((node for node in nodes if node in made), default=None)
                if newest is not None and newest not in found:
                    matched = [head for node in nodes if (head := egraph.kind[node].head)]
                    terms = [egraph.info[slots[slot]] for slot in range(query.slots)]
                    if isinstance(ruleset.apply(query, matched, terms), Recipe):
                        found.add(newest)
    return found


def _matches(
    egraph: EGraph, query: Query, nodes: list[int], slots: _Slots
) -> Iterator[tuple[list[int], _Slots]]:
    """`nodes` are those of the first atoms. The last of them is yet to be checked."""
    atom, head = query.atoms[len(nodes) - 1], egraph.kind[nodes[-1]].head
    if head is None or head.signature != atom.signature:
        return
    slots = dict(slots)
    own = atom.operands if atom.token is None else (*atom.operands, atom.token)
    for slot, child in zip(own, map(egraph.find, egraph.children[nodes[-1]][1:])):
        if slots.setdefault(slot, child) != child:
            return
    if len(nodes) == len(query.atoms):
        yield nodes, slots
        return
    wanted = query.atoms[len(nodes)].slot
    for eclass in [slots[wanted]] if wanted in slots else _packed(egraph, query, wanted, slots):
        for node in _members(egraph, eclass):
            yield from _matches(egraph, query, [*nodes, node], slots | {wanted: eclass})


def _packed(egraph: EGraph, query: Query, of: int, slots: _Slots) -> Iterator[int]:
    """The classes of the ops whose result the pattern picks."""
    slot, _, index = next(each for each in query.projections if each.of == of)
    for node in _members(egraph, slots[slot]):
        if egraph.kind[node].role is Role.RESULT and egraph.kind[node].detail == index:
            yield egraph.find(egraph.children[node][1])


def _members(egraph: EGraph, eclass: int) -> list[int]:
    """In whatever place, since TensorFlow sees no islands."""
    classes = [eclass]
    nodes = []
    for each in classes:  # grows as it is read
        for node in egraph.members(each):
            if egraph.kind[node] is not CROSS:
                nodes += [node] * (node not in egraph.duplicates)
            elif (source := egraph.find(egraph.children[node][1])) not in classes:
                classes.append(source)
    return nodes
