"""Changes that a GraphDef needs before it can be read as its user means it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDefLibrary
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef

from saturate.errors import SaturateError
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.import_library import called_by, reachable
from saturate.formats.protobuf.import_nodes import result_types
from saturate.formats.protobuf.interface import PLACEHOLDERS
from saturate.formats.protobuf.naming import Names
from saturate.formats.protobuf.topology import CONTROL_PORT, Edge, Topology, kind, node_of, nodes_in
from saturate.formats.source import Selection
from saturate.interpreter.literals import parse_literal
from saturate.ops import dtypes
from saturate.topology import reachable as nodes_behind

_DECIDERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("Enter", "Identity", "Squeeze", "Snapshot", "StopGradient"), lambda x: x),
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "LogicalAnd": np.logical_and,
    "LogicalNot": np.logical_not,
    "LogicalOr": np.logical_or,
    "NotEqual": np.not_equal,
}
_ABSORBING = {"LogicalAnd": False, "LogicalOr": True}
_IFS, _WHILES = ("If", "StatelessIf"), ("While", "StatelessWhile")
_CALLS = ("PartitionedCall", "StatefulPartitionedCall")


def with_placeholders(
    graph_def: GraphDef, topology: Topology, inputs: Iterable[str], outputs: Iterable[str]
) -> tuple[GraphDef, dict[str, str]]:
    """A placeholder takes its node's name if it can. For other inputs, these are the new names."""
    edges = {name: Edge.parse(name) for name in inputs}
    fed = {edge for edge in edges.values() if edge.node in topology.nodes}
    fetched = {Edge.parse(name) for name in outputs}
    upstream = topology.upstream(e.node for e in fetched if e.node in topology.nodes)
    used = fetched.union(*(topology.inputs[name] for name in upstream))
    shared = {edge.node for edge in used - fed if edge.port > 0}
    moved = sorted(edge for edge in fed if edge.port > 0 or edge.node in shared)
    if not moved:
        return graph_def, {}
    result, taken, names = GraphDef(), Names(topology.nodes), dict[Edge, str]()
    result.CopyFrom(graph_def)
    for edge in moved:
        wanted = f"{edge.node}_{edge.port}"
        is_cut = edge.port >= len(topology.output_types[edge.node])
        if is_cut and wanted in topology.nodes and topology.nodes[wanted].op in PLACEHOLDERS:
            names[edge] = wanted  # the graph came of such a change
        elif edge.node not in topology.in_loops:
            names[edge] = taken.fresh(wanted)
            result.node.append(_placeholder(names[edge], topology, topology.edge(str(edge))))
    for node in result.node:
        node.input[:] = [names.get(Edge.parse(text), text) for text in node.input]
    return result, {name: names[edge] for name, edge in edges.items() if edge in names}


def _placeholder(name: str, topology: Topology, edge: Edge) -> NodeDef:
    node, maker = NodeDef(name=name, op="Placeholder"), topology.nodes[edge.node]
    node.attr["dtype"].type = tensors.without_ref(topology.output_types[edge.node][edge.port])
    node.attr["shape"].shape.CopyFrom(
        tensors.write_shape(result_types(topology, edge.node)[edge.port].shape)
    )
    node.device = maker.device
    return node


def without_killed_branches(graph_def: GraphDef, selection: Selection) -> GraphDef:
    """Nothing is asked of the nodes that go, not even that TensorFlow has their ops."""
    copy = GraphDef(node=graph_def.node, library=graph_def.library)
    given: dict[str, Any] = {node_of(name): None for name in selection.inputs}
    nodes = {node.name: node for node in copy.node}
    for name, text in selection.fixed.items():
        given[node_of(name)] = (
            _scalar(nodes[node_of(name)], text) if node_of(name) in nodes else None
        )
    values, dead = _decided(copy.node, given)
    live = {n.name: n for n in copy.node if Edge(n.name, CONTROL_PORT) not in dead}
    _decide_in_functions(copy.library, list(live.values()), values)
    for node in list(live.values()):
        live |= {new.name: new for new in _mended(node, live, values, dead)}
    consumed = {node_of(text) for node in graph_def.node for text in node.input}
    ends = [node.name for node in graph_def.node if node.name not in consumed]
    ends += map(node_of, [*selection.inputs, *selection.outputs, *selection.fixed])
    kept = nodes_behind(
        filter(live.__contains__, ends),
        lambda name: (n for n in map(node_of, live[name].input) if n in live),
    )
    result = GraphDef(
        versions=graph_def.versions, node=[n for n in live.values() if n.name in kept]
    )
    result.library.CopyFrom(reachable(copy.library, result.node))
    return result


def _decided(
    nodes: Sequence[NodeDef], given: Mapping[str, Any]
) -> tuple[dict[Edge, Any], set[Edge]]:
    """The scalars that are known, and the edges that are dead. A node is if its control is.

    `given` has the inputs, with None for those that may be anything.
    """
    values = {Edge(name, 0): x for name, x in given.items() if x is not None}
    dead, users = set[Edge](), dict[str, list[NodeDef]]()
    for node in nodes:
        for text in node.input:
            users.setdefault(node_of(text), []).append(node)
    back_edges = {node.name for node in nodes if kind(node) == "NextIteration"}
    pending = list(nodes)
    for node in pending:  # grows as it is read
        if node.name in given:
            continue
        before, edges = len(values) + len(dead), _edges(node)
        data = [edge for edge in edges if edge.port != CONTROL_PORT]
        known = [values.get(edge) for edge in data]
        if kind(node) == "Switch" and known[1:]:
            if known[1] is not None:
                dead.add(Edge(node.name, int(not known[1])))
            values |= {Edge(node.name, port): known[0] for port in (0, 1) if known[0] is not None}
        elif (value := _value(node, known)) is not None:
            values[Edge(node.name, 0)] = value
        if kind(node) == "Merge":
            is_dead = all(_is_dead(edge, dead) for edge in data if edge.node not in back_edges)
        else:
            is_dead = node.op != "ControlTrigger" and any(_is_dead(edge, dead) for edge in edges)
        if is_dead:
            dead.add(Edge(node.name, CONTROL_PORT))
        if len(values) + len(dead) > before:
            pending += users.get(node.name, ())
    return values, dead


def _edges(node: NodeDef) -> list[Edge]:
    """In a function a tensor is `node:output:0`."""
    return [Edge.parse(re.sub(r":\w+:", ":", text)) for text in node.input]


def _value(node: NodeDef, operands: Sequence[Any]) -> Any:
    """None for all that is not a known scalar."""
    known = [x for x in operands if x is not None]
    if node.op == "Const":
        return _scalar(node, None)
    if node.op in _ABSORBING and _ABSORBING[node.op] in known:
        return _ABSORBING[node.op]
    if len(known) < len(operands) or not known:
        return None
    if node.op == "Cast" and node.attr["DstT"].type == tf.bool.as_datatype_enum:
        return bool(known[0])
    return _DECIDERS[node.op](*known) if node.op in _DECIDERS else None


def _scalar(node: NodeDef, text: str | None) -> Any:
    with suppress(SaturateError, ValueError):
        if text is not None:
            type = node.attr["dtype"].type if "dtype" in node.attr else tf.bool.as_datatype_enum
            return parse_literal(text, dtypes.value_dtype(tensors.element_of(type))).item()
        if not node.attr["value"].tensor.tensor_shape.dim:
            return tensors.read_tensor(node.attr["value"].tensor).value.elements[0]
    return None


def _decide_in_functions(
    library: FunctionDefLibrary, nodes: Sequence[NodeDef], values: Mapping[Edge, Any]
) -> None:
    """A decided If comes to take its branch either way. Values enter what has one user."""
    functions = {function.signature.name: function for function in library.function}
    uses = Counter(name for node in nodes_in(library, nodes) for name in called_by([node]))
    pending = [(node, values) for node in nodes]
    for node, known in pending:  # grows as it is read
        operands = [known.get(edge) for edge in _edges(node) if edge.port != CONTROL_PORT]
        if node.op in _IFS and operands and (predicate := operands.pop(0)) is not None:
            taken, killed = ("then_branch", "else_branch")[:: 1 if predicate else -1]
            node.attr[killed].CopyFrom(node.attr[taken])
        if node.op in _WHILES and (body := functions.get(node.attr["body"].func.name)):
            ends = zip(operands, body.signature.input_arg, body.signature.output_arg)
            operands = [x if body.ret.get(b.name) == a.name else None for x, a, b in ends]
        for name in called_by([node]) & functions.keys():
            if uses.pop(name, 0) == 1 and node.op in _IFS + _WHILES + _CALLS:
                given = {a.name: x for a, x in zip(functions[name].signature.input_arg, operands)}
                inner = _decided(functions[name].node_def, given)[0]
                pending += ((each, inner) for each in functions[name].node_def)


def _is_dead(edge: Edge, dead: set[Edge]) -> bool:
    return edge in dead or Edge(edge.node, CONTROL_PORT) in dead


def _mended(
    node: NodeDef, live: Mapping[str, NodeDef], values: Mapping[Edge, Any], dead: set[Edge]
) -> Iterator[NodeDef]:
    """Changes a node that had to do with a killed branch, and gives the new ones that it needs."""
    edges = list(map(Edge.parse, node.input))
    if kind(node) == "Switch" and edges[1:] and edges[1] in values:
        source = live.get(edges[0].node)
        if node.op == "Switch" or (source and source.op == "Const"):  # as freezing leaves one
            node.op, types = "IdentityN", [node.attr["T"].type] * 2
            node.attr["T"].list.type[:] = [*types, tf.bool.as_datatype_enum]
            node.input.insert(0, node.input[0])
    elif kind(node) in ("Merge", "ControlTrigger") and any(_is_dead(e, dead) for e in edges):
        kept = [edge for edge in edges if not _is_dead(edge, dead)]
        data = [edge for edge in kept if edge.port != CONTROL_PORT]
        if len(data) <= 1:  # else it would tell other positions
            node.input[:] = map(str, kept)
        if len(data) == 1:
            yield _passing_on(node, Names(live).fresh(f"{node.name}/index"), edges.index(data[0]))


def _passing_on(merge: NodeDef, name: str, position: int) -> NodeDef:
    """A Merge with one input left becomes an IdentityN, of that and of the constant returned."""
    index = NodeDef(name=name, op="Const", input=[f"^{node_of(merge.input[0])}"])
    index.attr["dtype"].type = tf.int32.as_datatype_enum
    index.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(position, tf.int32))
    merge.op, types = "IdentityN", [merge.attr["T"].type, index.attr["dtype"].type]
    merge.attr["T"].list.type[:] = types
    del merge.attr["N"]
    merge.input.insert(1, name)
    return index
