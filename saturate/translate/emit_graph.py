"""Builds a graph from ops that know their places and what they must follow.

Islands, their results and all control edges are made here, so any choice of places gives a
valid graph.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from saturate.analysis.dataflow import (
    ENTER,
    EXIT,
    FETCH,
    GRAPH,
    MERGE,
    SINK,
    SWITCHES,
    may_be_taken_apart,
)
from saturate.analysis.frames import Frame
from saturate.analysis.liveness import Conditions
from saturate.ir.core import Block, Op, Value
from saturate.ir.types import CONTROL
from saturate.transforms.schedule import Task, schedule
from saturate.translate.islands import Draft, assemble
from saturate.translate.scopes import GraphScope, Scope


@dataclass(eq=False)
class _Unit(Task):
    """An op; a gate, which passes a value on; a signal, which is neither; or a join."""

    op: Op | None = None
    passed: dict[Value, Value] = field(default_factory=dict)
    scope: Scope | None = None
    site: Scope | None = None
    """Set if its inputs must be dead whenever this scope is."""
    conditions: Conditions = frozenset()
    """Of its control, and of its results unless it is an executor op."""
    tokens: list[_Unit] = field(default_factory=list)
    inputs: list[Value] = field(default_factory=list)


class GraphBuilder:
    def __init__(
        self, owner: GraphScope, chosen: Sequence[int], places: Mapping[Op | None, Hashable]
    ) -> None:
        """`places` has those of the input's ops."""
        self.owner, self._chosen, self._places = owner, chosen, places
        self._start = _Unit("join", None)
        self._units: list[_Unit] = []
        self._of_node: dict[int | None, _Unit] = {}
        self._makers: dict[Value, _Unit] = {}
        self._routed: dict[Value, Conditions] = {}
        self._frames: dict[Frame | None, _Unit] = {}
        self._holders: dict[_Unit, Draft] = {}
        self._events: dict[_Unit, frozenset[Draft]] = {}

    def add_op(
        self,
        op: Op,
        scope: Scope,
        node: int | None,
        after: Iterable[int],
        needs_pivots: bool,
        origin: Op | None,
    ) -> None:
        unit = self._add(node, scope, after, op.results)
        unit.op, unit.site = op, scope if needs_pivots else None
        unit.place = self._places.get(origin)
        if op.name == GRAPH or not op.name.startswith("tf_executor."):
            return
        unit.role, liveness = "alone", self.owner.liveness
        if origin and origin.results and origin in liveness.of_node:
            unit.conditions = liveness.of_value(origin.results[-1]).conditions
        if frames := liveness.frames:
            # An island before a loop must not merge with one after it, however the loop is fed.
            frame = (frames.after if op.name == ENTER else frames.around).get(origin)
            if op.name in (ENTER, SINK, EXIT):
                whole = self._frames.setdefault(frame, _Unit("join", None))
                earlier, later = (whole, unit) if op.name == EXIT else (unit, whole)
                later.before.append(earlier)

    def add_gate(self, node: int, value: Value, scope: Scope, token: int) -> Value:
        passed = Value(value.type)
        self._add(node, scope, [token], [passed]).passed[passed] = value
        return passed

    def add_signal(self, node: int, scope: Scope, token: int) -> Value:
        control = Value(CONTROL)
        self._add(node, scope, [token], [control])
        return control

    def add_join(self, node: int, scope: Scope, tokens: Iterable[int]) -> None:
        units = [unit for unit in map(self._unit, tokens) if unit is not self._start]
        if len(units) > 1:
            self._units.append(_Unit("join", None, tokens=units, scope=scope))
        # Most tokens stand for one event or for none, and need no unit of their own.
        self._of_node[node] = self._units[-1] if len(units) > 1 else (*units, self._start)[0]

    def note_liveness(self, value: Value, scope: Scope) -> None:
        assert scope.liveness
        self._routed[value] = scope.liveness.conditions

    def finish(
        self, fetched: Sequence[Value], awaited: int, kept: int, values: Mapping[int, Value]
    ) -> Block:
        """The graph's body. `kept` is a token for effects that stay although nothing waits."""
        witnesses = {
            site: [
                (values.get(self._chosen[c]) or self._control(c), conditions)
                for c, conditions in site.witnesses or ()
            ]
            for site in dict.fromkeys(unit.site for unit in self._units)
            if site
        }
        for unit in self._units:
            users = () if not unit.op else unit.op.walk() if unit.op.regions else (unit.op,)
            used = [*unit.passed.values(), *(value for op in users for value in op.operands)]
            unit.inputs = [value for value in used if value in self._makers]
            pivots = [value for value, _ in witnesses[unit.site]] if unit.site else []
            unit.before += [*unit.tokens, *(self._makers[v] for v in unit.inputs + pivots)]
        self._settle_places()

        nodes = []
        for group in schedule(self._units):
            units = [unit for unit in group if isinstance(unit, _Unit)]
            # By itself, a gate or a signal may turn out to be needless.
            for part in [units] if any(unit.op for unit in units) else [[unit] for unit in units]:
                nodes.append(self._node(part, witnesses))
        fetch = self.owner.liveness.flow.fetch
        end = Draft([Op(FETCH, fetched, attrs=fetch.attrs, loc=fetch.loc)], is_island=False)
        end.inputs = [value for value in fetched if value in self._makers]
        end.after = set(self._events_behind([self._unit(awaited)]))
        roots = {end, *self._events_behind([self._unit(kept)])}
        roots.update(n for n in nodes if not n.is_island and n.ops[0].name in (SINK, MERGE))
        owners = {value: self._holders[unit] for value, unit in self._makers.items()}
        return assemble([*nodes, end], roots, owners, self.owner)

    def _settle_places(self) -> None:
        """What had no island goes to the only place of its scope, or else to that of a user."""
        places: dict[Scope | None, dict[Hashable, object]] = defaultdict(dict)
        for unit in self._units:
            if self.owner.one_op_per_island:
                unit.place = unit
            elif unit.place is not None:  # `is` compares them, and an island has one scope
                unit.place = places[unit.scope].setdefault(unit.place, object())
        for unit in reversed(self._units):
            if unit.place is None:
                own = places[unit.scope]
                unit.place = next(iter(own.values())) if len(own) == 1 else unit.scope
            for earlier in unit.before if unit.place is not unit.scope else ():
                if earlier.place is None and getattr(earlier, "scope", None) is unit.scope:
                    earlier.place = unit.place

    def _add(
        self, node: int | None, scope: Scope, after: Iterable[int], results: Iterable[Value]
    ) -> _Unit:
        assert scope.liveness
        unit = _Unit("inside", None, scope=scope, site=scope)
        unit.conditions = scope.liveness.conditions
        unit.tokens = [each for each in map(self._unit, after) if each is not self._start]
        self._units.append(unit)
        self._of_node[node] = unit
        self._makers.update(dict.fromkeys(results, unit))
        return unit

    def _unit(self, eclass: int) -> _Unit:
        return self._of_node[self._chosen[eclass]]

    def _control(self, eclass: int) -> Value:
        op = self._unit(eclass).op
        assert op
        return op.results[-1]

    def _node(
        self, units: list[_Unit], witnesses: Mapping[Scope, list[tuple[Value, Conditions]]]
    ) -> Draft:
        first = units[0]
        node = Draft(
            [unit.op for unit in units if unit.op], first.role == "inside", first.conditions
        )
        self._holders.update(dict.fromkeys(units, node))
        for unit in units:
            node.passed.update(unit.passed)
        used = dict.fromkeys(value for unit in units for value in unit.inputs)
        node.inputs = [value for value in used if self._holders[self._makers[value]] is not node]
        node.after = set(self._events_behind(t for unit in units for t in unit.tokens)) - {node}
        if first.site and first.site.liveness and first.site.liveness.conditions:
            is_strict = len(node.ops) != 1 or not may_be_taken_apart(node.ops[0])
            inputs = node.inputs if is_strict else []
            given = [self._routed.get(v, self._makers[v].conditions) for v in inputs]
            missing = first.site.liveness.conditions.difference(*given)
            missing = missing.difference(*(earlier.conditions for earlier in node.after))
            for value, conditions in witnesses[first.site]:
                if not missing.isdisjoint(conditions):
                    missing -= conditions
                    assert value.op
                    if value.op.name in SWITCHES and value.type is not CONTROL:
                        node.pivots.append(value)
                    else:
                        node.after.add(self._holders[self._makers[value]])
        return node

    def _events_behind(self, tokens: Iterable[_Unit]) -> frozenset[Draft]:
        """The nodes that hold the events which the tokens stand for."""
        tokens = list(tokens)
        pending = list(tokens)
        while pending:
            unit = pending[-1]
            unknown = [each for each in unit.tokens if each not in self._events]
            if unit.role != "join":
                self._events[pending.pop()] = frozenset([self._holders[unit]])
            elif unknown:
                pending += unknown
            else:
                self._events[pending.pop()] = self._union(unit.tokens)
        return self._union(tokens)

    def _union(self, units: Sequence[_Unit]) -> frozenset[Draft]:
        parts = [self._events[unit] for unit in units]
        largest = max(parts, key=len, default=frozenset())
        return largest if all(part <= largest for part in parts) else largest.union(*parts)
