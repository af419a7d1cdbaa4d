"""Splitting islands into one island per op."""

from __future__ import annotations

from collections.abc import Container
from enum import Enum, auto

from saturate.analysis.effects import Effect
from saturate.ir.core import Op, Value
from saturate.transforms.editor import GraphEditor
from saturate.transforms.graphs import (
    ISLAND,
    control_of,
    control_operands,
    identity,
    inputs_of,
    no_op,
    substitute,
    wrap,
    wrapped_op,
)
from saturate.transforms.order import is_marked_stateless, predecessors

_LOWERED_CALLS = ("tf.Case", "tf.If", "tf.StatefulPartitionedCall", "tf.While")


class Edges(Enum):
    """Which control edges stand for what an island did by holding its ops together."""

    NEEDED = auto()
    """Those that keep liveness and the order of effects."""
    ALL = auto()
    """As TensorFlow: each op also waits for the island's inputs, and each user for every op."""
    NO_ORDER = auto()
    """Only those that the island had, and those that keep liveness."""


def split_graph(editor: GraphEditor, edges: Edges, only: Container[Op] | None = None) -> None:
    """Split a graph's islands, or `only` those. An island that wraps one op stays as it is."""
    for node in editor.original_nodes:
        if node.name != ISLAND or (only is not None and node not in only):
            editor.keep(node)
            continue
        if len(node.body.ops) == 1 and (edges is not Edges.NEEDED or editor.is_conditional(node)):
            _fill(node)
        if wrapped_op(node) or not _forward_through_ops(node, editor):
            editor.keep(node)
        else:
            _Split(editor, node, edges).run()
    editor.finish()


def _fill(island: Op) -> None:
    """Give an empty island an op that does the same."""
    terminator = island.body.ops[0]
    values = terminator.operands
    if not values:
        op = no_op(island)
    elif all(value.type.element and not value.type.is_ref for value in values):
        name = "tf.Identity" if len(values) == 1 else "tf.IdentityN"
        op = Op(name, values, [value.type for value in values], loc=island.loc)
    else:
        return
    island.body.ops.insert(0, op)
    terminator.operands = list(op.results)


def _forward_through_ops(island: Op, editor: GraphEditor) -> bool:
    """Make what a conditional island yields its own, so that it stays dead when the island is.

    False if no op can pass on one of the values.
    """
    ops, terminator = island.body.ops, island.body.ops[-1]
    if editor.is_conditional(island):
        inner = set(ops)
        foreign = dict.fromkeys(value for value in terminator.operands if value.op not in inner)
        if any(value.type.element is None for value in foreign):
            return False
        copies = {value: identity(value, island) for value in foreign}
        ops[-1:-1] = copies.values()
        terminator.operands = [
            copies[v].results[0] if v in copies else v for v in terminator.operands
        ]
    return len(ops) > 1 or not editor.is_conditional(island)


class _Split:
    """One island on its way to pieces. Every piece is live exactly when the island was."""

    def __init__(self, editor: GraphEditor, island: Op, edges: Edges) -> None:
        self.editor, self.island, self.edges = editor, island, edges
        *self.ops, self.terminator = island.body.ops
        self.inputs = editor.inputs(island)
        self.pieces: dict[Op, Op] = {}
        self.outputs: dict[Value, Value] = {}
        """For each result of an op, that of its piece."""
        late = [value for value in self.inputs if editor.follows_effects(value)]
        self.bits = {value: 1 << index for index, value in enumerate(late)}
        self.awaited: dict[Op, int] = {}
        """The inputs with effects behind them that each op has waited for, as a set of bits."""

    def run(self) -> None:
        editor = self.editor
        effects = [self._effect(op) for op in self.ops]
        ordered = self.edges is not Edges.NO_ORDER
        earlier = predecessors(effects) if ordered else [[] for _ in effects]
        entry = self._entry() if self.edges is not Edges.NEEDED else []
        used_as_data: set[Op] = set()
        followed: set[Op] = set()
        for op, effect, indices in zip(self.ops, effects, earlier):
            sources = [value.op for value in inputs_of(op, self.pieces) if value.op]
            before = [self.ops[index] for index in indices]
            self._add_piece(op, effect if ordered else None, sources, before, entry)
            used_as_data.update(sources)
            followed.update(before)

        last = [op for op in self.ops if op not in followed]
        if self.edges is Edges.NEEDED:
            done = self._effects_done([op for op in last if editor.effect(op)])
            alive = self._first_control() if editor.is_conditional(self.island) else []
        else:
            # TensorFlow's runtime may lower a branch or loop so that a result precedes its effects.
            sinks = [op for op in last if op not in used_as_data or self._is_stateful_call(op)]
            done, alive = editor.join(map(self._control, sinks), self.island) or entry, []
            if ordered:
                for op in filter(self._is_stateful_call, sinks):
                    editor.fetch_if_unused(self.pieces[op], self.island)
        values = [self.outputs.get(value, value) for value in self.terminator.operands]
        editor.replace(self.island, values, done if ordered else [], done + alive)

    def _effect(self, op: Op) -> Effect | None:
        """TensorFlow's own splitting takes an op's word that it has no state."""
        if self.edges is Edges.ALL and is_marked_stateless(op):
            return None
        return self.editor.effect(op)

    def _entry(self) -> list[Value]:
        """What the ops that start the island wait for: its inputs that no op uses."""
        editor = self.editor
        controls = [c for value in control_operands(self.island) for c in editor.after(value)]
        passed_on = [c for value in editor.inputs(self.terminator) for c in editor.after(value)]
        return editor.join(controls, self.island) + passed_on

    def _add_piece(
        self, op: Op, effect: Effect | None, sources: list[Op], before: list[Op], entry: list[Value]
    ) -> None:
        editor = self.editor
        used = editor.inputs(op)
        parents = sources + before
        controls = [] if parents else list(entry)
        controls += map(self._control, before)
        controls += [control for value in used for control in editor.waits(value)]
        if not parents:
            if self.edges is not Edges.NEEDED:
                used = used + control_operands(self.island)
            pivots = editor.missing_conditions(self.island, used)
            controls += (pivots and self._first_control()) or editor.pivots(pivots)

        awaited = sum(self.bits.get(value, 0) for value in set(used))
        for parent in parents:
            awaited |= self.awaited[parent]
        if effect is not None:
            controls += self._after_the_rest(awaited)
            awaited = (1 << len(self.bits)) - 1
        self.awaited[op] = awaited

        substitute(op, self.outputs)
        piece = self.pieces[op] = wrap(op, dict.fromkeys(controls))
        self.outputs.update(zip(op.results, piece.results))
        editor.add(piece)

    def _after_the_rest(self, awaited: int) -> list[Value]:
        late = [value for value, bit in self.bits.items() if not awaited & bit]
        return [control for value in late for control in self.editor.after(value)]

    def _effects_done(self, last_effects: list[Op]) -> list[Value]:
        """Controls that arrive after the island's effects, and after those that it waited for."""
        return [self._control(op) for op in last_effects] or self._after_the_rest(0)

    def _is_stateful_call(self, op: Op) -> bool:
        return op.name in _LOWERED_CALLS and self.editor.effect(op) is not None

    def _control(self, op: Op) -> Value:
        return control_of(self.pieces[op])

    def _first_control(self) -> list[Value]:
        return [self._control(self.ops[0])] if self.pieces else []
