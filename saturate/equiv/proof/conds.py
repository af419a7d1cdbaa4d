"""Removes from conds and loops what would keep two programs apart, and cannot be observed."""

from __future__ import annotations

from saturate.analysis.dataflow import ISLAND
from saturate.analysis.effects import KEEP, Effect, Effects
from saturate.analysis.resources import EVERYTHING, NONE
from saturate.ir.attributes import NO_ATTRS, Dense
from saturate.ir.core import TERMINATORS, Block, Module, Op, Value
from saturate.ir.types import CONTROL
from saturate.ops.table import OpTable
from saturate.ops.traits import REGION_BRANCHES
from saturate.transforms.control.regions import IF, WHILE
from saturate.transforms.graphs import blocks_in, wrapped_op

_YIELDING = {*REGION_BRANCHES, ISLAND}
_PUSH = "tf.StackPushV2"


def plain_conds(module: Module, ops: OpTable) -> None:
    """Each comes to branch on what its predicate copies or negates, and yields only what is used.

    The optimizer joins conds only once it has simplified them.
    """
    effects = Effects(module, ops)
    for cond in (op for op in module.op.walk() if op.name == IF):
        while (maker := _maker(cond.operands[0])) and not effects.of(maker):
            is_plain = maker.name in ("tf.Identity", "tf.LogicalNot") and KEEP not in maker.attrs
            if not (is_plain and maker.operands[0].type.dtype == "i1"):
                break
            cond.operands = maker.operands[:1]
            cond.regions = cond.regions[:: -1 if maker.name == "tf.LogicalNot" else 1]
    for function in module.functions.values():
        if len(function.regions[0]) == 1:
            _drop_unused(function.body, set(), effects)


def _maker(value: Value) -> Op | None:
    """Also the op of an island that has only one, whose operands are then outside too."""
    return wrapped_op(value.op) if value.op and value.op.name == ISLAND else value.op


def drop_invariants(module: Module) -> None:
    """A While is given all that it uses as variables. Analyses see further without them."""
    for block in blocks_in(module.op):
        ops, block.ops = block.ops, []
        for op in ops:
            is_plain = op.name == WHILE and all(len(region) == 1 for region in op.regions)
            block.ops += [op, *(_without_invariants(op) if is_plain else ())]


def _without_invariants(loop: Op) -> list[Op]:
    """Changes `loop`, and returns the ops that now make its other results."""
    (test,), (body,) = loop.regions
    end, after = body.ops[-1], list[Op]()
    if len(test.ops[-1].operands) > 1 or any(value.type.is_ref for value in loop.operands):
        return after
    for index in reversed(range(len(body.args))):
        value = end.operands[index]
        while value.op and value.op.name == "tf.Identity" and not value.op.attrs.value("device"):
            value = value.op.operands[0]
        if value is body.args[index]:
            first, _ = loop.operands.pop(index), end.operands.pop(index)
            for ops, values in (
                (test.ops, test.args),
                (body.ops, body.args),
                (after, loop.results),
            ):
                ops.insert(0, copy := Op("tf.Identity", [first]))
                copy.results = [values.pop(index)]
                copy.results[0].op, copy.results[0].index = copy, 0
    for values in (test.args, body.args, loop.results):
        for index, value in enumerate(values):
            value.index = index
    return after


def drop_idle_pushes(module: Module, ops: OpTable) -> None:
    """A loop that is fetched without its gradient fills stacks that nothing reads."""
    users = [op for op in module.op.walk() if any(v.type.is_resource for v in op.operands)]
    if any(op.name == _PUSH for op in users):
        effects = Effects(module, ops)
        own = ((op, effects.of(op)) for op in users if not op.regions)
        touched = {op: effect.reads | effect.writes for op, effect in own if effect}
        read = NONE.union(*(each for op, each in touched.items() if op.name != _PUSH))
        for op, stacks in touched.items() if EVERYTHING not in read else ():
            if op.name == _PUSH and all(map(_is_unbounded, stacks)) and read.isdisjoint(stacks):
                op.name, op.operands, op.attrs = "tf.Identity", op.operands[1:], NO_ATTRS


def _is_unbounded(stack: object) -> bool:
    """Or else a push may fail."""
    size = stack.operands[0] if isinstance(stack, Op) and stack.name == "tf.StackV2" else None
    while size and size.op and size.op.regions and size.op.name == ISLAND:
        size = size.op.body.ops[-1].operands[size.index]
    value = (
        size.op.attrs.value("value") if size and size.op and size.op.name == "tf.Const" else None
    )
    return isinstance(value, Dense) and value.elements == [-1]


def _drop_unused(block: Block, used: set[Value], effects: Effects) -> None:
    kept = []
    for op in reversed(block.ops):
        is_plain = op.name.startswith("tf.") and op.name not in TERMINATORS and not op.regions
        if is_plain and used.isdisjoint(op.results):
            effect = effects.of(op) or Effect()
            if not (effect.writes or effect.unique or effect.must_run or effect.blocking):
                continue
        if op.name in _YIELDING and all(len(region) == 1 for region in op.regions):
            op.results = [value for value in op.results if value in used or value.type is CONTROL]
            data = [value.index for value in op.results if value.type is not CONTROL]
            for (inner,) in op.regions:
                inner.ops[-1].operands = [inner.ops[-1].operands[index] for index in data]
            for index, value in enumerate(op.results):
                value.index = index
        for region in op.regions:
            if len(region) == 1:
                _drop_unused(region[0], used, effects)
            else:
                used.update(
                    v
                    for inner in region
                    for each in inner.ops
                    for o in each.walk()
                    for v in o.operands
                )
        used.update(op.operands)
        kept.append(op)
    block.ops = kept[::-1]
