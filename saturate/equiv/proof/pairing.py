"""Pairs the ops that have an identity of their own: random draws, and the events of graphs.

Each op of A gets at most one partner in B. Writes and draws are paired one to one; several reads
of A may share a partner, since A may run them at the same moment. Pairing is a guess, which the
meeting of the results and the check of order then confirm.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from saturate.analysis.resources import is_container, shared_name
from saturate.egraph.kinds import Role
from saturate.equiv.proof.events import Events
from saturate.equiv.proof.side import Side, check_time
from saturate.ir.core import Op
from saturate.ops.facts import meet_types
from saturate.ops.traits import REGION_FORMS


class _Entry(NamedTuple):
    op: Op
    node: int
    serial: int
    outline: int
    """A term for the op without its identity."""
    events: Events | None
    is_write: bool
    is_shared: bool


class Pairing:
    def __init__(
        self, a: Side, b: Side, ends: tuple[list[int], list[int]], unwanted: Collection[Op]
    ) -> None:
        """The reads in `unwanted` are left unpaired."""
        self._a, self._b, self._egraph = a, b, a.egraph
        self._own, self._theirs = self._entries(a), self._entries(b)
        self._uses = _uses_of_containers(a) | _uses_of_containers(b)
        self._roots = [*ends[0], *ends[1]]
        self._unwanted = unwanted
        self._waiting: list[_Entry] = []
        self._candidates: dict[int, list[_Entry]] = {}
        self._taken: set[Op] = set()
        self.has_begun = False
        self.partners: dict[Op, Op] = {}
        self.premises: list[tuple[int, int]] = []
        self.writes: list[tuple[int, int]] = []
        """The paired writes. No result need depend on them, and their regions must still meet."""

    def begin(self) -> None:
        """Best called once rules have shown which reads and draws do not matter."""
        egraph, self.has_begun = self._egraph, True
        sent = [node for claim in self._a.claims + self._b.claims for node in claim.consequence]
        writes = [entry.node for entry in self._own + self._theirs if entry.is_write]
        pending = list(map(egraph.find, self._roots + sent + writes))
        used = set(pending)
        for eclass in pending:
            fact = egraph.info[eclass].fact
            if not (fact and fact.constant):
                fresh = set(map(egraph.find, egraph.children[eclass])) - used
                used |= fresh
                pending += fresh
        own, theirs = (
            [entry for entry in entries if egraph.find(entry.serial) in used]
            for entries in (self._own, self._theirs)
        )
        self._waiting = [entry for entry in own if entry.op not in self._unwanted]
        for entry in theirs:
            self._candidates.setdefault(entry.outline, []).append(entry)

    def advance(self) -> bool:
        """Pair what can be by now. True if anything was."""
        count, waiting, self._waiting = len(self.partners), self._waiting, []
        for entry in waiting:
            check_time(self._a.setting.deadline)
            partner = None if self._is_dropped(entry.node) else self._best(entry)
            if partner is None:
                self._waiting.append(entry)
                continue
            self.partners[entry.op] = partner.op
            self._taken.add(partner.op)
            self.premises.append((entry.outline, partner.outline))
            if entry.is_write:
                self.writes.append((entry.node, partner.node))
            self._egraph.union(entry.serial, partner.serial, "pairing")
        return len(self.partners) > count

    def unpaired_writes(self) -> tuple[list[_Entry], list[_Entry]]:
        own = (e for e in self._own if e.is_write and e.op not in self.partners)
        theirs = (e for e in self._theirs if e.is_write and e.op not in self._taken)
        return (
            [entry for entry in own if not self._is_dropped(entry.node)],
            [entry for entry in theirs if not self._is_dropped(entry.node)],
        )

    def out_of_order(self) -> Op | None:
        """The first op of A without a partner, if it lacks one only for the order of B."""
        first = next((entry for entry in self._waiting if not self._is_dropped(entry.node)), None)
        return first.op if first and self._alike(first) else None

    def _is_dropped(self, write: int) -> bool:
        """Whether a rule has found that a write does nothing."""
        egraph = self._egraph
        return egraph.kind[egraph.find(write)].role is Role.WAIT

    def _entries(self, side: Side) -> list[_Entry]:
        egraph = self._egraph
        holders = {op: g for g in side.graphs for op in g.flow.effects if op in side.serials}
        entries = []
        for op, serial in side.serials.items():
            node, graph = side.nodes[op], holders.get(op)
            kind, children = egraph.kind[node], list(egraph.children[node])
            assert kind.head
            token = children.pop(1 + kind.head.signature.operands)
            if egraph.kind[token].role is Role.JOIN:
                children += (each for each in egraph.children[token][1:] if each != serial)
            events = graph.events if graph and graph.flow.is_ordered(op) else None
            unfetched = events and events.flow.unfetched.get(events.node_of[op])
            # A region starts from the op's token, so its ends can meet only after the pairing.
            children = children[: 1 + kind.head.signature.operands] if op.regions else children
            outline = side.scope(("outline", kind, unfetched), *children)
            effect = graph.flow.effects[op] if graph else None
            is_shared = op.name == "tf_executor.Merge" or bool(
                effect and not (effect.writes or effect.unique)
            )
            entries.append(
                _Entry(op, node, serial, outline, events, bool(effect and effect.writes), is_shared)
            )
        return entries

    def _alike(self, entry: _Entry) -> list[_Entry]:
        outlines = self._egraph.members(entry.outline)
        alike = (c for outline in outlines for c in self._candidates.get(outline, ()))
        free = (c for c in alike if entry.is_shared or c.op not in self._taken)
        return [c for c in free if entry.op.name in REGION_FORMS or may_be_same(entry.op, c.op)]

    def _best(self, entry: _Entry) -> _Entry | None:
        """Of the ops that look the same and follow the same writes, the earliest."""
        free, preference = self._alike(entry), partial(self._preference, entry)
        if not free or entry.events is None:
            return min(free, key=preference, default=None)
        events, earlier = entry.events, []
        for op in events.members(events.possibly[entry.op]):
            effect = events.flow.effects[op]
            if effect.writes and effect.conflicts(events.flow.effects[entry.op]):
                if op in self.partners:
                    earlier.append(self.partners[op])
                elif not self._is_dropped(self._a.nodes[op]):
                    return None
        return min((c for c in free if _follows(c, earlier)), key=preference, default=None)

    def _preference(self, entry: _Entry, candidate: _Entry) -> tuple[int, bool, bool, bool, int]:
        events, writes = candidate.events, 0
        if events:
            own, effects = events.flow.effects[candidate.op], events.flow.effects
            before = (effects[op] for op in events.members(events.possibly[candidate.op]))
            writes = sum(bool(effect.writes) and effect.conflicts(own) for effect in before)
        return (
            writes,
            not entry.op.loc or candidate.op.loc != entry.op.loc,
            self._uses.get(candidate.op) != self._uses.get(entry.op),
            candidate.op in self._taken,
            candidate.serial,
        )


def _uses_of_containers(side: Side) -> dict[Op, set[str]]:
    """Without locations, only what is done with a TensorArray tells it from another."""
    uses: dict[Op, set[str]] = {op: set() for op in side.serials if is_container(op)}
    for op in side.nodes if uses else ():
        if not op.regions and (effect := side.effects.of(op)):
            for container in uses.keys() & (effect.reads | effect.writes):
                uses[container].add(op.name)
    return uses


def _follows(candidate: _Entry, earlier: list[Op]) -> bool:
    events = candidate.events
    if events is None:
        return not earlier
    return all(events.possibly[candidate.op] & events.bit.get(op, 0) for op in earlier)


def may_be_same(a: Op, b: Op) -> bool:
    """Callers feed placeholders, and find variables, by the names in their locations."""
    is_named = a.name.startswith(("tf.Placeholder", "tf.Var"))
    is_named |= bool(a.attrs.value("use_node_name_sharing"))
    if is_named and not shared_name(a) and a.loc and b.loc and a.loc != b.loc:
        return False
    return all(meet_types(x.type, y.type) for x, y in zip(a.results, b.results))
