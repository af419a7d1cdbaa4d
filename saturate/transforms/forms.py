"""Conversions between a program's forms: lifted, in graphs, and one op per island."""

from __future__ import annotations

from collections import Counter

from saturate.analysis.dataflow import (
    FETCH,
    GRAPH,
    ISLAND,
    LOOP_COND,
    MERGE,
    SWITCHES,
    may_be_taken_apart,
)
from saturate.analysis.effects import AS_IS
from saturate.ir.core import Block, Module, Op, Value
from saturate.ops.table import OpTable
from saturate.transforms.editor import graph_editors
from saturate.transforms.graphs import (
    control_of,
    control_operands,
    inputs_of,
    is_straight_line,
    new_island,
    set_controls,
    sole_graph,
    wrapped_op,
)
from saturate.transforms.split import Edges, split_graph

_STRICT = {ISLAND, LOOP_COND, *SWITCHES}
"""They wait for all their inputs, pass deadness on, and stay in their frame."""
_EDGES_PER_JOIN = 8
"""A NoOp is worth having if it saves more edges than this."""


def wrap_in_graphs(module: Module) -> None:
    """Put the body of each lifted function of one block into a graph of one island."""
    for function in module.functions.values():
        if not is_straight_line(function) or sole_graph(function):
            continue
        *ops, terminator = function.body.ops
        island = new_island(ops, terminator.operands, (), function)
        # TensorFlow prints this island with braces, as the printer does for a written yield.
        island.body.ops[-1].offset = terminator.offset
        fetch = Op(FETCH, island.results[:-1] or island.results, loc=function.loc)
        types = [value.type for value in terminator.operands]
        body = Block(ops=[island, fetch])
        graph = Op(GRAPH, (), types, regions=[[body]], loc=function.loc, offset=function.offset)
        terminator.operands = list(graph.results)
        function.body.ops = [graph, terminator]


def split_islands(module: Module, ops: OpTable) -> None:
    """Give every op an island of its own, with only the control edges that are needed."""
    for editor in graph_editors(module, ops):
        if AS_IS in editor.function.attrs:
            continue
        split_graph(editor, Edges.NEEDED)
        drop_implied_controls(editor.graph)
        if editor.joins:
            _dissolve_joins(editor.graph, editor.joins)
            drop_implied_controls(editor.graph)
        for node in filter(wrapped_op, editor.graph.body.ops):
            node.body.ops[-1].offset = -1  # so that it is printed with `wraps`


def _dissolve_joins(graph: Op, joins: set[Op]) -> None:
    """Let the users of a join wait for its inputs, unless it saves several edges."""
    users = Counter(value for node in graph.body.ops for value in node.operands)
    dissolved: dict[Value, list[Value]] = {}
    kept = []
    for node in graph.body.ops:
        if any(value in dissolved for value in node.operands):
            set_controls(node, (c for v in control_operands(node) for c in dissolved.get(v, [v])))
        inward, outward = len(node.operands), users[control_of(node)] if node in joins else 0
        if node in joins and inward * outward <= inward + outward + _EDGES_PER_JOIN:
            dissolved[control_of(node)] = node.operands
        else:
            kept.append(node)
    graph.body.ops = kept


def drop_implied_controls(graph: Op) -> None:
    """Remove each control edge that a path through strict nodes stands for."""
    nodes = graph.body.ops
    members = set(nodes)
    controlling = {v.op: None for node in nodes for v in control_operands(node)}
    index = {node: position for position, node in enumerate(controlling)}
    inputs = [inputs_of(node, members) for node in nodes] if index else []
    last_use = {value.op: position for position, used in enumerate(inputs) for value in used}
    above: dict[Op | None, int] = {}  # for each node still in use, a bit for each ancestor
    functional = set(filter(may_be_taken_apart, nodes))
    for position, (node, used) in enumerate(zip(nodes, inputs)):
        controls = dict.fromkeys(control_operands(node))
        implied = direct = 0
        # A Merge does not wait for its data, and a functional op need not.
        for value in controls if node.name == MERGE or node in functional else used:
            implied = _union(implied, above.get(value.op, 0))
            if value.op in index and value in controls:
                direct |= 1 << index[value.op]
            elif value.op in index and value.op not in functional:  # whose result may come early
                implied |= 1 << index[value.op]
        set_controls(node, (v for v in controls if not implied >> index[v.op] & 1))
        if node in last_use and node.name in _STRICT:
            above[node] = _union(implied, direct)
        for value in used:
            if last_use[value.op] == position:
                above.pop(value.op, None)


def _union(a: int, b: int) -> int:
    """`a | b`, without a copy where one will do: the sets are long and mostly shared."""
    return a | b if a and b and a is not b else a or b
