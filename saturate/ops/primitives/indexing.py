"""Slices, gathers and scatters."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from saturate.ops.dimensions import Dim, static, static_shape, total
from saturate.ops.primitives.errors import BadValue, Unsupported, require
from saturate.ops.primitives.operands import axis_in, kind_of, same_shapes, scalar, vector, zeros
from saturate.ops.primitives.registry import INTEGER, NUMBER, REAL, Array, Call, Precision, kernel
from saturate.ops.primitives.site import (
    Shape,
    Site,
    check,
    from_front,
    inserted,
    rank_of,
    shape_of,
    shapes_of,
    unknown_dims,
)

shapes_of(
    {
        """
        MatrixBandPart ReverseSequence TensorScatterAdd TensorScatterSub TensorScatterUpdate
        """: lambda site: site.shape(0),
        "Unique": lambda site: [(None,), site.ranked(0, 1)],
        "OneHot": lambda site: inserted(site.shape(0), site.attrs.value("axis"), site.size(1)),
        "StridedSliceGrad": lambda site: site.dims(0),
        "ScatterNd": lambda site: site.dims(2),
        "Where": lambda site: (None, rank_of(site.shape(0))),
    }
)


def check_indices(indices: Array, size: int) -> None:
    outside = (indices < 0) | (indices >= size)
    if outside.any():
        raise BadValue(f"index {indices[outside].flat[0]} is not in [0, {size})")


@shape_of("Slice")
def slice_shape(site: Site) -> Shape:
    sizes = site.ints(2)
    if sizes is None:
        return unknown_dims(site.shape(0))
    starts = static_shape(site.ints(1)) or (None,) * len(sizes)
    dims = []
    for dim, start, size in zip(site.ranked(0, len(sizes)), starts, sizes, strict=True):
        left = None if start is None else total((dim, -start))
        check(
            (start or 0) >= 0 and (not isinstance(left, int) or left >= (static(size) or 0)),
            "out of range",
        )
        dims.append(left if size == -1 else size)
    return tuple(dims)


@kernel("Slice")
def slice_(call: Call, x: Array, begin: Array, size: Array) -> Any:
    require(begin.shape == size.shape == (x.ndim,), "it needs a start and a size for each axis")
    index: list[Any] = []
    for dim, start, count in zip(x.shape, vector(begin), vector(size)):
        stop = dim if count == -1 else start + count
        require(0 <= start <= stop <= dim, f"[{start}, {stop}) is not within [0, {dim})")
        index.append(slice(start, stop))
    return x[(*index, ...)]


def strided_index(call: Call, begin: Array, end: Array, strides: Array) -> tuple[Any, ...]:
    same_shapes(begin, end, strides)
    index: list[Any] = []
    for position, (start, stop, step) in enumerate(zip(*map(vector, (begin, end, strides)))):
        ellipsis, new_axis, shrink, open_start, open_stop = (
            call.attr(f"{mask}_mask", 0) >> position & 1
            for mask in ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
        )
        if ellipsis or new_axis:
            index.append(... if ellipsis else None)
        elif shrink:
            require(step > 0, "an index needs a positive stride")
            index.append(start)
        else:
            index.append(slice(None if open_start else start, None if open_stop else stop, step))
    return tuple(index) if ... in index else (*index, ...)


@shape_of("StridedSlice")
def strided_slice_shape(site: Site) -> Shape:
    shape = site.shape(0)
    begins, ends, strides = (static_shape(site.ints(index)) for index in (1, 2, 3))
    if shape is None or begins is None or ends is None or strides is None:
        return None

    def marked(mask: str, position: int) -> bool:
        return bool(site.attrs.value(f"{mask}_mask") >> position & 1)

    left = list(shape)
    dims: list[Dim] = []
    for i, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        if marked("ellipsis", i):
            later = sum(not marked("new_axis", j) for j in range(i + 1, len(begins)))
            dims += [left.pop(0) for _ in range(len(left) - later)]
        elif marked("new_axis", i):
            dims.append(1)
        elif marked("shrink_axis", i):
            left.pop(0)
        else:
            dim, from_start, to_end = left.pop(0), marked("begin", i), marked("end", i)
            known = (from_start or begin is not None) and (to_end or end is not None)
            if not isinstance(dim, int) or stride is None or not known:
                is_whole = (from_start or (begin, stride) == (0, 1)) and to_end
                dims.append(dim if is_whole and stride in (1, -1) else None)
            else:
                picked = slice(None if from_start else begin, None if to_end else end, stride)
                dims.append(len(range(dim)[picked]))
    return (*dims, *left)


@kernel("StridedSlice")
def strided_slice(call: Call, x: Array, begin: Array, end: Array, strides: Array) -> Any:
    return x[strided_index(call, begin, end, strides)]


@kernel("StridedSliceGrad")
def strided_slice_grad(
    call: Call, shape: Array, begin: Array, end: Array, strides: Array, dy: Array
) -> Array:
    result = zeros(call.allow(vector(shape)), dy.dtype)
    window = result[strided_index(call, begin, end, strides)]
    same_shapes(window, dy)
    window[...] = dy
    return result


@shape_of("Gather")
def gather_shape(site: Site) -> Shape:
    return _gather_shape(site.shape(0), site.shape(1), 0, 0)


@shape_of("GatherV2")
def gather_v2_shape(site: Site) -> Shape:
    return _gather_shape(
        site.shape(0), site.shape(1), site.scalar(2), site.attrs.value("batch_dims")
    )


def _gather_shape(params: Shape, indices: Shape, axis: int | None, batch: int) -> Shape:
    if params is None or indices is None or axis is None:
        return None
    axis = from_front(axis, len(params))
    return (*params[:axis], *indices[batch:], *params[axis + 1 :]) if axis or not batch else None


@kernel("Gather GatherV2")
def gather(call: Call, params: Array, indices: Array, axis: Array | None = None) -> Array:
    batch = call.attr("batch_dims", 0)
    batch += indices.ndim if batch < 0 else 0
    along = batch if axis is None else axis_in(scalar(axis), params.ndim)
    require(0 <= batch <= min(along, indices.ndim), "batch_dims is out of range")
    require(params.shape[:batch] == indices.shape[:batch], "the batch dimensions differ")
    shape = call.allow(params.shape[:along] + indices.shape[batch:] + params.shape[along + 1 :])
    result = zeros(shape, params.dtype)
    if result.size:
        check_indices(indices, params.shape[along])
        for at in np.ndindex(params.shape[:batch]):
            result[(*at, ...)] = params[at].take(indices[at], along - batch)
    return result


def _coordinates(indices: Array, shape: tuple[int, ...]) -> tuple[Any, ...]:
    require(indices.ndim >= 1 and indices.shape[-1] <= len(shape), "the indices do not fit")
    if not indices.shape[-1] or 0 in shape:
        raise Unsupported("there is no kernel for empty coordinates or an empty tensor")
    columns = tuple(np.moveaxis(indices, -1, 0))
    for column, size in zip(columns, shape):
        check_indices(np.asarray(column), size)
    return (*columns, ...)


@shape_of("GatherNd")
def gather_nd_shape(site: Site) -> Shape:
    params, indices = site.shape(0), site.shape(1)
    if params is None or not indices or (depth := static(indices[-1])) is None:
        return None
    return (*indices[:-1], *params[depth:])


@kernel("GatherNd")
def gather_nd(call: Call, params: Array, indices: Array) -> Any:
    at = _coordinates(indices, params.shape)
    call.allow(indices.shape[:-1] + params.shape[indices.shape[-1] :])
    return params[at]


def _scatter(combine: np.ufunc | None, call: Call, x: Array, indices: Array, updates: Array) -> Any:
    if indices.ndim < 2:
        raise Unsupported("there is no kernel for a vector of indices")
    result, at = x.copy(), _coordinates(indices, x.shape)
    same_shapes(result[at], updates)
    rows = indices.reshape(-1, indices.shape[-1])
    if combine:
        combine.at(result, at, updates)
    elif len(np.unique(rows, axis=0)) < len(rows):
        raise Unsupported("which of two updates of an element wins is not defined")
    else:
        result[at] = updates
    return result


@kernel("ScatterNd", INTEGER, Precision.SUMMED)
def scatter_nd(call: Call, indices: Array, updates: Array, shape: Array) -> Any:
    return _scatter(np.add, call, zeros(call.allow(vector(shape)), updates.dtype), indices, updates)


kernel("TensorScatterUpdate")(partial(_scatter, None))
kernel("TensorScatterAdd", NUMBER, Precision.SUMMED)(partial(_scatter, np.add))
kernel("TensorScatterSub", NUMBER, Precision.COMPOSITE)(partial(_scatter, np.subtract))


@shape_of("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def unsorted_segments_shape(site: Site) -> Shape:
    data, ids = site.shape(0), site.shape(1)
    return None if data is None or ids is None else (site.size(2), *data[len(ids) :])


@kernel("UnsortedSegmentSum", NUMBER, Precision.SUMMED)
def unsorted_segment_sum(call: Call, data: Array, ids: Array, count: Array) -> Array:
    require(data.shape[: ids.ndim] == ids.shape, "the ids' shape must begin the data's")
    result = zeros(call.allow((scalar(count), *data.shape[ids.ndim :])), data.dtype)
    kept = ids >= 0
    if data.size:
        check_indices(ids[kept], len(result))
        np.add.at(result, ids[kept], data[kept])
    return result


@kernel("DynamicStitch", INTEGER)
def dynamic_stitch(call: Call, *operands: Array) -> Array:
    indices, data = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    row = data[0].shape[indices[0].ndim :]
    require(all(d.shape == i.shape + row for i, d in zip(indices, data)), "the shapes do not match")
    flat = np.concatenate([index.ravel() for index in indices])
    result = zeros(call.allow((int(flat.max(initial=-1)) + 1, *row)), data[0].dtype)
    check_indices(flat, len(result))
    if len(np.unique(flat)) < len(result):
        raise Unsupported("rows that no index names are not initialized")
    result[flat] = np.concatenate([d.reshape(i.size, *row) for i, d in zip(indices, data)])
    return result


@kernel("OneHot", INTEGER)
def one_hot(call: Call, indices: Array, depth: Array, on: Array, off: Array) -> Array:
    require(on.ndim == off.ndim == 0 and call.attr("axis", -1) >= -1, "the operands are not valid")
    call.allow((*indices.shape, scalar(depth)))
    hot = np.where(indices[..., None] == np.arange(scalar(depth)), on, off)
    return np.moveaxis(hot, -1, call.attr("axis", -1))


@kernel("Where", REAL + "b")
def where(call: Call, x: Array) -> Array:
    require(x.ndim, "the operand must have rank 1 or more")
    return np.argwhere(x)


@kernel("Unique", INTEGER)
def unique(call: Call, x: Array) -> list[Any]:
    places = {value: place for place, value in enumerate(dict.fromkeys(vector(x)))}
    return [list(places), [places[value] for value in vector(x)]]


@shape_of("TopKV2")
def top_k_shape(site: Site) -> Shape:
    shape = site.shape(0)
    return shape and (*shape[:-1], site.size(1))


@kernel("TopKV2", REAL)
def top_k(call: Call, x: Array, k: Array) -> list[Array]:
    require(x.ndim and 0 <= scalar(k) <= x.shape[-1], "k is out of range")
    if not call.attr("sorted", True) or (kind_of(x) == "f" and np.isnan(x).any()):
        raise Unsupported("the order of the results is not defined")
    order = np.argsort(-x if kind_of(x) == "f" else ~x, kind="stable")[..., : scalar(k)]
    return [np.take_along_axis(x, order, -1), order]


@kernel("ReverseSequence")
def reverse_sequence(call: Call, x: Array, lengths: Array) -> Array:
    result = x.copy()
    rows = np.moveaxis(result, (call.attr("batch_dim", 0), call.attr("seq_dim")), (0, 1))
    require(lengths.shape == rows.shape[:1], "it needs a length for each row")
    check_indices(lengths, rows.shape[1] + 1)
    for row, length in zip(rows, vector(lengths)):
        row[:length] = row[:length][::-1]
    return result


@kernel("MatrixBandPart", NUMBER + "b")
def matrix_band_part(call: Call, x: Array, lower: Array, upper: Array) -> Array:
    rows, columns = x.shape[-2:]
    below, above = scalar(lower), scalar(upper)
    require(below <= rows and above <= columns, "the band is wider than the matrix")
    offset = np.arange(columns) - np.arange(rows)[:, None]
    kept = ((below < 0) | (-offset <= below)) & ((above < 0) | (offset <= above))
    return np.where(kept, x, zeros((), x.dtype))


@shape_of("ResourceGather")
def resource_gather_shape(site: Site) -> Shape:
    batch = site.attrs.value("batch_dims")
    return _gather_shape(site.held, site.shape(1), batch, batch) if batch >= 0 else None


@shape_of("MatrixDiag")
def matrix_diag_shape(site: Site) -> Shape:
    shape = site.shape(0)
    return shape and (*shape, shape[-1])


@shape_of("TensorListStack")
def list_stack_shape(site: Site) -> Shape:
    count, dims = site.attrs.value("num_elements"), site.ints(1)
    if dims is None or not site.shape(1):  # a scalar -1 stands for any shape
        return None
    return tuple(None if dim == -1 else dim for dim in (count, *dims))
