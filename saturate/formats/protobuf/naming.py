"""Names for nodes. A name from the source goes to the node that now stands for it, or to none."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from saturate.formats.protobuf.flatten import Node


class Names:
    """Hands out names that differ from each other and from those `taken`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._next: dict[str, int] = {}

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._next[wanted] = self._next.get(wanted, 0) + 1
            name = f"{wanted}_{self._next[wanted]}"
        self._taken.add(name)
        return name


def legal_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_./>-]", "_", text).lstrip("_/>-") or "node"


def name_nodes(
    nodes: Sequence[Node], kept: Collection[Node], scope: str, in_source: Iterable[str]
) -> None:
    """Name the nodes of the function `scope` that have no name yet."""
    taken = {node.name for node in nodes}
    # All the ops that a rule makes inherit one location. The last of them has the old value.
    for node in sorted(nodes, key=lambda node: node in kept)[::-1]:
        label = node.label
        if node.name or label is None or label.function != scope or label.name in taken:
            continue
        if legal_name(label.name) == label.name.lstrip("_"):
            node.name = label.name
            taken.add(label.name)
    names = Names(taken.union(in_source))
    for node in nodes:
        node.name = node.name or names.fresh(legal_name(node.label.name if node.label else node.op))
