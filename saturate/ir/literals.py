"""What attributes decode to, where Python has no type of its own."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

from saturate.ir.types import Shape


class _Record:
    """Equal by class and fields. Not a tuple, which would be taken for a list attribute."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))


@dataclass(eq=False, repr=False)
class Symbol(_Record):
    """`@name`."""

    name: str


@dataclass(eq=False, repr=False)
class ShapeAttr(_Record):
    """`#tf_type.shape<2x?>`."""

    dims: Shape


@dataclass(eq=False, repr=False)
class FuncAttr(_Record):
    """`#tf_type.func<@name, {...}>`."""

    name: str
    attrs: dict[str, Any]


@dataclass(eq=False, repr=False)
class Opaque(_Record):
    """An attribute that is known only by its text."""

    text: str


class Unit(Enum):
    """The value of an attribute that is only present or absent."""

    UNIT = "unit"


UNIT = Unit.UNIT
