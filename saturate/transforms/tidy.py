"""Removes wrappers that hold nothing."""

from __future__ import annotations

from saturate.analysis.dataflow import ENTER, FETCH, ISLAND, SOURCE, TRIGGER
from saturate.ir.core import Op, Value
from saturate.transforms.graphs import (
    blocks_in,
    control_of,
    control_operands,
    set_controls,
    substitute,
)


def drop_empty_nodes(graph: Op, has_named_controls: bool = False) -> None:
    """Remove the islands and triggers that only pass on one input, or have none.

    With `has_named_controls`, callers know the fetch's controls by position, so each stays.
    """
    nodes = graph.body.ops
    awaited = {value for node in nodes for value in control_operands(node)}
    forwarded: dict[Value, Value] = {}
    always_ready: set[Value] = set()
    kept = []
    for node in nodes:
        substitute(node, forwarded)
        if not (has_named_controls and node.name == FETCH):
            set_controls(node, (v for v in control_operands(node) if v not in always_ready))
        is_empty = node.name == ISLAND and len(node.body.ops) == 1
        yielded = node.body.ops[0].operands if is_empty else []
        is_signal = (is_empty or node.name == TRIGGER) and not yielded
        forwards = len(yielded) == 1 and not _matters_to_a_merge(yielded[0])
        if is_signal and not node.operands and not has_named_controls:
            always_ready.add(control_of(node))
        elif is_empty and len(node.operands) == 1 and not yielded:
            forwarded[control_of(node)] = node.operands[0]
        elif forwards and not node.operands and control_of(node) not in awaited:
            forwarded[node.results[0]] = yielded[0]
        else:
            kept.append(node)
    graph.body.ops = kept


def _matters_to_a_merge(value: Value) -> bool:
    """A Merge treats an input that comes straight from one of these in a way of its own."""
    return value.op is not None and value.op.name in (ENTER, SOURCE)


def drop_empty_launches(function: Op) -> None:
    forwarded: dict[Value, Value] = {}
    for block in blocks_in(function):
        empty = {op for op in block.ops if op.name == "tf_device.launch" and len(op.body.ops) == 1}
        for launch in empty:
            forwarded.update(zip(launch.results, launch.body.ops[0].operands))
        block.ops = [op for op in block.ops if op not in empty]
    substitute(function, forwarded)
