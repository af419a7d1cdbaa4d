"""What flows along edges: arrays, and the few things that are not."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from saturate.ir.types import Shape
from saturate.ops.primitives import Array


@dataclass(eq=False)
class Variable:
    name: str | None
    """None if nothing outside the program can reach it."""
    contents: Array | None = None
    origin: Hashable = None

    @property
    def key(self) -> Hashable:
        """The same in every run of the program."""
        return self.origin or ("variable", self.name)

    def __str__(self) -> str:
        return f"<variable {self.name}>" if self.name else "<variable>"


class Ref(NamedTuple):
    """A ref to a variable or, with `view`, a tensor that may share the buffer that was `seen`."""

    variable: Variable
    view: Array | None = None
    seen: Array | None = None


@dataclass(frozen=True, eq=False)
class TensorList:
    items: tuple[Array | None, ...]
    """None for an element that was never set."""
    element_shape: Shape
    capacity: int = -1


class Poison(NamedTuple):
    """The result of a pure op that raised. An unused op may be dropped, so only a use raises."""

    error: Exception


Datum = Array | Ref | Poison


def boxed(handle: Variable | TensorList) -> Array:
    """A resource or a variant as a scalar tensor."""
    box = np.empty((), object)
    box[()] = handle
    return box


def unboxed(x: Array) -> Any:
    """What a scalar tensor of objects holds; None for any other tensor."""
    return x.item() if x.dtype.kind == "O" and x.size == 1 else None
