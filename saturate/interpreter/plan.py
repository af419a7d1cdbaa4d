"""The nodes of a graph that run, and the edges between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from saturate.analysis.dataflow import SINK, Dataflow, functional_op, leading_operands, used_values
from saturate.analysis.effects import Effects
from saturate.ir.core import Module, Op, Value
from saturate.ir.functions import with_callees
from saturate.ir.types import CONTROL, TOKEN
from saturate.ops.table import EffectKind, OpTable
from saturate.topology import reachable

_STRUCTURE = ("tf_executor.", "func.", "tf.Yield", "tf_device.return")
_WRITING = (EffectKind.WRITE, EffectKind.OUTPUT, EffectKind.CHECK, EffectKind.ANY)


@dataclass(eq=False)
class PlannedOp:
    op: Op
    position: int
    inputs: list[Value]
    """What it waits for: its operands and captures that the graph makes."""
    outside: list[Value]
    """Those that exist before the graph starts."""
    users: list[tuple[PlannedOp, Value]] = field(default_factory=list)
    lacks: Value | None = None
    """Set if this is only a first try at a functional op, which does without that input."""

    @cached_property
    def kind(self) -> str:
        return self.op.name.removeprefix("tf_executor.")

    @cached_property
    def data(self) -> list[Value]:
        return [value for value in self.op.operands if value.type not in (CONTROL, TOKEN)]

    @cached_property
    def controls(self) -> list[Value]:
        return [value for value in self.inputs if value.type is CONTROL]


Plan = dict[Op, PlannedOp]


class Planner:
    """Plans each graph of a module once, however often it is run."""

    def __init__(self, module: Module, ops: OpTable) -> None:
        self._module, self._functions, self._ops = module, module.functions, ops
        self._plans: dict[Op, tuple[Plan, list[PlannedOp]]] = {}

    def plan(self, graph: Op) -> tuple[Plan, list[PlannedOp]]:
        """The nodes, and the first tries."""
        if graph not in self._plans:
            self._plans[graph] = self._plan(graph)
        return self._plans[graph]

    def _plan(self, graph: Op) -> tuple[Plan, list[PlannedOp]]:
        members = set(graph.body.ops)
        nodes = {}
        for position, op in enumerate(graph.body.ops):
            used = used_values(op)
            inside = [value for value in used if value.op in members]
            nodes[op] = PlannedOp(op, position, inside, [v for v in used if v.op not in members])
        sinks = {op.operands[0].op: op for op in graph.body.ops if op.name == SINK}

        def producers(op: Op) -> Iterable[Op]:
            return filter(None, [sinks.get(op), *(value.op for value in nodes[op].inputs)])

        reached = reachable(graph.body.ops[-1:], producers)
        idle = (op for op in graph.body.ops if op not in reached)
        reached = reachable(
            [*reached, *(op for op in idle if self._must_run(op, graph))], producers
        )

        plan = {op: node for op, node in nodes.items() if op in reached}
        tries = self._first_tries(graph, plan)
        for node in [*tries, *plan.values()]:
            for value in node.inputs:
                plan[value.op or graph].users.append((node, value))
        return plan, tries

    def _first_tries(self, graph: Op, plan: Plan) -> list[PlannedOp]:
        """TensorFlow may dissolve a functional op, whose results then wait for fewer effects.

        Only one without effects is tried so, since it is run again once it has all its inputs.
        """
        functional = [node for op, node in plan.items() if functional_op(op)]
        if not functional:
            return []
        flow = Dataflow(graph, self._effects, graph in self._entry_graphs)
        late = flow.downstream(filter(flow.is_ordered, flow.nodes))
        return [
            replace(node, inputs=[v for v in node.inputs if v is not value], lacks=value)
            for node in functional
            if node.op not in flow.effects
            for value in node.inputs
            if value.op in late and value.type is not CONTROL
            if value not in leading_operands(node.op.body.ops[0])
        ]

    @cached_property
    def _effects(self) -> Effects:
        return Effects(self._module, self._ops)

    def _must_run(self, island: Op, graph: Op) -> bool:
        """Whether an island that reaches no fetch runs all the same, as it would when called."""
        for op in (op for each in with_callees([island], self._functions) for op in each.walk()):
            definition = self._ops.lookup(op.name)
            if definition and "must_execute" in definition.traits:
                return True
            writes = definition is None or definition.effect in _WRITING
            if writes and not op.name.startswith(_STRUCTURE) and graph not in self._entry_graphs:
                return True
        return False

    @cached_property
    def _entry_graphs(self) -> set[Op]:
        entries = (f for f in self._functions.values() if "tf.entry_function" in f.attrs)
        return {op for entry in entries for op in entry.walk() if op.name == "tf_executor.graph"}
