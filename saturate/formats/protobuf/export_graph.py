"""A module to a GraphDef: nodes for its entry function, and a library for the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef

from saturate.analysis.effects import PARTIAL_RUNS
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.control_returns import barrier, wait_through_operands
from saturate.formats.protobuf.export_library import export_library
from saturate.formats.protobuf.export_nodes import NodeWriter
from saturate.formats.protobuf.flatten import Flattened, Node, Port, identity, one_op_per_island
from saturate.formats.protobuf.grappler_guards import guard_nodes
from saturate.formats.protobuf.naming import Names, legal_name, name_nodes
from saturate.formats.protobuf.origin import Origin
from saturate.formats.protobuf.topology import Edge
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Module, Op
from saturate.ir.entry import (
    argument_attrs,
    declared_names,
    entry_function,
    input_names,
    output_names,
)
from saturate.ir.locations import NodeName
from saturate.ir.types import Type


class ExportedGraph(NamedTuple):
    graph_def: GraphDef
    inputs: list[str]
    """The tensor that stands for each argument, as `name:0`."""
    outputs: list[str]
    """The tensor of each result. Fetching it also runs the function's effects."""


def export_graph(
    module: Module, function: str | None = None, origin: Origin | None = None
) -> ExportedGraph:
    origin = origin or Origin(GraphDef())
    module = one_op_per_island(module)
    entry = entry_function(module, function)
    versions = module.op.attrs.value("tf.versions", {"producer": tf.version.GRAPH_DEF_VERSION})
    graph_def = GraphDef(versions=versions)
    others = [other for other in module.functions.values() if other is not entry]
    export_library(module, others, origin, graph_def.library)

    names = Names()
    inputs = [
        _input_node(names.fresh(_node_name(name)), value.type, attrs)
        for name, value, attrs in zip(input_names(entry), entry.body.args, argument_attrs(entry))
    ]
    body = Flattened(module, entry, inputs)
    guard_nodes(body, origin)
    # Under partial runs each effect is behind the kept nodes that need it, and behind no other.
    targets = [] if PARTIAL_RUNS in module.op.attrs else body.targets
    outputs = _name_outputs(entry, body, inputs, barrier(body, body.results, targets), origin)
    wait_through_operands(body, origin)
    nodes = [*inputs, *body.nodes]
    name_nodes(nodes, body.kept, "", (node.name for node in origin.graph_def.node))
    NodeWriter(module, origin, nodes, None).write(graph_def.node)
    if origin.graph_def.HasField("debug_info"):
        graph_def.debug_info.CopyFrom(origin.graph_def.debug_info)
    return ExportedGraph(graph_def, [f"{node.name}:0" for node in inputs], outputs)


def _node_name(name: str) -> str:
    return name if legal_name(name) == name.lstrip("_") else legal_name(name)


def _input_node(name: str, type: Type, given: Attrs) -> Node:
    names = [key for key in given if key == "tf.device" or key.startswith("tf._")]
    attrs = {key.removeprefix("tf."): given[key] for key in names}
    op = "Placeholder"
    if tensors.variable_type(type):
        op, attrs["shared_name"] = "VarHandleOp", Attr.of(name)
    return Node(op, types=[type], attrs=Attrs(attrs), label=NodeName(name), name=name)


def _name_outputs(
    entry: Op, body: Flattened, inputs: Sequence[Node], controls: list[Node], origin: Origin
) -> list[str]:
    groups: dict[str, dict[int, Port]] = {}
    edges = [Edge.parse(name) for name in output_names(entry)]
    for index, port in enumerate(body.results):
        if groups.setdefault(edges[index].node, {}).setdefault(edges[index].port, port) != port:
            edges[index] = Edge(f"{edges[index].node}/output{index}", 0)
            groups[edges[index].node] = {0: port}

    names = Names(node.name for node in inputs)
    holders: dict[str, Node] = {}
    for name, ports in groups.items():
        holder = next(iter(ports.values())).node
        in_place = all(port == Port(holder, number) for number, port in ports.items())
        if controls or not in_place or holder.label != NodeName(name):
            filler = next(iter(ports.values()))
            values = [ports.get(number, filler) for number in range(max(ports) + 1)]
            holder = body.add(identity(values, controls, NodeName(name)))
            if (original := origin.nodes.get(NodeName(name))) and original.device:
                holder.attrs = Attrs({"device": Attr.of(original.device)})
        holder.name = holder.name or names.fresh(_node_name(name))
        holders[name] = holder
    if controls and not groups:
        for name in declared_names(entry, "control_outputs") or ["run"]:
            body.add(identity((), controls)).name = names.fresh(_node_name(name))
    return [f"{holders[edge.node].name}:{edge.port}" for edge in edges]
