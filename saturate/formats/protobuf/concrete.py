"""TensorFlow's objects in memory: GraphDefs and concrete functions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.graph_pb2 import GraphDef

from saturate.errors import SaturateError
from saturate.formats.fixed import fix_inputs, fix_shapes
from saturate.formats.mlir import MlirSource
from saturate.formats.protobuf.checkpoint import as_array
from saturate.formats.protobuf.graph_def import GraphSource
from saturate.formats.protobuf.import_graph import make_module
from saturate.formats.protobuf.import_library import import_library, reachable
from saturate.formats.protobuf.origin import Origin
from saturate.formats.protobuf.rebuild import Rebuilder, describe_variables
from saturate.formats.source import Selection, Source
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Module, Op
from saturate.ir.entry import declare_names, input_names
from saturate.transforms.arguments import define_arguments
from saturate.transforms.freeze import written_variables


def open_object(source: object) -> Source:
    if isinstance(source, GraphDef):
        return GraphSource(Origin(source))
    if isinstance(source, tf.types.experimental.ConcreteFunction):
        return FunctionSource(source)
    hint = ""
    if isinstance(source, tf.Graph):
        hint = "\n  help: pass graph.as_graph_def()"
    elif hasattr(source, "get_concrete_function"):
        hint = "\n  help: pass function.get_concrete_function(...)"
    raise SaturateError(f"a {type(source).__name__} is not a GraphDef or concrete function{hint}")


class FunctionSource(MlirSource):
    """Its arguments are the function's tensors, and then what it captures."""

    is_tensorflows = True

    def __init__(self, function: Any) -> None:
        self.function = function
        entry = _function_def(function)
        self.entry = entry.signature.name
        whole = function.graph.as_graph_def()
        graph_def = GraphDef(versions=whole.versions)
        graph_def.library.CopyFrom(reachable(whole.library, entry.node_def))
        graph_def.library.function.append(entry)
        self._origin = Origin(graph_def)
        self._rebuilder = Rebuilder(function, self._origin)  # it adds to the library
        functions = import_library(graph_def.library, self._origin.signatures, (), {})
        super().__init__(make_module(functions, graph_def, f"<{self.entry}>", partial_runs=False))

        op = self._module.functions[self.entry]
        outputs = [output.name for output in entry.signature.output_arg]
        declare_names(op, inputs=input_names(op), outputs=outputs, control_outputs=())

    def module(self, selection: Selection) -> Module:
        module = super().module(selection._replace(fixed={}, shapes={}, freezes=False))
        module = fix_shapes(module, selection.shapes, [self.entry])
        if selection.freezes:
            module = self._frozen(module)
        return fix_inputs(module, selection.fixed, [self.entry], ignores=True)

    def _frozen(self, module: Module) -> Module:
        """The variables are still captured, and those that became constants are ignored."""
        from saturate.formats.frozen import frozen

        variables = {id(each.handle): each for each in self.function.variables}
        captures = [variables.get(id(each)) for each in self.function.captured_inputs]

        def named(module: Module, places: Iterable[int]) -> Module:
            module = module.copy()
            entry = module.functions[self.entry]
            handles = entry.body.args[len(entry.body.args) - len(captures) :]
            attrs = {n: Attrs({"shared_name": Attr.of(f"capture {n}")}) for n in places}
            ops = {handles[n]: Op("tf.VarHandleOp", (), [handles[n].type], attrs[n]) for n in attrs}
            define_arguments(entry, ops)
            return module

        places = [n for n, variable in enumerate(captures) if variable is not None]
        written = written_variables([named(module, places)])
        places = [n for n in places if f"capture {n}" not in written]
        contents = {f"capture {n}": as_array(captures[n].numpy()) for n in places}  # type: ignore[union-attr]
        return frozen(named(module, places), contents, has_fixed_inputs=False)

    def has_function(self, name: str) -> bool:
        return name != self.entry and name in self._origin.functions

    def rebuild(self, module: Module, selection: Selection) -> object:
        is_specialized = bool(selection.fixed or selection.freezes)
        return self._rebuilder.rebuild(
            module, is_specialized, has_new_shapes=bool(selection.shapes)
        )


def _function_def(function: Any) -> FunctionDef:
    """The function's definition, with the shapes that only its graph knows."""
    proto = FunctionDef()
    proto.CopyFrom(function.function_def)
    for index, tensor in enumerate(function.inputs[: len(proto.signature.input_arg)]):
        shapes = AttrValue.ListValue(shape=[tensor.shape.as_proto()])
        proto.arg_attr[index].attr["_output_shapes"].list.CopyFrom(shapes)
    describe_variables(proto, function.graph)
    return proto
