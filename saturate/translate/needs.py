"""What a node needs in the output."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from saturate.analysis.dataflow import MERGE, TRIGGER
from saturate.egraph.kinds import Role
from saturate.egraph.snapshot import Snapshot
from saturate.translate.scopes import GraphScope, Scope

_RUNNING = (Role.OP, Role.GATE, Role.SIGNAL)
_FIRST_ONLY = (Role.MARK, Role.MOVE)


class Needs:
    """What a node needs in the output: its children, and what the emitter may reach for."""

    def __init__(self, egraph: Snapshot, scopes: Mapping[int, Scope]) -> None:
        self._egraph, self._scopes = egraph, scopes
        self._witnesses = {
            node: tuple(eclass for eclass, _ in scope.witnesses)
            for node, scope in scopes.items()
            if scope.witnesses
        }

    def of(self, node: int) -> tuple[int, ...]:
        children, kind = self._egraph.children[node], self._egraph.kind[node]
        if children[0] in self._witnesses and self.waits_for_pivots(node):
            return children[1:] + self._witnesses[children[0]]
        return children[1:2] if kind.role in _FIRST_ONLY else children[1:]

    def waits_for_pivots(self, node: int) -> bool:
        kind = self._egraph.kind[node]
        return kind.role in _RUNNING and kind.label not in (MERGE, TRIGGER)

    def sinks(self, node: int) -> Sequence[int]:
        """For the end of a graph, its Sinks. No node can need those without a cycle."""
        if self._egraph.kind[node].role is not Role.END:
            return ()
        owner = self._scopes[self._egraph.children[node][0]].owner
        return list(owner.sinks.values()) if isinstance(owner, GraphScope) else ()
