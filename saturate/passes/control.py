"""The pass that rebuilds control edges from the order in which islands are written."""

from __future__ import annotations

import re

from saturate.analysis.dataflow import ISLAND
from saturate.analysis.effects import Effects
from saturate.ir.core import Module, Op
from saturate.ops.table import BUILTIN
from saturate.passes.replicas import BRANCH_IDS
from saturate.transforms.graphs import control_of, set_controls, sole_graph, wrapped_op
from saturate.transforms.order import observable, predecessors

_BRANCH = re.compile(r"([pr]\d+):(\d+)")
_NOT_FLAT = "functions must be of a single Graph with single op Islands"


def update_control_dependencies(module: Module) -> None:
    """Replace all control edges by those that make effects happen in the order written."""
    analysis = Effects(module, BUILTIN)
    for function in module.functions.values():
        if not function.regions[0]:
            continue
        *islands, fetch = _flat_graph(module, function).body.ops
        ops = [op for island in islands for op in island.body.ops[:1]]
        effects = [observable(analysis.of(op)) for op in ops]
        earlier = predecessors(effects, [_branches(module, op) for op in ops])
        for island, indices in zip(islands, earlier):
            set_controls(island, (control_of(islands[index]) for index in indices))
        followed = {index for indices in earlier for index in indices}
        last = (index for index, effect in enumerate(effects) if effect and index not in followed)
        set_controls(fetch, (control_of(islands[index]) for index in last))


def _flat_graph(module: Module, function: Op) -> Op:
    graph = sole_graph(function)
    if graph is None:
        problem = "function does not only contain a single tf_executor.graph"
        raise module.error(function, f"{_NOT_FLAT}: {problem}")
    for node in graph.body.ops[:-1]:
        if node.name != ISLAND:
            hint = "control edges decide what is live in V1 control flow, and cannot be rebuilt"
            raise module.error(node, f"{_NOT_FLAT}: {node.name} is not an island", hint)
        if len(node.body.ops) > 1 and not wrapped_op(node):
            raise module.error(node, f"{_NOT_FLAT}: {ISLAND} must perfectly wrap a single op")
    return graph


def _branches(module: Module, op: Op) -> dict[str, str]:
    """For each lowered replicate or parallel_execute around `op`, the branch that it was in."""
    ids = str(op.attrs.value(BRANCH_IDS, ""))
    matches = [_BRANCH.fullmatch(part) for part in ids.split(",") if part]
    if not all(matches):
        raise module.error(op, f"Malformed {BRANCH_IDS} attribute", 'it should be like "r0:1,p2:0"')
    return {match[1]: match[2] for match in matches if match}
