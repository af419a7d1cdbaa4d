"""The values of a graph as terms. The order of its effects is compared apart from them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from saturate.analysis.dataflow import ENTER, ISLAND, MERGE, SINK, SOURCE, SWITCHES, TRIGGER
from saturate.analysis.effects import Effect
from saturate.analysis.frames import Frame, loop_enter
from saturate.analysis.liveness import GraphLiveness, Liveness, are_all_ways, contradict
from saturate.egraph.kinds import Role
from saturate.equiv.proof.events import Events
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head, Signature
from saturate.translate.control.graph import GraphViews
from saturate.translate.control.views import Literal
from saturate.translate.load_graph import GraphLoader

if TYPE_CHECKING:
    from saturate.equiv.proof.side import Side


class Claim(NamedTuple):
    """Whatever agrees in `premise`, and has this one's colour, must agree in `consequence`."""

    subject: Op | Value
    premise: tuple[int, ...]
    consequence: tuple[int, ...]


class LoadedGraph(GraphLoader):
    def __init__(self, side: Side, liveness: GraphLiveness, scope: int) -> None:
        super().__init__(side, liveness, scope)
        self._side = side
        self.either: list[tuple[int, int]] = []
        """Terms that are equal by a law of Merges."""
        for node in liveness.order:
            if node.name not in (SOURCE, SINK, TRIGGER):
                self.load_node(node)
        fetched = [self._exactly(v) for v in self.flow.fetch.operands if v.type is not CONTROL]
        self.end = side.end(scope, (), fetched, None)
        self.claims = [
            c for f in (liveness.frames.all if liveness.frames else ()) for c in self._claims(f)
        ]
        self.labels = {
            node: self._label(node)
            for node in self.flow.nodes
            if node.name not in (ISLAND, SINK, *SWITCHES)
        }
        """Executor ops with equal names and labels are live, and choose inputs, together."""
        if side.views.is_wanted:
            GraphViews(self, None).add_all()

    def negate(self, literal: Literal, predicate: int) -> list[tuple[int, int]]:
        assert isinstance(literal.predicate, int)
        side, pair = self._side, (literal.predicate, predicate)
        return [
            tuple(
                side.scope(("branch", way ^ flip, 2), self.scope, p) for flip, p in enumerate(pair)
            )  # type: ignore[misc]
            for way in (0, 1)
        ]

    @cached_property
    def events(self) -> Events:
        return Events(self.liveness)

    def scope_key(self, live: Liveness) -> Hashable:
        return None

    def frame_key(self, frame: Frame | None) -> Hashable:
        colours = []
        while frame:
            colours.append(self._side.setting.colours[frame.enters[0]])
            frame = frame.parent
        return tuple(colours)

    def effect(self, op: Op, effect: Effect, scope: int) -> None:
        self.with_token(op, effect, scope, self._token(op, scope, effect.unique))

    def merged(self, merge: Op, data: Sequence[Value]) -> tuple[int, list[int]]:
        """That of a loop stands for its variable, which the hypothesis names."""
        if enter := loop_enter(merge):
            return self.scope_of(merge.results[0]), [self._side.classes[enter.results[0]]]
        return self.scope, list(map(self._exactly, data))

    def token(self, node: Op, scope: int) -> int | None:
        is_free = node.name == MERGE and not loop_enter(node) and self._chooses_freely(node)
        return self._token(node, scope, is_free) if is_free or node in self.flow.effects else None

    def routing(self, op: Op, operands: int, children: tuple[int, ...], facts: list[Fact]) -> int:
        if op.name in SWITCHES:
            return super().routing(op, operands, children, facts)
        detail: Hashable = None
        if op.name == ENTER and self.liveness.frames:
            frame = self.frame_key(self.liveness.frames.after[op])
            detail = frame, bool(op.attrs.value("is_constant"))
        elif enter := loop_enter(op):
            detail = self._side.setting.colours[op], op.operands[0].op is enter
        effect = "read" if len(children) > 1 + operands else ""
        signature = Signature(op.name, operands, len(facts), effect)  # type: ignore[arg-type]
        head = Head(signature, NO_ATTRS, tuple(fact.type.dtype for fact in facts))
        kind, info = self.egraph.kinds.hidden(head, detail), self.egraph.infos.packed(facts)
        self._side.nodes[op] = self.egraph.add(kind, children, info, op)
        return self._side.nodes[op]

    def executor_op(self, node: Op) -> None:
        """If only one input of a Merge can be live, their order decides only the index."""
        super().executor_op(node)
        if node.name == MERGE and not (loop_enter(node) or node in self._side.serials):
            egraph, value = self.egraph, self._side.classes[node.results[0]]
            inputs = [self._exactly(each) for each in node.operands if each.type is not CONTROL]
            kind, scope = egraph.kinds.plain(Role.SCOPE, "either", "set"), egraph.children[value][0]
            self.either.append((value, egraph.add(kind, (scope, *inputs), egraph.info[value])))

    def _exactly(self, value: Value) -> int:
        return self._side.use(value, self.scope_of(value))

    def _token(self, op: Op, scope: int, is_unique: bool) -> int:
        """An op whose time matters equals no other until it is paired with one."""
        is_own = is_unique or self.flow.is_ordered(op)
        side = self._side
        return self.waiting(scope, side.serial(scope, op) if is_own else side.join(scope, ()))

    def _chooses_freely(self, merge: Op) -> bool:
        inputs = self.liveness.merge_inputs(merge)
        common = frozenset.intersection(*inputs)
        possible = [each for each in inputs if not contradict(each)]
        return len(possible) > 1 and not are_all_ways([each - common for each in inputs])

    def _claims(self, frame: Frame) -> list[Claim]:
        if not frame.merges:
            return [Claim(frame.enters[0], (self.scope,), ())]
        running = self.scope_of(frame.merges[0].results[0])
        going_on = self.under(self.liveness.of_node[frame.sinks[0]])
        claims = [Claim(frame.enters[0], (self.scope,), (running, going_on))]
        for merge in frame.merges:
            (source,) = (v.op for v in merge.operands if v.op in self.flow.sinks)
            sent = self._side.use(self.flow.sinks[source].operands[1], going_on)
            claims.append(Claim(merge, (self._side.nodes[merge],), (sent,)))
        return claims

    def _label(self, node: Op) -> tuple[int, ...]:
        liveness = self.liveness
        if node.name == SOURCE:
            return (self.under(liveness.of_node[self.flow.sinks[node]]),)
        own = self.scope_of(node.results[-1])
        if node.name == TRIGGER:
            return (own,)
        if node.name != MERGE:
            return own, self.under(liveness.of_node[node])
        if loop_enter(node):
            return (own,)
        if self._chooses_freely(node):
            return own, self._side.nodes[node]
        return own, *(self.scope_of(v) for v in node.operands if v.type is not CONTROL)
