"""The order that B has only as long as TensorFlow runs its calls and control flow whole.

A proof takes them so. That is sound for A, which may be run that way, but B must do without.
"""

from __future__ import annotations

from collections.abc import Iterator

from saturate.analysis.dataflow import GRAPH, ISLAND, Dataflow, functional_op
from saturate.analysis.effects import KEEP, Effect, Effects
from saturate.analysis.liveness import GraphLiveness
from saturate.equiv.proof.events import BARRIERS, Events, has_races
from saturate.equiv.proof.order import awaited_by
from saturate.ir.core import Module, Op, Value
from saturate.ops.table import EffectKind, OpTable
from saturate.ops.traits import CALLS
from saturate.transforms.graphs import is_entry, sole_graph, wrapped_op


class Calls:
    def __init__(self, module: Module, entry: str, ops: OpTable) -> None:
        self._ops, self._functions = ops, module.functions
        graphs = [
            (name, function, op)
            for name, function in module.functions.items()
            for op in function.walk()
            if op.name == GRAPH and (name != entry or any(map(functional_op, op.body.ops)))
        ]
        self._graphs: list[tuple[str, GraphLiveness]] = []
        if graphs:
            self._effects = Effects(module, ops, are_arguments_distinct=True)
            for name, function, graph in graphs:
                flow = Dataflow(graph, self._effects, is_entry(function))
                self._graphs += [(name, GraphLiveness(flow))] if flow.written.writes else []

    def racy_functions(self) -> set[str]:
        """Those that inlining would give more order than they have."""
        return {name for name, graph in self._graphs if graph.only_islands and has_races(graph)}

    def fragile_order(self) -> Iterator[tuple[Op, Op]]:
        """Pairs of which the second follows the first only through such an op's data edges."""
        for _, graph in self._graphs:
            if not any(map(functional_op, graph.flow.nodes)):
                continue
            whole, dissolved = Events(graph), Events(graph, dissolves=True)
            for later in filter(self._acts, whole.points):
                if later.name in BARRIERS:
                    groups = awaited_by(later, whole)
                    masks = [(whole.surely_before(g), dissolved.surely_before(g)) for g in groups]
                else:
                    masks = [(whole.surely[later], dissolved.surely[later])]
                for had, has in masks:
                    for earlier in filter(self._acts, whole.members(had & ~has)):
                        if self._matters(earlier, later, dissolved):
                            yield earlier, later

    def _matters(self, earlier: Op, later: Op, events: Events) -> bool:
        if earlier.name in BARRIERS or later.name in BARRIERS:
            return True
        effect: Effect | None = events.flow.effects[later]
        if functional_op(later):  # what it does with an operand waits for that operand
            awaited = {v for v in later.operands if events.surely_before([v]) & events.bit[earlier]}
            if later.name in CALLS and self._needs_any(later, awaited):
                return False
            effect = self._effects.apart_from(later, awaited)
        return effect is not None and effect.conflicts(events.flow.effects[earlier])

    def _needs_any(self, call: Op, operands: set[Value]) -> bool:
        """Whether each effect of a call depends on one of these operands."""
        for name, graph in self._graphs:
            if (name,) == call.attrs.symbols and sole_graph(self._functions[name]):
                arguments = zip(self._functions[name].body.args, call.operands)
                late = {argument for argument, given in arguments if given in operands}
                for node in graph.flow.nodes:
                    op = wrapped_op(node)
                    used = op.operands if op and not functional_op(op) else []
                    if node.name == ISLAND and not late.isdisjoint([*node.operands, *used]):
                        late.update(node.results)
                    elif node in graph.flow.effects:
                        return False
                return True
        return False

    def _acts(self, op: Op) -> bool:
        """An op that is kept only for its name has no time of its own."""
        definition = self._ops.lookup(op.name) if KEEP in op.attrs else None
        return not definition or definition.effect not in (EffectKind.PURE, EffectKind.UNIQUE)
