"""The terms of an IfRegion, a CaseRegion and a WhileRegion, one value at a time.

The op's own node, its *holder*, keeps only the predicate and the effects. Each result is a *port*
on it, so one that nothing needs is not extracted, and a rule can add one.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from saturate.analysis.dataflow import EXIT, LOOP_COND, MERGE, SWITCHES
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import CROSS, START, Role
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.core import Block
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head, Signature
from saturate.transforms.control.regions import CASE, IF
from saturate.translate.control.views import Declined, Literal, Loop, Views, Zone
from saturate.translate.scopes import Scope


@dataclass(eq=False)
class Cond:
    predicate: int
    name: str
    """Of its Switches."""
    key: Hashable
    branches: list[Zone] = field(default_factory=list)
    """By way, so the first of an If is its else."""
    holders: list[int] = field(default_factory=list)
    """Several only in a proof, where conds on one predicate share their scopes."""


@dataclass(eq=False)
class RegionLoop(Loop):
    holder: int = 0
    condition: int = 0
    following: dict[int, int] = field(default_factory=dict)
    """For each variable, its next value. The input's have no edge to it, or there were a cycle."""
    switched: dict[tuple[Zone, int], int] = field(default_factory=dict)
    """What a value of the test is in the body, and after the loop."""
    exits: dict[int, int] = field(default_factory=dict)


class Regions:
    """A `Form`. In a proof, a result is the view of a Merge or the variable alone."""

    def __init__(self, views: Views, scopes: dict[int, Scope], is_proof: bool) -> None:
        self._views, self._egraph, self._scopes = views, views.egraph, scopes
        self.is_proof = is_proof
        self.conds: dict[Zone, Cond] = {}
        self.loops: dict[int, RegionLoop] = {}
        """By variable, and by holder."""
        self._seen: dict[tuple[int, Zone], int] = {}
        self._made: dict[Hashable, Cond] = {}

    def branch_scope(self, zone: Zone, predicate: int, way: int, ways: int, key: Hashable) -> int:
        kind = self._egraph.kinds.plain(Role.SCOPE, ("region", way, ways, key))
        return self._egraph.add(kind, (zone.scope, predicate), NOTHING)

    def open_cond(self, zone: Zone, predicate: int, is_if: bool, blocks: Sequence[Block]) -> Cond:
        """`blocks` are by way."""
        key = None if self.is_proof else blocks[0]
        cond = Cond(predicate, SWITCHES[not is_if], key)
        for way, block in enumerate(blocks):
            scope = self.branch_scope(zone, predicate, way, len(blocks), key)
            literals = zone.literals | {Literal(predicate, way, len(blocks))}
            cond.branches.append(self._open(Zone(scope, self, literals, zone.loop, zone), block))
        return [self.conds.setdefault(branch, cond) for branch in cond.branches][-1]

    def open_loop(
        self, zone: Zone, key: Hashable, scopes: Sequence[int], blocks: Sequence[Block]
    ) -> RegionLoop:
        """`scopes` are for its test, its body and what comes after."""
        loop = RegionLoop(zone, key)
        zones = (Zone(scope, self, zone.literals, loop, zone) for scope in scopes)
        loop.test, loop.body, loop.after = map(self._open, zones, [*blocks, Block()])
        return loop

    def set_condition(self, loop: RegionLoop, predicate: int) -> None:
        loop.condition = predicate
        for way, zone in enumerate((loop.after, loop.body)):
            zone.literals = loop.test.literals | {Literal(predicate, way)}
        if self._views.is_wanted:
            self._views.add(LOOP_COND, loop.test.scope, [predicate], [predicate])

    def declare(self, loop: RegionLoop, first: int, fact: Fact, key: Hashable, *more: int) -> int:
        egraph = self._egraph
        kind = egraph.kinds.plain(Role.VARIABLE, (key, fact.type.dtype))
        children = loop.outside.scope, first, *more
        variable = egraph.add(kind, children, egraph.infos.value(fact))
        self.loops[variable] = loop
        return variable

    def carried(self, variable: int, zone: Zone) -> int:
        """A variable's value in its loop's test or body."""
        kind = self._egraph.kinds.plain(Role.CARRIED)
        return self._egraph.add(kind, (zone.scope, variable), self._views.info(variable))

    def close(self, loop: RegionLoop, variable: int, first: int, following: int) -> int:
        """The variable's last value."""
        views, loop.following[variable] = self._views, following
        if self.is_proof:
            port = self._port(loop.outside, [variable, loop.test.scope], views.fact(variable))
        else:
            port = self._port(loop.outside, [loop.holder, variable], views.fact(variable))
        if views.is_wanted:
            merged = self.carried(variable, loop.test)
            views.add_variable(loop, first, following, merged)
            self._add_switch(loop, merged, self.carried(variable, loop.body), port)
        return port

    def share_constant(self, node: int) -> None:
        """One in a region may as well be made outside, where other regions can use it."""
        egraph = self._egraph
        zone = outermost = self._views.zones.get(egraph.children[node][0])
        while outermost and outermost.parent:
            outermost = outermost.parent
        if zone and outermost and outermost is not zone:
            outer = egraph.add(
                egraph.kind[node], (outermost.scope,), egraph.info[node], egraph.origin[node]
            )
            self._views.equal.append((node, self.seen_in(outer, zone)))

    def is_visible(self, source: Zone, zone: Zone) -> bool:
        find = self._egraph.find
        while zone.parent and zone in self.conds and find(zone.scope) != find(source.scope):
            zone = zone.parent
        if find(zone.scope) == find(source.scope):
            return True
        return bool(zone.form and zone.form is not self and zone.form.is_visible(source, zone))

    def seen_in(self, node: int, zone: Zone) -> int:
        egraph, hops = self._egraph, []
        own = egraph.scope(node)
        while zone.parent and egraph.find(zone.scope) != own and (node, zone) not in self._seen:
            hops.append(zone)
            zone = zone.parent
        seen = self._seen.get((node, zone), node)
        if egraph.scope(seen) != egraph.find(zone.scope):
            seen = egraph.add(CROSS, (zone.scope, seen), self._views.info(seen))
        for hop in reversed(hops):
            seen = self._seen[node, hop] = self._hop(seen, hop)
        return seen

    def without(self, zone: Zone, literal: Literal) -> Zone:
        if zone.loop and zone in (zone.loop.body, zone.loop.after):
            outer: Zone | None = zone.loop.test
        else:
            outer = zone.parent if zone in self.conds else None
        if outer is None or literal in outer.literals:
            raise Declined
        return outer

    def ways(self, zone: Zone, literal: Literal) -> Sequence[Zone]:
        return self.conds[zone].branches if zone in self.conds else ()

    def switch(self, data: int, predicate: int, way: int, outer: Zone, zone: Zone) -> int:
        loop = zone.loop
        if zone in self.conds or not isinstance(loop, RegionLoop):
            return self.seen_in(data, zone)
        members = list(self._views.members(data))
        for node in members:
            if self._egraph.kind[node] is CROSS and (zone, node) not in loop.switched:
                source = self.seen_in(self._egraph.children[node][1], loop.outside)
                self._add_switch(loop, node, self.seen_in(source, loop.body), source)
        return _first([loop.switched.get((zone, node)) for node in members])

    def negate(self, zone: Zone, literal: Literal, predicate: int) -> list[tuple[int, int]]:
        egraph, cond, pairs = self._egraph, self.conds.get(zone), []
        if not (cond and zone.parent):
            raise Declined
        for holder in cond.holders:
            scope, _, *token, one, other = egraph.children[holder]
            children, info = (scope, predicate, *token, other, one), self._views.info(holder)
            pairs.append((holder, egraph.add(egraph.kind[holder], children, info)))
            egraph.position[pairs[-1][1]] = egraph.position[holder]
            egraph.origin[pairs[-1][1]] = egraph.origin[holder]
        for way, branch in enumerate(cond.branches) if self.is_proof else ():
            pairs.append(
                (branch.scope, self.branch_scope(zone.parent, predicate, 1 - way, 2, None))
            )
        return pairs

    def new_cond(self, zone: Zone, predicate: int, ways: int, is_if: bool) -> Sequence[Zone]:
        egraph = self._egraph
        if self._views.fact(predicate).type.shape != ():
            raise Declined
        key = "made", egraph.find(zone.scope), egraph.find(predicate), ways
        if key not in self._made:
            cond = self._made[key] = self.open_cond(
                zone, predicate, is_if, [Block() for _ in range(ways)]
            )
            ends = []
            for branch in cond.branches[:: -1 if is_if else 1]:
                start = egraph.add(START, (branch.scope,), NOTHING)
                kind = egraph.kinds.plain(Role.END)
                ends.append(egraph.add(kind, (branch.scope, start, start), NOTHING))
            attrs = Attrs({"is_stateless": Attr.of(True)}, ["is_stateless"])
            kind = egraph.kinds.op(
                Head(Signature(IF if is_if else CASE, 1, 0, "", ways), attrs, ())
            )
            children = zone.scope, predicate, *ends
            cond.holders.append(egraph.add(kind, children, egraph.infos.packed(())))
        return self._made[key].branches

    def merge(self, values: Sequence[int], branches: Sequence[Zone], zone: Zone, fact: Fact) -> int:
        cond = self.conds[branches[0]]
        if self.is_proof:
            port = self._port(zone, values, fact, "pair" if len(values) == 2 else "list")
        else:
            port = self._port(zone, [cond.holders[0], *values], fact)
        if self._views.is_wanted:
            self._views.add(MERGE, zone.scope, values, [port])
        return port

    def enter(self, value: int, loop: Loop, zone: Zone) -> int:
        return self.seen_in(value, zone)

    def variable(self, first: int, following: int, loop: Loop, fact: Fact) -> int:
        assert isinstance(loop, RegionLoop)
        variable = self.declare(loop, first, fact, None, following)
        self.close(loop, variable, first, following)
        return self.carried(variable, loop.test)

    def exit(self, value: int, loop: Loop) -> int:
        assert isinstance(loop, RegionLoop)
        return _first([loop.exits.get(node) for node in self._views.members(value)])

    def _open(self, zone: Zone, block: Block) -> Zone:
        self._scopes.setdefault(zone.scope, Scope(block, is_open=True))
        return self._views.zones.setdefault(zone.scope, zone)

    def _port(self, zone: Zone, children: Sequence[int], fact: Fact, order: str = "list") -> int:
        egraph = self._egraph
        kind = egraph.kinds.plain(Role.PORT, order, order)  # type: ignore[arg-type]
        return egraph.add(
            kind, (zone.scope, *children), egraph.infos.value(fact), self._views.origin
        )

    def _hop(self, node: int, zone: Zone) -> int:
        """From the zone around a region into it."""
        egraph, views, cond = self._egraph, self._views, self.conds.get(zone)
        zones = cond.branches if cond and views.is_wanted else [zone]
        crossed = [egraph.add(CROSS, (each.scope, node), views.info(node)) for each in zones]
        if not views.is_wanted or views.fact(node).type.is_ref:
            return crossed[zones.index(zone)]
        if cond:
            count = {"num_outs": Attr.of(len(zones))}
            attrs = NO_ATTRS if cond.name == SWITCHES[0] else Attrs(count)
            scope = egraph.children[node][0]
            for predicate in self._spellings(cond.predicate):
                views.add(cond.name, scope, [node, predicate], crossed, cond.key, attrs)
        elif zone.loop:
            views.add_enter(zone.loop, node, crossed[0])
        return crossed[zones.index(zone)]

    def _spellings(self, predicate: int) -> list[int]:
        """A predicate, and the same in each branch further out, as a pattern may name it."""
        found, egraph = [predicate], self._egraph
        while egraph.kind[found[-1]] is CROSS and self._views.zone_of(found[-1]) in self.conds:
            found.append(egraph.children[found[-1]][1])
        return found

    def _add_switch(self, loop: RegionLoop, tested: int, inside: int, result: int) -> None:
        views = self._views
        left = views.placeholder(loop.after, tested, EXIT)
        loop.switched[loop.body, tested], loop.switched[loop.after, tested] = inside, left
        loop.exits[left] = result
        views.add(SWITCHES[0], loop.test.scope, [tested, loop.condition], [left, inside], loop.key)
        views.add(EXIT, loop.after.scope, [left], [result], loop.key)


def _first(nodes: Sequence[int | None]) -> int:
    found = next((node for node in nodes if node is not None), None)
    if found is None:
        raise Declined
    return found
