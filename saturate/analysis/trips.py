"""How often a WhileRegion runs, where constants decide that."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from saturate.analysis.opaque import GRADIENT_OVERRIDE
from saturate.ir.core import Block, Op, Value
from saturate.ops.facts import Fact
from saturate.ops.inference import refine
from saturate.ops.table import EffectKind, OpTable

MAX_TRIPS = 32

Facts = dict[Value, Fact]


def iterations(loop: Op, fact: Callable[[Value], Fact], table: OpTable) -> list[Facts] | None:
    """What is known in each test and the body after it; None unless the loop surely ends soon."""
    test, body = (region[0] for region in loop.regions)
    found: list[Facts] = []
    carried = list(map(fact, loop.operands))
    while len(found) <= MAX_TRIPS:
        found.append({})
        goes_on = next(_run(test, carried, found[-1], fact, table)).constant
        if goes_on is None or goes_on.type.shape != ():
            return None
        if not goes_on.array:
            return found
        carried = list(_run(body, carried, found[-1], fact, table))
    return None


def _run(
    block: Block,
    given: Sequence[Fact],
    facts: Facts,
    outer: Callable[[Value], Fact],
    table: OpTable,
) -> Iterator[Fact]:
    def known(value: Value) -> Fact:
        return facts.get(value) or outer(value)

    facts.update(
        (arg, f if f.constant else refine(arg.type, f)) for arg, f in zip(block.args, given)
    )
    for op in block.ops[:-1]:
        definition = table.lookup(op.name)
        if (
            definition
            and definition.effect is EffectKind.PURE
            and GRADIENT_OVERRIDE not in op.attrs
        ):
            operands, types = tuple(map(known, op.operands)), tuple(v.type for v in op.results)
            facts.update(zip(op.results, table.infer(op.name, op.attrs, operands, types)))
    return map(known, block.ops[-1].operands)
