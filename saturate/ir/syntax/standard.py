"""The custom syntax of modules, functions, branches, constants and casts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from saturate.ir.attributes import NO_ATTRS, Attr, Attrs, Symbol, signature
from saturate.ir.scanner import quote_name
from saturate.ir.structure import Block, Op, Value
from saturate.ir.syntax.shared import Syntax, print_return, read_return, short_name
from saturate.ir.types import Type, function_type, join_results, join_types

if TYPE_CHECKING:
    from saturate.ir.op_reader import OpReader, Use
    from saturate.ir.printer import Printer

_IN_FUNCTION_HEADER = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")


def _read_keyword_attributes(reader: OpReader) -> Attrs:
    if not reader.keyword("attributes"):
        return NO_ATTRS
    return reader.attributes() if reader.peek("{") else reader.expected("'{'")


def read_module(reader: OpReader, name: str) -> Op:
    named = {"sym_name": Attr.of(reader.symbol_name())} if reader.peek("@") else {}
    attrs = _read_keyword_attributes(reader).updated(named)
    return Op(name, attrs=attrs, regions=[reader.region(owner=name) or [Block()]])


def print_module(printer: Printer, op: Op) -> str:
    symbol = f" @{quote_name(op.attrs.value('sym_name'))}" if "sym_name" in op.attrs else ""
    attrs = printer.attributes(op.attrs, "sym_name", keyword=" attributes")
    body = printer.region(op, op.regions[0], entry_label=False)
    return f"{short_name(printer, op)}{symbol}{attrs} {body}"


def read_function(reader: OpReader, name: str) -> Op:
    visibility = reader.keyword("public", "private", "nested")
    header = {"sym_name": Attr.of(reader.symbol_name())}
    names: list[Use] = []

    def result() -> tuple[Type, Attrs]:
        return reader.type(), reader.attributes()

    def argument() -> tuple[Type, Attrs]:
        if reader.peek("%"):
            names.append(reader.argument_name())
        typed = result()
        reader.location()
        return typed

    start = reader.skip()
    arguments, results = reader.enclosed("(", argument), []
    if names and len(names) != len(arguments):
        reader.fail("either all arguments have names or none has", start)
    if reader.accept("->"):
        results = reader.enclosed("(", result) if reader.peek("(") else [(reader.type(), NO_ATTRS)]
    inputs = [type for type, _ in arguments]
    header["function_type"] = Attr.of(function_type(inputs, [type for type, _ in results]))
    if visibility:
        header["sym_visibility"] = Attr.of(visibility)
    for key, items in (("arg_attrs", arguments), ("res_attrs", results)):
        if any(attrs for _, attrs in items):
            header[key] = Attr.of_dictionaries([attrs for _, attrs in items])
    attrs = _read_keyword_attributes(reader).updated(header)
    body = []
    if reader.peek("{") and not reader.peek("{-#"):
        start = reader.pos
        body = reader.region(list(zip(names, inputs)), name)
        if not body:
            reader.fail("the body of a function cannot be empty", start)
    return Op(name, attrs=attrs, regions=[body])


def print_function(printer: Printer, op: Op) -> str:
    inputs, results = signature(op.attrs.value("function_type"))

    def annotated(types: Sequence[Type], key: str) -> list[str]:
        dictionaries = op.attrs[key].items if key in op.attrs else ()
        notes = [f" {attr.text}" if attr.text != "{}" else "" for attr in dictionaries]
        return [type.text + note for type, note in zip(types, notes + [""] * len(types))]

    arguments, returned, body = annotated(inputs, "arg_attrs"), annotated(results, "res_attrs"), ""
    if op.regions[0]:
        body = " " + printer.region(op, op.regions[0], entry_label=False)
        arguments = [f"{printer.values([a])}: {text}" for a, text in zip(op.body.args, arguments)]
    visibility = f"{op.attrs.value('sym_visibility')} " if "sym_visibility" in op.attrs else ""
    text = (
        f"{op.name} {visibility}@{quote_name(op.attrs.value('sym_name'))}({', '.join(arguments)})"
    )
    if results:
        plain = returned == [type.text for type in results]
        text += f" -> {join_results(results)}" if plain else f" -> ({', '.join(returned)})"
    return text + printer.attributes(op.attrs, *_IN_FUNCTION_HEADER, keyword=" attributes") + body


def read_call(reader: OpReader, name: str) -> Op:
    direct = name != "func.call_indirect"
    callee = {"callee": Attr.of(Symbol(reader.symbol_name()))} if direct else {}
    uses = [] if direct else [reader.use()]
    uses += reader.enclosed("(", reader.use)
    attrs = reader.attributes().updated(callee)
    reader.expect(":")
    inputs, results = reader.signature()
    types = inputs if direct else [function_type(inputs, results), *inputs]
    return Op(name, reader.resolve(uses, types), results, attrs)


def print_call(printer: Printer, op: Op) -> str:
    call = f"{short_name(printer, op)} {op.attrs['callee']}({printer.values(op.operands)})"
    return f"{call}{printer.attributes(op.attrs, 'callee')} : {printer.signature(op)}"


def print_indirect_call(printer: Printer, op: Op) -> str:
    callee, *arguments = op.operands
    call = f"{short_name(printer, op)} {printer.values([callee])}({printer.values(arguments)})"
    return f"{call}{printer.attributes(op.attrs)} : {callee.type}"


def read_function_constant(reader: OpReader, name: str) -> Op:
    attrs = reader.attributes().updated({"value": Attr.of(Symbol(reader.symbol_name()))})
    reader.expect(":")
    return Op(name, (), [reader.type()], attrs)


def print_function_constant(printer: Printer, op: Op) -> str:
    head = short_name(printer, op) + printer.attributes(op.attrs, "value")
    return f"{head} {op.attrs['value']} : {op.results[0].type}"


def read_constant(reader: OpReader, name: str) -> Op:
    attrs, start = reader.attributes(), reader.skip()
    value = Attr.parsed(reader.attribute())
    type = value.type or reader.fail("a constant's value needs a type", start)
    return Op(name, (), [type], attrs.updated({"value": value}))


def print_constant(printer: Printer, op: Op) -> str | None:
    if op.attrs["value"].type is not op.results[0].type:
        return None
    return f"{op.name}{printer.attributes(op.attrs, 'value')} {op.attrs['value']}"


def _read_destination(reader: OpReader) -> tuple[Block, list[Value]]:
    block, operands = reader.successor(), []
    if reader.accept("("):
        operands = reader.typed_operands()
        reader.expect(")")
    return block, operands


def _print_destination(printer: Printer, block: Block, operands: Sequence[Value]) -> str:
    return printer.label(block) + (f"({printer.typed_values(operands)[1:]})" if operands else "")


def read_branch(reader: OpReader, name: str) -> Op:
    block, operands = _read_destination(reader)
    return Op(name, operands, attrs=reader.attributes(), successors=[block])


def print_branch(printer: Printer, op: Op) -> str:
    destination = _print_destination(printer, op.successors[0], op.operands)
    return f"{op.name} {destination}{printer.attributes(op.attrs)}"


def read_conditional_branch(reader: OpReader, name: str) -> Op:
    condition = reader.resolve([reader.use()], [Type("i1")])
    reader.expect(",")
    first, if_true = _read_destination(reader)
    reader.expect(",")
    second, if_false = _read_destination(reader)
    sizes = Attr(f"array<i32: 1, {len(if_true)}, {len(if_false)}>")
    attrs = reader.attributes().updated({"operandSegmentSizes": sizes})
    return Op(name, condition + if_true + if_false, attrs=attrs, successors=[first, second])


def print_conditional_branch(printer: Printer, op: Op) -> str:
    split = 1 + len(op.successors[0].args)
    if_true = _print_destination(printer, op.successors[0], op.operands[1:split])
    if_false = _print_destination(printer, op.successors[1], op.operands[split:])
    attrs = printer.attributes(op.attrs, "operandSegmentSizes")
    return f"{op.name} {printer.values(op.operands[:1])}, {if_true}, {if_false}{attrs}"


def _read_target_types(reader: OpReader) -> list[Type]:
    return reader.separated(reader.type) if reader.keyword("to") else reader.expected("'to'")


def read_tensor_cast(reader: OpReader, name: str) -> Op:
    use, attrs = reader.use(), reader.attributes()
    reader.expect(":")
    return Op(name, reader.resolve([use], [reader.type()]), _read_target_types(reader), attrs)


def print_tensor_cast(printer: Printer, op: Op) -> str:
    head = f"{op.name} {printer.values(op.operands)}{printer.attributes(op.attrs)}"
    return f"{head} : {op.operands[0].type} to {op.results[0].type}"


def read_unrealized_cast(reader: OpReader, name: str) -> Op:
    return Op(name, reader.typed_operands(), _read_target_types(reader), reader.attributes())


def print_unrealized_cast(printer: Printer, op: Op) -> str | None:
    if not op.results:
        return None
    head = short_name(printer, op) + printer.typed_values(op.operands)
    return f"{head} to {join_types(v.type for v in op.results)}{printer.attributes(op.attrs)}"


SYNTAX: dict[str, Syntax] = {
    "arith.constant": (read_constant, print_constant),
    "builtin.module": (read_module, print_module),
    "builtin.unrealized_conversion_cast": (read_unrealized_cast, print_unrealized_cast),
    "cf.br": (read_branch, print_branch),
    "cf.cond_br": (read_conditional_branch, print_conditional_branch),
    "func.call": (read_call, print_call),
    "func.call_indirect": (read_call, print_indirect_call),
    "func.constant": (read_function_constant, print_function_constant),
    "func.func": (read_function, print_function),
    "func.return": (read_return, print_return),
    "tensor.cast": (read_tensor_cast, print_tensor_cast),
}
