"""What a shape function is given, and what several of them do to shapes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import NamedTuple

from saturate.ir.attributes import Attrs
from saturate.ops.definition import InferenceError
from saturate.ops.dimensions import Dim, Dims, merge_shapes, static
from saturate.ops.dtypes import is_int
from saturate.ops.facts import Elements, Fact, element_count, subtype

Shape = Dims | None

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
        return [fact.dims for fact in self.operands]

    @property
    def held(self) -> Shape:
        """Of what the first operand, a variable or a list, holds."""
        held = subtype(self.operands[0].type)
        return held.shape if held else None

    def shape(self, index: int) -> Shape:
        return self.operands[index].dims

    def ranked(self, index: int, rank: int) -> Dims:
        """The dimensions of an operand that must have this rank."""
        return merge_shapes(self.shape(index), (None,) * rank) or ()

    def channel_axis(self, rank: int) -> int:
        layout = self.attrs.value("data_format", "NHWC")
        check("VECT" not in layout, f"layout {layout} is not supported")
        return 1 if layout.startswith("NC") else rank - 1

    def ints(self, index: int) -> Elements | None:
        """An integer operand's elements, flat; None if not even their number is known."""
        return integers(self.operands[index])

    def known(self, index: int) -> tuple[int, ...] | None:
        """An integer operand's elements, if all are known."""
        elements = self.ints(index)
        known = tuple(element for element in elements or () if isinstance(element, int))
        return known if known == elements else None

    def scalar(self, index: int) -> int | None:
        return static(self.size(index))

    def size(self, index: int) -> Dim:
        """As `scalar`, for a number that is the size of an axis."""
        elements = self.ints(index)
        check(elements is None or len(elements) == 1, "expected one number")
        return elements[0] if elements else None

    def dims(self, index: int) -> Shape:
        """The shape that an operand spells."""
        dims = self.ints(index)
        check(all((static(d) or 0) >= 0 for d in dims or ()), "a dimension is negative")
        return dims


ShapeFunction = Callable[[Site], Shape | list[Shape]]
"""Gives a list with a shape for each result, or one shape for all."""

Names = str | frozenset[str]
"""Names separated by spaces, in which `tf.` is left out; or a set of full names."""

SHAPE_FUNCTIONS: dict[str, ShapeFunction] = {}


def shape_of(names: Names) -> Callable[[ShapeFunction], None]:
    """Register a function that gives the shapes of an op's results, if the op succeeds."""
    if isinstance(names, str):
        names = frozenset(name if "." in name else f"tf.{name}" for name in names.split())
    return lambda function: SHAPE_FUNCTIONS.update(dict.fromkeys(names, function))


def shapes_of(functions: Mapping[Names, ShapeFunction]) -> None:
    for names, function in functions.items():
        shape_of(names)(function)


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


def inserted(shape: Shape, axis: int | None, new: Dim) -> Shape:
    if shape is None or axis is None:
        return unknown_dims(shape, 1)
    axis = from_front(axis, len(shape) + 1)
    return (*shape[:axis], new, *shape[axis:])


def rank_of(shape: Shape) -> Dim:
    return None if shape is None else len(shape)


def concatenate(*shapes: Shape) -> Shape:
    return None if None in shapes else tuple(dim for shape in shapes for dim in shape or ())


def merge_all(shapes: Iterable[Shape]) -> Shape:
    return reduce(merge_shapes, shapes, None)
