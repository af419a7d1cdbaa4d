"""Keeps nodes from the parts of TensorFlow that misread them, most of which are in Grappler.

Rules lay such patterns bare by removing the ops in between, so no rule can avoid them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations

from saturate.analysis.dataflow import functional_op
from saturate.analysis.opaque import GRADIENT_OVERRIDE
from saturate.formats.protobuf.flatten import Flattened, Node, Port, identity
from saturate.formats.protobuf.origin import Origin
from saturate.ir.attributes import Attr, Attrs, ShapeAttr
from saturate.ir.types import tensor
from saturate.ops.dtypes import BOOL, is_float, value_dtype
from saturate.ops.traits import LOOPS, UNARY

_SUMS = ("Add", "AddN", "AddV2")
_GATHERS = ("Gather", "GatherV2", "GatherNd")
_EXTREMA = ("ArgMax", "ArgMin", "Max", "MaxPool", "MaxPool3D", "MaxPoolV2", "Min")
_ORDERS = ("Greater", "GreaterEqual", "Less", "LessEqual")


def guard_nodes(body: Flattened, origin: Origin, arguments: Sequence[Node] = ()) -> None:
    """The `arguments` of a function become outputs of Switches when its If or While is lowered."""
    exposed = {*_misread(body.nodes), *_repeated_addends(body.nodes, arguments)}
    exposed.update(_fused_with_rows(body.nodes), _negated_orders(body.nodes, origin))
    shields: dict[Port, Node] = {}
    nodes, body.nodes = body.nodes, []
    for node in nodes:
        for index, port in enumerate(node.inputs):
            if (node, port) in exposed:
                shields[port] = shields.get(port) or body.add(_shield(port))
                node.inputs[index] = Port(shields[port], 0)
        if node.op in _GATHERS and GRADIENT_OVERRIDE in node.inputs[0].node.attrs:
            node.inputs[0] = _densifying(node.inputs[0], body)
        if node.source and functional_op(node.source) and node.source.name not in LOOPS:
            _keep_controls(node, body)
        body.nodes.append(node)


def _keep_controls(call: Node, body: Flattened) -> None:
    """Grappler drops a control edge beside a data edge, and then inlines the call without it."""
    if doubled := [each for each in call.controls if any(each is p.node for p in call.inputs)]:
        others = (each for each in call.controls if each not in doubled)
        call.controls = [*others, body.add(identity((), doubled))]


def _densifying(port: Port, body: Flattened) -> Port:
    """A custom gradient that was saved takes no sparse one, which a Gather would give it."""
    shape = body.add(Node("Shape", [port], [tensor("i32", (None,))]))
    return body.add(Node("Reshape", [port, *shape.ports], [port.type])).ports[0]


def _shield(port: Port) -> Node:
    """Grappler keeps an Identity only behind a Switch, but an EnsureShape needs a rank."""
    if port.type.shape is None and port.type.dtype == BOOL:
        return Node("Snapshot", [port], [port.type])  # it has no gradient
    if port.type.shape is None:
        return identity([port])
    any_sizes = ShapeAttr((None,) * len(port.type.shape))
    return Node("EnsureShape", [port], [port.type], Attrs({"shape": Attr.of(any_sizes)}))


def _misread(nodes: Sequence[Node]) -> Iterator[tuple[Node, Port]]:
    """Grappler moves an extremum before a monotonic op, and makes a Tile of a Pack or a product."""
    for node in nodes:
        first = node.inputs[0] if node.inputs else None
        if first and node.op in _EXTREMA and f"tf.{first.node.op}" in UNARY:
            user = first.node
        elif first and (_packs_copies(node) or _repeats_by_ones(node)):
            user = node
        else:
            continue
        if user.inputs[0].number:
            yield user, user.inputs[0]


def _fused_with_rows(nodes: Sequence[Node]) -> Iterator[tuple[Node, Port]]:
    """Grappler takes a [1, N] addend for a bias, and then fails if the left is transposed."""
    for node in (node for node in nodes if node.op in _SUMS and len(node.inputs) == 2):
        for product, row in permutations(node.inputs):
            if product.node.op == "MatMul" and (row.type.shape or ())[:-1] == (1,):
                left = product.node.inputs[0].node
                if left.op == "Transpose" or product.node.attrs.value("transpose_a"):
                    yield node, product


def _negated_orders(nodes: Sequence[Node], origin: Origin) -> Iterator[tuple[Node, Port]]:
    """Grappler makes `x <= y` of `not x > y`, despite NaN, unless the comparison has other users.

    Where it would do the same to the input, it is left to.
    """
    negations = [node for node in nodes if node.op == "LogicalNot"]
    users = Counter(port.node for node in nodes for port in node.inputs) if negations else Counter()
    for node in negations:
        order = node.inputs[0].node
        while order.op == "Identity":
            order = order.inputs[0].node
        if order.op in _ORDERS and is_float(value_dtype(order.inputs[0].type.dtype)):
            before = origin.users.get(order.label, ())
            if node.label not in before or users[order] < len(before):
                yield node, node.inputs[0]


def _packs_copies(node: Node) -> bool:
    return node.op == "Pack" and len(node.inputs) > 1 and len(set(node.inputs)) == 1


def _repeats_by_ones(node: Node) -> bool:
    is_scaled = node.op == "Mul" and node.inputs[1].node.op == "Const"
    return is_scaled and node.inputs[0].type.shape != node.types[0].shape


def _repeated_addends(
    nodes: Sequence[Node], arguments: Sequence[Node]
) -> Iterator[tuple[Node, Port]]:
    """Grappler makes a product of them, whose factor would wait for a Switch's first output."""
    sums = [node for node in nodes if node.op in _SUMS]
    outer = {port.node: node for node in sums for port in node.inputs if port.node.op in _SUMS}
    whole: dict[Node, Node] = {}
    for node in reversed(sums):
        whole[node] = whole.get(outer.get(node, node), node)
    switched = {*arguments, *(node for node in nodes if "Switch" in node.op)}
    addends = [(node, port) for node in sums for port in node.inputs if port.node in switched]
    counts = Counter((whole[node], port) for node, port in addends)
    for node, port in addends:
        # A plain `x + x` of an argument is rewritten while an Identity still stands before it.
        is_early = port.node in arguments and node.inputs.count(port) == counts[whole[node], port]
        if counts[whole[node], port] > 1 and not (is_early and len(set(node.inputs)) == 1):
            yield node, port
