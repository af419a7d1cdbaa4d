"""Loops that count on in a branch that is not taken, as TensorFlow's own pipeline leaves them.

It drops the control edge of a counter's first value. The other variables are then absent from
later iterations, not dead. That does no harm if nothing waits for a dead value and the count ends.
"""

from __future__ import annotations

from saturate.analysis.dataflow import EXIT, MERGE, TRIGGER, Dataflow
from saturate.analysis.effects import Effects
from saturate.analysis.frames import loop_enter
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.shapes import infer_facts
from saturate.analysis.trips import iterations
from saturate.ir.core import Module, Op
from saturate.ops.facts import Fact
from saturate.ops.table import OpTable
from saturate.topology import dependencies_first
from saturate.transforms import graphs
from saturate.transforms.control.regions import WHILE


def confine_loops(module: Module, ops: OpTable) -> bool:
    """Have such loops run only in their branches. If any does, `all_loops_end` must hold too."""
    effects, was_any = Effects(module, ops), False
    for function in module.functions.values():
        for graph in graphs.graphs_in(function):
            flow = Dataflow(graph, effects, graphs.is_entry(function))
            if not GraphLiveness(flow, stays=False).is_structured:
                was_any |= _confine(GraphLiveness(flow, stays=False, is_lenient=True))
    return was_any


def all_loops_end(module: Module, ops: OpTable) -> bool:
    facts, loops = infer_facts(module, ops), (op for op in module.op.walk() if op.name == WHILE)
    return all(iterations(op, lambda v: facts.get(v) or Fact(v.type), ops) for op in loops)


def _confine(liveness: GraphLiveness) -> bool:
    flow, frames = liveness.flow, liveness.frames
    joins = (node for node in flow.nodes if node.name in (MERGE, TRIGGER))
    waits = [value for node in (*joins, flow.fetch) for value in graphs.control_operands(node)]
    if not frames or any(liveness.of_value(value).conditions for value in waits):
        return False
    gates: dict[Op, Op] = {}
    for frame in frames.all:
        entered = {
            op: liveness.of_node[op].conditions
            for op in filter(None, map(loop_enter, frame.merges))
        }
        narrowest = max(entered, key=lambda op: len(entered[op]), default=None)
        if narrowest is None or len(set(entered.values())) == 1:
            continue
        own = (node for node in flow.nodes if frames.around.get(node) is frame)
        seen = [node for node in own if node.name == EXIT or node in flow.effects]
        if not all(each <= entered[narrowest] for each in entered.values()):
            return False
        if not all(entered[narrowest] <= liveness.of_node[node].conditions for node in seen):
            return False
        gates |= {op: narrowest for op in entered if entered[op] != entered[narrowest]}
    # A loop whose Enter is absent never ends, and holds up the loop around it.
    extra = {
        c
        for a, b in gates.items()
        for c in liveness.of_node[b].conditions - liveness.of_node[a].conditions
    }
    nested = flow.downstream(gates.values()) & {
        op for f in frames.all if f.parent for op in f.enters
    }
    if not gates or any(extra & liveness.of_node[op].conditions for op in nested):
        return False
    nodes = flow.graph.body.ops[:-1]
    for enter, narrowest in gates.items():
        enter.operands += (graphs.pivot(value, enter, nodes) for value in flow.inputs[narrowest])
    members = set(nodes)
    flow.graph.body.ops = dependencies_first(
        [*nodes, flow.fetch], lambda op: [v.op for v in graphs.inputs_of(op, members) if v.op]
    )
    return True
