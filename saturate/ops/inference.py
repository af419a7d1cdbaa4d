"""What an op's results are: their dtypes, then their shapes, then their values."""

from __future__ import annotations

from saturate.ir.attributes import Attrs
from saturate.ir.types import Type, tensor
from saturate.ops.definition import InferenceError, OpDef
from saturate.ops.facts import Constant, Fact, meet_types
from saturate.ops.signature import result_dtypes


def infer_results(
    op: OpDef,
    attrs: Attrs,
    operands: tuple[Fact, ...],
    declared: tuple[Type, ...] | None,
    dtypes: tuple[str, ...] | None,
) -> tuple[Fact, ...]:
    if op.name in ("tf.Const", "arith.constant") and "value" in attrs:
        if constant := Constant.from_attr(attrs["value"]):
            return (Fact(constant.type, constant),)
    if declared is None:
        found = result_dtypes(op, attrs, [fact.type for fact in operands], dtypes)
        declared = tuple(tensor(dtype, None) for dtype in found)
    return tuple(map(Fact, declared))
