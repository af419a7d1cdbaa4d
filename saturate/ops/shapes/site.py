"""What a shape function is given, and arithmetic on partly known dimensions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

from saturate.ir.attributes import Attrs
from saturate.ir.types import Shape
from saturate.ops.definition import InferenceError
from saturate.ops.dtypes import is_int
from saturate.ops.facts import Elements, Fact, element_count, merge_shapes, show_shape, subtype
from saturate.ops.traits import tf_ops

Dim = int | None
Dims = tuple[Dim, ...]

MAX_RANK = 254
"""TensorFlow's own limit. Longer vectors are not shapes, and their elements are not tracked."""


class Site(NamedTuple):
    """One use of an op."""

    attrs: Attrs
    operands: tuple[Fact, ...]
    dtypes: tuple[str, ...]
    """Of the results."""

    @property
    def shapes(self) -> list[Shape]:
        return [fact.type.shape for fact in self.operands]

    @property
    def held(self) -> Shape:
        """Of what the first operand, a variable or a list, holds."""
        held = subtype(self.operands[0].type)
        return held.shape if held else None

    def shape(self, index: int) -> Shape:
        return self.operands[index].type.shape

    def ranked(self, index: int, rank: int) -> Dims:
        """The dimensions of an operand that must have this rank."""
        return merge_shapes(self.shape(index), (None,) * rank) or ()

    def ints(self, index: int) -> Elements | None:
        """An integer operand's elements, flat; None if not even their number is known."""
        return integers(self.operands[index])

    def known(self, index: int) -> tuple[int, ...] | None:
        """An integer operand's elements, if all are known."""
        elements = self.ints(index)
        if elements is None or None in elements:
            return None
        return tuple(element or 0 for element in elements)

    def scalar(self, index: int) -> Dim:
        elements = self.ints(index)
        check(elements is None or len(elements) == 1, "expected one number")
        return elements[0] if elements else None

    def dims(self, index: int) -> Shape:
        """The shape that an operand spells."""
        dims = self.ints(index)
        check(all(d is None or d >= 0 for d in dims or ()), "a dimension is negative")
        return dims


ShapeFunction = Callable[[Site], Shape | list[Shape]]
"""Gives a list with a shape for each result, or one shape for all."""

Names = str | frozenset[str]
"""Names without `tf.`, separated by spaces; or a set of full names."""

SHAPE_FUNCTIONS: dict[str, ShapeFunction] = {}


def declare(functions: Mapping[Names, ShapeFunction]) -> None:
    for names, function in functions.items():
        members = tf_ops(names) if isinstance(names, str) else names
        SHAPE_FUNCTIONS.update(dict.fromkeys(members, function))


def shape_of(names: Names) -> Callable[[ShapeFunction], None]:
    return lambda function: declare({names: function})


def check(condition: bool, complaint: str) -> None:
    if not condition:
        raise InferenceError(complaint)


def integers(fact: Fact) -> Elements | None:
    size = element_count(fact.type.shape)
    if size is None or size > MAX_RANK or not is_int(fact.type.dtype):
        return None
    if fact.constant:
        return tuple(fact.constant.array.ravel().tolist())
    return fact.partial or (None,) * size


def from_front(axis: int, rank: int) -> int:
    check(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def unknown_dims(shape: Shape, more: int = 0) -> Shape:
    """As many unknown dimensions as `shape` has, and `more`."""
    return None if shape is None else (None,) * (len(shape) + more)


def splice(dims: Dims, axis: int, *new: Dim) -> Dims:
    """With one dimension replaced by any number."""
    return (*dims[:axis], *new, *dims[axis + 1 :])


def inserted(shape: Shape, axis: Dim, new: Dim) -> Shape:
    if shape is None or axis is None:
        return unknown_dims(shape, 1)
    axis = from_front(axis, len(shape) + 1)
    return (*shape[:axis], new, *shape[axis:])


def rank_of(shape: Shape) -> Dim:
    return None if shape is None else len(shape)


def concatenate(*shapes: Shape) -> Shape:
    return None if None in shapes else tuple(dim for shape in shapes for dim in shape or ())


def total(dims: Iterable[Dim]) -> Dim:
    known = list(dims)
    return None if None in known else sum(dim or 0 for dim in known)


def times(a: Dim, b: Dim) -> Dim:
    return element_count((a, b))


def divide(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    check(b > 0 and a % b == 0, f"{a} is not a multiple of {b}")
    return a // b


def merge_dims(a: Dim, b: Dim) -> Dim:
    check(a == b or a is None or b is None, f"dimensions {a} and {b} differ")
    return b if a is None else a


def merge_all(shapes: Iterable[Shape]) -> Shape:
    return reduce(merge_shapes, shapes, None)


def broadcast_shapes(a: Shape, b: Shape) -> Shape:
    if a is None or b is None:
        return None
    dims = []
    for x, y in zip_longest(reversed(a), reversed(b), fillvalue=1):
        if x != y and {x, y}.isdisjoint((1, None)):
            raise InferenceError(f"shapes {show_shape(a)} and {show_shape(b)} do not broadcast")
        dims.append(y if x == 1 or (x is None and y != 1) else x)
    return tuple(reversed(dims))
