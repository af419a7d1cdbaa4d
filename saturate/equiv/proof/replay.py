"""Checks a proof again, with no help from egglog or from the e-graph's own classes.

It takes the nodes as plain terms, and makes each recorded union only after finding the rule's two
sides among the terms that are equal by then. Unions by congruence must follow by themselves.
"""

from __future__ import annotations

from collections.abc import Iterable

from saturate.egraph.answers import Firing
from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import Kind, Role


def replays(egraph: EGraph, goals: Iterable[tuple[int, int]]) -> bool:
    closure = _Closure(egraph)
    for a, b, cause in egraph.unions:
        if isinstance(cause, Firing) and not closure.matches(cause):
            return False
        if cause is not None:
            closure.unite(a, b)
    return all(closure.label[a] == closure.label[b] for a, b in goals)


class _Closure:
    """Congruence closure by relabelling the smaller class."""

    def __init__(self, egraph: EGraph) -> None:
        self._kinds, self._children, self._table = egraph.kind, egraph.children, egraph.kinds
        nodes = range(len(egraph.kind))
        self.label = list(nodes)
        self._members = [[node] for node in nodes]
        self._users: list[list[int]] = [[] for _ in nodes]
        self._terms: dict[object, int] = {}
        for node in nodes:
            for child in self._children[node]:
                self._users[child].append(node)
        for node in nodes:
            self.unite(node, self._file(node))

    def unite(self, a: int, b: int) -> None:
        pending = [(a, b)]
        while pending:
            classes = (self.label[node] for node in pending.pop())
            small, large = sorted(classes, key=lambda each: len(self._members[each]))
            if small != large:
                moved, self._members[small] = self._members[small], []
                self._members[large] += moved
                for node in moved:
                    self.label[node] = large
                pending += ((user, self._file(user)) for n in moved for user in self._users[n])

    def matches(self, firing: Firing) -> bool:
        answer, slots, _ = firing
        query, scope = answer.query, self._children[slots[0]][0]
        expected = [(a.slot, kind, a.children) for a, kind in zip(query.atoms, answer.kinds)]
        for slot, of, index in answer.projections():
            expected.append((slot, self._table.plain(Role.RESULT, index), (of,)))
        steps = () if answer.is_on_executor_op else answer.steps  # their scopes are trusted
        expected += ((n, s.kind, s.children) for n, s in enumerate(steps, query.slots))
        for slot, kind, used in expected:
            own = self._children[slots[slot]][0] if slot < query.slots else scope
            node = self._terms.get(self._key(kind, (own, *(slots[each] for each in used))))
            if node is None or self.label[node] != self.label[slots[slot]]:
                return False
        scopes = (self._children[slots[slot]][0] for pair in answer.unions for slot in pair)
        return answer.is_on_executor_op or all(self.label[s] == self.label[scope] for s in scopes)

    def _file(self, node: int) -> int:
        return self._terms.setdefault(self._key(self._kinds[node], self._children[node]), node)

    def _key(self, kind: Kind, children: tuple[int, ...]) -> object:
        return kind, kind.arranged([self.label[child] for child in children])
