"""A small e-graph in Python, without places, for trying rules on a few terms.

The engine needs a process and a compiled program for each run; a test inside a rule needs neither.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from saturate.ir.attributes import NO_ATTRS
from saturate.ops.facts import Fact, meet
from saturate.ops.table import OpTable
from saturate.rewrite import attributes
from saturate.rewrite.constants import CONST
from saturate.rewrite.query import Head, NewOp, NewResult, Query, Recipe, Signature, TermInfo
from saturate.rewrite.values import Term, show

_SHOWN_DEPTH = 8


class Node(NamedTuple):
    head: Head
    operands: tuple[int, ...]
    token: int | None = None
    value: Fact | None = None
    """Of a constant."""


class Found(NamedTuple):
    """A match of a query: a head for each atom, and a class for each slot."""

    heads: tuple[Head, ...]
    classes: tuple[int, ...]


class TermGraph:
    def __init__(self, ops: OpTable) -> None:
        self.ops = ops
        self.nodes: dict[Node, int] = {}
        self.projections: dict[tuple[int, int], int] = {}
        self._infos: list[TermInfo] = []
        self._parents: list[int] = []
        self._origins: list[str | Node | tuple[int, int]] = []
        self._version = 0
        self._tables: tuple[int, _Tables] | None = None

    def leaf(self, name: str, info: TermInfo) -> int:
        return self._new_class(name, info)

    def find(self, term: int) -> int:
        while self._parents[term] != term:
            term = self._parents[term]
        return term

    def info(self, term: int) -> TermInfo:
        return self._infos[self.find(term)]

    @property
    def signatures(self) -> set[Signature]:
        return {node.head.signature for node in self.nodes}

    def add(self, op: NewOp, classes: Sequence[int]) -> list[int]:
        """The classes of the slots that a new op takes, given those of the earlier slots."""
        head, device = op.head, str(op.head.attrs.value("device", ""))
        token = None if op.token is None else classes[op.token]
        node = Node(head, tuple(classes[slot] for slot in op.operands), token)
        if head.signature == CONST:
            node = Node(head._replace(attrs=NO_ATTRS), (), None, op.results[0])
        node, packed = self._canonical(node), head.signature.packed
        if node not in self.nodes:
            fact, results = (None, op.results) if packed else (op.results[0], ())
            self.nodes[node] = self._new_class(node, TermInfo(fact, device, results=results))
        whole = self.nodes[node]
        return [whole, *(self.result(whole, index) for index in range(len(op.results) * packed))]

    def result(self, of: int, index: int) -> int:
        key, info = (self.find(of), index), self.info(of)
        if key not in self.projections:
            self.projections[key] = self._new_class(key, TermInfo(info.results[index], info.device))
        return self.projections[key]

    def extend(self, steps: Sequence[object], classes: Sequence[int]) -> list[int]:
        """The classes of all slots, after those that `steps` add."""
        classes = list(classes)
        for step in steps:
            if isinstance(step, NewOp):
                classes += self.add(step, classes)
            elif isinstance(step, NewResult):
                classes.append(self.result(classes[step.of], step.index))
        return classes

    def carry_out(self, recipe: Recipe, matched: Sequence[int]) -> list[tuple[int, int]]:
        """Returns the pairs of terms that were not yet known to be equal."""
        classes = self.extend(recipe.steps, matched)
        for slot, mark in recipe.marks:
            info = self.info(classes[slot])
            self._version += mark not in info.marks
            self._infos[self.find(classes[slot])] = info._replace(marks=info.marks | {mark})
        pairs = [(classes[old], classes[new]) for old, new in recipe.unions]
        return [pair for pair in pairs if self.union(*pair)]

    def union(self, a: int, b: int) -> bool:
        kept, merged = sorted((self.find(a), self.find(b)))
        if kept == merged:
            return False
        first, second = self._infos[kept], self._infos[merged]
        fact = first.fact and second.fact and meet(first.fact, second.fact)
        self._infos[kept] = first._replace(
            fact=fact or first.fact, marks=first.marks | second.marks
        )
        self._parents[merged] = kept
        self._version += 1
        return True

    def rebuild(self) -> None:
        """Restore congruence after unions."""
        version = None
        while version != self._version:
            version, nodes, projections = self._version, self.nodes, self.projections
            self.nodes, self.projections = {}, {}
            for node, term in nodes.items():
                self.union(self.nodes.setdefault(self._canonical(node), term), term)
            for (of, index), term in projections.items():
                self.union(self.projections.setdefault((self.find(of), index), term), term)

    @property
    def version(self) -> int:
        """Grows whenever the graph learns something."""
        return self._version

    def matches(self, query: Query) -> list[Found]:
        """On a graph that has been rebuilt since its last union."""
        if self._tables is None or self._tables[0] != self._version:
            self._tables = self._version, self._make_tables()
        return list(self._tables[1].join(query))

    def show(self, term: int, depth: int = _SHOWN_DEPTH) -> str:
        """A term as it was first added, in the notation of rules."""
        origin = self._origins[term]
        if isinstance(origin, str):
            return origin
        if not isinstance(origin, Node):
            several = len(self._infos[origin[0]].results) > 1
            return self.show(origin[0], depth) + f"[{origin[1]}]" * several
        if origin.value:
            return f"tensor({show(Term(origin.value, term))}, {origin.head.dtypes[0]})"
        if not depth:
            return "..."
        name, op = origin.head.signature.op, self.ops.lookup(origin.head.signature.op)
        operands = ", ".join(self.show(operand, depth - 1) for operand in origin.operands)
        entries = ", ".join(
            f"{key} = {show(attributes.decode(attr.value))}"
            for key, attr in origin.head.attrs.items()
            if not (op and attributes.is_default(op, key, attr))
        )
        return f"{name}({operands})" + f" {{{entries}}}" * bool(entries)

    def _new_class(self, origin: str | Node | tuple[int, int], info: TermInfo) -> int:
        self._origins.append(origin)
        self._infos.append(info)
        self._parents.append(len(self._parents))
        self._version += 1
        return self._parents[-1]

    def _canonical(self, node: Node) -> Node:
        token = None if node.token is None else self.find(node.token)
        return node._replace(operands=tuple(map(self.find, node.operands)), token=token)

    def _make_tables(self) -> _Tables:
        rows: dict[Hashable, list[_Row]] = defaultdict(list)
        for node, term in self.nodes.items():
            columns = (self.find(term), *node.operands, *_optional(node.token))
            rows[node.head.signature].append((columns, node.head))
        for (of, index), term in self.projections.items():
            rows[index].append(((self.find(term), of), None))
        for term, info in enumerate(self._infos):
            if self._parents[term] == term and info.fact and info.fact.constant:
                rows["constant"].append(((term,), None))
        return _Tables(rows)


_Row = tuple[tuple[int, ...], Head | None]


def _optional(token: int | None) -> tuple[int, ...]:
    return () if token is None else (token,)


class _Tables:
    """The graph as relations: one for each signature, each result position, and the constants."""

    def __init__(self, rows: Mapping[Hashable, list[_Row]]) -> None:
        self._rows = rows
        self._indexes: dict[tuple[Hashable, int], dict[int, list[_Row]]] = {}

    def join(self, query: Query) -> Iterator[Found]:
        goals: list[tuple[Hashable, tuple[int, ...]]] = [
            (atom.signature, (atom.slot, *atom.operands, *_optional(atom.token)))
            for atom in query.atoms
        ]
        goals += ((each.index, (each.slot, each.of)) for each in query.projections)
        goals += (("constant", (each.slot,)) for each in query.constants)
        pending, bound = dict(enumerate(goals)), set[int]()
        partials: list[tuple[dict[int, int], dict[int, Head | None]]] = [({}, {})]
        while pending and partials:
            linked = (n for n, (_, slots) in pending.items() if not bound.isdisjoint(slots))
            number = next(linked, next(iter(pending)))
            relation, slots = pending.pop(number)
            partials = [
                (extended, heads | {number: head})
                for classes, heads in partials
                for row, head in self._candidates(relation, slots, classes)
                for extended in [dict(classes)]
                if all(extended.setdefault(slot, term) == term for slot, term in zip(slots, row))
            ]
            bound.update(slots)
        for classes, heads in partials:
            if all(classes[a] != classes[b] for a, b in query.distinct):
                matched = tuple(filter(None, (heads[n] for n in range(len(query.atoms)))))
                yield Found(matched, tuple(classes[slot] for slot in range(query.slots)))

    def _candidates(
        self, relation: Hashable, slots: tuple[int, ...], classes: Mapping[int, int]
    ) -> Sequence[_Row]:
        rows = self._rows.get(relation, [])
        column = next((n for n, slot in enumerate(slots) if slot in classes), None)
        if column is None:
            return rows
        if (relation, column) not in self._indexes:
            index = self._indexes[relation, column] = defaultdict(list)
            for row in rows:
                index[row[0][column]].append(row)
        return self._indexes[relation, column].get(classes[slots[column]], ())
