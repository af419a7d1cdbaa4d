"""How an op's definition ties its attributes to the number and dtypes of its tensors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpDef
from tensorflow.python.framework import op_def_registry

from saturate.errors import SaturateError
from saturate.formats.protobuf.tensors import REF_OFFSET, without_ref

Argument: TypeAlias = OpDef.ArgDef
_MAX_TENSORS = 1 << 20


class Signature:
    """An op's definition. `is_builtin` if TensorFlow's registry has it."""

    def __init__(self, op_def: OpDef, is_builtin: bool) -> None:
        self.is_builtin = is_builtin
        self.is_stateful: bool = op_def.is_stateful
        self.inputs: Sequence[Argument] = list(op_def.input_arg)
        self.outputs: Sequence[Argument] = list(op_def.output_arg)
        self.attr_types: dict[str, str] = {attr.name: attr.type for attr in op_def.attr}
        self.defaults: dict[str, AttrValue] = {
            attr.name: attr.default_value for attr in op_def.attr if attr.HasField("default_value")
        }

    def attr(self, node: NodeDef, name: str) -> AttrValue:
        if name in node.attr:
            return node.attr[name]
        if name not in self.defaults:
            raise SaturateError(f"the attribute {name} is missing")
        return self.defaults[name]

    def data_types(self, node: NodeDef, arguments: Iterable[Argument]) -> list[list[int]]:
        """For each of the op's inputs or outputs, the dtypes of its tensors."""
        groups = []
        for argument in arguments:
            if argument.type_list_attr:
                group = list(self.attr(node, argument.type_list_attr).list.type)
            else:
                count = self.attr(node, argument.number_attr).i if argument.number_attr else 1
                if count > _MAX_TENSORS:
                    raise SaturateError(f"{count} tensors are too many for one node")
                group = [argument.type or self.attr(node, argument.type_attr).type] * count
            groups.append(
                [without_ref(t) + REF_OFFSET for t in group] if argument.is_ref else group
            )
        return groups

    def output_names(self, node: NodeDef) -> list[str]:
        """How a function refers to each of a node's results, after the node's name."""
        groups = zip(self.outputs, self.data_types(node, self.outputs))
        return [f"{output.name}:{index}" for output, group in groups for index in range(len(group))]

    @cached_property
    def _implied(self) -> frozenset[str]:
        names: set[str] = set()
        for arguments in (self.inputs, self.outputs):
            if len({_length_attr(argument) for argument in arguments} - {""}) <= 1:
                names.update(map(_length_attr, arguments))
        return frozenset(names)

    def implied_attrs(self, node: NodeDef) -> set[str]:
        """The attributes, such as T and N, that MLIR leaves out because types imply them."""
        if not self.is_builtin:
            return set()
        arguments = [*self.inputs, *self.outputs]
        groups = self.data_types(node, arguments)
        return {a.type_attr for a, group in zip(arguments, groups) if group} | self._implied

    def imply_attrs(
        self,
        node: NodeDef,
        arguments: Sequence[Argument],
        data_types: Sequence[int],
        segments: Sequence[int] | None,
    ) -> None:
        """Set the attributes that follow from the dtypes of the node's inputs or outputs."""
        start = 0
        sizes = segments or self._sizes(node, arguments, len(data_types))
        if sum(sizes) != len(data_types):
            names = ", ".join(argument.name for argument in arguments)
            raise SaturateError(f"{len(data_types)} tensors do not fit ({names})")
        for argument, size in zip(arguments, sizes):
            group = [without_ref(data_type) for data_type in data_types[start : start + size]]
            start += size
            if argument.type_list_attr:
                node.attr[argument.type_list_attr].list.CopyFrom(AttrValue.ListValue(type=group))
            if argument.number_attr:
                node.attr[argument.number_attr].i = size
            if argument.type_attr and group:
                node.attr[argument.type_attr].type = group[0]

    def _sizes(self, node: NodeDef, arguments: Sequence[Argument], total: int) -> list[int]:
        """How many tensors each argument has. Lists of unstated length share the rest equally."""
        sizes: list[int | None] = []
        for name in map(_length_attr, arguments):
            if name and name in node.attr and name not in self._implied:
                sizes.append(node.attr[name].i or len(node.attr[name].list.type))
            else:
                sizes.append(None if name else 1)
        share = max(0, total - sum(filter(None, sizes))) // max(1, sizes.count(None))
        return [share if size is None else size for size in sizes]


def _length_attr(argument: Argument) -> str:
    return str(argument.number_attr or argument.type_list_attr)


class Signatures:
    """TensorFlow's ops, and those that a model defines for itself: its functions and custom ops."""

    def __init__(self, defined: Mapping[str, OpDef]) -> None:
        self._defined = dict(defined)
        self._known: dict[str, Signature | None] = {}

    def define(self, op_def: OpDef) -> None:
        self._defined.setdefault(op_def.name, op_def)

    def get(self, name: str) -> Signature | None:
        if name not in self._known:
            builtin = op_def_registry.get(name)
            op_def = self._defined.get(name) if builtin is None else builtin
            self._known[name] = None if op_def is None else Signature(op_def, builtin is not None)
        return self._known[name]

    def __getitem__(self, name: str) -> Signature:
        signature = self.get(name)
        if signature is None:
            raise SaturateError(
                f"TensorFlow has no op {name}\n"
                "  help: for a custom op, call tf.load_op_library and then Saturate from Python"
            )
        return signature
