"""The parts of a MetaGraphDef that refer to its graph by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.types_pb2 import DT_RESOURCE
from tensorflow.core.protobuf.control_flow_pb2 import WhileContextDef
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef, MetaGraphDef, TensorInfo
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework import op_def_registry
from tensorflow.python.framework.ops import get_collection_proto_type

from saturate.formats.paths import read_bytes
from saturate.formats.protobuf.import_library import called_by
from saturate.formats.protobuf.interface import Ends
from saturate.formats.protobuf.messages import parse_message
from saturate.formats.protobuf.topology import (
    Edge,
    Topology,
    is_found_by_node_name,
    node_of,
    nodes_in,
)

# Python's record of which nodes are in which tf.cond or tf.while_loop. Sessions do not use it.
_CONTEXTS = ("cond_context", "while_context")
_TRAINABLE = "trainable_variables"

DEFAULT_SIGNATURE = "serving_default"
INIT_SIGNATURE = "__saved_model_init_op"
SIGNATURES_ONLY = "saturate_signatures_only"
"""A collection that marks a model from which all else was left out."""


def signatures(meta_graph: MetaGraphDef) -> dict[str, Ends]:
    """In the order of their keys, as are their tensors."""
    listed = sorted(meta_graph.signature_def.items())
    return {key: Ends(_by_key(each.inputs), _by_key(each.outputs)) for key, each in listed}


def _by_key(infos: Any) -> dict[str, str]:
    """Each part of a sparse or composite tensor gets a key of its own."""
    found = {}
    for key, info in sorted(infos.items()):
        kind = "sparse" if info.HasField("coo_sparse") else "composite"
        for index, name in enumerate(_names_in(info)):
            found[key if info.name else f"{key} ({kind} part {index})"] = name
    return found


def tensors_by_key(infos: Any) -> dict[str, str]:
    """Those of a signature's inputs or outputs that are one tensor, as `node` or `node:1`."""
    return {key: str(Edge.parse(info.name)) for key, info in sorted(infos.items()) if info.name}


def _names_in(info: TensorInfo) -> list[str]:
    if info.HasField("coo_sparse"):
        return list(_strings_in(info.coo_sparse))
    nested = [name for part in info.composite_tensor.components for name in _names_in(part)]
    return [info.name] if info.name else nested


def used_tensors(meta_graph: MetaGraphDef) -> tuple[list[str], list[str]]:
    """All that callers, savers and loaders feed, and all that they fetch."""
    calls, saver = signatures(meta_graph).values(), meta_graph.saver_def
    fed = [name for ends in calls for name in ends.feeds.values()]
    fed += [*assets(meta_graph).values(), saver.filename_tensor_name]
    fetched = [name for ends in calls for name in ends.fetches.values()]
    fetched += [saver.save_tensor_name, saver.restore_op_name]
    return list(filter(None, fed)), list(filter(None, fetched))


def served_index(model: SavedModel) -> int:
    """Of the graph tagged `serve`, or else any, with the fewest other tags."""
    tags = [graph.meta_info_def.tags for graph in model.meta_graphs]
    return min(range(len(tags)), key=lambda i: ("serve" not in tags[i], len(tags[i])))


def _declared_assets(meta_graph: MetaGraphDef) -> list[AssetFileDef]:
    listed = list(meta_graph.asset_file_def)
    if "saved_model_assets" in meta_graph.collection_def:
        packed = meta_graph.collection_def["saved_model_assets"].any_list.value
        listed += [AssetFileDef.FromString(asset.value) for asset in packed]
    return listed


def asset_names(file: Path) -> set[str]:
    """The files and folders in `assets` that any graph of this SavedModel declares."""
    model = parse_message(read_bytes(file), file, SavedModel)
    return {asset.filename for graph in model.meta_graphs for asset in _declared_assets(graph)}


def asset_files(meta_graph: MetaGraphDef) -> dict[str, str]:
    """By the tensor that a loader feeds with its path."""
    return {asset.tensor_info.name: asset.filename for asset in _declared_assets(meta_graph)}


def assets(meta_graph: MetaGraphDef) -> dict[str, str]:
    """The tensors that a loader feeds with paths, by the name of the file."""
    found: dict[str, str] = {}
    for asset in _declared_assets(meta_graph):
        key = f"the path of {asset.filename}"
        while found.setdefault(key, asset.tensor_info.name) != asset.tensor_info.name:
            key += " again"
    return found


def collected(meta_graph: MetaGraphDef, *keys: str) -> list[str]:
    collections = (meta_graph.collection_def.get(key) for key in keys)
    return [name for each in collections if each is not None for name in each.node_list.value]


def initializers(meta_graph: MetaGraphDef) -> list[str]:
    """What a loader runs once it has restored the checkpoint."""
    if INIT_SIGNATURE in meta_graph.signature_def:
        return list(signatures(meta_graph)[INIT_SIGNATURE].fetches.values())
    return collected(meta_graph, "saved_model_main_op") or collected(meta_graph, "legacy_init_op")


def resource_name(node: NodeDef) -> str | None:
    """That by which a session finds the node's variable or table, as the interpreter spells it."""
    name, container = (
        node.attr[key].s.decode(errors="replace") if key in node.attr else ""
        for key in ("shared_name", "container")
    )
    if not name and is_found_by_node_name(node):
        name = node.name
    return f"{container}/{name}" if container and name else name or None


def named_nodes(meta_graph: MetaGraphDef) -> set[str]:
    """Whatever may be a node's name in the collections and the object graph."""
    names = {node.constant.operation for node in meta_graph.object_graph_def.nodes}
    for key, collection in meta_graph.collection_def.items():
        if key not in _CONTEXTS:
            names.update(collection.node_list.value)
            names.update(name for item in _records(meta_graph, key) for name in item)
    return _nodes(names)


def needed_for_gradients(
    meta_graph: MetaGraphDef, topology: Topology, fixed: Iterable[str]
) -> set[str]:
    """The nodes of the V1 loops and conds that tf.gradients can pass only while their record holds.

    That is any loop, and a cond that takes a variable's handle, unless a `fixed` input decides it.
    """
    variables = _nodes(name for item in _records(meta_graph, _TRAINABLE) for name in item)
    trained = topology.downstream(variables & topology.nodes.keys())
    decided = topology.downstream(_nodes(fixed)) - trained
    delicate = trained & topology.in_loops
    for name in trained:
        node, predicate = topology.nodes[name], (edge.node for edge in topology.inputs[name][1:2])
        if (
            node.op == "Switch"
            and node.attr["T"].type == DT_RESOURCE
            and decided.isdisjoint(predicate)
        ):
            delicate.add(name)
    records = (_nodes(record) for key in _CONTEXTS for record in _records(meta_graph, key))
    return {name for nodes in records if not nodes.isdisjoint(delicate) for name in nodes}


def without_back_prop(meta_graph: MetaGraphDef) -> list[str]:
    """The V1 loops that stop gradients, which only their records say."""
    contexts = [
        get_collection_proto_type(key).FromString(item)
        for key in _CONTEXTS
        if key in meta_graph.collection_def
        for item in meta_graph.collection_def[key].bytes_list.value
    ]
    for context in contexts:
        contexts += (getattr(each, each.WhichOneof("ctxt")) for each in context.nested_contexts)
    return [c.context_name for c in contexts if isinstance(c, WhileContextDef) and not c.back_prop]


def _nodes(names: Iterable[str]) -> set[str]:
    return {node_of(name) for name in names}


def _records(meta_graph: MetaGraphDef, key: str) -> list[list[str]]:
    """For each message in a collection, whatever may be a name."""
    collection = meta_graph.collection_def.get(key)
    return [_mentioned(key, item) for item in collection.bytes_list.value] if collection else []


def exported_functions(meta_graph: MetaGraphDef) -> dict[str, set[str]]:
    """The functions of the object graph, each with the nodes that custom gradients capture."""
    objects = meta_graph.object_graph_def
    names = [*objects.concrete_functions, *meta_graph.meta_info_def.function_aliases]
    exported: dict[str, set[str]] = {name: set() for name in names}
    for node in objects.nodes:
        if node.HasField("captured_tensor"):
            captured = node.captured_tensor
            exported.setdefault(captured.concrete_function, set()).add(node_of(captured.name))
    return exported


def _mentioned(key: str, item: bytes) -> list[str]:
    message_type = get_collection_proto_type(key)
    try:
        return list(_strings_in(message_type.FromString(item))) if message_type else [item.decode()]
    except (DecodeError, UnicodeDecodeError):
        return []


def _strings_in(message: Any) -> Iterator[str]:
    for field, value in message.ListFields():
        for item in value if field.is_repeated else [value]:
            if isinstance(item, str):
                yield item
            elif hasattr(item, "ListFields"):
                yield from _strings_in(item)


def forget_nodes(meta_graph: MetaGraphDef, gone: set[str]) -> None:
    """Remove what would stop the model from loading now that these nodes are gone."""

    def any_gone(names: list[str]) -> bool:
        return not _nodes(names).isdisjoint(gone)

    for signature in meta_graph.signature_def.values():
        for key in [key for key, info in signature.inputs.items() if any_gone(_names_in(info))]:
            del signature.inputs[key]
    for key, collection in list(meta_graph.collection_def.items()):
        if collection.HasField("node_list"):
            names = collection.node_list.value
            names[:] = [name for name in names if not any_gone([name])]
        elif key in _CONTEXTS:
            items = collection.bytes_list.value
            items[:] = [item for item in items if not any_gone(_mentioned(key, item))]


def follow_placeholders(meta_graph: MetaGraphDef, before: Topology) -> None:
    """A signature gets the shapes that its placeholders, and so its outputs, have come to have."""
    shapes = {
        node.name: node.attr["shape"].shape
        for node in meta_graph.graph_def.node
        if node.op == "Placeholder" and "shape" in node.attr and node.name in before.nodes
        if not node.attr["shape"].shape.unknown_rank
        if node.attr["shape"] != before.nodes[node.name].attr.get("shape")
    }
    for signature in meta_graph.signature_def.values():
        for info in signature.inputs.values():
            if node_of(info.name) in shapes:
                info.tensor_shape.CopyFrom(shapes[node_of(info.name)])
    stated = {
        f"{node.name}:{port}": shape
        for node in meta_graph.graph_def.node
        if shapes and "_output_shapes" in node.attr
        for port, shape in enumerate(node.attr["_output_shapes"].list.shape)
    }
    for signature in meta_graph.signature_def.values():
        for info in signature.outputs.values():
            if info.name in stated and not stated[info.name].unknown_rank:
                info.tensor_shape.CopyFrom(stated[info.name])


def list_new_ops(meta_graph: MetaGraphDef) -> None:
    """Loaders compare this list with their own registry, so it must cover new ops too."""
    listed = meta_graph.meta_info_def.stripped_op_list.op
    graph_def = meta_graph.graph_def
    used = called_by(nodes_in(graph_def.library, graph_def.node))
    missing = sorted(used - {op_def.name for op_def in listed}) if listed else []
    listed.extend(op_def for op_def in map(op_def_registry.get, missing) if op_def is not None)
