"""The ops that no definition covers, by family: each one's shape function beside its kernel.

The interpreter and constant folding share these kernels.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from saturate.ir.attributes import Attrs
from saturate.ir.limits import MAX_RANK
from saturate.ops import support
from saturate.ops.dtypes import has_numpy, is_complex, is_float
from saturate.ops.facts import Fact
from saturate.ops.primitives import (  # noqa: F401  (each registers its ops)
    convolution,
    elementwise,
    images,
    indexing,
    layers,
    others,
    random,
    reductions,
    shaping,
    strings,
)
from saturate.ops.primitives.errors import BadValue, KernelError, Unsupported, require
from saturate.ops.primitives.operands import kind_of
from saturate.ops.primitives.registry import KERNELS, MAX_ELEMENTS, Array, Call, Precision
from saturate.ops.primitives.site import SHAPE_FUNCTIONS

__all__ = [
    "SHAPE_FUNCTIONS",
    "Array",
    "BadValue",
    "KernelError",
    "Precision",
    "Unsupported",
    "evaluate",
    "has_kernel",
    "moves_elements",
    "precision",
    "takes",
]

_PART_BY_PART = ("tf.Add", "tf.AddV2", "tf.Sub", "tf.Neg", "tf.Cast")


def has_kernel(name: str) -> bool:
    return name in KERNELS


def takes(name: str, operands: Sequence[Array]) -> bool:
    """Whether there is a kernel for the op with operands of this kind."""
    kinds = KERNELS[name].kinds if name in KERNELS else None
    return kinds is not None and (not kinds or not operands or kind_of(operands[0]) in kinds)


def moves_elements(name: str) -> bool:
    """Whether the op only copies elements, and so leaves even denormals as they are."""
    return KERNELS[name].precision is Precision.MOVED


def precision(name: str, dtype: str) -> Precision:
    """How far TensorFlow may stray from this kernel, for a result of `dtype`."""
    stated = KERNELS[name].precision
    if is_complex(dtype) and name not in _PART_BY_PART:  # a product takes several roundings
        return stated if stated in (Precision.MOVED, Precision.SUMMED) else Precision.COMPOSITE
    return stated if is_float(dtype) or is_complex(dtype) else Precision.EXACT


def evaluate(
    name: str,
    attrs: Attrs,
    operands: Sequence[Array],
    dtypes: Sequence[str],
    limit: int = MAX_ELEMENTS,
) -> list[Array]:
    """The results, of element types `dtypes`, of an op whose `attrs` have defaults filled in.

    Raises `KernelError` where TensorFlow would fail, and its subclass `Unsupported` where we cannot
    tell what it gives or a result would grow past `limit` elements. Results may be views.
    """
    kernel = KERNELS[name]
    if not takes(name, operands):
        raise Unsupported(f"there is no kernel for {operands[0].dtype} operands")
    call = Call(attrs, dtypes, limit)
    try:
        with np.errstate(all="ignore"):
            results = kernel.function(call, *operands)
            results = results if isinstance(results, list) else [results]
            if any(np.ndim(result) > MAX_RANK for result in results):
                raise Unsupported(f"a result is past the limit of {MAX_RANK} dimensions")
            require(len(results) == len(dtypes), f"it has {len(results)} results")
            results = [
                np.asarray(result, call.numpy_dtype(index) if has_numpy(dtype) else None)
                for index, (result, dtype) in enumerate(zip(results, dtypes))
            ]
    except (ValueError, IndexError, ZeroDivisionError) as error:  # NumPy's own checks of shapes
        is_limit = "maximum supported dimension" in str(error)  # TensorFlow has 254
        raise (Unsupported if is_limit else KernelError)(str(error).strip()) from None
    except (TypeError, OverflowError, MemoryError) as error:
        raise Unsupported(f"the kernel cannot take these operands ({error})") from None
    if any(x.ndim > support.ALWAYS_SUPPORTED for x in (*operands, *results)):
        _require_support(name, operands, results)
    return results


def _require_support(name: str, operands: Sequence[Array], results: Sequence[Array]) -> None:
    facts = (list(map(Fact.of, arrays)) for arrays in (operands, results))
    if excess := support.excess_axes(name, *facts):
        # Most kernels have short cuts for when there is little to do.
        is_certain = excess.what == support.BROADCAST and results[0].ndim and results[0].size
        raise (KernelError if is_certain else Unsupported)(str(excess))
