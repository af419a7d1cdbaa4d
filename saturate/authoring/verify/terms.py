"""Verifying a rule over terms: find where it fires, run both sides, and prove what Z3 can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, combinations, cycle, islice

from saturate.authoring.verify import extent, in_xla
from saturate.authoring.verify.cases import cases
from saturate.authoring.verify.explore import Explorer
from saturate.authoring.verify.firing import Firing, Miss
from saturate.authoring.verify.gradients import unstopped_input
from saturate.authoring.verify.in_tensorflow import TensorFlowCheck, has_kernels
from saturate.authoring.verify.instance import weight
from saturate.authoring.verify.programs import declared_inputs, input_names, to_text
from saturate.authoring.verify.proving import Attempt, Prover
from saturate.authoring.verify.realize import DTYPES
from saturate.authoring.verify.report import Refutation, RuleReport
from saturate.authoring.verify.search import search
from saturate.authoring.verify.trials import Failure, Trials
from saturate.interpreter.literals import LARGE, literal
from saturate.ops.primitives import Array, has_kernel
from saturate.ops.table import BUILTIN
from saturate.rewrite.library import RuleSet
from saturate.rewrite.rule import FAST_MATH, Rule

# At an effort of 1.
_SPECIAL_RUNS = 70
_SHRINKING_ATTEMPTS = 150
_HOPELESS = 24
"""Firings that cannot be run, with none that can, after which the search ends."""
_ENOUGH_CONFLICTS = 24
_ALIKE = 4
_NO_OPS = "it matches no ops: its family is empty, or it is built in"


def needs_tensorflow(rule: Rule) -> bool:
    """Whether it is a definition that the interpreter would only compare with itself."""
    op = rule.summary.defines
    return bool(BUILTIN.lookup(op)) and not has_kernel(op)


class TermVerifier:
    def __init__(
        self, rules: RuleSet, rule: Rule, seed: int, effort: int, tensorflow: bool = False
    ) -> None:
        self.ops, self.rule, self.seed, self.effort = rules.ops, rule, seed, effort
        self._cases = cases(rule, self.ops) or []
        self._prover = cache(lambda granted: Prover(granted, effort, rules.ops))
        self._general = cache(lambda granted: self._prover(granted).of_cases(self._cases))
        self.explorer = Explorer(rules, rule, seed, effort)
        self.trials = Trials(seed, ops=self.ops)
        self.tensorflow = TensorFlowCheck(self.trials, effort) if tensorflow else None
        self.firings: list[Firing] = []
        self.conflicts: list[Miss] = []
        self.proofs = extent.Proofs()
        self._unseen = self._explore()

    def verify(self) -> RuleReport:
        if not self.rule.alternatives:
            return RuleReport.on(self.rule, "unchecked", _NO_OPS)
        if needs_tensorflow(self.rule):
            return self._of_definition()
        failure = self._look(self.trials)
        if self.conflicts and not failure:
            return self._conflict(min(self.conflicts, key=lambda miss: _size(miss.firing)))
        if not failure and any(map(in_xla.is_lowering, self.firings)):
            return self._in_xla()
        if not failure and (reason := self._custom_op_obstacle()):
            return RuleReport.on(self.rule, "unchecked", reason)
        if failure := failure or self._look_closer(self.trials):
            return self._refuted(self._simplest(failure))
        if exposing := [each for each in self.firings if unstopped_input(each) is not None]:
            return self._lost_marker(min(exposing, key=_size))
        if self.tensorflow and (found := self.tensorflow.ask(self.explorer.firings)):
            return self._refutation(found.firing, found.difference, found.inputs).of(self.rule)
        if not (self.trials.passed or (self.tensorflow and self.tensorflow.agreed)):
            return RuleReport.on(self.rule, "unchecked", self._obstacle())
        members = {
            extent.label(self.rule, alternative): self.explorer.fired.get(index, [])
            for index, alternative in enumerate(self.rule.alternatives)
        }
        return extent.passed(
            self.rule, members, self.trials, self.proofs, self.tensorflow, self.ops
        )

    def _of_definition(self) -> RuleReport:
        if not self.tensorflow:
            return RuleReport.on(self.rule, "unchecked", "only TensorFlow can check its own op")
        firings = list(self._unseen)
        if self.conflicts:
            return self._conflict(min(self.conflicts, key=lambda miss: _size(miss.firing)))
        found = self.tensorflow.ask(firings)
        if not (found or self.tensorflow.agreed):
            found = self.tensorflow.ask_onednn(firings)
        if found:
            return self._refutation(found.firing, found.difference, found.inputs).of(self.rule)
        if not (count := len(self.tensorflow.agreed)):
            return RuleReport.on(self.rule, "unchecked", "TensorFlow could run no instance")
        report = RuleReport.on(self.rule, "tested", f"on {count} instances in TensorFlow")
        return replace(report, instances=count, in_tensorflow=count)

    def _in_xla(self) -> RuleReport:
        if not in_xla.is_installed():
            return RuleReport.on(self.rule, "unchecked", "StableHLO ops need jax and jaxlib to run")
        xla = in_xla.XlaCheck(self.ops, self.seed, self.effort)
        if found := xla.ask(self.firings):
            return self._refutation(found.firing, found.difference, found.inputs).of(self.rule)
        if not xla.agreed:
            return RuleReport.on(self.rule, "unchecked", self._obstacle())
        detail = f"on {len(xla.agreed)} instances, under XLA"
        return replace(RuleReport.on(self.rule, "tested", detail), instances=len(xla.agreed))

    def _explore(self) -> Iterator[Firing]:
        hopeless = _HOPELESS + 3 * len(self.rule.alternatives)
        briefly = needs_tensorflow(self.rule) or 0 < len(self._general(frozenset())) == len(
            self._cases
        )
        for found in search(self.explorer, briefly):
            is_hopeless = len(self.trials.unrunnable) == len(self.firings) == hopeless
            if is_hopeless and not self._may_run_elsewhere():
                return
            if isinstance(found, Firing):
                if found.is_large and in_xla.is_lowering(found):  # XLA is given small ones only
                    continue
                earlier = self.firings[-_ALIKE:]
                if not any(_implies(firing, found) for firing in earlier):
                    self.firings.append(found)
                    yield found
            elif len(self.conflicts) < _ENOUGH_CONFLICTS and _can_run(found.firing):
                self.conflicts.append(found)

    def _may_run_elsewhere(self) -> bool:
        if any(map(in_xla.is_lowering, self.firings)):
            return in_xla.is_installed()
        return self.tensorflow is not None and any(map(has_kernels, self.firings))

    def _look(self, trials: Trials) -> Failure | None:
        """An input for each firing. The exploration goes only as far as it has to."""
        firings = chain(list(self.firings), self._unseen)
        return next(filter(None, map(trials.try_once, firings)), None)

    def _look_closer(self, trials: Trials) -> Failure | None:
        """More special values, first for the small firings found first; then the solver's."""
        passed = [firing for firing in trials.passed if firing.elements and not firing.is_large]
        for firing in islice(cycle(passed), _SPECIAL_RUNS * self.effort):
            if failure := trials.try_edges(firing, 1):
                return failure
        return trials.try_combinations() or self._prove(trials)

    def _prove(self, trials: Trials) -> Failure | None:
        """All cases if possible. In dtypes where that fails, some of the firings."""
        general = self._general(trials.granted)
        for case, _, inputs in self._prover(trials.granted).suspicious:
            for found in self.explorer.matcher.fire(case.instance):  # its guards may not hold
                if isinstance(found, Firing) and (failure := trials.judge(found, inputs or ())):
                    return failure
        settled = {firing.dtypes for firing in general}
        is_whole = 0 < len(general) == len(self._cases)
        rest = [x for x in trials.passed if not is_whole and x.dtypes not in settled]
        sampled: list[Attempt] = []
        for attempt in Prover(trials.granted, self.effort, self.ops).of_firings(rest):
            sampled.append(attempt)
            if attempt.suspects and (failure := trials.judge(attempt.firing, attempt.suspects)):
                return failure
        self.proofs = extent.Proofs(general, is_whole, sampled)
        return None

    def _simplest(self, failure: Failure) -> Failure:
        best = self.trials.shrunk(failure)
        for _ in range(_SHRINKING_ATTEMPTS // (4 if best.firing.is_large else 1)):
            for found in self.explorer.simpler(best.firing):
                if isinstance(found, Firing) and _size(found) < _size(best.firing):
                    best = self.trials.try_like(found, best) or self.trials.try_hard(found) or best
        return self.trials.shrunk(best)

    def _mending(self, failure: Failure) -> tuple[str, ...]:
        """The fewest further assumptions under which the same search finds nothing."""
        missing = [name for name in FAST_MATH if name not in failure.firing.assumed]
        for count in range(1, len(missing) + 1):
            for granted in combinations(missing, count):
                trials = Trials(self.seed, granted, self.ops)
                found = (
                    trials.judge(failure.firing, failure.finding.case.inputs)
                    or trials.try_hard(failure.firing)
                    or self._look(trials)
                    or self.conflicts
                    or self._look_closer(trials)
                )
                if not found and trials.passed:
                    return granted
        return ()

    def _refutation(
        self, firing: Firing, difference: str, inputs: Sequence[Array] = ()
    ) -> Refutation:
        """Without `inputs`, only their types are shown."""
        before, after = (to_text(firing, side, self.ops) for side in (firing.left, firing.right))
        declared = declared_inputs(firing)
        shown = tuple(f"{name} = {literal(x, LARGE)}" for name, x in zip(declared, inputs))
        return Refutation(before, after, shown or declared, difference)

    def _refuted(self, failure: Failure) -> RuleReport:
        firing, finding = failure
        refutation = self._refutation(firing, finding.difference.message, finding.case.inputs)
        return replace(refutation, mended_by=self._mending(failure)).of(self.rule)

    def _conflict(self, miss: Miss) -> RuleReport:
        refutation = self._refutation(miss.firing, miss.rejection.reason)
        return replace(refutation, after="a value of another type").of(self.rule)

    def _lost_marker(self, firing: Firing) -> RuleReport:
        name = input_names(firing)[unstopped_input(firing) or 0]
        difference = f"the gradient reaches {name} in B, and is stopped in A"
        refutation = self._refutation(firing, difference)
        return replace(refutation, mended_by=("no_gradients",)).of(self.rule)

    def _custom_op_obstacle(self) -> str | None:
        """If the rule is about custom ops, the few instances that make none show little."""
        unrun = self.trials.unrunnable
        undefined = self.ops.custom.keys() - self.ops.definitions.keys()
        custom = {x: why for x, why in unrun.items() if not undefined.isdisjoint(x.ops)}
        members = self.explorer.fired.values()
        is_everywhere = all(not custom.keys().isdisjoint(firings) for firings in members)
        return next(iter(custom.values()), None) if is_everywhere else None

    def _obstacle(self) -> str:
        if self.trials.obstacles:
            return self.trials.obstacles.most_common(1)[0][0]
        if self.explorer.nearest:
            rejection = self.explorer.nearest[0].rejection
            return f"no instance satisfies the guards (line {rejection.line}: {rejection.reason})"
        return "no well-typed instance of the pattern was found; a test would show one"


def _implies(earlier: Firing, firing: Firing) -> bool:
    """In another setting, a rule often makes the same of an instance."""
    is_same = earlier.instance is firing.instance and earlier.steps == firing.steps
    has_same_sides = (earlier.left, earlier.right) == (firing.left, firing.right)
    return is_same and has_same_sides and earlier.assumed <= firing.assumed


def _size(firing: Firing) -> tuple[object, ...]:
    """Less for a firing that makes a better counterexample."""
    rarity = sum(DTYPES.index(dtype) for dtype in firing.dtypes if dtype in DTYPES)
    flaws = not firing.elements, firing.is_large, bool(firing.data_constants)
    return *flaws, rarity, weight(firing.instance)


def _can_run(firing: Firing) -> bool:
    """A conflict of types is no fault in a program that fails anyway."""
    trials = Trials(seed=0)
    trials.try_edges(firing, 1)
    return bool(trials.passed or trials.unrunnable)
