"""The rules of modules, functions, branches, constants and casts."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.ir.attributes import Symbol
from saturate.ir.compatibility import compatible
from saturate.ir.core import TERMINATORS, Op, Value
from saturate.ir.invariants import shared
from saturate.ir.invariants.shared import Context, Invalid, attribute, checks
from saturate.ir.registered import registered_ops
from saturate.ir.types import Type, function_type, join_types


def _same_types(op: Op, what: str, values: Sequence[Value], expected: Sequence[Type]) -> None:
    actual = [value.type for value in values]
    if actual != list(expected):
        raise Invalid(op, f"{what} must be ({join_types(expected)}), not ({join_types(actual)})")


@checks("builtin.module", operands=0, results=0, regions=1)
def check_module(op: Op, context: Context) -> None:
    attribute(op, "sym_name", str, optional=True)
    if len(op.regions[0]) != 1 or op.body.args:
        raise Invalid(op, "must hold one block, without arguments")


@checks("func.func", operands=0, results=0, regions=1)
def check_function(op: Op, context: Context) -> None:
    attribute(op, "sym_name", str)
    inputs, results = shared.function_signature(op)
    if op.attrs.value("sym_visibility", "public") not in ("public", "private", "nested"):
        raise Invalid(op, "visibility must be public, private or nested")
    for name, types in (("arg_attrs", inputs), ("res_attrs", results)):
        if name in op.attrs:
            items = op.attrs[name].items if op.attrs[name].text.startswith("[") else None
            if items is None or [item.text[0] for item in items] != ["{"] * len(types):
                raise Invalid(op, f"attribute '{name}' must hold {len(types)} dictionaries")
    if op.regions[0]:
        _same_types(op, "the types of the entry block's arguments", op.body.args, inputs)
    for block in op.regions[0]:
        if not block.ops:
            raise Invalid(op, "has an empty block, which needs a terminator such as `return`")
        last = block.ops[-1]
        # An op that nobody has registered could be a terminator.
        if last.name not in TERMINATORS and last.name in registered_ops():
            raise Invalid(last, "ends a block with no terminator such as `return`")


@checks("func.return", parent="func.func", results=0)
def check_return(op: Op, context: Context) -> None:
    _same_types(op, "the returned types", op.operands, shared.function_signature(context.parent)[1])


@checks("func.call")
def check_call(op: Op, context: Context) -> None:
    inputs, results = shared.callee_signature(op, context, attribute(op, "callee", Symbol))
    _same_types(op, "operand types", op.operands, inputs)
    _same_types(op, "result types", op.results, results)


@checks("func.call_indirect")
def check_indirect_call(op: Op, context: Context) -> None:
    called = function_type([v.type for v in op.operands[1:]], [v.type for v in op.results])
    _same_types(op, "the callee's type", op.operands[:1], [called])


@checks("func.constant", operands=0, results=1)
def check_function_constant(op: Op, context: Context) -> None:
    named = function_type(*shared.callee_signature(op, context, attribute(op, "value", Symbol)))
    _same_types(op, "result type", op.results, [named])


@checks("arith.constant", operands=0, results=1)
def check_constant(op: Op, context: Context) -> None:
    attribute(op, "value", object)
    if op.attrs["value"].type is not op.results[0].type:
        raise Invalid(op, "requires a value of the result's type")


@checks("cf.br", results=0, successors=1)
@checks("cf.cond_br", results=0, successors=2)
def check_branch(op: Op, context: Context) -> None:
    conditional = op.name == "cf.cond_br"
    expected = [Type("i1")] * conditional + [v.type for b in op.successors for v in b.args]
    _same_types(op, "operand types", op.operands, expected)
    sizes = [1, *(len(block.args) for block in op.successors)]
    if conditional and attribute(op, "operandSegmentSizes", list) != sizes:
        raise Invalid(op, "passes the wrong number of operands to a block")


@checks("tensor.cast", operands=1, results=1)
def check_tensor_cast(op: Op, context: Context) -> None:
    source, target = op.operands[0].type, op.results[0].type
    if not compatible(source, target):
        raise Invalid(op, f"operand type {source} and result type {target} are cast incompatible")


@checks("tf.Yield", "tf_device.return", results=0)
@checks("builtin.unrealized_conversion_cast")
def check_nothing_more(op: Op, context: Context) -> None:
    pass
