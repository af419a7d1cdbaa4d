"""The string ops with which programs build their messages."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from saturate.ops.primitives.errors import Unsupported, require
from saturate.ops.primitives.operands import kind_of, widened
from saturate.ops.primitives.registry import INTEGER, Array, Call, Precision, kernel

_DIGITS = {4: (6, 9), 8: (15, 17)}  # by the size of a float: the fewer, if they identify it
_NEEDS_NO_ESCAPE = re.compile(rb"[\w .,:;=!?()/+-]*")


def _element(x: Array) -> bytes:
    if kind_of(x) in "biu":
        return b"%d" % x.item()
    if kind_of(x) == "f":
        x = widened(x)
        short, long = (b"%.*g" % (digits, x.item()) for digits in _DIGITS[x.itemsize])
        return short if x.dtype.type(short) == x else long
    text = x.item()
    if isinstance(text, bytes) and _NEEDS_NO_ESCAPE.fullmatch(text):
        return b'"%s"' % text
    raise Unsupported("there is no kernel for printing these elements")


def _summary(x: Array, edge: int, depth: int = 0) -> bytes:
    """As NumPy would print it, with `edge` rows at each end of an axis."""
    if x.ndim == 0:
        return _element(x)
    cut = 0 <= 2 * edge < len(x)
    shown = [*range(edge), None, *range(len(x) - edge, len(x))] if cut else range(len(x))
    rows = (b"..." if at is None else _summary(x[at, ...], edge, depth + 1) for at in shown)
    gap = b"\n" * (x.ndim - 1) + b" " * (depth + 1) if x.ndim > 1 else b" "
    return b"[%s]" % gap.join(rows)


@kernel("StringFormat", precision=Precision.EXACT)
def string_format(call: Call, *operands: Array) -> Array:
    if any(x.size == 0 for x in operands) or call.attr("summarize") == 0:
        raise Unsupported("there is no kernel for printing no elements")
    template = call.attr("template").split(call.attr("placeholder"))
    first, *rest = (part.encode(errors="surrogateescape") for part in template)
    require(len(rest) == len(operands), "the template needs a placeholder for each input")
    shown = (_summary(x, call.attr("summarize")) + after for x, after in zip(operands, rest))
    return np.array(first + b"".join(shown), object)


@kernel("AsString", INTEGER + "b", Precision.EXACT)
def as_string(call: Call, x: Array) -> Any:
    plain = {"precision": -1, "scientific": False, "shortest": False, "width": -1, "fill": ""}
    if any(call.attr(name, default) != default for name, default in plain.items()):
        raise Unsupported("there is a kernel for the default format only")
    return np.frompyfunc(lambda item: str(item).lower().encode(), 1, 1)(x)


@kernel("StringJoin", "O")
def string_join(call: Call, *operands: Array) -> Any:
    require(len({x.shape for x in operands} - {()}) <= 1, "the shapes differ")
    separator = call.attr("separator", "").encode(errors="surrogateescape")
    return np.frompyfunc(lambda *parts: separator.join(parts), len(operands), 1)(*operands)
