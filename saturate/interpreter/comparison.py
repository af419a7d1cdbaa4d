"""Whether two outcomes are the same."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from saturate.interpreter.literals import literal
from saturate.interpreter.outcome import Outcome
from saturate.interpreter.values import TensorList, Variable, unboxed
from saturate.ops.primitives import Array
from saturate.ops.primitives.operands import kind_of, widened


class Difference(NamedTuple):
    subject: str
    """`result 0`, `variable v`, `output` or `failure`."""
    message: str


def observables(outcome: Outcome) -> dict[str, Array]:
    """All that can be seen of a run, as named arrays of real numbers or strings.

    Any failure is as good as another, except that an assertion vouches for the state it leaves.
    """
    seen = {"failure": np.asarray(outcome.error is not None)}
    if outcome.error is None or outcome.error.kind == "assertion":
        for index, result in enumerate(outcome.results):
            seen.update(_leaves(f"result {index}", result))
        for name, contents in outcome.variables.items():
            seen.update(_leaves(f"variable {name}", contents))
        seen["output"] = np.array("\n".join((*outcome.effects, "")), object)
    return seen


def _leaves(name: str, x: Array) -> Iterator[tuple[str, Array]]:
    held = unboxed(x)
    if isinstance(held, TensorList):
        yield f"{name} (length)", np.asarray(len(held.items))
        for index, item in enumerate(held.items):
            if item is not None:
                yield from _leaves(f"{name} (element {index})", item)
    elif isinstance(held, Variable):
        yield name, np.array(str(held), object)
    else:
        yield name, np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x


def same_elements(a: Array, b: Array, tolerance: float = 0.0) -> Array:
    """Every NaN equals every NaN, and +0 differs from -0 unless there is a tolerance."""
    if kind_of(a) == "c":
        parts = same_elements(a.real, b.real, tolerance), same_elements(a.imag, b.imag, tolerance)
        return np.asarray(parts[0] & parts[1])
    if kind_of(a) != "f":
        return np.asarray(a == b)
    a, b = widened(a), widened(b)
    with np.errstate(all="ignore"):
        same = (np.isnan(a) & np.isnan(b)) | ((a == b) & (np.signbit(a) == np.signbit(b)))
        if tolerance:
            same |= np.abs(a - b) <= tolerance * np.abs(a[np.isfinite(a)]).max(initial=0)
    return np.asarray(same)


def compared_subjects(a: dict[str, Array], b: dict[str, Array]) -> list[str]:
    if a["failure"] != b["failure"] or 1 in (len(a), len(b)):
        return ["failure"]
    return list(a | b)


def first_difference(a: Outcome, b: Outcome, tolerance: float = 0.0) -> Difference | None:
    """Floats must have the same bits, or be within `tolerance` of their tensor's largest."""
    left, right = observables(a), observables(b)
    for subject in compared_subjects(left, right):
        x, y = left.get(subject), right.get(subject)
        if x is None or y is None or (x.dtype, x.shape) != (y.dtype, y.shape):
            return describe(subject, a, b)
        if not (same := same_elements(x, y, tolerance)).all():
            return describe(subject, a, b, ~same)
    return None


def largest_distance(a: Outcome, b: Outcome) -> float | None:
    """Between finite floats at one place. None if there are no such."""
    left, right, distances = observables(a), observables(b), []
    for subject in left.keys() & right.keys():
        x, y = left[subject], right[subject]
        is_same = subject.removeprefix("variable ") in a.unchanged & b.unchanged
        if kind_of(x) == kind_of(y) == "f" and x.shape == y.shape and not is_same:
            with np.errstate(all="ignore"):
                apart = np.abs(x.astype(np.float64) - y.astype(np.float64))
            distances += [apart[finite].max()] if (finite := np.isfinite(apart)).any() else []
    return float(max(distances)) if distances else None


def describe(subject: str, a: Outcome, b: Outcome, where: Array | None = None) -> Difference:
    """The difference in `subject`: at the first element that `where` marks, or in its form."""
    if subject == "failure":
        side, error = ("A", a.error) if a.error else ("B", b.error)
        return Difference(subject, f"only {side} fails: {error and error.message}")
    if subject == "output":
        return Difference(subject, f"A prints {list(a.effects)} and B prints {list(b.effects)}")
    x, y = observables(a).get(subject), observables(b).get(subject)
    if x is None or y is None:
        return Difference(subject, f"only {'B' if x is None else 'A'} gives {subject} a value")
    if where is None:
        forms = [f"{_dtype_name(each)} of shape {list(each.shape)}" for each in (x, y)]
        return Difference(subject, f"{subject} is {forms[0]} in A and {forms[1]} in B")
    at = np.argwhere(where)[0].tolist()
    values = [literal(each[(*at, ...)]) for each in (x, y)]
    element = f"{subject} at {at}" if at else subject
    return Difference(subject, f"{element} is {values[0]} in A and {values[1]} in B")


def _dtype_name(array: Array) -> str:
    return "string" if array.dtype == object else str(array.dtype)
