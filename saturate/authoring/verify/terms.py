"""Verifying a rule over terms: find where it fires, run both sides, and prove what Z3 can."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from dsl import tree
from saturate.authoring.verify import proving
from saturate.authoring.verify.explore import Explorer
from saturate.authoring.verify.firing import Firing, Miss
from saturate.authoring.verify.instance import weight
from saturate.authoring.verify.programs import input_names, to_text
from saturate.authoring.verify.realize import DTYPES
from saturate.authoring.verify.report import Refutation, RuleReport
from saturate.authoring.verify.trials import Failure, Trials
from saturate.interpreter.literals import literal
from saturate.rewrite.library import RuleSet
from saturate.rewrite.rule import FAST_MATH, Alternative, Rule

# At an effort of 1.
_RUNS_PER_FIRING = 2
_MIN_RUNS = 150
_HYPOTHESIS_EXAMPLES = 15
_HOPELESS = 24
"""Firings that cannot be run, with none that can, after which the search ends."""
_SHRINKING_ATTEMPTS = 150


class TermVerifier:
    def __init__(self, rules: RuleSet, rule: Rule, seed: int, effort: int) -> None:
        self.ops, self.rule, self.seed, self.effort = rules.ops, rule, seed, effort
        self.explorer = Explorer(rules, rule, seed, effort)
        self.trials = Trials(seed)
        self.firings: list[Firing] = []
        self.attempts: list[proving.Attempt] = []
        self.blank = RuleReport(rule.name, rule.path, rule.line, "unchecked", "")

    def verify(self) -> RuleReport:
        failures: list[Failure] = []
        conflicts: list[Miss] = []
        for found in self.explorer.explore():
            if isinstance(found, Miss):
                conflicts += [found] * _can_run(found.firing)
                continue
            self.firings.append(found)
            if failure := self.trials.try_edges(found, _RUNS_PER_FIRING):
                failures.append(failure)
            if len(self.trials.unrunnable) == len(self.firings) >= _HOPELESS:
                break
        if conflicts and not failures:
            return self._conflict(min(conflicts, key=lambda miss: weight(miss.instance)))
        if failures := failures or list(filter(None, [self._look_closer(self.trials)])):
            return self._refuted(self._simplest(failures), can_mend=not conflicts)
        return self._passed() if self.trials.passed else self._unchecked()

    def _look_closer(self, trials: Trials) -> Failure | None:
        """More inputs where there were few firings; then Hypothesis's; then the solver's."""
        passed = [firing for firing in trials.passed if firing.elements]
        for firing in passed:
            if failure := trials.try_edges(firing, _MIN_RUNS * self.effort // len(passed)):
                return failure
        if failure := trials.try_hypothesis(_HYPOTHESIS_EXAMPLES * self.effort):
            return failure
        self.attempts = []
        for attempt in proving.attempts(list(trials.passed), trials.granted, self.effort):
            self.attempts.append(attempt)
            if attempt.suspects and (failure := trials.judge(attempt.firing, attempt.suspects)):
                return failure
        return None

    def _simplest(self, failures: Sequence[Failure]) -> Failure:
        def size(firing: Firing) -> tuple[object, ...]:
            rarity = sum(DTYPES.index(dtype) for dtype in firing.dtypes if dtype in DTYPES)
            return not firing.elements, bool(firing.data_constants), rarity, weight(firing.instance)

        best = min(failures, key=lambda failure: size(failure.firing))
        for _ in range(_SHRINKING_ATTEMPTS):
            for found in self.explorer.near(best.firing.instance):
                if isinstance(found, Firing) and size(found) < size(best.firing):
                    best = self.trials.try_edges(found, 10 * _RUNS_PER_FIRING) or best
        return self.trials.shrunk(best)

    def _mending(self, failure: Failure) -> tuple[str, ...]:
        """The fewest further assumptions under which the same search finds nothing."""
        missing = [name for name in FAST_MATH if name not in failure.firing.assumed]
        for count in range(1, len(missing) + 1):
            for granted in combinations(missing, count):
                trials = Trials(self.seed, granted)
                found = (
                    trials.judge(failure.firing, failure.finding.case.inputs)
                    or trials.try_edges(failure.firing, 20 * _RUNS_PER_FIRING)
                    or any(trials.try_edges(firing, _RUNS_PER_FIRING) for firing in self.firings)
                    or self._look_closer(trials)
                )
                if not found and trials.passed:
                    return granted
        return ()

    def _inputs(self, firing: Firing) -> list[str]:
        return [f"{name}: {firing.steps[at].known[0].type}" for at, name in input_names(firing).items()]

    def _refuted(self, failure: Failure, can_mend: bool) -> RuleReport:
        firing, finding = failure
        values = zip(self._inputs(firing), finding.case.inputs)
        refutation = Refutation(
            to_text(firing, firing.left, self.ops),
            to_text(firing, firing.right, self.ops),
            tuple(f"{name} = {literal(value)}" for name, value in values),
            finding.difference.message,
            self._mending(failure) if can_mend else (),
        )
        return replace(self.blank, status="refuted", detail=refutation.difference, refutation=refutation)

    def _conflict(self, miss: Miss) -> RuleReport:
        firing, reason = miss.firing, miss.rejection.reason
        before = to_text(firing, firing.left, self.ops)
        refutation = Refutation(before, "a value of another type", tuple(self._inputs(firing)), reason)
        return replace(self.blank, status="refuted", detail=reason, refutation=refutation)

    def _unchecked(self) -> RuleReport:
        if self.trials.obstacles:
            reason = self.trials.obstacles.most_common(1)[0][0]
        elif self.explorer.nearest:
            rejection = self.explorer.nearest[0].rejection
            reason = f"no instance satisfies the guards (line {rejection.line}: {rejection.reason})"
        else:
            reason = "no well-typed instance of the pattern was found; a test would show one"
        return replace(self.blank, detail=reason)

    def _passed(self) -> RuleReport:
        passed = list(self.trials.passed)
        proved = [attempt for attempt in self.attempts if attempt.is_proved]
        failed = {a.firing.dtypes for a in self.attempts if not a.is_proved}
        sure = [attempt for attempt in proved if attempt.firing.dtypes not in failed]
        gaps = self._gaps()
        is_proved = bool(sure) and not failed and not gaps and not self._has_open_data(proved)
        tested = f"{_count(len(passed), 'instance')}"
        extent = f"for {_dtypes(a.firing for a in sure)} {_shapes(sure)}" if sure else ""
        if is_proved:
            detail = f"{extent}; tested on {tested}"
        else:
            drawn = ", with the constants drawn" * self._has_open_data(sure)
            detail = f"on {tested}" + (f"; proved {extent}{drawn}" if sure else "")
        return replace(
            self.blank,
            status="proved" if is_proved else "tested",
            detail=detail,
            instances=len(passed),
            proofs=tuple(dict.fromkeys(map(self._equation, proved))),
            assumptions=tuple(sorted({name for firing in passed for name in firing.assumed})),
            gaps=gaps,
        )

    def _has_open_data(self, attempts: Sequence[proving.Attempt]) -> bool:
        """Whether the rule takes any constant where a proof had a particular one."""
        nodes = (node for each in self.rule.alternatives for node in tree.walk(each.left))
        family = self.rule.alternatives[0].family
        is_open = any(
            isinstance(name, tree.Name) and name.id not in (*family, "inf", "nan")
            for node in nodes
            if isinstance(node, tree.Prefixed)
            for name in tree.walk(node.value)
        )
        return is_open and any(attempt.firing.data_constants for attempt in attempts)

    def _equation(self, attempt: proving.Attempt) -> str:
        firing = attempt.firing
        inputs = ", ".join(
            f"{name}: {(step.known if attempt.for_any_shape else step.actual)[0]}"
            for at, name in input_names(firing).items()
            for step in [firing.steps[at]]
        )
        left, right = (to_text(firing, side, self.ops) for side in (firing.left, firing.right))
        return f"({inputs}): {left} => {right}"

    def _gaps(self) -> dict[str, str]:
        gaps = {}
        for index, alternative in enumerate(self.rule.alternatives):
            firings = self.explorer.fired.get(index, [])
            if not any(firing in self.trials.passed for firing in firings):
                reasons = (self.trials.unrunnable.get(firing) for firing in firings)
                gaps[self._label(alternative)] = next(filter(None, reasons), "no instance")
        return gaps

    def _label(self, alternative: Alternative) -> str:
        members = [str(value) for value in alternative.family.values()]
        is_backwards = alternative.left != self.rule.tree.left
        return " with ".join(members) + " from right to left" * is_backwards or "from left to right"


def _can_run(firing: Firing) -> bool:
    """A conflict of types is no fault in a program that fails anyway."""
    trials = Trials(seed=0)
    trials.try_edges(firing, 1)
    return bool(trials.passed or trials.unrunnable)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _dtypes(firings: Iterable[Firing]) -> str:
    """Where a firing has several dtypes, as a cast does, they are shown together."""
    kinds = dict.fromkeys(firing.dtypes for firing in firings)
    ordered = sorted(kinds, key=lambda kind: (len(kind), [DTYPES.index(dtype) for dtype in kind]))
    shown = ["/".join(kind) or "constants" for kind in ordered]
    return ", ".join(shown[:12]) + (f" and {len(shown) - 12} more" if len(shown) > 12 else "")


def _shapes(attempts: Sequence[proving.Attempt]) -> str:
    if all(attempt.for_any_shape for attempt in attempts):
        return "at any shape"
    shapes = {max(attempt.firing.shapes, key=len, default=()) for attempt in attempts}
    low, high = min(map(len, shapes)), max(map(len, shapes))
    ranks = f"rank {low}" if low == high else f"ranks {low} to {high}"
    return f"at {_count(len(shapes), 'shape')} of {ranks}"
