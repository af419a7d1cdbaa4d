"""Element types, named by their MLIR text (`f32`, `ui8`, `i1`, `!tf_type.string`)."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from saturate.ir.compatibility import REFERRED, REFS

BOOL = "i1"
STRING = "!tf_type.string"
RESOURCE = "!tf_type.resource"
VARIANT = "!tf_type.variant"

FLOATS = frozenset({"f16", "bf16", "f32", "f64"})
"""Not the 8-bit floats: like quantized types, they have no constants and no algebra here."""
SIGNED = frozenset({"i8", "i16", "i32", "i64"})
UNSIGNED = frozenset({"ui8", "ui16", "ui32", "ui64"})
COMPLEX = frozenset({"complex<f32>", "complex<f64>"})

TF_NAMES = {
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
    "float8_e5m2": "f8E5M2",
    "float8_e4m3fn": "f8E4M3FN",
    "bool": BOOL,
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
    "string": STRING,
    "resource": RESOURCE,
    "variant": VARIANT,
    **{name: f"!tf_type.{name}" for name in ("qint8", "qint16", "qint32", "quint8", "quint16")},
}
"""TensorFlow's name of a dtype, which for numbers is also NumPy's, to its MLIR text."""

_NUMPY_NAMES = {text: name for name, text in TF_NAMES.items() if not text.startswith(("!", "f8"))}


def is_float(dtype: str) -> bool:
    return dtype in FLOATS


def is_int(dtype: str) -> bool:
    """Whether it is a signed or unsigned integer; `i1` is not."""
    return dtype in SIGNED or dtype in UNSIGNED


def is_signed(dtype: str) -> bool:
    return dtype in SIGNED


def is_unsigned(dtype: str) -> bool:
    return dtype in UNSIGNED


def is_bool(dtype: str) -> bool:
    return dtype == BOOL


def is_complex(dtype: str) -> bool:
    return dtype in COMPLEX


def is_ref(dtype: str) -> bool:
    return dtype in REFERRED


def value_dtype(dtype: str) -> str:
    """What a ref holds; any other dtype is returned as it is."""
    return REFERRED.get(dtype, dtype)


def ref_dtype(dtype: str) -> str:
    """The dtype of a ref that holds `dtype`."""
    return REFS.get(dtype, dtype)


def real_dtype(dtype: str) -> str:
    """The dtype of the parts of a complex number; any other dtype is returned as it is."""
    return dtype.removeprefix("complex<").removesuffix(">") if dtype in COMPLEX else dtype


def has_numpy(dtype: str) -> bool:
    return dtype in _NUMPY_NAMES or dtype == STRING


@cache
def to_numpy(dtype: str) -> np.dtype[Any]:
    """The NumPy dtype, for any dtype that `has_numpy`. Strings are objects that hold `bytes`."""
    if dtype == STRING:
        return np.dtype(object)
    if dtype == "bf16":
        import ml_dtypes  # few programs need it, and it is slow to import

        bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return bfloat16
    return np.dtype(_NUMPY_NAMES[dtype])


@cache
def from_numpy(dtype: np.dtype[Any]) -> str:
    return STRING if dtype.kind in "OSU" else TF_NAMES[dtype.name]


def bit_width(dtype: str) -> int | None:
    """The bits that an element holds, or None if it is not a number."""
    if dtype == BOOL:
        return 1
    return 8 * to_numpy(dtype).itemsize if dtype in _NUMPY_NAMES else None


def float_limits(dtype: np.dtype[Any]) -> np.finfo[Any]:
    """`np.finfo`, also for the floats that NumPy lacks."""
    if dtype.kind in "fc":
        return np.finfo(dtype)
    import ml_dtypes

    limits: np.finfo[Any] = ml_dtypes.finfo(dtype)
    return limits
