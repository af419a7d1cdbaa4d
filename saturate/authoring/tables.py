"""An e-graph as relations, and a join that also says where each attempt at a query got stuck."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from saturate.ir.core import Op
from saturate.rewrite.query import Atom, Head, IsConstant, Projection, Query, Signature, TermInfo

Goal = Atom | Projection | IsConstant


class Row(NamedTuple):
    columns: tuple[int, ...]
    """Its class; then an op's operands and token, or the op of a result."""
    head: Head | None = None
    origin: Op | None = None


class Attempt(NamedTuple):
    """A match, whole or as far as it went."""

    root: Row
    classes: Mapping[int, int]
    """By slot."""
    rows: Mapping[Goal, Row]
    stuck: Goal | None = None

    def extended(self, query: Query, goal: Goal, row: Row) -> Attempt | None:
        classes = dict(self.classes)
        if any(classes.setdefault(slot, c) != c for slot, c in zip(slots_of(goal), row.columns)):
            return None
        if any(a in classes and classes[a] == classes.get(b) for a, b in query.distinct):
            return None
        return Attempt(self.root, classes, {**self.rows, goal: row})

    def heads(self, query: Query) -> tuple[Head, ...]:
        return tuple(head for atom in query.atoms if (head := self.rows[atom].head))

    def slots(self, query: Query) -> tuple[int, ...]:
        return tuple(self.classes[slot] for slot in range(query.slots))


def slots_of(goal: Goal) -> tuple[int, ...]:
    """One for each column of its relation."""
    match goal:
        case Atom(_, slot, operands, token):
            return (slot, *operands) if token is None else (slot, *operands, token)
        case Projection(slot, of):
            return slot, of
    return (goal.slot,)


def _relation(goal: Goal) -> Hashable:
    match goal:
        case Atom(signature):
            return signature
        case Projection(_, _, index):
            return index
    return IsConstant


class Tables:
    """One relation for each signature, one for each result position, and one of the constants."""

    def __init__(self) -> None:
        self.infos: dict[int, TermInfo] = {}
        self.signatures: set[Signature] = set()
        self._rows: dict[Hashable, list[Row]] = defaultdict(list)
        self._indexes: dict[tuple[Hashable, int], dict[int, list[Row]]] = {}

    def add_class(self, term: int, info: TermInfo, origin: Op | None = None) -> None:
        self.infos[term] = info
        if info.fact and info.fact.constant:
            self._rows[IsConstant].append(Row((term,), None, origin))

    def add_op(self, head: Head, columns: tuple[int, ...], origin: Op | None = None) -> None:
        self.signatures.add(head.signature)
        self._rows[head.signature].append(Row(columns, head, origin))

    def add_result(self, term: int, of: int, index: int) -> None:
        self._rows[index].append(Row((term, of)))

    def ops(self, signature: Signature) -> Sequence[Row]:
        return self._rows[signature]

    def attempts(self, query: Query) -> Iterator[Attempt]:
        """At least one for each row that the first goal could match."""
        first, *others = _ordered(query)
        for root in self._rows[_relation(first)]:
            pending = [(Attempt(root, {first.slot: root.columns[0]}, {}), first)]
            while pending:
                attempt, goal = pending.pop()
                rows = self.candidates(goal, attempt.classes) if attempt.rows else [root]
                further = [found for row in rows if (found := attempt.extended(query, goal, row))]
                if not further:
                    yield attempt._replace(stuck=goal)
                elif len(attempt.rows) == len(others):
                    yield from further
                else:
                    pending += ((each, others[len(attempt.rows)]) for each in reversed(further))

    def candidates(self, goal: Goal, classes: Mapping[int, int]) -> Sequence[Row]:
        """The rows that agree with the first of the goal's slots that is bound."""
        relation, slots = _relation(goal), slots_of(goal)
        column = next((n for n, slot in enumerate(slots) if slot in classes), None)
        if column is None:
            return self._rows[relation]
        if (relation, column) not in self._indexes:
            index = self._indexes[relation, column] = defaultdict(list)
            for row in self._rows[relation]:
                index[row.columns[column]].append(row)
        return self._indexes[relation, column].get(classes[slots[column]], ())


def _ordered(query: Query) -> Iterator[Goal]:
    """From the root down, as the pattern reads."""
    pending: list[Goal] = [*dict.fromkeys(query.atoms), *query.projections, *query.constants]
    bound: set[int] = set()
    while pending:
        below = (goal for goal in pending if goal.slot in bound)
        linked = (goal for goal in pending if not bound.isdisjoint(slots_of(goal)))
        goal = next(below, None) or next(linked, pending[0])
        pending.remove(goal)
        bound.update(slots_of(goal))
        yield goal
