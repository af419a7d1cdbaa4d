"""Between the numbers and lists of rules, and typed constants."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.facts import Constant, Fact, stored_dtype
from saturate.rewrite.query import Signature
from saturate.rewrite.values import Made, Term, Unknown, deeply_plain, show

CONST = Signature("tf.Const", 0, 1)


def constant_term(constant: Constant) -> Term:
    fact = Fact(constant.type, constant)
    if constant.type.element is None:
        return Term(fact, Made(*spelling("arith", constant), (), (fact,)))
    return Term(fact, Made(CONST, NO_ATTRS, (), (fact,)))


def spelling(dialect: str, constant: Constant) -> tuple[Signature, Attrs]:
    """Of the op that makes it in `arith` or `stablehlo`."""
    return Signature(f"{dialect}.constant", 0, 1), Attrs({"value": constant.attr}, ["value"])


def number_term(value: Any, type: Type) -> Term:
    """For a type that is no tensor."""
    return constant_term(to_constant(value, stored_dtype(type), ()).as_type(type))


def flatten(value: Any) -> list[Any]:
    return (
        [leaf for item in value for leaf in flatten(item)] if isinstance(value, list) else [value]
    )


def natural_dtype(value: Any) -> str:
    """The dtype of a constant about which nothing else is said."""
    leaves = flatten(deeply_plain(value))
    kinds = {type(leaf) for leaf in leaves}
    for kind, dtype in ((str, dtypes.STRING), (complex, "complex<f32>"), (float, "f32")):
        if kind in kinds:
            return dtype
    if kinds == {bool}:
        return dtypes.BOOL
    return "i64" if any(isinstance(n, int) and not -(2**31) <= n < 2**31 for n in leaves) else "i32"


def to_constant(value: Any, dtype: str, shape: Sequence[int] | None = None) -> Constant:
    """A number or nested list in a dtype that can hold it; broadcast if a `shape` is given."""
    value, dtype = deeply_plain(value), dtypes.value_dtype(dtype)
    if not dtypes.has_numpy(dtype):
        raise Unknown(f"there are no constants of dtype {dtype}", "type")
    try:
        with np.errstate(over="ignore"):
            array = np.array(_converted(value, dtype), dtypes.to_numpy(dtype))
        if dtypes.is_float(dtype) and np.isfinite(array).sum() < sum(
            map(math.isfinite, flatten(value))
        ):
            raise OverflowError
        return Constant.from_array(array if shape is None else np.broadcast_to(array, shape))
    except (TypeError, ValueError, OverflowError):
        raise Unknown(f"{show(value)} is not a tensor of {dtype}", "type") from None


def _converted(value: Any, dtype: str) -> Any:
    if isinstance(value, list):
        return [_converted(item, dtype) for item in value]
    if dtype == dtypes.STRING:
        return str.encode(value, errors="surrogateescape")
    if not isinstance(value, int | float | complex):
        raise TypeError
    if dtypes.is_float(dtype):
        return float(value)  # type: ignore[arg-type]
    if dtypes.is_complex(dtype):
        return value
    whole = int(value)  # type: ignore[arg-type]
    if whole != value or (dtype == dtypes.BOOL and whole not in (0, 1)):
        raise ValueError
    return whole


def has_value(constant: Constant, value: Any, splat: bool = False) -> bool:
    """Whether a constant is `value` in its own dtype. NaNs are alike, and zeros have signs."""
    if splat and isinstance(value, int | float) and value in (0, 1, -1) and constant.splat != value:
        return False  # the usual question and answer; no dtype rounds these numbers
    if constant.type.element is None:
        constant = constant.as_type(tensor(stored_dtype(constant.type), ()))
    try:
        shape = constant.array.shape if splat else None
        wanted = to_constant(value, constant.type.dtype, shape)
    except Unknown:
        return False
    if wanted is constant:
        return not splat or constant.is_splat
    both_splats = wanted.type is constant.type and wanted.is_splat and constant.is_splat
    return both_splats and all(c.splat != c.splat for c in (wanted, constant))
