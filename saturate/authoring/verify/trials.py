"""Running both sides of firings, with the comparer that `saturate equiv` uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from saturate.authoring.verify.edges import suspects
from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.instance import CONST, contents, sizes
from saturate.authoring.verify.programs import to_modules
from saturate.authoring.verify.shapes import Sizes
from saturate.equiv.cases import draw_array
from saturate.equiv.compare_runs import Case, Finding, RunComparer
from saturate.equiv.shrink import shrink
from saturate.equiv.tolerance import Inconclusive
from saturate.interpreter import CannotRun
from saturate.ops import dtypes
from saturate.ops.primitives import Array
from saturate.ops.table import OpTable

_STYLES = ("edge", "small", "mixed", "spread", "edge", "splat", "edge")
_PLAIN_STYLES = ("small", "spread", "mixed")
_FLAT_STYLES = {"zeros": (0, 0), "peak": (0, 1), "pit": (1, 0)}
"""Most elements, and the last. A peak and a pit give the largest indices and counts."""
_LONG = 8
_HARD_RUNS = 20


class Failure(NamedTuple):
    firing: Firing
    finding: Finding


class Trials:
    """`granted` is assumed on top of what each firing assumes."""

    def __init__(
        self, seed: int, granted: Collection[str] = (), ops: OpTable | None = None
    ) -> None:
        self.seed, self.granted, self.ops = seed, frozenset(granted), ops
        self.passed: Counter[Firing] = Counter()
        self.unrunnable: dict[Firing, str] = {}
        self.obstacles: Counter[str] = Counter()
        self._random = np.random.default_rng(seed)
        self._comparers: dict[Firing, RunComparer] = {}
        self._styles, self._plain_styles = cycle(_STYLES), cycle(_PLAIN_STYLES)

    def comparer(self, firing: Firing) -> RunComparer:
        if firing not in self._comparers:
            left, right = to_modules([firing])
            assumed = firing.assumed | self.granted
            self._comparers[firing] = RunComparer(
                left, right, "main", assumed, strict=True, ops=self.ops
            )
        return self._comparers[firing]

    def judge(self, firing: Firing, inputs: Sequence[Array]) -> Failure | None:
        try:
            finding = self.comparer(firing).judge(Case(tuple(inputs)))
        except Inconclusive as obstacle:
            cause = obstacle.__cause__
            reason = cause.message if isinstance(cause, CannotRun) else str(obstacle)
            if isinstance(cause, CannotRun) and firing not in self.passed:
                self.unrunnable[firing] = reason
            elif reason.startswith("A fails"):  # it is not for want of a kernel
                self.unrunnable.pop(firing, None)
            self.obstacles[reason] += 1
            return None
        if finding is not None:
            return Failure(firing, finding)
        self.passed[firing] += 1
        self.unrunnable.pop(firing, None)
        return None

    def try_once(self, firing: Firing) -> Failure | None:
        """On elements that differ, which show where each one goes."""
        return self.try_edges(firing, 1, self._plain_styles)

    def try_edges(
        self, firing: Firing, count: int, source: Iterator[str] | None = None
    ) -> Failure | None:
        """Special values, those near the firing's constants, and ordinary ones."""
        facts = firing.input_facts
        if not all(dtypes.has_numpy(contents(fact.type).dtype) for fact in facts):
            return None
        assumed, landmarks = firing.assumed | self.granted, landmarks_of(firing)

        def draw(style: str, dtype: str, shape: Sizes) -> Array:
            if style not in _FLAT_STYLES:
                return draw_array(dtype, shape, self._random, style, assumed, landmarks)
            most, last = _FLAT_STYLES[style]
            array = np.full(shape, most, dtypes.to_numpy(dtype))
            array.flat[-1:] = last
            return array

        def judge(style: str) -> Failure | None:
            return self.judge(firing, firing.fed(partial(draw, style)))

        can_vary = any(fact.constant is None and all(sizes(fact)) for fact in facts)
        count = count if can_vary and not firing.is_large else 1
        styles = list(islice(source or self._styles, count))
        is_long = any(size > _LONG for shape in firing.shapes for size in shape)
        if is_long and dtypes.STRING not in firing.dtypes:
            styles += "peak", "pit"
        for style in styles:
            if failure := judge(style):
                return failure
        if not firing.elements and all(dtypes.is_int(fact.type.dtype) for fact in facts):
            # A zero divisor, which the solver would find, had there been elements to divide.
            return judge("zeros")
        return None if firing in self.passed or not can_vary else judge("small")

    def try_like(self, firing: Firing, failure: Failure) -> Failure | None:
        """Fill each input with a value that made a larger firing fail."""
        facts, old = firing.input_facts, failure.finding.case.inputs
        wanted = [contents(fact.type).dtype for fact in facts]
        if dtypes.STRING in wanted or wanted != [dtypes.from_numpy(x.dtype) for x in old]:
            return None
        open_ones = (x for x, fact in zip(old, facts) if fact.constant is None)
        values = (x[x != 0][:1] for x in open_ones)  # np.resize makes zeros of none
        return self.judge(firing, firing.fed(lambda _, shape: np.resize(next(values), shape)))

    def try_hard(self, firing: Firing) -> Failure | None:
        return self._try_suspects(firing) or self.try_edges(firing, _HARD_RUNS)

    def try_combinations(self) -> Failure | None:
        """For elementwise firings; once for those that differ only in shapes."""
        forms = {_form(firing): firing for firing in reversed(self.passed) if firing.elements}
        return next(filter(None, map(self._try_suspects, forms.values())), None)

    def _try_suspects(self, firing: Firing) -> Failure | None:
        found = suspects(firing, firing.assumed | self.granted, landmarks_of(firing), self._random)
        return next(filter(None, (self.judge(firing, inputs) for inputs in found)), None)

    def shrunk(self, failure: Failure) -> Failure:
        if failure.firing.is_large:
            return failure
        return failure._replace(finding=shrink(self.comparer(failure.firing), failure.finding))


def _form(firing: Firing) -> object:
    steps = ((step.op, step.attrs, step.operands) for step in firing.steps)
    return (*steps, firing.dtypes, firing.has_tables, repr(landmarks_of(firing)))


def landmarks_of(firing: Firing) -> list[float]:
    constants = (step.known[0].constant for step in firing.steps if step.op == CONST)
    splats = [constant.splat for constant in constants if constant]
    return [value for value in splats if isinstance(value, int | float) and abs(value) < 2**63]
