"""Numbers of MLIR's element types: between literals, Python values and little-endian bytes."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple


class Integer(NamedTuple):
    bits: int
    signed: bool | None
    """None for a signless type, which takes literals of either kind and prints them signed."""

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8

    def pack(self, value: int) -> bytes:
        low = 0 if self.signed is False else -(1 << self.bits - 1)
        if not low <= value < 1 << self.bits - bool(self.signed):
            raise ValueError(f"{value} is out of range")
        return (value % (1 << self.bits)).to_bytes(self.size, "little")

    def unpack(self, data: bytes) -> int:
        if self.bits == 1:
            return data != b"\0"
        return int.from_bytes(data, "little", signed=self.signed is not False)

    def parse(self, literal: str) -> bytes:
        if literal in ("true", "false") and self.bits == 1:
            return self.pack(literal == "true")
        try:
            value = int(literal, 16 if "0x" in literal else 10)
        except ValueError:
            raise ValueError(f"{literal[:40]} is not an integer") from None
        return self.pack(value)

    def show(self, data: bytes) -> str:
        return str(self.unpack(data)).lower()


class Float(NamedTuple):
    size: int
    precision: int
    code: str
    """For `struct`. A bf16 is the upper half of an f32."""

    def pack(self, value: float) -> bytes:
        try:
            if self.precision == 8 and math.isfinite(value) and value:
                quantum = 2.0 ** (max(math.frexp(value)[1], -125) - self.precision)
                value = math.copysign(round(value / quantum) * quantum, value)
            return struct.pack(self.code, value)[-self.size :]
        except OverflowError:
            return self.pack(math.copysign(math.inf, value))

    def unpack(self, data: bytes) -> float:
        value: float = struct.unpack(self.code, data.rjust(struct.calcsize(self.code), b"\0"))[0]
        return value

    def parse(self, literal: str) -> bytes:
        if literal.startswith("0x"):
            return Integer(8 * self.size, False).parse(literal)
        if "." not in literal:
            raise ValueError(f"{literal[:40]} needs a decimal point to be a value")
        return self.pack(float(literal))

    def show(self, data: bytes) -> str:
        """As MLIR does: six digits if they suffice, else all of them, else the bits."""
        value = self.unpack(data)
        sign = "-" * (data[-1] >> 7)
        if not value:
            return sign + "0.000000e+00"
        if math.isfinite(value):
            digits, power = _decimal(abs(value), 6)
            short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power:+03}"
            if self.pack(float(short)) == data:
                return short
            wanted = 2 + self.precision * 59 // 196
            digits, power = _decimal(abs(value), wanted)
            if power < -3 or power >= min(len(digits) + 3, wanted):
                return f"{sign}{digits[0]}.{digits[1:] or 0}E{power:+}"
            if power < 0:
                return f"{sign}0.{'0' * (-power - 1)}{digits}"
            if power < len(digits) - 1:
                return f"{sign}{digits[: power + 1]}.{digits[power + 1 :]}"
        return "0x" + data[::-1].hex().upper()


def _decimal(value: float, wanted: int) -> tuple[str, int]:
    """Significant digits and the power of ten of the first.

    LLVM cuts the number down by an estimate of its length before it rounds, which is why
    1e-4 is printed as 9.99999974E-5. To print the same digits we do likewise.
    """
    numerator, denominator = value.as_integer_ratio()
    scale = denominator.bit_length() - 1
    number = numerator * 5**scale
    cut = max(0, number.bit_length() - (wanted * 196 + 58) // 59) * 59 // 196
    number //= 10**cut
    if (excess := len(str(number)) - wanted) > 0:
        number = (number // 10 ** (excess - 1) + 5) // 10
        cut += excess
    return str(number).rstrip("0"), len(str(number)) - 1 + cut - scale


Scalar = Integer | Float

SCALARS: dict[str, Scalar] = {
    "i1": Integer(1, None),
    "index": Integer(64, None),
    **{
        f"{prefix}{bits}": Integer(bits, signed)
        for prefix, signed in (("i", None), ("si", True), ("ui", False))
        for bits in (8, 16, 32, 64)
    },
    "f16": Float(2, 11, "<e"),
    "bf16": Float(2, 8, "<f"),
    "f32": Float(4, 24, "<f"),
    "f64": Float(8, 53, "<d"),
}
"""The types whose numbers are decoded. Those of others pass through as text."""
