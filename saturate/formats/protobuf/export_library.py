"""`func.func` ops to a function library."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from tensorflow.core.framework.function_pb2 import FunctionDef, FunctionDefLibrary
from tensorflow.core.framework.op_def_pb2 import OpDef

from saturate.analysis.effects import AS_IS, Effects
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.attributes import write_attr
from saturate.formats.protobuf.control_returns import awaited_functions, barrier, effects_of
from saturate.formats.protobuf.export_nodes import NodeWriter
from saturate.formats.protobuf.flatten import Flattened, Node, Port, identity
from saturate.formats.protobuf.grappler_guards import guard_nodes
from saturate.formats.protobuf.import_library import GRADIENT, GRADIENT_OF, STATEFUL, is_template
from saturate.formats.protobuf.naming import Names, name_nodes
from saturate.formats.protobuf.origin import Origin
from saturate.ir.attributes import ShapeAttr
from saturate.ir.core import Module, Op
from saturate.ir.entry import ENTRY, argument_attrs, input_names
from saturate.ir.functions import signature_of
from saturate.ir.locations import NodeName
from saturate.ir.types import Type
from saturate.ops.table import BUILTIN


def export_library(
    module: Module, functions: Iterable[Op], origin: Origin, library: FunctionDefLibrary
) -> None:
    """Fill `library`. `origin.signatures` learns the functions, since nodes may call them."""
    library.function.extend(filter(is_template, origin.functions.values()))
    pairs = []
    for function in functions:
        name = function.attrs["sym_name"].value
        if not function.regions[0]:
            if name not in origin.functions:
                raise module.error(function, f"a GraphDef cannot hold @{name}, which has no body")
            continue
        proto = library.function.add()
        original = origin.functions.get(name)
        _declare(
            function, original if original and _is_declared_as(function, original) else None, proto
        )
        origin.signatures.define(proto.signature)
        pairs.append((function, proto))
        if GRADIENT in function.attrs:
            gradient = function.attrs[GRADIENT].value.name
            library.gradient.add(function_name=name, gradient_func=gradient)
        for op_type in function.attrs.value(GRADIENT_OF, ()):
            library.registered_gradients.add(gradient_func=name, registered_op_type=op_type)
    if pairs:
        effects = Effects(module, BUILTIN)
        # A V1 function has no control returns, and gets them only if something relies on them.
        old = {name for name, original in origin.functions.items() if not original.control_ret}
        awaited = awaited_functions(
            module, {proto.signature.name for _, proto in pairs} - old, effects
        )
        for function, proto in pairs:
            is_awaited = proto.signature.name in awaited and AS_IS not in function.attrs
            _define(module, function, origin, effects if is_awaited else None, proto)


def _is_declared_as(function: Op, original: FunctionDef) -> bool:
    """The function of a cond or a loop may have lost or gained values."""
    declared = original.signature.input_arg, original.signature.output_arg
    return all(
        [arg.type for arg in args] == [tensors.without_ref(tensors.data_type_of(t)) for t in types]
        for args, types in zip(declared, signature_of(function))
    )


def _declare(function: Op, original: FunctionDef | None, proto: FunctionDef) -> None:
    signature = proto.signature
    if original is not None:
        signature.CopyFrom(original.signature)
        signature.ClearField("control_output")
    else:
        signature.name = function.attrs["sym_name"].value
        inputs, results = signature_of(function)
        names = Names()
        for name, type in zip(input_names(function), inputs):
            _declare_tensor(signature.input_arg.add(), names.fresh(_argument_name(name)), type)
        for index, type in enumerate(results):
            _declare_tensor(signature.output_arg.add(), names.fresh(f"output{index}"), type)
        signature.is_stateful = STATEFUL in function.attrs
    for name, attr in function.attrs.items():
        if name.startswith("tf.") and name not in (ENTRY, GRADIENT, STATEFUL):
            write_attr(attr.value, proto.attr[name.removeprefix("tf.")])
    for index, attrs in enumerate(argument_attrs(function)):
        shape = function.body.args[index].type.shape
        if shape is not None:
            write_attr([ShapeAttr(shape)], proto.arg_attr[index].attr["_output_shapes"])
        for name, attr in attrs.items():
            if name == "tf._resource_arg_unique_id":
                proto.resource_arg_unique_id[index] = attr.value
            elif name.startswith("tf._") and name != "tf._output_shapes":
                write_attr(attr.value, proto.arg_attr[index].attr[name.removeprefix("tf.")])


def _argument_name(name: str) -> str:
    name = re.sub(r"[^a-z0-9]", "_", name.lower())
    return name if name[:1].isalpha() else f"arg{name}"


def _declare_tensor(argument: OpDef.ArgDef, name: str, type: Type) -> None:
    argument.name, argument.is_ref = name, type.is_ref
    argument.type = tensors.without_ref(tensors.data_type_of(type))
    if held := tensors.variable_type(type):
        shape = tensors.write_shape(held.shape)
        argument.handle_data.add(dtype=tensors.data_type_of(held), shape=shape)


def _define(
    module: Module, function: Op, origin: Origin, effects: Effects | None, proto: FunctionDef
) -> None:
    """With `effects`, the control returns come to cover them all."""
    signature, scope = proto.signature, proto.signature.name
    arguments = [Node("", types=[value.type]) for value in function.body.args]
    for node, argument in zip(arguments, signature.input_arg):
        node.name, node.label = argument.name, NodeName(argument.name, scope)
    body = Flattened(module, function, arguments)
    guard_nodes(body, origin, arguments)
    original = origin.functions.get(scope, FunctionDef())
    returned = [original.ret.get(output.name) for output in signature.output_arg]
    targets = body.targets
    if effects:
        targets = list(dict.fromkeys([*targets, *effects_of(body, effects)]))
    results = _results(body, arguments, returned, [] if AS_IS in function.attrs else targets)
    name_nodes([*arguments, *body.nodes], body.kept, scope, ())

    writer = NodeWriter(module, origin, body.nodes, arguments)
    writer.write(proto.node_def)
    for output, port in zip(signature.output_arg, results):
        proto.ret[output.name] = writer.tensor_name(port)
    for target in targets:
        signature.control_output.append(target.name)
        proto.control_ret[target.name] = target.name
    known = (origin.signatures[node.op] for node in body.nodes)
    signature.is_stateful |= scope not in origin.functions and any(s.is_stateful for s in known)


def _results(
    body: Flattened,
    arguments: Sequence[Node],
    originally: Sequence[str | None],
    targets: Sequence[Node],
) -> list[Port]:
    """Each follows the targets, and is a tensor of its own, as gradients of functions expect.

    A loop's invariants are the exception: they are known by being returned as they came.
    """
    results = list(body.results)
    varying = {
        index: port
        for index, (port, original) in enumerate(zip(results, originally))
        if port.node.op or original != port.node.name
        if not (port.type.is_resource and port.node in arguments[index : index + 1])
    }
    controls = barrier(body, list(varying.values()), targets) if varying else []
    seen: set[Port] = set()
    for index, port in varying.items():
        if controls or port in seen or not port.node.op:
            results[index] = body.add(identity([port], controls)).ports[0]
        seen.add(port)
    return results
