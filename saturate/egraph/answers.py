"""Applies matches: decides each by its rule, and adds what the rule's right side makes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import Kind, Role
from saturate.egraph.matcher import Row
from saturate.egraph.schema import reports_place
from saturate.errors import SaturateError
from saturate.ir.core import Op
from saturate.rewrite.query import (
    Atom,
    NewOp,
    NewResult,
    Program,
    Query,
    Recipe,
    Rejection,
    Restructure,
    TermInfo,
)
from saturate.rewrite.ruleset import RuleSet


class Firing(NamedTuple):
    """One application of a rule."""

    query: Query
    kinds: Sequence[int]
    """The number of each atom's kind."""
    slots: list[int]
    """The matched classes, then the nodes that the recipe made."""
    recipe: Recipe
    origin: Op | None
    """The op of the input at or near the root."""


class _Step(NamedTuple):
    """A `NewOp`, with all that does not depend on the match worked out."""

    kind: Kind
    children: tuple[int, ...]
    info: TermInfo
    results: Sequence[TermInfo]


class _Plan(NamedTuple):
    recipe: Recipe
    steps: Sequence[_Step | NewResult]


class Rewriter:
    def __init__(self, egraph: EGraph, ruleset: RuleSet, program: Program, is_timed: bool) -> None:
        """With `is_timed` a write is an event that will be emitted, and not only a state."""
        self._egraph, self._ruleset, self._program = egraph, ruleset, program
        self._is_timed = is_timed
        self._plans: dict[Hashable, _Plan | None] = {}
        self._superseded: set[int] = set()
        self.restructures: dict[int, tuple[Restructure, str]] = {}
        """Changes that must wait for the end of the round, by node, each with its rule."""
        self.assumed: set[str] = set()
        self.makers: dict[int, Firing] = {}
        """For each node that a rule added, how."""

    def apply(self, query: Query, row: Row) -> bool | None:
        """Whether the match told the e-graph something new; None if its rule rejects it."""
        egraph = self._egraph
        find, info, ops = egraph.find, egraph.info, egraph.kinds.ops
        start = 1 + len(query.atoms)
        kinds = row[1:start]
        slots = list(map(find, row[start : start + query.slots]))
        key = (row[0], *[id(ops[k].head) for k in kinds], *[id(info[slot]) for slot in slots])
        try:
            plan = self._plans[key]
        except KeyError:
            plan = self._plans[key] = self._plan(query, kinds, slots)
        if plan is None:
            return None
        firing = Firing(query, kinds, slots, plan.recipe, self._origin(query, kinds, slots))
        if plan.recipe.restructure:
            return self._request(firing, plan.recipe.restructure)
        is_new = self._fire(firing, plan, row[-1] if reports_place(query) else None)
        if is_new:
            self.assumed |= plan.recipe.assumed
        return is_new

    def _origin(self, query: Query, kinds: Sequence[int], slots: Sequence[int]) -> Op | None:
        egraph, node = self._egraph, None
        if kinds and query.atoms[0].token is None:
            operands = [slots[slot] for slot in query.atoms[0].operands]
            place = egraph.children[slots[query.atoms[0].slot]][0]
            node = egraph.lookup(egraph.kinds.ops[kinds[0]], (place, *operands))
        return egraph.origin[egraph.first[slots[0]] if node is None else node]

    def _plan(self, query: Query, kinds: Sequence[int], slots: Sequence[int]) -> _Plan | None:
        egraph = self._egraph
        heads = [head for number in kinds if (head := egraph.kinds.ops[number].head)]
        terms = [egraph.info[slot] for slot in slots]
        recipe = self._ruleset.apply(query, heads, terms, self._program)
        if isinstance(recipe, Rejection):
            if recipe.kind == "conflict":
                raise self._fault(query, recipe.reason)
            return None
        steps = [self._step(query, s) if isinstance(s, NewOp) else s for s in recipe.steps]
        return _Plan(recipe, steps)  # type: ignore[arg-type]

    def _step(self, query: Query, new: NewOp) -> _Step:
        infos, signature = self._egraph.infos, new.head.signature
        if signature.op.startswith("tf_executor."):
            raise self._fault(query, f"it makes a {signature.op}, which would change liveness")
        device = str(new.head.attrs.value("device", ""))
        kinds = self._egraph.kinds
        constant = new.results[0].constant if signature.op == "tf.Const" else None
        kind = kinds.op(new.head, constant or kinds.stated_types(signature.op, new.results))
        children = new.operands if new.token is None else (*new.operands, new.token)
        results = [infos.value(fact, device) for fact in new.results]
        if signature.packed:
            return _Step(kind, children, infos.packed(new.results, device), results)
        return _Step(kind, children, results[0], ())

    def _fault(self, query: Query, reason: str) -> SaturateError:
        rule = self._ruleset.rules[query.rule]
        return SaturateError(f"{rule.path}:{rule.line}: rule {rule.name} is refused: {reason}")

    def _request(self, firing: Firing, change: Restructure) -> bool:
        egraph = self._egraph
        kind = egraph.kinds.ops[firing.kinds[0]]
        nodes = [n for n in egraph.members(firing.slots[0]) if egraph.kind[n] is kind]
        is_new = any(node not in self.restructures for node in nodes)
        for node in nodes:
            self.restructures.setdefault(node, (change, firing.query.rule))
        return is_new

    def _fire(self, firing: Firing, plan: _Plan, place: int | None) -> bool:
        egraph, slots = self._egraph, firing.slots
        before = len(egraph.kind)
        root = egraph.first[slots[0]]
        effects: list[int] = []
        if place is None:
            place = egraph.children[root][0]
        else:
            self._check_places(firing, plan, place)
            atoms = zip(firing.query.atoms, firing.kinds)
            found = [self._node(a, kind, slots, place) for a, kind in atoms if a.token is not None]
            effects = [node for node in found if node is not None]
            if len(effects) < len(found) or not self._may_replace(effects, plan):
                return False
            if self._absorbs_stale_read(firing):
                return False
        origin, position = firing.origin, egraph.position[root]
        for step in plan.steps:
            if isinstance(step, NewResult):
                fact = egraph.info[egraph.find(slots[step.of])].results[step.index]
                slots.append(self._result(slots[step.of], step.index, egraph.infos.value(fact)))
                continue
            children = (place, *[slots[slot] for slot in step.children])
            if step.kind.head and step.kind.head.signature.effect:
                node = self._add_effect(step, children, effects[0])
            else:
                node = egraph.add(step.kind, children, step.info, origin, position)
            slots.append(node)
            for index, info in enumerate(step.results):
                slots.append(self._result(node, index, info))
        is_new = len(egraph.kind) > before
        if is_new:
            self.makers.update(dict.fromkeys(range(before, len(egraph.kind)), firing))
        for old, new in plan.recipe.unions:
            is_new |= egraph.union(slots[old], slots[new], firing)
        for slot, mark in plan.recipe.marks:
            is_new |= egraph.refine(slots[slot], TermInfo(None, marks=frozenset([mark])))
        return is_new

    def _result(self, op: int, index: int, info: TermInfo) -> int:
        egraph = self._egraph
        kind, children = egraph.kinds.plain(Role.RESULT, index), (egraph.children[op][0], op)
        return egraph.add(kind, children, info, egraph.origin[op], egraph.position[op])

    def _node(self, atom: Atom, kind: int, slots: Sequence[int], place: int) -> int | None:
        """The matched op with an effect; None if it has regions."""
        egraph = self._egraph
        children = place, *(slots[slot] for slot in (*atom.operands, atom.token or 0))
        node = egraph.lookup(egraph.kinds.ops[kind], children)
        if node is None:  # a union may have touched its children since the last rebuild
            egraph.rebuild()
            node = egraph.lookup(egraph.kinds.ops[kind], children)
        return node

    def _may_replace(self, effects: Sequence[int], plan: _Plan) -> bool:
        egraph = self._egraph
        if not self._superseded.isdisjoint(effects):
            return False
        # In a graph, later writes wait for a read by name, and would not wait for its replacement.
        token = egraph.children[effects[0]][-1] if effects else None
        is_in_graph = token is not None and egraph.kind[token].role is Role.WAIT
        heads = (step.kind.head for step in plan.steps if isinstance(step, _Step))
        return not (is_in_graph and any(h and h.signature.effect == "read" for h in heads))

    def _absorbs_stale_read(self, firing: Firing) -> bool:
        """`v = read(v) + x` is `v += x` only if no write comes between the two."""
        atoms, slots, recipe = firing.query.atoms, firing.slots, firing.recipe
        if not atoms or atoms[0].signature.effect != "write":
            return False
        kept = {slot for s in recipe.steps if isinstance(s, NewOp) for slot in s.operands}
        kept.update(new for _, new in recipe.unions)

        def state(atom: Atom) -> list[int]:
            return [self._egraph.find(slots[s]) for s in (*atom.operands[:1], atom.token or 0)]

        current = [state(atom) for atom in atoms if atom.signature.effect == "write"]
        reads = (a for a in atoms if a.signature.effect == "read" and a.slot not in kept)
        return any(state(read) not in current for read in reads)

    def _add_effect(self, step: _Step, children: tuple[int, ...], matched: int) -> int:
        """It takes the position of the matched effect."""
        egraph, kind = self._egraph, step.kind
        position = egraph.position[matched]
        if kind.head and kind.head.signature.effect == "write":
            kind = egraph.kinds.op(kind.head, position) if self._is_timed else kind
            # A chain of n dropped writes would otherwise be shortened in all n² ways.
            if egraph.find(children[-1]) != egraph.find(egraph.children[matched][-1]):
                self._superseded.add(matched)
        return egraph.add(kind, children, step.info, egraph.origin[matched], position)

    def _check_places(self, firing: Firing, plan: _Plan, place: int) -> None:
        """An executor op's results, and a Merge's operands, are not live when the op is."""
        egraph, query = self._egraph, firing.query
        if all(not atom.signature.op.startswith("tf_executor.") for atom in query.atoms):
            return
        used = [slot for pair in plan.recipe.unions for slot in pair]
        used += (slot for step in plan.steps if isinstance(step, _Step) for slot in step.children)
        matched = (firing.slots[slot] for slot in used if slot < query.slots)
        has_results = any(isinstance(step, NewResult) for step in plan.steps)
        if has_results or any(egraph.place(each) != egraph.find(place) for each in matched):
            raise self._fault(query, "it equates values whose liveness differs")
