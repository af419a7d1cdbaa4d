"""What is known of a value before the program runs. All of it is interned, so `is` compares it."""

from __future__ import annotations

import math
from functools import cache, cached_property
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from saturate.ir.attributes import Attr, Dense
from saturate.ir.limits import MAX_RANK
from saturate.ir.types import Shape, Type, tensor
from saturate.ops import dtypes
from saturate.ops.definition import InferenceError
from saturate.ops.dimensions import Dims, meet_dims, merge_shapes, show_shape, static_shape

Elements = Dims
"""The elements of an integer scalar or vector, with None for those that are not known."""


def fits_numpy(type: Type) -> bool:
    return dtypes.has_numpy(type.dtype) and len(type.shape or ()) <= MAX_RANK


def stored_dtype(type: Type) -> str:
    return "i64" if type.dtype == "index" else type.dtype


class Constant:
    """A tensor's value. Two are the same object if their dtypes, shapes and bits agree."""

    _interned: ClassVar[WeakValueDictionary[object, Constant]] = WeakValueDictionary()

    _dense: Dense
    type: Type

    def __new__(cls, dense: Dense, type: Type | None = None) -> Constant:
        """With a `type` such as `i32` it is no tensor, but a number as the `arith` dialect has."""
        type = type or dense.type
        key = (type, tuple(dense.elements) if dense.raw is None else dense.raw)
        self = cls._interned.get(key)
        if self is None:
            self = cls._interned[key] = super().__new__(cls)
            self._dense, self.type = dense, type
        return self

    @classmethod
    def from_attr(cls, attr: Attr, type: Type | None = None) -> Constant | None:
        """None unless it is a `dense` tensor that NumPy can hold, or a number of `type`."""
        dense = attr.value
        if type and type.element is None:
            held = tensor(stored_dtype(type), ())
            is_number = isinstance(dense, int | float) and fits_numpy(held)
            return cls(Dense.of(held, [dense]), type) if is_number else None
        return cls(dense) if isinstance(dense, Dense) and fits_numpy(dense.type) else None

    @classmethod
    def from_array(cls, array: NDArray[Any] | np.generic) -> Constant:
        array = np.asarray(array)
        type = tensor(dtypes.from_numpy(array.dtype), array.shape)
        if array.size and not any(step for step, n in zip(array.strides, array.shape) if n > 1):
            array = array.flat[:1]
        if type.element == dtypes.STRING:
            return cls(Dense.of(type, array.ravel().tolist()))
        return cls(Dense(type, array.tobytes()))

    @property
    def is_splat(self) -> bool:
        """Whether it has elements, all with the same bits."""
        return self._dense.is_splat

    @property
    def size(self) -> int:
        return self._dense.size

    @cached_property
    def array(self) -> NDArray[Any]:
        """Read-only. A splat is a broadcast of its one element."""
        dense, shape = self._dense, tuple(dim or 0 for dim in self.type.shape or ())
        if dense.raw is None:
            flat = np.array(dense.elements, dtype=object)
        else:
            flat = np.frombuffer(dense.raw, dtypes.to_numpy(dense.type.dtype))
        return np.broadcast_to(flat.reshape(() if dense.is_splat else shape), shape)

    @property
    def splat(self) -> Any:
        """The Python value that all elements have, or None."""
        return self._dense.elements[0] if self._dense.is_splat else None

    @cached_property
    def attr(self) -> Attr:
        return Attr.of(self._dense) if self.type.element else Attr.of(self.splat, self.type.text)

    def as_type(self, type: Type) -> Constant:
        """A scalar, as a tensor or as a number."""
        return Constant(self._dense, type)

    def __reduce__(self) -> tuple[object, tuple[Attr, Type]]:
        return Constant.from_attr, (self.attr, self.type)

    def __repr__(self) -> str:
        return self._dense.text


class Fact:
    """A value's type, and its contents as far as they are known.

    `partial` is set for a vector such as the shape of a tensor with a dynamic batch size.
    `dims` is the type's shape, with a `Size` for each dynamic dimension that has an identity.
    """

    __slots__ = ("__weakref__", "constant", "dims", "partial", "type", "unnamed")
    _interned: ClassVar[WeakValueDictionary[object, Fact]] = WeakValueDictionary()

    type: Type
    constant: Constant | None
    partial: Elements | None
    dims: Dims | None
    unnamed: Fact | None
    """The same without its `Size`s, if it has any."""

    def __new__(
        cls,
        type: Type,
        constant: Constant | None = None,
        partial: Elements | None = None,
        dims: Dims | None = None,
    ) -> Fact:
        dims = None if dims == type.shape else dims
        key = (type, partial, dims) if constant is None else constant
        self = cls._interned.get(key)
        if self is None:
            self = cls._interned[key] = super().__new__(cls)
            self.constant, self.unnamed = constant, None
            self.type, self.partial = (type, partial) if constant is None else (constant.type, None)
            self.dims = self.type.shape if constant or dims is None else dims
            if self.dims != self.type.shape:
                self.unnamed = cls(type)
            elif self.partial != (elements := static_shape(self.partial)):
                self.unnamed = cls.of_elements(type, elements or ())
        return self

    def with_dims(self, dims: Dims | None) -> Fact:
        """With what `dims` adds. A ref has no identity of size, since a write may change that."""
        own = self.dims
        if own is None or dims is None or len(own) != len(dims) or self.type.is_static:
            return self
        both = tuple(map(meet_dims, own, dims))
        if both == own or self.type.is_ref:
            return self
        return Fact(tensor(self.type.element or "", static_shape(both)), dims=both)

    @classmethod
    def of(cls, array: NDArray[Any] | np.generic) -> Fact:
        """The fact that a value is this array."""
        constant = Constant.from_array(array)
        return cls(constant.type, constant)

    @classmethod
    def of_index(cls) -> Fact:
        """Of a Merge's second result."""
        return cls(tensor("i32", ()))

    @classmethod
    def of_elements(cls, type: Type, elements: Elements) -> Fact:
        """For an integer scalar or vector of static shape."""
        if all(isinstance(element, int) for element in elements):
            array = np.array(elements, dtype=np.int64).astype(dtypes.to_numpy(type.dtype))
            return cls.of(array if type.shape else array.reshape(()))
        return cls(type, None, elements if any(e is not None for e in elements) else None)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return Fact, (self.type, self.constant, self.partial, self.dims)

    def __repr__(self) -> str:
        if self.partial:
            return f"{show_shape(self.partial)} : {self.type}"
        return repr(self.constant or self.type)


def element_count(shape: Shape) -> int | None:
    if shape is None or None in shape:
        return None
    return math.prod(dim or 0 for dim in shape)


def fits(shape: tuple[int, ...], declared: Shape) -> bool:
    if declared is None or declared == shape:
        return True
    return len(declared) == len(shape) and all(d in (None, n) for d, n in zip(declared, shape))


def join_shapes(a: Shape, b: Shape) -> Shape:
    """The shape of a tensor that has one or the other."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x if x == y else None for x, y in zip(a, b))


@cache
def meet_types(a: Type, b: Type) -> Type | None:
    """The type of a value that has both, or None. A ref meets the dtype that it holds as that."""
    if a is b:
        return a
    if a.element is None or b.element is None:
        return None
    if dtypes.value_dtype(a.dtype) != dtypes.value_dtype(b.dtype):
        return None
    if a.is_ref != b.is_ref:
        element = b.element if a.is_ref else a.element
    else:
        element = _meet_elements(a, b)
    try:
        return tensor(element, merge_shapes(a.shape, b.shape))
    except InferenceError:
        return None


def subtype(type: Type) -> Type | None:
    """What a resource or variant holds, if its type names one thing."""
    inner = (type.element or "")[len(type.dtype) + 1 : -1]
    return Type(inner) if inner.startswith("tensor<") and ", " not in inner else None


def _meet_elements(a: Type, b: Type) -> str:
    inner_a, inner_b = subtype(a), subtype(b)
    inner = inner_a and inner_b and meet_types(inner_a, inner_b)
    if inner:
        return f"{a.dtype}<{inner}>"
    return (b.element if a.element == a.dtype else a.element) or a.dtype


def meet(a: Fact, b: Fact) -> Fact | None:
    """What is known of a value of which both are known; None if they conflict.

    Constants that differ do not conflict, and the first wins: rounding may tell equal terms apart.
    """
    if a is b:
        return a
    type = meet_types(a.type, b.type)
    if type is None:
        return None
    if a.constant or b.constant:
        return a if a.constant else b
    if a.partial and b.partial:
        return Fact.of_elements(type, tuple(map(meet_dims, a.partial, b.partial)))
    return Fact(type, None, a.partial or b.partial).with_dims(a.dims).with_dims(b.dims)
