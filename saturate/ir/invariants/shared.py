"""Checks that several dialects use. Messages follow TensorFlow's, which tests may expect."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from saturate.ir.attributes import Symbol, signature
from saturate.ir.core import TERMINATORS, Block, Op
from saturate.ir.types import Type


@dataclass(eq=False)
class Invalid(Exception):
    op: Op
    message: str


@dataclass
class Context:
    """Where an op stands: in which op, and among which symbols."""

    parent: Op
    symbols: dict[str, Op]


Check = Callable[[Op, Context], None]
CHECKS: dict[str, Check] = {}
Signature = tuple[tuple[Type, ...], tuple[Type, ...]]

_KINDS = {str: "a string", int: "an integer", list: "a list", Symbol: "a symbol", Type: "a type"}


def checks(*names: str, parent: str = "", **numbers: int | None) -> Callable[[Check], Check]:
    """Declare a check of these ops. It runs on one that is in a `parent` and passes `counts`."""

    def declare(check: Check) -> Check:
        def whole(op: Op, context: Context) -> None:
            if parent and context.parent.name != parent:
                raise Invalid(op, f"expects parent op '{parent}'")
            counts(op, **numbers)
            check(op, context)

        CHECKS.update(dict.fromkeys(names, whole))
        return check

    return declare


def counts(
    op: Op,
    operands: int | None = None,
    results: int | None = None,
    regions: int | None = 0,
    successors: int | None = 0,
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


def function_signature(function: Op) -> Signature:
    type = attribute(function, "function_type", Type)
    if not type.text.startswith("("):
        raise Invalid(function, "attribute 'function_type' must be a function type")
    return signature(type)


def callee_signature(op: Op, context: Context, symbol: object) -> Signature:
    if not isinstance(symbol, Symbol):
        raise Invalid(op, "must name its functions with symbols such as @f")
    function = context.symbols.get(symbol.name)
    if function is None or function.name != "func.func":
        raise Invalid(op, f"refers to an undefined function: @{symbol.name}")
    return function_signature(function)
