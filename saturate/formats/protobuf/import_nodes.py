"""Nodes to the ops of a `tf_executor.graph`, spelled as TensorFlow's importer spells them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from tensorflow.core.framework.node_def_pb2 import NodeDef

from saturate.errors import SaturateError
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.attributes import read_node_attrs
from saturate.formats.protobuf.topology import (
    CONTROL_FLOW,
    CONTROL_PORT,
    Edge,
    Topology,
    blame,
    kind,
)
from saturate.ir.attributes import Attr, Attrs, Symbol
from saturate.ir.core import Block, Op, Value
from saturate.ir.locations import NodeName
from saturate.ir.registered import registered_ops
from saturate.ir.types import CONTROL, TOKEN, Type, function_type, tensor
from saturate.transforms.graphs import wrap

FED = "_saturate_fed"
"""On a kept op whose result a session may feed."""

NO_INLINE = "no_inline"
"""On a call that must stay one, though TensorFlow's runtime may inline it."""

FUNCTIONAL = ("If", "While", "Case")
"""Each has a Stateless twin, which in MLIR is an attribute."""

# MLIR needs these ops' element_dtype in their result type.
_NEW_LISTS = ("EmptyTensorList", "TensorListReserve")


def result_types(topology: Topology, name: str) -> list[Type]:
    node = topology.nodes[name]
    signature = topology.signatures[node.op]
    if node.op == "Const":
        return [tensors.tensor_type(signature.attr(node, "value").tensor)]
    if node.op == "VarHandleOp":
        shape = tensors.read_shape(signature.attr(node, "shape").shape)
        return [tensors.resource_type(signature.attr(node, "dtype").type, shape)]
    if node.op in _NEW_LISTS:
        return [tensors.list_type(signature.attr(node, "element_dtype").type)]
    data_types = topology.output_types[name]
    shapes = list(node.attr["_output_shapes"].list.shape) if "_output_shapes" in node.attr else []
    if node.op == "PlaceholderWithDefault":
        shapes = [signature.attr(node, "shape").shape]
    elif node.op.startswith("IteratorGetNext") and not shapes:
        shapes = list(signature.attr(node, "output_shapes").list.shape)
    if len(shapes) != len(data_types):
        return [tensor(tensors.element_of(data_type), None) for data_type in data_types]
    return [
        tensor(tensors.element_of(t), tensors.read_shape(s)) for t, s in zip(data_types, shapes)
    ]


class BodyBuilder:
    """Builds a function whose body is one graph.

    `arguments` are the tensors that it receives, `library` the functions that nodes may call by
    name, and `scope` the function whose nodes these are, if any.
    """

    def __init__(
        self,
        topology: Topology,
        arguments: Mapping[Edge, Type],
        library: Collection[str],
        scope: str = "",
    ) -> None:
        self._topology, self._library, self._scope = topology, library, scope
        self._body = Block(arguments.values())
        self._graph = Block()
        self._tokens: dict[str, Value] = {}
        self.values: dict[Edge, Value] = dict(zip(arguments, self._body.args))

    def add_nodes(self, names: Sequence[str], extra: Mapping[str, Mapping[str, Attr]]) -> None:
        """Add nodes, given in topological order, some with `extra` attributes."""
        for name in names:
            if kind(self._topology.nodes[name]) == "NextIteration":
                self._add_source(name)
        for name in names:
            with blame(f"node {name}"):
                self._add_node(name, extra.get(name, {}))

    def add_island(self, op: Op, controls: Iterable[Value] = ()) -> list[Value]:
        """The results of a new island around `op`, with its control last."""
        island = wrap(op, controls)
        self._graph.ops.append(island)
        return island.results

    def finish(
        self, name: str, ends: Sequence[Value], attrs: dict[str, Attr], arg_attrs: Sequence[object]
    ) -> Op:
        """The function, whose graph fetches `ends`: its results, and then controls."""
        types = [value.type for value in ends if value.type is not CONTROL]
        self._graph.ops.append(Op("tf_executor.fetch", ends))
        graph = Op("tf_executor.graph", (), types, regions=[[self._graph]])
        self._body.ops += [graph, Op("func.return", graph.results)]
        if any(arg_attrs):
            attrs = attrs | {"arg_attrs": Attr.of(arg_attrs)}
        signature = function_type([value.type for value in self._body.args], types)
        return function_op(name, signature, attrs, [self._body])

    def _add_source(self, name: str) -> None:
        types = [*result_types(self._topology, name), TOKEN, CONTROL]
        attrs = Attrs(self._attrs(self._topology.nodes[name]))
        location = NodeName(name, self._scope).location
        source = Op("tf_executor.NextIteration.Source", (), types, attrs, loc=location)
        self._graph.ops.append(source)
        value, self._tokens[name], control = source.results
        self._define(name, [value, control])

    def _add_node(self, name: str, extra: Mapping[str, Attr]) -> None:
        node, edges = self._topology.nodes[name], self._topology.inputs[name]
        operands = [self.values[edge] for edge in edges if edge.port != CONTROL_PORT]
        self._check_operands(node, operands)
        waited = dict.fromkeys(edge for edge in edges if edge.port == CONTROL_PORT)
        controls = [control for edge in waited for control in self._control(edge)]
        attrs = self._attrs(node) | dict(extra)
        types = result_types(self._topology, name)
        location = NodeName(name, self._scope).location
        if kind(node) == "NextIteration":
            operands = [self._tokens[name], *operands, *controls]
            sink = Op("tf_executor.NextIteration.Sink", operands, (), Attrs(attrs), loc=location)
            self._graph.ops.append(sink)
        elif kind(node) in CONTROL_FLOW:
            op_name, operands = f"tf_executor.{kind(node)}", operands + controls
            op = Op(op_name, operands, [*types, CONTROL], Attrs(attrs), loc=location)
            self._graph.ops.append(op)
            self._define(name, op.results)
        else:
            op = Op(self._op_name(node, attrs), operands, types, Attrs(attrs), loc=location)
            self._define(name, self.add_island(op, controls))

    def _control(self, edge: Edge) -> list[Value]:
        """A feed is there from the start. An argument is not, once its function is inlined."""
        if edge not in self.values and self._scope:
            argument = self.values[Edge(edge.node, 0)]
            op = Op("tf.Identity", [argument], [tensor(argument.type.dtype, None)])
            self.values[edge] = self.add_island(op)[-1]
        return [self.values[edge]] if edge in self.values else []

    def _define(self, name: str, results: Sequence[Value]) -> None:
        ports = [*range(len(results) - 1), CONTROL_PORT]
        self.values.update((Edge(name, port), value) for port, value in zip(ports, results))

    def _check_operands(self, node: NodeDef, operands: Sequence[Value]) -> None:
        signature = self._topology.signatures[node.op]
        wanted = [t for group in signature.data_types(node, signature.inputs) for t in group]
        if len(wanted) != len(operands):
            raise SaturateError(f"{node.op} takes {len(wanted)} inputs, not {len(operands)}")
        for index, (data_type, operand) in enumerate(zip(wanted, operands)):
            given = tensors.data_type_of(operand.type)
            if data_type not in (given, tensors.without_ref(given)):
                element = tensors.element_of(data_type)
                raise SaturateError(f"input {index} must be {element}, not {operand.type.dtype}")

    def _attrs(self, node: NodeDef) -> dict[str, Attr]:
        signature = self._topology.signatures[node.op]
        dialect = "tf_executor" if kind(node) in CONTROL_FLOW else "tf"
        registered = registered_ops().get(f"{dialect}.{node.op}")
        required = registered.properties if registered else ()
        omitted = signature.implied_attrs(node).difference(required) | {"_output_shapes"}
        if node.op == "VarHandleOp":
            omitted |= {"dtype", "shape"}
        given = {**signature.defaults, **node.attr}
        attrs = read_node_attrs({name: given[name] for name in given.keys() - omitted})
        if node.device:
            attrs["device"] = Attr.of(node.device)
        for name, arguments in (
            ("operandSegmentSizes", signature.inputs),
            ("resultSegmentSizes", signature.outputs),
        ):
            if name in required:
                sizes = [str(len(group)) for group in signature.data_types(node, arguments)]
                attrs[name] = Attr(f"array<i32: {', '.join(sizes)}>")
        return attrs

    def _op_name(self, node: NodeDef, attrs: dict[str, Attr]) -> str:
        """Also adds to `attrs` what the node says by its op alone."""
        if node.op in self._library:
            attrs["f"] = Attr.of(Symbol(node.op))
            attrs.setdefault("_disable_call_shape_inference", Attr.of(False))
            return "tf.LegacyCall"
        plain = node.op.removeprefix("Stateless")
        if plain in FUNCTIONAL:
            attrs["is_stateless"] = Attr.of(plain != node.op)
            return f"tf.{plain}"
        return f"tf.{node.op}"


def function_op(name: str, signature: Type, attrs: dict[str, Attr], body: list[Block]) -> Op:
    attrs = attrs | {"sym_name": Attr.of(name), "function_type": Attr.of(signature)}
    properties = ("sym_name", "function_type", "sym_visibility", "arg_attrs")
    return Op("func.func", attrs=Attrs(attrs, properties), regions=[body])
