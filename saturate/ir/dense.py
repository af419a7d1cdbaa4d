"""The value of a `dense<...>` attribute."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from saturate.ir.scalars import SCALARS, Scalar
from saturate.ir.scanner import quote
from saturate.ir.types import Type

STRING_ELEMENT = "!tf_type.string"
_FEW = 100  # MLIR prints more elements than this in hexadecimal


def element_parts(element: str | None) -> tuple[Scalar, int] | None:
    """The kind of number in an element, and how many it holds: two if it is complex."""
    if element in ("complex<f32>", "complex<f64>"):
        return SCALARS[element[8:-1]], 2
    return (SCALARS[element], 1) if element in SCALARS else None


class Dense:
    """A tensor of static shape, in row-major order. A splat holds its one element only once.

    `data` is the elements' bytes (as `raw`), those bytes in hexadecimal, or a list of strings.
    """

    def __init__(self, type: Type, data: bytes | str | list[bytes]) -> None:
        self.type = type
        self.size = math.prod(dim or 0 for dim in type.shape or ())
        parts = element_parts(type.element)
        step = parts[0].size * parts[1] * (2 if isinstance(data, str) else 1) if parts else 1
        first = data[:step]
        if not self.size:
            data = data[:0]
        elif data[step : 2 * step] == first and data == first * (len(data) // step):
            data = first
        self._data = data
        self.is_splat = len(data) == step

    @classmethod
    def of(cls, type: Type, elements: Sequence[Any]) -> Dense:
        """From a flat sequence of Python values: all of them, or one for a splat."""
        parts = element_parts(type.element)
        if parts is None:
            return cls(type, [e.encode() if isinstance(e, str) else e for e in elements])
        if parts[1] == 2:
            elements = [part for element in elements for part in (element.real, element.imag)]
        return cls(type, b"".join(map(parts[0].pack, elements)))

    @cached_property
    def raw(self) -> bytes | None:
        """Little-endian bytes, with a byte for each boolean. None for strings."""
        if isinstance(self._data, list):
            return None
        return bytes.fromhex(self._data) if isinstance(self._data, str) else self._data

    @cached_property
    def elements(self) -> list[Any]:
        """Flat; bool, int, float, complex or bytes."""
        parts = element_parts(self.type.element)
        if parts is None:
            return list(self._data)
        numbers = [parts[0].unpack(piece) for piece in self._pieces(parts[0])]
        return numbers if parts[1] == 1 else list(map(complex, numbers[::2], numbers[1::2]))

    @cached_property
    def text(self) -> str:
        return f"dense<{self._literal()}> : {self.type.text}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dense) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text

    def _pieces(self, scalar: Scalar) -> list[bytes]:
        raw = self.raw or b""
        return [raw[at : at + scalar.size] for at in range(0, len(raw), scalar.size)]

    def _literal(self) -> str:
        data, parts = self._data, element_parts(self.type.element)
        if not self.size:
            return ""
        if isinstance(data, list) or parts is None:
            items = [quote(element) for element in self.elements]
        elif self.size > _FEW and not self.is_splat and self.type.element != "i1":
            # Versions of MLIR disagree on how booleans are packed, so those are spelled out.
            return f'"0x{(data if isinstance(data, str) else data.hex()).upper()}"'
        else:
            items = [parts[0].show(piece) for piece in self._pieces(parts[0])]
            if parts[1] == 2:
                items = [f"({real},{imag})" for real, imag in zip(items[::2], items[1::2])]
        if not self.is_splat:
            for dim in reversed(self.type.shape or ()):
                assert dim
                items = [f"[{', '.join(items[at : at + dim])}]" for at in range(0, len(items), dim)]
        return items[0]
