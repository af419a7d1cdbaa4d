"""The nodes that would make one output of a graph need what only others needed.

`concat([a, b])[:2]` may equal `a[:2]`, but a session that fetches the latter need not feed `b`.
Likewise an AddN equals an AddV2, but fails on shapes that the AddV2 broadcasts.
"""

from __future__ import annotations

from collections.abc import Container
from functools import reduce
from itertools import count
from operator import and_

from saturate.egraph.answers import Firing
from saturate.egraph.kinds import Kind, Role
from saturate.egraph.snapshot import Snapshot

_ANY = -1


def detours(egraph: Snapshot, views: Container[int]) -> set[int]:
    """Each class keeps a node. Sets of outputs are bit masks."""
    roots, needing = egraph.roots(), _outputs_needing(egraph)
    lenient = _join_classes(egraph, needing)
    allowed: dict[int, int] = {}
    """For each class, the outputs that lose nothing by needing it."""

    def allowed_by_operands(node: int) -> int:
        return reduce(and_, (allowed[roots[child]] for child in egraph.children[node][1:]), _ANY)

    for eclass in dict.fromkeys(roots):
        fact = egraph.info[eclass].fact
        if fact and fact.constant:
            allowed[eclass] = _ANY
        else:
            allowed[eclass] = needing[eclass] or allowed_by_operands(eclass)

    found: set[int] = set()
    for eclass, outputs in allowed.items():
        nodes = [n for n in egraph.members(eclass) if n not in views and n not in egraph.duplicates]
        nodes = [n for n in nodes if eclass not in map(roots.__getitem__, egraph.children[n])]
        kept = [node for node in nodes if not outputs & ~allowed_by_operands(node)] or nodes
        if eclass in lenient:
            kept = _derived_from(lenient[eclass], kept, egraph) or kept
        found.update(set(nodes).difference(kept))
    return found


def _outputs_needing(egraph: Snapshot) -> list[int]:
    """For each node of the input."""
    outputs, numbers = [0] * len(egraph.kind), count()
    for node in reversed(range(len(outputs))):
        is_end = egraph.kind[node].role is Role.END
        for child in egraph.children[node][1:] if node not in egraph.makers else ():
            outputs[child] |= 1 << next(numbers) if is_end else outputs[node]
    return outputs


def _join_classes(egraph: Snapshot, outputs: list[int]) -> dict[int, Kind]:
    """Gives each class the outputs of its members.

    Returns the kind of the right side for those in which a left side met what other outputs need.
    """
    parent, lenient = list(range(len(outputs))), dict[int, Kind]()

    def find(node: int) -> int:
        while parent[node] != node:
            parent[node] = node = parent[parent[node]]
        return node

    for old, new, cause in egraph.unions:
        old, new = find(old), find(new)
        if isinstance(cause, Firing) and cause.answer.steps and outputs[new] & ~outputs[old]:
            facts = filter(None, (egraph.info[egraph.find(slot)].fact for slot in cause.slots))
            if not all(fact.type.is_static for fact in facts):
                lenient[egraph.find(old)] = cause.answer.steps[-1].kind
        parent[max(old, new)] = min(old, new)
        outputs[min(old, new)] = outputs[old] | outputs[new]
    return lenient


def _derived_from(kind: Kind, nodes: list[int], egraph: Snapshot) -> list[int]:
    """Those of this kind, and those that rules made of them."""
    kinds = {kind}
    for node in sorted(nodes):
        if node in egraph.makers and kinds.intersection(egraph.makers[node].answer.kinds[:1]):
            kinds.add(egraph.kind[node])
    return [node for node in nodes if egraph.kind[node] in kinds]
