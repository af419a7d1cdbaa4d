"""The custom syntax of the `tf_device` dialect. Its other ops have only the generic form."""

from __future__ import annotations

from typing import TYPE_CHECKING

from saturate.ir.attributes import Attr, Symbol
from saturate.ir.limits import MAX_MULTIPLICITY
from saturate.ir.structure import Op, Value
from saturate.ir.syntax.shared import Syntax, print_return, read_body, read_return

if TYPE_CHECKING:
    from saturate.ir.op_reader import OpReader, Use
    from saturate.ir.printer import Printer
    from saturate.ir.types import Type


def read_replicate(reader: OpReader, name: str) -> Op:
    start = reader.pos - len(name)
    replicated: list[tuple[list[Value], tuple[Use, Type]]] = []
    packed: list[tuple[list[Value], tuple[Use, Type]]] = []

    def read_input() -> None:
        is_list = reader.peek("[")
        uses = reader.enclosed("[", reader.use) if is_list else [reader.use()]
        if not reader.keyword("as"):
            reader.expected("'as'")
        argument = reader.argument_name(), reader.type()
        values = reader.resolve(uses, [argument[1]] * len(uses))
        (replicated if is_list else packed).append((values, argument))

    if reader.peek("("):
        reader.enclosed("(", read_input)
    attrs = reader.attributes()
    n = attrs.value("n")
    if not isinstance(n, int) or n < 2:
        reader.fail(f"'{name}' expects 'n' to be at least 2, got {n}", start)
    if n > MAX_MULTIPLICITY:
        reader.fail(f"'{name}' may have at most {MAX_MULTIPLICITY} replicas", start)
    for index, (values, _) in enumerate(replicated):
        if len(values) != n:
            message = f"expects number of operands for replicated input {index} to be 'n' ({n})"
            reader.fail(f"'{name}' {message}, got {len(values)}", start)
    inputs = replicated + packed
    body = read_body(reader, name, "tf_device.return", [argument for _, argument in inputs])
    sizes = Attr(f"array<i32: {n * len(replicated)}, {len(packed)}>")
    operands = [value for values, _ in inputs for value in values]
    results = [value.type for value in body.ops[-1].operands for _ in range(n)]
    return Op(name, operands, results, attrs.updated({"operandSegmentSizes": sizes}), [[body]])


def print_replicate(printer: Printer, op: Op) -> str | None:
    n, (replicated, _) = op.attrs.value("n"), op.attrs.value("operandSegmentSizes")
    groups = [op.operands[at : at + n] for at in range(0, replicated, n)]
    groups += [[value] for value in op.operands[replicated:]]
    if any(v.type is not arg.type for group, arg in zip(groups, op.body.args) for v in group):
        return None
    returned = [value.type for value in op.body.ops[-1].operands for _ in range(n)]
    if returned != [value.type for value in op.results]:
        return None
    body = printer.region(op, op.regions[0], entry_label=False)
    inputs = []
    for group, arg in zip(groups, op.body.args):
        source = f"[{printer.values(group)}]" if len(group) > 1 else printer.values(group)
        inputs.append(f"{source} as {printer.values([arg])}: {arg.type}")
    head = f"{op.name}({', '.join(inputs)})" if inputs else op.name
    return f"{head}{printer.attributes(op.attrs, 'operandSegmentSizes')} {body}"


def _host_attribute(name: str) -> str:
    return "dst_host" if name == "tf_device.send" else "src_host"


def read_transfer(reader: OpReader, name: str) -> Op:
    uses = [reader.use()] if name == "tf_device.send" else []
    route = {"key": Attr.of(reader.string()), _host_attribute(name): Attr.of(reader.string())}
    attrs = reader.attributes().updated(route)
    reader.expect(":")
    types = [reader.type()]
    return Op(name, reader.resolve(uses, types), (), attrs) if uses else Op(name, (), types, attrs)


def print_transfer(printer: Printer, op: Op) -> str:
    host = _host_attribute(op.name)
    head = f"{op.name} {printer.values(op.operands)}".rstrip()
    attrs, (value,) = printer.attributes(op.attrs, "key", host), op.operands + op.results
    return f"{head} {op.attrs['key']} {op.attrs[host]}{attrs} : {value.type}"


def read_remote_run(reader: OpReader, name: str) -> Op:
    target = {"host": Attr.of(reader.string()), "callee": Attr.of(Symbol(reader.symbol_name()))}
    uses = reader.enclosed("(", reader.use)
    attrs = reader.attributes().updated(target)
    reader.expect(":")
    inputs, results = reader.signature()
    return Op(name, reader.resolve(uses, inputs), results, attrs)


def print_remote_run(printer: Printer, op: Op) -> str:
    call = f"{op.name} {op.attrs['host']} {op.attrs['callee']}({printer.values(op.operands)})"
    return f"{call}{printer.attributes(op.attrs, 'host', 'callee')} : {printer.signature(op)}"


SYNTAX: dict[str, Syntax] = {
    "tf_device.receive": (read_transfer, print_transfer),
    "tf_device.remote_run": (read_remote_run, print_remote_run),
    "tf_device.replicate": (read_replicate, print_replicate),
    "tf_device.return": (read_return, print_return),
    "tf_device.send": (read_transfer, print_transfer),
}
