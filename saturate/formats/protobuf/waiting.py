"""Making results wait for effects.

In a module, a function's results and its completion both come after all of its effects. TensorFlow
promises neither: a session runs only what a fetch needs, and once a call is inlined, its results
wait for their own inputs and its control edges for the control returns.
"""

from __future__ import annotations

from collections.abc import Sequence

from saturate.analysis.effects import Effects
from saturate.formats.protobuf.flatten import Flattened, Node, Port, identity
from saturate.transforms.order import observable


def effects_of(body: Flattened, effects: Effects) -> list[Node]:
    """Nodes that are done only when the effects that the results and targets need are."""
    producers = [port.node for port in body.results if port.node.op]
    needed = {*producers, *body.targets}
    found = []
    for node in reversed(body.nodes):
        if node in needed or body.has_branches:
            needed.update(node.sources)
            if node.source and node not in body.kept and observable(effects.of(node.source)):
                found.append(node)
    # An effect in a branch may be dead, and one in a loop is out of reach.
    return producers if found and body.has_branches else found[::-1]


def barrier(body: Flattened, results: Sequence[Port], targets: Sequence[Node]) -> list[Node]:
    """What to wait for so that each result follows every target; nothing if they all do."""
    producers = dict.fromkeys(port.node for port in results)
    followers = {node: 1 << index for index, node in enumerate(producers)}
    for node in reversed(body.nodes if targets else []):
        if node in followers and not node.op.endswith("NextIteration"):
            for source in node.controls if node.op.endswith("Merge") else node.sources:
                followers[source] = followers.get(source, 0) | followers[node]
    missed = [node for node in targets if followers.get(node) != (1 << len(producers)) - 1]
    if missed and body.has_branches:  # a target may be dead without killing the results
        return [body.add(Node("ControlTrigger", controls=missed))]
    return [body.add(identity((), missed))] if len(missed) > 1 else missed
