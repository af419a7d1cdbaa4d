"""The rules of those `tf` ops that give a program its structure: calls, branches and loops."""

from __future__ import annotations

from saturate.ir.attributes import Symbol
from saturate.ir.core import Op
from saturate.ir.invariants.shared import (
    Context,
    Invalid,
    attribute,
    body,
    callee_signature,
    checks,
    counts,
)

YIELD = "tf.Yield"


def _calls(op: Op, context: Context, symbol: object, inputs: int, results: int | None) -> None:
    takes, gives = map(len, callee_signature(op, context, symbol))
    if takes != inputs:
        raise Invalid(op, f"passes {inputs} arguments to a function that takes {takes}")
    if results is not None and gives != results:
        raise Invalid(op, f"expects {results} results from a function that returns {gives}")


@checks("tf.PartitionedCall", "tf.StatefulPartitionedCall")
def check_call(op: Op, context: Context) -> None:
    symbol = attribute(op, "f", object)
    if isinstance(symbol, Symbol):
        _calls(op, context, symbol, len(op.operands), None)


@checks("tf.If", "tf.Case")
def check_branches(op: Op, context: Context) -> None:
    if not op.operands:
        raise Invalid(op, "expects an operand that chooses the branch")
    if op.name == "tf.If":
        branches = [attribute(op, name, Symbol) for name in ("then_branch", "else_branch")]
    else:
        branches = attribute(op, "branches", list)
    if not branches:
        raise Invalid(op, "expects at least one branch")
    for symbol in branches:
        _calls(op, context, symbol, len(op.operands) - 1, len(op.results))


@checks("tf.While")
def check_while(op: Op, context: Context) -> None:
    counts(op, results=len(op.operands))
    _calls(op, context, attribute(op, "cond", Symbol), len(op.operands), 1)
    _calls(op, context, attribute(op, "body", Symbol), len(op.operands), len(op.operands))


def _region(op: Op, index: int, arguments: int, *results: int) -> None:
    block = body(op, YIELD, index)
    if len(block.args) != arguments:
        raise Invalid(op, f"region #{index} must have {arguments} arguments")
    if len(block.ops[-1].operands) not in results:
        raise Invalid(op, f"region #{index} must yield {results[0]} values")


@checks("tf.IfRegion", operands=1, regions=2)
@checks("tf.CaseRegion", operands=1, regions=None)
def check_branch_regions(op: Op, context: Context) -> None:
    counts(op, regions=len(op.regions) or 1)
    for index in range(len(op.regions)):
        _region(op, index, 0, len(op.results))


@checks("tf.WhileRegion", regions=2)
def check_while_region(op: Op, context: Context) -> None:
    carried = len(op.operands)
    counts(op, results=carried, regions=2)
    _region(op, 0, carried, 1, 1 + carried)
    _region(op, 1, carried, carried)


@checks("tf.Const", operands=0, results=1)
def check_constant(op: Op, context: Context) -> None:
    attribute(op, "value", object)
