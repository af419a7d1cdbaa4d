"""Named nodes to NodeDefs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorflow.core.framework.node_def_pb2 import NodeDef

from saturate.analysis.effects import KEEP
from saturate.errors import SaturateError
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.attributes import write_attr
from saturate.formats.protobuf.flatten import Node, Port
from saturate.formats.protobuf.import_graph import OUTPUT_SHAPES
from saturate.formats.protobuf.import_nodes import FED, NO_INLINE
from saturate.formats.protobuf.origin import Origin, producer_of
from saturate.formats.protobuf.signatures import Signature
from saturate.formats.protobuf.topology import Edge, is_found_by_node_name
from saturate.ir.attributes import Attrs, ShapeAttr
from saturate.ir.core import MADE, Module
from saturate.ir.locations import NodeName
from saturate.ir.types import Shape, Type
from saturate.ops import dtypes
from saturate.ops.facts import subtype

_SEGMENTS = ("operandSegmentSizes", "resultSegmentSizes")
_ONLY_IN_MLIR = frozenset((KEEP, FED, NO_INLINE, *_SEGMENTS, "device", "name", "shape_invariant"))
_COLOCATED = "loc:@"


class NodeWriter:
    """Writes the nodes of a graph, or of a function if it has `arguments`."""

    def __init__(
        self,
        module: Module,
        origin: Origin,
        nodes: Sequence[Node],
        arguments: Sequence[Node] | None,
    ) -> None:
        self._module, self._origin, self._in_function = module, origin, arguments is not None
        self._nodes, self._producer = nodes, producer_of(module)
        self._lacks_add_v2 = "AddV2" in origin.newer_ops(self._producer)
        self._records_shapes = OUTPUT_SHAPES in module.op.attrs or bool(origin.traced_shapes)
        labelled = [(node.label, node.name) for node in (*(arguments or ()), *nodes) if node.label]
        self._renamed = dict(labelled) | {label: n for label, n in labelled if label.name == n}
        self._output_names: dict[Node, list[str]] = {}

    def write(self, container: Any) -> None:
        """Append to `container`, a repeated field of NodeDefs."""
        protos = [container.add() for _ in self._nodes]
        for node, proto in zip(self._nodes, protos):
            try:
                self._describe(node, proto)
            except SaturateError as error:
                where = node.source or self._module.op
                raise self._module.error(where, f"cannot export {node.op}: {error}") from None
        for node, proto in zip(self._nodes, protos):
            proto.input.extend(map(self.tensor_name, node.inputs))
            proto.input.extend(f"^{control.name}" for control in node.controls)

    def tensor_name(self, port: Port) -> str:
        if not self._in_function:
            return str(Edge(port.node.name, port.number))
        names = self._output_names.get(port.node)  # an argument is no node here
        return port.node.name if names is None else f"{port.node.name}:{names[port.number]}"

    def _describe(self, node: Node, proto: NodeDef) -> None:
        self._respell(node)
        proto.name, proto.op, proto.device = node.name, node.op, node.attrs.value("device", "")
        signatures = self._origin.signatures
        signature = signatures[node.op] if self._in_function else signatures.get(node.op)
        declared = signature.attr_types if signature else {}
        for name, attr in node.attrs.items():
            owner, dot, inner = name.partition(".")
            if dot and owner in proto.attr and proto.attr[owner].HasField("func"):
                write_attr(attr.value, proto.attr[owner].func.attr[inner])
            elif name == "_class":
                if leaders := self._colocation(node, attr.value):
                    write_attr(leaders, proto.attr[name])
            elif name in declared or not (name in _ONLY_IN_MLIR or dot):
                write_attr(attr.value, proto.attr[name], declared.get(name, ""))
        if signature is not None:
            self._complete(node, proto, signature)
        if self._records_shapes and node.types:
            write_attr(list(map(ShapeAttr, self._shapes(node))), proto.attr["_output_shapes"])
        if node.label in self._origin.nodes:
            is_remade = bool(node.source and node.source.offset == MADE)
            _copy_annotations(self._origin.nodes[node.label], proto, is_remade)

    def _shapes(self, node: Node) -> list[Shape]:
        """With what tracing knew, if the node is still that op. Gradients need static shapes."""
        shapes = [type.shape for type in node.types]
        if node.label not in self._origin.nodes or self._origin.nodes[node.label].op != node.op:
            return shapes
        if node.source is None or node.source.offset == MADE:
            return shapes
        traced = self._origin.traced_shapes.get(node.label, [])
        pairs = list(zip(traced, map(tensors.write_shape, shapes)))
        if len(traced) != len(shapes) or not all(old.is_compatible_with(new) for old, new in pairs):
            return shapes
        return [tensors.read_shape(old.merge_with(new).as_proto()) for old, new in pairs]

    def _respell(self, node: Node) -> None:
        dtype = node.types[0].dtype if node.types else ""
        if node.op == "AddV2" and self._lacks_add_v2 and dtype not in ("ui16", "ui32", "ui64"):
            node.op = "Add"
        elif node.op == "Cast" and dtype in (dtypes.RESOURCE, dtypes.VARIANT):
            # It only restates a type, and would hide what the handle holds, and stop its gradient.
            kept = {name: attr for name, attr in node.attrs.items() if name != "Truncate"}
            node.op, node.attrs = "Identity", Attrs(kept)

    def _complete(self, node: Node, proto: NodeDef, signature: Signature) -> None:
        """Add the attributes that MLIR derives from types, and settle the defaults."""
        for arguments, types, segments in (
            (signature.outputs, node.types, "resultSegmentSizes"),
            (signature.inputs, [port.type for port in node.inputs], "operandSegmentSizes"),
        ):
            data_types = [tensors.data_type_of(type) for type in types]
            signature.imply_attrs(proto, arguments, data_types, node.attrs.value(segments))
        for name, declared in signature.attr_types.items():
            if name not in proto.attr:
                derived = _derived_attr(node, name, declared, name not in signature.defaults)
                if derived is not None:
                    write_attr(derived, proto.attr[name])
                else:
                    default = signature.attr(proto, name)  # before indexing makes an empty one
                    proto.attr[name].CopyFrom(default)
        if node.label and node.label.name != node.name and is_found_by_node_name(proto):
            shared = proto.attr["shared_name"]  # or it would be another resource
            shared.s = shared.s or node.label.name.encode()
        if self._in_function:
            self._output_names[node] = signature.output_names(proto)
        for name, default in signature.defaults.items():
            is_omitted = self._origin.omits_default(node.op, name, self._producer)
            if is_omitted and proto.attr[name] == default:
                del proto.attr[name]

    def _colocation(self, node: Node, groups: Sequence[str]) -> list[str]:
        """TensorFlow refuses a group whose leader is gone, so its first member takes over."""
        scope = node.label.function if node.label else ""
        pending = [NodeName(group.removeprefix(_COLOCATED), scope) for group in groups]
        leaders: dict[str, None] = {}
        for label in pending:
            if label not in self._renamed and label in self._origin.nodes:
                gone = self._origin.nodes[label]
                joined = gone.attr["_class"].list.s if "_class" in gone.attr else []
                further = [NodeName(g.decode().removeprefix(_COLOCATED), scope) for g in joined]
                if further and label not in further:
                    pending += [other for other in further if other not in pending]
                    continue
            leaders[self._renamed.setdefault(label, node.name)] = None
        return [_COLOCATED + leader for leader in leaders]


def _derived_attr(node: Node, name: str, declared: str, is_required: bool) -> object:
    """An attribute that TensorFlow's MLIR keeps in the result types; None for any other."""
    if node.op == "VarHandleOp" and name in ("dtype", "shape"):
        held = tensors.variable_type(node.types[0])
        if held is None:
            raise SaturateError("its result type does not say what the variable holds")
        return Type(held.dtype) if name == "dtype" else ShapeAttr(held.shape)
    if name == "element_dtype" and node.types and (element := subtype(node.types[0])):
        return Type(element.dtype)
    if name == "output_shapes" and "shape_invariant" in node.attrs:
        is_required = True
    if is_required and declared == "list(shape)" and "Dataset" not in node.op:
        return [ShapeAttr(type.shape) for type in node.types]
    if name == "shape" and (is_required or node.op == "Placeholder") and node.types:
        return ShapeAttr(node.types[0].shape)
    return None


def _copy_annotations(original: NodeDef, proto: NodeDef, is_remade: bool) -> None:
    if original.HasField("experimental_debug_info"):
        proto.experimental_debug_info.CopyFrom(original.experimental_debug_info)
    if original.op == proto.op and not is_remade and original.HasField("experimental_type"):
        proto.experimental_type.CopyFrom(original.experimental_type)
