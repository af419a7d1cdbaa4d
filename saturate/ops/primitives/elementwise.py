"""Arithmetic, comparisons, selection and casts."""

from __future__ import annotations

import functools
import math
from functools import reduce
from typing import Any

import numpy as np

from saturate.ops.definition import InferenceError
from saturate.ops.dimensions import broadcast_shapes, merge_shapes
from saturate.ops.dtypes import bit_width, float_limits
from saturate.ops.primitives.errors import BadValue, Unsupported, require
from saturate.ops.primitives.operands import kind_of, same_shapes, widened
from saturate.ops.primitives.registry import (
    BOOLEAN,
    FLOAT,
    INEXACT,
    INTEGER,
    NUMBER,
    REAL,
    Array,
    Call,
    Function,
    Precision,
    kernel,
)
from saturate.ops.primitives.site import Shape, Site, merge_all, shape_of, shapes_of
from saturate.ops.traits import SAME_SHAPE, TRAITS, UNARY

shapes_of(
    {
        "ToBool": lambda site: (),
        UNARY: lambda site: site.shape(0),
        "ClipByValue": lambda site: site.shape(0),
        SAME_SHAPE: lambda site: merge_all(site.shapes),
        "Select": lambda site: merge_shapes(site.shape(1), site.shape(2)),
    }
)


EXACT, ZERO_TIE, APPROXIMATE = Precision.EXACT, Precision.ZERO_TIE, Precision.APPROXIMATE


def _elementwise(
    names: str, kinds: str, precision: Precision, function: Function, widens: bool = True
) -> None:
    @kernel(names, kinds, precision)
    def apply(call: Call, *operands: Array) -> Any:
        call.broadcast(*operands)
        return function(*(map(widened, operands) if widens else operands))


def _nonzero(divisor: Array, dividend: Array) -> Array:
    if dividend.size and not divisor.all():
        raise BadValue("integer division by zero")
    return divisor


def _divide(x: Array, y: Array) -> Any:
    if kind_of(x) == "c" and not all(np.isfinite(each).all() for each in (x, y, x / y)):
        raise Unsupported("kernels differ on complex division at zero, infinity and NaN")
    if kind_of(x) in INEXACT:
        return x / y
    return (x - np.fmod(x, _nonzero(y, x))) // y  # rounds towards zero


def _floor_divide(x: Array, y: Array) -> Any:
    return x // _nonzero(y, x) if kind_of(x) in INTEGER else np.floor(x / y)


def _remainder(x: Array, y: Array) -> Any:
    return np.fmod(x, _nonzero(y, x) if kind_of(x) in INTEGER else y)


def _floor_remainder(x: Array, y: Array) -> Any:
    rest = _remainder(x, y)
    return np.where((rest != 0) & ((y < 0) != (rest < 0)), rest + y, rest)


def _power(x: Array, y: Array) -> Any:
    if kind_of(x) in INTEGER and x.size and (y < 0).any():
        raise BadValue("an integer is raised to a negative power")
    # With a scalar exponent NumPy takes short cuts, such as sqrt for 0.5, that differ at -0.
    base, exponent = np.broadcast_arrays(x, y)
    return np.power(base.flatten(), exponent.flatten()).reshape(base.shape)


def _shift(direction: Function) -> Function:
    return lambda x, y: direction(x, np.clip(y, 0, 8 * x.itemsize - 1))


def _by_element(function: Function) -> Function:
    return lambda x: np.vectorize(function, otypes=[np.float64])(x)


def _erf(x: Array) -> Any:
    if x.itemsize == 8 and (np.abs(x) > 1e150).any():
        raise Unsupported("TensorFlow may give NaN for a huge f64")
    return _by_element(math.erf)(x)


def _sigmoid(x: Array) -> Any:
    return np.exp(-np.logaddexp(0.0, -x.astype(np.float64)))


@shape_of(TRAITS["broadcasting"])
def broadcasting_shape(site: Site) -> Shape:
    shapes = site.shapes
    if site.attrs.value("incompatible_shape_error", True):
        return reduce(broadcast_shapes, shapes)
    # Such a comparison gives one boolean for operands that turn out not to broadcast.
    if () not in shapes and not all(fact.type.is_static for fact in site.operands):
        return None
    try:
        return reduce(broadcast_shapes, shapes)
    except InferenceError:
        return ()


_elementwise("Add", NUMBER + "O", EXACT, np.add)
_elementwise("AddV2", NUMBER, EXACT, np.add)
_elementwise("Sub", NUMBER, EXACT, np.subtract)
_elementwise("Mul", NUMBER, EXACT, np.multiply)
_elementwise("Div RealDiv", NUMBER, EXACT, _divide)
_elementwise("TruncateDiv", INTEGER, EXACT, _divide)
_elementwise("Mod TruncateMod", REAL, EXACT, _remainder)
_elementwise("FloorMod", REAL, EXACT, _floor_remainder)
_elementwise("Pow", REAL, APPROXIMATE, _power)
_elementwise("Atan2", FLOAT, APPROXIMATE, np.arctan2)
_elementwise("Maximum", REAL, ZERO_TIE, np.maximum)
_elementwise("Minimum", REAL, ZERO_TIE, np.minimum)
_elementwise("SelectV2", BOOLEAN, Precision.MOVED, np.where, widens=False)
# A small float's quotient or difference is rounded before the next step.
_elementwise("FloorDiv", REAL, EXACT, _floor_divide, widens=False)
_elementwise("SquaredDifference", REAL, EXACT, lambda x, y: (x - y) * (x - y), widens=False)

_elementwise("Less", REAL, EXACT, np.less)
_elementwise("LessEqual", REAL, EXACT, np.less_equal)
_elementwise("Greater", REAL, EXACT, np.greater)
_elementwise("GreaterEqual", REAL, EXACT, np.greater_equal)
_elementwise("LogicalAnd", BOOLEAN, EXACT, np.logical_and)
_elementwise("LogicalOr", BOOLEAN, EXACT, np.logical_or)
_elementwise("LogicalNot", BOOLEAN, EXACT, np.logical_not)
_elementwise("BitwiseAnd", INTEGER, EXACT, np.bitwise_and)
_elementwise("BitwiseOr", INTEGER, EXACT, np.bitwise_or)
_elementwise("BitwiseXor", INTEGER, EXACT, np.bitwise_xor)
_elementwise("Invert", INTEGER, EXACT, np.invert)
_elementwise("LeftShift", INTEGER, EXACT, _shift(np.left_shift))
_elementwise("RightShift", INTEGER, EXACT, _shift(np.right_shift))

_elementwise("Neg", NUMBER, EXACT, np.negative)
_elementwise("Abs", REAL, EXACT, np.abs)
_elementwise("Sign", REAL, ZERO_TIE, np.sign)
_elementwise("Square", NUMBER, EXACT, lambda x: x * x)
# On vectors of f32, TensorFlow refines an estimate, and may give 0.99999994 for 1.
_elementwise("Reciprocal Inv", INEXACT, APPROXIMATE, lambda x: _divide(np.ones_like(x), x))
_elementwise("Sqrt", FLOAT, EXACT, np.sqrt)
_elementwise("Floor", FLOAT, EXACT, np.floor)
_elementwise("Ceil", FLOAT, EXACT, np.ceil)
_elementwise("Rint", FLOAT, EXACT, np.rint)
_elementwise("Round", REAL, ZERO_TIE, np.round)
_elementwise("IsNan", FLOAT, EXACT, np.isnan)
_elementwise("IsInf", FLOAT, EXACT, np.isinf)
_elementwise("IsFinite", FLOAT, EXACT, np.isfinite)
_elementwise("Relu", REAL, ZERO_TIE, lambda x: np.maximum(x, 0))
_elementwise("Real", "c", Precision.MOVED, np.real)
_elementwise("Imag", "c", Precision.MOVED, np.imag)
_elementwise("Conj", "c", Precision.MOVED, np.conj)
_elementwise("ComplexAbs", "c", APPROXIMATE, np.abs)

_TRANSCENDENTAL: dict[str, Function] = {
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Erf": _erf,
    "Erfc": _by_element(math.erfc),
    "Sigmoid": _sigmoid,
}
for _name, _function in _TRANSCENDENTAL.items():
    _elementwise(_name, FLOAT, APPROXIMATE, _function)


@kernel("ClipByValue", REAL, ZERO_TIE)
def clip_by_value(call: Call, x: Array, low: Array, high: Array) -> Any:
    require({low.shape, high.shape} <= {x.shape, ()}, "the limits must be scalars or shaped like x")
    if any(np.isnan(operand).any() for operand in (x, low, high)) or (low > high).any():
        raise Unsupported("TensorFlow's result for NaN or crossed limits depends on the shapes")
    return np.maximum(np.minimum(x, high), low)


def _equality(name: str, compare: Function, on_mismatch: bool) -> None:
    @kernel(name, NUMBER + BOOLEAN + "O", EXACT)
    def apply(call: Call, x: Array, y: Array) -> Any:
        clash = any(a != b and 1 not in (a, b) for a, b in zip(x.shape[::-1], y.shape[::-1]))
        if clash and not call.attr("incompatible_shape_error", True):
            return on_mismatch
        call.broadcast(x, y)
        return compare(x, y)


_equality("Equal", np.equal, False)
_equality("NotEqual", np.not_equal, True)


@kernel("AddN", NUMBER, Precision.SUMMED)
def add_n(call: Call, *terms: Array) -> Any:
    same_shapes(*terms)
    return functools.reduce(np.add, terms)


@kernel("Complex", FLOAT)
def make_complex(call: Call, real: Array, imaginary: Array) -> Array:
    call.broadcast(real, imaginary)
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), call.numpy_dtype())
    result.real, result.imag = real, imaginary
    return result


@kernel("Select", BOOLEAN)
def select(call: Call, condition: Array, x: Array, y: Array) -> Array:
    same_shapes(x, y)
    require(condition.shape in ((), x.shape[:1], x.shape), "the condition has the wrong shape")
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


@kernel("ToBool")
def to_bool(call: Call, x: Array) -> bool:
    return truth(x)


def truth(x: Array) -> bool:
    """How `If` and `While` read a condition."""
    return bool(x.item()) if x.ndim == 0 else x.size > 0


def _truncated(x: Array, target: np.dtype[Any]) -> Array:
    """Without the bits that `target` has no room for."""
    if "c" in (kind_of(x), target.kind):
        raise Unsupported("there is no kernel for a truncating cast of complex numbers")
    if target.kind not in "fV" or (x.itemsize, target.kind) == (8, "V"):
        return x  # from f64 to bf16, TensorFlow rounds all the same
    cut = float_limits(x.dtype).nmant - float_limits(target).nmant
    bits = np.asarray(x.view(f"u{x.itemsize}") >> cut << cut)
    return np.where(np.isnan(x), x, bits.view(x.dtype))


@kernel("Cast", precision=EXACT)
def cast(call: Call, x: Array) -> Any:
    if kind_of(x) == "O" and call.dtypes[0].startswith("!"):  # only the shape's type changes
        return x
    target = call.numpy_dtype()
    if x.dtype == target:
        return x
    if "O" in (x.dtype.kind, target.kind):
        raise Unsupported("there is no cast between strings and numbers")
    if call.attr("Truncate", False) and kind_of(x) in INEXACT and target.itemsize < x.itemsize:
        x = _truncated(x, target)
    if target.kind != "c":
        x = x.real
    if kind_of(x) == "f" and target.kind in INTEGER:
        whole, limits = np.trunc(x.astype(np.float64)), np.iinfo(target)
        if not ((whole >= limits.min) & (whole < limits.max + 1)).all():
            raise Unsupported(f"casting a value outside {target}'s range is undefined")
        return whole.astype(target)
    if target.kind in "fV" and target.itemsize < 4:
        x = x.astype(np.float32)  # TensorFlow rounds twice
    return x.astype(target)


@shape_of("Bitcast")
def bitcast_shape(site: Site) -> Shape:
    type = site.operands[0].type
    shape, widths = type.shape, (bit_width(type.dtype), bit_width(site.dtypes[0]))
    if shape is None or None in widths:
        return None
    source, target = (max(8, width or 0) for width in widths)
    return (
        shape if source == target else shape[:-1] if source < target else (*shape, source // target)
    )


@kernel("Bitcast", NUMBER)
def bitcast(call: Call, x: Array) -> Array:
    target = call.numpy_dtype()
    if kind_of(x) in INEXACT and x.dtype != target and np.isnan(x).any():
        raise Unsupported("the bits of a NaN are not defined")
    shape = x.shape
    if target.itemsize < x.itemsize:
        shape += (x.itemsize // target.itemsize,)
    elif target.itemsize > x.itemsize:
        require(shape[-1:] == (target.itemsize // x.itemsize,), "the last dimension does not fit")
        shape = shape[:-1]
    return x.flatten().view(target).reshape(shape)
