"""Saying how far a rule that was not refuted has been checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dsl import tree
from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.programs import equation
from saturate.authoring.verify.proving import Attempt
from saturate.authoring.verify.realize import DTYPES
from saturate.authoring.verify.report import RuleReport, counted, listed
from saturate.authoring.verify.trials import Trials
from saturate.ops import dtypes
from saturate.ops.table import OpTable
from saturate.rewrite.rule import Alternative, Rule

_KINDS = {
    "all float types": {dtype for dtype in DTYPES if dtypes.is_float(dtype)},
    "all integer types": {dtype for dtype in DTYPES if dtypes.is_int(dtype)},
    "signed integers": {dtype for dtype in DTYPES if dtypes.is_signed(dtype)},
}
_NEGLIGIBLE = 0.1
"""A few instances always fail to run, on a constant for which an op is undefined."""

Members = Mapping[str, Sequence[Firing]]
"""The firings of each direction and family member."""


def label(rule: Rule, alternative: Alternative) -> str:
    members = " with ".join(str(value) for value in alternative.family.values())
    is_backwards = alternative.left != rule.tree.left
    return f"{members} {'from right to left' * is_backwards}".strip() or "from left to right"


def passed(
    rule: Rule, members: Members, trials: Trials, attempts: Sequence[Attempt], ops: OpTable
) -> RuleReport:
    gaps = _gaps(members, trials)
    proofs = [attempt for attempt in attempts if attempt.is_proved]
    proved_firings = {attempt.firing for attempt in proofs}
    left_out = [name for name, firings in members.items() if proved_firings.isdisjoint(firings)]
    excepted = {firing for name in left_out for firing in members[name]}
    failed = {a.firing.dtypes for a in attempts if not a.is_proved and a.firing not in excepted}
    sure = [attempt for attempt in proofs if attempt.firing.dtypes not in failed]
    is_by_example = _takes_any_constant(rule) and all(f.data_constants for f in trials.passed)
    is_proved = bool(sure) and not (failed or gaps or left_out or is_by_example)

    tests = f"on {counted(len(trials.passed), 'instance')}"
    if not sure:
        detail = tests
    elif is_proved:
        detail = f"{_extent(sure)}; tested {tests}"
    else:
        detail = f"{tests}; proved {_extent(sure)}" + ", with the constants drawn" * is_by_example
        detail += f", except {listed(left_out)}" if left_out else ""
    return replace(
        RuleReport.on(rule, "proved" if is_proved else "tested", detail),
        instances=len(trials.passed),
        proofs=tuple(dict.fromkeys(equation(a.firing, ops, a.for_any_shape) for a in proofs)),
        assumptions=tuple(sorted({name for firing in trials.passed for name in firing.assumed})),
        gaps=gaps,
    )


def _gaps(members: Members, trials: Trials) -> dict[str, str]:
    gaps, unrunnable = {}, dict(trials.unrunnable)
    for name, firings in members.items():
        if not any(firing in trials.passed for firing in firings):
            reasons = [unrunnable.pop(firing, "") for firing in firings]
            default = "no input could be judged" if firings else "no instance was found"
            gaps[name] = next(filter(None, reasons), default)
    if len(unrunnable) > _NEGLIGIBLE * len(trials.passed):
        [(reason, _)] = Counter(unrunnable.values()).most_common(1)
        gaps[counted(len(unrunnable), "more instance")] = reason
    return gaps


def _takes_any_constant(rule: Rule) -> bool:
    """Whether a pattern names a constant's value, which a proof then has a particular one for."""
    return any(
        isinstance(name, tree.Name) and name.id not in (*alternative.family, "inf", "nan")
        for alternative in rule.alternatives
        for node in tree.walk(alternative.left)
        if isinstance(node, tree.Prefixed)
        for name in tree.walk(node.value)
    )


def _extent(proofs: Sequence[Attempt]) -> str:
    return f"for {_dtypes(proof.firing for proof in proofs)} {_shapes(proofs)}"


def _dtypes(firings: Iterable[Firing]) -> str:
    combinations = {firing.dtypes for firing in firings}
    single = {each[0] for each in combinations if len(each) == 1}
    parts = []
    for name, members in _KINDS.items():
        if members <= single:
            parts.append(name)
            single -= members
    parts += sorted(single, key=lambda dtype: (dtype[0], dtypes.bit_width(dtype)))
    if mixed := sum(len(each) > 1 for each in combinations):
        parts.append(f"{counted(mixed, 'combination')} of types")
    return ", ".join(parts) or "constants"


def _shapes(proofs: Sequence[Attempt]) -> str:
    if all(proof.for_any_shape for proof in proofs):
        return "at any shape"
    shapes = {max(proof.firing.shapes, key=len, default=()) for proof in proofs}
    low, high = min(map(len, shapes)), max(map(len, shapes))
    ranks = f"rank {low}" if low == high else f"ranks {low} to {high}"
    return f"at {counted(len(shapes), 'shape')} of {ranks}"
