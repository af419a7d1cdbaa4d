"""TensorArrays and stacks, in which V1 loops keep their values. They last for one run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from saturate.interpreter.lists import allow_length, stacked
from saturate.ir.core import Op
from saturate.ir.types import Shape
from saturate.ops.primitives import Array, BadValue, Unsupported
from saturate.ops.primitives.errors import require
from saturate.ops.primitives.indexing import check_indices
from saturate.ops.primitives.operands import same_shapes, scalar, vector, zeros
from saturate.ops.primitives.registry import Call

_FLOW = np.zeros((), np.float32)  # only there to order the ops


@dataclass(eq=False, repr=False)
class Container:
    origin: Op
    size: int
    """Of a stack, the most that it may hold; negative for no limit."""
    grows: bool = False
    clears: bool = False
    element_shape: Shape = None
    forward: Container | None = None
    """The array whose gradients this one adds up."""
    items: dict[int, Array] = field(default_factory=dict)
    cleared: set[int] = field(default_factory=set)
    gradients: dict[str, Container] = field(default_factory=dict)

    def __str__(self) -> str:
        return "<container>"

    @property
    def handle(self) -> Array:
        return np.full(2, self, object)

    def write(self, index: int, item: Array) -> None:
        self.size = max(self.size, index + 1) if self.grows else self.size
        check_indices(np.asarray(index), self.size)
        if index in self.cleared or (index in self.items and not self.forward):
            raise BadValue(f"element {index} was written before")
        if index in self.items:
            same_shapes(self.items[index], item)
            item = np.asarray(self.items[index] + item)
        self.items[index] = item

    def read(self, call: Call, index: int) -> Array:
        check_indices(np.asarray(index), self.size)
        if index in self.cleared:
            raise BadValue(f"element {index} was cleared by an earlier read")
        if self.clears:
            self.cleared.add(index)
        return self.items[index] if index in self.items else self.blank(call, (), index)

    def blank(self, call: Call, rows: Sequence[int], index: int = 0) -> Array:
        shape = self.element_shape
        if self.forward and index in self.forward.items:
            shape = self.forward.items[index].shape
        if shape is None or None in shape:
            raise Unsupported("the shape of an element that was never written is not known")
        return zeros(call.allow((*rows, *(dim or 0 for dim in shape))), call.numpy_dtype())


def _new_array(op: Op, call: Call, size: Array) -> list[Array]:
    require(scalar(size) >= 0, "the size must not be negative")
    flags = call.attr("dynamic_size"), call.attr("clear_after_read")
    return [Container(op, scalar(size), *flags, call.attr("element_shape").dims).handle, _FLOW]


def _new_stack(op: Op, call: Call, size: Array) -> list[Array]:
    return [Container(op, scalar(size)).handle]


def _gradient(call: Call, array: Container, flow: Array) -> list[Array]:
    array.grows = False
    new = Container(array.origin, array.size, False, True, array.element_shape, array)
    return [array.gradients.setdefault(call.attr("source"), new).handle, _FLOW]


def _write(call: Call, array: Container, index: Array, item: Array, flow: Array) -> list[Array]:
    array.write(scalar(index), item)
    return [_FLOW]


def _scatter(call: Call, array: Container, indices: Array, rows: Array, flow: Array) -> list[Array]:
    require(rows.shape[:1] == indices.shape, "it needs an index for each row")
    allow_length(indices.size)
    for position, index in enumerate(vector(indices)):
        array.write(index, rows[position, ...])
    return [_FLOW]


def _gather(call: Call, array: Container, indices: Array, flow: Array) -> list[Array]:
    allow_length(indices.size)
    rows = [array.read(call, index) for index in vector(indices)]
    return [stacked(call, rows) if rows else array.blank(call, [0])]


def _push(call: Call, stack: Container, item: Array) -> list[Array]:
    if len(stack.items) == stack.size:
        raise BadValue("the stack is full")
    stack.items[len(stack.items)] = item
    return [item]


def _pop(call: Call, stack: Container) -> list[Array]:
    if not stack.items:
        raise BadValue("the stack is empty")
    return [stack.items.popitem()[1]]


MAKERS = {"tf.TensorArrayV3": _new_array, "tf.StackV2": _new_stack}
READERS: dict[str, Callable[..., list[Array]]] = {
    "tf.TensorArrayGradV3": _gradient,
    "tf.TensorArrayReadV3": lambda call, array, index, flow: [array.read(call, scalar(index))],
    "tf.TensorArrayGatherV3": _gather,
    "tf.TensorArraySizeV3": lambda call, array, flow: [np.asarray(array.size, np.int32)],
}
USERS: dict[str, Callable[..., list[Array]]] = READERS | {
    "tf.TensorArrayWriteV3": _write,
    "tf.TensorArrayScatterV3": _scatter,
    "tf.TensorArrayCloseV3": lambda call, array: [],
    "tf.StackPushV2": _push,
    "tf.StackPopV2": _pop,
    "tf.StackCloseV2": lambda call, stack: [],
}
