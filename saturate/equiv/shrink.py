"""Making a counterexample as simple as it can be."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from saturate.equiv.compare_runs import Case, Finding, RunComparer
from saturate.equiv.tolerance import Inconclusive
from saturate.interpreter.inputs import arguments_of, function_name
from saturate.interpreter.literals import SHOWN_ELEMENTS
from saturate.ir.types import Shape
from saturate.ops.primitives import Array
from saturate.ops.primitives.operands import kind_of

_ATTEMPTS = 300


def shrink(comparer: RunComparer, finding: Finding) -> Finding:
    """A finding of the same kind with fewer and simpler numbers, as far as time allows."""
    function = comparer.a.functions[function_name(comparer.a, comparer.function)]
    declared = [argument.type.shape for argument in arguments_of(function)]
    tried = {_key(finding.case)}
    while True:
        for case in _simpler(finding.case, declared):
            if (key := _key(case)) in tried:
                continue
            if len(tried) == _ATTEMPTS or comparer.out_of_time:
                return finding
            tried.add(key)
            try:
                simpler = comparer.judge(case)
            except Inconclusive:
                continue
            if simpler and _kind(simpler) == _kind(finding):
                finding = simpler
                break
        else:
            return finding


def _key(case: Case) -> Hashable:
    return tuple((x.shape, hash(x.tobytes())) for x in (*case.inputs, *case.variables.values()))


def _kind(finding: Finding) -> list[object]:
    return [outcome.error and outcome.error.kind for outcome in (finding.a, finding.b)]


def _simpler(case: Case, declared: Sequence[Shape]) -> Iterator[Case]:
    if case.variables:
        yield replace(case, variables={})
    # Dynamic dimensions of one size must often stay so, and are cut together first.
    dynamic = [
        (index, axis)
        for index, (x, shape) in enumerate(zip(case.inputs, declared))
        for axis in range(x.ndim)
        if (shape is None or shape[axis] is None) and x.shape[axis] > 1
    ]
    sizes = {(index, axis): case.inputs[index].shape[axis] for index, axis in dynamic}
    groups = [[at for at in dynamic if sizes[at] == size] for size in dict.fromkeys(sizes.values())]
    for group in (*groups, *([at] for at in dynamic)):
        for dropped in (-1, 0):
            inputs = list(case.inputs)
            for index, axis in group:
                inputs[index] = np.delete(inputs[index], dropped, axis)
            yield replace(case, inputs=tuple(inputs))
    for index, x in enumerate(case.inputs):
        for simpler in _simpler_arrays(x):
            yield replace(case, inputs=(*case.inputs[:index], simpler, *case.inputs[index + 1 :]))
    for name, x in case.variables.items():
        for simpler in _simpler_arrays(x):
            yield replace(case, variables={**case.variables, name: simpler})


def _simpler_arrays(x: Array) -> Iterator[Array]:
    if x.dtype.kind == "O":
        return
    yield np.zeros_like(x)
    if x.size > SHOWN_ELEMENTS or x.dtype.kind == "c":
        return
    for at in np.ndindex(x.shape):
        for value in _simpler_numbers(x[at].item(), kind_of(x) == "f"):
            changed = x.copy()
            changed[at] = value
            yield changed


def _simpler_numbers(value: float, is_float: bool) -> Iterator[float]:
    """None is less simple, so that shrinking ends."""
    yield 0
    if value == 0:
        return
    yield 1
    if is_float and value % 1:  # true of NaN and the infinities too
        yield from (-1, 2, 3)
        if abs(value) < 2**24:
            yield from (round(value, digits) for digits in (0, 1, 2))
    elif abs(value) > 1:
        plain = (-1, 2, 3, 5, 10, 100, 1000)
        yield from (n for n in plain if abs(n) < abs(value) and (n > 0 or value < 0))
        if not is_float:
            size, sign = abs(int(value)), 1 if value > 0 else -1
            yield from (sign * (size - (size >> bits)) for bits in range(1, size.bit_length()))
