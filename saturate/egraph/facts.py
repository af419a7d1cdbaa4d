"""What is known of a class: its type, constant, device and marks. To egglog that is a number."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.egraph.kinds import Kind, Role
from saturate.ops.facts import Fact, meet
from saturate.ops.table import OpTable
from saturate.rewrite.query import WIDENED, TermInfo

NOTHING = TermInfo(None)
"""What is known of a token or a scope."""
UNORDERED = TermInfo(None, marks=frozenset(["unordered"]))
"""Of the token of an op in a graph."""


class Infos:
    """Interns `TermInfo`s, so that `is` and `id` compare them, and numbers them.

    Of the numbers claimed for a class, egglog keeps the highest. So an info may need a second one.
    """

    def __init__(self, table: OpTable) -> None:
        self._table = table
        self.by_number: list[TermInfo] = []
        self._numbers: dict[int, int] = {}
        self._interned = {NOTHING: NOTHING, UNORDERED: UNORDERED}
        self._values: dict[tuple[Fact, str], TermInfo] = {}

    def intern(self, info: TermInfo) -> TermInfo:
        return self._interned.setdefault(info, info)

    def number(self, info: TermInfo, at_least: int = 0) -> int:
        number = self._numbers.get(id(info), -1)
        if number < at_least:
            number = self._numbers[id(info)] = len(self.by_number)
            self.by_number.append(info)
        return number

    def value(self, fact: Fact, device: str = "") -> TermInfo:
        info = self._values.get((fact, device))
        if info is None:
            info = self._values[fact, device] = self.intern(TermInfo(fact, device))
        return info

    def packed(self, results: Sequence[Fact], device: str = "") -> TermInfo:
        return self.intern(TermInfo(None, device, results=tuple(results)))

    def meet(self, old: TermInfo, new: TermInfo) -> TermInfo:
        """All that is known of a class of which both are. Where they disagree, `old` stands."""
        if old is new:
            return old
        fact = old.fact and new.fact and (meet(old.fact, new.fact) or old.fact)
        results = old.results or new.results
        if len(old.results) == len(new.results):
            results = tuple(meet(a, b) or a for a, b in zip(old.results, new.results))
        marks = old.marks | new.marks
        return self.intern(TermInfo(fact or old.fact, old.device, marks, results, old.island))

    def infer(self, kind: Kind, known: TermInfo, children: Sequence[TermInfo]) -> TermInfo:
        """`known` of a node, with what follows from its children after the scope."""
        if kind.role is Role.CROSS:
            return self.meet(known, children[0])
        if kind.role is Role.RESULT:
            assert isinstance(kind.detail, int)
            return self.meet(known, self.value(children[0].results[kind.detail]))
        if not kind.head:
            return known
        signature, attrs, _ = kind.head
        is_structure = signature.regions or attrs.symbols or signature.op.startswith("tf_executor.")
        operands = tuple([info.fact for info in children[: signature.operands] if info.fact])
        results = known.results if signature.packed or not known.fact else (known.fact,)
        if is_structure or not operands or len(results) != signature.results:
            return known
        if WIDENED in known.marks and not all(fact.constant for fact in operands):
            return known
        found = self._table.infer(signature.op, attrs, operands, tuple([f.type for f in results]))
        return self.meet(known, self.packed(found) if signature.packed else self.value(found[0]))
