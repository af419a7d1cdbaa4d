"""The e-graph as Python sees it.

egglog holds the same nodes and finds the matches. This copy carries what egglog cannot hold
(types, constants, source ops), and is valid at any moment at which egglog is killed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from saturate.egraph.facts import Infos
from saturate.egraph.kinds import Kind, Kinds, Role
from saturate.ir.core import Op
from saturate.ops.table import OpTable
from saturate.rewrite.query import TermInfo

if TYPE_CHECKING:
    from saturate.egraph.answers import Firing

Children = tuple[int, ...]


class EGraph:
    """Nodes are numbered as they are added. The number of any node also names its class."""

    def __init__(self, table: OpTable) -> None:
        self.kinds = Kinds(table)
        self.infos = Infos(table)
        self.kind: list[Kind] = []
        self.children: list[Children] = []
        """As given when the node was added: earlier nodes, so the input stays free of cycles."""
        self.origin: list[Op | None] = []
        """The op of the input that a node is, or was rewritten from."""
        self.position: list[int] = []
        """The number of that op's node. In a block, effects run in this order."""
        self.duplicates: set[int] = set()
        """Nodes that have become equal to an earlier one, child for child."""
        self.unions: list[tuple[int, int, Firing | str | None]] = []
        """Each union that joined two classes, with its cause: a rule, a built-in law's name, or
        None for congruence."""
        self.refined: list[int] = []
        """The classes whose info changed, for whoever watches and clears this list."""
        self.info: list[TermInfo] = []
        """By the root of a class, as is `first`."""
        self.first: list[int] = []
        self._parent: list[int] = []
        self._sibling: list[int] = []
        self._users: list[list[int]] = []
        self._nodes: dict[tuple[Kind, Children], int] = {}
        self._stale: list[int] = []
        self._to_infer: list[int] = []

    def __len__(self) -> int:
        return len(self.kind) - len(self.duplicates)

    @property
    def class_count(self) -> int:
        return len(self.kind) - len(self.unions)

    def find(self, node: int) -> int:
        parent = self._parent
        while (above := parent[node]) != node:
            parent[node] = node = parent[above]
        return node

    def roots(self) -> list[int]:
        """`find` of every node."""
        parent, find = self._parent, self.find
        return [above if parent[above] == above else find(above) for above in parent]

    def members(self, eclass: int) -> Iterator[int]:
        node = self._sibling[eclass]
        while node != eclass:
            yield node
            node = self._sibling[node]
        yield eclass

    def place(self, eclass: int) -> int:
        return self.find(self.children[eclass][0])

    def lookup(self, kind: Kind, children: Children) -> int | None:
        return self._nodes.get(self._key(kind, children))

    def add(
        self,
        kind: Kind,
        children: Children,
        info: TermInfo,
        origin: Op | None = None,
        position: int | None = None,
    ) -> int:
        """The node, new or not. `info` must come from `self.infos`."""
        key = self._key(kind, children) if self.unions or kind.arrange else (kind, children)
        new = len(self.kind)
        node = self._nodes.setdefault(key, new)
        if node != new:
            if self.info[self.find(node)] is not info:
                self.refine(node, info)
            return node
        self.kind.append(kind)
        self.children.append(children)
        self.origin.append(origin)
        self.position.append(node if position is None else position)
        self.info.append(info)
        self.first.append(node)
        self._parent.append(node)
        self._sibling.append(node)
        users = self._users
        users.append([])
        for child in key[1]:
            users[child].append(node)
        return node

    def union(self, a: int, b: int, cause: Firing | str | None = None) -> bool:
        """False if they were one class already. Call `rebuild` after a batch of these."""
        kept, lost = self.find(a), self.find(b)
        if kept == lost:
            return False
        self.unions.append((a, b, cause))
        first, users, sibling = self.first, self._users, self._sibling
        older, newer = (kept, lost) if first[kept] < first[lost] else (lost, kept)
        if self.info[older] is not self.info[newer]:
            both = self.infos.meet(self.info[older], self.info[newer])
            self._set_info(older, both)
            self._set_info(newer, both)
        if len(users[kept]) < len(users[lost]):
            kept, lost = lost, kept
        self._parent[lost] = kept
        first[kept] = first[older]
        sibling[kept], sibling[lost] = sibling[lost], sibling[kept]
        self._stale += users[lost]
        users[kept] += users[lost]
        users[lost] = []
        return True

    def refine(self, eclass: int, info: TermInfo) -> bool:
        """Learn more about a class. False if it was known."""
        root = self.find(eclass)
        return self._set_info(root, self.infos.meet(self.info[root], info))

    def rebuild(self) -> None:
        """Close the unions under congruence, and pass what was learnt on to its users."""
        duplicates, info, find = self.duplicates, self.info, self.find
        while self._stale or self._to_infer:
            while self._stale:
                stale, self._stale = sorted(set(self._stale)), []
                for node in stale:
                    if node not in duplicates:
                        self._repair(node)
            waiting, self._to_infer = sorted(set(self._to_infer)), []
            for node in waiting:
                kind = self.kind[node]
                if node not in duplicates and kind.role in (Role.OP, Role.RESULT, Role.CROSS):
                    operands = [info[find(child)] for child in self.children[node][1:]]
                    self.refine(node, self.infos.infer(kind, operands, info[find(node)]))

    def _key(self, kind: Kind, children: Children) -> tuple[Kind, Children]:
        found = tuple(map(self.find, children))
        return kind, (found[0], *kind.arrange(found[1:])) if kind.arrange else found

    def _repair(self, node: int) -> None:
        # Its old key stays in the table, where nothing finds it: one of its children is no root.
        key = self._key(self.kind[node], self.children[node])
        other = self._nodes.setdefault(key, node)
        if other != node:
            kept, lost = sorted((node, other))
            self._nodes[key] = kept
            self.duplicates.add(lost)
            self.position[kept] = min(self.position[kept], self.position[lost])
            self.union(kept, lost)

    def _set_info(self, root: int, info: TermInfo) -> bool:
        old, self.info[root] = self.info[root], info
        if old is info:
            return False
        self.refined.append(root)
        self._to_infer += self._users[root]
        return True
