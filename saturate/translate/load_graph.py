"""Turns the values of a graph into e-nodes. Subclasses say how the order of effects is kept.

A scope is a term over the predicates and frames on which liveness depends. So what runs under
conditions that turn out to be equal comes to be in one scope, by congruence.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from saturate.analysis.dataflow import ISLAND, MERGE, TRIGGER
from saturate.analysis.effects import Effect
from saturate.analysis.frames import Frame, loop_enter
from saturate.analysis.liveness import Condition, GraphLiveness, Liveness, are_all_ways
from saturate.analysis.predicates import Pivot
from saturate.egraph.facts import UNORDERED
from saturate.egraph.kinds import WAIT
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL, TOKEN
from saturate.ops.facts import Fact
from saturate.translate.control.views import Literal

if TYPE_CHECKING:
    from saturate.translate.load import Loader


class GraphLoader(ABC):
    def __init__(self, loader: Loader, liveness: GraphLiveness, scope: int) -> None:
        self.loader, self.egraph, self.scope = loader, loader.egraph, scope
        self.liveness, self.flow = liveness, liveness.flow
        self.nodes: dict[Op | None, int] = {}
        """Of the executor ops."""
        self.branches: list[int] = []
        """The terms for "this predicate takes that way"."""
        self.scopes: dict[Liveness, int] = {}

    @abstractmethod
    def scope_key(self, live: Liveness) -> Hashable:
        """What tells scopes with equal conditions apart."""

    @abstractmethod
    def frame_key(self, frame: Frame | None) -> Hashable: ...

    @abstractmethod
    def effect(self, op: Op, effect: Effect, scope: int) -> None:
        """Load an op with an effect, by `with_token`."""

    @abstractmethod
    def merged(self, merge: Op, data: Sequence[Value]) -> tuple[int, list[int]]:
        """The scope and the operands of a Merge or a trigger, whose inputs may be dead."""

    @abstractmethod
    def token(self, node: Op, scope: int) -> int | None:
        """Of an executor op."""

    @abstractmethod
    def negate(self, literal: Literal, predicate: int) -> list[tuple[int, int]]:
        """The unions by which the cond of `literal` may branch on `predicate`, its opposite."""

    def is_cond_merge(self, merge: Op) -> bool:
        """Whether it takes one operand from each way of a predicate."""
        inputs = self.liveness.merge_inputs(merge)
        common = frozenset.intersection(*inputs)
        return not loop_enter(merge) and are_all_ways([each - common for each in inputs])

    def load_node(self, node: Op) -> None:
        (self.island if node.name == ISLAND else self.executor_op)(node)

    def under(self, live: Liveness) -> int:
        if live not in self.scopes:
            terms = map(self._condition, sorted(live.conditions, key=self._age))
            key = "conditions", self.scope_key(live)
            self.scopes[live] = self.loader.scope(key, self.scope, *terms, order="set")
        return self.scopes[live]

    def running(self, live: Liveness) -> int:
        """The scope in which something is about to run."""
        return self.under(live)

    def scope_of(self, value: Value) -> int:
        return self.under(self.liveness.of_value(value))

    def waiting(self, scope: int, token: int) -> int:
        return self.egraph.add(WAIT, (scope, token), UNORDERED)

    def with_token(self, op: Op, effect: Effect, scope: int, token: int) -> int:
        return self.loader.op(op, scope, "write" if effect.writes else "read", token)

    def island(self, island: Op) -> None:
        loader, scope = self.loader, self.running(self.liveness.of_node[island])
        *ops, terminator = island.body.ops
        for op in ops:
            if effect := self.flow.effects.get(op):
                self.effect(op, effect, scope)
            else:
                loader.op(op, scope)
        for result, value in zip(island.results, terminator.operands):
            loader.classes[result] = loader.use(value, scope)

    def executor_op(self, node: Op) -> None:
        loader = self.loader
        data = [value for value in node.operands if value.type not in (CONTROL, TOKEN)]
        if node.name in (MERGE, TRIGGER):
            scope, operands = self.merged(node, data)
        else:
            scope = self.running(self.liveness.of_node[node])
            operands = [loader.use(value, scope) for value in data]
        token = self.token(node, scope)
        facts = [Fact(loader.fact(value).type) for value in node.results]
        children = (scope, *operands) if token is None else (scope, *operands, token)
        self.nodes[node] = loader.routed[node] = self.routing(node, len(operands), children, facts)
        loader.project(node, self.nodes[node], list(map(self.scope_of, node.results[:-1])), facts)

    def routing(self, op: Op, operands: int, children: tuple[int, ...], facts: list[Fact]) -> int:
        has_token = len(children) > 1 + operands
        return self.loader.node(op, operands, "read" if has_token else "", children, facts)

    def _age(self, condition: Condition) -> tuple[str, int]:
        """Puts the conditions that are new together in an order that is the same in each run."""
        return condition.kind, self.nodes.get(getattr(condition.subject, "op", None), 0)

    def _condition(self, condition: Condition) -> int:
        loader, subject = self.loader, condition.subject
        if isinstance(subject, Pivot):
            key = "branch", condition.way, subject.ways
            self.branches.append(loader.scope(key, self.scope, loader.classes[subject.predicate]))
            return self.branches[-1]
        if subject and subject.op:
            return loader.scope(("opaque", subject.index), self.scope, self.nodes[subject.op])
        return loader.scope((condition.kind, self.frame_key(condition.frame)), self.scope)
