"""Drawing the shapes and axes of instances."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from saturate.ops.traits import TRAITS, tf_ops

Sizes = tuple[int, ...]

MAX_RANK = 8
_IMAGES = {
    **dict.fromkeys(tf_ops("Conv2D DepthwiseConv2dNative MaxPool AvgPool SpaceToDepth"), (4,)),
    **dict.fromkeys(tf_ops("DepthToSpace ResizeBilinear ResizeNearestNeighbor LRN"), (4,)),
    **dict.fromkeys(tf_ops("Conv3D MaxPool3D AvgPool3D"), (5,)),
}
_WITH_AXES = range(1, MAX_RANK + 1)
_RANKS: dict[str, Sequence[int]] = {
    **_IMAGES,
    **dict.fromkeys(tf_ops("Assert PrintV2"), (0,)),
    **dict.fromkeys(tf_ops("MatMul"), (2,)),
    **dict.fromkeys(tf_ops("BatchMatMul BatchMatMulV2 BatchMatMulV3"), _WITH_AXES[1:]),
    **dict.fromkeys(tf_ops("BiasAdd BiasAddV1 ReverseSequence"), _WITH_AXES[1:]),
    **dict.fromkeys(tf_ops("SpaceToBatchND BatchToSpaceND"), _WITH_AXES[1:]),
    **dict.fromkeys(tf_ops("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"), (4,)),
    **dict.fromkeys(tf_ops("Concat ConcatV2 Split SplitV Unpack ArgMax ArgMin"), _WITH_AXES),
    **dict.fromkeys(tf_ops("Gather GatherV2 Softmax LogSoftmax Cumsum Cumprod Roll"), _WITH_AXES),
}


class Request(NamedTuple):
    rng: Random
    shape: Sizes
    """Of the main operand."""
    arity: int
    """How many operands the op has."""
    attrs: dict[str, Any]
    """Those already chosen. A proposal adds to them."""
    is_odd: bool
    """Asks for the rarer form of an op. It is the same for all ops, which may have to agree."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    def size(self) -> int:
        return self.rng.choice((*self.shape, 1, 2, 3))

    def size_along(self, axis: int) -> int:
        return self.shape[axis] if -self.rank <= axis < self.rank else 1

    def axis(self, extra: int = 0) -> int:
        rank = max(self.rank + extra, 1)
        chosen = some_axis(rank, self.rng) if rank > 4 else self.rng.randrange(rank)
        return chosen - (rank if self.rng.random() < 0.3 else 0)

    def axes(self) -> list[int]:
        chosen = self.rng.sample(range(self.rank), self.rng.randint(0, self.rank))
        if self.rank > 3 and self.rng.random() < 0.4:
            chosen = [some_axis(self.rank, self.rng)]
        return [axis - self.rank if self.rng.random() < 0.2 else axis for axis in chosen]

    def per_axis(self, neutral: Any, draw: Callable[[int], Any]) -> list[Any]:
        """Many rules are about operands that change nothing, on all axes or on some."""
        if self.rank > 2 and self.rng.random() < 0.4:
            one = some_axis(self.rank, self.rng)
            return [draw(size) if axis == one else neutral for axis, size in enumerate(self.shape)]
        chance = self.rng.choice((0, 0.5, 1))
        return [draw(size) if self.rng.random() < chance else neutral for size in self.shape]

    def attr(self, name: str, value: Any) -> Any:
        return self.attrs.setdefault(name, value)

    @property
    def channel_axis(self) -> int:
        return 1 if str(self.attrs.get("data_format")).startswith("NC") else -1


def draw_shape(rng: Random, ranks: Sequence[int] = (0, 1, 1, 2, 2, 2, 3, 3, 4)) -> Sizes:
    """Equal sizes let the ops of a pattern fit together; 1 broadcasts, and 0 is often forgotten."""
    rank = rng.choice(ranks)
    if rank > 4:
        shape = list(rng.choices(rng.choice(((2,), (2,), (1, 2))), k=rank))
        shape[some_axis(rank, rng)] = rng.choice((2, 2, 3))
        return tuple(shape)
    sizes = rng.choice(((2,), (2,), (3,), (1, 2), (1, 2, 3), (2, 3, 4), (1, 2, 3, 4), (0, 1, 2)))
    return tuple(rng.choices(sizes, k=rank))


def striped(rank: int) -> Sizes:
    """It broadcasts in as many runs of axes as there can be, and kernels take only a few."""
    return tuple(2 - axis % 2 for axis in range(rank))


def some_axis(rank: int, rng: Random) -> int:
    """A guard that looks at only a few axes misses those at one end."""
    return rng.choice((0, rank - 1, rank - 1, rng.randrange(rank)))


def swapped(items: Sequence[int], rng: Random) -> list[int]:
    """With two neighbours exchanged that differ."""
    places = [at for at, (a, b) in enumerate(pairwise(items)) if a != b] or [0]
    at = places[some_axis(len(places), rng)]
    return [*items[:at], *items[at : at + 2][::-1], *items[at + 2 :]]


def main_shape(op: str, wanted: Sizes, rng: Random) -> Sizes:
    """A shape for the main operand, in the hope that the result has the `wanted` one."""
    if op in _IMAGES and rng.random() < 0.4:  # with room for strides, dilations and groups
        return (rng.choice((1, 2)), *rng.choices((3, 4, 4, 5, 6), k=_IMAGES[op][0] - 1))
    if op in _RANKS and len(wanted) not in _RANKS[op]:
        return draw_shape(rng, _RANKS[op][:3])
    if op == "tf.Squeeze":
        position = rng.randint(0, len(wanted))
        return (*wanted[:position], 1, *wanted[position:])
    if op in ("tf.Reshape", "tf.Transpose") and rng.random() < 0.5:
        return tuple(rng.sample(wanted, len(wanted)))
    broadcasts = op in TRAITS["broadcasting"] or op == "tf.BroadcastTo"
    if broadcasts and wanted != striped(max(len(wanted), 5)) and rng.random() < 0.3:
        return shrunk(wanted, rng)
    return wanted


def shrunk(shape: Sizes, rng: Random) -> Sizes:
    """A shape that broadcasts to `shape`."""
    if len(shape) > 4 and rng.random() < 0.5:
        one = some_axis(len(shape), rng)
        return tuple(1 if axis == one else size for axis, size in enumerate(shape))
    kept = shape[rng.choice((0, rng.randint(0, len(shape)))) :]
    return tuple(1 if rng.random() < 0.5 else size for size in kept)


def grown(shape: Sizes, rng: Random) -> Sizes:
    """A shape that `shape` broadcasts to."""
    added = rng.choice(((), (), (1,), (2,))) if len(shape) < MAX_RANK else ()
    choices = (2,) if len(shape) > 4 else (1, 2, 3)
    return added + tuple(rng.choice(choices) if size == 1 else size for size in shape)


def partner(shape: Sizes, rng: Random) -> Sizes:
    """A shape that broadcasts with `shape`."""
    return rng.choice((shape, shape, (), shape[-1:], shrunk(shape, rng), grown(shape, rng)))
