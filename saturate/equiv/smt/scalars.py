"""One element in Z3: a boolean, a bit vector or an IEEE float."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, TypeAlias

import z3

from saturate.ops import dtypes

Expr: TypeAlias = Any  # Z3 ships no type annotations

NEAREST = z3.RNE()

_FLOAT_FORMATS = {"f16": (5, 11), "bf16": (8, 8), "f32": (8, 24), "f64": (11, 53)}


class Unsupported(Exception):
    """The encoding does not cover this. The message says what."""


def is_encodable(dtype: str) -> bool:
    return dtype in _FLOAT_FORMATS or dtypes.is_int(dtype) or dtypes.is_bool(dtype)


@cache
def sort_of(dtype: str) -> Expr:
    if not is_encodable(dtype):
        raise Unsupported(f"elements of type {dtype}")
    if dtypes.is_bool(dtype):
        return z3.BoolSort()
    if dtypes.is_int(dtype):
        return z3.BitVecSort(dtypes.bit_width(dtype))
    return z3.FPSort(*_FLOAT_FORMATS[dtype])


def literal(value: Any, dtype: str) -> Expr:
    """`value`, which `dtype` must be able to hold."""
    sort = sort_of(dtype)
    if dtypes.is_bool(dtype):
        return z3.BoolVal(bool(value))
    if dtypes.is_int(dtype):
        return z3.BitVecVal(int(value), sort)
    return _float_literal(float(value).hex(), dtype)


@cache
def _float_literal(hexadecimal: str, dtype: str) -> Expr:
    """Keyed by text, since a cache takes 0.0 and -0.0 for one key."""
    value, sort = float.fromhex(hexadecimal), sort_of(dtype)
    if math.isnan(value):
        return z3.fpNaN(sort)
    bits = dtypes.to_numpy(dtype).type(value).view(f"u{(sort.ebits() + sort.sbits()) // 8}")
    return z3.simplify(z3.fpBVToFP(z3.BitVecVal(int(bits), sort.ebits() + sort.sbits()), sort))


def value_in(model: Expr, element: Expr, dtype: str) -> Any:
    """What a model gives an element, as a NumPy scalar."""
    numpy = dtypes.to_numpy(dtype)
    value = model.eval(element, model_completion=True)
    if dtypes.is_bool(dtype):
        return numpy.type(z3.is_true(value))
    if dtypes.is_float(dtype):
        if value.isNaN():
            return numpy.type(math.nan)
        value = z3.simplify(z3.fpToIEEEBV(value))
    return dtypes.to_numpy(f"ui{8 * numpy.itemsize}").type(value.as_long()).view(numpy)


def cast(x: Expr, source: str, target: str) -> Expr:
    """`tf.Cast`. A float beyond an integer's range gives an unspecified value, here as there."""
    if source == target:
        return x
    sort = sort_of(target)
    if dtypes.is_bool(source):
        return z3.If(x, literal(1, target), literal(0, target))
    if dtypes.is_bool(target):
        return z3.Not(z3.fpIsZero(x)) if dtypes.is_float(source) else x != 0
    if dtypes.is_int(target):
        if dtypes.is_float(source):
            return (z3.fpToSBV if dtypes.is_signed(target) else z3.fpToUBV)(z3.RTZ(), x, sort)
        extra = sort.size() - x.size()
        if extra <= 0:
            return z3.Extract(sort.size() - 1, 0, x)
        return (z3.SignExt if dtypes.is_signed(source) else z3.ZeroExt)(extra, x)
    if target in ("f16", "bf16") and source != "f32":  # Eigen rounds twice
        return cast(cast(x, source, "f32"), "f32", target)
    if dtypes.is_float(source):
        return z3.fpFPToFP(NEAREST, x, sort)
    return (z3.fpSignedToFP if dtypes.is_signed(source) else z3.fpUnsignedToFP)(NEAREST, x, sort)
