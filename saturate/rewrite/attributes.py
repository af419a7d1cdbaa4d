"""Between attributes and the values that rules see."""

from __future__ import annotations

from typing import Any, NamedTuple

from saturate.errors import SaturateError
from saturate.ir.attributes import UNIT, Attr, Attrs, Dense, ShapeAttr, Symbol
from saturate.ir.types import Type
from saturate.ops.definition import Arg, InferenceError, OpDef
from saturate.ops.facts import Constant
from saturate.ops.signature import SEGMENTS, group, operand_groups
from saturate.rewrite.constants import constant_term, natural_dtype, to_constant
from saturate.rewrite.values import (
    Term,
    Unknown,
    constant_of,
    deeply_plain,
    dimension,
    known,
    plain,
    show,
)

_SCALAR_KINDS: dict[str, type | tuple[type, ...]] = {
    "int": int,
    "float": (int, float),
    "bool": bool,
    "unit": bool,
    "string": str,
    "type": (str, Type),
}


def travels(name: str) -> bool:
    """Whether an attribute says where or how an op runs, rather than what it computes."""
    return name == "device" or name.startswith("_")


def is_derived(op: OpDef, name: str) -> bool:
    return name in op.attrs and op.attrs[name].derived


def is_implied(op: OpDef, name: str) -> bool:
    """Whether a rule need not mention it: it follows from types, or from the loop of an Enter."""
    is_of_loop = op.name == "tf_executor.Enter" and name in op.attrs
    return is_derived(op, name) or name == SEGMENTS or is_of_loop


def is_required(op: OpDef, name: str) -> bool:
    return not (is_implied(op, name) or op.attrs[name].default or op.attrs[name].kind == "unit")


def is_default(op: OpDef, name: str, attr: Attr) -> bool:
    default = op.attrs[name].default if name in op.attrs else None
    return default is not None and (attr is default or attr.key == default.key)


class Rest(NamedTuple):
    """The attributes that `..rest` stands for, and the op that had them."""

    op: OpDef
    attrs: dict[str, Attr]

    @property
    def noun(self) -> str:
        return Attrs(self.attrs).text[:80]

    def for_op(self, op: OpDef) -> dict[str, Attr]:
        """Another op may lack an attribute only if that held its default."""
        kept = {}
        for name, attr in self.attrs.items():
            if name in op.attrs or op.name == self.op.name:
                kept[name] = attr
            elif not is_default(self.op, name, attr):
                raise Unknown(f"{op.name} has no attribute `{name}`", "type")
        return kept


def decode(value: Any) -> Any:
    """The value of an attribute, as a rule sees it."""
    match value:
        case list():
            return list(map(decode, value))
        case ShapeAttr(dims) if dims is not None:
            return list(map(dimension, dims))
        case Dense() if constant := Constant.from_attr(Attr(value.text)):
            return constant_term(constant)
        case Type() if value.element is None:
            return value.text
    return True if value is UNIT else value


def encode(value: Any, kind: str) -> Attr | None:
    """The attribute of a kind, as TensorFlow spells kinds. None for a unit attribute left off."""
    try:
        encoded = _encoded(value, kind)
        if kind == "unit":
            return Attr.of(UNIT) if encoded else None
        return Attr(Attr.of(encoded).key)
    except (TypeError, ValueError, OverflowError, SaturateError):
        raise Unknown(f"{show(value)} is not an attribute of kind {kind}", "type") from None


def _encoded(value: Any, kind: str) -> Any:
    if isinstance(known(value), Attr | ShapeAttr):
        return value
    if kind == "tensor" or (kind == "any" and isinstance(value, Term)):
        is_term = isinstance(value, Term)
        return (constant_of(value) if is_term else to_constant(value, natural_dtype(value))).attr
    value = plain(value)
    if kind.startswith("list("):
        if not isinstance(value, list):
            raise TypeError
        return [_encoded(item, kind[5:-1]) for item in value]
    if kind == "shape":
        return ShapeAttr(tuple(None if isinstance(d, Unknown) else int(d) for d in value))
    if not isinstance(value, _SCALAR_KINDS.get(kind, object)):
        raise TypeError
    if kind == "int" and value not in range(-(2**63), 2**63):
        raise OverflowError
    if isinstance(value, str) and kind in ("type", "func"):
        return Type(value) if kind == "type" else Symbol(value)
    convert: Any = {"float": float, "int": int}.get(kind, deeply_plain)
    return convert(value)


def read(
    op: OpDef, name: str, attrs: Attrs, operands: tuple[str, ...], results: tuple[str, ...]
) -> Any:
    """An attribute of a matched op, given the dtypes around it. None if it has no value."""
    for args, dtypes in ((op.inputs, operands), (op.outputs, results)) * is_derived(op, name):
        if (value := _derived(op, name, attrs, args, dtypes)) is not None:
            return value
    if name in attrs:
        return decode(attrs[name].value)
    if name == "device":
        return ""
    return False if name in op.attrs and op.attrs[name].kind == "unit" else None


def _derived(
    op: OpDef, name: str, attrs: Attrs, args: tuple[Arg, ...], dtypes: tuple[str, ...]
) -> Any:
    try:
        count = len(dtypes)
        ranges = operand_groups(op, count, attrs) if args is op.inputs else group(args, count)
    except InferenceError:
        return None
    for arg, positions in zip(args, ranges):
        if name == arg.count_attr:
            return len(positions)
        if name == arg.list_attr:
            return [dtypes[i] for i in positions]
        if name == arg.type_attr and positions:
            return dtypes[positions[0]]
    return None
