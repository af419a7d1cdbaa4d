"""Tensors as text and as JSON. Both read back to the same bits."""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from saturate.errors import SaturateError
from saturate.interpreter.values import TensorList, unboxed
from saturate.ir.types import tensor
from saturate.ops import dtypes
from saturate.ops.primitives import Array

SHOWN_ELEMENTS = 64
LARGE = 4096
"""A tensor with more elements is not spelled out in a report."""

_EMPTY = re.compile(r"empty\((\d+(?:,\s*\d+)*)\)")
_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s,\[\]]+')


def parse_literal(text: str, dtype: str) -> Array:
    """Nested lists of numbers, `nan`, `inf`, `true`, `false` or strings, or `empty(0, 3)`."""
    if match := _EMPTY.fullmatch(text.strip()):
        shape = [int(dim) for dim in match[1].split(",")]
        if 0 not in shape:
            raise SaturateError(f"{text} is not empty: no dimension is 0")
        try:
            return np.empty(shape, dtypes.to_numpy(dtype))
        except ValueError as error:
            raise SaturateError(f"cannot make {text[:60]}: {error}") from None
    if dtype == dtypes.STRING and not text.startswith(("[", '"')):
        return as_dtype(text, dtype)
    try:
        quoted = _WORD.sub(lambda word: word[0] if word[0][0] == '"' else json.dumps(word[0]), text)
        nested = json.loads(quoted)
    except (ValueError, RecursionError):
        raise SaturateError(f"cannot read {text!r} as a tensor, such as [[1, 2], [3, 4]]") from None
    return as_dtype(nested, dtype)


def as_dtype(value: Any, dtype: str) -> Array:
    """An array, or nested lists of numbers or of their text. Only floats are ever rounded."""
    target = dtypes.to_numpy(dtype)
    if isinstance(value, np.ndarray) and value.dtype == target and target.kind != "O":
        return value
    try:
        with np.errstate(over="ignore"):
            items = np.array(value, object)
            elements = [_element(item, dtype) for item in items.ravel()]
            return np.array(elements, target).reshape(items.shape)
    except (ValueError, TypeError, OverflowError) as error:
        raise SaturateError(f"not a tensor of {dtype}: {error}") from None


def _element(item: Any, dtype: str) -> Any:
    if isinstance(item, list | tuple):
        raise ValueError("its rows differ in length")
    if dtype == dtypes.STRING:
        return item if isinstance(item, bytes) else str(item).encode(errors="surrogateescape")
    if dtypes.is_float(dtype):
        return float(item)
    if dtypes.is_complex(dtype):
        return complex(item)
    word = str(item).lower()
    if dtypes.is_bool(dtype):
        if word not in ("true", "false", "0", "1"):
            raise ValueError(f"{item} is neither true nor false")
        return word in ("true", "1")
    if not re.fullmatch(r"[-+]?\d+(\.0*)?", word):
        raise ValueError(f"{item} is not an integer")
    return int(word.partition(".")[0])


def _word(item: Any) -> str:
    if isinstance(item, bytes):
        return json.dumps(item.decode(errors="surrogateescape"))
    return str(item).lower().strip("()") if isinstance(item, np.generic) else str(item)


def literal(x: Array, limit: int | None = None) -> str:
    """What `parse_literal` reads, unless there are more than `limit` elements."""
    if isinstance(held := unboxed(x), TensorList):
        items = ("unset" if item is None else literal(item, limit) for item in held.items)
        return f"list({', '.join(items)})"
    if x.size == 0 and x.ndim > 1:
        return f"empty({', '.join(map(str, x.shape))})"
    if limit is not None and x.size > limit:
        return f"[{', '.join(map(_word, x.flat[:4]))}, ..., {_word(x.flat[-1])}]"
    if x.ndim == 0:
        return _word(x[()])
    return f"[{', '.join(literal(x[index, ...], limit) for index in range(len(x)))}]"


def dtype_of(x: Array) -> str:
    held = unboxed(x)
    if held is None or isinstance(held, bytes):
        return dtypes.from_numpy(x.dtype)
    return dtypes.VARIANT if isinstance(held, TensorList) else dtypes.RESOURCE


def show_tensor(x: Array, in_full: bool = False) -> str:
    return f"{literal(x, None if in_full else SHOWN_ELEMENTS)} : {tensor(dtype_of(x), x.shape)}"


def tensor_to_json(x: Array, limit: int | None = None) -> dict[str, Any]:
    """The value is null if there are more than `limit` elements."""
    value = _json(x.tolist()) if limit is None or x.size <= limit else None
    return {"dtype": dtype_of(x), "shape": list(x.shape), "value": value}


def _json(item: Any) -> Any:
    """Numbers that JSON lacks, or that its readers lose, are strings: nan, inf, -inf and -0.0."""
    match item:
        case list():
            return [_json(each) for each in item]
        case TensorList():
            return [None if each is None else tensor_to_json(each) for each in item.items]
        case bytes():
            return item.decode(errors="surrogateescape")
        case int() | float() if repr(item) not in ("nan", "inf", "-inf", "-0.0"):
            return item
    return str(item).strip("()")
