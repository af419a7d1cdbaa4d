"""Puts each op of a right side in its scope, where the rule names executor ops.

The root's scope is known, so this works from the root down: the operand of a Switch or of an Enter
is wanted further out, and those of a Merge further in.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from saturate.analysis.dataflow import ENTER, EXIT, LOOP_COND, MERGE, NEXT_ITERATION, SWITCHES
from saturate.egraph.answers import Firing
from saturate.egraph.kinds import CROSS, Kind, Role
from saturate.ir.attributes import NO_ATTRS
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head, Signature
from saturate.translate.control.regions import Regions
from saturate.translate.control.views import Declined, Form, Literal, Loop, Views, Zone

_NOT = "tf.LogicalNot"
_PASSING = ("tf.Identity", LOOP_COND, *SWITCHES)


class Refused(Exception):
    """The rule would change when a value is live."""


def place(views: Views, regions: Regions, is_strict: bool, firing: Firing) -> list[tuple[int, int]]:
    """The unions that a firing asks for. Unless `is_strict`, a faulty rule does not fire."""
    placing, pairs, views.origin = _Placing(views, regions, firing), [], firing.origin
    for old, new in firing.answer.unions:
        try:
            with suppress(Declined):
                pairs += placing.replace(old, new)
        except Refused as reason:
            if is_strict and not placing.is_unreachable():
                raise views.egraph.answers.fault(firing.answer.query, str(reason)) from None
    pairs, views.equal = [*pairs, *views.equal], []
    firing.slots.extend(placing.built.get(slot, firing.slots[0]) for slot in placing.steps)
    return pairs


class _Placing:
    """Terms are named by their slots."""

    def __init__(self, views: Views, regions: Regions, firing: Firing) -> None:
        self._views, self._egraph, self._regions = views, views.egraph, regions
        self._answer, self._matched = firing.answer, firing.slots
        self.steps = dict(enumerate(firing.answer.steps, len(firing.slots)))
        self.built: dict[int, int] = {}
        self._placed: dict[tuple[int, Zone], int] = {}
        self._pairs: list[tuple[int, int]] = []

    def replace(self, old: int, new: int) -> list[tuple[int, int]]:
        root = self.built[old] = self._existing(old) or 0
        zone, self._pairs = self._views.zone_of(root), []
        if self._is_own_operand(old, root):
            raise Declined  # moved out of the branch where that holds, it would pile up for ever
        lost = self._canonical(zone.literals) & set(self._tested()) - self._needs(new)
        if lost and not self._is_constant(new):
            raise Refused("its right side is live where a Switch makes its left side dead")
        node = self._put(new, zone)
        return [(root, node), *self._pairs]

    def is_unreachable(self) -> bool:
        """Whether a matched term is in opposite branches of conds on one predicate."""
        zones = map(self._views.zone_of, self._matched)
        literals = (self._canonical(zone.literals) for zone in zones)
        return any(len({each.predicate for each in own}) < len(own) for own in literals)

    def _is_own_operand(self, slot: int, node: int) -> bool:
        name, operands, _ = self._call(slot)
        classes = (self._egraph.find(each) for each in map(self._existing, operands) if each)
        return name.startswith("tf.") and self._egraph.find(node) in classes

    def _existing(self, slot: int) -> int | None:
        """The node of a matched term, or of a result of a matched op."""
        if slot not in self.steps:
            return self._matched[slot]
        kind, children, info, _ = self.steps[slot]
        if kind.role is not Role.RESULT or children[0] in self.steps:
            return None
        op = self._matched[children[0]]
        if op in self._views.nodes:
            assert isinstance(kind.detail, int)
            return self._views.result(op, kind.detail)
        return self._egraph.add(kind, (self._egraph.children[op][0], op), info)

    def _call(self, slot: int) -> tuple[str, Sequence[int], int]:
        """The op, the operands and the position of a new term or a matched result."""
        answer = self._answer
        if slot in self.steps:
            step, way = self.steps[slot], self.steps[slot].kind.detail
            if step.kind.role is not Role.RESULT:
                return step.kind.label, step.children, 0
            slot = step.children[0]
        else:
            found = ((of, way) for own, of, way in answer.projections() if own == slot)
            slot, way = next(found, (slot, 0))
        assert isinstance(way, int)
        if slot in self.steps:
            return self.steps[slot].kind.label, self.steps[slot].children, way
        atom = next((atom for atom in answer.query.atoms if atom.slot == slot), None)
        return (atom.signature.op, atom.operands, way) if atom else ("", (), 0)

    def _fact(self, slot: int) -> Fact:
        info = (
            self.steps[slot].info if slot in self.steps else self._views.info(self._matched[slot])
        )
        assert info.fact
        return info.fact

    def _is_constant(self, slot: int) -> bool:
        return self._call(slot)[0] == "tf.Const" or (
            slot not in self.steps and self._has_value(slot)
        )

    def _has_value(self, slot: int) -> bool:
        fact = self._views.info(self._matched[slot]).fact
        return bool(fact and fact.constant)

    def _tested(self) -> Iterable[Literal]:
        """Each way of the pattern's own Switches, but for those of loops."""
        for atom in self._answer.query.atoms:
            if atom.signature.op in SWITCHES:
                predicate, ways = atom.operands[1], atom.signature.results
                if all(
                    self._name(n) != LOOP_COND
                    for n in self._views.members(self._matched[predicate])
                ):
                    yield from (self._literal(predicate, way, ways) for way in range(ways))

    def _needs(self, slot: int) -> set[Literal]:
        """What must hold for a term to be live."""
        if (node := self._existing(slot)) is not None:
            return self._canonical(self._views.zone_of(node).literals)
        name, operands, way = self._call(slot)
        each = [self._needs(operand) for operand in operands] or [set()]
        if name in (MERGE, EXIT):
            return set.intersection(*each) if name == MERGE else set()
        own = [self._literal(operands[1], way, self._ways(slot))] if name in SWITCHES else []
        return set(own).union(*each)

    def _ways(self, result: int) -> int:
        return len(self.steps[self.steps[result].children[0]].info.results)

    def _literal(self, predicate: int, way: int, ways: int) -> Literal:
        while (node := self._existing(predicate)) is None:
            name, operands, _ = self._call(predicate)
            if name not in (_NOT, *_PASSING):
                return Literal(("new", predicate), way, ways)
            predicate, way = operands[0], way ^ (name == _NOT)
        return self._plain(Literal(node, way, ways))

    def _canonical(self, literals: Iterable[Literal]) -> set[Literal]:
        return set(map(self._plain, literals))

    def _plain(self, literal: Literal) -> Literal:
        """On the oldest value that the predicate copies or negates."""
        node, way, ways = literal
        if not isinstance(node, int):
            return literal
        egraph, seen = self._egraph, {self._egraph.find(node): way}
        for eclass in (pending := list(seen)):
            for member in egraph.members(eclass):
                name = self._name(member)
                if egraph.kind[member] is CROSS or name in (_NOT, *_PASSING):
                    op = (
                        egraph.children[member][1]
                        if egraph.kind[member].role is Role.RESULT
                        else member
                    )
                    source = egraph.find(egraph.children[op][1])
                    if source not in seen and self._is_in_same_loop(source, member):
                        seen[source] = seen[eclass] ^ (name == _NOT)
                        pending.append(source)
        return Literal(min(seen), seen[min(seen)], ways)

    def _name(self, node: int) -> str:
        """Of the pure op that gives a value."""
        egraph = self._egraph
        kind = egraph.kind[
            egraph.children[node][1] if egraph.kind[node].role is Role.RESULT else node
        ]
        return kind.label if kind.signature and not kind.signature.effect else ""

    def _is_in_same_loop(self, a: int, b: int) -> bool:
        return self._loop_key(self._views.zone_of(a).loop) == self._loop_key(
            self._views.zone_of(b).loop
        )

    def _loop_key(self, loop: Loop | None) -> int | None:
        return self._egraph.find(loop.test.scope) if loop else None

    def _form(self, zone: Zone) -> Form:
        return zone.form or self._regions

    def _put(self, slot: int, zone: Zone) -> int:
        if (slot, zone) not in self._placed:
            self._placed[slot, zone] = self._build(slot, zone)
        node = self.built[slot] = self._placed[slot, zone]
        return node

    def _build(self, slot: int, zone: Zone) -> int:
        if (node := self._existing(slot)) is not None:
            return self._seen_in(node, zone)
        name, operands, way = self._call(slot)
        builders: dict[str, Callable[[int, Sequence[int], int, Zone], int]] = {
            **dict.fromkeys(SWITCHES, self._switch),
            MERGE: self._merge,
            ENTER: self._enter,
            EXIT: self._exit,
            LOOP_COND: lambda *_: self._put(operands[0], zone),
        }
        if name in builders:
            return builders[name](slot, operands, way, zone)
        if name.startswith("tf_executor."):
            raise Refused(f"it makes a {name} that no loop's Merge takes")
        if not zone.holds_ops:
            raise Declined
        kind, children, info, _ = self.steps[slot]
        return self._egraph.add(kind, (zone.scope, *[self._put(c, zone) for c in children]), info)

    def _seen_in(self, node: int, zone: Zone) -> int:
        egraph, own, fact = self._egraph, self._views.zone_of(node), self._views.info(node).fact
        if egraph.find(own.scope) == egraph.find(zone.scope):
            return node
        is_live = self._canonical(own.literals) <= self._canonical(zone.literals)
        is_live &= self._loop_key(own.loop) == self._loop_key(zone.loop)
        if is_live and fact and self._form(zone).is_visible(own, zone):
            return self._form(zone).seen_in(node, zone)
        if fact and fact.constant and zone.holds_ops:
            head = Head(Signature("tf.Const", 0, 1), NO_ATTRS, (fact.type.dtype,))
            kind: Kind = egraph.kinds.op(head, fact.constant)
            return egraph.add(kind, (zone.scope,), egraph.infos.value(fact))
        raise (
            Declined
            if is_live or self._views.info(node).fact is None or (fact and fact.constant)
            else Refused("it equates values whose liveness differs")
        )

    def _switch(self, slot: int, operands: Sequence[int], way: int, zone: Zone) -> int:
        form, wanted = self._form(zone), self._literal(operands[1], way, self._ways(slot))
        own = [each for each in zone.literals if self._plain(each) == wanted]
        if not own and not self._is_new_predicate(wanted, zone):
            raise Refused("it makes a Switch whose result is dead where its left side is live")
        if len(own) > 1 or wanted in self._needs(operands[0]):
            return self._put(operands[0], zone)
        literal = own[0] if own else next(iter(zone.literals - (zone.parent or zone).literals))
        outer = form.without(zone, literal)
        data, predicate = (self._put(operand, outer) for operand in operands)
        if literal.way != way:
            self._pairs += form.negate(zone, literal, predicate)
        return form.switch(data, predicate, way, outer, zone)

    def _is_new_predicate(self, wanted: Literal, zone: Zone) -> bool:
        """Whether the zone is a branch of a cond that this right side has made for it."""
        if not (isinstance(wanted.predicate, tuple) and zone.parent):
            return False
        node = self._placed.get((wanted.predicate[1], zone.parent))
        return node is not None and self._plain(wanted._replace(predicate=node)) in self._canonical(
            zone.literals
        )

    def _merge(self, slot: int, operands: Sequence[int], way: int, zone: Zone) -> int:
        if way:
            raise Declined
        inner = {self._call(operand)[0]: self._call(operand)[1] for operand in operands}
        existing = filter(None, map(self._existing, operands))
        roles = {self._egraph.kind[n].role for e in existing for n in self._views.members(e)}
        if Role.BETWEEN in roles and inner.keys() != {ENTER, NEXT_ITERATION}:
            raise Declined  # it is a loop's, and the rule does not say so
        if NEXT_ITERATION in inner:
            return self._variable(slot, inner, zone)
        known = self._canonical(zone.literals)
        extras = [self._needs(operand) - known for operand in operands]
        literals = [literal for extra in extras if len(extra) == 1 for literal in extra]
        ways = (
            {literals[0]._replace(way=way) for way in range(literals[0].ways)} if literals else {}
        )
        if len(operands) != len(ways) or set(literals) != ways:
            raise Refused("it makes a Merge whose operands are not the branches of one cond")
        branches = self._branches(operands, literals[0], zone)
        by_literal = dict(zip(literals, operands))
        values = []
        for branch in branches:
            (literal,) = (each for each in by_literal if self._holds(each, branch))
            values.append(self._put(by_literal[literal], branch))
        return self._form(branches[0]).merge(values, branches, zone, self._fact(slot))

    def _holds(self, literal: Literal, zone: Zone) -> bool:
        return literal in self._canonical(zone.literals) or self._is_new_predicate(literal, zone)

    def _branches(self, operands: Sequence[int], literal: Literal, zone: Zone) -> Sequence[Zone]:
        """Those of a cond that the pattern has matched, or else of a new one."""
        known = self._canonical(zone.literals)
        for each in map(self._views.zone_of, self._matched):
            if (
                each.form
                and each.parent in (None, zone)
                and self._canonical(each.literals) >= known
            ):
                own = [c for c in each.literals if self._plain(c) not in known]
                if [self._plain(c).predicate for c in own] == [literal.predicate]:
                    return each.form.ways(each, own[0]) or _decline()
        for slot in self.steps:
            name, used, way = self._call(slot)
            is_result = name in SWITCHES and self.steps[slot].kind.role is Role.RESULT
            if (
                is_result
                and self._existing(slot) is None
                and self._literal(used[1], way, literal.ways) == literal
            ):
                predicate = self._put(used[1], zone)
                return self._regions.new_cond(zone, predicate, literal.ways, name == SWITCHES[0])
        raise Declined

    def _variable(self, slot: int, inner: dict[str, Sequence[int]], zone: Zone) -> int:
        loop = zone.loop
        if loop is None or inner.keys() != {ENTER, NEXT_ITERATION}:
            raise Refused("it makes a loop variable outside a loop, or without an Enter")
        first = self._put(inner[ENTER][0], loop.outside)
        following = self._put(inner[NEXT_ITERATION][0], loop.body)
        merged = self._form(loop.test).variable(first, following, loop, self._fact(slot))
        return self._seen_in(merged, zone)

    def _enter(self, slot: int, operands: Sequence[int], way: int, zone: Zone) -> int:
        if zone.loop is None:
            raise Refused("it makes an Enter where its left side is in no loop")
        if zone.form is None:
            raise Declined
        return zone.form.enter(self._put(operands[0], zone.loop.outside), zone.loop, zone)

    def _exit(self, slot: int, operands: Sequence[int], way: int, zone: Zone) -> int:
        for loop in (self._views.zone_of(node).loop for node in self._matched):
            if loop and self._loop_key(loop.outside.loop) == self._loop_key(zone.loop):
                left = self._put(operands[0], loop.after)
                return self._seen_in(self._form(loop.test).exit(left, loop), zone)
        raise Refused("it makes an Exit from no loop that it matches")


def _decline() -> Sequence[Zone]:
    raise Declined
