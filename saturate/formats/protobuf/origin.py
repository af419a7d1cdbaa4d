"""What export takes from the GraphDef that a module came from, because no op holds it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpDef
from tensorflow.python.framework.versions import GRAPH_DEF_VERSION

from saturate.formats.protobuf.signatures import Signatures
from saturate.ir.core import Module
from saturate.ir.locations import NodeName

# From this GraphDef version on, every release of TensorFlow has the op. Version 0 means unknown.
_FIRST_PRODUCERS = {
    **dict.fromkeys(("ConcatV2", "Expm1", "Log1p", "RealDiv", "Reciprocal"), 21),
    **dict.fromkeys(("AddV2", "GatherV2"), 26),
    **dict.fromkeys(("BroadcastTo", "ClipByValue"), 27),
    **dict.fromkeys(("BatchMatMulV2", "FusedBatchNormV3", "SelectV2"), 38),
    "Einsum": 119,
}


def producer_of(module: Module) -> int:
    """The GraphDef version of the TensorFlow that made a program."""
    return int(module.op.attrs.value("tf.versions", {}).get("producer", GRAPH_DEF_VERSION))


class Origin:
    """For a module that was read as MLIR, `graph_def` is empty."""

    def __init__(
        self, graph_def: GraphDef, custom_ops: Iterable[OpDef] = (), strips_defaults: bool = False
    ) -> None:
        self.graph_def = graph_def
        self.functions: dict[str, FunctionDef] = {
            function.signature.name: function for function in graph_def.library.function
        }
        defined = [*custom_ops, *(function.signature for function in self.functions.values())]
        self.signatures = Signatures({op_def.name: op_def for op_def in defined})
        self.nodes: dict[NodeName, NodeDef] = {NodeName(n.name): n for n in graph_def.node}
        for scope, function in self.functions.items():
            self.nodes.update((NodeName(node.name, scope), node) for node in function.node_def)
        self.traced_shapes: dict[NodeName, list[Any]] = {}
        """Of a concrete function's tensors. Nothing checks a `set_shape`, so no rule sees them."""
        self._strips_defaults = strips_defaults
        self._ops = {node.op for node in self.nodes.values()}
        self._given = {(node.op, name) for node in self.nodes.values() for name in node.attr}
        self._omitted = {
            (node.op, name)
            for node in self.nodes.values()
            if (signature := self.signatures.get(node.op))
            for name in signature.defaults
            if name not in node.attr
        }

    @cached_property
    def users(self) -> dict[NodeName | None, list[NodeName]]:
        """For each node, those that take one of its tensors."""
        users: dict[NodeName | None, list[NodeName]] = {}
        for name, node in self.nodes.items():
            for text in node.input:
                users.setdefault(name._replace(name=text.partition(":")[0]), []).append(name)
        return users

    def omits_default(self, op: str, attribute: str, producer: int) -> bool:
        """Whether to leave out a default value: older runtimes reject newer attributes."""
        is_known = producer >= GRAPH_DEF_VERSION or (op, attribute) in self._given
        return self._strips_defaults or not is_known or (op, attribute) in self._omitted

    def newer_ops(self, producer: int) -> set[str]:
        """Ops that rules make, and that a runtime as old as the graph may lack."""
        newer = {op for op, first in _FIRST_PRODUCERS.items() if 0 < producer < first}
        return newer - self._ops

    def avoided_ops(self, module: Module) -> list[str]:
        """What an optimization must not bring in. AddV2 may be, as it is written as Add."""
        return [f"tf.{op}" for op in sorted(self.newer_ops(producer_of(module)) - {"AddV2"})]
