"""Operands and attributes that suit an op, given the shape of its main operand.

These are only proposals: type inference and the kernels have the last word. An op that is not
listed gets operands of one shape, which is right for most.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from saturate.authoring.verify.shapes import Request, Sizes, grown, partner, swapped
from saturate.ir.attributes import ShapeAttr
from saturate.ops.definition import OpDef
from saturate.ops.traits import tf_ops


class Exactly(NamedTuple):
    """An operand such as an axis or a shape, whose value decides whether the op is valid."""

    value: Any


Proposal = Sequence[Sizes | Exactly]
"""For each operand in order, a shape or a value. The main operand's entry is ignored."""

Proposer = Callable[[Request], Proposal]

_REDUCTIONS = "Sum Prod Max Min Mean All Any EuclideanNorm"
_PER_CHANNEL = "BiasAdd BiasAddV1 FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"
_SIMPLE: dict[str, Proposer] = {
    "Select": lambda r: [r.rng.choice((r.shape, (), r.shape[:1]))],
    "ClipByValue": lambda r: [r.rng.choice((r.shape, ()))] * 3,
    "ExpandDims": lambda r: [(), Exactly(r.axis(extra=1))],
    "BroadcastTo": lambda r: [(), Exactly(list(grown(r.shape, r.rng)))],
    "Fill RandomUniform RandomStandardNormal": lambda r: [Exactly(list(r.shape)), ()],
    _REDUCTIONS: lambda r: [(), Exactly(r.axis() if r.rng.random() < 0.25 else r.axes())],
    "ReverseV2": lambda r: [(), Exactly(r.axes())],
    "ArgMax ArgMin Cumsum Cumprod": lambda r: [(), Exactly(r.axis())],
    "TopKV2": lambda r: [(), Exactly(r.rng.randint(0, r.size_along(-1)))],
    "MatrixBandPart": lambda r: [(), Exactly(r.rng.randint(-1, 1)), Exactly(r.rng.randint(-1, 1))],
    _PER_CHANNEL: lambda r: [(r.size_along(r.channel_axis),)] * r.arity,
    "DepthwiseConv2dNative": lambda r: [(), _filter(r)],
}
_PROPOSERS = {op: proposer for names, proposer in _SIMPLE.items() for op in tf_ops(names)}
"""`_proposes` adds the others."""
MAIN_OPERAND: dict[str, int | None] = {
    **dict.fromkeys(tf_ops("Split Concat Select SelectV2"), 1),
    **dict.fromkeys(tf_ops("Fill RandomUniform RandomStandardNormal Range InvertPermutation")),
}
"""The operand whose shape the others must suit, if not the first. For None, the result's serves."""


def propose(op: OpDef, r: Request, free: Collection[str], numbers: Sequence[float]) -> Proposal:
    """Also adds values for `free` attributes to the request. The rule mentions `numbers`."""
    attrs = [op.attrs[name] for name in free]
    for attr in attrs:
        if attr.kind == "bool" and r.rng.random() < 0.7:
            r.attr(attr.name, r.rng.random() < 0.5)
        elif attr.kind == "string" and attr.allowed:
            r.attr(attr.name, r.rng.choice(attr.allowed))
        elif attr.kind == "float":
            r.attr(attr.name, float(r.rng.choice((0.0, 0.25, 0.1, 1.0, 2.0, -0.5, *numbers))))
    proposer = _PROPOSERS.get(op.name) or (_broadcasting if "broadcasting" in op.traits else None)
    proposal = list(proposer(r)) if proposer else []
    for attr in (attr for attr in attrs if r.is_odd or attr.default is None):
        if attr.kind == "int":
            whole = (n for n in numbers if type(n) is int)
            r.attr(attr.name, r.rng.choice((0, 1, 2, 3, -1, *whole)))
        elif attr.kind == "string" and r.rng.random() < 0.5:
            r.attr(attr.name, " ")
    return proposal + [r.shape] * (r.arity - len(proposal))


def _proposes(names: str) -> Callable[[Proposer], Proposer]:
    def register(proposer: Proposer) -> Proposer:
        _PROPOSERS.update(dict.fromkeys(tf_ops(names), proposer))
        return proposer

    return register


def _broadcasting(r: Request) -> Proposal:
    if r.is_odd and r.rank > 4:
        return [tuple(max(size, 2) for size in r.shape)] * r.arity
    return [partner(r.shape, r.rng) for _ in range(r.arity)]


@_proposes("Reshape")
def _reshape(r: Request) -> Proposal:
    sizes = list(r.shape)
    if (way := r.rng.random()) < 0.25:
        sizes = swapped(sizes, r.rng)
    elif way < 0.75:
        sizes = [size for size in r.rng.sample(sizes, r.rank) if size != 1]
        if len(sizes) > 1 and r.rng.random() < 0.5:
            sizes[:2] = [math.prod(sizes[:2])]
        if r.rng.random() < 0.4:
            sizes.insert(r.rng.randint(0, len(sizes)), 1)
    if sizes and r.rng.random() < 0.3:
        sizes[r.rng.randrange(len(sizes))] = -1
    return [(), Exactly(sizes)]


@_proposes("Transpose ConjugateTranspose")
def _transpose(r: Request) -> Proposal:
    axes = list(range(r.rank))
    orders = axes, swapped(axes, r.rng), r.rng.sample(axes, r.rank)
    return [(), Exactly(r.rng.choices(orders, (1, 2, 2))[0])]


@_proposes("Squeeze")
def _squeeze(r: Request) -> Proposal:
    r.attr("squeeze_dims", [axis for axis in r.axes() if r.shape[axis] == 1])
    return []


@_proposes("EnsureShape")
def _ensure_shape(r: Request) -> Proposal:
    r.attr("shape", ShapeAttr(tuple(r.rng.choice((size, size, None)) for size in r.shape)))
    return []


@_proposes("Range")
def _range(r: Request) -> Proposal:
    return [Exactly(r.rng.randint(0, 1)), Exactly(r.size() + 1), Exactly(r.rng.randint(1, 2))]


@_proposes("InvertPermutation")
def _invert_permutation(r: Request) -> Proposal:
    size = r.size()
    return [Exactly(r.rng.sample(range(size), size))]


@_proposes("Tile")
def _tile(r: Request) -> Proposal:
    if r.is_odd:  # it only broadcasts
        return [(), Exactly([1 + (size == 1) for size in r.shape])]
    return [(), Exactly(r.per_axis(1, lambda _: r.rng.choice((0, 2, 2, 2, 3))))]


@_proposes("Pad PadV2 MirrorPad")
def _pad(r: Request) -> Proposal:
    amounts = r.per_axis([0, 0], lambda _: [r.rng.randint(0, 2), r.rng.randint(0, 2)])
    if r.rank == 4 and r.rng.random() < 0.6:  # as before a convolution
        amounts[0] = amounts[r.rng.choice((1, 3, 3))] = [0, 0]
    return [(), Exactly(amounts), ()]


@_proposes("ConcatV2")
def _joined(r: Request) -> Proposal:
    axis = r.axis()
    parts = [list(r.shape) for _ in range(r.arity - 1)]
    if r.rank and r.rng.random() < 0.5:
        for part in parts:
            part[axis] = r.rng.choice((0, 1, 2, 3))
    return [*map(tuple, parts), Exactly(axis)]


@_proposes("Concat")
def _concat(r: Request) -> Proposal:
    *parts, axis = _joined(r)
    return [axis, *parts]


@_proposes("Pack")
def _pack(r: Request) -> Proposal:
    r.attr("axis", r.axis(extra=1))
    return []


@_proposes("Unpack")
def _unpack(r: Request) -> Proposal:
    r.attr("num", r.size_along(r.attr("axis", r.axis())))
    return []


@_proposes("Split")
def _split(r: Request) -> Proposal:
    axis = r.axis()
    size = r.size_along(axis)
    r.attr("num_split", r.rng.choice([n for n in (1, 2, 2, 3, 3, 4) if size % n == 0]))
    return [Exactly(axis)]


@_proposes("SplitV")
def _split_v(r: Request) -> Proposal:
    axis, count = r.axis(), r.attr("num_split", r.rng.randint(1, 3))
    size = r.size_along(axis)
    cuts = [0, *sorted(r.rng.randint(0, size) for _ in range(count - 1)), size]
    sizes = [stop - start for start, stop in pairwise(cuts)]
    if r.rng.random() < 0.3:
        sizes[r.rng.randrange(count)] = -1
    return [(), Exactly(sizes), Exactly(axis)]


@_proposes("Slice")
def _slice(r: Request) -> Proposal:
    begin = r.per_axis(0, lambda size: r.rng.randint(0, size))
    left = [size - start for size, start in zip(r.shape, begin)]
    sizes = [r.rng.choice((n, n, -1, r.rng.randint(0, n))) for n in left]
    return [(), Exactly(begin), Exactly(sizes)]


@_proposes("StridedSlice")
def _strided_slice(r: Request) -> Proposal:
    count = r.rng.choice((r.rank, r.rng.randint(1, r.rank + 1)))
    sizes = (*r.shape, 1)[:count]
    for name, chance in (("begin", 0.5), ("end", 0.5), ("shrink_axis", 0.3), ("new_axis", 0.2)):
        r.attr(f"{name}_mask", r.rng.getrandbits(count) if r.rng.random() < chance else 0)
    r.attr("ellipsis_mask", 1 << r.rng.randrange(count) if count and r.rng.random() < 0.2 else 0)
    is_plain = r.rng.random() < 0.4

    def entries(plain: Callable[[int], int], odd: Callable[[int], int]) -> Exactly:
        return Exactly([plain(n) if is_plain or r.rng.random() < 0.4 else odd(n) for n in sizes])

    def anywhere(size: int) -> int:
        return r.rng.randint(-size - 1, size + 1)

    strides = entries(lambda _: 1, lambda _: r.rng.choice((1, 2, -1, -2)))
    return [(), entries(lambda _: 0, anywhere), entries(lambda size: size, anywhere), strides]


@_proposes("Gather GatherV2")
def _gather(r: Request) -> Proposal:
    axis = r.axis() if r.arity == 3 else 0
    size, before = r.size_along(axis), axis % (r.rank or 1)
    batch = r.attr("batch_dims", r.rng.randint(0, before) if r.is_odd else 0)
    some = [r.rng.randrange(size or 1) for _ in range(r.rng.randint(1, 3))]
    indices: Any = r.rng.choice((some[0], some, [some], list(range(size))))
    for count in reversed(r.shape[:batch]):
        indices = [indices] * min(count, 8)
    return [(), Exactly(indices), Exactly(axis)]


@_proposes("Roll")
def _roll(r: Request) -> Proposal:
    axes = r.axes() or [0]
    return [(), Exactly([r.rng.randint(-3, 3) for _ in axes]), Exactly(axes)]


@_proposes("ReverseSequence")
def _reverse_sequence(r: Request) -> Proposal:
    axes = r.rng.sample(range(max(r.rank, 2)), 2)
    size, count = (r.size_along(r.attr(f"{n}_dim", at)) for n, at in zip(("seq", "batch"), axes))
    return [(), Exactly([r.rng.randint(0, size) for _ in range(count)])]


@_proposes("MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _matmul(r: Request) -> Proposal:
    flip_a = r.attrs.get("transpose_a") or r.attrs.get("adj_x")
    flip_b = r.attrs.get("transpose_b") or r.attrs.get("adj_y")
    matrix = r.size_along(-2 if flip_a else -1), r.size()
    return [(), partner(r.shape[:-2], r.rng) * (r.rank > 2) + matrix[:: -1 if flip_b else 1]]


@_proposes("Einsum")
def _einsum(r: Request) -> Proposal:
    first = "abcdefghijkl"[: r.rank]
    size_of = dict(zip(first, r.shape)) | {"z": r.size()}
    others = (r.rng.sample(list(size_of), r.rng.randint(1, r.rank + 1)) for _ in range(r.arity - 1))
    operands = [first, *map("".join, others)]
    labels = list(dict.fromkeys("".join(operands)))
    result = "".join(r.rng.sample(labels, r.rng.randint(len(labels) // 2, len(labels))))
    equation = f"{','.join(operands)}->{result}"
    is_batched = "a" in result and r.rng.random() < 0.3
    r.attr("equation", equation.replace("a", "...") if is_batched else equation)
    return [tuple(size_of[label] for label in operand) for operand in operands]


@_proposes("OneHot")
def _one_hot(r: Request) -> Proposal:
    r.attr("axis", r.rng.randint(-1, r.rank))
    return [(), Exactly(r.size()), (), ()]


@_proposes("GatherNd")
def _gather_nd(r: Request) -> Proposal:
    indexed = r.shape[: r.rng.randint(1, max(r.rank, 1))]
    return [(), Exactly([[r.rng.randrange(size or 1) for size in indexed] for _ in range(2)])]


@_proposes("UnsortedSegmentSum")
def _segment_sum(r: Request) -> Proposal:
    count = r.rng.randint(1, 3)
    return [(), Exactly([r.rng.randrange(count) for _ in range(r.size_along(0))]), Exactly(count)]


@_proposes("MaxPool AvgPool MaxPool3D AvgPool3D")
def _window(r: Request) -> Proposal:
    def by_axis(neutral: Any, draw: Callable[[], Any]) -> list[Any]:
        spatial = [draw() for _ in range(r.rank - 2)]
        return [neutral, neutral, *spatial] if r.channel_axis == 1 else [neutral, *spatial, neutral]

    if r.rng.random() < 0.6:  # TensorFlow's CPU kernels often take no other
        stride = r.rng.choice((1, 2))
        r.attr("strides", by_axis(1, lambda: stride))
        r.attr("dilations", by_axis(1, lambda: 1))
    for name, sizes in (("strides", (1, 1, 2, 3)), ("dilations", (1, 2)), ("ksize", (1, 2, 2, 3))):
        r.attr(name, by_axis(1, partial(r.rng.choice, sizes)))
    if r.attr("padding", "VALID") == "EXPLICIT":
        pairs = by_axis([0, 0], lambda: r.rng.choices((0, 1), k=2))
        r.attr("explicit_paddings", [amount for pair in pairs for amount in pair])
    return []


def _filter(r: Request) -> Sizes:
    _window(r)
    window = r.rng.choices((1, 1, 2, 2, 3), k=max(r.rank - 2, 0))
    return (*window, r.size_along(r.channel_axis), r.size())


@_proposes("Conv2D Conv3D")
def _convolution(r: Request) -> Proposal:
    *window, channels, outputs = _filter(r)
    if r.is_odd:  # convolutions side by side often must have one window
        window = [1 + (min(r.shape[1:], default=0) > 2)] * len(window)
    groups = next((n for n in (2, 3) if r.is_odd and channels % n == 0), 1)
    outputs = outputs if groups == 1 else groups * r.rng.randint(1, 2)
    return [(), (*window, channels // groups, outputs)]


@_proposes("SpaceToDepth DepthToSpace")
def _blocks(r: Request) -> Proposal:
    r.attr("block_size", r.rng.choice((2, 2, 3)))
    return []


@_proposes("SpaceToBatchND BatchToSpaceND")
def _blocks_in_batch(r: Request) -> Proposal:
    blocks = r.rng.choices((1, 2), k=r.rng.randint(1, max(r.rank - 1, 1)))
    margins = [r.rng.choice(([0, 0], [0, 0], [0, 1], [1, 0], [1, 1])) for _ in blocks]
    return [(), Exactly(blocks), Exactly(margins)]


@_proposes("ResizeBilinear ResizeNearestNeighbor")
def _resize(r: Request) -> Proposal:
    return [(), Exactly([r.rng.choice((size, size, 2 * size, 3)) for size in r.shape[1:3]])]
