"""The passes that put ops into graphs and islands, and take them out."""

from __future__ import annotations

from collections.abc import Callable

from saturate.analysis.dataflow import GRAPH, ISLAND
from saturate.analysis.effects import Effects
from saturate.ir.core import Module, Op, Value
from saturate.ops.table import BUILTIN
from saturate.transforms.editor import graph_editors
from saturate.transforms.forms import wrap_in_graphs
from saturate.transforms.graphs import (
    blocks_in,
    graphs_in,
    is_entry,
    lifted_ops,
    needed_nodes,
    set_controls,
    sole_graph,
    substitute,
)
from saturate.transforms.split import Edges, split_graph


def to_executor(module: Module) -> None:
    """Put each function's body into a graph of one island."""
    wrap_in_graphs(module)


def to_functional(module: Module) -> None:
    """Replace each graph of islands by their ops."""
    for function in module.functions.values():
        for graph in graphs_in(function):
            for node in graph.body.ops[:-1]:
                if node.name != ISLAND:
                    problem = f"is not supported for lifting out of {GRAPH}, expected {ISLAND}"
                    hint = "a graph with V1 control flow cannot be lifted, but can be coarsened"
                    raise module.error(node, f"'{node.name}' op {problem}", hint)
    lift_graphs(module, lambda graph: True)


def lift_graphs(module: Module, chosen: Callable[[Op], bool]) -> None:
    """Replace the `chosen` graphs, which hold only islands, by the ops that they would run."""
    _prune(module, is_entry)
    for function in module.functions.values():
        lifted: dict[Value, Value] = {}
        for block in blocks_in(function):
            ops, block.ops = block.ops, []
            for op in ops:
                block.ops += lifted_ops(op, lifted) if op.name == GRAPH and chosen(op) else [op]
        substitute(function, lifted)


def prune_graphs(module: Module, ops_to_preserve: tuple[str, ...] = ()) -> None:
    """Remove the nodes that no fetch depends on."""

    def has_fetches(function: Op) -> bool:
        """A V1 graph that was imported without them may be asked for any node."""
        return is_entry(function) or function.attrs.value("sym_name") != "main"

    _prune(module, has_fetches, ops_to_preserve)


def _prune(module: Module, chosen: Callable[[Op], bool], preserved: tuple[str, ...] = ()) -> None:
    effects = Effects(module, BUILTIN)

    def is_root(node: Op) -> bool:
        ops = node.body.ops[:-1] if node.name == ISLAND else []
        return any(op.name in preserved or ((e := effects.of(op)) and e.must_run) for op in ops)

    functions = filter(chosen, module.functions.values())
    needed = {graph: needed_nodes(graph, is_root) for f in functions for graph in graphs_in(f)}
    for graph, nodes in needed.items():
        graph.body.ops = [node for node in graph.body.ops if node in nodes]


def break_up_islands(module: Module) -> None:
    """Give each op an island of its own, with control edges for the order of effects."""
    for editor in graph_editors(module, BUILTIN):
        split_graph(editor, Edges.ALL)


def split_into_island_per_op(module: Module) -> bool:
    """Give each op of a function's only island an island of its own, with no control edges."""
    graphs = {_graph_of_one_island(module, f) for f in module.functions.values() if f.regions[0]}
    unordered = False
    for editor in graph_editors(module, BUILTIN):
        if editor.graph in graphs:
            island, fetch = editor.graph.body.ops
            unordered |= any(map(editor.effect, island.body.ops))
            set_controls(fetch, ())
            split_graph(editor, Edges.NO_ORDER)
    return unordered


def _graph_of_one_island(module: Module, function: Op) -> Op:
    graph = sole_graph(function)
    if graph is None:
        hint = "run tf-functional-to-executor-conversion first"
        raise module.error(function, "expected function to contain only a graph_op", hint)
    if len(graph.body.ops) != 2 or graph.body.ops[0].name != ISLAND:
        message = "expected graph op to contain only a single island_op and a single fetch_op"
        raise module.error(graph, message, "tf-executor-break-up-islands takes any graph")
    return graph
