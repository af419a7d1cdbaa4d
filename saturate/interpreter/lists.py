"""Tensor lists. They are values: each op makes a new list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from saturate.interpreter.values import TensorList, boxed, unboxed
from saturate.ir.types import Shape
from saturate.ops.definition import InferenceError
from saturate.ops.dimensions import merge_shapes
from saturate.ops.facts import fits
from saturate.ops.primitives import Array, BadValue, KernelError, Unsupported
from saturate.ops.primitives.errors import require
from saturate.ops.primitives.indexing import check_indices
from saturate.ops.primitives.operands import same_shapes, scalar, vector, zeros
from saturate.ops.primitives.registry import Call

MAX_LENGTH = 2**17
"""Each element is an array of its own, so a list costs far more than a tensor of its size."""


def allow_length(length: int) -> int:
    require(length >= 0, f"a list cannot have {length} elements")
    if length > MAX_LENGTH:
        raise Unsupported(f"a list of {length:,} elements is past the limit of {MAX_LENGTH:,}")
    return length


def stacked(call: Call, rows: Sequence[Array]) -> Array:
    same_shapes(*rows)
    call.allow((len(rows), *rows[0].shape))
    return np.stack(rows)


def _shape(dims: Array) -> Shape:
    return None if dims.ndim == 0 else tuple(None if dim < 0 else dim for dim in vector(dims))


def _filled(call: Call, source: TensorList, at: Sequence[int], dims: Array) -> tuple[Array, ...]:
    """Some elements, with zeros for those that are not set."""
    items = [source.items[index] for index in at]
    if any(item is None for item in items):
        blank = zeros(_element_shape(call, source, dims), call.numpy_dtype(-1))
        return tuple(blank if item is None else item for item in items)
    return tuple(item for item in items if item is not None)


def _element_shape(call: Call, source: TensorList, dims: Array) -> tuple[int, ...]:
    shape = merge_shapes(source.element_shape, _shape(dims))
    if shape is None or None in shape:
        shape = reduce(merge_shapes, (x.shape for x in source.items if x is not None), shape)
    if shape is None or None in shape:
        raise KernelError("the shape of the elements is not fully known")
    return call.allow(dim or 0 for dim in shape)


def _checked(target: TensorList, item: Array) -> Array:
    require(fits(item.shape, target.element_shape), "the element has the wrong shape")
    return item


def _empty(call: Call, dims: Array, capacity: Array) -> TensorList:
    return TensorList((), _shape(dims), scalar(capacity))


def _reserve(call: Call, dims: Array, count: Array) -> TensorList:
    return _resize(call, TensorList((), _shape(dims)), count)


def _resize(call: Call, source: TensorList, count: Array) -> TensorList:
    size = allow_length(scalar(count))
    return replace(source, items=source.items[:size] + (None,) * (size - len(source.items)))


def _from_tensor(call: Call, x: Array, dims: Array) -> TensorList:
    require(x.ndim and fits(x.shape[1:], _shape(dims)), "the rows have the wrong shape")
    return TensorList(tuple(x[index, ...] for index in range(allow_length(len(x)))), _shape(dims))


def _get(call: Call, source: TensorList, index: Array, dims: Array) -> Array:
    check_indices(index, len(source.items))
    return _filled(call, source, [scalar(index)], dims)[0]


def _set(call: Call, target: TensorList, index: Array, item: Array) -> TensorList:
    at = scalar(index)
    if at >= len(target.items) and call.attr("resize_if_index_out_of_bounds", False):
        target = _resize(call, target, np.asarray(at + 1))
    check_indices(index, len(target.items))
    items = (*target.items[:at], _checked(target, item), *target.items[at + 1 :])
    return replace(target, items=items)


def _push(call: Call, target: TensorList, item: Array) -> TensorList:
    if len(target.items) == target.capacity:
        raise BadValue("the list is full")
    return replace(target, items=(*target.items, _checked(target, item)))


def _pop(call: Call, source: TensorList, dims: Array) -> list[Any]:
    if not source.items:
        raise BadValue("the list is empty")
    return [replace(source, items=source.items[:-1]), *_filled(call, source, [-1], dims)]


def _gather(call: Call, source: TensorList, indices: Array, dims: Array) -> Array:
    check_indices(indices, len(source.items))
    if allow_length(indices.size) == 0:
        return zeros((0, *_element_shape(call, source, dims)), call.numpy_dtype())
    return stacked(call, _filled(call, source, vector(indices), dims))


def _stack(call: Call, source: TensorList, dims: Array) -> Array:
    count = len(source.items)
    require(call.attr("num_elements", -1) in (-1, count), f"the list has {count} elements")
    return _gather(call, source, np.arange(count), dims)


def _shape_of_elements(call: Call, source: TensorList) -> Array:
    shape = source.element_shape
    dims = -1 if shape is None else [-1 if dim is None else dim for dim in shape]
    return np.asarray(dims, call.numpy_dtype())


def _allow_contents(call: Call, source: TensorList) -> None:
    """Elements may share one array, until each is made anew."""
    call.allow([sum(x.size for x in source.items if x is not None)])


def _zeros_like(call: Call, source: TensorList) -> TensorList:
    _allow_contents(call, source)
    return replace(source, items=tuple(x if x is None else np.zeros_like(x) for x in source.items))


def _add(call: Call, *lists: TensorList) -> TensorList:
    require(len({len(each.items) for each in lists}) == 1, "the lists differ in length")
    _allow_contents(call, lists[0])
    columns = [[x for x in xs if x is not None] for xs in zip(*(each.items for each in lists))]
    for column in filter(None, columns):
        same_shapes(*column)
    items = tuple(np.asarray(reduce(np.add, column)) if column else None for column in columns)
    return TensorList(items, reduce(merge_shapes, (each.element_shape for each in lists)))


_LIST_OPS: dict[str, Callable[..., Any]] = {
    "tf.EmptyTensorList": _empty,
    "tf.TensorListReserve": _reserve,
    "tf.TensorListResize": _resize,
    "tf.TensorListFromTensor": _from_tensor,
    "tf.TensorListGetItem": _get,
    "tf.TensorListSetItem": _set,
    "tf.TensorListPushBack": _push,
    "tf.TensorListPopBack": _pop,
    "tf.TensorListGather": _gather,
    "tf.TensorListStack": _stack,
    "tf.TensorListLength": lambda call, source: np.asarray(len(source.items), np.int32),
    "tf.TensorListElementShape": _shape_of_elements,
}
_OVERLOADS: dict[str, Callable[..., Any]] = {"tf.ZerosLike": _zeros_like, "tf.AddN": _add}


def has_list_kernel(name: str) -> bool:
    return name in _LIST_OPS


def is_list_op(name: str, operands: Sequence[Array]) -> bool:
    if name in _OVERLOADS:
        return isinstance(unboxed(operands[0]), TensorList)
    return name in _LIST_OPS


def evaluate_list_op(name: str, call: Call, operands: Sequence[Array]) -> list[Array]:
    arguments = [held if isinstance(held := unboxed(x), TensorList) else x for x in operands]
    try:
        results = (_LIST_OPS.get(name) or _OVERLOADS[name])(call, *arguments)
    except InferenceError as error:
        raise KernelError(str(error)) from None
    except (AttributeError, TypeError):
        raise Unsupported("its operands are not those of a list op") from None
    listed = results if isinstance(results, list) else [results]
    return [boxed(x) if isinstance(x, TensorList) else x for x in listed]
