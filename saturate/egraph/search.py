"""Follows a pattern through the snapshot, and says where each attempt ends.

It changes nothing. It serves `why-not`, `avoid`, and patterns too wide for egglog's tables.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from saturate.egraph.kinds import A_RESULT, CROSS, Kind
from saturate.egraph.snapshot import Snapshot
from saturate.rewrite.query import Atom, IsConstant, Projection, Query, Signature

Goal = Atom | Projection | IsConstant


class Attempt(NamedTuple):
    """A match, whole or as far as it went."""

    query: Query
    root: int
    """The node of its first goal."""
    classes: Mapping[int, int]
    """By slot."""
    nodes: Mapping[Goal, int]
    stuck: Goal | None

    @property
    def slots(self) -> list[int]:
        return [self.classes[slot] for slot in range(self.query.slots)]


def children_of(goal: Goal) -> tuple[int, ...]:
    """The slots of its node's children after the scope."""
    if isinstance(goal, IsConstant):
        return ()
    return goal.children if isinstance(goal, Atom) else (goal.of,)


class Search:
    def __init__(self, snapshot: Snapshot, crosses: bool = False) -> None:
        """With `crosses`, an operand is also looked for in the scope that it comes from."""
        self._snapshot, self._crosses = snapshot, crosses
        self._members = cache(self._by_signature)
        self._users: dict[tuple[Signature, int], dict[int, list[int]]] = {}

    @cached_property
    def nodes(self) -> dict[Signature, list[int]]:
        found: dict[Signature, list[int]] = defaultdict(list)
        for node, kind in enumerate(self._snapshot.kind):
            if kind.signature and node not in self._snapshot.duplicates:
                found[kind.signature].append(node)
        return found

    def matches(self, query: Query, attempts_per_root: int | None = None) -> Iterator[Attempt]:
        return (each for each in self.attempts(query, attempts_per_root) if not each.stuck)

    def attempts(self, query: Query, per_root: int | None = None) -> Iterator[Attempt]:
        """At least one for each node that the first goal could match."""
        goals = _ordered(query)
        for root in self.candidates(goals[0], {}):
            yield from islice(self._attempts_at(query, goals, root), per_root)

    def kinds(self, match: Attempt) -> list[Kind]:
        """Those that a question names."""
        results = (each for each in match.query.projections if each.index is None)
        goals: list[Goal] = [*match.query.atoms, *results]
        return [self._snapshot.kind[match.nodes[goal]] for goal in goals]

    def candidates(self, goal: Goal, classes: Mapping[int, int]) -> Sequence[int]:
        """The nodes that fit a goal, and agree with the first of its slots that is bound."""
        snapshot = self._snapshot
        if isinstance(goal, IsConstant):
            among = [classes[goal.slot]] if goal.slot in classes else sorted(set(snapshot.roots()))
            return [each for each in among if (fact := snapshot.info[each].fact) and fact.constant]
        signature = goal.signature if isinstance(goal, Atom) else A_RESULT
        bound = [(n, slot) for n, slot in enumerate(children_of(goal), 1) if slot in classes]
        if goal.slot in classes:
            found = self._members(classes[goal.slot]).get(signature, [])
        elif bound:
            found = self._using(signature, bound[0][0]).get(classes[bound[0][1]], [])
        else:
            found = self.nodes[signature]
        position = goal.index if isinstance(goal, Projection) else None
        return [
            node
            for node in found
            if snapshot.kind[node].signature == signature
            if position is None or snapshot.kind[node].detail == position
        ]

    def _attempts_at(self, query: Query, goals: Sequence[Goal], root: int) -> Iterator[Attempt]:
        """Depth first. A frame holds a goal's remaining nodes, and the number of slots before."""
        classes: dict[int, int] = {}
        nodes: list[int] = []
        frames, has_fitted = [(iter([root]), 0)], False
        while frames:
            (remaining, known), goal = frames[-1], goals[len(frames) - 1]
            del nodes[len(frames) - 1 :]
            for node in remaining:
                _forget(classes, known)
                if self._bind(query, goal, node, classes):
                    nodes.append(node)
                    break
            else:
                _forget(classes, known)
                frames.pop()
                if not has_fitted:
                    yield Attempt(query, root, dict(classes), dict(zip(goals, nodes)), goal)
                has_fitted = True
                continue
            has_fitted = len(nodes) == len(goals)
            if has_fitted:
                yield Attempt(query, root, dict(classes), dict(zip(goals, nodes)), None)
            else:
                frames.append((iter(self.candidates(goals[len(nodes)], classes)), len(classes)))

    def _bind(self, query: Query, goal: Goal, node: int, classes: dict[int, int]) -> bool:
        find = self._snapshot.find
        classes.setdefault(goal.slot, find(node))
        children = zip(children_of(goal), map(find, self._snapshot.children[node][1:]))
        if any(classes.setdefault(slot, child) != child for slot, child in children):
            return False
        return not any(a in classes and classes[a] == classes.get(b) for a, b in query.distinct)

    def _by_signature(self, eclass: int) -> dict[Signature | None, list[int]]:
        snapshot, classes, nodes = self._snapshot, [eclass], []
        for each in classes:  # grows as it is read
            for node in snapshot.members(each):
                nodes.append(node)
                if self._crosses and snapshot.kind[node] is CROSS:
                    source = snapshot.find(snapshot.children[node][1])
                    classes += [source] * (source not in classes)
        found: dict[Signature | None, list[int]] = defaultdict(list)
        for node in sorted(set(nodes) - snapshot.duplicates):
            found[snapshot.kind[node].signature].append(node)
        return found

    def _using(self, signature: Signature, child: int) -> dict[int, list[int]]:
        if (signature, child) not in self._users:
            users = self._users[signature, child] = defaultdict(list)
            for node in self.nodes[signature]:
                users[self._snapshot.find(self._snapshot.children[node][child])].append(node)
        return self._users[signature, child]


def _forget(classes: dict[int, int], kept: int) -> None:
    while len(classes) > kept:
        classes.popitem()


def _ordered(query: Query) -> list[Goal]:
    """From the root down, as the pattern reads."""
    about: dict[int, list[Goal]] = defaultdict(list)
    for projection in query.projections:
        about[projection.of].append(projection)
    atoms = [goal for atom in query.atoms for goal in (*about.pop(atom.slot, ()), atom)]
    return [*dict.fromkeys(atoms), *query.constants]
