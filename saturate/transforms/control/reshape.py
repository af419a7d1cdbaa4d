"""Joins conds on one predicate, and writes out the iterations of a loop."""

from __future__ import annotations

from collections.abc import Container, Hashable, Sequence

from saturate.analysis.effects import Effects
from saturate.ir.attributes import Attr
from saturate.ir.clone import clone
from saturate.ir.core import Block, Op, Value
from saturate.transforms.control.regions import YIELD
from saturate.transforms.graphs import inputs_of, substitute
from saturate.transforms.order import predecessors
from saturate.transforms.schedule import Task, schedule


def join_conds(block: Block, wanted: Container[Op], effects: Effects) -> list[Op]:
    """Returns the conds that have become part of an earlier one."""
    *ops, terminator = block.ops
    keys = [
        (op.operands[0], op.name, len(op.regions), op.attrs.value("device", ""))
        for op in ops
        if op in wanted
    ]
    if len(set(keys)) == len(keys):
        return []
    places: dict[Hashable, Hashable] = {}
    own = (places.setdefault(key, key) for key in keys)
    tasks = {op: Task("inside", next(own)) if op in wanted else Task("alone", None) for op in ops}
    for op, earlier in zip(ops, predecessors([effects.of(op) for op in ops])):
        makers = [*(value.op for value in inputs_of(op, tasks)), *(ops[index] for index in earlier)]
        tasks[op].before = [tasks[maker] for maker in dict.fromkeys(makers) if maker]
    op_of = {task: op for op, task in tasks.items()}
    groups = [[op_of[task] for task in group] for group in schedule(list(op_of))]
    if len(groups) < len(ops):
        block.ops = [*(_joined(group) if group[1:] else group[0] for group in groups), terminator]
    return [op for group in groups for op in group[1:]]


def _joined(conds: Sequence[Op]) -> Op:
    """In a branch, an earlier cond's result is what that cond yielded there."""
    first, results = conds[0], [result for cond in conds for result in cond.results]
    for index, (block,) in enumerate(first.regions):
        parts = [cond.regions[index][0].ops for cond in conds]
        yielded = [value for part in parts for value in part[-1].operands]
        block.ops = [*(op for part in parts for op in part[:-1]), Op(YIELD, yielded)]
        substitute(Op("", regions=[[block]]), dict(zip(results, yielded)))
    for index, result in enumerate(results):
        result.op, result.index = first, index
    is_stateless = all(cond.attrs.value("is_stateless") for cond in conds)
    first.results, first.attrs = (
        results,
        first.attrs.updated({"is_stateless": Attr.of(is_stateless)}),
    )
    return first


def unroll(loop: Op, trips: int) -> None:
    """Leaves the loop with one region, which does all its work and is yet to be inlined."""
    (test,), (body,) = loop.regions
    ops, carried = list[Op](), loop.operands
    for block in [*[test, body] * trips, test]:
        copies: dict[Value, Value] = {}
        for arg, value in zip(block.args, carried):
            ops += [Op("tf.Identity", [value], [arg.type])] * (value.type is not arg.type)
            copies[arg] = value if value.type is arg.type else ops[-1].results[0]
        *inner, end = (clone(op, copies) for op in block.ops)
        ops, carried = ops + inner, end.operands if block is body else carried
    loop.regions = [[Block(ops=[*ops, Op(YIELD, carried)])]]
