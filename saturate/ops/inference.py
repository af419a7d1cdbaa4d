"""What an op's results are: their dtypes, then their shapes, then their values."""

from __future__ import annotations

from functools import cache

from saturate.ir.attributes import Attrs, Dense
from saturate.ir.types import Shape, Type, tensor
from saturate.ops.definition import InferenceError, OpDef
from saturate.ops.dtypes import RESOURCE
from saturate.ops.facts import Constant, Fact, meet_types, subtype
from saturate.ops.folding import FORWARDS, fold
from saturate.ops.shapes import SHAPE_FUNCTIONS, Site
from saturate.ops.signature import result_dtypes
from saturate.ops.traits import CONSTANTS

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError)
"""What a shape function raises on an op with missing operands or attributes of the wrong kind."""


def infer_results(
    op: OpDef,
    attrs: Attrs,
    operands: tuple[Fact, ...],
    declared: tuple[Type, ...] | None,
    dtypes: tuple[str, ...] | None,
) -> tuple[Fact, ...]:
    """See `OpTable.infer`."""
    if declared is None:
        return _infer(op, attrs, operands, _new_types(op, attrs, operands, dtypes))
    try:
        if "_saturate_keep" not in attrs:  # or else a caller may feed it another value
            return _infer(op, attrs, operands, declared)
    except InferenceError:
        pass
    return tuple(map(Fact, declared))


def refine(declared: Type, fact: Fact) -> Fact:
    """A value that is declared to have one type, and is known to be `fact`."""
    type = _refine_type(declared, fact.type)
    if type is fact.type:
        return fact
    return Fact(type)


@cache
def _refine_type(declared: Type, found: Type) -> Type:
    type = meet_types(declared, found) or declared
    return tensor(declared.dtype, type.shape) if declared.is_ref else type


def _new_types(
    op: OpDef, attrs: Attrs, operands: tuple[Fact, ...], dtypes: tuple[str, ...] | None
) -> tuple[Type, ...]:
    if op.result_types:
        return tuple(op.result_types(attrs, operands))
    if dtypes is None and isinstance(value := attrs.value("value"), Dense):
        return (value.type,)
    if dtypes is None and op.name == "tf.ReadVariableOp" and operands:
        held = subtype(operands[0].type)
        dtypes = (held.dtype,) if held else None
    if dtypes is None and op.name == "tf.Unpack" and "num" not in attrs and operands:
        shape, axis = operands[0].type.shape or (), attrs.value("axis")
        if -len(shape) <= axis < len(shape) and (count := shape[axis]):
            dtypes = (operands[0].type.dtype,) * count
    found = result_dtypes(op, attrs, [fact.type for fact in operands], dtypes)
    return tuple(tensor(dtype, None) for dtype in found)


def _infer(
    op: OpDef, attrs: Attrs, operands: tuple[Fact, ...], types: tuple[Type, ...]
) -> tuple[Fact, ...]:
    if op.name in CONSTANTS and "value" in attrs and len(types) == 1:
        constant = Constant.from_attr(attrs["value"])
        return (refine(types[0], Fact(constant.type, constant)) if constant else Fact(types[0]),)
    if op.name in FORWARDS and len(operands) == len(types):
        return tuple(map(refine, types, operands))
    if op.name == "tf.Cast" and len(operands) == len(types) == 1 and types[0].dtype == RESOURCE:
        return (refine(types[0], operands[0]),)
    try:
        inferred = _result_types(op, Site(attrs, operands, tuple(t.dtype for t in types)), types)
        if not all(map(meet_types, types, inferred)):
            raise InferenceError(f"the results of {op.name} cannot have the stated types")
        return fold(op, attrs, operands, tuple(map(_refine_type, types, inferred)))
    except _MALFORMED as error:
        raise InferenceError(f"{op.name} has a missing or bad operand or attribute") from error


def _result_types(op: OpDef, site: Site, types: tuple[Type, ...]) -> list[Type]:
    if op.result_types:
        return [
            new for new, _ in zip(op.result_types(site.attrs, site.operands), types, strict=True)
        ]
    function = SHAPE_FUNCTIONS.get(op.name)
    found = function(site) if function else None
    shapes: list[Shape] = found if isinstance(found, list) else [found] * len(types)
    if any((dim or 0) < 0 for shape in shapes for dim in shape or ()):
        raise InferenceError(f"a result of {op.name} would have a negative dimension")
    return [
        type if type.element is None else tensor(type.element, shape)
        for type, shape in zip(types, shapes, strict=True)
    ]
