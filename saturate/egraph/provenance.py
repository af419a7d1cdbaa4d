"""Which rewrites are behind an output.

The unions of an e-graph form a forest over its nodes. Where the output has one node in place of
another, the unions on the path between them are the reasons; each may rest on further equalities.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from saturate.egraph.answers import Firing
from saturate.egraph.snapshot import Snapshot


class Provenance:
    def __init__(self, egraph: Snapshot) -> None:
        self._egraph = egraph
        neighbours: dict[int, list[tuple[int, int]]] = {}
        for index, (a, b, _) in enumerate(egraph.unions):
            neighbours.setdefault(a, []).append((b, index))
            neighbours.setdefault(b, []).append((a, index))
        self._above: dict[int, tuple[int, int]] = {}
        """Each node's parent in the forest, and the union between them."""
        self._depth: dict[int, int] = {}
        for start in sorted(neighbours):
            reached = [] if start in self._depth else [start]
            self._depth.setdefault(start, 0)
            for node in reached:
                for other, index in neighbours[node]:
                    if other not in self._depth:
                        self._depth[other], self._above[other] = (
                            self._depth[node] + 1,
                            (node, index),
                        )
                        reached.append(other)
        self._skip: dict[int, int] = {}
        """Shortcuts over the unions that have been counted."""

    def behind(self, nodes: Iterable[int], chosen: Sequence[int]) -> list[Firing]:
        """The firings that the nodes of an output rest on, in the order of the program."""
        egraph = self._egraph
        pairs = [(c, chosen[c]) for node in nodes for c in egraph.children[node] if chosen[c] != c]
        return sorted(self.explain(pairs)[1], key=lambda firing: egraph.position[firing.slots[0]])

    def explain(self, equalities: Iterable[tuple[int, int]]) -> tuple[list[int], list[Firing]]:
        """The unions that the equalities rest on, by number, and the firings behind those."""
        egraph, pairs = self._egraph, list(equalities)
        unions: list[int] = []
        found: dict[int, Firing] = {}
        while pairs:
            for index in self._path(*pairs.pop()):
                unions.append(index)
                a, b, cause = egraph.unions[index]
                if cause is None:
                    pairs += self._equal_children(a, egraph.children[b])
                elif isinstance(cause, str):  # a law looks one level into the node's children
                    pairs += ((c, egraph.find(c)) for c in egraph.children[a])
                for each in (cause, egraph.makers.get(a), egraph.makers.get(b)):
                    if isinstance(each, Firing) and id(each) not in found:
                        found[id(each)] = each
                        pairs += self._premises(each)
        return sorted(unions), [each for each in found.values() if each.answer.query.variant]

    def _equal_children(self, node: int, others: Sequence[int]) -> Iterator[tuple[int, int]]:
        find = self._egraph.find
        by_class = {find(other): other for other in others}
        for own, other in zip_longest(self._egraph.children[node], others):
            if own is not None and find(own) in by_class:
                is_aligned = other is not None and find(other) == find(own)
                yield own, other if is_aligned else by_class[find(own)]

    def _premises(self, firing: Firing) -> Iterator[tuple[int, int]]:
        """The equalities without which the pattern would not have matched."""
        egraph, (answer, slots, _) = self._egraph, firing
        if len(answer.query.atoms) < 2:
            return
        for atom, kind in zip(answer.query.atoms, answer.kinds):
            children = egraph.children[slots[atom.slot]][0], *(slots[c] for c in atom.children)
            node = egraph.member_like(egraph.find(slots[atom.slot]), kind, children[1:])
            if node is not None:
                yield node, slots[atom.slot]
                yield from self._equal_children(node, children)

    def _path(self, a: int, b: int) -> Iterator[int]:
        """The unions between two nodes of a class that no earlier path has given."""
        a, b = self._top(a), self._top(b)
        while a != b:
            if self._depth[a] < self._depth[b]:
                a, b = b, a
            parent, index = self._above[a]
            self._skip[a] = parent
            yield index
            a = self._top(parent)

    def _top(self, node: int) -> int:
        skip = self._skip
        while node in skip:
            skip[node] = node = skip.get(skip[node], skip[node])
        return node
