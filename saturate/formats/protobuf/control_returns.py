"""Making results wait for effects.

In a module, a function's results and its completion both come after all of its effects. TensorFlow
promises neither: a session runs only what a fetch needs, and once a call is inlined, its results
wait for their own inputs and its control edges for the control returns.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from saturate.analysis.dataflow import functional_op, leading_operands
from saturate.analysis.effects import Effects
from saturate.formats.protobuf.flatten import Flattened, Node, Port, identity
from saturate.formats.protobuf.origin import Origin
from saturate.ir.core import Module
from saturate.ir.types import CONTROL
from saturate.ops.traits import LOOPS
from saturate.topology import reachable
from saturate.transforms.order import observable


def awaited_functions(module: Module, names: Iterable[str], effects: Effects) -> set[str]:
    """Those given, those of a loop that writes or of an op that is awaited, and their callees."""
    functions, pending = module.functions, list(names)
    for op in module.op.walk():
        if op.name in LOOPS and (effect := effects.of(op)) and effect.writes:
            pending += op.attrs.symbols
        for value in op.operands:
            if value.op and value.type is CONTROL and (call := functional_op(value.op)):
                pending += call.attrs.symbols

    def called(name: str) -> Iterable[str]:
        calls = filter(functional_op, functions[name].walk() if name in functions else ())
        return (symbol for call in calls for symbol in call.attrs.symbols)

    return reachable(pending, called) & functions.keys()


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


def wait_through_operands(body: Flattened, origin: Origin) -> None:
    """A session fails on the gradient of a While with control inputs, so an operand gets ours."""
    for node in list(body.nodes) if not body.has_branches else ():
        if node.controls and node.source and node.source.name in LOOPS:
            original = origin.nodes.get(node.label) if node.label else None
            had_some = original and any(name.startswith("^") for name in original.input)
            if not had_some and leading_operands(node.source):
                gate = body.add(identity(node.inputs[:1], node.controls))
                node.inputs[0], node.controls = gate.ports[0], []


def barrier(body: Flattened, results: Sequence[Port], targets: Sequence[Node]) -> list[Node]:
    """What to wait for so that each result follows every target; nothing if they all do."""
    producers = dict.fromkeys(port.node for port in results)
    # For each node, the results that wait for some of its data, and those that wait for its end.
    users = {node: 1 << index for index, node in enumerate(producers)}
    followers: dict[Node, int] = {}
    for node in reversed(body.nodes if targets else []):
        later = users.get(node, 0) | followers.get(node, 0)
        is_functional = node.source and functional_op(node.source)
        if not is_functional:
            followers[node] = later
        if later and not node.op.endswith("NextIteration"):
            for source in node.controls:
                followers[source] = followers.get(source, 0) | later
            for source, _ in () if is_functional or node.op.endswith("Merge") else node.inputs:
                users[source] = users.get(source, 0) | later
    everyone = (1 << len(producers)) - 1
    missed = [node for node in targets if not everyone or followers.get(node) != everyone]
    if missed and body.has_branches:  # a target may be dead without killing the results
        return [body.add(Node("ControlTrigger", controls=missed))]
    return [body.add(identity((), missed))] if len(missed) > 1 else missed
