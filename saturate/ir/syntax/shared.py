"""Pieces of syntax that several dialects use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from saturate.ir.structure import Block, Op

if TYPE_CHECKING:
    from saturate.ir.op_reader import OpReader, Use
    from saturate.ir.printer import Printer
    from saturate.ir.types import Type

Syntax = tuple[Callable[["OpReader", str], Op], Callable[["Printer", Op], str | None]]


def read_body(
    reader: OpReader, name: str, terminator: str, arguments: Sequence[tuple[Use, Type]] = ()
) -> Block:
    """A region of one block, whose terminator may be left out if it has no operands."""
    start = reader.skip()
    region = reader.region(arguments) or [Block()]
    if len(region) > 1:
        reader.fail(f"'{name}' expects a single block region", start)
    ops = region[0].ops
    if not ops or ops[-1].name != terminator:
        ops.append(Op(terminator, offset=reader.pos - 1))
    return region[0]


def read_return(reader: OpReader, name: str) -> Op:
    attrs = reader.attributes()
    return Op(name, reader.typed_operands(), attrs=attrs)


def print_return(printer: Printer, op: Op) -> str:
    return (
        short_name(printer, op) + printer.attributes(op.attrs) + printer.typed_values(op.operands)
    )


def short_name(printer: Printer, op: Op) -> str:
    """`return` for `func.return` directly inside a function, and the like."""
    if printer.owner in ("builtin.module", "func.func"):
        return op.name.removeprefix(printer.owner.partition(".")[0] + ".")
    return op.name
