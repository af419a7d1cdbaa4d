"""Ops that go element by element. One whose translation gives up becomes a function."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from saturate.equiv.algebra import arithmetic, corners
from saturate.equiv.algebra.arithmetic import constant, power
from saturate.equiv.algebra.cuts import Request
from saturate.equiv.algebra.laws import FIELD, ROUNDING, Beyond
from saturate.equiv.algebra.layout import require_equal
from saturate.equiv.algebra.matching import Ratios
from saturate.equiv.algebra.numbers import ONE, Numbers
from saturate.equiv.algebra.ops.use import Translation, Use, translate, translates
from saturate.equiv.algebra.tensors import Datum, Tensor
from saturate.ops import dtypes
from saturate.ops.facts import Fact

_MAX_EXPONENT = 8


def _by(law: Callable[..., Tensor]) -> Translation:
    return lambda use: law(use.cuts, *use.tensors)


def _power(exponent: float) -> Translation:
    return _by(partial(power, exponent=Fraction(exponent)))


translate(
    {
        "AddV2": _by(arithmetic.add),
        "Sub": _by(arithmetic.subtract),
        "Neg": _by(arithmetic.negate),
        "Mul": _by(arithmetic.multiply),
        "Div RealDiv": _by(arithmetic.divide),
        "Square": _power(2),
        "Sqrt": _power(0.5),
        "Rsqrt": _power(-0.5),
        "Inv Reciprocal": _power(-1),
        "Exp": _by(arithmetic.exp),
        "Log": _by(arithmetic.log),
        "Abs": _by(corners.absolute),
        "Maximum": _by(corners.maximum),
        "Minimum": _by(corners.minimum),
        "LogicalNot": _by(corners.negation),
        "SelectV2": _by(corners.select),
        "Relu": _by(partial(corners.clamp, low=Numbers.exactly(0), high=None)),
        "Relu6": _by(partial(corners.clamp, low=Numbers.exactly(0), high=Numbers.exactly(6))),
        "SquaredDifference": lambda use: use.apply("Square", use.apply("Sub", *use.tensors)),
        "Greater": lambda use: _ordered(use, "Less"),
        "GreaterEqual": lambda use: _ordered(use, "LessEqual"),
    }
)


def _ordered(use: Use, name: str) -> Tensor:
    return use.apply(name, *use.tensors[::-1], dtype=dtypes.BOOL)


@translates("Less")
def less(use: Use) -> Tensor:
    return corners.is_positive(use.cuts, arithmetic.subtract(use.cuts, *use.tensors[::-1]))


@translates("LessEqual")
def less_or_equal(use: Use) -> Tensor:
    exceeds = corners.is_positive(use.cuts, arithmetic.subtract(use.cuts, *use.tensors))
    return corners.negation(use.cuts, exceeds)


@translates("Add")
def old_add(use: Use) -> Tensor:
    if use.dtypes[0] == dtypes.STRING:
        raise Beyond
    return use.apply("AddV2", *use.tensors)


def _alike(use: Use, *tensors: Tensor) -> None:
    for x in tensors:
        for own, first in zip(x.dims, tensors[0].dims):
            require_equal(use.cuts, own, first)


@translates("AddN")
def add_n(use: Use) -> Tensor:
    _alike(use, *use.tensors)
    if use.operands[2:]:
        use.cuts.laws.need(ROUNDING)
    return reduce(partial(use.apply, "AddV2"), use.tensors)


@translates("BiasAdd BiasAddV1")
def bias_add(use: Use) -> Tensor:
    x, bias = use.tensors
    after = len(x.axes) - 2 if use.attr("data_format", "").startswith("NC") else 0
    require_equal(use.cuts, x.dims[-1 - after], bias.dims[0])
    return use.apply("AddV2", x, bias.with_axes([*bias.axes, *[()] * after]))


@translates("Select")
def select(use: Use) -> Tensor:
    condition, a, b = use.tensors
    _alike(use, a, b, condition)
    spare = [()] * (len(a.axes) - len(condition.axes)) if condition.axes else []
    return corners.select(
        use.cuts, condition.with_axes([*condition.axes, *spare]) if spare else condition, a, b
    )


@translates("ClipByValue")
def clip(use: Use) -> Tensor:
    x, low, high = use.tensors
    if not (low.scalar and high.scalar) or low.axes or high.axes:
        raise Beyond
    return corners.clamp(use.cuts, x, low.scalar, high.scalar)


@translates("Pow")
def pow_(use: Use) -> Tensor:
    exponent = use.tensor(1)
    if exponent.axes or not exponent.scalar or not dtypes.is_float(exponent.dtype):
        raise Beyond
    value = Fraction(exponent.scalar.peak)
    if not 0 < abs(value) <= _MAX_EXPONENT or value.denominator > 4:
        raise Beyond
    use.cuts.laws.need(FIELD if value.denominator > 1 else ROUNDING)
    return power(use.cuts, use.tensor(), value)


@translates("Cast")
def cast(use: Use) -> Datum:
    (operand,), (dtype,) = use.operands, use.dtypes
    if isinstance(operand, Fact) and dtypes.is_float(dtype) and operand.type.shape == ():
        return arithmetic.size_as_number(use.cuts, use.sizes(0)[0], dtype)
    x = use.tensor()
    if x.dtype == dtypes.BOOL and dtypes.is_float(dtype):
        return corners.indicator(use.cuts, x, dtype)
    if x.dtype != dtype:
        raise Beyond
    return x


@translates("ToBool")
def to_bool(use: Use) -> Tensor:
    if (x := use.tensor()).dtype != dtypes.BOOL or x.axes:
        raise Beyond
    return x


@translates("IsFinite")
def is_finite(use: Use) -> Tensor:
    use.cuts.laws.need(FIELD)
    x = use.tensor()
    return Tensor(dtypes.BOOL, x.axes, constant(x, ONE).terms)


def _formula(name: str, laws: tuple[str, ...], formula: Callable[..., Tensor]) -> None:
    """`formula(op, x, number)`, where `op` applies an op and `number` makes a constant."""

    @translates(name)
    def apply(use: Use) -> Tensor:
        if not dtypes.is_float((x := use.tensor()).dtype):
            raise Beyond
        use.cuts.laws.need(laws)
        return formula(use.apply, x, partial(constant, x))


_formula("Expm1", ROUNDING, lambda op, x, n: op("Sub", op("Exp", x), n(1)))
_formula("Log1p", ROUNDING, lambda op, x, n: op("Log", op("AddV2", x, n(1))))
_formula("Erfc", ROUNDING, lambda op, x, n: op("Sub", n(1), op("Erf", x)))
_formula("Softplus", FIELD, lambda op, x, n: op("Log1p", op("Exp", x)))
_formula(
    "Sigmoid", ROUNDING, lambda op, x, n: op("Inv", op("AddV2", op("Exp", op("Neg", x)), n(1)))
)
_formula(
    "Tanh",
    FIELD,
    lambda op, x, n: op("Sub", op("Mul", op("Sigmoid", op("Mul", x, n(2))), n(2)), n(1)),
)


def _symmetric(name: str, is_odd: bool) -> None:
    @translates(name)
    def apply(use: Use) -> Tensor:
        if not dtypes.is_float((x := use.tensor()).dtype):
            raise Beyond
        use.cuts.laws.need(ROUNDING)
        request = Request(name, (x.terms,), x.axes, ratios=Ratios((-1,)))
        found, ratio = use.cuts.function(request, x.dtype)
        return arithmetic.negate(use.cuts, found) if is_odd and ratio.least < 0 else found


for _name, _is_odd in (("Erf", True), ("Sin", True), ("Cos", False)):
    _symmetric(_name, _is_odd)
