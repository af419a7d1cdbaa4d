"""Splitting islands into one island per op."""

from __future__ import annotations

from collections.abc import Container, Iterable
from enum import Enum, auto
from functools import cached_property

from saturate.analysis.dataflow import ISLAND, functional_op
from saturate.analysis.effects import UNKNOWN, Effect
from saturate.ir.core import Op, Value
from saturate.transforms.editor import GraphEditor
from saturate.transforms.graphs import (
    control_of,
    control_operands,
    fill_empty_island,
    identity,
    inputs_of,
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
        is_empty = len(node.body.ops) == 1
        if is_empty and (edges is not Edges.NEEDED or editor.is_conditional(node)):
            yielded = [value.type for value in node.body.ops[0].operands]
            if all(type.element and not type.is_ref for type in yielded):
                fill_empty_island(node)
        if wrapped_op(node) or not _forward_through_ops(node, editor):
            editor.keep(node)
        else:
            _Split(editor, node, edges).run()
    editor.finish()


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
        self._editor, self._island, self._edges = editor, island, edges
        *self._ops, self._terminator = island.body.ops
        self._pieces: dict[Op, Op] = {}
        self._outputs: dict[Value, Value] = {}
        """For each result of an op, that of its piece."""
        late = filter(editor.follows_effects, editor.inputs(island))
        self._late = {value: 1 << index for index, value in enumerate(late)}
        """A bit for each input that has effects behind it."""
        self._awaited: dict[Op, int] = {}
        """The late inputs that each op comes after."""

    def run(self) -> None:
        editor, ordered = self._editor, self._edges is not Edges.NO_ORDER
        effects = [self._effect(op) if ordered else None for op in self._ops]
        entry = [] if self._edges is Edges.NEEDED else self._entry()
        used_as_data: set[Op] = set()
        followed: set[Op] = set()
        for op, effect, indices in zip(self._ops, effects, predecessors(effects)):
            sources = [value.op for value in inputs_of(op, self._pieces) if value.op]
            before = [self._ops[index] for index in indices]
            controls = [] if sources or before else list(entry)
            controls += map(self._control, before)
            awaited = [source for source in sources if self._is_strict(op, source)] + before
            controls += self._waits(op, effect is not None, awaited)
            self._add_piece(op, controls if awaited else controls + self._pivots(op))
            used_as_data.update(sources)
            followed.update(before)

        last = [op for op in self._ops if op not in followed]
        if self._edges is Edges.NEEDED:
            done = self._join(filter(editor.effect, last)) or self._after_late_inputs
            alive = self._first_control() if editor.is_conditional(self._island) else []
        else:
            # TensorFlow's runtime may lower a branch or loop so that a result precedes its effects.
            calls = {op: None for op in last if op.name in _LOWERED_CALLS and editor.effect(op)}
            sinks = (op for op in last if op not in used_as_data or op in calls)
            done, alive = self._join(sinks) or entry, []
            for op in calls if ordered else ():
                editor.fetch_if_unused(self._pieces[op], self._island)
        values = [self._outputs.get(value, value) for value in self._terminator.operands]
        editor.replace(self._island, values, done if ordered else [], done + alive)

    def _is_strict(self, *ops: Op) -> bool:
        """Whether their data edges carry order and deadness. TensorFlow's own pass says so."""
        return self._edges is not Edges.NEEDED or not any(map(functional_op, ops))

    def _effect(self, op: Op) -> Effect | None:
        """TensorFlow's own splitting takes an op's word that it has no state."""
        if self._edges is Edges.ALL and is_marked_stateless(op):
            return None
        if self._edges is Edges.NEEDED and self._editor.may_race(op):
            return UNKNOWN
        return self._editor.effect(op)

    def _entry(self) -> list[Value]:
        """What the ops that start the island wait for: its inputs that no op uses."""
        editor = self._editor
        controls = [c for value in control_operands(self._island) for c in editor.after(value)]
        passed_on = [c for value in editor.inputs(self._terminator) for c in editor.after(value)]
        return editor.join(controls, self._island) + passed_on

    def _given(self, op: Op, is_first: bool) -> list[Value]:
        """The island's inputs that reach the piece of `op` without any further edge."""
        gets_entry = is_first and self._edges is not Edges.NEEDED
        return self._editor.inputs(op) + (control_operands(self._island) if gets_entry else [])

    def _waits(self, op: Op, has_effect: bool, parents: list[Op]) -> list[Value]:
        """An effect comes after all the effects that the island came after."""
        given = [] if self._edges is Edges.NEEDED else self._given(op, not parents)
        controls = [control for value in given for control in self._editor.waits(value)]
        awaited, everything = 0, (1 << len(self._late)) - 1
        for bits in [self._late.get(v, 0) for v in given] + [self._awaited[p] for p in parents]:
            awaited |= bits
        self._awaited[op] = everything if has_effect else awaited
        return controls + (self._after_late_inputs if self._awaited[op] != awaited else [])

    def _pivots(self, op: Op) -> list[Value]:
        """What keeps an op that follows no other in the island's branch or loop."""
        given = self._given(op, is_first=True) if self._is_strict(op) else []
        missing = self._editor.missing_conditions(self._island, given)
        return (self._first_control() or self._editor.pivots(missing)) if missing else []

    def _add_piece(self, op: Op, controls: list[Value]) -> None:
        substitute(op, self._outputs)
        piece = self._pieces[op] = wrap(op, dict.fromkeys(controls))
        self._outputs.update(zip(op.results, piece.results))
        self._editor.add(piece)

    @cached_property
    def _after_late_inputs(self) -> list[Value]:
        controls = (control for value in self._late for control in self._editor.after(value))
        return self._editor.join(controls, self._island)

    def _join(self, ops: Iterable[Op]) -> list[Value]:
        return self._editor.join(map(self._control, ops), self._island)

    def _control(self, op: Op) -> Value:
        return control_of(self._pieces[op])

    def _first_control(self) -> list[Value]:
        return [self._control(self._ops[0])] if self._pieces else []
