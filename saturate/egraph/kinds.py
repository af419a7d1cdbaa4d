"""The kinds of e-node. Child 0 of every node is its scope. `docs/architecture.md` lists them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from saturate.ir.attributes import Attrs
from saturate.ops.facts import Constant, Fact
from saturate.ops.gradients import order_decides_gradient
from saturate.ops.table import OpTable
from saturate.rewrite.query import SOME_ISLANDS, Head, Signature

Order = Literal["list", "pair", "set"]
"""How the children after the scope count: in order, as two in either order, or as a set."""


class Role(Enum):
    """What a node stands for, and its children after the scope."""

    OP = "op"
    """Its operands, a token if it has an effect, and the end of each block in its regions."""
    RESULT = "result"
    """One result of the packed op that is its child."""
    WAY = "way"
    """A result of a Switch that serves only to be dead or live, and so equals no value."""
    ARGUMENT = "argument"
    PORT = "port"
    """A result of the region op that is its first child: a loop's variable, or a cond's yields."""
    VARIABLE = "variable"
    """Of a loop with regions. Its first value; and its next one, if a rule has made it."""
    CARRIED = "carried"
    """Its child, a variable, in a loop's test or body."""
    BETWEEN = "between"
    """A value that passes from one view of an executor op to another."""
    CROSS = "cross"
    """Its child's value, as seen from another scope."""
    SCOPE = "scope"
    """A block, a graph, or the conditions under which part of a graph is live."""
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
    """Its first child's value, dead when the scope is, and no earlier than the token after it."""
    SIGNAL = "signal"
    """A token that follows its child and is dead when the scope is."""
    ISLANDS = "islands"
    """The islands of a graph that no place rule can tell apart, each where it stands."""
    MOVE = "move"
    """A place rule's offer: the place, then the islands that would run there."""
    PLACE = "place"


@dataclass(frozen=True, eq=False, slots=True)
class Kind:
    """A node without its children. Only nodes of the very same kind are congruent."""

    number: int
    """What egglog calls it."""
    role: Role
    detail: Hashable = None
    """Such as the position of a result, the type that a gate must give, or a constant."""
    head: Head | None = None
    order: Order = "list"
    signature: Signature | None = None
    """Set if patterns can match it."""

    @property
    def label(self) -> str:
        if self.head:
            return self.head.signature.op
        is_named = self.role in (Role.MOVE, Role.PLACE)
        return f"({self.role.value}{f' {self.detail}' * is_named})"

    def arranged(self, children: Sequence[int]) -> tuple[int, ...]:
        """The same for all orders of its children that mean the same."""
        if self.order == "list":
            return tuple(children)
        return children[0], *sorted(set(children[1:]) if self.order == "set" else children[1:])


A_RESULT, A_CROSS = Signature("(result)", 1, 1), Signature("(cross)", 1, 1)
_MATCHED = {Role.RESULT: A_RESULT, Role.ISLANDS: SOME_ISLANDS}

_FIXED = (
    OUTERMOST := Kind(0, Role.SCOPE),
    CROSS := Kind(1, Role.CROSS, signature=A_CROSS),
    START := Kind(2, Role.START),
    JOIN := Kind(3, Role.JOIN, order="set"),
    WAIT := Kind(4, Role.WAIT),
    MARK := Kind(5, Role.MARK),
    SIGNAL := Kind(6, Role.SIGNAL),
)

_NO_MEANING = ("_output_shapes",)


class Kinds:
    """Numbers kinds, and interns them so that ops which differ only in spelling are congruent."""

    def __init__(self, table: OpTable) -> None:
        self.table = table
        self.all: list[Kind] = list(_FIXED)
        self._interned: dict[Hashable, Kind] = {}
        self._heads: dict[Head, Head] = {}

    def unique(self, role: Role, head: Head | None = None) -> Kind:
        """Unlike any other, and hidden from rules."""
        return self._new(role, None, head)

    def hidden(self, head: Head, detail: Hashable = None) -> Kind:
        """For an op that rules must not see."""
        key = "hidden", head, detail
        return self._interned.get(key) or self._interned.setdefault(
            key, self._new(Role.OP, detail, head)
        )

    def plain(self, role: Role, detail: Hashable = None, order: Order = "list") -> Kind:
        return self._interned.get((role, detail)) or self._interned.setdefault(
            (role, detail), self._new(role, detail, None, order, _MATCHED.get(role))
        )

    def op(self, head: Head, detail: Hashable = None) -> Kind:
        """`detail` tells ops with one head apart. For a `tf.Const`, it is the value."""
        kind = self._interned.get((head, detail))
        if kind is None:
            key = self.canonical(head, isinstance(detail, Constant)), detail
            if key not in self._interned:
                order: Order = "pair" if self._commutes(head) else "list"
                self._interned[key] = self._new(Role.OP, detail, key[0], order, head.signature)
            kind = self._interned[head, detail] = self._interned[key]
        return kind

    def _new(
        self,
        role: Role,
        detail: Hashable,
        head: Head | None,
        order: Order = "list",
        signature: Signature | None = None,
    ) -> Kind:
        self.all.append(Kind(len(self.all), role, detail, head, order, signature))
        return self.all[-1]

    def stated_types(self, name: str, results: Iterable[Fact]) -> Hashable:
        """The `detail` of an op whose result types nothing but its author decides."""
        custom = self.table.custom.get(name)
        is_inferred = custom and (custom.result_types or name in self.table.definitions)
        is_stated = not is_inferred if custom else self.table.lookup(name) is None
        return tuple(fact.type for fact in results) if is_stated else None

    def _commutes(self, head: Head) -> bool:
        signature = head.signature
        if any(order_decides_gradient(signature.op, dtype) for dtype in head.dtypes):
            return False
        definition = self.table.lookup(signature.op)
        is_binary = signature.operands == 2 and not signature.effect and not signature.regions
        commutes = definition is not None and "commutative" in definition.traits
        return is_binary and (commutes or signature.op == "tf_executor.Merge")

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
