"""Writes scheduled nodes as islands and executor ops, with their results and control edges."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from saturate.analysis.dataflow import GRAPH, ISLAND
from saturate.analysis.liveness import Conditions
from saturate.ir.core import Block, Op, Value
from saturate.ir.types import CONTROL
from saturate.transforms.forms import drop_implied_controls
from saturate.transforms.graphs import fill_empty_island, new_island, substitute
from saturate.transforms.tidy import drop_empty_nodes
from saturate.translate.scopes import GraphScope


@dataclass(eq=False)
class Draft:
    """An island to be, or an executor op. Its ops still use each other's results directly."""

    ops: list[Op]
    is_island: bool
    conditions: Conditions = frozenset()
    passed: dict[Value, Value] = field(default_factory=dict)
    """For each of its gates' results, the value that the gate passes on."""
    inputs: list[Value] = field(default_factory=list)
    """The values of other nodes that it uses."""
    after: set[Draft] = field(default_factory=set)
    pivots: list[Value] = field(default_factory=list)
    """Results of Switches with which it must be dead."""


def assemble(
    nodes: Sequence[Draft],
    roots: Collection[Draft],
    owners: Mapping[Value, Draft],
    scope: GraphScope,
) -> Block:
    """A graph's body, of the roots and what they need. The last node is the fetch."""
    needed, exported = set(roots), set()
    for node in reversed(nodes):
        if node in needed:
            needed.update(node.after, (owners[value] for value in node.inputs + node.pivots))
            exported.update(node.inputs)
    body = _write([node for node in nodes if node in needed], exported, owners, scope)
    graph, fetch = Op(GRAPH, regions=[[body]]), body.ops[-1]
    fetched = list(fetch.operands)
    drop_implied_controls(graph)
    if scope.has_named_controls:
        fetch.operands = fetched
    drop_empty_nodes(graph, scope.has_named_controls)
    if scope.one_op_per_island:
        for island in body.ops:  # a GraphDef has no node without an op
            if island.name == ISLAND and len(island.body.ops) == 1:
                fill_empty_island(island)
    return body


def _write(
    nodes: Sequence[Draft], exported: set[Value], owners: Mapping[Value, Draft], scope: GraphScope
) -> Block:
    order = {node: index for index, node in enumerate(nodes)}
    graph = scope.liveness.flow.graph
    outer: dict[Value, Value] = {}
    controls: dict[Draft, Value] = {}
    pivots: dict[Value, Value] = {}
    written: list[Op] = []
    for node in nodes:
        for value in node.pivots:
            if value not in pivots:
                written.append(new_island((), [value], (), Op(ISLAND, offset=graph.offset)))
                pivots[value] = written[-1].results[-1]
        after = [controls[earlier] for earlier in sorted(node.after, key=order.__getitem__)]
        after += (pivots[value] for value in node.pivots)
        renamed = {
            v: controls[owners[v]] if v.type is CONTROL else outer.get(v) for v in node.inputs
        }
        seen = {old: new for old, new in renamed.items() if new}
        for op in node.ops:
            substitute(op, seen)
        if node.is_island:
            results = [value for op in node.ops for value in op.results]
            given = {v: v for v in results if v in exported or scope.one_op_per_island}
            given.update((g, seen.get(v, v)) for g, v in node.passed.items() if g in exported)
            yielded = list(dict.fromkeys(given.values()))
            origin = node.ops[0] if len(node.ops) == 1 else Op(ISLAND, offset=graph.offset)
            op = new_island(node.ops, yielded, after, origin)
            positions = dict(zip(yielded, op.results))
            outer.update((value, positions[inner]) for value, inner in given.items())
        else:
            (op,) = node.ops
            op.operands += after
        if op.results:
            controls[node] = op.results[-1]
        written.append(op)
    return Block(ops=written)
