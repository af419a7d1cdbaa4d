"""The order that B has only as long as TensorFlow runs its calls and control flow whole.

A proof takes them so. That is sound for A, which may be run that way, but B must do without.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from saturate.analysis.dataflow import GRAPH, ISLAND, Dataflow, functional_op, used_values
from saturate.analysis.effects import KEEP, Effect, Effects
from saturate.analysis.liveness import GraphLiveness
from saturate.equiv.proof.events import BARRIERS, Events, has_races
from saturate.equiv.proof.order import awaited_by
from saturate.ir.core import Module, Op, Value
from saturate.ops.table import EffectKind, OpTable
from saturate.ops.traits import CALLS, LOOPS, callees
from saturate.topology import reachable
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
            if later.name in LOOPS:
                awaited |= self._used_only_after(later, awaited)
            effect = self._effects.apart_from(later, awaited)
        before: Effect | None = events.flow.effects[earlier]
        if earlier.name in LOOPS and not functional_op(later):
            behind = _behind(later.operands)
            given = [v.index for v in events.node_of[earlier].results[:-1] if v in behind]
            before = self._effects.apart_from(earlier, self._used_only_before(earlier, given))
        return effect is not None and before is not None and effect.conflicts(before)

    def _needs_any(self, call: Op, operands: set[Value]) -> bool:
        """Whether each effect of a call depends on one of these operands."""
        for name, graph in self._graphs:
            if (name,) == call.attrs.symbols and sole_graph(self._functions[name]):
                arguments = zip(self._functions[name].body.args, call.operands)
                late = {argument for argument, given in arguments if given in operands}
                return graph.flow.effects.keys().isdisjoint(_early(graph.flow.nodes, late))
        return False

    def _used_only_after(self, loop: Op, operands: set[Value]) -> set[Value]:
        """The handles that a loop uses only with these operands, as a TensorArray with its flow."""
        if not (parts := self._parts(loop)):
            return set()
        indices = [index for index, value in enumerate(loop.operands) if value in operands]
        late = {part.args[index] for part in parts for index in indices}
        early = [node for part in parts for node in _early(part.nodes, late)]
        is_carried = late.issuperset(parts[1].results[index] for index in indices)
        return _unused_handles(loop, parts, early) if is_carried else set()

    def _used_only_before(self, loop: Op, indices: Iterable[int]) -> set[Value]:
        """Those that it is done with when it gives these results."""
        if not (parts := self._parts(loop)):
            return set()
        behind = ((parts[1].args[index], _behind([parts[1].results[index]])) for index in indices)
        done = {v.op for arg, values in behind if arg in values for v in values if _is_strict(v.op)}
        return _unused_handles(loop, parts, (n for p in parts for n in p.nodes if n not in done))

    def _parts(self, loop: Op) -> list[_Part]:
        """Its test and its body, if each is a graph and handles keep their places."""
        parts = []
        for function in map(self._functions.get, callees(loop)):
            if not (function and (graph := sole_graph(function))):
                return []
            *nodes, fetch = graph.body.ops
            returned = function.body.ops[-1].operands
            results = [fetch.operands[v.index] if v.op is graph else v for v in returned]
            parts.append(_Part(function.body.args, nodes, results))
        ends = zip(parts[1].args, parts[1].results)
        return parts if all(arg is end for arg, end in ends if arg.type.is_resource) else []

    def _acts(self, op: Op) -> bool:
        """An op that is kept only for its name has no time of its own."""
        definition = self._ops.lookup(op.name) if KEEP in op.attrs else None
        return not definition or definition.effect not in (EffectKind.PURE, EffectKind.UNIQUE)


class _Part(NamedTuple):
    args: list[Value]
    nodes: list[Op]
    results: list[Value]


def _unused_handles(loop: Op, parts: Iterable[_Part], nodes: Iterable[Op]) -> set[Value]:
    used = {value for node in nodes for value in used_values(node)}
    given = {v for part in parts for v, arg in zip(loop.operands, part.args) if arg in used}
    return {value for value in loop.operands if value.type.is_resource} - given


def _is_strict(node: Op | None) -> bool:
    """Whether it is an island of one op, which waits for all its operands and runs whole."""
    return bool(node and wrapped_op(node) and not functional_op(node))


def _awaited(node: Op | None) -> list[Value]:
    if node is None or node.name != ISLAND:
        return []
    return [*node.operands, *(node.body.ops[0].operands if _is_strict(node) else ())]


def _behind(values: Iterable[Value]) -> set[Value]:
    """These, and those that surely come before them."""
    return set(reachable(values, lambda value: _awaited(value.op)))


def _early(nodes: Iterable[Op], late: set[Value]) -> list[Op]:
    """The nodes that need not wait for any `late` value. That set gains the others' results."""
    early = []
    for node in nodes:
        if late.isdisjoint(_awaited(node)):
            early.append(node)
        else:
            late.update(node.results)
    return early
