"""The structural half of `canonicalize`: wrappers that hold nothing, or hold just one thing."""

from __future__ import annotations

from saturate.analysis.dataflow import ISLAND, TRIGGER
from saturate.ir.core import Op, Value
from saturate.transforms.graphs import (
    blocks_in,
    control_of,
    control_operands,
    set_controls,
    substitute,
)


def drop_empty_nodes(graph: Op) -> None:
    """Remove the islands and triggers that only pass on one input, or have none."""
    nodes = graph.body.ops
    awaited = {value for node in nodes for value in control_operands(node)}
    forwarded: dict[Value, Value] = {}
    always_ready: set[Value] = set()
    kept = []
    for node in nodes:
        substitute(node, forwarded)
        set_controls(node, (v for v in control_operands(node) if v not in always_ready))
        is_empty = node.name == ISLAND and len(node.body.ops) == 1
        yielded = node.body.ops[0].operands if is_empty else []
        if (is_empty or node.name == TRIGGER) and not node.operands and not yielded:
            always_ready.add(control_of(node))
        elif is_empty and len(node.operands) == 1 and not yielded:
            forwarded[control_of(node)] = node.operands[0]
        elif len(yielded) == 1 and not node.operands and control_of(node) not in awaited:
            forwarded[node.results[0]] = yielded[0]
        else:
            kept.append(node)
    graph.body.ops = kept


def drop_empty_launches(function: Op) -> None:
    forwarded: dict[Value, Value] = {}
    for block in blocks_in(function):
        empty = {op for op in block.ops if op.name == "tf_device.launch" and len(op.body.ops) == 1}
        for launch in empty:
            forwarded.update(zip(launch.results, launch.body.ops[0].operands))
        block.ops = [op for op in block.ops if op not in empty]
    substitute(function, forwarded)
