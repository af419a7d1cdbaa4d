"""Saying how far a rule that was not refuted has been checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from dsl.diagnostics import plural
from saturate.authoring.verify.cases import ALL_DTYPES
from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.in_tensorflow import TensorFlowCheck
from saturate.authoring.verify.programs import equation
from saturate.authoring.verify.proving import Attempt
from saturate.authoring.verify.realize import DTYPES
from saturate.authoring.verify.report import RuleReport, listed
from saturate.authoring.verify.trials import Trials
from saturate.interpreter.foreign import NO_KERNEL
from saturate.ops import dtypes
from saturate.ops.table import OpTable
from saturate.rewrite.rule import Alternative, Rule

_KINDS = {
    "all types": set(ALL_DTYPES),
    "all float types": {dtype for dtype in DTYPES if dtypes.is_float(dtype)},
    "all integer types": {dtype for dtype in DTYPES if dtypes.is_int(dtype)},
    "signed integers": {dtype for dtype in DTYPES if dtypes.is_signed(dtype)},
    "complex types": set(dtypes.COMPLEX),
}
_NEGLIGIBLE = 0.1
"""A few instances always fail to run, on a constant for which an op is undefined."""

Members = Mapping[str, Sequence[Firing]]
"""The firings of each direction and family member."""


class Proofs(NamedTuple):
    general: Sequence[Firing] = ()
    """Cases that hold at any shape."""
    is_whole: bool = False
    """Whether those are all the cases that the rule has."""
    sampled: Sequence[Attempt] = ()


def label(rule: Rule, alternative: Alternative) -> str:
    members = " with ".join(str(value) for value in alternative.family.values())
    is_backwards = alternative.left != rule.tree.left
    return f"{members} {'from right to left' * is_backwards}".strip() or "from left to right"


def passed(
    rule: Rule,
    members: Members,
    trials: Trials,
    proofs: Proofs,
    check: TensorFlowCheck | None,
    ops: OpTable,
) -> RuleReport:
    agreed = {*check.agreed, *check.differentiated} if check else set()
    compared = {*trials.passed, *(agreed & trials.unrunnable.keys())}
    tests = f"on {plural(len(compared), 'instance')}"
    if check:
        tests += in_tensorflow(len(agreed), len(check.differentiated))
    extents = [f"for {_dtypes(proofs.general)} at any shape"] if proofs.general else []
    extents += _sampled(members, proofs)
    gaps = _gaps(members, compared, trials)
    if proofs.is_whole and not gaps:  # what Z3 is told of an op is trusted only beside runs of it
        report = RuleReport.on(rule, "proved", f"{extents[0]}; tested {tests}")
    else:
        proved = f"; proved {', and '.join(extents)}" if extents else ""
        report = RuleReport.on(rule, "tested", tests + proved)
    equations = [equation(firing, ops, for_any_shape=True) for firing in proofs.general]
    equations += [
        equation(x.firing, ops, for_any_shape=False) for x in proofs.sampled if x.is_proved
    ]
    return replace(
        report,
        instances=len(compared),
        in_tensorflow=len(agreed),
        proofs=tuple(dict.fromkeys(equations)),
        assumptions=tuple(sorted({name for firing in compared for name in firing.assumed})),
        gaps=gaps,
    )


def in_tensorflow(count: int, with_gradients: int) -> str:
    gradients = f", {with_gradients} with gradients" if with_gradients else ""
    return f" ({count or 'none'} in TensorFlow{gradients})"


def _sampled(members: Members, proofs: Proofs) -> list[str]:
    """How far the proofs of single firings go, if there are any."""
    proved = {attempt.firing for attempt in proofs.sampled if attempt.is_proved}
    left_out = [name for name, firings in members.items() if proved.isdisjoint(firings)]
    excepted = {firing for name in left_out for firing in members[name]}
    failed = {
        x.firing.dtypes for x in proofs.sampled if not x.is_proved and x.firing not in excepted
    }
    sure = [firing for firing in proved if firing.dtypes not in failed]
    if not sure:
        return []
    shapes = {max(firing.shapes, key=len, default=()) for firing in sure}
    low, high = min(map(len, shapes)), max(map(len, shapes))
    ranks = f"rank {low}" if low == high else f"ranks {low} to {high}"
    extent = f"for {_dtypes(sure)} at {plural(len(shapes), 'shape')} of {ranks}"
    extent += ", with the constants drawn" * all(firing.data_constants for firing in sure)
    return [extent + f", except {listed(left_out)}" * bool(left_out)]


def _gaps(members: Members, compared: set[Firing], trials: Trials) -> dict[str, str]:
    ran_elsewhere = {firing.ops for firing in compared if firing in trials.unrunnable}
    unrunnable = {x: why for x, why in trials.unrunnable.items() if x.ops not in ran_elsewhere}
    gaps = {}
    for name, firings in members.items():
        if compared.isdisjoint(firings):
            reasons = [unrunnable.pop(firing, "") for firing in firings]
            default = "no input could be judged" if firings else "no instance was found"
            gaps[name] = next(filter(None, reasons), default)
    unrunnable = {x: why for x, why in unrunnable.items() if not why.endswith(NO_KERNEL)}
    if len(unrunnable) > _NEGLIGIBLE * len(compared):
        [(reason, _)] = Counter(unrunnable.values()).most_common(1)
        gaps[plural(len(unrunnable), "more instance")] = reason
    return gaps


def _dtypes(firings: Iterable[Firing]) -> str:
    combinations = {firing.dtypes for firing in firings}
    single = {each[0] for each in combinations if len(each) == 1}
    parts = []
    for name, members in _KINDS.items():
        if members <= single:
            parts.append(name)
            single -= members
    parts += sorted(single, key=lambda dtype: (dtype[0], len(dtype), dtype))
    if mixed := sum(len(each) > 1 for each in combinations):
        parts.append(f"{plural(mixed, 'combination')} of types")
    return ", ".join(parts) or "constants"
