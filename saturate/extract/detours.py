"""The nodes that would make one output of a graph need what only others needed.

`concat([a, b])[:2]` may equal `a[:2]`, but a session that fetches the latter need not feed `b`.
Likewise a reshape through another size may fail where the direct one does not.
"""

from __future__ import annotations

from collections.abc import Container
from functools import reduce
from itertools import count
from operator import and_

from saturate.egraph.kinds import Role
from saturate.egraph.snapshot import Snapshot

_ANY = -1


def detours(egraph: Snapshot, views: Container[int]) -> set[int]:
    """Each class keeps a node. Sets of outputs are bit masks."""
    roots, needing = egraph.roots(), _outputs_needing(egraph)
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
        longer = [node for node in nodes if outputs & ~allowed_by_operands(node)]
        found.update(longer if len(longer) < len(nodes) else ())
    return found


def _outputs_needing(egraph: Snapshot) -> list[int]:
    """For each class, in the input."""
    outputs, numbers = [0] * len(egraph.kind), count()
    for node in reversed(range(len(outputs))):
        is_end = egraph.kind[node].role is Role.END
        for child in egraph.children[node][1:] if node not in egraph.makers else ():
            outputs[child] |= 1 << next(numbers) if is_end else outputs[node]
    for node, root in enumerate(egraph.roots()):
        outputs[root] |= outputs[node]
    return outputs
