"""What the checker needs to be told about ops, builtins and imports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from dsl import tree
from dsl.checker.kinds import Kind

BUILT_IN = "the op table"


class AttributeInfo(NamedTuple):
    kind: str
    """As TensorFlow spells it: `int`, `list(int)`, `type`..."""
    is_required: bool
    allowed: tuple[str, ...]
    """The strings that it may be; empty if any will do."""
    fields: tuple[str, ...] = ()
    """Empty if it has none, or they are not known."""


class OpInfo(NamedTuple):
    name: str
    operands: tuple[str, ...]
    """Their names. One that stands for any number ends in `...`."""
    attributes: Mapping[str, AttributeInfo]
    results: int | None
    """None if their number varies."""
    effect: str
    """Empty for a pure op, `read`, or else the name of a class of writes."""
    sees_state: bool

    @property
    def is_write(self) -> bool:
        return self.effect not in ("", "read")


class Writes(NamedTuple):
    """How many writes of each op an expression makes."""

    least: Counter[str]
    most: Counter[str]


class Function(NamedTuple):
    """A builtin, a definition or an analysis."""

    parameters: tuple[str, ...] | None
    """Keys of `kinds.WANTED`; `?` marks an optional one and `*` any number. None for a constant."""
    result: Kind
    writes: Writes | None = None
    """Given for a definition."""
    is_analysis: bool = False


class NoValue(Exception):
    """An expression that must be constant has no value. The message says why."""


class Environment(Protocol):
    @property
    def functions(self) -> Mapping[str, Function]:
        """The builtins, the predefined constants, and what the imports define."""

    @property
    def assumptions(self) -> Collection[str]: ...

    @property
    def traits(self) -> Collection[str]: ...

    @property
    def effects(self) -> Collection[str]:
        """The words after `is` that state an op's effect."""

    def is_fixed(self, name: str) -> bool:
        """Whether a name has a value before anything is matched."""

    def op(self, name: str) -> OpInfo | None: ...

    def op_names(self) -> Collection[str]: ...

    def origin(self, op: str, is_defined: bool) -> str | None:
        """Where else an op is declared. One that this file defines may be `BUILT_IN`."""

    def imported_rules(self) -> Mapping[str, str]:
        """The `path:line` of each rule that the user's other files bring in."""

    def imported_sets(self) -> Collection[str]:
        """The rules, sets and files that imports bring in."""

    def shipped_files(self) -> Collection[str]: ...

    def shipped_sets(self) -> Collection[str]:
        """All names that the shipped files offer."""

    def family(self, loops: Sequence[tree.Loop]) -> list[dict[str, Kind]]:
        """The kinds of the loops' variables, for each member. Raises `NoValue`."""

    def default_error(self, attribute: tree.Attribute) -> str:
        """What is wrong with the default of a custom op's attribute, if anything."""

    def type_error(self, text: str) -> str:
        """What is wrong with a type, if anything."""
