"""Custom gradients that close over tensors of the forward pass.

`tf.custom_gradient` leaves an IdentityN, whose `_gradient_op_type` names a Python function. That
function holds tensors of the original graph, which are of no use to any other. So it is traced, the
tensors go through the optimizer as further operands of the IdentityN, and a new function is
registered over what they have become.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.framework import ops

from saturate.formats.protobuf.origin import Origin
from saturate.formats.protobuf.signatures import Signatures
from saturate.formats.protobuf.topology import Edge, Topology

GRADIENT_TYPE = "_gradient_op_type"
_REBOUND = "/rebound-"


class _Closure(NamedTuple):
    traced: Any
    arity: int
    """How many operands the IdentityN has of its own."""
    captures: list[Any]
    """For each capture of `traced`, the index of an operand, or an eager tensor."""


def has_custom_gradient(node: NodeDef) -> bool:
    is_marked = node.op == "IdentityN" and GRADIENT_TYPE in node.attr
    return is_marked and node.attr[GRADIENT_TYPE].s.startswith(b"CustomGradient")


def graphs_by_name(function: Any) -> dict[str, Any]:
    """The graphs of a concrete function and of the functions that it uses."""
    used = function.graph._functions.items()
    graphs = {name: callee.graph for name, callee in used if hasattr(callee, "graph")}
    return graphs | {function.function_def.signature.name: function.graph}


class Closures:
    """Those of a concrete function. Making this adds the further operands to `origin`'s nodes."""

    def __init__(self, function: Any, origin: Origin) -> None:
        self._signatures = origin.signatures
        self._closures: dict[str, _Closure | Exception] = {}
        graphs = graphs_by_name(function)
        for scope, definition in origin.functions.items():
            for node in filter(has_custom_gradient, definition.node_def):
                # Under its first name, so that a function and its rebuilt form can be proved equal.
                name = node.attr[GRADIENT_TYPE].s.decode().partition(_REBOUND)[0]
                node.attr[GRADIENT_TYPE].s = name.encode()
                try:
                    op = graphs[scope].get_operation_by_name(node.name)
                    self._closures[name] = self._expose(op, node, definition)
                except Exception as error:  # users' code runs here, for what they may never need
                    self._closures[name] = error

    @property
    def all_carry_over(self) -> bool:
        return all(isinstance(closure, _Closure) for closure in self._closures.values())

    def _expose(self, op: Any, node: NodeDef, definition: FunctionDef) -> _Closure:
        gradient = ops.gradient_registry.lookup(op.get_attr(GRADIENT_TYPE))
        function = tf.function(lambda *gradients: gradient(None, *gradients), autograph=False)
        traced = function.get_concrete_function(*op.inputs)
        operands = {tensor.ref(): index for index, tensor in enumerate(op.inputs)}
        captures, further = [], list[Any]()
        for tensor in traced.captured_inputs:
            if not tf.is_symbolic_tensor(tensor):
                captures.append(tensor)
                continue
            tensor = _as_seen_by(op, tensor)
            if tensor.ref() not in operands:
                operands[tensor.ref()] = len(op.inputs) + len(further)
                further.append(tensor)
            captures.append(operands[tensor.ref()])
        names = [self._name_in(definition, tensor) for tensor in further]
        node.input[len(op.inputs) : len(op.inputs)] = names
        node.attr["T"].list.type.extend(tensor.dtype.as_datatype_enum for tensor in further)
        return _Closure(traced, len(op.inputs), captures)

    def _name_in(self, definition: FunctionDef, tensor: Any) -> str:
        for argument, placeholder in zip(definition.signature.input_arg, tensor.graph.inputs):
            if placeholder is tensor:
                return str(argument.name)
        node = {node.name: node for node in definition.node_def}[tensor.op.name]
        return f"{node.name}:{self._signatures[node.op].output_names(node)[tensor.value_index]}"

    def detach(self, definition: FunctionDef) -> Callable[[Any], None]:
        """Take the further operands off again, so that only a gradient has them computed.

        Returns what registers the gradients, to be called with the graph made of `definition`.
        """
        nodes = list(filter(has_custom_gradient, definition.node_def))
        arguments = {argument.name for argument in definition.signature.input_arg}
        topology = Topology(definition.node_def if nodes else (), self._signatures, arguments)
        pending = []
        for node in nodes:
            name = node.attr[GRADIENT_TYPE].s.decode()
            closure = self._closures[name]
            node.attr[GRADIENT_TYPE].s = f"{name}{_REBOUND}{ops.uid()}".encode()
            pending.append((node.name, closure, topology.inputs[node.name]))
            if isinstance(closure, _Closure):
                _keep_operands(node, closure.arity, topology, self._signatures)
        return partial(_register, pending)


def _as_seen_by(op: Any, tensor: Any) -> Any:
    """What stands for a tensor in an op's graph: itself, or the argument that captures it."""
    graphs = [op.graph]
    while graphs[-1] is not tensor.graph and graphs[-1].building_function:
        graphs.append(graphs[-1].outer_graph)
    seen = tensor
    for graph in graphs[-2::-1]:
        seen = next((inner for outer, inner in graph.captures if outer is seen), None)
    if seen is None or (seen.op.type != "Placeholder" and seen.op._id >= op._id):
        raise LookupError(f"it uses {tensor.name}, which its forward pass does not have")
    return seen


def _keep_operands(node: NodeDef, count: int, topology: Topology, signatures: Signatures) -> None:
    """The node goes on waiting for the effects behind the others: order may rest on that."""
    total = len(node.attr["T"].list.type)
    behind = [edge.node for edge in topology.inputs[node.name][count:total]]
    del node.input[count:total], node.attr["T"].list.type[count:]
    del node.attr["_output_shapes"].list.shape[count:]
    seen = set()
    for name in behind:
        if name in topology.nodes and name not in seen:
            seen.add(name)
            if not signatures[topology.nodes[name].op].is_stateful:
                behind += [edge.node for edge in topology.inputs[name]]
            elif f"^{name}" not in node.input:
                node.input.append(f"^{name}")


def _register(
    pending: Sequence[tuple[str, _Closure | Exception, Sequence[Edge]]], graph: Any
) -> None:
    for name, closure, operands in pending:
        op = graph.get_operation_by_name(name)
        if isinstance(closure, Exception):
            op._gradient_function = partial(_refuse, closure)  # unregistered, it lets saving go on
            continue
        captures = [
            graph.get_tensor_by_name("{}:{}".format(*operands[c])) if isinstance(c, int) else c
            for c in closure.captures
        ]
        register = ops.RegisterGradient(op.get_attr(GRADIENT_TYPE).decode())
        register(_gradient(closure.traced, list(op.inputs), captures))


def _gradient(traced: Any, operands: Sequence[Any], captures: list[Any]) -> Callable[..., Any]:
    def given(gradient: Any, operand: Any) -> Any:
        if operand.dtype == tf.resource:
            return operand
        return tf.zeros_like(operand) if gradient is None else tf.convert_to_tensor(gradient)

    return lambda _, *gradients: traced._call_flat(list(map(given, gradients, operands)), captures)


def _refuse(cause: Exception, op: Any, *_: object) -> NoReturn:
    message = f"the custom gradient of {op.name} does not carry over to the optimized function"
    raise ValueError(f"{message}: {cause}") from cause
