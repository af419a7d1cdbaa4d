"""What callers of a graph feed, fetch and run, and which nodes they know by name."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from saturate.errors import SaturateError
from saturate.formats.protobuf.topology import CONTROL_PORT, Edge, Topology, kind

PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
LEFT_OVER = "unused_control_flow_input"
"""TensorFlow leaves such placeholders behind when it freezes a loop. No caller feeds them."""


class Ends(NamedTuple):
    """What one run of a session feeds and fetches: tensors and `^nodes`, by key."""

    feeds: Mapping[str, str]
    fetches: Mapping[str, str]


class Interface(NamedTuple):
    inputs: list[str]
    """Nodes that become arguments."""
    outputs: list[Edge]
    targets: list[str]
    """Nodes that are run for their effects."""
    fed: set[str]
    """Nodes that callers may feed, but that compute a value when they do not."""
    named: set[str]
    """Other nodes that must survive as they are."""
    nodes: set[str]
    """The nodes that all of these need, without the inputs."""


def find_interface(
    topology: Topology,
    inputs: Sequence[str],
    outputs: Sequence[str],
    fed: Collection[str] = (),
    named: Collection[str] = (),
) -> Interface:
    """Placeholders that the outputs need are inputs too, after those that were asked for."""
    fetches = list(dict.fromkeys(_fetch(topology, name) for name in outputs))
    feeds = [_feed(topology, name) for name in inputs]
    cut = list(dict.fromkeys(edge.node for edge in feeds))
    roots = [*(edge.node for edge in fetches), *fed, *named]
    placeholders = {name for name, node in topology.nodes.items() if node.op in PLACEHOLDERS}
    needed = topology.upstream(roots, placeholders.union(cut))
    arguments = cut + sorted((needed & placeholders).difference(cut))
    nodes = needed.difference(arguments)

    replaced = set(cut)
    for edge in (*fetches, *(edge for name in sorted(nodes) for edge in topology.inputs[name])):
        if edge.node in replaced and edge.port > 0:
            raise SaturateError(f"{edge.node} cannot be an input, because {edge} is needed too")
    defaults = {name for name in nodes if topology.nodes[name].op == "PlaceholderWithDefault"}
    return Interface(
        inputs=arguments,
        outputs=[edge for edge in fetches if edge.port != CONTROL_PORT],
        targets=[e.node for e in fetches if e.port == CONTROL_PORT and e.node in nodes],
        fed=nodes.intersection(fed) | defaults,
        named=nodes.intersection(named),
        nodes=nodes,
    )


def _feed(topology: Topology, name: str) -> Edge:
    edge = topology.edge(name)
    if edge.port != 0:
        raise SaturateError(
            f"{name} cannot be an input: a placeholder can only take the name of a first output\n"
            "  help: name a node that consumes it"
        )
    if edge.node in topology.in_loops:
        raise SaturateError(f"{name} is inside a loop, so it cannot be fed")
    return edge


def _fetch(topology: Topology, name: str) -> Edge:
    is_target = topology.output_types.get(name) == []
    edge = topology.edge(f"^{name}" if is_target else name)
    if edge.node in topology.in_loops:
        raise SaturateError(f"{name} is inside a loop, so it cannot be fetched")
    return edge


def unconsumed(topology: Topology) -> Iterable[str]:
    """The outputs of the nodes that nothing consumes and that a session can fetch."""
    consumed = {edge.node for edges in topology.inputs.values() for edge in edges}
    for name in sorted(topology.nodes.keys() - consumed - topology.in_loops):
        node = topology.nodes[name]
        count = 1 if kind(node) == "Merge" else len(topology.output_types[name])
        if _is_pivot(topology, name):
            continue
        if not count or node.op in PLACEHOLDERS or kind(node) in ("Switch", "_SwitchN"):
            yield f"^{name}"
        else:
            yield from (str(Edge(name, port)) for port in range(count))


def traced_results(topology: Topology, outputs: Iterable[str]) -> list[str]:
    """For the graph of a tf.function, those of its `outputs` that it returns, in order.

    Tracing leaves other tensors that nothing consumes. One is a copy that tf.custom_gradient makes
    of its result, which takes the name that a result would have had.
    """
    nodes = topology.nodes.values()
    if not any(node.op in PLACEHOLDERS and "_user_specified_name" in node.attr for node in nodes):
        return []
    wrappers = (
        node for node in nodes if node.op == "IdentityN" and "_gradient_op_type" in node.attr
    )
    wrapped = {text for node in wrappers for text in node.input}
    copies = (topology.nodes[name] for name in outputs if re.fullmatch(r"Identity(_\d+)?", name))
    names = (node.name for node in copies if wrapped.isdisjoint(node.input[:1]))
    return sorted(names, key=lambda name: (len(name), name))


def _is_pivot(topology: Topology, name: str) -> bool:
    """Whether it is the `switch_t` or `switch_f` that tf.cond makes even if it needs neither."""
    edges = topology.inputs[name]
    if topology.nodes[name].op != "Identity" or len(edges) != 1:
        return False
    switch = edges[0].node
    operands = [edge for edge in topology.inputs[switch] if edge.port != CONTROL_PORT]
    return topology.nodes[switch].op == "Switch" and len(set(operands)) == 1


def check_no_new_feeds(before: Topology, after: Topology, fetched: Iterable[str]) -> None:
    """Refuse a graph in which a session would ask for a placeholder that it did not use to."""
    placeholders = [name for name, node in after.nodes.items() if node.op in PLACEHOLDERS]
    bits = {name: 1 << index for index, name in enumerate(placeholders)}
    needed, now_needed = needs(before, bits), needs(after, bits)
    for name in fetched:
        if added := now_needed.get(name, 0) & ~needed.get(name, -1):
            raise SaturateError(
                f"optimizing made {name} depend on {placeholders[added.bit_length() - 1]}, "
                "which it did not before; this is a bug in Saturate or in a rule"
            )


def needs(topology: Topology, bits: Mapping[str, int], cut: Iterable[str] = ()) -> dict[str, int]:
    """For each node, the bits of the nodes that it depends on, looking no further than `cut`."""
    found, fed = {name: bits.get(name, 0) for name in topology.order}, set(cut)
    changed = True
    while changed:  # once more for each back edge that a dependence crosses
        changed = False
        for name in (name for name in topology.order if name not in fed):
            inherited = reduce(or_, (found[e.node] for e in topology.inputs[name]), found[name])
            changed |= inherited != found[name]
            found[name] = inherited
    return found
