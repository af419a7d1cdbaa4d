"""The nodes of a GraphDef or FunctionDef as a checked graph."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from tensorflow.core.framework.function_pb2 import FunctionDefLibrary
from tensorflow.core.framework.node_def_pb2 import NodeDef

from saturate.errors import SaturateError, suggest
from saturate.formats.protobuf.signatures import Signatures
from saturate.ops.traits import REF_VARIABLES
from saturate.topology import CycleError, dependencies_first, reachable

CONTROL_PORT = -1


class Edge(NamedTuple):
    """Where an edge starts: an output of a node, or its completion."""

    node: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Edge:
        """From `node`, `node:1` or `^node`."""
        if text.startswith("^"):
            return cls(text[1:], CONTROL_PORT)
        node, _, port = text.rpartition(":")
        return cls(node, int(port)) if node and port.isdecimal() else cls(text, 0)

    def __str__(self) -> str:
        if self.port == CONTROL_PORT:
            return f"^{self.node}"
        return f"{self.node}:{self.port}" if self.port else self.node


def node_of(name: str) -> str:
    """The node in `node`, `node:1` or `^node`."""
    return Edge.parse(name).node


def nodes_in(library: FunctionDefLibrary, others: Iterable[NodeDef] = ()) -> list[NodeDef]:
    """Those of all its functions, after the `others`."""
    return [*others, *(node for function in library.function for node in function.node_def)]


def kind(node: NodeDef) -> str:
    """The node's op, with RefSwitch and its like taken for Switch."""
    op: str = node.op
    return op[3:] if op in _REF_CONTROL_FLOW else op


CONTROL_FLOW = frozenset(
    ("Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "ControlTrigger")
)
_REF_CONTROL_FLOW = frozenset(("RefSwitch", "RefMerge", "RefEnter", "RefExit", "RefNextIteration"))


def is_found_by_node_name(node: NodeDef) -> bool:
    """Whether a session finds its resource by the node's name, if it has no shared name."""
    asks = "use_node_name_sharing" in node.attr and node.attr["use_node_name_sharing"].b
    return asks or f"tf.{node.op}" in REF_VARIABLES


@contextmanager
def blame(subject: str) -> Iterator[None]:
    """Say what an error is about."""
    try:
        yield
    except SaturateError as error:
        raise SaturateError(f"{subject}: {error}") from None


class Topology:
    """`arguments` are the names of a function's arguments; None for a top-level graph."""

    def __init__(
        self,
        nodes: Iterable[NodeDef],
        signatures: Signatures,
        arguments: Collection[str] | None = None,
    ) -> None:
        self.signatures = signatures
        self._arguments = arguments
        self.nodes: dict[str, NodeDef] = {}
        self._output_groups: dict[str, list[list[int]]] = {}
        for node in nodes:
            if node.name in self.nodes:
                raise SaturateError(f"two nodes are named {node.name}")
            self.nodes[node.name] = node
            with blame(f"node {node.name}"):
                signature = signatures[node.op]
                self._output_groups[node.name] = signature.data_types(node, signature.outputs)
        self.output_types = {
            name: [data_type for group in groups for data_type in group]
            for name, groups in self._output_groups.items()
        }
        self.inputs: dict[str, list[Edge]] = {}
        for name, node in self.nodes.items():
            with blame(f"node {name}"):
                self.inputs[name] = [edge for text in node.input for edge in self.resolve(text)]
        try:
            self.order = dependencies_first(self.nodes, self._forward_inputs)
            """Names, with each node after its inputs, back edges aside."""
        except CycleError as error:
            cycle = " -> ".join([error.args[1][-1], *error.args[1]])
            raise SaturateError(
                f"the graph has a cycle: {cycle}\n"
                "  help: a cycle is legal only through a NextIteration that feeds a Merge"
            ) from None

    def resolve(self, text: str) -> list[Edge]:
        """The edges that an input names. Only in a function can it name a list."""
        if self._arguments is None:
            return [self.edge(text)]
        if text.removeprefix("^") in self._arguments:
            return [Edge.parse(text)]
        if text.startswith("^"):
            return [self.edge(text)]
        name, _, rest = text.partition(":")
        output, _, index = rest.partition(":")
        start = 0
        declared = self.signatures[self.node(name).op].outputs
        for argument, group in zip(declared, self._output_groups[name]):
            if argument.name == output:
                edges = [Edge(name, start + offset) for offset in range(len(group))]
                if not index:
                    return edges
                if index.isdecimal() and int(index) < len(edges):
                    return [edges[int(index)]]
            start += len(group)
        raise SaturateError(f"there is no tensor {text}")

    def node(self, name: str) -> NodeDef:
        if name not in self.nodes:
            raise SaturateError(f"there is no node {name}{suggest(name, self.nodes)}")
        return self.nodes[name]

    def edge(self, text: str) -> Edge:
        edge = Edge.parse(text)
        self.node(edge.node)
        count = len(self.output_types[edge.node])
        if edge.port >= count:
            raise SaturateError(f"there is no tensor {text}: its node has {count} outputs")
        return edge

    def _forward_inputs(self, name: str) -> Iterator[str]:
        is_merge = kind(self.nodes[name]) == "Merge"
        for edge in self.inputs[name]:
            source = self.nodes.get(edge.node)
            if source is not None and not (is_merge and kind(source) == "NextIteration"):
                yield edge.node

    def upstream(self, roots: Iterable[str], cut: Collection[str] = ()) -> set[str]:
        """The roots and all that they need, looking no further than the nodes of `cut`."""
        return set(reachable(roots, lambda n: () if n in cut else (e.node for e in self.inputs[n])))

    def downstream(self, roots: Iterable[str]) -> set[str]:
        """The roots and all that needs them before any back edge."""
        found = set(roots)
        for name in self.order:
            if any(edge.node in found for edge in self.inputs[name]):
                found.add(name)
        return found

    @cached_property
    def in_loops(self) -> set[str]:
        """The nodes that run in a V1 loop's frame, where they can be neither fed nor fetched."""
        depths: dict[str, int] = {}
        for name in self.order:
            depth = max((depths[source] for source in self._forward_inputs(name)), default=0)
            depths[name] = depth + {"Enter": 1, "Exit": -1}.get(kind(self.nodes[name]), 0)
        return {name for name, depth in depths.items() if depth > 0}
