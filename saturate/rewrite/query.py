"""What passes between rules and the e-graph: flat queries one way, recipes the other.

Both number the terms of a match as *slots*. A recipe depends only on the heads and the
`TermInfo`s of a match, so it is computed once for all matches that agree on those.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from saturate.ir.attributes import Attr, Attrs
    from saturate.ops.facts import Fact
    from saturate.transforms.symbols import FunctionInfo


EXECUTOR_OPS = frozenset(
    f"tf_executor.{name}"
    for name in ("Enter", "Exit", "LoopCond", "Merge", "NextIteration", "Switch", "_SwitchN")
)


class Signature(NamedTuple):
    """A kind of op in the e-graph. Rules are expanded for the signatures that occur."""

    op: str
    operands: int
    results: int
    effect: Literal["", "read", "write"] = ""
    """An op with an effect takes a token: the state that it sees."""
    regions: int = 0

    @property
    def packed(self) -> bool:
        """Whether the op's term stands for the op itself, with projections for its results.

        The term of a write is also the state after it. An unpacked op's term is its one result.
        """
        return self.results != 1 or self.effect == "write" or self.is_executor_op

    @property
    def is_executor_op(self) -> bool:
        """One that rules may name. Its results are in other scopes than it is."""
        return self.op in EXECUTOR_OPS

    @property
    def arity(self) -> int:
        """The children of its e-node, apart from the scope."""
        return self.operands + bool(self.effect) + self.regions


SOME_ISLANDS = Signature("(islands)", 0, 1)
"""What a place rule matches."""


IN_STEP, TRIPS = "in step with ", "trips "
"""The beginnings of the marks that the loader puts on loop variables, and on loops."""


class Head(NamedTuple):
    """An op without its operands."""

    signature: Signature
    attrs: Attrs
    """With defaults filled in; `device` and underscore attributes included."""
    dtypes: tuple[str, ...]
    """`Type.dtype` of each result."""


class IslandInfo(NamedTuple):
    """What a place rule can ask of an island."""

    liveness: Hashable
    graph: Hashable
    only_islands: bool
    device: str
    """The device of its ops; their devices joined by commas where they differ."""
    attributes: tuple[tuple[str, tuple[Attr | None, ...]], ...] = ()
    """For each attribute that place rules name, the distinct values of its ops."""
    ops: tuple[str, ...] = ()
    """The distinct names of its ops, if place rules ask for them."""

    @property
    def noun(self) -> str:
        return "an island"


class TermInfo(NamedTuple):
    """What is known of the term in a slot."""

    fact: Fact | None
    """Type and constant value; None for a packed op, a token or a scope."""
    device: str = ""
    """Where the value is made."""
    marks: frozenset[str] = frozenset()
    """The user-defined analyses that hold of it."""
    results: tuple[Fact, ...] = ()
    """For a packed op, its results."""
    island: IslandInfo | None = None
    position: int | None = None
    """Among its op's results, where the pattern leaves that open."""


class Atom(NamedTuple):
    """`slot` holds an op of this signature. All atoms of a query are in one scope."""

    signature: Signature
    slot: int
    operands: tuple[int, ...]
    token: int | None = None

    @property
    def children(self) -> tuple[int, ...]:
        return self.operands if self.token is None else (*self.operands, self.token)

    def renumbered(self, slots: Sequence[int]) -> Atom:
        token = None if self.token is None else slots[self.token]
        return Atom(self.signature, slots[self.slot], tuple(slots[x] for x in self.operands), token)


WIDENED = "(widened)"
"""Marks a class of which some node needs an operand that the others lack, and so knows too much."""


DERIVED = "(derived)"
"""Marks weights that a rule has computed for an op of its own."""


class Projection(NamedTuple):
    """`slot` holds result `index` of the packed op in slot `of`; any of its results, for None."""

    slot: int
    of: int
    index: int | None  # type: ignore[assignment]

    def renumbered(self, slots: Sequence[int]) -> Projection:
        return Projection(slots[self.slot], slots[self.of], self.index)


class IsConstant(NamedTuple):
    """`slot` holds a known value; with `splat`, one whose elements all equal that number."""

    slot: int
    splat: float | None = None

    def renumbered(self, slots: Sequence[int]) -> IsConstant:
        return IsConstant(slots[self.slot], self.splat)


class Query(NamedTuple):
    """One variant of a rule's left side: one direction, family member, arity and operand order.

    Slot 0 is the first root. A place rule has `island` set, and only that slot.
    """

    rule: str
    slots: int
    atoms: tuple[Atom, ...] = ()
    projections: tuple[Projection, ...] = ()
    constants: tuple[IsConstant, ...] = ()
    island: bool = False
    distinct: tuple[tuple[int, int], ...] = ()
    """Pairs of slots that must hold different terms: the roots of a rule that has several."""
    repeats: bool = False
    """It is one root of a rule that has any number."""
    variant: Hashable = None
    """Private to `saturate.rewrite`: how to bind the rule's names from the slots."""


class NewOp(NamedTuple):
    """Make an op in the root's scope. It takes the next free slot.

    A constant is a `tf.Const` whose fact holds the value; its head has no `value` attribute.
    """

    head: Head
    operands: tuple[int, ...]
    results: tuple[Fact, ...]
    token: int | None = None


class NewResult(NamedTuple):
    """Result `index` of the packed op in slot `of`. It takes the next free slot."""

    of: int
    index: int  # type: ignore[assignment]


class NewPlace(NamedTuple):
    """`under(keys...)`, or `body_of(i)` with the graph as its key. It takes the next free slot."""

    kind: Literal["under", "body_of"]
    keys: tuple[Hashable, ...]

    def __str__(self) -> str:
        return self.kind


class Restructure(NamedTuple):
    """A change to the root that alters liveness or scopes, and so is made between rounds."""

    kind: Literal["call", "region", "route", "lift", "join", "unroll"]
    """Inline function `target` on the operands from `skip` on; inline region `target`; send a
    Switch's data to output `target`; or do what the builtin of that name does."""
    target: str | int = 0
    skip: int = 0


class Recipe(NamedTuple):
    """What to do about a match."""

    steps: tuple[NewOp | NewResult | NewPlace, ...] = ()
    unions: tuple[tuple[int, int], ...] = ()
    """Pairs of a root's slot and its replacement's. A dropped write is replaced by its token."""
    marks: tuple[tuple[int, str], ...] = ()
    restructure: Restructure | None = None
    assumed: frozenset[str] = frozenset()


class Rejection(NamedTuple):
    """Why a match is none after all."""

    kind: Literal["attribute", "constant", "device", "guard", "assumption", "type", "conflict"]
    """`conflict` is the rule's fault (the sides have different types) and stops the run."""
    reason: str
    line: int = 0
    """Of the clause or sub-pattern, in the rule's file."""
    span: tuple[int, int] = (0, 0)


class Setting(NamedTuple):
    """What holds of a whole run."""

    granted: frozenset[str] = frozenset()
    """The assumptions."""
    for_runtime: bool = False
    is_illegal: Callable[[str], bool] | None = None
    """Such an op never reaches the output, and so needs no kernel."""
    may_lift: bool = True
    """Whether the output may have regions where the input has executor ops."""
    runs_all: bool = False
    """Every matched op is sure to run, as when a rule is verified."""
    is_timed: bool = False
    """Extraction goes by measured times."""


class Program(Protocol):
    @property
    def functions(self) -> Mapping[str, FunctionInfo]: ...
