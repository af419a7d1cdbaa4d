"""The custom syntax of the `tf_executor` dialect."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.limits import MAX_MULTIPLICITY
from saturate.ir.structure import Op, Value, wrap_in_island
from saturate.ir.syntax.shared import Syntax, read_body
from saturate.ir.types import CONTROL, TOKEN, Type

if TYPE_CHECKING:
    from saturate.ir.op_reader import OpReader, Use
    from saturate.ir.printer import Printer

_PREDICATE, _INDEX = Type("tensor<i1>"), Type("tensor<i32>")
_COUNT = re.compile(r"[0-9]{1,18}\b")
_DEFINITIONS = re.compile(r" *\n\s*%[^=\n{]*=")
_PARALLEL_ITERATIONS = 10
_IN_ENTER_SYNTAX = ("frame_name", "parallel_iterations", "is_constant")


def read_graph(reader: OpReader, name: str) -> Op:
    body = read_body(reader, name, "tf_executor.fetch")
    types = [value.type for value in body.ops[-1].operands if value.type is not CONTROL]
    return Op(name, (), types, reader.attributes(), [[body]])


def print_graph(printer: Printer, op: Op) -> str:
    return f"{op.name} {printer.region(op, op.regions[0])}{printer.attributes(op.attrs)}"


def read_island(reader: OpReader, name: str) -> Op:
    controls = _read_controls(reader)
    if reader.keyword("wraps"):
        island = wrap_in_island(reader.generic_op(), controls)
        if island.loc:
            reader.located.append(island.body.ops[-1])
    else:
        body = read_body(reader, name, "tf_executor.yield")
        types = [value.type for value in body.ops[-1].operands]
        island = Op(name, controls, [*types, CONTROL], regions=[[body]])
    island.attrs = reader.attributes()
    return island


def print_island(printer: Printer, op: Op) -> str:
    head = f"{op.name}({printer.values(op.operands)})" if op.operands else op.name
    if not _wraps(op):
        return f"{head} {printer.region(op, op.regions[0])}{printer.attributes(op.attrs)}"
    wrapped = op.regions[0][0].ops[0]
    text = printer.generic_within(op) if wrapped.regions else printer.generic(wrapped)
    if printer.locations and wrapped.loc and not op.loc:
        text += f" loc({wrapped.loc})"
    return f"{head} wraps {text}"


def _wraps(island: Op) -> bool:
    """TensorFlow uses the short form only if it loses no location, so written yields stay."""
    ops = island.regions[0][0].ops
    if len(ops) != 2 or island.attrs is not NO_ATTRS:
        return False
    op, end = ops
    if end.operands != op.results or end.attrs is not NO_ATTRS:
        return False
    return end.offset < 0 or (op.loc is not None and island.loc == op.loc == end.loc)


def read_terminator(reader: OpReader, name: str) -> Op:
    return Op(name, reader.typed_operands(), attrs=reader.attributes())


def print_terminator(printer: Printer, op: Op) -> str:
    return op.name + printer.typed_values(op.operands) + printer.attributes(op.attrs)


def _short_types(name: str, type: Type, outputs: int = 0) -> tuple[list[Type], list[Type]]:
    """The data operands' and the results' types that a lone `: type` stands for."""
    match name.removeprefix("tf_executor."):
        case "Switch":
            return [type, _PREDICATE], [type, type, CONTROL]
        case "_SwitchN":
            return [type, _INDEX], [*[type] * outputs, CONTROL]
        case "Merge":
            return [type, type], [type, _INDEX, CONTROL]
        case "NextIteration.Source":
            return [], [type, TOKEN, CONTROL]
        case "NextIteration.Sink":
            return [TOKEN, type], []
    return [type], [type, CONTROL]


def _read_types(
    reader: OpReader, name: str, uses: Sequence[Use], attrs: Attrs = NO_ATTRS, outputs: int = 0
) -> Op:
    """The end of an op: `: type {attributes}`, with a lone type or a function type."""
    reader.expect(":")
    start = reader.skip()
    if reader.peek("("):
        inputs, results = reader.signature()
    else:
        inputs, results = _short_types(name, reader.type(), outputs)
    if len(uses) < len(inputs):
        reader.fail(f"'{name}' expects {len(inputs)} operands for this type", start)
    operands = reader.resolve(uses, inputs + [CONTROL] * (len(uses) - len(inputs)))
    written = reader.attributes()
    return Op(name, operands, results, written.updated(attrs) if attrs else written)


def _lone_type(op: Op) -> Type | None:
    """The type that stands for all of the op's types, if one does."""
    type = (op.results[0] if op.results else op.operands[1]).type
    inputs, results = _short_types(op.name, type, len(op.results) - 1)
    inputs += [CONTROL] * (len(op.operands) - len(inputs))
    fits = [v.type for v in op.operands] == inputs and [v.type for v in op.results] == results
    return type if fits else None


def _read_controls(reader: OpReader) -> list[Value]:
    uses = reader.enclosed("(", reader.use) if reader.peek("(") else []
    return reader.resolve(uses, [CONTROL] * len(uses))


def read_plain(reader: OpReader, name: str) -> Op:
    return _read_types(reader, name, reader.uses())


def print_plain(printer: Printer, op: Op) -> str | None:
    type = _lone_type(op)
    if type is None and op.name in ("tf_executor.Exit", "tf_executor.NextIteration.Source"):
        return None
    head = f"{op.name} {printer.values(op.operands)}".rstrip()
    return f"{head} : {type or printer.signature(op)}{printer.attributes(op.attrs)}"


def read_switch_n(reader: OpReader, name: str) -> Op:
    uses = reader.uses()
    if not reader.keyword("of"):
        reader.expected("'of'")
    count = reader.require(_COUNT, "the number of outputs")
    outputs = int(count[0])
    if outputs > MAX_MULTIPLICITY:
        reader.fail(f"'{name}' may have at most {MAX_MULTIPLICITY} outputs", count.start())
    if reader.peek("("):
        uses += reader.enclosed("(", reader.use)
    return _read_types(reader, name, uses, Attrs({"num_outs": Attr.of(outputs)}), outputs)


def print_switch_n(printer: Printer, op: Op) -> str | None:
    type = _lone_type(op)
    controls = f" ({printer.values(op.operands[2:])})" if op.operands[2:] else ""
    head = f"{op.name} {printer.values(op.operands[:2])} of {len(op.results) - 1}{controls}"
    return f"{head} : {type}{printer.attributes(op.attrs, 'num_outs')}" if type else None


def read_enter(reader: OpReader, name: str) -> Op:
    uses = reader.uses()
    if not reader.keyword("frame"):
        reader.expected("'frame'")
    frame, iterations = reader.string(), _PARALLEL_ITERATIONS
    if reader.keyword("parallel_iterations"):
        iterations = int(reader.require(_COUNT, "a number")[0])
    values = frame, iterations, bool(reader.keyword("constant"))
    return _read_types(reader, name, uses, Attrs(dict(zip(_IN_ENTER_SYNTAX, map(Attr.of, values)))))


def print_enter(printer: Printer, op: Op) -> str:
    text = f"{op.name} {printer.values(op.operands)} frame {op.attrs['frame_name']}"
    iterations = op.attrs.value("parallel_iterations", _PARALLEL_ITERATIONS)
    if iterations != _PARALLEL_ITERATIONS:
        text += f" parallel_iterations {iterations}"
    if op.attrs.value("is_constant"):
        text += " constant "
    type = _lone_type(op) or printer.signature(op)
    return f"{text} : {type}{printer.attributes(op.attrs, *_IN_ENTER_SYNTAX)}"


def read_sink(reader: OpReader, name: str) -> Op:
    return _read_types(reader, name, reader.enclosed("[", reader.use) + reader.uses())


def print_sink(printer: Printer, op: Op) -> str | None:
    type = _lone_type(op)
    head = f"{op.name}[{printer.values(op.operands[:1])}] {printer.values(op.operands[1:])}"
    return f"{head} : {type}{printer.attributes(op.attrs)}" if type else None


def read_trigger(reader: OpReader, name: str) -> Op:
    # TensorFlow prints a trigger without operands as its bare name, and cannot read that back.
    uses = [] if _DEFINITIONS.match(reader.text, reader.pos) else reader.uses()
    return Op(name, reader.resolve(uses, [CONTROL] * len(uses)), [CONTROL], reader.attributes())


def print_trigger(printer: Printer, op: Op) -> str:
    if not op.operands:  # with nothing after it, MLIR takes the next op's result for an operand
        return f"{op.name} {op.attrs}"
    return f"{op.name} {printer.values(op.operands)}{printer.attributes(op.attrs)}"


SYNTAX: dict[str, Syntax] = {
    "tf_executor.ControlTrigger": (read_trigger, print_trigger),
    "tf_executor.Enter": (read_enter, print_enter),
    "tf_executor.Exit": (read_plain, print_plain),
    "tf_executor.LoopCond": (read_plain, print_plain),
    "tf_executor.Merge": (read_plain, print_plain),
    "tf_executor.NextIteration.Sink": (read_sink, print_sink),
    "tf_executor.NextIteration.Source": (read_plain, print_plain),
    "tf_executor.Switch": (read_plain, print_plain),
    "tf_executor._SwitchN": (read_switch_n, print_switch_n),
    "tf_executor.fetch": (read_terminator, print_terminator),
    "tf_executor.graph": (read_graph, print_graph),
    "tf_executor.island": (read_island, print_island),
    "tf_executor.yield": (read_terminator, print_terminator),
}
