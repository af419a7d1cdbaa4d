"""Types. They are interned by their text, so `is` compares them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

Shape = tuple[int | None, ...] | None
"""Dimensions, with None for a dynamic one; None for an unknown rank."""

_TENSOR = re.compile(r"tensor<(\*x|(?:(?:\d+|\?)x)*)(.+)>", re.DOTALL)


class Type:
    """A type. For a tensor, `element` is the text of its element type; otherwise it is None."""

    __slots__ = ("element", "is_ref", "is_resource", "shape", "text")
    _interned: ClassVar[dict[str, Type]] = {}

    text: str
    element: str | None
    shape: Shape
    is_ref: bool
    is_resource: bool

    def __new__(cls, text: str) -> Type:
        known = cls._interned.get(text)
        if known is not None:
            return known
        self = cls._interned[text] = super().__new__(cls)
        self.text, self.element, self.shape = text, None, None
        if match := _TENSOR.fullmatch(text):
            self.element = match[2]
            if match[1] != "*x":
                self.shape = tuple(None if d == "?" else int(d) for d in match[1].split("x")[:-1])
        element = self.element or ""
        self.is_resource = element.startswith("!tf_type.resource")
        self.is_ref = element.startswith("!tf_type.") and element.endswith("ref")
        return self

    def __reduce__(self) -> tuple[type[Type], tuple[str]]:
        return Type, (self.text,)

    def __repr__(self) -> str:
        return self.text

    @property
    def dtype(self) -> str:
        """The element type without a resource's or variant's subtypes; a non-tensor's text."""
        element = self.element or self.text
        if element.startswith(("!tf_type.resource<", "!tf_type.variant<")):
            return element.partition("<")[0]
        return element

    @property
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape


def tensor(element: str, shape: Shape) -> Type:
    dims = "*x" if shape is None else "".join(f"{'?' if d is None else d}x" for d in shape)
    return Type(f"tensor<{dims}{element}>")


CONTROL = Type("!tf_executor.control")
TOKEN = Type("!tf_executor.token")


def join_types(types: Iterable[Type]) -> str:
    return ", ".join([type.text for type in types])


def join_results(types: Sequence[Type]) -> str:
    """What follows the arrow of a function type."""
    bare = len(types) == 1 and not types[0].text.startswith("(")
    return types[0].text if bare else f"({join_types(types)})"


SIGNATURES: dict[Type, tuple[tuple[Type, ...], tuple[Type, ...]]] = {}
"""The parts of function types, kept so that one with hundreds of inputs is read only once."""


def function_type(inputs: Sequence[Type], results: Sequence[Type]) -> Type:
    """`saturate.ir.attributes.signature` takes it apart again."""
    type = Type(f"({join_types(inputs)}) -> {join_results(results)}")
    SIGNATURES[type] = tuple(inputs), tuple(results)
    return type
