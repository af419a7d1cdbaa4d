"""Builtins on constant tensors and attributes."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from saturate.errors import SaturateError
from saturate.ir.attributes import Attr
from saturate.ops import dtypes
from saturate.ops.dimensions import Dims, static_shape
from saturate.rewrite.builtins.registry import builtin
from saturate.rewrite.builtins.shapes import float_info
from saturate.rewrite.constants import constant_term, flatten, has_value, to_constant
from saturate.rewrite.fields import spell
from saturate.rewrite.query import DERIVED
from saturate.rewrite.values import Term, Unknown, constant_of, deeply_plain, plain

if TYPE_CHECKING:
    from saturate.rewrite.evaluator import Evaluator

builtin("is_const(term) -> bool")(lambda term: term.fact.constant is not None)
builtin("is_derived(term) -> bool")(lambda term: DERIVED in term.marks)
builtin("value(any) -> any")(plain)
builtin("elements(any) -> list")(lambda value: flatten(plain(value)))
builtin("tensor(any, dtype) -> const")(
    lambda value, dtype: constant_term(to_constant(value, dtype))
)


@builtin("is_splat(term, any?) -> bool")
def _is_splat(term: Term, *element: Any) -> bool:
    constant = term.fact.constant
    if constant is None or not constant.is_splat:
        return False
    return not element or has_value(constant, element[0], splat=True)


@builtin("full(shape, any, dtype) -> const")
def full(dims: Dims | None, element: Any, dtype: str) -> Term:
    shape = static_shape(dims)
    if shape is None or None in shape:
        raise Unknown("a constant needs a static shape", "constant")
    if isinstance(plain(element), list):
        raise Unknown("the element of a splat is one number or string", "constant")
    return constant_term(to_constant(element, dtype, [dim or 0 for dim in shape]))


def _filled_like(op: str, element: int, evaluator: Evaluator, like: Term) -> Term:
    type = like.fact.type
    if type.is_static and dtypes.bit_width(type.dtype):
        return full(type.shape, element, type.dtype)
    return evaluator.build(op, like)


builtin("zeros_like(term) -> term", contextual=True)(partial(_filled_like, "tf.ZerosLike", 0))
builtin("ones_like(term) -> term", contextual=True)(partial(_filled_like, "tf.OnesLike", 1))


def _distinct_elements(evaluator: Evaluator, value: Any) -> Any:
    """An array with the elements of a constant or a list, without expanding a splat."""
    if not isinstance(value, Term):
        return np.array(deeply_plain(value), np.float64)
    constant = constant_of(value)
    array = constant.array.flat[:1] if constant.is_splat else constant.array
    evaluator.charge(array.size // 256)
    return array


@builtin("is_finite(any) -> bool", contextual=True)
def _is_finite(evaluator: Evaluator, value: Any) -> bool:
    return bool(np.isfinite(_distinct_elements(evaluator, value)).all())


@builtin("is_power_of_two(any) -> bool", contextual=True)
def _is_power_of_two(evaluator: Evaluator, value: Any) -> bool:
    array = _distinct_elements(evaluator, value)
    dtype = dtypes.from_numpy(array.dtype)
    if dtypes.is_int(dtype):
        return all(abs(int(n)).bit_count() == 1 for n in np.unique(array))
    if not dtypes.is_float(dtype):
        return False
    fraction, exponent = np.frexp(np.abs(array.astype(np.float64)))
    return bool(((fraction == 0.5) & (abs(exponent - 1) <= -float_info(dtype).minexp)).all())


@builtin("mlir(string, any*) -> any", contextual=True)
def _mlir(evaluator: Evaluator, template: str, *args: Any) -> Attr:
    *pieces, last = template.split("{}")
    if len(pieces) != len(args):
        raise Unknown(f"`{template[:80]}` has room for {len(pieces)} arguments, not {len(args)}")
    spelled = (evaluator.weighed(spell(arg)) for arg in args)
    text = "".join(piece + each for piece, each in zip(pieces, spelled)) + last
    try:
        return Attr(Attr(text).key)
    except SaturateError:
        raise Unknown(f"`{text[:80]}` is not an MLIR attribute", "type") from None
