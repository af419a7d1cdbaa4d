"""What export takes from the GraphDef that a module came from, because no op holds it."""

from __future__ import annotations

from collections.abc import Iterable

from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpDef

from saturate.formats.locations import NodeName
from saturate.formats.protobuf.signatures import Signatures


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
        self._strips_defaults = strips_defaults
        self._omitted = {
            (node.op, name)
            for node in self.nodes.values()
            if (signature := self.signatures.get(node.op))
            for name in signature.defaults
            if name not in node.attr
        }

    def omits_default(self, op: str, attribute: str) -> bool:
        """Whether to leave out a default value: older runtimes reject newer attributes."""
        return self._strips_defaults or (op, attribute) in self._omitted
