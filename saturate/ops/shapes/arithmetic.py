"""Shapes of elementwise ops, ranges, reductions and products."""

from __future__ import annotations

import re
from functools import reduce

from saturate.ops.definition import InferenceError
from saturate.ops.dimensions import (
    Dim,
    broadcast_shapes,
    merge_dims,
)
from saturate.ops.shapes.site import (
    Shape,
    Site,
    check,
    concatenate,
    from_front,
    shape_of,
    splice,
    unknown_dims,
)
from saturate.ops.traits import TRAITS


@shape_of(TRAITS["broadcasting"])
def broadcasting(site: Site) -> Shape:
    shapes = site.shapes
    if site.attrs.value("incompatible_shape_error", True):
        return reduce(broadcast_shapes, shapes)
    # Such a comparison gives one boolean for operands that turn out not to broadcast.
    if () not in shapes and not all(fact.type.is_static for fact in site.operands):
        return None
    try:
        return reduce(broadcast_shapes, shapes)
    except InferenceError:
        return ()


@shape_of(TRAITS["reduction"])
def reduction(site: Site) -> Shape:
    shape, axes, keep = site.shape(0), site.known(1), site.attrs.value("keep_dims")
    if shape is None or axes is None:
        return tuple(1 if d == 1 else None for d in shape) if keep and shape else None
    reduced = {from_front(axis, len(shape)) for axis in axes}
    return tuple(1 if i in reduced else d for i, d in enumerate(shape) if keep or i not in reduced)


@shape_of("ArgMax ArgMin")
def arg_reduction(site: Site) -> Shape:
    shape, axis = site.shape(0), site.scalar(1)
    if shape is None or axis is None:
        return unknown_dims(shape, -1)
    return splice(shape, from_front(axis, len(shape)))


@shape_of("Range")
def range_(site: Site) -> Shape:
    start, limit, step = (site.scalar(i) for i in range(3))
    if start is None or limit is None or not step:
        return (site.size(1) if (start, step) == (0, 1) else None,)
    return (len(range(start, limit, step)),)


@shape_of("TopKV2")
def top_k(site: Site) -> Shape:
    shape = site.shape(0)
    return shape and (*shape[:-1], site.size(1))


@shape_of("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def unsorted_segments(site: Site) -> Shape:
    data, ids = site.shape(0), site.shape(1)
    return None if data is None or ids is None else (site.size(2), *data[len(ids) :])


@shape_of("MatMul")
def matmul(site: Site) -> Shape:
    return _product(site, site.ranked(0, 2), site.ranked(1, 2), "transpose_a", "transpose_b")


@shape_of("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def batch_matmul(site: Site) -> Shape:
    return _product(site, site.shape(0), site.shape(1), "adj_x", "adj_y")


def _product(site: Site, a: Shape, b: Shape, flip_a: str, flip_b: str) -> Shape:
    if a is None or b is None:
        return None
    check(len(a) >= 2 and len(b) >= 2, "an operand is not a matrix")
    rows, inner_a = a[-2:][:: -1 if site.attrs.value(flip_a) else 1]
    inner_b, columns = b[-2:][:: -1 if site.attrs.value(flip_b) else 1]
    merge_dims(inner_a, inner_b)
    return concatenate(broadcast_shapes(a[:-2], b[:-2]), (rows, columns))


@shape_of("Einsum")
def einsum(site: Site) -> Shape:
    inputs, output = site.attrs.value("equation").replace(" ", "").split("->")
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for labels, shape in zip(inputs.split(","), site.shapes, strict=True):
        before, dots, after = labels.partition("...")
        if shape is None:
            batch = None if dots else batch
            continue
        spare = len(shape) - len(before + after)
        check(spare >= 0 if dots else spare == 0, "the equation does not fit an operand's rank")
        batch = broadcast_shapes(batch, shape[len(before) :][:spare])
        for label, dim in zip(before + after, shape[: len(before)] + shape[len(before) + spare :]):
            sizes[label] = merge_dims(sizes.get(label), dim)
    parts = re.findall(r"\.\.\.|.", output)
    return concatenate(*(batch if part == "..." else (sizes.get(part),) for part in parts))
