"""The nodes of a `tf_executor.graph` that run, and the edges between them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from saturate.analysis.effects import Effect, Effects, combine
from saturate.ir.core import Op, Value
from saturate.ir.types import TOKEN
from saturate.ops.traits import BRANCHES, FUNCTIONAL, LOOPS
from saturate.topology import reachable

GRAPH = "tf_executor.graph"
ISLAND = "tf_executor.island"
FETCH = "tf_executor.fetch"
YIELD = "tf_executor.yield"
MERGE = "tf_executor.Merge"
ENTER = "tf_executor.Enter"
EXIT = "tf_executor.Exit"
LOOP_COND = "tf_executor.LoopCond"
TRIGGER = "tf_executor.ControlTrigger"
SOURCE = "tf_executor.NextIteration.Source"
SINK = "tf_executor.NextIteration.Sink"
NEXT_ITERATION = "tf_executor.NextIteration"
"""A Source and its Sink, as rules name them."""
SWITCHES = ("tf_executor.Switch", "tf_executor._SwitchN")


def functional_op(node: Op) -> Op | None:
    """The call, If, Case or While that a node is, or that it holds alone.

    TensorFlow may dissolve it, and then only its control edges order it or make it dead.
    """
    op = _sole_op(node)
    return op if op and op.name in FUNCTIONAL else None


def may_be_taken_apart(node: Op) -> bool:
    """Grappler splits an IdentityN too, so each of its results may come with its operand alone."""
    op = _sole_op(node)
    return bool(op and (op.name in FUNCTIONAL or op.name == "tf.IdentityN"))


def _sole_op(node: Op) -> Op | None:
    ops = node.body.ops[:-1] if node.name == ISLAND else [node]
    return ops[0] if len(ops) == 1 else None


def leading_operands(op: Op) -> list[Value]:
    """What all of a dissolved op waits for: its predicate, or its first loop variable."""
    first = op.operands[:1] if op.name in BRANCHES or op.name in LOOPS else []
    return [value for value in first if not value.type.is_resource]


def used_values(op: Op) -> list[Value]:
    """An op's operands, and the values that its regions capture."""
    nested = list(op.walk())
    own = {result for inner in nested for result in inner.results}
    own.update(arg for inner in nested for r in inner.regions for block in r for arg in block.args)
    used = (value for inner in nested for value in inner.operands if value.type is not TOKEN)
    return [value for value in dict.fromkeys(used) if value not in own]


class Dataflow:
    """A *node* is an op that stands directly in the graph, other than its fetch."""

    def __init__(self, graph: Op, effects: Effects, is_entry: bool) -> None:
        *nodes, self.fetch = graph.body.ops
        self.graph = graph
        self.inputs: dict[Op, list[Value]] = {}
        """The results of other nodes that a node, or the fetch, takes or captures."""
        self.effects: dict[Op, Effect] = {}
        """Of nodes, and of the ops in islands. Pure ones are absent."""
        self.sinks: dict[Op | None, Op] = {}
        """For each Source, its Sink."""
        members = set(nodes)
        for node in graph.body.ops:
            self._connect(node, members, effects)

        self._needed: set[Op] = set()
        self._reach([self.fetch])
        idle = {
            op: self.effects[op] for op in nodes if op not in self._needed and op in self.effects
        }
        must_run = self._reach(op for op, effect in idle.items() if effect.must_run)
        writing = self._reach(op for op, effect in idle.items() if effect.writes and not is_entry)
        self.unfetched = dict.fromkeys(must_run, "must run") | dict.fromkeys(writing, "writes")
        """Nodes that reach no fetch and still stay, since a caller may run them; with the cause."""
        self.nodes = [node for node in nodes if node in self._needed]

    def _connect(self, node: Op, members: set[Op], effects: Effects) -> None:
        inputs = [value for value in node.operands if value.op in members]
        if node.name == ISLAND:
            found = []
            for op in node.regions[0][0].ops:
                for user in op.walk() if op.regions else (op,):
                    for value in user.operands:
                        if value.op in members:
                            inputs.append(value)
                if op.name != YIELD and (effect := effects.of(op)):
                    self.effects[op] = effect
                    found.append(effect)
            own = combine(found) if found else None
        else:
            own = effects.of(node)
        if node.name == SINK:
            self.sinks[node.operands[0].op] = node
            inputs = [value for value in inputs if value.type is not TOKEN]
        if own:
            self.effects[node] = own
        self.inputs[node] = inputs

    def _reach(self, roots: Iterable[Op]) -> list[Op]:
        """Mark what the roots depend on as needed, and return those that were not yet."""
        needed, inputs = self._needed, self.inputs
        found = [root for root in roots if root not in needed]
        needed.update(found)
        for node in found:
            if node in self.sinks and self.sinks[node] not in needed:
                needed.add(self.sinks[node])
                found.append(self.sinks[node])
            for value in inputs[node]:
                if value.op not in needed and value.op:
                    needed.add(value.op)
                    found.append(value.op)
        return found

    @cached_property
    def has_executor_ops(self) -> bool:
        return any(node.name != ISLAND for node in self.nodes)

    @cached_property
    def written(self) -> Effect:
        """An effect that writes all that any node does."""
        effects = combine(map(self.effects.get, self.nodes))
        return Effect(writes=effects.writes) if effects else Effect()

    def is_ordered(self, op: Op) -> bool:
        """Whether it matters when an op runs: it writes, or reads what some node writes."""
        effect = self.effects.get(op)
        return effect is not None and effect.conflicts(self.written)

    def follows(self, later: Value, earlier: Value) -> bool:
        """Whether the node that makes one value waits for the other's, within an iteration."""
        nodes = [later.op] if later.op and later.op in self.inputs else []
        seen = reachable(nodes, lambda node: (v.op for v in self.inputs[node] if v.op))
        return earlier.op is not later.op and earlier.op in seen

    def downstream(self, starts: Iterable[Op]) -> set[Op]:
        """The nodes that depend on any of `starts`, also through back edges; and those."""
        users: dict[Op | None, list[Op]] = {sink: [op] for op, sink in self.sinks.items() if op}
        for node in self.nodes:
            for value in self.inputs[node]:
                users.setdefault(value.op, []).append(node)
        return set(reachable(starts, lambda node: users.get(node, ())))
