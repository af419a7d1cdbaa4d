"""The changes that rules ask for but an e-graph cannot hold, as they alter scopes or liveness."""

from __future__ import annotations

from collections.abc import Container, Mapping

from saturate.analysis.dataflow import Dataflow
from saturate.analysis.effects import Effects
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.shapes import infer_facts
from saturate.ir.core import MAX_REGION_DEPTH, Module, Op, Value
from saturate.ops.table import BUILTIN, OpTable
from saturate.transforms.control.lift import lift
from saturate.transforms.control.nesting import Obstacle
from saturate.transforms.graphs import graphs_in, is_entry
from saturate.transforms.inline import inline
from saturate.transforms.route import route
from saturate.transforms.symbols import depth_of


def restructure(
    module: Module, changes: Mapping[Op, tuple[str, str | int, int]], ops: OpTable = BUILTIN
) -> bool:
    """Make those of the changes that are safe, and say whether there were any.

    Each change is a kind, a target and a count: ("call", function, operands to skip),
    ("region", index, 0) or ("route", output, 0).
    """
    items = changes.items()
    routes = {op: int(target) for op, (kind, target, _) in items if kind == "route"}
    regions = {op: int(target) for op, (kind, target, _) in items if kind == "region"}
    calls = {op: (str(target), skip) for op, (kind, target, skip) in items if kind == "call"}
    changed = False
    if routes:
        effects = Effects(module, ops)
        for graph in graphs_in(module.op):
            changed |= route(graph, routes, effects)
    if calls or regions:
        changed |= inline(module, calls, regions, ops)
    return changed


def lift_control_flow(
    module: Module, wanted: Container[Op], ops: OpTable, partial_runs: bool = False
) -> tuple[list[Op], list[Obstacle]]:
    """Make region ops of the conds and loops that the `wanted` Switches and Enters belong to.

    Returns the executor ops that went, and the reasons why others did not.
    """
    effects, facts = Effects(module, ops, partial_runs), infer_facts(module, ops)
    lifted: list[Op] = []
    obstacles: list[Obstacle] = []

    def is_scalar(value: Value) -> bool:
        return value in facts and facts[value].type.shape == ()

    for function in module.functions.values():
        room, has_session = MAX_REGION_DEPTH - depth_of(function) - 2, is_entry(function)
        for graph in graphs_in(function):
            if any(node in wanted for node in graph.body.ops):
                liveness = GraphLiveness(Dataflow(graph, effects, has_session), stays=False)
                gone, reasons = lift(
                    liveness, wanted, is_scalar, room, partial_runs and has_session
                )
                lifted, obstacles = lifted + gone, obstacles + reasons
    return lifted, obstacles
