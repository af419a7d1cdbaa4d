"""The changes that rules ask for but an e-graph cannot hold, as they alter scopes or liveness."""

from __future__ import annotations

from collections.abc import Mapping

from saturate.analysis.effects import Effects
from saturate.ir.core import Module, Op
from saturate.ops.table import BUILTIN, OpTable
from saturate.transforms.graphs import graphs_in
from saturate.transforms.inline import inline
from saturate.transforms.route import route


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
