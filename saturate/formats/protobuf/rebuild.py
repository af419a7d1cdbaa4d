"""An optimized module as a concrete function that stands in for the original."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef, FunctionDefLibrary
from tensorflow.core.function.polymorphism.function_type import (
    FunctionType,
    Parameter,
    from_structured_signature,
)
from tensorflow.python.eager.polymorphic_function.concrete_function import ConcreteFunction
from tensorflow.python.framework.function_def_to_graph import function_def_to_graph
from tensorflow.python.framework.ops import get_resource_handle_data
from tensorflow.python.ops.gradients_util import POSSIBLE_GRADIENT_TYPES_NONE
from tensorflow.python.ops.handle_data_util import copy_handle_data

from saturate.formats.protobuf.bodies import bodies_of, keep_shapes, shelter_bodies
from saturate.formats.protobuf.closures import Closures, graphs_by_name
from saturate.formats.protobuf.export_library import export_library
from saturate.formats.protobuf.flatten import one_op_per_island
from saturate.formats.protobuf.import_library import called_by
from saturate.formats.protobuf.origin import Origin
from saturate.ir.core import Module
from saturate.ir.locations import NodeName
from saturate.ops.traits import PARTITIONED_CALLS
from saturate.topology import dependencies_first

_SHARED = (
    "structured_input_signature",
    "structured_outputs",
    "variables",
    "_saveable",
    "_saving_errors",
)


class Rebuilder:
    """Make it before the library of `origin`, the function's definitions, is imported."""

    def __init__(self, original: Any, origin: Origin) -> None:
        self._original, self._origin = original, origin
        self._closures = Closures(original, origin)
        origin.traced_shapes = {
            NodeName(op.name, scope): [tensor.shape for tensor in op.outputs]
            for scope, graph in graphs_by_name(original).items()
            for op in graph.get_operations()
        }

    def rebuild(self, module: Module, is_specialized: bool, has_new_shapes: bool = False) -> object:
        """`is_specialized` if inputs were fixed, so that the original computes something else."""
        library = self._library(module)
        bodies = bodies_of(library)
        definitions = {each.signature.name: each for each in library.function}
        callees = {n: called_by(d.node_def) & definitions.keys() for n, d in definitions.items()}
        needed = [self._original.function_def.signature.name]
        *others, entry = dependencies_first(needed, lambda name: sorted(callees[name]))
        made: dict[str, Any] = {}
        for name in others:
            graph = self._graph(definitions[name], {each: made[each] for each in callees[name]})
            if name in bodies:
                keep_shapes(graph)
            made[name] = ConcreteFunction.from_func_graph(graph, None, definitions[name].attr)
        graph = self._graph(definitions[entry], {each: made[each] for each in callees[entry]})
        result = _standing_in(self._original, graph, definitions[entry].attr, has_new_shapes)
        if not is_specialized and self._has_gradients_in_python():
            _differentiate_as(self._original, result)
        return result

    def _has_gradients_in_python(self) -> bool:
        """Whether some exist only for the original's graph. A Defun is called by its name."""
        has_defun = any(node.op in self._origin.functions for node in self._origin.nodes.values())
        return has_defun or not self._closures.all_carry_over

    def _library(self, module: Module) -> FunctionDefLibrary:
        module, library = one_op_per_island(module), FunctionDefLibrary()
        export_library(module, module.functions.values(), self._origin, library)
        graphs = graphs_by_name(self._original)
        for definition in library.function:
            if definition.signature.name in graphs:
                describe_variables(definition, graphs[definition.signature.name])
        shelter_bodies(library)
        return library

    def _graph(self, definition: FunctionDef, callees: Mapping[str, Any]) -> Any:
        """Not by TensorFlow's loader of libraries, which renames the resources that nodes make."""
        register_gradients = self._closures.detach(definition)
        for node in definition.node_def:
            if node.op in callees:
                node.op = callees[node.op].name
            for value in node.attr.values():
                for function in [value.func] if value.HasField("func") else value.list.func:
                    if function.name in callees:
                        function.name = callees[function.name].name
        definition.signature.name = definition.signature.name.removeprefix("__inference_")
        definition.attr.pop("_input_shapes", None)
        with tf.Graph().as_default() as outer:
            for callee in callees.values():
                callee.add_to_graph(outer)
            graph = function_def_to_graph(definition)
        # Gradients look there to learn whether they are made for XLA.
        graph.outer_graph = self._original.graph._fallback_outer_graph
        _link(graph, definition, {callee.name.decode(): callee for callee in callees.values()})
        register_gradients(graph)
        return graph


def _link(graph: Any, definition: FunctionDef, callees: Mapping[str, Any]) -> None:
    """Give the ops that run functions what tracing gives them, and importing does not."""
    for callee in callees.values():
        callee.add_to_graph(graph)
    for node in definition.node_def:
        for name in called_by([node]) & callees.keys():
            op = graph.get_operation_by_name(node.name)
            is_call = f"tf.{op.type}" in PARTITIONED_CALLS
            if is_call:
                op._gradient_function = callees[name]._get_gradient_function()
            for inner, outer in zip(callees[name].outputs, op.outputs):
                if is_call:
                    outer.set_shape(inner.shape)
                if inner.dtype == outer.dtype == tf.resource:
                    copy_handle_data(inner, outer)


def describe_variables(definition: FunctionDef, graph: Any) -> None:
    """Only a function's graph knows what its handles hold, and gradients need that."""
    arguments = definition.signature.input_arg
    if [a.type for a in arguments] != [x.dtype for x in graph.inputs[: len(arguments)]]:
        return  # it was declared anew, from types that say so
    for argument, tensor in zip(arguments, graph.inputs):
        if tensor.dtype == tf.resource and not argument.handle_data:
            for held in get_resource_handle_data(tensor).shape_and_type:
                argument.handle_data.add(dtype=held.dtype, shape=held.shape)


def _standing_in(original: Any, graph: Any, attrs: Any, has_new_shapes: bool) -> Any:
    """A function of `graph` that is called as the original is, and captures the same."""
    for name in _SHARED:
        setattr(graph, name, getattr(original.graph, name))
    graph.collective_manager_ids_used = getattr(original.graph, "collective_manager_ids_used", [])
    for old, new in zip(original.inputs, graph.inputs):
        copy_handle_data(old, new)
    for old, new in zip(original.outputs, graph.outputs):
        if new.shape.is_compatible_with(old.shape):
            new.set_shape(old.shape)
    captures = original.captured_inputs
    for external, placeholder in zip(captures, graph.inputs[len(graph.inputs) - len(captures) :]):
        graph.replace_capture(external, placeholder)
    graph.original = original  # its graph owns the Python functions that PyFunc ops call
    type = (
        _with_shapes_of(graph, original.function_type) if has_new_shapes else original.function_type
    )
    result = ConcreteFunction.from_func_graph(graph, type, attrs)
    result.set_external_captures(list(original._captured_inputs))  # some are found at each call
    result._arg_keywords = original._arg_keywords
    result._num_positional_args = original._num_positional_args
    return result


def _with_shapes_of(graph: Any, type: Any) -> Any:
    """The type of a function that refuses other shapes than its graph's. Changes the graph too."""
    inputs = iter(graph.inputs)

    def narrowed(spec: Any) -> Any:
        if not isinstance(spec, tf.TensorSpec):
            return spec
        return tf.TensorSpec(next(inputs).shape, spec.dtype, spec.name)

    given = tf.nest.map_structure(
        narrowed, graph.structured_input_signature, expand_composites=True
    )
    graph.structured_input_signature = given
    named = from_structured_signature(
        given, graph.structured_outputs, graph.function_captures.capture_types
    )
    constraints = [each.type_constraint for each in named.parameters.values()]
    parameters = [
        Parameter(each.name, each.kind, each.optional, constraint)
        for each, constraint in zip(type.parameters.values(), constraints, strict=True)
    ]
    return FunctionType(parameters, type.captures, return_annotation=type.return_annotation)


def _differentiate_as(original: Any, function: Any) -> None:
    """Have a call of `function` that is differentiated run the original's graph instead."""
    twin = ConcreteFunction(original._inference_function)  # with private resources of its own
    select_own = function._select_forward_and_backward_functions

    def select(arguments: Any, gradient_type: int, is_eager: bool) -> Any:
        if gradient_type == POSSIBLE_GRADIENT_TYPES_NONE:
            return select_own(arguments, gradient_type, is_eager)
        return twin._select_forward_and_backward_functions(arguments, gradient_type, is_eager)

    function._select_forward_and_backward_functions = select
    function._get_gradient_function = twin._get_gradient_function  # this rewrites a call node
