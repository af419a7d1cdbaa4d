"""Writes `If`, `Case` and `While` with regions, where the other program has them so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from saturate.equiv.proof.normalize import inline_calls
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.functions import signature_of
from saturate.ir.types import tensor
from saturate.ops.table import OpTable
from saturate.ops.traits import CALLEE_KEYS, CALLS, REGION_FORMS, callees
from saturate.transforms.graphs import blocks_in


def spell_alike(a: Module, b: Module, ops: OpTable, deadline: float) -> bool:
    """Changes modules that have several functions. True if calls were inlined."""
    if not any(op.name in REGION_FORMS for module in (a, b) for op in module.op.walk()):
        return False
    for module in (a, b):
        functions = module.functions
        for block in blocks_in(module.op) if len(functions) > 1 else ():
            block.ops = [new for op in block.ops for new in _with_regions(op, functions)]
    return inline_calls(a, ops, deadline) | inline_calls(b, ops, deadline)


def _with_regions(op: Op, functions: Mapping[str, Op]) -> list[Op]:
    """Changes `op`, and returns it after the ops that it has come to need."""
    kind = op.name.removeprefix("tf.").removeprefix("Stateless")
    keys, names = () if op.name in CALLS else CALLEE_KEYS.get(op.name, ()), callees(op)
    bodies = [functions[name] for name in names if name in functions]
    if not (keys and op.operands) or len(bodies) < max(len(names), len(keys)):
        return [op]
    if any(value.type.is_ref for value in op.operands):  # a region would read it later
        return [op]
    op.name, op.attrs = f"tf.{kind}Region", op.attrs.without(*keys)
    before: list[Op] = []
    if kind == "While":
        blocks = [Block(signature_of(callee)[0]) for callee in bodies]
        _call(blocks[0], bodies[0], blocks[0].args, is_condition=True)
        _call(blocks[1], bodies[1], blocks[1].args)
    else:
        blocks = [Block() for _ in bodies]
        for block, callee in zip(blocks, bodies):
            _call(block, callee, op.operands[1:])
        op.operands = [_truth(op.operands[0], before) if kind == "If" else op.operands[0]]
    op.regions = [[block] for block in blocks]
    return [*before, op]


def _call(block: Block, callee: Op, given: Sequence[Value], is_condition: bool = False) -> None:
    target = Attr(f"@{callee.attrs['sym_name'].text}")
    block.ops.append(Op("func.call", given, signature_of(callee)[1], Attrs({"callee": target})))
    results = block.ops[0].results
    yielded = [_truth(value, block.ops) for value in results] if is_condition else results
    block.ops.append(Op("tf.Yield", yielded))


def _truth(value: Value, ops: list[Op]) -> Value:
    ops.append(Op("tf.ToBool", [value], [tensor("i1", ())]))
    return ops[-1].results[0]
