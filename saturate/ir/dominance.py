"""Dominance among the blocks of a region."""

from __future__ import annotations

from saturate.ir.core import Block, Region


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each reachable block, those that it immediately dominates.

    This is the iterative algorithm of Cooper, Harvey and Kennedy.
    """
    entry = region[0]
    predecessors: dict[Block, list[Block]] = {entry: []}
    rank: dict[Block, int] = {}  # in postorder
    path = [(entry, iter(entry.ops[-1].successors))]
    while path:
        block, successors = path[-1]
        successor = next(successors, None)
        if successor is None:
            rank[path.pop()[0]] = len(rank)
            continue
        if successor not in predecessors:
            path.append((successor, iter(successor.ops[-1].successors)))
        predecessors.setdefault(successor, []).append(block)

    order = list(rank)[-2::-1]
    parent, changed = {entry: entry}, True
    while changed:
        changed = False
        for block in order:
            common, *others = (source for source in predecessors[block] if source in parent)
            for other in others:
                while common is not other:
                    if rank[common] < rank[other]:
                        common = parent[common]
                    else:
                        other = parent[other]
            changed |= parent.get(block) is not common
            parent[block] = common

    children: dict[Block, list[Block]] = {block: [] for block in rank}
    for block in order:
        children[parent[block]].append(block)
    return children
