"""Gathers the ports and the variables that an output needs back into their region ops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from saturate.egraph.kinds import Role
from saturate.translate.load import Loader


class Ports:
    """Of the chosen nodes. A holder is emitted after all that its ports and variables need."""

    def __init__(self, loader: Loader, chosen: Sequence[int]) -> None:
        self._egraph, self._loops, self._chosen = loader.egraph, loader.regions.loops, chosen
        self._of_holder: dict[int, list[int]] = defaultdict(list)

    def note(self, node: int) -> list[int]:
        """What a needed node adds to its holder, and so must be emitted too."""
        egraph, chosen = self._egraph, self._chosen
        role, children = egraph.kind[node].role, egraph.children[node]
        if role is Role.VARIABLE:
            holder = chosen[self._loops[node].holder]
        elif role is Role.PORT and children[1] not in self._loops:
            holder = chosen[children[1]]
        else:
            return []
        self._of_holder[holder].append(node)
        return self._yielded(node)

    def of(self, holder: int) -> list[int]:
        """A cond's ports, or a loop's variables, in the order of the input."""
        return sorted(self._of_holder.get(holder, ()))

    def awaited(self) -> dict[int, list[int]]:
        return {
            holder: [
                each
                for node in sorted(nodes)
                for each in (*[node] * (node in self._loops), *self._yielded(node))
            ]
            for holder, nodes in self._of_holder.items()
        }

    def yielded_in(self, holder: int, scope: int) -> list[int]:
        children = self._egraph.children
        return [
            y for node in self.of(holder) for y in self._yielded(node) if children[y][0] == scope
        ]

    def _yielded(self, node: int) -> list[int]:
        if node in self._loops:
            return [self._chosen[self._loops[node].following[node]]]
        return [self._chosen[child] for child in self._egraph.children[node][2:]]
