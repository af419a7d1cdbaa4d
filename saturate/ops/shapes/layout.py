"""Shapes of ops that rearrange, join, split and repeat tensors."""

from __future__ import annotations

from saturate.ops.dimensions import (
    broadcast_shapes,
    divide,
    merge_dims,
    merge_shapes,
    product,
    static,
    static_shape,
    times,
    total,
)
from saturate.ops.dtypes import bit_width
from saturate.ops.facts import element_count
from saturate.ops.shapes.site import (
    Shape,
    Site,
    check,
    from_front,
    inserted,
    merge_all,
    shape_of,
    splice,
    unknown_dims,
)


@shape_of("Reshape")
def reshape(site: Site) -> Shape:
    check(len(site.shape(1) or ()) <= 1, "the shape must be a vector")
    target, size = site.ints(1), product(site.shape(0))
    if target is None:
        return None
    check(
        target.count(-1) <= 1 and all((static(d) or 0) >= -1 for d in target), "not a valid shape"
    )
    dims = tuple(None if dim == -1 else dim for dim in target)
    dynamic = [axis for axis, dim in enumerate(dims) if static(dim) is None]
    if not dynamic:
        count = product(dims)
        check(static(size) in (None, count), f"{size} elements cannot be reshaped to {count}")
    elif len(dynamic) == 1 or -1 in target:  # the operand decides it, whatever the target says
        axis = target.index(-1) if -1 in target else dynamic[0]
        others = product(splice(dims, axis))
        return splice(dims, axis, divide(size, others)) if others else dims
    return dims


@shape_of("Squeeze")
def squeeze(site: Site) -> Shape:
    shape, axes = site.shape(0), site.attrs.value("squeeze_dims")
    if shape is None or (not axes and None in map(static, shape)):
        return None
    dropped = {from_front(axis, len(shape)) for axis in axes}
    check(
        all(static(shape[axis]) in (1, None) for axis in dropped), "a squeezed dimension is not 1"
    )
    return tuple(d for i, d in enumerate(shape) if (i not in dropped if axes else d != 1))


@shape_of("Transpose ConjugateTranspose")
def transpose(site: Site) -> Shape:
    site.ranked(1, 1)
    order = site.known(1)
    if order is None:
        return unknown_dims(site.ints(1) or site.shape(0))
    order = tuple(from_front(axis, len(order)) for axis in order)
    check(len(set(order)) == len(order), "not a permutation")
    dims = site.ranked(0, len(order))
    return tuple(dims[axis] for axis in order)


@shape_of("BroadcastTo")
def broadcast_to(site: Site) -> Shape:
    target = site.dims(1)
    return merge_shapes(target, static_shape(broadcast_shapes(site.shape(0), target)))


@shape_of("Bitcast")
def bitcast(site: Site) -> Shape:
    type = site.operands[0].type
    shape, widths = type.shape, (bit_width(type.dtype), bit_width(site.dtypes[0]))
    if shape is None or None in widths:
        return None
    source, target = (max(8, width or 0) for width in widths)
    return (
        shape if source == target else shape[:-1] if source < target else (*shape, source // target)
    )


@shape_of("Tile")
def tile(site: Site) -> Shape:
    counts = site.dims(1)
    if counts is None:
        return unknown_dims(site.shape(0))
    return tuple(map(times, site.ranked(0, len(counts)), counts))


@shape_of("Pad PadV2 MirrorPad")
def pad(site: Site) -> Shape:
    amounts = site.dims(1)
    if amounts is None:
        return unknown_dims(site.shape(0))
    dims = site.ranked(0, len(amounts) // 2)
    return tuple(map(total, zip(dims, amounts[::2], amounts[1::2], strict=True)))


@shape_of("ConcatV2")
def concat_v2(site: Site) -> Shape:
    return _concat(site.shapes[:-1], site.scalar(-1))


@shape_of("Concat")
def concat(site: Site) -> Shape:
    return _concat(site.shapes[1:], site.scalar(0))


def _concat(shapes: list[Shape], axis: int | None) -> Shape:
    blank = merge_all(map(unknown_dims, shapes))
    if blank is None or axis is None:
        return blank
    axis = from_front(axis, len(blank))
    common = merge_all(shape and splice(shape, axis, None) for shape in shapes) or ()
    return splice(common, axis, total(shape[axis] if shape else None for shape in shapes))


@shape_of("Pack")
def pack(site: Site) -> Shape:
    return inserted(merge_all(site.shapes), site.attrs.value("axis"), len(site.operands))


@shape_of("Unpack")
def unpack(site: Site) -> Shape:
    shape = site.shape(0)
    if shape is None:
        return None
    axis = from_front(site.attrs.value("axis"), len(shape))
    merge_dims(shape[axis], len(site.dtypes))
    return splice(shape, axis)


@shape_of("Split")
def split(site: Site) -> Shape:
    axis, shape = site.scalar(0), site.shape(1)
    if shape is None or axis is None:
        return unknown_dims(shape)
    axis = from_front(axis, len(shape))
    return splice(shape, axis, divide(shape[axis], len(site.dtypes)))


@shape_of("SplitV")
def split_v(site: Site) -> Shape | list[Shape]:
    shape, sizes, axis = site.shape(0), site.ints(1), site.scalar(2)
    if shape is None or axis is None:
        return unknown_dims(shape)
    axis = from_front(axis, len(shape))
    if sizes is None:
        return splice(shape, axis, None)
    given, whole = static(total(size for size in sizes if size != -1)), static(shape[axis])
    rest = None if given is None or whole is None else whole - given
    check(rest is None or (rest >= 0 if -1 in sizes else rest == 0), "the sizes do not add up")
    return [splice(shape, axis, rest if size == -1 else size) for size in sizes]


@shape_of("SpaceToBatchND")
def space_to_batch(site: Site) -> Shape:
    shape, block, pads = site.shape(0), site.known(1), site.known(2)
    if shape is None or block is None or pads is None:
        return unknown_dims(shape)
    padded = map(total, zip(shape[1:], pads[::2], pads[1::2]))
    batch = times(shape[0], element_count(block))
    return (batch, *map(divide, padded, block), *shape[1 + len(block) :])


@shape_of("BatchToSpaceND")
def batch_to_space(site: Site) -> Shape:
    shape, block, crops = site.shape(0), site.known(1), site.known(2)
    if shape is None or block is None or crops is None:
        return unknown_dims(shape)
    whole = map(times, shape[1:], block)
    cropped = (total((dim, -a, -b)) for dim, a, b in zip(whole, crops[::2], crops[1::2]))
    return (divide(shape[0], element_count(block)), *cropped, *shape[1 + len(block) :])
