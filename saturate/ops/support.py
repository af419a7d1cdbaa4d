"""The dtypes and shapes for which TensorFlow has a CPU kernel. A well-typed op may have none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.types import Shape
from saturate.ops.definition import OpDef
from saturate.ops.dtypes import value_dtype
from saturate.ops.facts import Fact
from saturate.ops.signature import group, operand_groups
from saturate.ops.traits import BINARY

CPU_DTYPES = Path(__file__).with_name("cpu_dtypes.tsv")

_TAKEN_WHEN_RUN = {("tf._FusedConv2D", "T"): ["f32", "f64"]}
"""Its kernel is registered for more, and refuses them."""

ALWAYS_SUPPORTED = 5
"""No kernel is short of axes up to this rank."""
_MAX_RANK = {
    "tf.ArgMax": 7,
    "tf.ArgMin": 7,
    "tf.MirrorPad": 5,
    "tf.Reverse": 8,
    "tf.ReverseV2": 8,
    "tf.SelectV2": 8,
    "tf.Slice": 8,
    "tf.StridedSlice": 8,
}


class Excess(NamedTuple):
    """An op may need a kernel for more axes than there is one for."""

    what: str
    needed: float
    limit: int

    def __str__(self) -> str:
        return f"TensorFlow has no kernel for more than {self.limit} {self.what}"


BROADCAST = "groups of axes that broadcast differently"


def missing_dtype(
    op: OpDef, operands: Sequence[Fact], results: Sequence[Fact], attrs: Attrs = NO_ATTRS
) -> str | None:
    """The dtype of an operand or result that no kernel takes."""
    groups = operand_groups(op, len(operands), attrs), group(op.outputs, len(results))
    for args, facts, ranges in zip((op.inputs, op.outputs), (operands, results), groups):
        for arg, positions in zip(args, ranges):
            taken = _cpu_dtypes().get((op.name, arg.type_attr))
            if taken is not None and positions:
                dtype = value_dtype(facts[positions[0]].type.dtype).partition("<tensor")[0]
                if dtype not in taken:
                    return dtype
    return None


@cache
def _cpu_dtypes() -> dict[tuple[str, str], list[str]]:
    rows = (line.split("\t") for line in CPU_DTYPES.read_text(encoding="utf-8").splitlines())
    return {(name, attr): dtypes.split() for name, attr, dtypes in rows} | _TAKEN_WHEN_RUN


def excess_axes(name: str, operands: Sequence[Fact], results: Sequence[Fact]) -> Excess | None:
    """For the worst case, where shapes are not fully known."""
    shapes = [fact.type.shape for fact in operands]
    if name in BINARY:
        need = Excess(BROADCAST, _broadcast_groups(*shapes), 5)
    elif name == "tf.BroadcastTo":
        need = Excess(BROADCAST, _broadcast_groups(shapes[0], results[0].type.shape), 5)
    elif name in ("tf.Pad", "tf.PadV2") and _rank(results[0].type.shape) <= 8:
        need = Excess("groups of padded axes", _padded_groups(operands[1], results[0]), 6)
    elif name in ("tf.Pad", "tf.PadV2"):
        need = Excess("axes", _rank(results[0].type.shape), 8)
    elif name in _MAX_RANK:
        shape = results[0].type.shape if name == "tf.SelectV2" else shapes[0]
        need = Excess("axes", _rank(shape), _MAX_RANK[name])
    else:
        return None
    return need if need.needed > need.limit else None


def _rank(shape: Shape) -> float:
    return math.inf if shape is None else len(shape)


def _padded_groups(paddings: Fact, result: Fact) -> float:
    """Neighbouring axes without padding count as one."""
    if paddings.constant is None:
        return _rank(result.type.shape)
    padded = [any(pair) for pair in paddings.constant.array.tolist()]
    return sum(len(list(run)) if is_padded else 1 for is_padded, run in groupby(padded))


def _broadcast_groups(x: Shape, y: Shape) -> float:
    """Neighbouring axes count as one if the same operand, or neither, is repeated along them."""
    if x is None and y is None:
        return math.inf
    if all(size == 1 for size in (y if x is None else x if y is None else (0,)) or ()):
        return 1
    rank = max(len(x or ()), len(y or ()))
    x, y = ((None,) * (rank + 1) if shape is None else shape for shape in (x, y))
    most = {(True, True): 0}  # by which operands have size 1 on the last axis that counts
    for a, b in zip_longest(reversed(x), reversed(y), fillvalue=1):
        ways = [(p, q) for p in _is_one(a) for q in _is_one(b)]
        reached = dict(most) if (True, True) in ways else {}
        for way in set(ways) - {(True, True)}:
            count = max(groups + (last != way) for last, groups in most.items())
            reached[way] = max(count, reached.get(way, 0))
        most = reached
    return max(most.values())


def _is_one(size: int | None) -> tuple[bool, ...]:
    return (True, False) if size is None else (size == 1,)
