"""The custom syntax of TFR, in which composite ops are written, and of the ops that it borrows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from saturate.ir.attributes import Attr, Attrs
from saturate.ir.structure import Op
from saturate.ir.syntax.shared import Syntax, print_return, read_body, read_return
from saturate.ir.syntax.standard import print_call, print_function, read_call, read_function
from saturate.ir.types import Type

if TYPE_CHECKING:
    from saturate.ir.op_reader import OpReader, Use
    from saturate.ir.printer import Printer

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge")
"""Of `arith.cmpi`, by number."""
_INDEX, _BOOL, _ATTR, _LIST = map(Type, ("index", "i1", "!tfr.attr", "!tfr.tensor_list"))


def _arrow(reader: OpReader) -> list[Type]:
    if not reader.accept("->"):
        return []
    return reader.enclosed("(", reader.type) if reader.peek("(") else [reader.type()]


def _word(reader: OpReader, word: str) -> None:
    if not reader.keyword(word):
        reader.expected(f"'{word}'")


def _read_constant(reader: OpReader, name: str) -> Op:
    attrs = Attrs({"value": Attr.parsed(reader.attribute())}).updated(reader.attributes())
    return Op(name, (), _arrow(reader), attrs)


def _print_constant(printer: Printer, op: Op) -> str | None:
    if len(op.attrs) != 1 or "value" not in op.attrs or len(op.results) != 1:
        return None
    return f"{op.name} {op.attrs['value']} -> {op.results[0].type}"


def _read_equal(reader: OpReader, name: str) -> Op:
    return Op(name, reader.resolve(reader.uses(), [_ATTR, _ATTR]), _arrow(reader))


def _read_get_length(reader: OpReader, name: str) -> Op:
    return Op(name, reader.resolve(reader.uses(), [_LIST]), _arrow(reader))


def _read_get_element(reader: OpReader, name: str) -> Op:
    uses = [reader.use(), *reader.enclosed("[", reader.use)]
    reader.expect(":")
    inputs, results = reader.signature()
    return Op(name, reader.resolve(uses, inputs), results)


def _read_arithmetic(reader: OpReader, name: str) -> Op:
    attrs = {}
    if name == "arith.cmpi":
        word = reader.keyword(*PREDICATES) or reader.expected("a signed predicate such as 'eq'")
        attrs["predicate"] = Attr.of(PREDICATES.index(word))
        reader.expect(",")
    uses = reader.uses()
    reader.expect(":")
    type = reader.type()
    result = _BOOL if attrs else type
    if name == "arith.index_cast":
        _word(reader, "to")
        result = reader.type()
    elif attrs and type.element:
        result = Type(type.text.removesuffix(f"{type.element}>") + "i1>")
    return Op(name, reader.resolve(uses, [type] * len(uses)), [result], Attrs(attrs, attrs))


def _read_if(reader: OpReader, name: str) -> Op:
    condition, results = reader.resolve([reader.use()], [_BOOL]), _arrow(reader)
    then = [read_body(reader, name, "scf.yield")]
    otherwise = [read_body(reader, name, "scf.yield")] if reader.keyword("else") else []
    return Op(name, condition, results, regions=[then, otherwise])


def _read_for(reader: OpReader, name: str) -> Op:
    def assignment() -> tuple[Use, Use]:
        variable = reader.use()
        reader.expect("=")
        return variable, reader.use()

    counter, start = assignment()
    _word(reader, "to")
    stop = reader.use()
    _word(reader, "step")
    step = reader.use()
    carried = reader.enclosed("(", assignment) if reader.keyword("iter_args") else []
    results = _arrow(reader)
    types = [*[reader.type() if reader.accept(":") else _INDEX] * 3, *results]
    operands = reader.resolve([start, stop, step, *(first for _, first in carried)], types)
    arguments = list(zip([counter, *(variable for variable, _ in carried)], types[2:]))
    return Op(name, operands, results, regions=[[read_body(reader, name, "scf.yield", arguments)]])


def _generic(printer: Printer, op: Op) -> None:
    return None


SYNTAX: dict[str, Syntax] = {
    **{
        f"arith.{name}": (_read_arithmetic, _generic)
        for name in ("addi", "subi", "muli", "andi", "ori", "cmpi", "index_cast")
    },
    "scf.for": (_read_for, _generic),
    "scf.if": (_read_if, _generic),
    "scf.yield": (read_return, _generic),
    "tfr.call": (
        read_call,
        lambda printer, op: print_call(printer, op) if "callee" in op.attrs else None,
    ),
    "tfr.constant": (_read_constant, _print_constant),
    "tfr.equal": (_read_equal, _generic),
    "tfr.func": (
        read_function,
        lambda printer, op: print_function(printer, op) if is_function(op) else None,
    ),
    "tfr.get_element": (_read_get_element, _generic),
    "tfr.get_length": (_read_get_length, _generic),
    "tfr.return": (read_return, print_return),
}


def is_function(op: Op) -> bool:
    """Whether it is a well-formed `tfr.func`."""
    is_named = isinstance(op.attrs.value("sym_name"), str)
    is_typed = str(op.attrs.get("function_type")).startswith("(")
    return op.name == "tfr.func" and is_named and is_typed and len(op.regions) == 1
