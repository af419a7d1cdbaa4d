"""What egglog has reported of its e-graph: enough to extract from, at any moment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from saturate.egraph.answers import Firing
from saturate.egraph.facts import NOTHING, Infos
from saturate.egraph.kinds import OUTERMOST, Kind, Kinds
from saturate.ir.core import Op
from saturate.ops.table import OpTable
from saturate.rewrite.query import Signature, TermInfo

Cause = Firing | str | None
"""Of a union: a rule, the name of a law that Python applied, or None for congruence."""


class Snapshot:
    """Nodes are numbered as they come, from the outermost scope. A class is its oldest node."""

    def __init__(self, table: OpTable) -> None:
        self.kinds, self.infos = Kinds(table), Infos(table)
        self.kind: list[Kind] = []
        self.children: list[tuple[int, ...]] = []
        """As they were written: earlier nodes, so the oldest of each class form no cycle."""
        self.info: list[TermInfo] = []
        """By class."""
        self.origin: list[Op | None] = []
        """The op of the input that a node is, or was rewritten from."""
        self.position: list[int] = []
        """The number of that op's node. In a block, effects run in this order."""
        self.makers: dict[int, Firing] = {}
        self.duplicates: set[int] = set()
        """Nodes that have become equal to an earlier one, child for child."""
        self.unions: list[tuple[int, int, Cause]] = []
        """Those that joined two classes."""
        self._parent: list[int] = []
        self._sibling: list[int] = []
        self._size: list[int] = []
        self._append(OUTERMOST, (0,), NOTHING, None, 0)

    def __len__(self) -> int:
        return len(self.kind) - len(self.duplicates)

    @property
    def class_count(self) -> int:
        return len(self.kind) - len(self.unions)

    def signatures(self) -> set[Signature]:
        """Those that occur."""
        return {kind.signature for kind in set(self.kind) if kind.signature}

    def find(self, node: int) -> int:
        parent = self._parent
        while (above := parent[node]) != node:
            parent[node] = node = parent[above]
        return node

    def roots(self) -> list[int]:
        """`find` of every node."""
        parent = self._parent
        for node, above in enumerate(parent):
            parent[node] = parent[above]
        return parent[:]

    def members(self, eclass: int) -> Iterator[int]:
        yield eclass
        node = self._sibling[eclass]
        while node != eclass:
            yield node
            node = self._sibling[node]

    def scope(self, node: int) -> int:
        return self.find(self.children[node][0])

    def member_like(self, eclass: int, kind: Kind, children: Sequence[int]) -> int | None:
        """A node of the class whose children after the scope begin with these."""
        wanted = None
        for node in self.members(eclass):
            if self.kind[node] is kind:
                wanted = wanted or list(map(self.find, children))
                own = list(map(self.find, self.children[node][1 : 1 + len(children)]))
                if own == wanted or (kind.order == "pair" and own[::-1] == wanted):
                    return node
        return None

    def _append(
        self, kind: Kind, children: tuple[int, ...], info: TermInfo, origin: Op | None, at: int
    ) -> int:
        node = len(self.kind)
        self.kind.append(kind)
        self.children.append(children)
        self.info.append(info)
        self.origin.append(origin)
        self.position.append(at)
        self._parent.append(node)
        self._sibling.append(node)
        self._size.append(1)
        return node

    def _unite(self, a: int, b: int, cause: Cause) -> bool:
        """False if they were one class already."""
        kept, lost = self.find(a), self.find(b)
        if kept == lost:
            return False
        if kept > lost:
            kept, lost = lost, kept
        self.unions.append((a, b, cause))
        self._size[kept] += self._size[lost]
        self._parent[lost], sibling = kept, self._sibling
        sibling[kept], sibling[lost] = sibling[lost], sibling[kept]
        return True

    def _note_congruent(self, a: int, b: int) -> None:
        kept, lost = (a, b) if a < b else (b, a)
        self.duplicates.add(lost)
        self.position[kept] = min(self.position[kept], self.position[lost])
        self._unite(kept, lost, None)
