"""A GraphDef to a module: an entry function for its nodes, and one for each in its library."""

from __future__ import annotations

from collections.abc import Mapping

from tensorflow.core.framework.graph_pb2 import GraphDef

from saturate.analysis.effects import KEEP, PARTIAL_RUNS
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.attributes import read_attr
from saturate.formats.protobuf.bodies import keep_sheltering_calls
from saturate.formats.protobuf.import_library import concrete_names, import_library, reachable
from saturate.formats.protobuf.import_nodes import FED, BodyBuilder, result_types
from saturate.formats.protobuf.interface import PLACEHOLDERS, Interface
from saturate.formats.protobuf.partial_calls import mark_partial_calls
from saturate.formats.protobuf.signatures import Signatures
from saturate.formats.protobuf.topology import (
    CONTROL_FLOW,
    CONTROL_PORT,
    Edge,
    Topology,
    kind,
    nodes_in,
)
from saturate.ir.attributes import UNIT, Attr, Attrs
from saturate.ir.core import Block, Module, Op
from saturate.ir.entry import declare_names
from saturate.ir.locations import NodeName
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.definition import EffectKind
from saturate.ops.table import BUILTIN

OUTPUT_SHAPES = "saturate.output_shapes"
"""On a module whose nodes recorded their shapes, and so will again."""

_LAST_AMBIGUOUS_PRODUCER = 21  # until then a placeholder's empty shape meant an unknown one


class GraphImporter:
    def __init__(self, graph_def: GraphDef, signatures: Signatures) -> None:
        self.graph_def = graph_def
        self.topology = Topology(graph_def.node, signatures)
        self._library = concrete_names(graph_def.library)

    def needs_partial_runs(self, interface: Interface) -> bool:
        """Whether running some of the outputs can differ from running all and ignoring the rest."""
        if interface.targets or interface.fed or interface.named:
            return True
        several = len({edge.node for edge in interface.outputs}) > 1
        return several and not all(map(self._is_pure, interface.nodes))

    def entry_name(self, wanted: str = "main") -> str:
        taken = {function.signature.name for function in self.graph_def.library.function}
        while wanted in taken:
            wanted += "_"
        return wanted

    def function(self, name: str, interface: Interface, partial_runs: bool) -> Op:
        topology = self.topology
        arguments = {Edge(node, 0): self._input_type(node) for node in interface.inputs}
        builder = BodyBuilder(topology, arguments, self._library)
        kept, anchored = self._protect(interface) if partial_runs else (set(), {})
        extra = {node: {KEEP: Attr.of(UNIT)} for node in kept}
        for node in interface.fed & kept:
            extra[node][FED] = Attr.of(UNIT)
        builder.add_nodes([node for node in topology.order if node in interface.nodes], extra)
        for node, count in anchored.items():
            self._anchor(builder, node, count)

        fetched = {edge.node for edge in interface.outputs}
        unfetched = sorted(kept - fetched - topology.in_loops - set(interface.targets))
        results = [builder.values[edge] for edge in interface.outputs]
        targets, outputs = interface.targets + unfetched, map(str, interface.outputs)
        controls = [builder.values[Edge(node, CONTROL_PORT)] for node in targets]
        argument_attrs = [self._input_attrs(node) for node in interface.inputs]
        op = builder.finish(name, results + controls, {}, argument_attrs)
        declare_names(op, inputs=interface.inputs, outputs=outputs, control_outputs=targets)
        return op

    def module(
        self,
        interface: Interface,
        path: str,
        partial_runs: bool,
        exported: Mapping[str, set[str]],
        has_gradients: bool = True,
    ) -> Module:
        """With the whole library. See `import_library` for `exported`."""
        graph_def, signatures = self.graph_def, self.topology.signatures
        entry = self.function(self.entry_name(), interface, partial_runs)
        library = import_library(
            graph_def.library, signatures, graph_def.node, exported, has_gradients
        )
        module = make_module([entry, *library], graph_def, path, partial_runs)
        keep_sheltering_calls(module)
        return module

    def runnable(self, interfaces: Mapping[str, Interface], path: str) -> Module:
        """A function for each interface, which runs all its outputs, and only what those call."""
        entries = [self.function(name, interface, False) for name, interface in interfaces.items()]
        callers = [self.topology.nodes[name] for each in interfaces.values() for name in each.nodes]
        needed = reachable(self.graph_def.library, callers)
        library = import_library(needed, self.topology.signatures, callers, {})
        return make_module(entries + library, self.graph_def, path, partial_runs=False)

    def _is_pure(self, name: str) -> bool:
        node = self.topology.nodes[name]
        definition = None if kind(node) in CONTROL_FLOW else BUILTIN.lookup(f"tf.{node.op}")
        return definition is not None and definition.effect is EffectKind.PURE

    def _protect(self, interface: Interface) -> tuple[set[str], dict[str, int]]:
        """The nodes to keep, and those to anchor, with how many of their outputs.

        An output must keep its name and the effects that come before it. Where rules could improve
        the node itself, a kept Identity after it sees to both, and export drops that if it can.
        """
        kept = {*interface.targets, *interface.fed, *interface.named}
        anchored: dict[str, int] = {}
        for name, port in interface.outputs:
            if name in kept or name not in interface.nodes:
                continue
            op = self.topology.nodes[name].op
            if op in ("Merge", "Exit") or (self._is_pure(name) and not op.startswith("Identity")):
                anchored[name] = max(anchored.get(name, 0), port + 1)
            else:
                kept.add(name)
        return kept, anchored

    def _anchor(self, builder: BodyBuilder, name: str, count: int) -> None:
        edges = [Edge(name, port) for port in range(count)]
        values = [builder.values[edge] for edge in edges]
        attrs = {KEEP: Attr.of(UNIT)}
        if device := self.topology.nodes[name].device:
            attrs["device"] = Attr.of(device)
        op_name, types = "tf.IdentityN" if count > 1 else "tf.Identity", [v.type for v in values]
        anchor = Op(op_name, values, types, Attrs(attrs), loc=NodeName(name).location)
        builder.values.update(zip(edges, builder.add_island(anchor)))

    def _input_type(self, name: str) -> Type:
        node, result = self.topology.nodes[name], result_types(self.topology, name)[0]
        shape = result.shape
        if node.op in PLACEHOLDERS and "shape" in node.attr:
            declared = tensors.read_shape(node.attr["shape"].shape)
            is_old = self.graph_def.versions.producer <= _LAST_AMBIGUOUS_PRODUCER
            if declared is not None and not (declared == () and is_old):
                shape = declared
        return tensor(dtypes.value_dtype(result.element or ""), shape)

    def _input_attrs(self, name: str) -> dict[str, Attr]:
        node = self.topology.nodes[name]
        names = [key for key in node.attr if key.startswith("_") and key != "_output_shapes"]
        attrs = {f"tf.{key}": read_attr(node.attr[key]) for key in names}
        return attrs | ({"tf.device": Attr.of(node.device)} if node.device else {})


def make_module(functions: list[Op], graph_def: GraphDef, path: str, partial_runs: bool) -> Module:
    versions = graph_def.versions
    numbers = {
        "bad_consumers": list(versions.bad_consumers),
        "min_consumer": versions.min_consumer,
        "producer": versions.producer or graph_def.version,
    }
    attrs = {"tf.versions": Attr.of(numbers, "i32")}
    if any("_output_shapes" in node.attr for node in nodes_in(graph_def.library, graph_def.node)):
        attrs[OUTPUT_SHAPES] = Attr.of(UNIT)
    if partial_runs:
        attrs[PARTIAL_RUNS] = Attr.of(UNIT)
    op = Op("builtin.module", attrs=Attrs(attrs), regions=[[Block(ops=functions)]])
    module = Module(op, path)
    mark_partial_calls(module, partial_runs)
    return module
