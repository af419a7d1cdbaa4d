"""A side of a firing as a program to run, as terms to prove, and as text to read."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase

from saturate.authoring.sides import module_around
from saturate.authoring.verify.firing import Firing, Side
from saturate.authoring.verify.instance import CONST, INPUT, Ref, Step, as_ops, needed
from saturate.interpreter.literals import literal
from saturate.ir.core import Block, Module, Value
from saturate.ops.table import EffectKind, OpTable


def input_names(firing: Firing) -> dict[int, str]:
    return {
        step: ascii_lowercase[number % 26] + "'" * (number // 26)
        for number, step in enumerate(firing.inputs)
    }


def declared_inputs(firing: Firing) -> tuple[str, ...]:
    names = input_names(firing).items()
    return tuple(f"{name}: {firing.steps[step].known[0].type}" for step, name in names)


def equation(firing: Firing, ops: OpTable, for_any_shape: bool) -> str:
    shaped = (f"{name}: {firing.steps[at].actual[0]}" for at, name in input_names(firing).items())
    inputs = ", ".join(declared_inputs(firing) if for_any_shape else shaped)
    return (
        f"({inputs}): {to_text(firing, firing.left, ops)} => {to_text(firing, firing.right, ops)}"
    )


def steps_of(firing: Firing, side: Side) -> list[int]:
    """In an order in which each read follows the write that it sees, and precedes the next."""
    steps = needed(firing.steps, [*(result.step for result in side.results), *side.writes])
    times = {write: 2 * count + 1 for count, write in enumerate(reversed(side.writes))}
    for index in (index for index in steps if index not in times):
        step = firing.steps[index]
        earliest = times.get(firing.seen_write.get(index, -1), -1) + 1 if step.effect else 0
        times[index] = max([earliest, *(times[operand.step] for operand in step.operands)])
    return sorted(steps, key=times.__getitem__)


def to_modules(firings: Sequence[Firing]) -> tuple[Module, Module]:
    """The left sides and the right ones. Both take all the inputs."""
    return _module([(x, x.left) for x in firings]), _module([(x, x.right) for x in firings])


def _module(sides: Sequence[tuple[Firing, Side]]) -> Module:
    """One function, with the inputs and the results of each in turn."""
    body = Block(each.steps[step].known[0].type for each, _ in sides for step in each.inputs)
    arguments, results = iter(body.args), []
    for firing, side in sides:
        values: dict[int, Sequence[Value]] = {step: [next(arguments)] for step in firing.inputs}
        body.ops += as_ops(firing.steps, steps_of(firing, side), values).values()
        results += [values[at][position] for at, position in side.results]
    return module_around(body, results)


def to_text(firing: Firing, side: Side, ops: OpTable) -> str:
    """In the notation of a rule's tests."""
    texts = input_names(firing)
    shown: set[int | None] = {ref.step for ref in side.results}

    def result(ref: Ref) -> str:
        is_sole = len(firing.steps[ref.step].known) == 1
        return texts[ref.step] + ("" if is_sole else f"[{ref.position}]")

    for index in steps_of(firing, side):
        step = firing.steps[index]
        if step.op != INPUT:
            texts[index] = _call(step, list(map(result, step.operands)), ops)
        if step.effect == "read" and (write := firing.seen_write.get(index)) in side.writes:
            texts[index] += f" after {texts[write or 0]}"
            shown.add(write)
    writes = [
        texts[step]
        for step in side.writes
        if step not in shown and not _is_draw(firing.steps[step], ops)
    ]
    return (
        " after ".join(filter(None, [", ".join(map(result, side.results)), *writes])) or "nothing"
    )


def _is_draw(step: Step, ops: OpTable) -> bool:
    op = ops.lookup(step.op)
    return op is not None and op.effect is EffectKind.UNIQUE


def _call(step: Step, operands: Sequence[str], ops: OpTable) -> str:
    if step.op == CONST and (constant := step.known[0].constant):
        return literal(constant.array)
    shown = ops.without_defaults(step.op, step.attrs)
    attrs = ", ".join(f"{name} = {attr.text.partition(' : ')[0]}" for name, attr in shown.items())
    result = f" -> {step.known[0].type.dtype}" if step.op in ("tf.Cast", "tf.Bitcast") else ""
    return f"{step.op}({', '.join(operands)})" + (f" {{{attrs}}}" if attrs else "") + result
