"""Making conds and loops with regions."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.ir.attributes import UNIT, Attr, Attrs, Dense, ShapeAttr
from saturate.ir.core import Block, Op, Value
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes

IF, CASE, WHILE, YIELD = "tf.IfRegion", "tf.CaseRegion", "tf.WhileRegion", "tf.Yield"


def region_op(
    name: str, operands: Sequence[Value], blocks: Sequence[Block], origin: Op, is_stateless: bool
) -> Op:
    """With a result for each variable of a loop, and none yet for a cond."""
    attrs, types = {"is_stateless": Attr.of(is_stateless)}, []
    if name == WHILE:  # `shape_invariant` says that only the declared shapes hold throughout
        count = origin.attrs.value("parallel_iterations", 10)
        attrs |= {"parallel_iterations": Attr.of(count), "shape_invariant": Attr.of(UNIT)}
        types = [value.type for value in blocks[0].args]
    regions = [[block] for block in blocks]
    return Op(name, operands, types, Attrs(attrs, attrs), regions, (), origin.loc, origin.offset)


def add_result(op: Op, type: Type) -> Value:
    op.results.append(Value(type, op, len(op.results)))
    return op.results[-1]


def constant(element: object, type: Type) -> Op:
    attrs = Attrs({"value": Attr.of(Dense.of(type, [element]))}, ["value"])
    return Op("tf.Const", (), [type], attrs)


def filler(type: Type) -> Op:
    """What a branch yields for a value that only another branch makes. Nothing reads it."""
    shape = tuple(size or 0 for size in type.shape or ())
    if dtypes.has_numpy(type.dtype) and type.dtype not in (dtypes.RESOURCE, dtypes.VARIANT):
        return constant("" if type.dtype == dtypes.STRING else 0, tensor(type.dtype, shape))
    return Op("tf.FakeParam", (), [type], Attrs({"shape": Attr.of(ShapeAttr(shape))}, ["shape"]))


def as_scalar(value: Value, is_known: bool) -> Op:
    """A region op takes a scalar. A Switch fails on anything else, as this does."""
    type = tensor(value.type.dtype, ())
    if is_known:
        return Op("tf.Identity", [value], [type])
    attrs = Attrs({"shape": Attr.of(ShapeAttr(()))}, ["shape"])
    return Op("tf.EnsureShape", [value], [type], attrs)
