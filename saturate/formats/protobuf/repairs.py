"""Changes that a GraphDef needs before it can be read as its user means it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef

from saturate.errors import SaturateError
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.import_library import reachable
from saturate.formats.protobuf.import_nodes import result_types
from saturate.formats.protobuf.interface import PLACEHOLDERS
from saturate.formats.protobuf.naming import Names
from saturate.formats.protobuf.topology import CONTROL_PORT, Edge, Topology, kind, node_of
from saturate.formats.source import Selection
from saturate.interpreter.literals import parse_literal
from saturate.ops import dtypes
from saturate.topology import reachable as nodes_behind

_DECIDERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("Identity", "Squeeze", "Snapshot", "StopGradient"), lambda x: x),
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
    values, dead = _decided(graph_def, {node_of(n): x for n, x in selection.fixed.items()})
    copy = GraphDef(node=graph_def.node)
    live = {n.name: n for n in copy.node if Edge(n.name, CONTROL_PORT) not in dead}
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
    result.library.CopyFrom(reachable(graph_def.library, result.node))
    return result


def _decided(graph_def: GraphDef, fixed: Mapping[str, str]) -> tuple[dict[Edge, Any], set[Edge]]:
    """The scalars that are known, and the edges that are dead. A node is if its control is."""
    values, dead, users = dict[Edge, Any](), set[Edge](), dict[str, list[NodeDef]]()
    for node in graph_def.node:
        for text in node.input:
            users.setdefault(node_of(text), []).append(node)
    back_edges = {node.name for node in graph_def.node if kind(node) == "NextIteration"}
    pending = list(graph_def.node)
    for node in pending:  # grows as it is read
        before, own = len(values) + len(dead), Edge(node.name, 0)
        edges = list(map(Edge.parse, node.input))
        data = [edge for edge in edges if edge.port != CONTROL_PORT]
        known = [values[edge] for edge in data if edge in values]
        if node.name in fixed or node.op == "Const":
            with suppress(SaturateError, ValueError):
                values[own] = _scalar(node, fixed.get(node.name))
        elif node.op in _DECIDERS and len(known) == len(data):
            values[own] = _DECIDERS[node.op](*known)
        elif kind(node) == "Switch" and data[1:] and data[1] in values:
            taken = int(bool(values[data[1]]))
            dead.add(Edge(node.name, 1 - taken))
            values |= {Edge(node.name, taken): values[edge] for edge in data[:1] if edge in values}
        if kind(node) == "Merge":
            is_dead = all(_is_dead(edge, dead) for edge in data if edge.node not in back_edges)
        else:
            is_dead = node.op != "ControlTrigger" and any(_is_dead(edge, dead) for edge in edges)
        if is_dead and node.name not in fixed:
            dead.add(Edge(node.name, CONTROL_PORT))
        if len(values) + len(dead) > before:
            pending += users.get(node.name, ())
    return values, dead


def _scalar(node: NodeDef, text: str | None) -> Any:
    """Raises `ValueError` if it is not one."""
    if text is not None:
        data_type = node.attr["dtype"].type if "dtype" in node.attr else tf.bool.as_datatype_enum
        return parse_literal(text, dtypes.value_dtype(tensors.element_of(data_type))).item()
    if node.attr["value"].tensor.tensor_shape.dim:
        raise ValueError
    return tensors.read_tensor(node.attr["value"].tensor).value.elements[0]


def _is_dead(edge: Edge, dead: set[Edge]) -> bool:
    return edge in dead or Edge(edge.node, CONTROL_PORT) in dead


def _mended(
    node: NodeDef, live: Mapping[str, NodeDef], values: Mapping[Edge, Any], dead: set[Edge]
) -> Iterator[NodeDef]:
    """Changes a node that had to do with a killed branch, and gives the new ones that it needs."""
    edges = list(map(Edge.parse, node.input))
    if node.op in ("If", "StatelessIf") and edges[0] in values:
        taken, killed = ("then_branch", "else_branch")[:: 1 if values[edges[0]] else -1]
        node.attr[killed].CopyFrom(node.attr[taken])
    elif kind(node) == "Switch" and edges[1:] and edges[1] in values:
        source = live.get(edges[0].node)
        if node.op == "Switch" or (source and source.op == "Const"):  # as freezing leaves one
            node.op, types = "IdentityN", [node.attr["T"].type] * 2
            node.attr["T"].list.type[:] = types
            node.input[1] = node.input[0]
            node.input.append(f"^{edges[1].node}")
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
