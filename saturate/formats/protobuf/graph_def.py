"""GraphDefs, in files and in memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tensorflow.core.framework.graph_pb2 import GraphDef

from saturate.errors import SaturateError
from saturate.formats.fixed import fix_inputs, fix_shapes, refuse_valueless_variables
from saturate.formats.paths import Format
from saturate.formats.protobuf.export_graph import ExportedGraph, export_graph
from saturate.formats.protobuf.import_graph import GraphImporter
from saturate.formats.protobuf.interface import (
    LEFT_OVER,
    Interface,
    check_no_new_feeds,
    find_interface,
    unconsumed,
)
from saturate.formats.protobuf.messages import parse_message, write_message
from saturate.formats.protobuf.origin import Origin
from saturate.formats.protobuf.repairs import with_placeholders, without_killed_branches
from saturate.formats.protobuf.topology import Topology, blame, node_of
from saturate.formats.source import Selection, Source
from saturate.ir.core import Module
from saturate.ir.entry import declared_names, entry_function
from saturate.ir.verifier import verify


def open_graph_def(data: bytes, path: Path) -> GraphSource:
    return GraphSource(Origin(parse_message(data, path, GraphDef)), path)


def finish(module: Module, selection: Selection, functions: Sequence[str] | None = None) -> Module:
    """Check an imported module as any other is checked, and fix the inputs of `functions`."""
    verify(module)
    return fix_inputs(fix_shapes(module, selection.shapes, functions), selection.fixed, functions)


class GraphSource(Source):
    format = Format.GRAPH_DEF

    def __init__(self, origin: Origin, path: Path | None = None) -> None:
        self.origin, self.path = origin, path
        self.name = "<GraphDef>" if path is None else str(path)
        if not origin.graph_def.node:
            raise SaturateError(f"{self.name} is not a {self.format.value}, or has no nodes")
        self._is_as_on_disk = path is not None

    @cached_property
    def importer(self) -> GraphImporter:
        with blame(self.name):
            return GraphImporter(self.origin.graph_def, self.origin.signatures)

    def repaired(self, selection: Selection) -> tuple[Source, Selection]:
        source = self
        if selection.fixed and not self._is_valid():
            source = self._with(without_killed_branches(self.origin.graph_def, selection))
        given, topology = [*selection.inputs, *selection.fixed], source.importer.topology
        if not given:
            return source, selection
        with blame(self.name):
            outputs = source.outputs(selection)  # a node that is cut off must not become one
            graph_def, names = with_placeholders(source.origin.graph_def, topology, given, outputs)
        if not names:
            return source, selection
        source = self._with(graph_def)
        source.placeholders = {old: new for old, new in names.items() if old in selection.inputs}
        return source, selection._replace(
            inputs=[names.get(name, name) for name in selection.inputs],
            outputs=[names.get(name, name) for name in outputs],
            fixed={names.get(name, name): x for name, x in selection.fixed.items()},
            shapes={names.get(name, name): x for name, x in selection.shapes.items()},
        )

    def _is_valid(self) -> bool:
        try:
            self.module(Selection())
        except SaturateError:
            return False
        return True

    def _with(self, graph_def: GraphDef) -> GraphSource:
        source = GraphSource(Origin(graph_def), self.path)
        source._is_as_on_disk = False
        return source

    def module(self, selection: Selection) -> Module:
        importer, has_gradients = self.importer, selection.has_gradients
        with blame(self.name):
            interface = self._interface(selection)
            partial_runs = importer.needs_partial_runs(interface)
            module = importer.module(interface, self.name, partial_runs, {}, has_gradients)
        if selection.freezes:
            refuse_valueless_variables(module)
        return finish(module, selection)

    def runnable(self, selection: Selection) -> Module:
        if selection.variables_as_inputs and not selection.outputs:
            ends = [
                name for name in self.outputs(selection) if not name.startswith(f"^{LEFT_OVER}")
            ]
            selection = selection._replace(outputs=ends)
        with blame(self.name):
            interfaces = {self.importer.entry_name(): self._interface(selection)}
            module = self.importer.runnable(interfaces, self.name)
        return finish(module, selection)

    def has(self, name: str) -> bool:
        return node_of(name) in self.importer.topology.nodes

    def has_function(self, name: str) -> bool:
        return name in self.origin.functions

    def as_file(self, scratch: Path) -> Path:
        if self._is_as_on_disk:
            return super().as_file(scratch)
        write_message(self.origin.graph_def, scratch)
        return scratch

    def export(self, module: Module) -> ExportedGraph:
        exported = export_graph(module, origin=self.origin)
        entry = entry_function(module)
        fetched = [*declared_names(entry, "outputs"), *declared_names(entry, "control_outputs")]
        after = Topology(exported.graph_def.node, self.origin.signatures)
        check_no_new_feeds(self.importer.topology, after, [node_of(n) for n in fetched])
        return exported

    def avoided_ops(self, module: Module) -> Sequence[str]:
        return self.origin.avoided_ops(module)

    def rebuild(self, module: Module, selection: Selection) -> object:
        return self.export(module).graph_def if self.path is None else None

    def outputs(self, selection: Selection) -> Sequence[str]:
        return selection.outputs or list(unconsumed(self.importer.topology))

    def _interface(self, selection: Selection) -> Interface:
        inputs = [*selection.inputs, *selection.fixed]
        return find_interface(self.importer.topology, inputs, self.outputs(selection))
