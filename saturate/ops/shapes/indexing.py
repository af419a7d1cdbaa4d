"""Shapes of ops that pick elements."""

from __future__ import annotations

from saturate.ops.dimensions import (
    Dim,
    static,
    static_shape,
    total,
)
from saturate.ops.shapes.site import Shape, Site, check, from_front, shape_of, unknown_dims


@shape_of("Slice")
def slice_(site: Site) -> Shape:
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


@shape_of("StridedSlice")
def strided_slice(site: Site) -> Shape:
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


@shape_of("Gather")
def gather(site: Site) -> Shape:
    return _gather(site.shape(0), site.shape(1), 0, 0)


@shape_of("GatherV2")
def gather_v2(site: Site) -> Shape:
    return _gather(site.shape(0), site.shape(1), site.scalar(2), site.attrs.value("batch_dims"))


@shape_of("ResourceGather")
def resource_gather(site: Site) -> Shape:
    batch = site.attrs.value("batch_dims")
    return _gather(site.held, site.shape(1), batch, batch) if batch >= 0 else None


def _gather(params: Shape, indices: Shape, axis: int | None, batch: int) -> Shape:
    if params is None or indices is None or axis is None:
        return None
    axis = from_front(axis, len(params))
    return (*params[:axis], *indices[batch:], *params[axis + 1 :]) if axis or not batch else None


@shape_of("GatherNd")
def gather_nd(site: Site) -> Shape:
    params, indices = site.shape(0), site.shape(1)
    if params is None or not indices or (depth := static(indices[-1])) is None:
        return None
    return (*indices[:-1], *params[depth:])


@shape_of("MatrixDiag")
def matrix_diag(site: Site) -> Shape:
    shape = site.shape(0)
    return shape and (*shape, shape[-1])


@shape_of("TensorListStack")
def list_stack(site: Site) -> Shape:
    count, dims = site.attrs.value("num_elements"), site.ints(1)
    if dims is None or not site.shape(1):  # a scalar -1 stands for any shape
        return None
    return tuple(None if dim == -1 else dim for dim in (count, *dims))
