"""Rebuilding a graph node by node, where one node may become several."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from saturate.analysis.dataflow import EXIT, ISLAND, MERGE, SOURCE, Dataflow, functional_op
from saturate.analysis.effects import Effect, Effects
from saturate.analysis.liveness import Condition, Conditions, GraphLiveness
from saturate.ir.core import Module, Op, Value
from saturate.ir.types import CONTROL, TOKEN
from saturate.ops.table import OpTable
from saturate.transforms import graphs
from saturate.transforms.graphs import control_of
from saturate.transforms.order import is_only_named, observable

_MAY_SKIP = ("first", "opaque")
"""Under such a condition a value can be absent from an iteration, and not merely dead in it."""


def graph_editors(module: Module, ops: OpTable) -> list[GraphEditor]:
    """One for each graph, inner graphs first. All analyse the module as it is now."""
    effects = Effects(module, ops)
    functions = module.functions.values()
    return [GraphEditor(f, graph, effects) for f in functions for graph in graphs.graphs_in(f)]


class GraphEditor:
    """Call `keep` or `replace` on each of `original_nodes` in turn, and then `finish`.

    Questions are asked about the original nodes and values. Answers are controls of the new graph.
    """

    def __init__(self, function: Op, graph: Op, effects: Effects) -> None:
        self.function, self.graph = function, graph
        self.original_nodes = graph.body.ops
        self._members = set(self.original_nodes)
        self._flow = Dataflow(graph, effects, graphs.is_entry(function))
        self._conditions = _conditions_of_values(self._flow)
        self._fetched = set(self._flow.nodes).difference(self._flow.unfetched)
        self._after_effects = _nodes_after_effects(self._flow)

        self._nodes: list[Op] = []
        self._added: set[Op] = set()
        self._replacements: dict[Value, list[Value]] = {}
        """One value for a value, and any number of controls for a control."""
        self._waits: dict[Value, list[Value]] = {}
        self._pivots: dict[Value, Value] = {}
        self.joins: set[Op] = set()
        """The nodes that only stand for several controls. Unused ones are left out."""
        self._fetched_if_unused: set[Op] = set()

    def inputs(self, op: Op) -> list[Value]:
        """The results of original nodes that `op` uses or captures."""
        return graphs.inputs_of(op, self._members)

    def effect(self, op: Op) -> Effect | None:
        """What can be observed of an op that stands in an island."""
        return None if is_only_named(op) else observable(self._flow.effects.get(op))

    def may_race(self, op: Op) -> bool:
        """Whether another node could see in which order an island runs this op and others."""
        return self._flow.is_ordered(op) and not self._has_one_order and not is_only_named(op)

    @cached_property
    def _has_one_order(self) -> bool:
        flow = self._flow
        pairs = pairwise(filter(flow.is_ordered, flow.nodes))
        return all(
            not flow.has_executor_ops and flow.follows(b.results[0], a.results[0]) for a, b in pairs
        )

    def is_conditional(self, island: Op) -> bool:
        """Whether the island may be dead, or is in a loop."""
        return bool(self._conditions[control_of(island)])

    def follows_effects(self, value: Value) -> bool:
        return value.op in self._after_effects

    def waits(self, value: Value) -> list[Value]:
        """What a user of `value` waited for, and no longer does just by using it."""
        return self._waits.get(value, [])

    def after(self, value: Value) -> list[Value]:
        """Controls that arrive after all that `value` did, and are live whenever it is."""
        if value.type is CONTROL:
            return self._new(value)
        producer = self._new(value)[0].op
        is_node = producer in self._members or producer in self._added
        return ([control_of(producer)] if producer and is_node else []) + self.waits(value)

    def missing_conditions(self, island: Op, used: Iterable[Value]) -> list[Value]:
        """Inputs of `island` that, together with `used`, are live only when it is."""
        missing = self._conditions[control_of(island)]
        for value in used:
            missing -= self._conditions.get(value, frozenset())
        chosen = []
        for value in self._flow.inputs[island] if missing else ():
            if not missing.isdisjoint(self._conditions[value]):
                chosen.append(value)
                missing -= self._conditions[value]
        return chosen

    def pivots(self, values: Iterable[Value]) -> list[Value]:
        """Controls that are dead if one of `values` is."""
        news = [new for value in values for new in self._new(value)]
        for new in news:
            if new not in self._pivots:
                self._pivots[new] = graphs.pivot(new, new.op or self.graph, self._nodes)
        return [self._pivots[new] for new in news]

    def join(self, controls: Iterable[Value], origin: Op) -> list[Value]:
        """At most one control in place of `controls`."""
        distinct = list(dict.fromkeys(controls))
        if len(distinct) < 2:
            return distinct
        self.add(graphs.wrap(graphs.no_op(origin), distinct), if_used=True)
        return [control_of(self._nodes[-1])]

    def add(self, node: Op, if_used: bool = False) -> None:
        """Append a node, which comes to use the replacements of original values."""
        if self._replacements:
            for op in node.walk():
                op.operands = [new for value in op.operands for new in self._new(value)]
        self._nodes.append(node)
        self._added.add(node)
        if if_used:
            self.joins.add(node)

    def keep(self, node: Op) -> None:
        """Append a node that still waits for all that it did."""
        if not any(value in self._replacements for value in self.inputs(node)):
            self._nodes.append(node)
            return
        if node.name == MERGE:
            waits = self._waits_of_merge(node)
        else:
            edges = (value for value in node.operands if value.type is not TOKEN)
            direct = {_awaited(new) for value in edges for new in self._new(value)}
            waits = [c for v in self.inputs(node) for c in self.waits(v) if c.op not in direct]
        self.add(node)
        graphs.set_controls(node, graphs.control_operands(node) + waits)

    def replace(
        self, island: Op, values: Sequence[Value], waits: list[Value], controls: list[Value]
    ) -> None:
        """Users of the island's results get `values` and `waits`, and of its control `controls`."""
        for result, value in zip(island.results, values):
            self._replacements[result] = self._new(value)
            self._waits[result] = waits
        self._replacements[control_of(island)] = list(dict.fromkeys(controls))

    def fetch_if_unused(self, node: Op, origin: Op) -> None:
        """Keep a part of the island `origin` from being pruned, if that ran."""
        runs = not graphs.is_entry(self.function) or origin in self._fetched
        if runs and not self.is_conditional(origin):
            self._fetched_if_unused.add(node)

    def finish(self) -> None:
        if self.joins or self._fetched_if_unused:
            self._settle_unused_nodes()
        self.graph.body.ops = self._nodes

    def _new(self, value: Value) -> list[Value]:
        return self._replacements.get(value, [value])

    def _waits_of_merge(self, merge: Op) -> list[Value]:
        """A Merge needs its controls in every iteration. Those that skip some go on an Identity."""
        waits = []
        for index, value in enumerate(graphs.data_operands(merge)):
            own = [c for c in self.waits(value) if c.op is not _awaited(self._new(value)[0])]
            if own and any(each.kind in _MAY_SKIP for each in self._conditions[value]):
                self.add(graphs.wrap(graphs.identity(value, merge), own))
                merge.operands[index] = self._nodes[-1].results[0]
            else:
                waits += own
        return waits

    def _settle_unused_nodes(self) -> None:
        used: set[Op | None] = set()
        kept = []
        for node in reversed(self._nodes):
            if node in used or node not in self.joins:
                kept.append(node)
                used.update(value.op for op in node.walk() for value in op.operands)
        self._nodes = kept[::-1]
        unused = self._fetched_if_unused - used
        self._nodes[-1].operands += [control_of(node) for node in self._nodes if node in unused]


def _awaited(value: Value) -> Op | None:
    """The node that is sure to be done when a value arrives."""
    is_early = value.op and value.type is not CONTROL and functional_op(value.op)
    return None if is_early else value.op


def _conditions_of_values(flow: Dataflow) -> dict[Value, Conditions]:
    """The analysis leaves out the nodes that never run, so theirs are found here, roughly."""
    liveness = GraphLiveness(flow)
    found: dict[Value, Conditions] = {}
    for node, inputs in flow.inputs.items():
        for value in node.results:
            if node in liveness.of_node:
                found[value] = liveness.of_value(value).conditions
            elif node.name == ISLAND:
                found[value] = frozenset().union(*map(found.__getitem__, inputs))
            else:
                found[value] = frozenset({Condition("opaque", None, value)})
    return found


def _nodes_after_effects(flow: Dataflow) -> set[Op]:
    """A back edge or an Exit can come after anything in its loop."""
    found = {node for node in flow.inputs if observable(flow.effects.get(node))}
    for node, inputs in flow.inputs.items() if found else ():
        if node.name in (SOURCE, EXIT) or any(value.op in found for value in inputs):
            found.add(node)
    return found
