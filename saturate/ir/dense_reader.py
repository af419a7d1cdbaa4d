"""Reads `dense<...> : type`. The type comes last, so elements are split first and decoded after."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, NamedTuple

from saturate.ir.dense import STRING_ELEMENT, Dense, element_parts
from saturate.ir.limits import MAX_ELEMENTS, MAX_SPELLED_OUT
from saturate.ir.literals import Opaque
from saturate.ir.scanner import SCALAR, SPACE, STRING
from saturate.ir.types import Type, tensor

if TYPE_CHECKING:
    from saturate.ir.attribute_reader import AttributeReader

_HEX_DIGITS = re.compile(r'"0x([0-9A-Fa-f]*+)"(?= *>)')
_LITERAL = re.compile(rf'(?:[^">]++|{STRING})*')
_ELEMENT = re.compile(rf"{SCALAR}|{STRING}")
_ROW = rf"(?:{_ELEMENT.pattern})(?:, ?(?:{_ELEMENT.pattern})){{0,1000}}"
_TOKEN = re.compile(rf"{SPACE}([\[\](),>]|{_ROW})")
_BITS = bytes.maketrans(b"01", b"\0\1")


class _Listed(NamedTuple):
    elements: list[str]
    shape: tuple[int, ...]
    """That of the brackets around them."""


def read_dense(reader: AttributeReader) -> tuple[str, Dense | Opaque]:
    """The text as MLIR would print it, and the value."""
    reader.expect("<")
    start = reader.skip()
    literal = reader.match(_HEX_DIGITS) or _split(reader)
    reader.expect(">")
    end = reader.pos
    type = _read_type(reader)

    def as_written() -> str:
        return f"dense<{reader.text[start:end]} : {type.text}"

    if element_parts(type.element) is None and type.element != STRING_ELEMENT:
        return (text := as_written()), Opaque(text)
    size = math.prod(dim or 0 for dim in type.shape or ())
    data: bytes | str | list[bytes]
    if isinstance(literal, _Listed):
        data = _decode_listed(reader, literal, type, size, start)
    else:
        data = _decode_digits(reader, literal[1], type, size, start)
    dense = Dense(type, data)
    if data and not size:  # MLIR keeps the element of a splat that has no room for it
        scalar = Dense(tensor(str(type.element), ()), data)
        return scalar.text.removesuffix(scalar.type.text) + type.text, dense
    if type.element == "i1" and not isinstance(literal, _Listed) and not dense.is_splat:
        return as_written(), dense  # spelled out, a large mask would be fifty times as long
    return dense.text, dense


def _read_type(reader: AttributeReader) -> Type:
    reader.expect(":")
    start, type = reader.skip(), reader.type()
    if not type.is_static and not type.text.startswith(("vector<", "memref<")):
        reader.fail(f"a dense constant needs a static shape, not {type}", start)
    if math.prod(dim or 0 for dim in type.shape or ()) > MAX_ELEMENTS:
        reader.fail("a constant must have fewer than 2^63 elements", start)
    return type


def _decode_digits(
    reader: AttributeReader, digits: str, type: Type, size: int, at: int
) -> bytes | str | list[bytes]:
    parts = element_parts(type.element)
    if parts is None:
        return [b"0x" + digits.encode()]
    if type.element == "i1" and digits and len(digits) % 2 == 0:
        # Older versions of MLIR pack eight booleans in a byte.
        data = bytes.fromhex(digits)
        if len(data) == size or data in (b"\0", b"\xff"):
            return bytes(map(bool, data))
        if len(data) == (size + 7) // 8:
            bits = f"{int.from_bytes(data, 'little'):0{size}b}"
            return bits[::-1][:size].encode().translate(_BITS)
    step = 2 * parts[0].size * parts[1]
    if len(digits) not in (step, step * size):
        reader.fail(f"{len(digits)} hexadecimal digits do not fill {type}", at)
    return digits


def _decode_listed(
    reader: AttributeReader, listed: _Listed, type: Type, size: int, at: int
) -> bytes | list[bytes]:
    (elements, shape), parts = listed, element_parts(type.element)
    count = (size if shape or not elements else 1) * (parts[1] if parts else 1)
    if len(elements) != count or (shape and shape != type.shape):
        reader.fail(f"these elements do not have the shape of {type}", at)
    if any(element.startswith('"') != (parts is None) for element in elements):
        reader.fail(f"the elements of {type} must be {'numbers' if parts else 'strings'}", at)
    if parts is None:
        return [reader.unescape(element, at) for element in elements]
    try:
        return b"".join(map(parts[0].parse, elements))
    except ValueError as error:
        reader.fail(f"invalid {type.element}: {error}", at)


def _split(reader: AttributeReader) -> _Listed:
    """Reads up to the closing `>`, without recursion."""
    extent = _LITERAL.match(reader.text, reader.pos)
    if extent and extent.end() - reader.pos > MAX_SPELLED_OUT:
        message = f"a list of elements may be at most {MAX_SPELLED_OUT >> 20} MB long"
        reader.fail(message, hint="MLIR's tools print large constants in hexadecimal")
    elements: list[str] = []
    sizes: dict[int, int] = {}  # by depth
    counts: list[int] = []  # of the open lists
    previous, rank, in_pair = "<", None, False
    while True:
        found = _TOKEN.match(reader.text, reader.pos) or reader.expected("an element")
        token, after_item = found[1], previous not in ("<", "[", "(", ",")
        if token == ",":
            fits = after_item and (in_pair or bool(counts))
        elif token == ")":
            fits, in_pair = after_item and in_pair, False
        elif token == ">":
            fits = not counts and not in_pair
            if fits:
                return _Listed(elements, tuple(size for _, size in sorted(sizes.items())))
        elif token == "]":
            fits = bool(counts) and previous != "," and not in_pair
            fits = fits and sizes.setdefault(len(counts), counts[-1]) == counts.pop()
        else:
            opens = token in ("[", "(")
            items = [token] if opens else _ELEMENT.findall(token)
            fits = not after_item and not (in_pair and opens)
            if counts and not in_pair:
                counts[-1] += len(items)
            if token == "[":
                counts.append(0)
            elif token == "(":
                in_pair = True
            else:
                rank = len(counts) if rank is None else rank
                fits = fits and rank == len(counts)
                elements += items
        if not fits:
            reader.fail("these elements do not form a tensor")
        reader.pos, previous = found.end(), token
