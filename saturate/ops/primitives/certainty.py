"""Evaluation for constant folding, which must not pick one of several answers of TensorFlow's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from saturate.ir.attributes import Attrs
from saturate.ops.dtypes import float_limits, from_numpy
from saturate.ops.primitives import (
    Array,
    Precision,
    Unsupported,
    evaluate,
    moves_elements,
    precision,
)
from saturate.ops.primitives.operands import kind_of, widened
from saturate.ops.primitives.registry import INEXACT, MAX_ELEMENTS
from saturate.ops.traits import PRODUCTS

_SEVERAL_STEPS = (Precision.SUMMED, Precision.COMPOSITE)


def evaluate_surely(
    name: str,
    attrs: Attrs,
    operands: Sequence[Array],
    dtypes: Sequence[str],
    limit: int = MAX_ELEMENTS,
) -> list[Array]:
    """As `evaluate`, but `Unsupported` if more than the last bits depend on which kernel runs."""
    results = evaluate(name, attrs, operands, dtypes, limit)
    inputs, outputs = _floats(operands), _floats(results)
    if not inputs or (moves_elements(name) and (outputs or name == "tf.Bitcast")):
        return results
    with np.errstate(all="ignore"):
        flushed = [_flushed(x) for x in operands]
        if any(_denormals(x).any() for x in outputs) or (
            any(x is not y for x, y in zip(operands, flushed))
            and not all(map(_same_bits, results, evaluate(name, attrs, flushed, dtypes, limit)))
        ):
            raise Unsupported("TensorFlow may take a denormal for 0")
        level = precision(name, from_numpy(results[0].dtype)) if outputs else Precision.EXACT
        if level is not Precision.EXACT and any(map(_has_minus_zero, _floats(flushed) + outputs)):
            raise Unsupported("the sign of a zero depends on the kernel")
        if level in _SEVERAL_STEPS and outputs[0].itemsize < 4:
            raise Unsupported("kernels differ in the width in which they accumulate")
        if level not in (Precision.EXACT, Precision.ZERO_TIE) or name == "tf.FloorDiv":
            factors = [_bounds_of_products(x) for x in inputs if name in PRODUCTS]
            is_moderate = all(map(_is_moderate, inputs + factors))
            if not is_moderate or not all(np.isfinite(x).all() for x in outputs):
                raise Unsupported("kernels differ where a step overflows or underflows")
    return results


def is_ordinary(x: Array) -> bool:
    """Whether it has no floats but wide ones of moderate size, and no -0."""
    with np.errstate(all="ignore"):
        return all(
            p.itemsize >= 4 and _is_moderate(p) and not _has_minus_zero(p) for p in _floats([x])
        )


def _floats(arrays: Sequence[Array]) -> list[Array]:
    """Complex numbers count as their parts."""
    inexact = (x for x in arrays if kind_of(x) in INEXACT)
    return [part for x in inexact for part in ((x.real, x.imag) if kind_of(x) == "c" else (x,))]


def _denormals(x: Array) -> Array:
    """Those of f16 are none, since it is computed as f32."""
    wide = widened(x)
    return np.asarray((wide != 0) & (np.abs(wide) < float_limits(wide.dtype).tiny))


def _flushed(x: Array) -> Array:
    """`x` itself if it has no denormals."""
    if not any(_denormals(part).any() for part in _floats([x])):
        return x
    copy = x.copy()
    for part in _floats([copy]):
        part[_denormals(part)] *= 0
    return copy


def _same_bits(x: Array, y: Array) -> bool:
    return x.shape == y.shape and x.tobytes() == y.tobytes()


def _has_minus_zero(x: Array) -> bool:
    return bool((np.signbit(x) & (x == 0)).any())


def _is_moderate(x: Array) -> bool:
    """Whether the product or quotient of any two elements is a normal number, or 0."""
    sizes = np.abs(widened(x))
    least = float(float_limits(sizes.dtype).tiny) ** 0.49
    return bool(((sizes == 0) | ((sizes > least) & (sizes < 1 / least))).all())


def _bounds_of_products(x: Array) -> Array:
    """No product of some elements is larger than the first, or nearer to 0 than its inverse."""
    sizes = np.abs(x[x != 0])
    return np.array([np.maximum(sizes, 1).prod(), np.maximum(1 / sizes, 1).prod()])
