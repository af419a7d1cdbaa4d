"""Operands and attributes that suit an op, given the shape of its main operand.

These are only proposals: type inference and the kernels have the last word. An op that is not
listed gets operands of one shape, which is right for most.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from saturate.ir.attributes import ShapeAttr
from saturate.ops.definition import OpDef
from saturate.ops.traits import TRAITS, tf_ops

Sizes = tuple[int, ...]


class Exactly(NamedTuple):
    """An operand such as an axis or a shape, whose value decides whether the op is valid."""

    value: Any


class Request(NamedTuple):
    rng: Random
    shape: Sizes
    """Of the main operand."""
    arity: int
    """How many operands the op has."""
    attrs: dict[str, Any]
    """Those already chosen. A proposal adds to them."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    def size(self) -> int:
        return self.rng.choice((*self.shape, 1, 2, 3))

    def axis(self, extra: int = 0) -> int:
        rank = max(self.rank + extra, 1)
        return self.rng.randrange(rank) - (rank if self.rng.random() < 0.3 else 0)

    def axes(self) -> list[int]:
        chosen = self.rng.sample(range(self.rank), self.rng.randint(0, self.rank))
        return [axis - self.rank if self.rng.random() < 0.2 else axis for axis in chosen]

    def per_axis(self, neutral: Any, draw: Callable[[int], Any]) -> list[Any]:
        """Many rules are about operands that change nothing, on all axes or on some."""
        chance = self.rng.choice((0, 0.5, 1))
        return [draw(size) if self.rng.random() < chance else neutral for size in self.shape]

    def attr(self, name: str, value: Any) -> Any:
        return self.attrs.setdefault(name, value)

    @property
    def channel_axis(self) -> int:
        return 1 if str(self.attrs.get("data_format")).startswith("NC") else -1


Proposal = Sequence[Sizes | Exactly]
"""For each operand in order, a shape or a value. The main operand's entry is ignored."""

_PROPOSERS: dict[str, Callable[[Request], Proposal]] = {}
_MAIN_OPERAND: dict[str, int | None] = {
    **dict.fromkeys(tf_ops("Split Concat Select SelectV2"), 1),
    **dict.fromkeys(tf_ops("Fill RandomUniform RandomStandardNormal Range InvertPermutation")),
}
_RANKS = {
    **dict.fromkeys(tf_ops("Assert PrintV2"), (0,)),
    **dict.fromkeys(tf_ops("MatMul"), (2,)),
    **dict.fromkeys(tf_ops("BatchMatMul BatchMatMulV2 BatchMatMulV3 BiasAdd BiasAddV1"), (2, 3, 4)),
    **dict.fromkeys(tf_ops("Conv2D DepthwiseConv2dNative MaxPool AvgPool"), (4,)),
    **dict.fromkeys(tf_ops("Conv3D MaxPool3D AvgPool3D"), (5,)),
    **dict.fromkeys(tf_ops("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"), (4,)),
    **dict.fromkeys(tf_ops("Concat ConcatV2 Split SplitV Unpack ArgMax ArgMin"), (1, 2, 3, 4)),
    **dict.fromkeys(tf_ops("Gather GatherV2 Softmax LogSoftmax Cumsum Cumprod"), (1, 2, 3, 4)),
}


def main_operand(op: str) -> int | None:
    """The operand whose shape the others must suit. Without one, the result's shape serves."""
    return _MAIN_OPERAND.get(op, 0)


def draw_shape(rng: Random, ranks: Sequence[int] = (0, 1, 1, 2, 2, 2, 3, 3, 4)) -> Sizes:
    """Equal sizes let the ops of a pattern fit together; 1 broadcasts, and 0 is often forgotten."""
    sizes = rng.choice(((2,), (2,), (3,), (1, 2), (1, 2, 3), (2, 3, 4), (1, 2, 3, 4), (0, 1, 2)))
    return tuple(rng.choice(sizes) for _ in range(rng.choice(ranks)))


def main_shape(op: str, wanted: Sizes, rng: Random) -> Sizes:
    """A shape for the main operand, in the hope that the result has the `wanted` one."""
    if op in _RANKS and len(wanted) not in _RANKS[op]:
        return draw_shape(rng, _RANKS[op])
    if op == "tf.Squeeze":
        position = rng.randint(0, len(wanted))
        return (*wanted[:position], 1, *wanted[position:])
    if op in ("tf.Reshape", "tf.Transpose") and rng.random() < 0.5:
        return tuple(rng.sample(wanted, len(wanted)))
    if (op in TRAITS["broadcasting"] or op == "tf.BroadcastTo") and rng.random() < 0.3:
        return shrunk(wanted, rng)
    return wanted


def propose(op: OpDef, request: Request, free: Collection[str]) -> Proposal:
    """Also adds values for `free` attributes to the request, where it knows of any."""
    for attr in (op.attrs[name] for name in free):
        if attr.kind == "bool" and request.rng.random() < 0.7:
            request.attr(attr.name, request.rng.random() < 0.5)
        elif attr.kind == "string" and attr.allowed:
            request.attr(attr.name, request.rng.choice(attr.allowed))
        elif attr.kind == "float":
            request.attr(attr.name, request.rng.choice((0.0, 0.25, 0.1, 1.0, 2.0, -0.5)))
    proposer = _PROPOSERS.get(op.name) or (_broadcasting if "broadcasting" in op.traits else None)
    proposal = list(proposer(request)) if proposer else []
    return proposal + [request.shape] * (request.arity - len(proposal))


def _proposes(names: str) -> Callable[[Callable[[Request], Proposal]], None]:
    return lambda proposer: _PROPOSERS.update(dict.fromkeys(tf_ops(names), proposer))


def shrunk(shape: Sizes, rng: Random) -> Sizes:
    """A shape that broadcasts to `shape`."""
    kept = shape[rng.choice((0, rng.randint(0, len(shape)))) :]
    return tuple(1 if rng.random() < 0.5 else size for size in kept)


def grown(shape: Sizes, rng: Random) -> Sizes:
    """A shape that `shape` broadcasts to."""
    added = rng.choice(((), (), (1,), (2,)))
    return added + tuple(rng.choice((1, 2, 3)) if size == 1 else size for size in shape)


def _partner(shape: Sizes, rng: Random) -> Sizes:
    return rng.choice((shape, shape, (), shape[-1:], shrunk(shape, rng), grown(shape, rng)))


def _broadcasting(r: Request) -> Proposal:
    return [_partner(r.shape, r.rng) for _ in range(r.arity)]


@_proposes("Select")
def _select(r: Request) -> Proposal:
    return [r.rng.choice((r.shape, (), r.shape[:1]))]


@_proposes("ClipByValue")
def _clip(r: Request) -> Proposal:
    return [r.rng.choice((r.shape, ()))] * 3


@_proposes("Reshape")
def _reshape(r: Request) -> Proposal:
    sizes = list(r.shape)
    if r.rng.random() < 0.7:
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
    last_two_swapped = axes[:-2] + axes[-2:][::-1]
    shuffled = r.rng.sample(axes, r.rank)
    return [(), Exactly(r.rng.choice((axes, last_two_swapped, shuffled, shuffled, shuffled)))]


@_proposes("ExpandDims")
def _expand_dims(r: Request) -> Proposal:
    return [(), Exactly(r.axis(extra=1))]


@_proposes("Squeeze")
def _squeeze(r: Request) -> Proposal:
    r.attr("squeeze_dims", [axis for axis in r.axes() if r.shape[axis] == 1])
    return []


@_proposes("EnsureShape")
def _ensure_shape(r: Request) -> Proposal:
    r.attr("shape", ShapeAttr(tuple(r.rng.choice((size, size, None)) for size in r.shape)))
    return []


@_proposes("BroadcastTo")
def _broadcast_to(r: Request) -> Proposal:
    return [(), Exactly(list(grown(r.shape, r.rng)))]


@_proposes("Fill RandomUniform RandomStandardNormal")
def _fill(r: Request) -> Proposal:
    return [Exactly(list(r.shape)), ()]


@_proposes("Range")
def _range(r: Request) -> Proposal:
    return [Exactly(r.rng.randint(0, 1)), Exactly(r.size() + 1), Exactly(r.rng.randint(1, 2))]


@_proposes("InvertPermutation")
def _invert_permutation(r: Request) -> Proposal:
    size = r.size()
    return [Exactly(r.rng.sample(range(size), size))]


@_proposes("Tile")
def _tile(r: Request) -> Proposal:
    return [(), Exactly(r.per_axis(1, lambda _: r.rng.choice((0, 2, 2, 2, 3))))]


@_proposes("Pad PadV2 MirrorPad")
def _pad(r: Request) -> Proposal:
    amounts = r.per_axis([0, 0], lambda _: [r.rng.randint(0, 2), r.rng.randint(0, 2)])
    if r.rank == 4 and r.rng.random() < 0.6:  # as before a convolution
        amounts[0] = amounts[r.rng.choice((1, 3, 3))] = [0, 0]
    return [(), Exactly(amounts), ()]


@_proposes("Sum Prod Max Min Mean All Any EuclideanNorm")
def _reduction(r: Request) -> Proposal:
    return [(), Exactly(r.axis() if r.rng.random() < 0.25 else r.axes())]


@_proposes("ReverseV2")
def _reverse(r: Request) -> Proposal:
    return [(), Exactly(r.axes())]


@_proposes("ArgMax ArgMin Cumsum Cumprod")
def _along_axis(r: Request) -> Proposal:
    return [(), Exactly(r.axis())]


def _joined(r: Request) -> tuple[list[Sizes], Exactly]:
    axis = r.axis()
    parts = [list(r.shape) for _ in range(r.arity - 1)]
    if r.rank and r.rng.random() < 0.5:
        for part in parts:
            part[axis] = r.rng.choice((0, 1, 2, 3))
    return [tuple(part) for part in parts], Exactly(axis)


@_proposes("ConcatV2")
def _concat_v2(r: Request) -> Proposal:
    parts, axis = _joined(r)
    return [*parts, axis]


@_proposes("Concat")
def _concat(r: Request) -> Proposal:
    parts, axis = _joined(r)
    return [axis, *parts]


@_proposes("Pack")
def _pack(r: Request) -> Proposal:
    r.attr("axis", r.axis(extra=1))
    return []


def _size_along(r: Request, axis: int) -> int:
    return r.shape[axis] if -r.rank <= axis < r.rank else 1


@_proposes("Unpack")
def _unpack(r: Request) -> Proposal:
    r.attr("num", _size_along(r, r.attr("axis", r.axis())))
    return []


@_proposes("Split")
def _split(r: Request) -> Proposal:
    axis = r.axis()
    size = _size_along(r, axis)
    r.attr("num_split", r.rng.choice([n for n in (1, 2, 2, 3, 3, 4) if size % n == 0]))
    return [Exactly(axis)]


@_proposes("SplitV")
def _split_v(r: Request) -> Proposal:
    axis, count = r.axis(), r.attr("num_split", r.rng.randint(1, 3))
    size = _size_along(r, axis)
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
    size = _size_along(r, axis)
    some = [r.rng.randrange(size or 1) for _ in range(r.rng.randint(1, 3))]
    return [(), Exactly(r.rng.choice((some[0], some, [some], list(range(size))))), Exactly(axis)]


@_proposes("MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _matmul(r: Request) -> Proposal:
    flip_a = r.attrs.get("transpose_a") or r.attrs.get("adj_x")
    flip_b = r.attrs.get("transpose_b") or r.attrs.get("adj_y")
    matrix = _size_along(r, -2 if flip_a else -1), r.size()
    return [(), _partner(r.shape[:-2], r.rng) * (r.rank > 2) + matrix[:: -1 if flip_b else 1]]


@_proposes("Einsum")
def _einsum(r: Request) -> Proposal:
    first = "abcdefgh"[: r.rank]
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


@_proposes("TopKV2")
def _top_k(r: Request) -> Proposal:
    return [(), Exactly(r.rng.randint(0, _size_along(r, -1)))]


@_proposes("MatrixBandPart")
def _band_part(r: Request) -> Proposal:
    return [(), Exactly(r.rng.randint(-1, 1)), Exactly(r.rng.randint(-1, 1))]


@_proposes("GatherNd")
def _gather_nd(r: Request) -> Proposal:
    indexed = r.shape[: r.rng.randint(1, max(r.rank, 1))]
    return [(), Exactly([[r.rng.randrange(size or 1) for size in indexed] for _ in range(2)])]


@_proposes("UnsortedSegmentSum")
def _segment_sum(r: Request) -> Proposal:
    count = r.rng.randint(1, 3)
    return [(), Exactly([r.rng.randrange(count) for _ in range(_size_along(r, 0))]), Exactly(count)]


@_proposes("BiasAdd BiasAddV1 FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def _per_channel(r: Request) -> Proposal:
    return [(_size_along(r, r.channel_axis),)] * r.arity


def _window(r: Request) -> None:
    def by_axis(neutral: Any, draw: Callable[[], Any]) -> list[Any]:
        spatial = [draw() for _ in range(r.rank - 2)]
        return [neutral, neutral, *spatial] if r.channel_axis == 1 else [neutral, *spatial, neutral]

    for name, sizes in (("strides", (1, 1, 2)), ("dilations", (1, 1, 1, 2)), ("ksize", (1, 2))):
        r.attr(name, by_axis(1, partial(r.rng.choice, sizes)))
    if r.attr("padding", "VALID") == "EXPLICIT":
        pairs = by_axis([0, 0], lambda: r.rng.choices((0, 1), k=2))
        r.attr("explicit_paddings", [amount for pair in pairs for amount in pair])


@_proposes("MaxPool AvgPool MaxPool3D AvgPool3D")
def _pool(r: Request) -> Proposal:
    _window(r)
    return []


@_proposes("Conv2D Conv3D DepthwiseConv2dNative")
def _convolution(r: Request) -> Proposal:
    _window(r)
    window = r.rng.choices((1, 2), k=max(r.rank - 2, 0))
    return [(), (*window, _size_along(r, r.channel_axis), r.size())]
