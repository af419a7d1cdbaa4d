"""What elementwise ops do to one element, and when they fail."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

import z3

from saturate.equiv.smt.scalars import NEAREST, Expr, is_encodable, sort_of
from saturate.ops import dtypes
from saturate.ops.traits import tf_ops

Formula = Callable[..., Expr]

DIVISIONS = tf_ops("Div RealDiv TruncateDiv FloorDiv Mod TruncateMod FloorMod")
"""On integers, these fail when an element of the second operand is zero."""

_APPROXIMATED = {
    **dict.fromkeys(("Exp", "Expm1", "Log", "Log1p", "Rsqrt", "Erf", "Erfc", "Lgamma"), 1),
    **dict.fromkeys(("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh"), 1),
    **dict.fromkeys(("Asinh", "Acosh", "Atanh", "Sigmoid", "Softplus", "Elu", "Selu"), 1),
    **dict.fromkeys(("Reciprocal", "Inv"), 1),  # TensorFlow refines an estimate
    **dict.fromkeys(("Pow", "Atan2", "Xlogy", "Xlog1py"), 2),
}


def _constant(number: float, like: Expr) -> Expr:
    return z3.simplify(like.sort().cast(number))


_ANY_TYPE: dict[str, Formula] = {
    "Identity": lambda x: x,
    "Snapshot": lambda x: x,
    "SelectV2": z3.If,
}

_BOOLEAN: dict[str, Formula] = {
    "LogicalNot": z3.Not,
    "LogicalAnd": z3.And,
    "LogicalOr": z3.Or,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "ZerosLike": lambda _: z3.BoolVal(False),
    "OnesLike": lambda _: z3.BoolVal(True),
}


def _numeric(
    add: Formula, subtract: Formula, multiply: Formula, maximum: Formula, minimum: Formula
) -> dict[str, Formula]:
    """The ops that every kind of number builds in the same way from these five."""

    def relu(x: Expr) -> Expr:
        return maximum(x, _constant(0, x))

    return {
        "Add": add,
        "AddV2": add,
        "Sub": subtract,
        "Mul": multiply,
        "Square": lambda x: multiply(x, x),
        "SquaredDifference": lambda x, y: multiply(subtract(x, y), subtract(x, y)),
        "Maximum": maximum,
        "Minimum": minimum,
        "Relu": relu,
        "ZerosLike": lambda x: _constant(0, x),
        "OnesLike": lambda x: _constant(1, x),
    }


def _integer(less: Formula, shift_right: Formula) -> dict[str, Formula]:
    def maximum(x: Expr, y: Expr) -> Expr:
        return z3.If(less(x, y), y, x)

    def minimum(x: Expr, y: Expr) -> Expr:
        return z3.If(less(y, x), y, x)

    def distance(y: Expr) -> Expr:
        return minimum(maximum(y, _constant(0, y)), _constant(y.size() - 1, y))

    return _numeric(operator.add, operator.sub, operator.mul, maximum, minimum) | {
        "Equal": operator.eq,
        "NotEqual": operator.ne,
        "Less": less,
        "Greater": lambda x, y: less(y, x),
        "LessEqual": lambda x, y: z3.Not(less(y, x)),
        "GreaterEqual": lambda x, y: z3.Not(less(x, y)),
        "BitwiseAnd": operator.and_,
        "BitwiseOr": operator.or_,
        "BitwiseXor": operator.xor,
        "Invert": operator.invert,
        "Round": lambda x: x,
        "LeftShift": lambda x, y: x << distance(y),
        "RightShift": lambda x, y: shift_right(x, distance(y)),
    }


def _floor_divide(x: Expr, y: Expr) -> Expr:
    rounded_up = z3.And(z3.SRem(x, y) != 0, (x < 0) != (y < 0))
    return z3.If(rounded_up, x / y - 1, x / y)


_SIGNED: dict[str, Formula] = _integer(operator.lt, operator.rshift) | {
    "Neg": operator.neg,
    "Abs": lambda x: z3.If(x < 0, -x, x),
    "Sign": lambda x: z3.If(x < 0, _constant(-1, x), z3.If(x == 0, x, _constant(1, x))),
    "Div": operator.truediv,
    "RealDiv": operator.truediv,
    "TruncateDiv": operator.truediv,
    "FloorDiv": _floor_divide,
    "Mod": z3.SRem,
    "TruncateMod": z3.SRem,
    "FloorMod": operator.mod,
}

_UNSIGNED: dict[str, Formula] = (
    _integer(z3.ULT, z3.LShR)
    | dict.fromkeys(("Div", "RealDiv", "TruncateDiv", "FloorDiv"), z3.UDiv)
    | dict.fromkeys(("Mod", "TruncateMod", "FloorMod"), z3.URem)
)


def in_order(operands: Iterable[Expr]) -> list[Expr]:
    """In a fixed one, since the solver needs seconds to find that floats commute."""
    return sorted(operands, key=lambda x: x.get_id())


def _float_extreme(beats: Formula, wins_ties: Formula) -> Formula:
    """NaN propagates. Which zero wins a tie is unobservable, so -0 counts as less than +0."""

    def extreme(x: Expr, y: Expr) -> Expr:
        tie = z3.And(z3.fpEQ(x, y), wins_ties(x))
        return z3.If(z3.Or(z3.fpIsNaN(x), beats(x, y), tie), x, y)

    return extreme


def _add(x: Expr, y: Expr) -> Expr:
    return z3.fpAdd(NEAREST, *in_order([x, y]))


def _multiply(x: Expr, y: Expr) -> Expr:
    """Products with 1 and -1 are spelled out, since the solver needs minutes for them in f64."""
    for factor, other in ((x, y), (y, x)):
        if factor.eq(_constant(1, x)):
            return other
        if factor.eq(_constant(-1, x)):
            return z3.fpNeg(other)
    return z3.fpMul(NEAREST, *in_order([x, y]))


def _divide(x: Expr, y: Expr) -> Expr:
    """Dividing by a power of two is multiplying by its reciprocal, if that is a normal number."""
    if z3.is_fp_value(y) and y.isNormal() and not y.significand_as_long():
        reciprocal = z3.simplify(z3.fpDiv(NEAREST, _constant(1, y), y))
        if reciprocal.isNormal():
            return _multiply(x, reciprocal)
    return z3.fpDiv(NEAREST, x, y)


def _subtract(x: Expr, y: Expr) -> Expr:
    return _add(x, z3.simplify(z3.fpNeg(y)))


_FLOAT: dict[str, Formula] = _numeric(
    _add,
    _subtract,
    _multiply,
    _float_extreme(z3.fpGT, z3.fpIsPositive),
    _float_extreme(z3.fpLT, z3.fpIsNegative),
) | {
    "Neg": z3.fpNeg,
    "Abs": z3.fpAbs,
    "Div": _divide,
    "RealDiv": _divide,
    "Sqrt": partial(z3.fpSqrt, NEAREST),
    "Floor": partial(z3.fpRoundToIntegral, z3.RTN()),
    "Ceil": partial(z3.fpRoundToIntegral, z3.RTP()),
    "Rint": partial(z3.fpRoundToIntegral, NEAREST),
    "Equal": z3.fpEQ,
    "NotEqual": z3.fpNEQ,
    "Less": z3.fpLT,
    "Greater": z3.fpGT,
    "LessEqual": z3.fpLEQ,
    "GreaterEqual": z3.fpGEQ,
    "IsNan": z3.fpIsNaN,
    "IsInf": z3.fpIsInf,
    "IsFinite": lambda x: z3.Not(z3.Or(z3.fpIsNaN(x), z3.fpIsInf(x))),
}


@cache
def formulas(dtype: str) -> Mapping[str, Formula]:
    """The ops whose every bit is specified, for a last operand of this dtype."""
    if not is_encodable(dtype):
        return {}
    if dtypes.is_int(dtype):
        table = _SIGNED if dtypes.is_signed(dtype) else _UNSIGNED
    else:
        table = _FLOAT if dtypes.is_float(dtype) else _BOOLEAN
    return {f"tf.{name}": formula for name, formula in (_ANY_TYPE | table).items()}


@cache
def uninterpreted(name: str, dtype: str) -> Formula | None:
    """An approximated op, of which only this is known: equal elements give equal results."""
    arity = _APPROXIMATED.get(name.removeprefix("tf."))
    if arity is None or not dtypes.is_float(dtype) or not is_encodable(dtype):
        return None
    function = z3.Function(f"{name}.{dtype}", *[sort_of(dtype)] * (arity + 1))
    return lambda *operands: function(*operands)  # Z3's own object has no truth value
