"""Checks that several dialects use. Messages follow TensorFlow's, which tests may expect."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from saturate.ir.attributes import Symbol, signature
from saturate.ir.core import TERMINATORS, Block, Op
from saturate.ir.types import Type


class Invalid(Exception):
    def __init__(self, op: Op, message: str) -> None:
        self.op = op
        self.message = message


class Context:
    """Where an op stands: in which op, and among which symbols."""

    def __init__(self, parent: Op | None, symbols: dict[str, Op]) -> None:
        self.parent = parent
        self.symbols = symbols


Check = Callable[[Op, Context], None]

_KINDS = {str: "a string", int: "an integer", list: "a list", Symbol: "a symbol", Type: "a type"}


def counts(
    op: Op,
    operands: int | None = None,
    results: int | None = None,
    regions: int | None = 0,
    successors: int = 0,
) -> None:
    """None allows any number."""
    for what, expected, actual in (
        ("operands", operands, op.operands),
        ("results", results, op.results),
        ("regions", regions, op.regions),
        ("successors", successors, op.successors),
    ):
        if expected is not None and len(actual) != expected:
            raise Invalid(op, f"requires {expected or 'zero'} {what}, but has {len(actual)}")


def attribute(op: Op, name: str, kind: type, optional: bool = False) -> Any:
    value = op.attrs.value(name)
    if value is None and not optional:
        raise Invalid(op, f"requires attribute '{name}'")
    is_typed_string = kind is str and value is not None and op.attrs[name].text[-1] != '"'
    if is_typed_string or (value is not None and not isinstance(value, kind)):
        raise Invalid(op, f"attribute '{name}' must be {_KINDS.get(kind, f'a {kind.__name__}')}")
    return value


def parent(op: Op, context: Context, name: str) -> Op:
    if context.parent is None or context.parent.name != name:
        raise Invalid(op, f"expects parent op '{name}'")
    return context.parent


def body(op: Op, terminator: str, index: int = 0) -> Block:
    """The one block of a region, which must end with `terminator`."""
    if len(op.regions[index]) != 1:
        raise Invalid(op, f"region #{index} must be a region with 1 blocks")
    block = op.regions[index][0]
    if not block.ops:
        raise Invalid(op, "expects a non-empty block")
    last = block.ops[-1]
    if last.name != terminator:
        if last.name in TERMINATORS:
            raise Invalid(last, f"is an invalid {op.name} terminator, {terminator} expected")
        raise Invalid(op, f"expects a {terminator} terminator")
    return block


def function_signature(function: Op) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    type = attribute(function, "function_type", Type)
    if not type.text.startswith("("):
        raise Invalid(function, "attribute 'function_type' must be a function type")
    return signature(type)


def callee_signature(
    op: Op, context: Context, symbol: object
) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    if not isinstance(symbol, Symbol):
        raise Invalid(op, "must name its functions with symbols such as @f")
    function = context.symbols.get(symbol.name)
    if function is None or function.name != "func.func":
        raise Invalid(op, f"refers to an undefined function: @{symbol.name}")
    return function_signature(function)
