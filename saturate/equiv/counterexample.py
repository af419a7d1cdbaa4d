"""A finding as users see it, with the commands that replay it."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.equiv.compare_runs import Finding, RunComparer
from saturate.equiv.divergence import divergences
from saturate.equiv.verdict import Counterexample
from saturate.interpreter.comparison import same_elements
from saturate.interpreter.inputs import (
    Input,
    arguments_of,
    function_name,
    random_input,
    variables_of,
)
from saturate.interpreter.literals import SHOWN_ELEMENTS, literal
from saturate.ops.primitives import Array


def counterexample(
    comparer: RunComparer, finding: Finding, programs: tuple[Sequence[str], Sequence[str]]
) -> Counterexample:
    """`programs` are the words with which `saturate run` finds each side, if it can."""
    case, name = finding.case, function_name(comparer.a, comparer.function)
    arguments = arguments_of(comparer.a.functions[name])
    declared = variables_of(comparer.b) | variables_of(comparer.a)
    many = sum(x.size for x in (*case.inputs, *case.variables.values())) > SHOWN_ELEMENTS

    def is_seeded(wanted: Input, x: Array, key: str, scale: float = 1.0) -> bool:
        seeded = random_input(wanted, case.seed, key, scale)
        return many and seeded.shape == x.shape and bool(same_elements(seeded, x).all())

    def spelled(wanted: Input, x: Array, key: str) -> str:
        return f"random*{case.scale}" if is_seeded(wanted, x, key, case.scale) else literal(x)

    inputs = [
        f"--input={f'arg{index}=' * many}{spelled(wanted, x, str(index))}"
        for index, (wanted, x) in enumerate(zip(arguments, case.inputs))
        if not is_seeded(wanted, x, str(index))
    ]
    variables = {n: x for n, x in case.variables.items() if not is_seeded(declared[n], x, n)}
    words = [*inputs, *(f"--variable={n}={literal(x)}" for n, x in variables.items())]
    if len(variables) < len(case.variables):
        words.append("--random-variables")
    if many or finding.a.random or finding.b.random:
        words.append(f"--seed={case.seed}")
    order = [] if finding.schedule is None else [f"--schedule={finding.schedule}"]
    return Counterexample(
        {wanted.name: x for wanted, x in zip(arguments, case.inputs)},
        dict(case.variables),
        case.seed,
        finding.schedule,
        finding.a,
        finding.b,
        divergences(comparer, finding),
        (*programs[0], *words) if programs[0] else (),
        (*programs[1], *words, *order) if programs[1] else (),
    )
