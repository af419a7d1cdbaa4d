"""What attributes decode to, where Python has no type of its own."""

from __future__ import annotations

from enum import Enum
from typing import Any

from saturate.ir.types import Shape


class _Record:
    """Equal by class and fields. Not a tuple, which would be taken for a list attribute."""

    __slots__: tuple[str, ...] = ()

    def __repr__(self) -> str:
        fields = ", ".join(repr(getattr(self, field)) for field in self.__slots__)
        return f"{type(self).__name__}({fields})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))


class Symbol(_Record):
    """`@name`."""

    __slots__ = __match_args__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class ShapeAttr(_Record):
    """`#tf_type.shape<2x?>`."""

    __slots__ = __match_args__ = ("dims",)

    def __init__(self, dims: Shape) -> None:
        self.dims = None if dims is None else tuple(dims)


class FuncAttr(_Record):
    """`#tf_type.func<@name, {...}>`."""

    __slots__ = __match_args__ = ("name", "attrs")

    def __init__(self, name: str, attrs: dict[str, Any]) -> None:
        self.name = name
        self.attrs = attrs


class Opaque(_Record):
    """An attribute that is known only by its text."""

    __slots__ = __match_args__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class Unit(Enum):
    """The value of an attribute that is only present or absent."""

    UNIT = "unit"


UNIT = Unit.UNIT
