"""When two types can describe one value."""

from __future__ import annotations

from saturate.ir.types import Type

_REFERRED = {
    **{name: name for name in ("f32", "f64")},
    **{f"int{bits}": f"i{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (4, 8, 16, 32, 64)},
    "bool": "i1",
    "half": "f16",
    "bfloat16": "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}


def value_dtype(type: Type) -> str:
    """The element type without subtypes, and of a ref the type that it refers to."""
    if not type.is_ref:
        return type.dtype
    name = type.dtype.removeprefix("!tf_type.").removesuffix("ref")
    return _REFERRED.get(name, f"!tf_type.{name}")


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
