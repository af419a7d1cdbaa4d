"""The kinds of e-node. Child 0 of every node but a place is the place where it stands."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import Enum

from saturate.ir.attributes import Attrs
from saturate.ops.facts import Constant, Fact
from saturate.ops.gradients import order_decides_gradient
from saturate.ops.table import OpTable
from saturate.rewrite.query import Head


class Role(Enum):
    """What a node stands for, and its children after the place."""

    OP = "op"
    """Its operands, a token if it has an effect, and the end of each block in its regions."""
    RESULT = "result"
    """One result of the packed op that is its child."""
    ARGUMENT = "argument"
    CROSS = "cross"
    """Its child's value, as seen from another place."""
    PLACE = "place"
    END = "end"
    """A block's or a graph's terminator: two tokens, for what it waits for and for what must stay
    without being waited for; then its operands."""
    START = "start"
    """The token before any effect."""
    SERIAL = "serial"
    """A token that no other op has."""
    JOIN = "join"
    """A token that follows all its children."""
    WAIT = "wait"
    """The token of an op in a graph: its child, hidden from rules, which do not allow for races."""
    MARK = "mark"
    """A token that follows its first child, and its second, a read, if anything needs that."""
    GATE = "gate"
    """Its first child's value, dead when the place is, and no earlier than the token after it."""
    SIGNAL = "signal"
    """A token that follows its child and is dead when the place is."""


@dataclass(frozen=True, eq=False, slots=True)
class Kind:
    """A node without its children. Only nodes of the very same kind are congruent."""

    role: Role
    detail: Hashable = None
    """The position of a result or argument, the type that a gate must give, or a constant."""
    head: Head | None = None
    number: int = -1
    """Of an op that rules can see: its position in `Kinds.ops`."""
    arrange: Callable[[Iterable[int]], list[int]] | None = None
    """If the order of its children after the first does not count, their canonical order."""

    @property
    def label(self) -> str:
        return self.head.signature.op if self.head else f"({self.role.value})"


def as_set(children: Iterable[int]) -> list[int]:
    return sorted(set(children))


CROSS, START = Kind(Role.CROSS), Kind(Role.START)
WAIT, MARK, SIGNAL = Kind(Role.WAIT), Kind(Role.MARK), Kind(Role.SIGNAL)
JOIN = Kind(Role.JOIN, arrange=as_set)

_NO_MEANING = ("_output_shapes",)


class Kinds:
    """Interns kinds, so that ops which differ only in spelling are congruent."""

    def __init__(self, table: OpTable) -> None:
        self.table = table
        self.ops: list[Kind] = []
        self._interned: dict[Hashable, Kind] = {}
        self._heads: dict[Head, Head] = {}

    def plain(self, role: Role, detail: Hashable = None) -> Kind:
        return self._interned.setdefault((role, detail), Kind(role, detail))

    def op(self, head: Head, detail: Hashable = None) -> Kind:
        """`detail` tells ops with one head apart. For a `tf.Const`, it is the value."""
        kind = self._interned.get((head, detail))
        if kind is None:
            key = self.canonical(head, isinstance(detail, Constant)), detail
            if key not in self._interned:
                arrange = sorted if self._commutes(head) else None
                self._interned[key] = Kind(Role.OP, detail, key[0], len(self.ops), arrange)
                self.ops.append(self._interned[key])
            kind = self._interned[head, detail] = self._interned[key]
        return kind

    def stated_types(self, name: str, results: Iterable[Fact]) -> Hashable:
        """The `detail` of an op whose result types nothing but its author decides."""
        custom = self.table.custom.get(name)
        is_stated = not custom.result_types if custom else self.table.lookup(name) is None
        return tuple(fact.type for fact in results) if is_stated else None

    def _commutes(self, head: Head) -> bool:
        signature = head.signature
        if any(order_decides_gradient(signature.op, dtype) for dtype in head.dtypes):
            return False
        definition = self.table.lookup(signature.op)
        is_binary = signature.operands == 2 and not signature.effect and not signature.regions
        return is_binary and definition is not None and "commutative" in definition.traits

    def canonical(self, head: Head, is_constant: bool = False) -> Head:
        """One object for all heads that mean the same. A constant's has no value."""
        if head not in self._heads:
            same = head._replace(attrs=self._meaningful(head, is_constant))
            self._heads[head] = self._heads.setdefault(same, same)
        return self._heads[head]

    def _meaningful(self, head: Head, is_constant: bool) -> Attrs:
        name, attrs = head.signature.op, head.attrs
        dropped = [*_NO_MEANING, *["value", "dtype"] * is_constant]
        if attrs.value("device") == "":
            dropped.append("device")
        if name.startswith("tf_executor."):
            dropped += ["T", "N", "_class"]
        elif definition := self.table.lookup(name):
            for arg in definition.inputs + definition.outputs:
                implied = arg.type_attr, arg.count_attr, arg.list_attr
                dropped += (a for a in implied if a in attrs and definition.attrs[a].derived)
        return self.table.with_defaults(name, attrs.without(*dropped))
