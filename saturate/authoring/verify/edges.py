"""Trying an elementwise firing on thousands of combinations of special values at once.

Each position is a test of its own, so one that breaks an assumption spoils no other. What is found
is only suspect, and goes to the comparer.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.instance import CONST, INPUT, sizes
from saturate.authoring.verify.programs import steps_of
from saturate.equiv.cases import draw_array
from saturate.interpreter.comparison import same_elements
from saturate.interpreter.observer import Observer
from saturate.ops import dtypes, primitives
from saturate.ops.primitives import Array
from saturate.ops.primitives.operands import kind_of
from saturate.rewrite.definitions import standard_ops

_POSITIONS = 1024
_SUSPECTS = 3
_FAR = 0.1
"""A relative difference that is unlikely to come from rounding."""


def suspects(
    firing: Firing,
    assumed: Collection[str],
    landmarks: Sequence[float],
    random: np.random.Generator,
) -> Iterator[list[Array]]:
    """Inputs for the firing, each tensor filled with one value."""
    if not firing.is_elementwise or firing.has_tables or not firing.inputs:
        return
    values: list[Array] = []
    for step in firing.steps:
        [fact] = step.actual
        if step.op not in (INPUT, CONST):
            operands = [values[operand.step] for operand in step.operands]
            try:
                values += Observer().compute(
                    standard_ops(), step.op, step.attrs, operands, [fact.type.dtype]
                )
            except primitives.KernelError:
                return
        elif fact.constant is not None and fact.constant.size:
            values.append(np.resize(fact.constant.array.flat[:1], 3 * _POSITIONS))
        elif dtypes.has_numpy(dtype := fact.type.dtype):
            styles = ("edge", "edge", "spread")
            drawn = (draw_array(dtype, [_POSITIONS], random, s, assumed, landmarks) for s in styles)
            values.append(np.concatenate(list(drawn)))
        else:
            return
    for differ in _differences(firing, values, assumed):
        for at in random.permutation(np.flatnonzero(differ))[:_SUSPECTS]:
            inputs = zip(firing.inputs, firing.input_facts)
            yield [np.resize(values[step][at : at + 1], sizes(fact)) for step, fact in inputs]


def _differences(
    firing: Firing, values: Sequence[Array], assumed: Collection[str]
) -> Iterator[Array]:
    """Where the sides differ: in kind, by much, and at all."""

    def anywhere(test: np.ufunc, steps: Sequence[int]) -> Array:
        floats = [test(values[step]) for step in steps if kind_of(values[step]) in "fc"]
        return np.asarray(np.any([np.zeros(len(values[0]), bool), *floats], 0))

    original = steps_of(firing, firing.left)
    excused = anywhere(np.isnan, original) & ("no_nan" in assumed)
    excused |= anywhere(np.isinf, original) & ("no_inf" in assumed)
    if "rounding" in assumed:
        excused |= anywhere(np.isinf, range(len(values))) & ~anywhere(np.isinf, firing.inputs)
    for left, right in zip(firing.left.results, firing.right.results):
        a, b = values[left.step], values[right.step]
        differ = ~same_elements(a, b) & ~excused
        if kind_of(a) in "fc":
            with np.errstate(all="ignore"):
                a, b = a.astype(np.complex128), b.astype(np.complex128)
                differ &= (a != b) | ("no_signed_zero" not in assumed)
                is_far = np.abs(a - b) > _FAR * np.abs(a)
            yield differ & (a == b)
            yield differ & ~(np.isfinite(a) & np.isfinite(b))
            yield differ & is_far
        if "rounding" not in assumed or kind_of(a) not in "fc":
            yield differ
