"""What a node needs in the output."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from saturate.analysis.dataflow import MERGE, TRIGGER
from saturate.egraph.kinds import Role
from saturate.egraph.snapshot import Snapshot
from saturate.translate.control.regions import RegionLoop
from saturate.translate.scopes import GraphScope, Scope

_RUNNING = (Role.OP, Role.GATE, Role.SIGNAL)
_FIRST_ONLY = (Role.MARK, Role.MOVE)


class Needs:
    """What a node needs in the output: its children, and what the emitter may reach for."""

    def __init__(
        self, egraph: Snapshot, scopes: Mapping[int, Scope], loops: Mapping[int, RegionLoop]
    ) -> None:
        self._egraph, self._scopes, self._loops = egraph, scopes, loops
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
        """What the input's loops carry on. No node in them can need that without a cycle."""
        if (loop := self._loops.get(node)) and loop.holder == node:
            own = (pair for pair in loop.following.items() if pair[0] not in self._egraph.makers)
            return [to for of, to in own if not self._is_invariant(of, to)]
        if self._egraph.kind[node].role is not Role.END:
            return ()
        owner = self._scopes[self._egraph.children[node][0]].owner
        sinks = owner.sinks.values() if isinstance(owner, GraphScope) else ()
        return [sink for sink in sinks if sink not in self._egraph.makers]

    def _is_invariant(self, variable: int, following: int) -> bool:
        """Then its next value takes no op, and its first is needed only if the loop uses it."""
        egraph = self._egraph
        own = (
            n for n in egraph.members(egraph.find(following)) if egraph.kind[n].role is Role.CARRIED
        )
        return any(egraph.find(egraph.children[node][1]) == egraph.find(variable) for node in own)
