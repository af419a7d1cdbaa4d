"""A program, and the names of its parts for the other layers to import."""

from __future__ import annotations

from saturate.errors import SaturateError, SourceError
from saturate.ir.clone import clone
from saturate.ir.printer import print_module
from saturate.ir.structure import MADE, MAX_REGION_DEPTH, TERMINATORS, Block, Op, Region, Value

__all__ = ["MADE", "MAX_REGION_DEPTH", "TERMINATORS", "Block", "Module", "Op", "Region", "Value"]


class Module:
    """A program. `str(module)` is its MLIR text."""

    def __init__(self, op: Op, path: str = "<input>", source: str = "", trailer: str = "") -> None:
        self.op = op
        self.path = path
        self.source = source
        self.trailer = trailer
        """The `{-# ... #-}` section of resources, verbatim."""

    def with_op(self, op: Op) -> Module:
        """Another program that came from the same source."""
        return Module(op, self.path, self.source, self.trailer)

    def copy(self) -> Module:
        """The same program, in ops of its own."""
        return self.with_op(clone(self.op, {}))

    @property
    def functions(self) -> dict[str, Op]:
        """The top-level functions by name."""
        ops = self.op.body.ops
        return {op.attrs["sym_name"].value: op for op in ops if op.name == "func.func"}

    def refuse_nested_functions(self) -> None:
        """For a caller that lacks a function: only those at the top level can be named."""
        nested = [op for op in self.op.body.ops if op.name == "builtin.module"]
        if nested and not self.functions:
            hint = "keep only the module that you mean, in a file of its own"
            raise self.error(nested[0], "the functions are in nested modules", hint)

    def line_of(self, op: Op) -> int | None:
        """None if the op does not come from the text."""
        return self.source.count("\n", 0, op.offset) + 1 if self.source and op.offset >= 0 else None

    def describe(self, op: Op) -> str:
        """An op, or the one in an island, with its line or else its location."""
        inner = op.body.ops[0] if op.name == "tf_executor.island" else op
        if line := self.line_of(inner) or self.line_of(op):
            return f"the {inner.name} of line {line}"
        place = inner.loc or op.loc
        return f"the {inner.name} at {place[:200]}" if place else f"a {inner.name}"

    def error(self, op: Op, message: str, hint: str = "") -> SaturateError:
        """An error that points at `op`: in the text, or else by its location (a node's name)."""
        if op.offset < 0 or not self.source:
            place = f"{self.path}: at {op.loc[:200]}" if op.loc else self.path
            return SaturateError(f"{place}: {message}" + (f"\n  help: {hint}" if hint else ""))
        return SourceError.at(message, self.path, self.source, op.offset, hint)

    def __str__(self) -> str:
        return print_module(self)
