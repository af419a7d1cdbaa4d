"""What an op costs, and which ops may not appear in the output."""

from __future__ import annotations

import fnmatch
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from saturate.errors import SaturateError
from saturate.ops.composition import Part
from saturate.ops.traits import CONSTANTS

if TYPE_CHECKING:
    from saturate.ir.attributes import Attrs
    from saturate.ir.types import Type
    from saturate.ops.facts import Constant, Fact
    from saturate.ops.primitives import Array


class _Typed(NamedTuple):
    name: str
    attrs: Attrs
    operands: tuple[Type, ...]
    results: tuple[Type, ...]


class CostedOp(_Typed):
    """What a cost model is told about an op. `attrs` has the defaults filled in.

    It unpacks to its name, attributes, operands and results.
    """

    _known: Sequence[Constant | None] = ()

    @classmethod
    def of(
        cls, name: str, attrs: Attrs, operands: Sequence[Fact], results: Sequence[Fact]
    ) -> CostedOp:
        op = cls(name, attrs, *(tuple(x.type for x in facts) for facts in (operands, results)))
        op._known = [fact.constant for fact in operands]
        return op

    @property
    def constants(self) -> tuple[Array | None, ...]:
        """For each operand, its value as a read-only array, or None if that is not known."""
        known = self._known or [None] * len(self.operands)
        return tuple(None if each is None else each.array for each in known)


class Group(NamedTuple):
    """Ops that are priced as one. Values are numbered: the inputs, and then each part's results."""

    inputs: tuple[Fact, ...]
    parts: tuple[Part, ...]

    @classmethod
    def of(
        cls, name: str, attrs: Attrs, operands: Sequence[Fact], results: Sequence[Fact]
    ) -> Group:
        part = Part(name, attrs, tuple(range(len(operands))), tuple(results))
        return cls(tuple(operands), (part,))

    def ops(self) -> Iterator[tuple[str, Attrs, Sequence[Fact], Sequence[Fact]]]:
        """Each with its attributes, operands and results."""
        facts = [*self.inputs, *(fact for part in self.parts for fact in part.results)]
        for name, attrs, operands, results in self.parts:
            yield name, attrs, [facts[each] for each in operands], results


CostModel = Callable[[CostedOp], float]

# Ops that compute nothing and copy nothing: their result is a buffer that exists already.
_VIEWS = re.compile(
    r"tf\.(Bitcast|EnsureShape|ExpandDims|IdentityN?|NoOp|Placeholder|PreventGradient|Rank"
    r"|ReadVariableOp|Reshape|ShapeN?|Size|Squeeze|StopGradient|VarHandleOp)"
    r"|tensor\.cast|stablehlo\.reshape"
)
# Ops that copy elements, and so take no longer for a larger operand.
_COPIES = re.compile(
    r"tf\.(Gather|GatherNd|GatherV2|ResourceGather|Slice|StridedSlice)|stablehlo\.slice"
)
_MATMULS = frozenset({"tf.MatMul", "tf.BatchMatMul", "tf.BatchMatMulV2", "tf.BatchMatMulV3"})
_CONVOLUTIONS = frozenset({"tf.Conv2D", "tf.Conv3D", "tf._FusedConv2D"})
_WIDTH = re.compile(r"\d+")


def is_view(name: str) -> bool:
    return bool(_VIEWS.fullmatch(name))


def _elements(type: Type) -> int:
    """An unknown dimension counts as 1, like a batch of one."""
    return math.prod(1 if size is None else size for size in type.shape or ())


def _dimension(type: Type, axis: int) -> int:
    shape = type.shape or ()
    return (shape[axis] if -len(shape) <= axis < len(shape) else None) or 1


def _bytes(type: Type) -> int:
    width = _WIDTH.search(type.dtype)
    bits = int(width[0]) if width else 64  # strings and handles count as a pointer
    return _elements(type) * math.ceil(bits / 8) * (2 if "complex" in type.dtype else 1)


def _multiply_adds(op: CostedOp) -> int | None:
    """For contractions: the size of the output times the length of each of its sums."""
    name, operands = op.name, op.operands
    if name in _MATMULS:
        transposed = op.attrs.value("transpose_a") or op.attrs.value("adj_x")
        return _elements(op.results[0]) * _dimension(operands[0], -2 if transposed else -1)
    if name in _CONVOLUTIONS:
        return _elements(op.results[0]) * _elements(operands[1]) // _dimension(operands[1], -1)
    if name == "tf.DepthwiseConv2dNative":
        return _elements(op.results[0]) * _dimension(operands[1], 0) * _dimension(operands[1], 1)
    if name in ("tf.Conv2DBackpropInput", "tf.Conv2DBackpropFilter"):
        kernel = operands[1] if name.endswith("Input") else op.results[0]
        return _elements(operands[2]) * _elements(kernel) // _dimension(kernel, -1)
    if name == "tf.Einsum":
        return _einsum_points(op)
    return None


def _einsum_points(op: CostedOp) -> int:
    """The size of the output times that of each index that is summed over."""
    inputs, _, output = op.attrs.value("equation", "").partition("->")
    summed = {}
    for labels, operand in zip(inputs.split(","), op.operands):
        leading, _, trailing = labels.partition("...")
        for axis, label in (*enumerate(leading), *enumerate(trailing, -len(trailing))):
            if label not in output:
                summed[label] = _dimension(operand, axis)
    return _elements(op.results[0]) * math.prod(summed.values())


def count_op(op: CostedOp) -> float:
    return 1.0


def count_flops(op: CostedOp) -> float:
    """Two for each multiply-add, else one for each element touched; and one for the op itself."""
    if is_view(op.name) or op.name in CONSTANTS:
        return 1.0
    multiply_adds = _multiply_adds(op)
    if multiply_adds is not None:
        return 1.0 + 2 * multiply_adds
    written = sum(map(_elements, op.results))
    if _COPIES.fullmatch(op.name):
        return 1.0 + written
    if op.name == "tf.AddN":
        return 1.0 + written * (len(op.operands) - 1)
    return 1.0 + max([written, *map(_elements, op.operands)])


def count_bytes(op: CostedOp) -> float:
    """The bytes that an op reads and writes, or that a constant holds; and one for the op."""
    if is_view(op.name):
        return 1.0
    written = sum(map(_bytes, op.results))
    return (
        1.0 + written + (written if _COPIES.fullmatch(op.name) else sum(map(_bytes, op.operands)))
    )


COST_MODELS: dict[str, CostModel] = {"ops": count_op, "flops": count_flops, "bytes": count_bytes}


def cost_model(cost: str | CostModel) -> CostModel:
    """The model of that name, or the user's own with its answers checked."""
    if isinstance(cost, str):
        if cost not in COST_MODELS:
            names = ", ".join([*COST_MODELS, "latency"])
            raise SaturateError(f"unknown cost {cost!r}; choose from {names}")
        return COST_MODELS[cost]

    def checked(op: CostedOp) -> float:
        answer = cost(op)
        if not hasattr(answer, "__float__") or not answer >= 0:
            raise SaturateError(
                f"the cost model gave {answer!r} for {op.name}; a cost is a number, zero or more"
            )
        return float(answer)

    return checked


def illegal_matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Whether an op's name matches one of the shell-style patterns, such as `tf.*`."""
    expressions = [re.compile(fnmatch.translate(pattern)) for pattern in patterns]
    return lambda name: any(expression.match(name) for expression in expressions)
