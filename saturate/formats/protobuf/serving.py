"""A new SavedModel, for a program that did not come from one."""

from __future__ import annotations

from pathlib import Path

from tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from saturate.formats.paths import SAVED_MODEL_FILES
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.export_graph import ExportedGraph
from saturate.formats.protobuf.messages import write_message
from saturate.formats.protobuf.meta_graph import DEFAULT_SIGNATURE
from saturate.formats.protobuf.topology import Edge
from saturate.ir.core import Module
from saturate.ir.entry import entry_function
from saturate.ir.functions import signature_of


def write_serving_model(module: Module, exported: ExportedGraph, folder: Path) -> None:
    """A new SavedModel around a graph, which serves its entry function."""
    entry = entry_function(module)
    inputs, results = signature_of(entry)
    if any(type.is_resource for type in inputs):
        message = "a SavedModel needs values for the variables that this function takes"
        raise module.error(entry, message, "write a .pb file, or optimize the original SavedModel")
    model = SavedModel(saved_model_schema_version=1)
    meta_graph = model.meta_graphs.add(graph_def=exported.graph_def)
    meta_graph.meta_info_def.tags.append("serve")
    signature = meta_graph.signature_def[DEFAULT_SIGNATURE]
    signature.method_name = "tensorflow/serving/predict"
    for infos, names, types in (
        (signature.inputs, exported.inputs, inputs),
        (signature.outputs, exported.outputs, results),
    ):
        for name, type in zip(names, types):
            dtype = tensors.without_ref(tensors.data_type_of(type))
            info = TensorInfo(name=name, dtype=dtype, tensor_shape=tensors.write_shape(type.shape))
            infos[str(Edge.parse(name))].CopyFrom(info)
    (folder / "variables").mkdir()
    write_message(model, folder / SAVED_MODEL_FILES[0])
