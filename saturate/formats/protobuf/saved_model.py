"""SavedModels, of TensorFlow 1 and 2. Only the graph changes; all else is carried over."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from tensorflow import TensorShape
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef, SignatureDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.saved_model.fingerprinting_utils import write_fingerprint

from saturate.errors import SaturateError
from saturate.formats.folders import copy_contents
from saturate.formats.paths import SAVED_MODEL_FILES, Format
from saturate.formats.protobuf import meta_graph as references
from saturate.formats.protobuf.checkpoint import VARIABLE_NODES, read_variables, with_values
from saturate.formats.protobuf.graph_def import GraphSource, finish
from saturate.formats.protobuf.import_graph import GraphImporter
from saturate.formats.protobuf.interface import Interface, find_interface, unconsumed
from saturate.formats.protobuf.messages import parse_message, write_message
from saturate.formats.protobuf.meta_graph import DEFAULT_SIGNATURE, INIT_SIGNATURE
from saturate.formats.protobuf.origin import Origin
from saturate.formats.protobuf.topology import Topology, blame, node_of
from saturate.formats.source import Selection, Source
from saturate.ir.core import Module, Op
from saturate.ir.entry import declare_names, declared_names
from saturate.ir.types import Shape

FINGERPRINT = "fingerprint.pb"


def open_saved_model(data: bytes, file: Path) -> SavedModelSource:
    return SavedModelSource(parse_message(data, file, SavedModel), file)


class SavedModelSource(GraphSource):
    """The program is the graph tagged `serve`, or else the first. Others are left as they are."""

    format = Format.SAVED_MODEL

    def __init__(self, model: SavedModel, file: Path, is_on_disk: bool = True) -> None:
        self._is_on_disk = is_on_disk
        self._model, self.file, self.folder = model, file, file.parent
        if not model.meta_graphs:
            raise SaturateError(f"{file} is not a SavedModel, or has no graphs")
        self._index = references.served_index(model)
        self.meta_graph: MetaGraphDef = self._model.meta_graphs[self._index]
        info = self.meta_graph.meta_info_def
        graph_def = self.meta_graph.graph_def
        origin = Origin(graph_def, info.stripped_op_list.op, info.stripped_default_attrs)
        super().__init__(origin, file.parent)
        self._topology = self.importer.topology

    def repaired(self, selection: Selection) -> tuple[Source, Selection]:
        return self, selection

    def is_served_apart(self, selection: Selection) -> bool:
        """Python's functions would still take the variables, and inputs of any shape."""
        has_objects = self.meta_graph.HasField("object_graph_def")
        return selection.freezes or (bool(selection.shapes) and has_objects)

    def module(self, selection: Selection) -> Module:
        meta_graph, importer = self.meta_graph, self.importer
        selection = self.by_tensor(selection)
        with blame(self.name):
            topology = importer.topology
            fed, fetched = references.used_tensors(meta_graph)
            named = references.named_nodes(meta_graph)
            if selection.keeps_records:
                named |= references.needed_for_gradients(meta_graph, topology, selection.fixed)
            elif selection.has_gradients and (loops := references.without_back_prop(meta_graph)):
                problem = f'the loop "{loops[0]}" has back_prop=False, which no While can say'
                raise SaturateError(f"{self.name}: {problem}\n  help: pass --assume no_gradients")
            interface = find_interface(
                topology,
                list(selection.fixed),
                [*fetched, *self.outputs(selection)],
                fed={topology.edge(name).node for name in (*fed, *selection.inputs)},
                named=named & topology.nodes.keys(),
            )
            exported = references.exported_functions(meta_graph)
            module = importer.module(interface, self.name, True, exported, selection.has_gradients)
        return finish(module, selection)

    def runnable(self, selection: Selection) -> Module:
        selection = self.by_tensor(selection)
        with blame(self.name):
            importer = self.importer
            interfaces = self._signatures(importer.topology, selection)
            needed = {name for interface in interfaces.values() for name in interface.nodes}
            variables = {
                name for name in needed if importer.topology.nodes[name].op in VARIABLE_NODES
            }
            if selection.variables_as_inputs:
                read_only = variables - _passed_by_reference(importer.topology, needed)
                interfaces = self._signatures(importer.topology, selection, read_only)
            elif not selection.freezes:
                values = read_variables(self.meta_graph, self.folder, variables)
                graph_def = with_values(self.origin.graph_def, values)
                importer = GraphImporter(graph_def, self.origin.signatures)
                interfaces = self._signatures(importer.topology, selection)
            module = importer.runnable(interfaces, self.name)
        module = finish(module, selection, list(interfaces))
        for key, signature in self.meta_graph.signature_def.items():
            if function := module.functions.get(self.function_name(key)):
                _name_by_keys(function, signature)
        return module

    def has(self, name: str) -> bool:
        return super().has(name) or any(self._keyed(name, side) for side in ("inputs", "outputs"))

    def by_tensor(self, selection: Selection) -> Selection:
        """A key stands for its tensor in the default signature; when fixed, in every signature."""
        fixed = selection.fixed.items()
        return selection._replace(
            inputs=[[*self._keyed(name, "inputs"), name][0] for name in selection.inputs],
            outputs=[[*self._keyed(name, "outputs"), name][0] for name in selection.outputs],
            fixed={t: x for name, x in fixed for t in self._keyed(name, "inputs") or [name]},
            shapes=self._fitting(selection.shapes),
        )

    def _fitting(self, shapes: Mapping[str, Shape]) -> dict[str, Shape]:
        """Another signature may have an unrelated input of the same key."""
        signatures = self.meta_graph.signature_def.values()
        stated = {
            x.name.removesuffix(":0"): x.tensor_shape
            for each in signatures
            for x in each.inputs.values()
        }
        found: dict[str, Shape] = {}
        for name, shape in shapes.items():
            keyed = self._keyed(name, "inputs") or [name]
            fit = [t for t in keyed if TensorShape(stated.get(t)).is_compatible_with(shape)]
            found |= dict.fromkeys(fit or keyed[:1], shape)
        return found

    def _keyed(self, key: str, side: str) -> list[str]:
        """The tensors that signatures know by `key`, the default signature's first."""
        signatures = self.meta_graph.signature_def
        order = sorted(signatures, key=lambda name: (name != DEFAULT_SIGNATURE, name))
        tables = (references.tensors_by_key(getattr(signatures[name], side)) for name in order)
        return [table[key] for table in tables if key in table]

    def function_name(self, signature: str) -> str:
        return self.importer.entry_name("main" if signature == DEFAULT_SIGNATURE else signature)

    def _signatures(
        self, topology: Topology, selection: Selection, variables: set[str] | None = None
    ) -> dict[str, Interface]:
        """By function name. Those of `variables` that a function needs are its last inputs."""
        served = {} if selection.outputs else references.signatures(self.meta_graph)
        chosen = {key: ([*e.feeds.values()], [*e.fetches.values()]) for key, e in served.items()}
        if chosen and (initializers := references.initializers(self.meta_graph)):
            chosen[INIT_SIGNATURE] = [], initializers
        if selection.variables_as_inputs:  # then the caller provides the state
            chosen.pop(INIT_SIGNATURE, None)
        if not chosen:
            outputs = selection.outputs or self._loose_results()
            chosen[DEFAULT_SIGNATURE] = (list(selection.inputs), list(outputs))
        interfaces = {}
        for key, (feeds, fetches) in chosen.items():
            feeds = [*feeds, *selection.fixed]
            interface = find_interface(topology, feeds, fetches)
            if variables:
                feeds = interface.inputs + sorted(variables & interface.nodes)
                interface = find_interface(topology, feeds, fetches)
            if interface.outputs or any(topology.inputs[name] for name in interface.targets):
                interfaces[self.function_name(key)] = interface
        if not interfaces:
            raise SaturateError("its signatures compute nothing\n  help: name some --outputs")
        return interfaces

    def _loose_results(self) -> list[str]:
        """What a model without signatures computes, leaving aside saving and initializing."""
        saved = node_of(self.meta_graph.saver_def.save_tensor_name)
        names = unconsumed(self._topology)
        return [name for name in names if name != saved and not name.startswith("^")]

    def other_graphs(self) -> dict[str, object]:
        """By their tags, by which loaders choose one. This program's stands as None."""
        return {
            f"the graph tagged {', '.join(sorted(graph.meta_info_def.tags))}": (
                None if index == self._index else graph
            )
            for index, graph in enumerate(self._model.meta_graphs)
        }

    def as_file(self, scratch: Path) -> Path:
        if self._is_on_disk:
            return self.folder
        scratch.mkdir()
        self._write(self._model, scratch)
        return scratch

    def around(self, graph: Source) -> Source:
        if isinstance(graph, SavedModelSource):
            return graph
        if isinstance(graph, GraphSource):
            graph_def = graph.origin.graph_def
        else:
            graph_def = self.export(graph.module(Selection())).graph_def
        model = SavedModelSource(self.model_around(graph_def), self.file, is_on_disk=False)
        model.name = graph.name
        return model

    def write_saved_model(self, module: Module, folder: Path) -> None:
        self._write(self.model_around(self.export(module).graph_def), folder)

    def _write(self, model: SavedModel, folder: Path) -> None:
        copy_contents(self.folder, folder, (*SAVED_MODEL_FILES, FINGERPRINT))
        self.write_model(model, folder)

    def write_model(self, model: SavedModel, folder: Path) -> None:
        write_message(model, folder / self.file.name)
        if self.file.with_name(FINGERPRINT).exists() and self.file.suffix == ".pb":
            write_fingerprint(str(folder))

    def model_around(self, graph_def: GraphDef) -> SavedModel:
        model = SavedModel()
        model.CopyFrom(self._model)
        meta_graph = model.meta_graphs[self._index]
        meta_graph.graph_def.CopyFrom(graph_def)
        gone = self._topology.nodes.keys() - {node.name for node in graph_def.node}
        references.forget_nodes(meta_graph, gone)
        references.list_new_ops(meta_graph)
        references.follow_placeholders(meta_graph, self._topology)
        return model


def _passed_by_reference(topology: Topology, users: Iterable[str]) -> set[str]:
    """The inputs of Assign and its like, which a plain tensor cannot stand in for."""
    return {
        edge.node
        for name in users
        if any(argument.is_ref for argument in topology.signatures[topology.nodes[name].op].inputs)
        for edge in topology.inputs[name]
    }


def _name_by_keys(function: Op, signature: SignatureDef) -> None:
    """Callers of a SavedModel know its signatures' keys, not the names of its tensors."""
    for side in ("inputs", "outputs"):
        by_key = references.tensors_by_key(getattr(signature, side))
        keys = {tensor: key for key, tensor in by_key.items() if "," not in key}
        declare_names(function, **{side: [keys.get(n, n) for n in declared_names(function, side)]})
