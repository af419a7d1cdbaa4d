"""An optimized module as a concrete function that stands in for the original."""

from __future__ import annotations

from typing import Any

from tensorflow.core.framework.function_pb2 import FunctionDefLibrary
from tensorflow.python.saved_model.function_deserialization import load_function_def_library

from saturate.formats.protobuf.export_library import export_library
from saturate.formats.protobuf.flatten import one_op_per_island
from saturate.formats.protobuf.origin import Origin
from saturate.ir.core import Module


def rebuild(original: Any, module: Module, name: str, origin: Origin) -> object:
    module, library = one_op_per_island(module), FunctionDefLibrary()
    export_library(module, module.functions.values(), origin, library)
    loaded = load_function_def_library(library, load_shared_name_suffix="")[name]
    graph = loaded.graph
    graph.structured_input_signature = original.graph.structured_input_signature
    graph.structured_outputs = original.graph.structured_outputs
    graph.variables = original.graph.variables
    captures = original.captured_inputs
    internal = graph.inputs[len(graph.inputs) - len(captures) :]
    for external, placeholder in zip(captures, internal):
        graph.replace_capture(external, placeholder)
    result = type(loaded).from_func_graph(graph, original.function_type, loaded.function_def.attr)
    result.set_external_captures(captures)
    result._arg_keywords = original._arg_keywords
    result._num_positional_args = original._num_positional_args
    return result
