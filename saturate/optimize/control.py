"""What the cost model says of changes to conds and loops that extraction cannot weigh."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.analysis.trips import Facts
from saturate.extract.prices import Prices
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.core import Module, Op
from saturate.ir.count import count_ops, is_counted
from saturate.ir.functions import with_callees
from saturate.ops.facts import Constant, Fact
from saturate.ops.traits import BRANCHES, LOOPS, callees


def pays_to_unroll(prices: Prices, loop: Op, iterations: Sequence[Facts]) -> bool:
    """In the copies, what the counter decides is a constant, and what is invariant is shared."""

    def price(op: Op) -> float:
        operands, results = ([Fact(v.type) for v in each] for each in (op.operands, op.results))
        return prices.of(op.name, op.attrs, operands, results)

    inside = [op for region in loop.regions for op in region[0].ops[:-1]]
    varying = {arg for region in loop.regions for arg in region[0].args}
    for op in inside:
        if any(not varying.isdisjoint(each.operands) for each in op.walk()):
            varying.update(op.results)
    copies, constants = 0.0, set[Constant]()
    for number, facts in enumerate(iterations):
        known = {value: fact.constant for value, fact in facts.items() if fact.constant}
        for op in inside if number < len(iterations) - 1 else loop.body.ops[:-1]:
            is_folded = op.results and all(map(known.__contains__, op.results))
            if not is_folded and not (number and op.results and varying.isdisjoint(op.results)):
                copies += sum(map(price, filter(is_counted, op.walk())))
                constants.update(known[value] for value in op.operands if value in known)
    copies += sum(prices.of("tf.Const", NO_ATTRS, (), [Fact(each.type)]) for each in constants)
    spelled = max(0.0, prices.of("tf.While", NO_ATTRS, (), ()) - price(loop))
    return copies <= spelled + sum(map(price, filter(is_counted, loop.walk())))


def weight(module: Module, prices: Prices) -> tuple[float, int, int]:
    """Its cost; then, for ties, the ops in its loops, and the values that control flow passes."""
    ops = [op for op in module.op.walk() if op.name in BRANCHES or op.name in LOOPS]
    functions = module.functions
    bodies = [functions[n] for op in ops if op.name in LOOPS for n in callees(op) if n in functions]
    repeated = sum(is_counted(op) for body in with_callees(bodies, functions) for op in body.walk())
    passed = sum(len(op.operands) + len(op.results) for op in ops)
    return prices.total(module, count_ops(module)), repeated, passed
