"""Building the ops of a right side: their attributes, the dtypes of constants, their types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from saturate.ir.attributes import Attr, Attrs
from saturate.ir.types import Type
from saturate.ops import dtypes, primitives
from saturate.ops.definition import Arg, EffectKind, InferenceError, OpDef
from saturate.ops.facts import Constant, Fact, meet
from saturate.ops.signature import SEGMENTS, has_segments, operand_groups, result_dtypes
from saturate.ops.table import OpTable
from saturate.rewrite import attributes
from saturate.rewrite.constants import constant_term, natural_dtype, number_term, to_constant
from saturate.rewrite.query import Signature
from saturate.rewrite.values import Made, Results, Term, Unknown, Untyped, known, show

MAX_COMPUTED = 1 << 24
"""Elements of a constant that `const` computes."""
_MAX_RESULTS = 10_000
_EFFECTS: dict[EffectKind, Literal["", "read"]] = {EffectKind.PURE: "", EffectKind.READ: "read"}


def has_several_results(op: OpDef) -> bool:
    return len(op.outputs) > 1 or any(arg.variadic for arg in op.outputs)


def build(
    table: OpTable,
    op: OpDef,
    operands: Sequence[Any],
    attrs: Mapping[str, Attr],
    stated: Sequence[Type | str] | None = None,
) -> Term | Results | Untyped:
    """A new op. `attrs` may set derived attributes; `stated` are result types or dtypes."""
    try:
        groups = operand_groups(op, len(operands), attrs)
    except InferenceError as error:
        raise Unknown(f"wrong number of operands: {op.name} {error}", "type") from None
    args = [arg for arg, at in zip(op.inputs, groups) for _ in at]
    if has_segments(op):
        attrs = {**attrs, SEGMENTS: segments(map(len, groups))}
    _check_attributes(op, attrs)
    operands = [_single(operand) for operand in operands]
    given = tuple(t.dtype if isinstance(t, Type) else t for t in stated) if stated else None
    fixed = _fixed_dtypes(op, args, operands, attrs, given)
    terms = [
        _operand(op, arg, operand, fixed, args, operands) for arg, operand in zip(args, operands)
    ]
    facts = tuple(term.fact for term in terms)
    own = Attrs({name: a for name, a in attrs.items() if not attributes.is_derived(op, name)})
    own = table.with_defaults(op.name, own)
    is_typed = bool(op.result_types) or (op.name in table.custom and op.name in table.definitions)
    is_open = not stated and not is_typed and not all(_is_fixed(a, fixed) for a in op.outputs)
    retyped = partial(build, table, op, operands, attrs)
    try:
        if given is None and not is_typed and attrs.keys() - own.keys():
            given = result_dtypes(op, Attrs(attrs), [fact.type for fact in facts], None)
        results = _refined(op, table.infer(op.name, own, facts, None, given), stated)
    except InferenceError as error:
        reason = str(error) if op.name in str(error) else f"{op.name}: {error}"
        if is_open:
            return Untyped(retyped, reason)
        raise Unknown(reason, "type") from None
    signature = Signature(op.name, len(terms), len(results), _EFFECTS.get(op.effect, "write"))
    made = Made(signature, own, terms, results)
    made.retyped = retyped if is_open else None
    if len(op.outputs) == 1 and not has_several_results(op):
        return Term(results[0], made, 0)
    return Results((Term(fact, made, index) for index, fact in enumerate(results)), made)


def segments(lengths: Iterable[int]) -> Attr:
    return Attr(f"array<i32: {', '.join(map(str, lengths))}>")


def _check_attributes(op: OpDef, attrs: Mapping[str, Attr]) -> None:
    for name, definition in op.attrs.items():
        attr = attrs.get(name)
        if attr is None:
            if attributes.is_required(op, name):
                raise Unknown(f"{op.name} needs the attribute `{name}`", "type")
        elif definition.kind == "string" and attr.value not in (definition.allowed or [attr.value]):
            raise Unknown(f"`{name}` of {op.name} cannot be {attr}", "type")
        elif any(arg.count_attr == name for arg in op.outputs) and attr.value > _MAX_RESULTS:
            raise Unknown(f"{op.name} cannot have {attr.value} results", "type")


def _single(operand: Any) -> Any:
    if isinstance(operand, Results):
        if len(operand) != 1:
            raise Unknown(f"an op with {len(operand)} results is not one operand", "type")
        return operand[0]
    return operand if isinstance(operand, Untyped) else known(operand)


def _fixed_dtypes(
    op: OpDef,
    args: Sequence[Arg],
    operands: Sequence[Any],
    attrs: Mapping[str, Attr],
    results: Sequence[str] | None,
) -> dict[str, str]:
    """The attributes like `T` and `N` that are settled, with the dtypes of the former."""
    fixed = {name: attr.text for name, attr in attrs.items()}
    if results and len(results) == len(op.outputs):
        fixed |= {arg.type_attr: dtype for arg, dtype in zip(op.outputs, results)}
    for arg, operand in zip(args, operands):
        fixed |= dict.fromkeys((arg.count_attr, arg.list_attr), "")
        if isinstance(operand, Term):
            fixed[arg.type_attr] = dtypes.value_dtype(operand.fact.type.dtype)
    fixed.pop("", None)
    return fixed


def _is_fixed(result: Arg, fixed: Mapping[str, str]) -> bool:
    has_dtype = bool(result.dtype) or (result.type_attr or result.list_attr) in fixed
    return has_dtype and (not result.count_attr or result.count_attr in fixed)


def _operand(
    op: OpDef,
    arg: Arg,
    operand: Any,
    fixed: Mapping[str, str],
    args: Sequence[Arg],
    operands: Sequence[Any],
) -> Term:
    if isinstance(operand, Term):
        return operand
    dtype = arg.dtype or fixed.get(arg.type_attr)
    if isinstance(operand, Untyped):
        built = operand.build([dtype]) if dtype else operand  # type: ignore[list-item]
        return _single(known(built))  # type: ignore[no-any-return]
    types = (each.fact.type for each in operands if isinstance(each, Term))
    if op.name.startswith("arith.") and (number := next((t for t in types if not t.element), None)):
        return number_term(operand, number)
    if dtype is None and not arg.type_attr and op.traits & {"elementwise", "commutative"}:
        dtype = next((o.fact.type.dtype for o in operands if isinstance(o, Term)), None)
    if dtype is None:
        alike = [o for a, o in zip(args, operands) if a.type_attr == arg.type_attr != ""]
        dtype = natural_dtype(alike or operand)
        allowed = op.attrs[arg.type_attr].allowed if arg.type_attr in op.attrs else ()
        if allowed and dtype not in allowed:
            dtype = "f32" if "f32" in allowed else allowed[0]
    return constant_term(to_constant(operand, dtype))


def _refined(
    op: OpDef, results: tuple[Fact, ...], stated: Sequence[Type | str] | None
) -> list[Fact]:
    refined = list(results)
    if stated and len(stated) != len(results):
        raise InferenceError(f"{op.name} has {len(results)} results, not {len(stated)}")
    for index, type in enumerate(stated or ()):
        fact = meet(results[index], Fact(type)) if isinstance(type, Type) else results[index]
        if fact is None:
            raise InferenceError(f"{op.name} gives {results[index].type}, not {type}")
        refined[index] = fact
    return refined


def compute(term: Term, charge: Callable[[int], None]) -> Constant:
    """The value of a new term over constants, even past the limit of ordinary folding."""
    made = term.source
    if term.fact.constant:
        return term.fact.constant
    if not isinstance(made, Made) or not primitives.has_kernel(made.signature.op):
        raise Unknown(f"{show(term)} is not a constant", "constant")
    if made.signature.effect:
        raise Unknown(f"{made.signature.op} has an effect, so it is not a constant", "constant")
    arrays = [compute(operand, charge).array for operand in made.operands]
    charge(sum(array.size for array in arrays) // 256 + 100)
    result_types = [fact.type.dtype for fact in made.results]
    try:
        results = primitives.evaluate(
            made.signature.op, made.attrs, arrays, result_types, MAX_COMPUTED
        )
    except primitives.KernelError as error:
        raise Unknown(f"{made.signature.op}: {error}", "constant") from None
    charge(sum(array.size for array in results) // 256)
    return Constant.from_array(results[term.index or 0])
