"""When two types can describe one value."""

from __future__ import annotations

from saturate.ir.types import Type

_REF_NAMES = {
    **{name: name for name in ("f32", "f64")},
    **{f"{u}i{bits}": f"{u}int{bits}" for u in ("", "u") for bits in (2, 4, 8, 16, 32, 64)},
    **{f"f8{b}": f"float8{b.lower()}" for b in ("E4M3FN", "E4M3FNUZ", "E4M3B11FNUZ")},
    **{f"f8{b}": f"float8{b.lower()}" for b in ("E5M2", "E5M2FNUZ")},
    **{f"!tf_type.{name}": name for name in ("qint8", "qint16", "qint32", "quint8", "quint16")},
    **{f"!tf_type.{name}": name for name in ("string", "resource", "variant")},
    "i1": "bool",
    "f4E2M1FN": "float4e2m1fn",
    "f16": "half",
    "bf16": "bfloat16",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
REFS = {dtype: f"!tf_type.{name}ref" for dtype, name in _REF_NAMES.items()}
"""For each dtype, that of a ref which holds it."""
REFERRED = {ref: dtype for dtype, ref in REFS.items()}


def value_dtype(type: Type) -> str:
    """The element type without subtypes, and of a ref the type that it refers to."""
    return REFERRED.get(type.dtype, type.dtype)


def compatible(a: Type, b: Type, broadcast: bool = False) -> bool:
    """Whether one value could have both types, but for refs and perhaps after broadcasting."""
    if a is b:
        return True
    if a.element is None or b.element is None or value_dtype(a) != value_dtype(b):
        return False
    if a.shape is None or b.shape is None:
        return True
    free = (None, 1) if broadcast else (None,)
    agree = all(x == y or x in free or y in free for x, y in zip(a.shape[::-1], b.shape[::-1]))
    return agree and (broadcast or len(a.shape) == len(b.shape))
