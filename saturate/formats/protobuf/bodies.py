"""Keeps loops and branches differentiable in a model that is saved and loaded.

To differentiate a loaded While, If or Case, TensorFlow builds its bodies anew. There it does not
know what the variables hold, so a nested loop gives them a gradient of 0, and custom gradients do
not find their tensors. A function that a body calls is not built anew, and shelters such ops.
"""

from __future__ import annotations

from typing import Any

from tensorflow.core.framework.function_pb2 import FunctionDef, FunctionDefLibrary
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.types_pb2 import DT_RESOURCE

from saturate.formats.protobuf.closures import GRADIENT_TYPE, has_custom_gradient
from saturate.formats.protobuf.import_library import called_by
from saturate.formats.protobuf.import_nodes import FUNCTIONAL, NO_INLINE
from saturate.formats.protobuf.naming import Names
from saturate.formats.protobuf.topology import nodes_in
from saturate.ir.attributes import UNIT, Attr
from saturate.ir.core import Module
from saturate.ops.traits import PARTITIONED_CALLS
from saturate.topology import reachable


def _is_control_flow(node: NodeDef) -> bool:
    return node.op.removeprefix("Stateless") in FUNCTIONAL


def keep_sheltering_calls(module: Module) -> None:
    """Mark the calls of an imported graph that its gradients depend on.

    Those are a body's calls that lead to control flow over variables, and any call of a function
    with a custom gradient, whose tensors a SavedModel names by that function.
    """
    ops = {name: list(function.walk()) for name, function in module.functions.items()}
    callers: dict[str, list[str]] = {}
    calls = [(name, op) for name in ops for op in ops[name] if op.name in PARTITIONED_CALLS]
    for name, call in calls:
        callers.setdefault(call.attrs["f"].value.name, []).append(name)
    custom = {name for name in ops if any(GRADIENT_TYPE in op.attrs for op in ops[name])}
    flows = [(n, op) for n in ops for op in ops[n] if op.name.removeprefix("tf.") in FUNCTIONAL]
    bodies = {body for _, op in flows for body in op.attrs.symbols}
    delicate = (name for name, op in flows if any(v.type.is_resource for v in op.operands))
    in_bodies = custom.union(reachable(delicate, lambda name: callers.get(name, ())))
    for name, call in calls:
        if call.attrs["f"].value.name in (in_bodies if name in bodies else custom):
            call.attrs = call.attrs.updated({NO_INLINE: Attr.of(UNIT)})


def bodies_of(library: FunctionDefLibrary) -> set[str]:
    return called_by(filter(_is_control_flow, nodes_in(library)))


def keep_shapes(body: Any) -> None:
    """Have the definition of a body's graph state its shapes, since it is built anew from that."""
    for op in body.get_operations():
        if op.outputs:
            op._set_shape_list_attr("_output_shapes", [tensor.shape for tensor in op.outputs])


def shelter_bodies(library: FunctionDefLibrary) -> None:
    """Move the nodes of each body that needs it into a function, which the body then calls."""
    bodies = bodies_of(library)
    names = Names(function.signature.name for function in library.function)
    for body in list(library.function):
        if body.signature.name in bodies and any(map(_needs_shelter, body.node_def)):
            inner = library.function.add()
            inner.CopyFrom(body)
            inner.signature.name = names.fresh(body.signature.name)
            _only_call(body, inner)


def _needs_shelter(node: NodeDef) -> bool:
    if _is_control_flow(node):
        return DT_RESOURCE in node.attr["T" if "While" in node.op else "Tin"].list.type
    return has_custom_gradient(node)


def _only_call(body: FunctionDef, inner: FunctionDef) -> None:
    """A loop's invariants are known by being returned as they came, so they bypass the call."""
    signature = body.signature
    arguments = {argument.name: argument.type for argument in signature.input_arg}
    computed = [output for output in signature.output_arg if body.ret[output.name] not in arguments]
    del inner.signature.output_arg[:], body.node_def[:], signature.control_output[:]
    inner.signature.output_arg.extend(computed)
    for name in inner.ret.keys() - {output.name for output in computed}:
        del inner.ret[name]

    call = body.node_def.add(name=Names(arguments).fresh("call"), input=list(arguments))
    call.op = "StatefulPartitionedCall" if signature.is_stateful else "PartitionedCall"
    call.attr["f"].func.name = inner.signature.name
    call.attr["Tin"].list.type[:] = arguments.values()
    call.attr["Tout"].list.type[:] = [output.type for output in computed]
    for index, output in enumerate(computed):
        body.ret[output.name] = f"{call.name}:output:{index}"
    body.control_ret.clear()
    if inner.control_ret:
        signature.control_output.append(call.name)
        body.control_ret[call.name] = call.name
