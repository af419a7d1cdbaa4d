"""Whether one input tells two programs apart, beyond doubt."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from saturate.equiv.tolerance import (
    BrokenPromise,
    Inconclusive,
    Variant,
    Watchdog,
    separated,
)
from saturate.interpreter import CannotRun, Difference, Outcome, first_difference, run
from saturate.interpreter.comparison import (
    compared_subjects,
    describe,
    largest_distance,
    observables,
)
from saturate.interpreter.entry import Loading
from saturate.interpreter.literals import LARGE
from saturate.interpreter.observer import Observer, breaks_assumptions
from saturate.interpreter.pairs import Contents, Pair
from saturate.interpreter.schedule import Schedule, Scripted
from saturate.ir.core import Module
from saturate.ops.primitives import Array
from saturate.ops.primitives.registry import MAX_ELEMENTS
from saturate.ops.table import OpTable
from saturate.rewrite.definitions import standard_ops

_SCHEDULES_OF_A = 400
_SCHEDULES_OF_B = 12
_VARIANTS = 16  # with random ops, equal distributions then seem to differ once in 4**17 times
_FEW_VARIANTS = 4
_GROSS = 0.1  # of a tensor's largest element


class InvalidValue(Inconclusive):
    """An op of A fails on an invalid value."""


@dataclass(frozen=True, eq=False)
class Case:
    inputs: tuple[Array, ...]
    variables: Mapping[str, Array] = field(default_factory=dict)
    """The contents of named variables before the run."""
    seed: int = 0
    """For random ops."""
    scale: float = 1.0
    """By which the random floats of that seed were multiplied, if the inputs are those."""


class Finding(NamedTuple):
    case: Case
    schedule: int | None
    """Under which B gives `b`."""
    a: Outcome
    b: Outcome
    difference: Difference


class RunComparer:
    """Looks for an outcome of B that A cannot give.

    An input on which a pure op of A fails counts for nothing, since a rewrite may drop that op.
    If `strict`, one on which A meets an invalid value, such as a zero divisor, does count.
    Each side's variables start with its `contents`; those of one side alone are its own affair.
    """

    def __init__(
        self,
        a: Module,
        b: Module,
        function: str | None = None,
        assume: Collection[str] = (),
        deadline: float = math.inf,
        strict: bool = False,
        contents: tuple[Contents, Contents] = ({}, {}),
        ops: OpTable | None = None,
        loading: tuple[Sequence[Loading], Sequence[Loading]] = ((), ()),
    ) -> None:
        self.loading = loading
        self.ops = ops or standard_ops()
        self.a, self.b, self.function, self.contents = a, b, function, contents
        self.assume, self.deadline, self.strict = assume, deadline, strict
        self.element_limit = MAX_ELEMENTS
        self.largest_difference: float | None = None
        """Between finite floats, on the inputs that showed no difference beyond doubt."""

    @classmethod
    def of(cls, pair: Pair, assume: Collection[str], ops: OpTable | None = None) -> RunComparer:
        sides = pair.a, pair.b, pair.function
        return cls(*sides, assume, contents=pair.contents, ops=ops, loading=pair.loading)

    @cached_property
    def step_limit(self) -> int:
        """Far below that of `saturate run`, since many inputs are to be tried."""
        return 10_000 + 50 * sum(1 for module in (self.a, self.b) for _ in module.op.walk())

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def run(
        self,
        module: Module,
        case: Case,
        schedule: int | Schedule | None,
        observer: Observer,
        seed_offset: int = 0,
    ) -> Outcome:
        try:
            outcome = run(
                module,
                case.inputs,
                self.function,
                schedule,
                variables={**case.variables, **self.contents[module is not self.a]},
                seed=case.seed + seed_offset,
                step_limit=self.step_limit,
                observer=observer,
                ops=self.ops,
                loading=self.loading[module is not self.a],
            )
        except CannotRun as error:
            raise Inconclusive(f"in {'A' if module is self.a else 'B'}, {error}") from error
        private = self.contents[0].keys() ^ self.contents[1].keys()
        seen = {name: x for name, x in outcome.variables.items() if name not in private}
        return replace(outcome, variables=seen)

    def judge(self, case: Case) -> Finding | None:
        """None if the programs agree on `case`. Raises `Inconclusive` if it shows nothing."""
        if breaks_assumptions([*case.inputs, *case.variables.values()], self.assume):
            raise BrokenPromise
        unexplored = self._outcomes_of_a(case)
        known = [next(unexplored)]
        for schedule in (None, *range(_SCHEDULES_OF_B)):
            watchdog = Watchdog(self.deadline, limit=self.element_limit)
            outcome = self.run(self.b, case, schedule, watchdog)
            if not _is_among(outcome, known, unexplored) and (
                difference := self._confirmed(case, known, schedule, outcome)
            ):
                return Finding(case, schedule, known[0][1], outcome, difference)
            if not outcome.races:
                break
        if len(known) == 1 and not outcome.random:
            distances = [self.largest_difference, largest_distance(known[0][1], outcome)]
            self.largest_difference = max((d for d in distances if d is not None), default=None)
        return None

    def _outcomes_of_a(self, case: Case) -> Iterator[tuple[Scripted, Outcome]]:
        """Every outcome, by trying all orders of the effects that are seen to race."""
        races: frozenset[Hashable] = frozenset()
        schedule: Scripted | None = Scripted(races)
        for _ in range(_SCHEDULES_OF_A):
            if schedule is None:
                return
            watchdog = Watchdog(self.deadline, self.assume, self.element_limit)
            outcome = self.run(self.a, case, schedule, watchdog)
            if outcome.error and "no_failures" in self.assume:
                raise BrokenPromise
            if outcome.error and outcome.error.kind == "bad_operand":
                raise Inconclusive(f"A fails: {outcome.error.message}")
            if outcome.error and outcome.error.kind == "bad_value" and not self.strict:
                raise InvalidValue(f"A fails: {outcome.error.message}")
            if outcome.switched_failure and not outcome.error:
                raise InvalidValue(f"A fails: {outcome.switched_failure.message}")
            yield schedule, outcome
            if outcome.stale_alias:
                raise Inconclusive("A uses a tensor that may share its buffer with a written ref")
            if outcome.races <= races:
                schedule = schedule.following()
            else:
                races |= outcome.races
                schedule = Scripted(races)
        raise Inconclusive("A has races, and too many schedules to try")

    def _confirmed(
        self,
        case: Case,
        known: Sequence[tuple[Scripted, Outcome]],
        schedule: int | None,
        outcome: Outcome,
    ) -> Difference | None:
        """How `outcome` differs from A's first, if it differs from them all in every variant."""
        random = outcome.random or any(each.random for _, each in known)
        # A few variants dismiss most suspicions. They also settle a gross difference between
        # programs that are slow to run.
        is_large = sum(x.size for x in (*case.inputs, *case.variables.values())) > LARGE
        settled = is_large and first_difference(known[0][1], outcome, _GROSS) is not None
        counts = [_VARIANTS] if random else [_FEW_VARIANTS] + [_VARIANTS] * (not settled)

        def variant(module: Module, order: int | Schedule | None, number: int) -> Outcome:
            observer = Variant(number, self.assume, self.deadline)
            return self.run(module, case, order, observer, seed_offset=1 + number)

        of_a, of_b = [[nominal] for _, nominal in known], [outcome]
        for count in counts:
            numbers = range(len(of_b) - 1, count)
            of_b += (variant(self.b, schedule, number) for number in numbers)
            differences = []
            for (script, _), samples in zip(known, of_a):
                samples += (variant(self.a, script.again(), number) for number in numbers)
                differences.append(observable_difference(samples, of_b, random))
                if differences[-1] is None:
                    return None
        return differences[0]


def _is_among(
    outcome: Outcome,
    known: list[tuple[Scripted, Outcome]],
    unexplored: Iterator[tuple[Scripted, Outcome]],
) -> bool:
    """Whether A can give `outcome`. Distinct outcomes move to `known` until it turns up."""
    if any(first_difference(each, outcome) is None for _, each in known):
        return True
    for script, found in unexplored:
        if all(first_difference(each, found) for _, each in known):
            known.append((script, found))
            if first_difference(found, outcome) is None:
                return True
    return False


def observable_difference(
    of_a: Sequence[Outcome], of_b: Sequence[Outcome], random: bool = False
) -> Difference | None:
    """Given the outcomes of variants of two programs, what tells all A's from all B's."""
    left, right = [observables(each) for each in of_a], [observables(each) for each in of_b]
    subjects = min((compared_subjects(x, y) for x in left for y in right), key=len)
    for subject in subjects:
        first, second = ([seen.get(subject) for seen in side] for side in (left, right))
        forms = [{x is not None and (x.dtype, x.shape) for x in side} for side in (first, second)]
        if forms[0].isdisjoint(forms[1]):
            return describe(subject, of_a[0], of_b[0])
        if len(forms[0] | forms[1]) == 1:
            own, other = ([seen[subject] for seen in side] for side in (left, right))
            where = separated(own, other, random)
            if where.any():
                return describe(subject, of_a[0], of_b[0], where)
    return None
