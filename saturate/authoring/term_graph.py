"""A small e-graph in Python, without places, for trying rules on a few terms.

The engine needs a process and a compiled program for each run; a test inside a rule needs neither.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from saturate.authoring.tables import Tables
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


class TermGraph:
    def __init__(self, ops: OpTable) -> None:
        self.ops = ops
        self.nodes: dict[Node, int] = {}
        self.projections: dict[tuple[int, int], int] = {}
        self._infos: list[TermInfo] = []
        self._parents: list[int] = []
        self._origins: list[str | Node | tuple[int, int]] = []
        self._version = 0
        self._tables: tuple[int, Tables] | None = None

    def leaf(self, name: str, info: TermInfo) -> int:
        return self._new_class(name, info)

    def find(self, term: int) -> int:
        while self._parents[term] != term:
            term = self._parents[term]
        return term

    def info(self, term: int) -> TermInfo:
        return self._infos[self.find(term)]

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

    def tables(self) -> Tables:
        """Of a graph that has been rebuilt since its last union."""
        if self._tables is None or self._tables[0] != self._version:
            self._tables = self._version, self._make_tables()
        return self._tables[1]

    @property
    def signatures(self) -> set[Signature]:
        return self.tables().signatures

    def matches(self, query: Query) -> list[tuple[tuple[Head, ...], tuple[int, ...]]]:
        """For each match, a head for each atom and a class for each slot."""
        attempts = self.tables().attempts(query)
        return [(each.heads(query), each.slots(query)) for each in attempts if not each.stuck]

    def describe(self, term: int) -> str:
        return f"`{self.show(term)}`"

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

    def _make_tables(self) -> Tables:
        tables = Tables()
        for node, term in self.nodes.items():
            token = () if node.token is None else (node.token,)
            tables.add_op(node.head, (self.find(term), *node.operands, *token))
        for (of, index), term in self.projections.items():
            tables.add_result(self.find(term), of, index)
        for term, info in enumerate(self._infos):
            if self._parents[term] == term:
                tables.add_class(term, info)
        return tables
