"""A function library to `func.func` ops."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.function_pb2 import FunctionDef, FunctionDefLibrary
from tensorflow.core.framework.node_def_pb2 import NodeDef

from saturate.analysis.effects import BY_NAME, KEEP
from saturate.errors import SaturateError
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.attributes import read_attr
from saturate.formats.protobuf.import_nodes import BodyBuilder, function_op
from saturate.formats.protobuf.signatures import Signatures
from saturate.formats.protobuf.topology import Edge, Topology, blame
from saturate.ir.attributes import UNIT, Attr, Symbol
from saturate.ir.core import Op
from saturate.ir.types import Type, function_type, tensor

PRIVATE = {"sym_visibility": Attr.of("private")}
STATEFUL = "tf.signature.is_stateful"
GRADIENT = "tf.gradient"
GRADIENT_OF = "saturate.gradient_of"
"""On a custom gradient: the values of `_gradient_op_type` that it is registered for."""

# TensorFlow finds the functions that have these by name or by interface, not through a call.
_FOUND_BY_NAME = ("api_implements", "forward_function_name", "backward_function_name")


def is_template(function: FunctionDef) -> bool:
    """Whether it has attributes for parameters. MLIR has no such thing, so it stays as it is."""
    return bool(function.signature.attr)


def called_by(nodes: Iterable[NodeDef]) -> set[str]:
    """The names that the nodes may mean as functions."""
    names = set()
    for node in nodes:
        names.add(node.op)
        names.update(name for value in node.attr.values() for name in _functions_in(value))
    return names


def _functions_in(value: AttrValue) -> Iterator[str]:
    for function in [value.func] if value.HasField("func") else value.list.func:
        yield function.name
        for nested in function.attr.values():
            yield from _functions_in(nested)


def reachable(library: FunctionDefLibrary, callers: Iterable[NodeDef]) -> FunctionDefLibrary:
    """The functions that the callers need, with their gradients."""
    functions = {function.signature.name: function for function in library.function}
    gradients = {gradient.function_name: gradient for gradient in library.gradient}
    pending, result = sorted(called_by(callers)), FunctionDefLibrary()
    for name in pending:
        if name in functions:
            result.function.append(functions[name])
            pending += sorted(called_by(functions.pop(name).node_def))
            if name in gradients:
                result.gradient.append(gradients[name])
                pending.append(gradients[name].gradient_func)
    return result


def import_library(
    library: FunctionDefLibrary,
    signatures: Signatures,
    callers: Iterable[NodeDef],
    exported: Mapping[str, Collection[str]],
    has_gradients: bool = True,
) -> list[Op]:
    """A function is private, and so may go, only if calls are known to be its sole use.

    `exported` has the functions that are used from outside, with the nodes to keep in each.
    """
    extra: dict[str, dict[str, Attr]] = {f.signature.name: {} for f in library.function}
    called, public = called_by(callers), set(exported)
    for function in library.function:
        (public if is_template(function) else called).update(called_by(function.node_def))
        if any(name in function.attr for name in _FOUND_BY_NAME):
            public.add(function.signature.name)
    for gradient in library.gradient:
        (public if has_gradients else called).add(gradient.gradient_func)
        public.update([gradient.function_name] * has_gradients)
        extra.get(gradient.function_name, {})[GRADIENT] = Attr.of(Symbol(gradient.gradient_func))
    for registered in library.registered_gradients:
        public.add(registered.gradient_func)
        attrs = extra.get(registered.gradient_func, {})
        earlier = attrs[GRADIENT_OF].value if GRADIENT_OF in attrs else []
        attrs[GRADIENT_OF] = Attr.of([*earlier, registered.registered_op_type])
    for name in extra.keys() & called - public:
        extra[name] |= PRIVATE

    callable_names = concrete_names(library)
    functions = []
    for name, function in sorted({f.signature.name: f for f in library.function}.items()):
        with blame(f"function {name}"):
            if is_template(function):
                functions.append(function_op(name, function_type((), ()), PRIVATE, []))
                continue
            kept = exported.get(name, ())
            functions.append(_import(function, signatures, callable_names, extra[name], kept))
    return functions


def concrete_names(library: FunctionDefLibrary) -> set[str]:
    return {f.signature.name for f in library.function if not is_template(f)}


def _import(
    function: FunctionDef,
    signatures: Signatures,
    library: Collection[str],
    extra: dict[str, Attr],
    kept: Collection[str],
) -> Op:
    signature = function.signature
    names = [argument.name for argument in signature.input_arg]
    topology = Topology(function.node_def, signatures, set(names))
    arguments = {Edge(name, 0): _argument_type(function, i) for i, name in enumerate(names)}
    builder = BodyBuilder(topology, arguments, library, signature.name)
    builder.add_nodes(topology.order, {name: {KEEP: Attr.of(BY_NAME)} for name in kept})

    results = []
    for output in signature.output_arg:
        edges = topology.resolve(function.ret[output.name]) if output.name in function.ret else []
        if len(edges) != 1:
            raise SaturateError(f"the output {output.name} is not one tensor")
        results.append(builder.values[edges[0]])
    targets = sorted(set(function.control_ret.values()))
    controls = [builder.values[topology.edge(f"^{name}")] for name in targets]

    attrs = {f"tf.{name}": read_attr(value) for name, value in function.attr.items()} | extra
    if signature.is_stateful:
        attrs[STATEFUL] = Attr.of(UNIT)
    argument_attrs = [_argument_attrs(function, index) for index in range(len(names))]
    return builder.finish(signature.name, results + controls, attrs, argument_attrs)


def _argument_type(function: FunctionDef, index: int) -> Type:
    argument = function.signature.input_arg[index]
    element = tensors.element_of(argument.type + tensors.REF_OFFSET * argument.is_ref)
    if len(argument.handle_data) == 1 and tensor(element, None).is_resource:
        held = argument.handle_data[0]
        if held.dtype:
            return tensors.resource_type(held.dtype, tensors.read_shape(held.shape))
    own = function.arg_attr[index].attr if index in function.arg_attr else {}
    shapes = own["_output_shapes"].list.shape[:1] if "_output_shapes" in own else []
    if not shapes and "_input_shapes" in function.attr:
        shapes = function.attr["_input_shapes"].list.shape[index : index + 1]
    return tensor(element, tensors.read_shape(shapes[0]) if shapes else None)


def _argument_attrs(function: FunctionDef, index: int) -> dict[str, Attr]:
    own = function.arg_attr[index].attr if index in function.arg_attr else {}
    attrs = {
        f"tf.{name}": read_attr(value) for name, value in own.items() if name != "_output_shapes"
    }
    if index in function.resource_arg_unique_id:
        attrs["tf._resource_arg_unique_id"] = Attr.of(function.resource_arg_unique_id[index])
    return attrs
