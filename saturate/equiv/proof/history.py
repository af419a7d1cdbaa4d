"""The tokens that a block would have without the writes that rules have found to do nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from saturate.analysis.effects import Effect
from saturate.egraph.egraph import EGraph
from saturate.translate.state import BlockState, States


class History(BlockState):
    """A state that remembers its course, so that it can be followed again."""

    def __init__(
        self,
        egraph: EGraph,
        start: int,
        join: Callable[[Iterable[int]], int],
        initial: States | None,
    ) -> None:
        super().__init__(start, join, initial)
        self._egraph, self._start, self._initial = egraph, start, initial
        self._steps: list[tuple[int, Effect | None]] = []
        """Each write with its effect; without one, a token for the whole state at that point."""
        self._dropped: set[int] = set()

    def whole(self) -> int:
        token = super().whole()
        self._steps.append((token, None))
        return token

    def record(self, effect: Effect, write: int) -> None:
        super().record(effect, write)
        self._steps.append((write, effect))

    def skip_dropped_writes(self) -> bool:
        """True if the e-graph has changed."""
        egraph, find = self._egraph, self._egraph.find
        writes = (node for node, effect in self._steps if effect)
        dropped = {w for w in writes if find(w) == find(egraph.children[w][self._token_index(w)])}
        if dropped == self._dropped:
            return False
        self._dropped = dropped
        state = BlockState(self._start, self._join, self._initial)
        for node, effect in self._steps:
            if effect is None:
                egraph.union(node, state.whole(), "dropped write")
            elif node not in dropped:
                children = list(egraph.children[node])
                children[self._token_index(node)] = state.seen_by(effect)
                info = egraph.info[find(node)]
                same = egraph.add(egraph.kind[node], tuple(children), info, egraph.origin[node])
                egraph.union(node, same, "dropped write")
                state.record(effect, node)
        return True

    def _token_index(self, write: int) -> int:
        head = self._egraph.kind[write].head
        assert head
        return 1 + head.signature.operands
