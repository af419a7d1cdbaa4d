"""Puts back a graph that was loaded as a sequence, if extraction has not lifted it after all."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping

from saturate.analysis.dataflow import FETCH, GRAPH
from saturate.ir.core import Block, Op, Value
from saturate.transforms.graphs import substitute
from saturate.translate.islands import Draft, assemble
from saturate.translate.scopes import GraphScope


def rebuild_graph(
    block: Block, places: Mapping[Op, Hashable], effects: Collection[Op], owner: GraphScope
) -> None:
    """Each run of ops in one place becomes an island. Effects keep the order of the sequence."""
    positions = [index for index, op in enumerate(block.ops) if op in places]
    start, end = positions[0], positions[-1] + 1
    drafts: list[Draft] = []
    holders: dict[Value, Draft] = {}
    place, awaited = None, set[Draft]()
    for op in block.ops[start:end]:
        if not drafts or places.get(op, place) != place:
            place = places[op]
            drafts.append(Draft([], is_island=True))
        draft = drafts[-1]
        draft.ops.append(op)
        used = (value for user in op.walk() for value in user.operands)
        draft.inputs += (value for value in used if holders.get(value, draft) is not draft)
        holders.update(dict.fromkeys(op.results, draft))
        if op in effects or op not in places:
            draft.after |= awaited - {draft}
            awaited = {draft}
    later = block.ops[end:]
    used = (value for op in later for user in op.walk() for value in user.operands)
    fetched = [value for value in dict.fromkeys(used) if value in holders]
    fetch = Draft([Op(FETCH, fetched)], is_island=False, inputs=fetched, after=awaited)
    body, old = assemble([*drafts, fetch], [fetch], holders, owner), owner.liveness.flow.graph
    graph = Op(GRAPH, (), [value.type for value in fetched], regions=[[body]], offset=old.offset)
    for op in later:
        substitute(op, dict(zip(fetched, graph.results)))
    block.ops[start:end] = [graph]
