"""The changes that rules ask for but an e-graph cannot hold, as they alter scopes or liveness."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Mapping, Sequence

from saturate.analysis.dataflow import Dataflow
from saturate.analysis.effects import Effects
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.shapes import infer_facts
from saturate.analysis.trips import Facts, iterations
from saturate.ir.core import MAX_REGION_DEPTH, Module, Op, Value
from saturate.ops.facts import Fact
from saturate.ops.table import BUILTIN, OpTable
from saturate.transforms.control.added_order import AddedOrder
from saturate.transforms.control.lift import lift
from saturate.transforms.control.nesting import Obstacle
from saturate.transforms.control.reshape import join_conds, unroll
from saturate.transforms.graphs import blocks_in, graphs_in, is_entry
from saturate.transforms.inline import inline
from saturate.transforms.route import route
from saturate.transforms.symbols import MAX_INLINED_DEPTH, can_copy, depth_of, is_boundary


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


def reshape_control_flow(
    module: Module,
    conds: Container[Op],
    loops: Collection[Op],
    ops: OpTable,
    pays: Callable[[Op, Sequence[Facts]], bool] = lambda *_: True,
) -> list[Op]:
    """Unroll those of the `loops` for which that `pays`, or else join `conds`. Returns which."""
    effects, facts = Effects(module, ops), infer_facts(module, ops) if loops else {}
    unrolled: list[Op] = []
    pending = [(module.op, 0)] if loops else []
    for op, depth in pending:  # a loop in one that is unrolled waits for the next round
        is_wanted = op in loops and depth <= MAX_INLINED_DEPTH and not is_boundary(op.attrs)
        steps = is_wanted and iterations(op, lambda v: facts.get(v) or Fact(v.type), ops)
        if steps and (len(steps) == 1 or (can_copy(op, ops, effects) and pays(op, steps))):
            unroll(op, len(steps) - 1)
            unrolled.append(op)
        else:
            inner = (each for region in op.regions for block in region for each in block.ops)
            pending += ((each, depth + 1) for each in inner if each.regions)
    if unrolled:
        inline(module, {}, dict.fromkeys(unrolled, 0), ops)
        return unrolled
    blocks = (block for block in blocks_in(module.op) if block.ops)
    return [op for block in blocks for op in join_conds(block, conds, effects)]


def lift_control_flow(
    module: Module,
    wanted: Container[Op],
    ops: OpTable,
    partial_runs: bool = False,
    accepts: Callable[[GraphLiveness], bool] = lambda _: True,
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
            if not any(node in wanted for node in graph.body.ops):
                continue
            is_partial, known = partial_runs and has_session, set(graph.body.ops)
            liveness = GraphLiveness(Dataflow(graph, effects, has_session), stays=False)
            while AddedOrder(liveness, is_partial).copy_loops():
                effects = Effects(module, ops, partial_runs)
                liveness = GraphLiveness(Dataflow(graph, effects, has_session), stays=False)
            if not liveness.frames or accepts(liveness):
                asked = {node for node in graph.body.ops if node in wanted or node not in known}
                gone, reasons = lift(liveness, asked, is_scalar, room, is_partial)
                lifted, obstacles = lifted + gone, obstacles + reasons
    return lifted, obstacles
