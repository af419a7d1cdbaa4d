"""Runs the functions of a TFR library on their attributes, and has a builder make the calls."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from saturate.ir.attributes import NO_ATTRS, Attr, Attrs, Dense
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.functions import signature_of, with_callees
from saturate.ir.syntax.tfr import is_function
from saturate.ir.types import Type, tensor

_MAX_STEPS, _MAX_DEPTH = 100_000, 50
_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_ARITHMETIC = {
    "arith.addi": operator.add,
    "arith.andi": operator.and_,
    "arith.muli": operator.mul,
    "arith.ori": operator.or_,
    "arith.subi": operator.sub,
}
_OTHERS = """
    arith.cmpi arith.constant arith.index_cast scf.for scf.if scf.yield tfr.build_list tfr.call
    tfr.cast tfr.constant tfr.constant_tensor tfr.equal tfr.func tfr.get_element tfr.get_length
    tfr.return
"""
_KNOWN = frozenset([*_ARITHMETIC, *_OTHERS.split()])

Datum = Any
"""An `Attr`, a tensor of the builder's, or a list of such tensors."""


class Stuck(Exception):
    """A function cannot be expanded here. The message says why."""


class Builder(Protocol):
    def constant(self, value: Attr) -> Any:
        """A tensor, of a `dense` attribute."""

    def call(
        self, name: str, arguments: Sequence[Datum], results: Sequence[Type]
    ) -> Sequence[Datum]:
        """Of a function that has no body."""


class Parameter(NamedTuple):
    type: Type
    attribute: str
    """Empty for a tensor, or a list of them."""
    default: Attr | None

    @property
    def is_list(self) -> bool:
        return self.type.text.startswith("!tfr.tensor_list")


class Primitive(NamedTuple):
    """The TensorFlow op that a call stands for."""

    op: str
    operands: list[Any]
    attrs: dict[str, Attr]
    dtypes: list[list[str]]
    """For each result of the call, which may be a list."""


def is_plain_name(function: str) -> bool:
    return bool(re.fullmatch(r"tf_(_[a-z0-9]+)+", function)) and function[4].isalpha()


def op_name(function: str) -> str:
    """`tf.MatMul` for `tf__mat_mul`."""
    return "tf." + re.sub(r"_(.)", lambda found: found[1].upper(), function.removeprefix("tf_"))


def parameters(function: Op) -> list[Parameter]:
    types, _ = signature_of(function)
    listed = function.attrs["arg_attrs"].items if "arg_attrs" in function.attrs else ()
    notes = [each.entries for each in listed] or [NO_ATTRS] * len(types)
    return [
        Parameter(type, str(note.value("tfr.name", "")), note.get("tfr.default"))
        for type, note in zip(types, notes)
    ]


class Library:
    def __init__(self, module: Module) -> None:
        self.module = module
        functions = filter(is_function, module.op.body.ops)
        self.functions = {op.attrs.value("sym_name"): op for op in functions}
        self.composites = {
            op_name(name): op
            for name, op in self.functions.items()
            if op.regions[0] and is_plain_name(name)
        }
        """By the op that each defines. A name that ends in `_` is that of a signature."""

    def reached(self, function: Op) -> Iterator[Op]:
        """The ops in a function, and in those that it calls."""
        return (op for each in with_callees([function], self.functions) for op in each.walk())

    def fault(self, function: Op) -> tuple[Op, str] | None:
        """What keeps a function from being expanded at all."""
        for op in self.reached(function):
            if op.name not in _KNOWN:
                return op, f"{op.name} is not supported"
            if is_function(op) and op.regions[0]:
                last, count = op.body.ops[-1] if op.body.ops else op, len(signature_of(op)[1])
                if last.name != "tfr.return" or len(last.operands) != count:
                    return last, "the function must end with a tfr.return of its results"
        for each in parameters(function):
            if not (each.attribute or each.type.text.startswith("!tfr.tensor")):
                return function, f"its parameter of type {each.type} has no tfr.name"
        return None

    def has_body(self, name: str) -> bool:
        return name in self.functions and bool(self.functions[name].regions[0])

    def expand(self, op: str, operands: Sequence[Any], attrs: Attrs, builder: Builder) -> list[Any]:
        """The results of a composite op. Raises `Stuck`."""
        function, remaining = self.composites[op], list(operands)
        if fault := self.fault(function):
            raise Stuck(f"{op} cannot be expanded: {fault[1]}")
        wanted = parameters(function)
        spare = len(operands) - sum(not (each.attribute or each.is_list) for each in wanted)
        lists = sum(each.is_list for each in wanted)
        if spare < 0 or (spare % lists if lists else spare):
            raise Stuck(f"{op} cannot take {len(operands)} operands")
        arguments: list[Datum] = []
        for each in wanted:
            if each.attribute:
                arguments.append(_attribute(op, each, attrs.get(each.attribute)))
            elif each.is_list:
                arguments.append([remaining.pop(0) for _ in range(spare // lists)])
            else:
                arguments.append(remaining.pop(0))
        return _flat(self.run(function, arguments, builder))

    def run(self, function: Op, arguments: Sequence[Datum], builder: Builder) -> list[Datum]:
        try:
            return _Run(self, builder).block(function.body, arguments, {}, 0)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Stuck(
                f"@{function.attrs.value('sym_name')} cannot take these arguments"
            ) from None

    def primitive(
        self, name: str, arguments: Sequence[Datum], dtype_of: Callable[[Any], str]
    ) -> Primitive:
        """By the signature `name_`. Raises `Stuck`."""
        signature = self.functions.get(f"{name}_")
        if signature is None:
            raise Stuck(f"the library has no signature @{name}_")
        op, operands, attrs = op_name(name), list[Any](), dict[str, Attr]()
        bound: dict[str, Any] = {}
        for position, each in enumerate(parameters(signature)):
            given = arguments[position] if position < len(arguments) else None
            if each.attribute:
                attrs[each.attribute] = _attribute(op, each, given)
            elif given is None or isinstance(given, Attr):
                raise Stuck(f"argument {position} of @{name} must be a tensor")
            else:
                operands += _flat([given])
                for key, value in _bindings(each, list(map(dtype_of, _flat([given])))):
                    bound.setdefault(key, value)
        bound |= {key: attr.value for key, attr in attrs.items()}
        return Primitive(
            op, operands, attrs, [_dtypes(t, bound) for t in signature_of(signature)[1]]
        )


def _attribute(op: str, parameter: Parameter, given: Datum) -> Attr:
    attr = parameter.default if given is None else given
    if not isinstance(attr, Attr):
        raise Stuck(f"{op} needs a constant for its attribute `{parameter.attribute}`")
    return attr


def _flat(values: Sequence[Datum]) -> list[Any]:
    return [each for value in values for each in (value if isinstance(value, list) else [value])]


def _keys(type: Type) -> list[str]:
    """`N` and `T` of `!tfr.tensor_list<N,T>`."""
    return re.findall(r"\w+", type.text.partition("<")[2])


def _bindings(parameter: Parameter, dtypes: list[str]) -> Iterator[tuple[str, Any]]:
    keys = _keys(parameter.type)
    if parameter.is_list and len(keys) == 1:
        return zip(keys, [dtypes])
    return zip(keys, [len(dtypes), *dtypes] if parameter.is_list else dtypes)


def _dtypes(type: Type, bound: Mapping[str, Any]) -> list[str]:
    """A key such as `i32_` is that dtype."""
    values = [key[:-1] if key.endswith("_") else bound.get(key) for key in _keys(type)]
    if not values or None in values:
        raise Stuck(f"nothing says what the dtype of a {type} is")
    count, dtype = values[0] if len(values) == 2 else 1, values[-1]
    if not isinstance(count, int) or not 0 <= count <= _MAX_STEPS:
        raise Stuck(f"a {type} cannot have {count} items")
    return list(map(str, dtype)) if isinstance(dtype, list) else [str(dtype)] * count


def _dense(attr: Attr, operand: Type, result: Type) -> Attr:
    value = attr.value
    elements = value if isinstance(value, list) else [value]
    natural = "f32" if any(isinstance(each, float) for each in elements) else "i64"
    dtype = result.element or (natural if operand.text in ("!tfr.attr", "index") else operand.text)
    shape = (len(value),) if isinstance(value, list) else ()
    return Attr.of(Dense.of(tensor(dtype, shape), elements))


class _Run:
    def __init__(self, library: Library, builder: Builder) -> None:
        self._library, self._builder, self._steps = library, builder, 0

    def block(
        self, block: Block, arguments: Sequence[Datum], scope: dict[Value, Datum], depth: int
    ) -> list[Datum]:
        scope.update(zip(block.args, arguments, strict=True))
        self._steps += len(block.ops)
        if depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            raise Stuck("expanding it does not end")
        for op in block.ops[:-1]:
            results = self._op(op, [scope[value] for value in op.operands], scope, depth + 1)
            scope.update(zip(op.results, results, strict=True))
        return [scope[value] for value in block.ops[-1].operands]

    def _op(
        self, op: Op, used: list[Datum], scope: dict[Value, Datum], depth: int
    ) -> Sequence[Datum]:
        name = next(iter(op.attrs.symbols), "")
        match op.name:
            case "tfr.call" if self._library.has_body(name):
                callee = self._library.functions[name]
                omitted = parameters(callee)[len(used) :]
                used += (_attribute(op_name(name), each, None) for each in omitted)
                return self.block(callee.body, used, {}, depth)
            case "tfr.call":
                return self._builder.call(name, used, [value.type for value in op.results])
            case "scf.if":
                region = op.regions[0 if used[0].value else 1]
                return self.block(region[0], (), scope, depth) if region else ()
            case "scf.for":
                carried = used[3:]
                for index in range(*(bound.value for bound in used[:3])):
                    carried = self.block(op.body, [Attr.of(index), *carried], scope, depth)
                return carried
        return [self._value(op, used)]

    def _value(self, op: Op, used: list[Datum]) -> Datum:
        type = op.results[0].type
        match op.name:
            case "arith.constant" if type.element:
                return self._builder.constant(op.attrs["value"])
            case "arith.constant" | "tfr.constant":
                return op.attrs["value"]
            case "tfr.cast":
                return used[0]
            case "arith.index_cast":
                return Attr.of(used[0].value, type.text)
            case "arith.cmpi":
                return Attr.of(
                    _COMPARISONS[op.attrs.value("predicate")](used[0].value, used[1].value)
                )
            case "tfr.equal":
                return Attr.of(used[0].value == used[1].value)
            case "tfr.get_element":
                return used[0][used[1].value]
            case "tfr.get_length":
                return Attr.of(len(used[0]), type.text)
            case "tfr.build_list":
                return Attr.of(used) if type.text == "!tfr.attr" else used
            case "tfr.constant_tensor":
                return self._builder.constant(_dense(used[0], op.operands[0].type, type))
            case name if name in _ARITHMETIC:
                return Attr.of(_ARITHMETIC[name](used[0].value, used[1].value), type.text)
        raise Stuck(f"{op.name} is not supported")
