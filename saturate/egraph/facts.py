"""The analysis on e-classes: types, constants, devices and user-defined marks."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.egraph.kinds import Kind, Role
from saturate.ops.facts import Fact, meet
from saturate.ops.table import OpTable
from saturate.rewrite.query import TermInfo

NOTHING = TermInfo(None)
"""What is known of a token or a place."""


class Infos:
    """Interns `TermInfo`s, so that `is` and `id` compare them."""

    def __init__(self, table: OpTable) -> None:
        self._table = table
        self._interned = {NOTHING: NOTHING}
        self._values: dict[tuple[Fact, str], TermInfo] = {}

    def intern(self, info: TermInfo) -> TermInfo:
        return self._interned.setdefault(info, info)

    def value(self, fact: Fact, device: str = "") -> TermInfo:
        info = self._values.get((fact, device))
        if info is None:
            info = self._values[fact, device] = self.intern(TermInfo(fact, device))
        return info

    def packed(self, results: Sequence[Fact], device: str = "") -> TermInfo:
        return self.intern(TermInfo(None, device, results=tuple(results)))

    def meet(self, old: TermInfo, new: TermInfo) -> TermInfo:
        """All that is known of a class of which both are. Where they disagree, `old` stands."""
        fact = old.fact and new.fact and (meet(old.fact, new.fact) or old.fact)
        results = old.results or new.results
        if len(old.results) == len(new.results):
            results = tuple(meet(a, b) or a for a, b in zip(old.results, new.results))
        return self.intern(TermInfo(fact or old.fact, old.device, old.marks | new.marks, results))

    def infer(self, kind: Kind, children: Sequence[TermInfo], known: TermInfo) -> TermInfo:
        """What follows for a node from what is known of its children after the place."""
        if kind.role is Role.CROSS:
            return children[0]
        if kind.role is Role.RESULT:
            assert isinstance(kind.detail, int)
            return self.value(children[0].results[kind.detail])
        assert kind.head
        signature, attrs, _ = kind.head
        is_structure = signature.regions or attrs.symbols or signature.op.startswith("tf_executor.")
        operands = tuple([info.fact for info in children[: signature.operands] if info.fact])
        results = known.results if signature.packed or not known.fact else (known.fact,)
        if is_structure or kind.number < 0 or not operands or len(results) != signature.results:
            return known
        found = self._table.infer(signature.op, attrs, operands, tuple([f.type for f in results]))
        return self.packed(found) if signature.packed else self.value(found[0])
