"""A function's ops as a flat list of nodes, which have no names yet."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from saturate.analysis.dataflow import GRAPH, ISLAND, SINK, SOURCE
from saturate.analysis.effects import KEEP
from saturate.formats.protobuf.import_nodes import FED, FUNCTIONAL
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.core import Module, Op, Value
from saturate.ir.locations import NodeName
from saturate.ir.types import CONTROL, TOKEN, Type
from saturate.ops.table import BUILTIN
from saturate.ops.traits import BRANCHES, REGION_FORMS
from saturate.transforms.control.functions import outline
from saturate.transforms.forms import split_islands, wrap_in_graphs
from saturate.transforms.graphs import wrapped_op

_RENAMED = {
    "arith.constant": "Const",
    "func.call": "StatefulPartitionedCall",
    "tensor.cast": "Identity",
}
_NO_INFERENCE = "_disable_call_shape_inference"


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """`label` is the name that it would like, and `name` the one that it gets."""

    op: str
    inputs: list[Port] = field(default_factory=list)
    types: Sequence[Type] = ()
    attrs: Attrs = NO_ATTRS
    controls: Sequence[Node] = ()
    label: NodeName | None = None
    source: Op | None = None
    name: str = ""

    @property
    def ports(self) -> list[Port]:
        return [Port(self, index) for index in range(len(self.types))]

    @property
    def sources(self) -> list[Node]:
        return [*(port.node for port in self.inputs), *self.controls]


class Port(NamedTuple):
    node: Node
    number: int

    @property
    def type(self) -> Type:
        return self.node.types[self.number]


def identity(
    inputs: Sequence[Port], controls: Sequence[Node] = (), label: NodeName | None = None
) -> Node:
    """A node that passes on any number of tensors."""
    op = ("NoOp", "Identity", "IdentityN")[min(len(inputs), 2)]
    return Node(op, list(inputs), [port.type for port in inputs], controls=controls, label=label)


def one_op_per_island(module: Module) -> Module:
    """The same program with a graph in each function, and no island of several ops."""
    bodies = [function.body.ops for function in module.functions.values() if function.regions[0]]
    if all(_is_flat(ops) for ops in bodies) and REGION_FORMS.isdisjoint(
        op.name for op in module.op.walk()
    ):
        return module
    module = module.copy()
    outline(module, lambda _: True, for_gradients=True)
    wrap_in_graphs(module)
    split_islands(module, BUILTIN)
    return module


def _is_flat(ops: Sequence[Op]) -> bool:
    if len(ops) != 2 or ops[0].name != GRAPH:
        return False
    return all(len(op.body.ops) == 1 or wrapped_op(op) for op in ops[0].body.ops if op.regions)


class Flattened:
    """The nodes of `function`, whose arguments are the outputs of the nodes `arguments`."""

    def __init__(self, module: Module, function: Op, arguments: Sequence[Node]) -> None:
        self._module = module
        if len(function.regions[0]) != 1 or not _is_flat(function.body.ops):
            raise module.error(function, "a GraphDef cannot hold a function of several blocks")
        self.nodes: list[Node] = []
        self.kept: set[Node] = set()
        self._ports = {value: Port(node, 0) for value, node in zip(function.body.args, arguments)}
        self._nodes: dict[Value, Node] = {}  # of controls and tokens
        graph, returned = function.body.ops
        *ops, fetch = graph.body.ops
        for op in ops:
            if op.name == ISLAND:
                self._add_island(op)
            else:
                self._add_executor_op(op)
        fetched, self.targets = self._operands(fetch)
        self._ports.update(zip(graph.results, fetched))
        self.results = [self._ports[value] for value in returned.operands]
        self.has_branches = any("Switch" in node.op for node in self.nodes)

    def add(self, node: Node) -> Node:
        self.nodes.append(node)
        if KEEP in node.attrs:
            self.kept.add(node)
        return node

    def _operands(self, op: Op) -> tuple[list[Port], list[Node]]:
        data = [self._ports[v] for v in op.operands if v.type not in (CONTROL, TOKEN)]
        controls = dict.fromkeys(self._nodes[v] for v in op.operands if v.type is CONTROL)
        return data, list(controls)

    def _after(self, controls: Iterable[Node]) -> list[Node]:
        """A control edge from a fed node would run it after all. A data edge does not."""
        return [
            self.add(identity(node.ports))
            if FED in node.attrs and node.inputs and node.op != "PlaceholderWithDefault"
            else node
            for node in controls
        ]

    def _add_executor_op(self, op: Op) -> None:
        inputs, controls = self._operands(op)
        if op.name == SINK:
            source = self._nodes[op.operands[0]]
            source.inputs, source.controls = inputs, self._after(controls)
            source.attrs = source.attrs.updated(op.attrs)
            return
        types = [value.type for value in op.results if value.type not in (CONTROL, TOKEN)]
        name = "NextIteration" if op.name == SOURCE else op.name.removeprefix("tf_executor.")
        if types and types[0].is_ref and name != "_SwitchN":
            name = f"Ref{name}"
        label = NodeName.of(op.loc)
        node = self.add(Node(name, inputs, types, op.attrs, self._after(controls), label, op))
        self._ports.update(zip(op.results, node.ports))
        self._nodes.update(dict.fromkeys(op.results[len(types) :], node))

    def _add_island(self, island: Op) -> None:
        *ops, yielded = island.body.ops
        controls = self._after(self._operands(island)[1])
        if ops:
            node = self._add_op(ops[0], controls, NodeName.of(ops[0].loc or island.loc))
            controls = [node]
        captured = [value for value in yielded.operands if not ops or value.op is not ops[0]]
        passed: dict[Value, Port] = {}
        if captured or not ops:
            node = self.add(identity([self._ports[value] for value in captured], controls))
            passed = dict(zip(captured, node.ports))
        for result, value in zip(island.results, yielded.operands):
            self._ports[result] = passed.get(value) or self._ports[value]
        self._nodes[island.results[-1]] = node

    def _add_op(self, op: Op, controls: list[Node], label: NodeName | None) -> Node:
        name, attrs = self._node_op(op)
        inputs = [self._ports[value] for value in op.operands]
        if op.name in BRANCHES:
            inputs[1:] = self._distinct(inputs[1:])
        node = Node(name, inputs, [value.type for value in op.results], attrs, controls, label, op)
        if _is_idle_anchor(node):
            node = inputs[0].node
            self.kept.add(node)
        else:
            self.add(node)
        self._ports.update(zip(op.results, node.ports))
        return node

    def _distinct(self, ports: Sequence[Port]) -> list[Port]:
        """TensorFlow cannot differentiate a branch that is given one tensor twice."""
        first = {port: index for index, port in reversed(list(enumerate(ports)))}
        return [
            port if first[port] == index else Port(self.add(identity([port])), 0)
            for index, port in enumerate(ports)
        ]

    def _node_op(self, op: Op) -> tuple[str, Attrs]:
        attrs = op.attrs
        if op.regions or not (op.name.startswith("tf.") or op.name in _RENAMED):
            raise self._module.error(op, f"a GraphDef has no node for {op.name}")
        name = _RENAMED.get(op.name) or op.name.removeprefix("tf.")
        if op.name == "func.call":
            return name, attrs.without("callee").updated({"f": attrs["callee"]})
        if name == "LegacyCall":
            inferred = () if attrs.value(_NO_INFERENCE) else (_NO_INFERENCE,)
            return attrs["f"].value.name, attrs.without("f", *inferred)
        if name in FUNCTIONAL:
            prefix = "Stateless" if attrs.value("is_stateless") else ""
            return prefix + name, attrs.without("is_stateless")
        return name, attrs


def _is_idle_anchor(node: Node) -> bool:
    """Whether it only holds a name for the node before it, which can as well have it itself."""
    if KEEP not in node.attrs or FED in node.attrs or node.op not in ("Identity", "IdentityN"):
        return False
    if node.controls or node.label is None or not node.inputs:
        return False
    producer = node.inputs[0].node
    same_outputs = node.inputs == producer.ports[: len(node.inputs)]
    return same_outputs and producer.label == node.label and not node.inputs[0].type.is_ref
