"""The Python objects of a SavedModel, known by their paths: `model.layer.kernel`."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from saturate.formats.calls import Call
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.checkpoint import read_objects
from saturate.formats.protobuf.library import Capture, Library, bind_captures
from saturate.formats.protobuf.meta_graph import resource_name
from saturate.formats.protobuf.topology import CONTROL_PORT, Topology
from saturate.ops.primitives import Array
from saturate.topology import reachable


class Objects:
    """False for a model of TensorFlow 1, which has none."""

    def __init__(self, meta_graph: MetaGraphDef, topology: Topology, library: Library) -> None:
        self._meta_graph, self._topology, self._library = meta_graph, topology, library
        self._nodes = meta_graph.object_graph_def.nodes
        self._traces = meta_graph.object_graph_def.concrete_functions
        self._paths = {0: "model"} if self._nodes else {}
        pending = list(self._paths)
        for index in pending:
            for name, child in self._children(index):
                if child not in self._paths:
                    self._paths[child] = f"{self._paths[index]}.{name}"
                    pending.append(child)
        self.functions: dict[str, str] = {}
        """For each trace that Python can call, its function in the library."""
        for index, path in self._paths.items():
            node = self._nodes[index]
            names = [*node.function.concrete_functions]
            names += filter(None, [node.bare_concrete_function.concrete_function_name])
            for number, name in enumerate(names):
                self.functions[f"{path}[{number}]" if number else path] = name

    def __bool__(self) -> bool:
        return bool(self._nodes)

    def _children(self, index: int) -> list[tuple[str, int]]:
        node = self._nodes[index]
        children = sorted((child.local_name, child.node_id) for child in node.children)
        for name, saveable in sorted(node.saveable_objects.items()):
            children.append((f"{name}.restore", saveable.restore_function))
        for slot in node.slot_variables:
            owner = self._paths.get(slot.original_variable_node_id)
            children.append((f"{slot.slot_name}({owner})", slot.slot_variable_node_id))
        return [(name, child) for name, child in children if 0 <= child < len(self._nodes)]

    def _path(self, index: int) -> str:
        return self._paths.get(index, f"object {index}")

    def traits(self) -> dict[str, object]:
        """All that a loader goes by, besides the functions' bodies and the variables."""
        found: dict[str, object] = {}
        for index in (telling := self._telling()):
            path = self._paths[index]
            found[f"the object {path}"] = self._describe(self._nodes[index])
            for name, child in self._children(index):
                if child in telling and self._paths[child] != f"{path}.{name}":
                    found[f"the object {path}.{name}"] = self._paths[child]
        for path, name in self.functions.items():
            trace = self._traces[name]
            found[path] = trace.canonicalized_input_signature, trace.output_signature
        return found

    def _telling(self) -> dict[int, None]:
        """The objects that lead to more than variables, which go by their values."""
        parents: dict[int, list[int]] = {}
        for index in self._paths:
            for _, child in self._children(index):
                parents.setdefault(child, []).append(index)
        kinds = {index: self._nodes[index].WhichOneof("kind") for index in self._paths}
        others = (index for index, kind in kinds.items() if kind not in ("variable", "user_object"))
        found = reachable(others, lambda index: parents.get(index, ()))
        return {index: None for index in self._paths if index in found}

    def _describe(self, node: Any) -> object:
        bare = node.bare_concrete_function
        match kind := node.WhichOneof("kind"):
            case "function":
                return node.function.function_spec
            case "bare_concrete_function":
                keywords = list(bare.argument_keywords)
                return keywords, bare.allowed_positional_arguments, bare.function_spec
            case "constant":
                return tensors.read_tensor(self._constant(node))
            case "asset":
                return self._meta_graph.asset_file_def[node.asset.asset_file_def_index].filename
        return kind, node.user_object.identifier, node.registered_name, node.registered_saver

    def _constant(self, node: Any) -> Any:
        return self._topology.node(node.constant.operation).attr["value"].tensor

    def call(self, path: str) -> Call:
        name, captures = self.functions[path], []
        for index in self._traces[name].bound_inputs:
            node = self._nodes[index]
            kind = node.WhichOneof("kind")
            value = self._constant(node) if kind == "constant" else None
            captures.append(Capture(self._path(index), kind == "variable", value))
        return bind_captures(self._library.call(name, path), captures)

    def resource_paths(self) -> dict[str, str]:
        """By shared name, for the resources that the graph passes to a trace."""
        found: dict[str, str] = {}
        topology = self._topology
        for name, node in sorted(topology.nodes.items()):
            callee = node.attr["f"].func.name if "f" in node.attr else ""
            if callee in self._traces:
                given = [edge.node for edge in topology.inputs[name] if edge.port != CONTROL_PORT]
                for source, index in zip(given[::-1], self._traces[callee].bound_inputs[::-1]):
                    shared = resource_name(topology.nodes[source])
                    if shared and self._path(index) not in found.values():
                        found.setdefault(shared, self._path(index))
        return found

    def contents(self, folder: Path, paths: Collection[str]) -> dict[str, Array]:
        """What the checkpoint holds for those of `paths` that are variables."""
        wanted = {
            index: path
            for index, path in self._paths.items()
            if path in paths and self._nodes[index].HasField("variable")
        }
        return {wanted[index]: x for index, x in read_objects(folder, wanted).items()}
