"""The weakest guards and assumptions under which `verify` lets an equation pass."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from saturate import tensorflow_process
from saturate.authoring.discover.terms import CONSTANT, VARIABLE, Equation
from saturate.authoring.discover.writing import Draft, subject
from saturate.authoring.testing import tests_in
from saturate.authoring.verify.report import RuleReport
from saturate.authoring.verify.terms import TermVerifier
from saturate.authoring.verify.trials import Failure
from saturate.interpreter.literals import literal
from saturate.ops import dtypes
from saturate.rewrite.library import load_rules
from saturate.rewrite.loader import RuleError
from saturate.rewrite.rule import ASSUMPTIONS


class _Mending(TermVerifier):
    """Nobody reads its counterexamples."""

    def _simplest(self, failure: Failure) -> Failure:
        return failure


class _Judging(_Mending):
    def _mending(self, failure: Failure) -> tuple[str, ...]:
        return ()


class Settler:
    def __init__(self, folder: Path, seed: int, effort: int = 1) -> None:
        self._file, self._seed, self._effort = folder / "draft.rules", seed, effort

    def settled(self, name: str, equation: Equation) -> Draft | None:
        """None if it fails even under all that holds of its example."""
        draft = Draft(name, equation, assumes=("rounding",) * equation.is_rounded)
        if not (equation.is_exact and self._passes(draft)):
            draft = draft._replace(guards=tuple(_guards(equation)))
            if not (mended := self._mended(draft)):
                return None
            draft = self._weakened(mended)
            # What was fitted to one search must also pass one that it has not seen.
            second = Settler(self._file.parent, self._seed + 2**16, effort=2)
            if not (mended := second._mended(draft) if draft.assumes else draft):
                return None
            draft = mended
        return self._with_gradients(draft)

    def _mended(self, draft: Draft) -> Draft | None:
        report = self._report(draft, _Mending)
        if report and report.refutation and report.refutation.mended_by:
            return draft._replace(assumes=(*draft.assumes, *report.refutation.mended_by))
        return draft if _is_passed(report) else None

    def _weakened(self, draft: Draft) -> Draft:
        if (draft.assumes or not draft.equation.is_exact) and self._passes(
            bare := draft._replace(guards=())
        ):
            return bare
        for guard in draft.guards:
            rest = tuple(each for each in draft.guards if each != guard)
            is_implied = (
                guard.startswith(("is_float", "is_int")) and rest and rest[0].startswith("dtype")
            )
            if is_implied or (rest and self._passes(draft._replace(guards=rest))):
                draft = draft._replace(guards=rest)
        return draft

    def _with_gradients(self, draft: Draft) -> Draft | None:
        """Only TensorFlow can say whether a rule on floats keeps them."""
        is_for_floats = not any(guard.startswith(("is_int", "dtype")) for guard in draft.guards)
        kinds = {leaf.dtype for leaf in draft.equation.left.leaves(VARIABLE)}
        may_be_float = any(map(dtypes.is_float, kinds)) or (is_for_floats and kinds - {dtypes.BOOL})
        if not may_be_float or dtypes.is_bool(draft.equation.left.dtype):
            return draft
        without = draft._replace(assumes=(*draft.assumes, "no_gradients"))
        if not tensorflow_process.is_installed():
            return without
        if _is_passed(report := self._report(draft, _Judging, tensorflow=True)):
            return draft
        return without if report and "gradient" in report.detail else None

    def _passes(self, draft: Draft) -> bool:
        return _is_passed(self._report(draft, _Judging))

    def _report(
        self, draft: Draft, kind: type[TermVerifier], tensorflow: bool = False
    ) -> RuleReport | None:
        """None if it is no valid rule, or fails its own test."""
        self._file.write_text(draft.text, encoding="utf-8")
        try:
            rules = load_rules([self._file], assume=ASSUMPTIONS)
        except RuleError:
            return None
        rule = rules.rules[draft.name]
        if any(test.run() for test in tests_in(rule)):
            return None
        return kind(rules, rule, self._seed, self._effort, tensorflow).verify()


def _is_passed(report: RuleReport | None) -> bool:
    return report is not None and report.status in ("proved", "tested")


def _guards(equation: Equation) -> Iterator[str]:
    """What holds of its example, in the order in which they are tried without."""
    left, _, example, *_ = equation
    name = subject(left)
    dtype = next((leaf.dtype for leaf in left.leaves() if leaf.name == name), left.dtype)
    if not dtypes.is_bool(dtype):
        yield f"dtype({name}) == {dtype}"
        yield f"{'is_float' if dtypes.is_float(dtype) else 'is_int'}({name})"
    leaves = left.leaves(VARIABLE, CONSTANT) if equation.saving else []
    for leaf in leaves:
        if leaf.op == CONSTANT and not dtypes.is_float(leaf.dtype):
            yield f"{leaf.name} == {literal(example[leaf.name])}"
        elif not example[leaf.name].ndim:
            yield f"is_scalar({leaf.name})"
    for leaf in (
        leaves
        if any(leaf.op == CONSTANT and not dtypes.is_float(leaf.dtype) for leaf in leaves)
        else ()
    ):
        if leaf.op == VARIABLE and example[leaf.name].ndim:
            yield f"rank({leaf.name}) == {example[leaf.name].ndim}"
    for a, b in combinations(left.leaves(VARIABLE) if equation.saving else [], 2):
        if example[a.name].ndim and example[a.name].shape == example[b.name].shape:
            yield f"same_shape({a.name}, {b.name})"
