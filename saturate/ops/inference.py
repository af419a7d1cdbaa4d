"""What an op's results are: their dtypes, then their shapes, then their values."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from saturate.ir.attributes import Attrs, Dense
from saturate.ir.types import Type, tensor
from saturate.ops.composition import Composition, Undefined
from saturate.ops.definition import InferenceError, OpDef
from saturate.ops.dimensions import Dims, static_shape
from saturate.ops.dtypes import RESOURCE
from saturate.ops.facts import Constant, Fact, meet, meet_types, subtype
from saturate.ops.folding import FORWARDS, fold, is_steady
from saturate.ops.primitives import SHAPE_FUNCTIONS
from saturate.ops.primitives.site import Site
from saturate.ops.registry import builtin_op
from saturate.ops.signature import result_dtypes
from saturate.ops.traits import CONSTANTS

Compose = Callable[[tuple[Fact, ...], tuple[str, ...] | None], Composition]

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError)
"""What a shape function raises on an op with missing operands or attributes of the wrong kind."""


def infer_results(
    op: OpDef,
    attrs: Attrs,
    operands: tuple[Fact, ...],
    declared: tuple[Type, ...] | None,
    dtypes: tuple[str, ...] | None,
    compose: Compose | None,
) -> tuple[Fact, ...]:
    """See `OpTable.infer`. `compose` applies the op's definition, if it has one."""
    if declared is None:
        if compose and dtypes is None and not builtin_op(op.name) and not op.result_types:
            found = compose(operands, None).facts(operands)
            dtypes = tuple(fact.type.dtype for fact in found if fact) if all(found) else None
        facts = _infer(op, attrs, operands, _new_types(op, attrs, operands, dtypes))
        return _by_definition(op, operands, facts, compose) if compose else facts
    try:
        if "_saturate_keep" not in attrs:  # or else a caller may feed it another value
            facts = _infer(op, attrs, operands, declared)
            return _by_definition(op, operands, facts, compose) if compose else facts
    except InferenceError:
        pass
    return tuple(map(Fact, declared))


def _by_definition(
    op: OpDef, operands: tuple[Fact, ...], facts: tuple[Fact, ...], compose: Compose
) -> tuple[Fact, ...]:
    """`facts`, with what the op's definition adds."""
    if op.name in SHAPE_FUNCTIONS and not all(fact.constant for fact in operands):
        return facts
    try:
        composition = compose(operands, tuple(fact.type.dtype for fact in facts))
    except Undefined:
        return facts
    found = [new or old for old, new in zip(facts, composition.facts(operands))]
    if composition.assumed - {"no_gradients"} and not is_steady([*operands, *found]):
        found = [Fact(fact.type) for fact in found]
    met = tuple(filter(None, map(meet, facts, found)))
    if len(met) < len(facts):
        types = ", ".join(fact.type.text for fact in found)
        raise InferenceError(f"by its definition {op.name} gives {types}, not the stated types")
    return met


def refine(declared: Type, fact: Fact) -> Fact:
    """A value that is declared to have one type, and is known to be `fact`."""
    type = _refine_type(declared, fact.type)
    if type is fact.type:
        return fact
    return Fact(type).with_dims(fact.dims)


def with_sizes(
    op: OpDef,
    attrs: Attrs,
    operands: tuple[Fact, ...],
    facts: tuple[Fact, ...],
    compose: Compose | None,
) -> tuple[Fact, ...]:
    """`facts` follow from the operands without their `Size`s. This passes those on."""
    if "_saturate_keep" in attrs or op.name.startswith("tf_executor."):
        return facts
    types = tuple(fact.type for fact in facts)
    try:
        if op.name in FORWARDS:
            found = tuple(map(refine, types, operands))
        elif op.name not in SHAPE_FUNCTIONS:
            found = _by_definition(op, operands, facts, compose) if compose else facts
        elif all(type.is_static for type in types):
            is_shape = all(t.dtype in ("i32", "i64") for t in types) and not any(
                f.constant for f in facts
            )
            found = fold(op, attrs, operands, types) if is_shape else facts
        else:
            shapes = _shapes(op, Site(attrs, operands, tuple(type.dtype for type in types)))
            found = tuple(map(Fact.with_dims, facts, shapes))
    except (InferenceError, *_MALFORMED):
        return facts
    return found if len(found) == len(facts) else facts


@cache
def _refine_type(declared: Type, found: Type) -> Type:
    type = meet_types(declared, found) or declared
    return tensor(declared.dtype, type.shape) if declared.is_ref else type


def _new_types(
    op: OpDef, attrs: Attrs, operands: tuple[Fact, ...], dtypes: tuple[str, ...] | None
) -> tuple[Type, ...]:
    if op.result_types:
        return tuple(op.result_types(attrs, operands))
    if op.name == "arith.constant" and dtypes and not isinstance(attrs.value("value"), Dense):
        return (Type(dtypes[0]),)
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
        constant = Constant.from_attr(attrs["value"], types[0])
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


def _shapes(op: OpDef, site: Site) -> list[Dims | None]:
    function = SHAPE_FUNCTIONS.get(op.name)
    found = function(site) if function else None
    return found if isinstance(found, list) else [found] * len(site.dtypes)


def _result_types(op: OpDef, site: Site, types: tuple[Type, ...]) -> list[Type]:
    if op.result_types:
        return [
            new for new, _ in zip(op.result_types(site.attrs, site.operands), types, strict=True)
        ]
    shapes = list(map(static_shape, _shapes(op, site)))
    if any((dim or 0) < 0 for shape in shapes for dim in shape or ()):
        raise InferenceError(f"a result of {op.name} would have a negative dimension")
    return [
        type if type.element is None else tensor(type.element, shape)
        for type, shape in zip(types, shapes, strict=True)
    ]
