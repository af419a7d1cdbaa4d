"""Small tools for editing `tf_executor` graphs. A *node* is an op that stands directly in one."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from saturate.analysis.dataflow import FETCH, GRAPH, ISLAND, SINK, YIELD
from saturate.ir.core import Block, Op, Value
from saturate.ir.types import CONTROL
from saturate.topology import reachable


def graphs_in(root: Op) -> list[Op]:
    """The graphs nested in `root`, each before those that contain it."""
    return [op for op in root.walk() if op.name == GRAPH][::-1]


def blocks_in(root: Op) -> list[Block]:
    """The blocks nested in `root`, each before those that contain it."""
    return [block for op in root.walk() for region in op.regions for block in region][::-1]


def is_straight_line(function: Op) -> bool:
    """Whether the function is one block, which ends in a return."""
    region = function.regions[0]
    return len(region) == 1 and [op.name for op in region[0].ops[-1:]] == ["func.return"]


def sole_graph(function: Op) -> Op | None:
    """The function's graph, if it does nothing else."""
    ops = function.body.ops if is_straight_line(function) else []
    return ops[0] if len(ops) == 2 and ops[0].name == GRAPH else None


def is_entry(function: Op) -> bool:
    """Whether a session runs the function, and so only what its fetches depend on."""
    return "tf.entry_function" in function.attrs


def control_of(node: Op) -> Value:
    return node.results[-1]


def data_operands(node: Op) -> list[Value]:
    return [value for value in node.operands if value.type is not CONTROL]


def control_operands(node: Op) -> list[Value]:
    return [value for value in node.operands if value.type is CONTROL]


def set_controls(node: Op, controls: Iterable[Value]) -> None:
    node.operands = [*data_operands(node), *dict.fromkeys(controls)]


def wrapped_op(node: Op) -> Op | None:
    """The op of an island that holds one and yields exactly its results."""
    if node.name != ISLAND or len(node.body.ops) != 2:
        return None
    op, terminator = node.body.ops
    return op if terminator.operands == op.results else None


def inputs_of(op: Op, producers: Container[Op | None]) -> list[Value]:
    """The results of `producers` that `op` or an op nested in it uses, without repeats."""
    users = op.walk() if op.regions else (op,)
    return list({v: None for user in users for v in user.operands if v.op in producers})


def new_island(
    ops: Sequence[Op], yielded: Sequence[Value], controls: Iterable[Value], origin: Op
) -> Op:
    """An island around `ops`, at the location of `origin`."""
    body = Block(ops=[*ops, Op(YIELD, yielded, loc=origin.loc)])
    types = [*(value.type for value in yielded), CONTROL]
    return Op(ISLAND, controls, types, regions=[[body]], loc=origin.loc, offset=origin.offset)


def wrap(op: Op, controls: Iterable[Value] = ()) -> Op:
    return new_island([op], op.results, controls, op)


def no_op(origin: Op) -> Op:
    return Op("tf.NoOp", loc=origin.loc, offset=origin.offset)


def identity(value: Value, origin: Op) -> Op:
    """An op that passes `value` on. A plain Identity would read a ref."""
    name = "tf.RefIdentity" if value.type.is_ref else "tf.Identity"
    return Op(name, [value], [value.type], loc=origin.loc, offset=origin.offset)


def fill_empty_island(island: Op) -> None:
    """Give an island that holds no op one that does the same."""
    terminator = island.body.ops[0]
    values = terminator.operands
    op = identity(values[0], island) if values else no_op(island)
    if len(values) > 1:
        op = Op("tf.IdentityN", values, [value.type for value in values], loc=island.loc)
    island.body.ops.insert(0, op)
    terminator.operands = list(op.results)


def lifted_ops(graph: Op, replacements: dict[Value, Value]) -> list[Op]:
    """The ops of a graph of islands, in order. `replacements` gains what stands for the results."""
    *islands, _ = graph.body.ops
    for holder in (*islands, graph):
        for result, value in zip(holder.results, holder.body.ops[-1].operands):
            replacements[result] = replacements.get(value, value)
    return [op for island in islands for op in island.body.ops[:-1]]


def substitute(root: Op, replacements: Mapping[Value, Value]) -> None:
    """Replace operands in and under `root`. A replacement may itself be replaced."""
    if not replacements:
        return
    for op in root.walk() if root.regions else (root,):
        for index, value in enumerate(op.operands):
            while value in replacements:
                value = op.operands[index] = replacements[value]


def needed_nodes(graph: Op, is_root: Callable[[Op], bool]) -> set[Op]:
    """The graph's fetch and roots, and the nodes that they depend on."""
    nodes = graph.body.ops
    members = set(nodes)
    sinks = {node.operands[0].op: node for node in nodes if node.name == SINK}

    def producers(node: Op) -> Iterable[Op]:
        return filter(None, [sinks.get(node), *(value.op for value in inputs_of(node, members))])

    return set(reachable((n for n in nodes if n.name == FETCH or is_root(n)), producers))


def pivot(value: Value, origin: Op, nodes: list[Op]) -> Value:
    """A control that arrives with `value` and is dead with it. A new island goes onto `nodes`."""
    if value.type is CONTROL:
        return value
    if value.op and value.op.name == ISLAND:
        return control_of(value.op)
    nodes.append(wrap(identity(value, origin)))
    return control_of(nodes[-1])


@contextmanager
def keeping_dependencies(root: Op) -> Iterator[None]:
    """An island that no longer uses a value must still wait for it, and die with it."""
    members = {graph: set(graph.body.ops) for graph in graphs_in(root)}
    captures = {node: inputs_of(node, nodes) for nodes in members.values() for node in nodes}
    yield
    for graph, own in members.items():
        nodes: list[Op] = []
        for node in graph.body.ops:
            used = set(inputs_of(node, own))
            if lost := [value for value in captures.get(node, ()) if value not in used]:
                set_controls(node, control_operands(node) + [pivot(v, node, nodes) for v in lost])
            nodes.append(node)
        graph.body.ops = nodes
