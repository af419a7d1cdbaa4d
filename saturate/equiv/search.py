"""The search for a counterexample: edge values, other schedules, and Z3's models."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from saturate.equiv.cases import Cases
from saturate.equiv.compare_runs import Case, Finding, InvalidValue, RunComparer
from saturate.equiv.shrink import shrink
from saturate.equiv.tolerance import Inconclusive
from saturate.errors import SaturateError
from saturate.interpreter.inputs import variables_of
from saturate.interpreter.outcome import Endless
from saturate.interpreter.pairs import Pair
from saturate.ir.core import Module
from saturate.ops.primitives.registry import MAX_ELEMENTS
from saturate.ops.table import OpTable

_HOPELESS = 40  # inconclusive inputs, with no other kind, after which the search gives up
_SOLVER_SECONDS = 3.0
_SHRINKING_SECONDS = 5.0
_ELEMENTS, _HEADROOM = 2**20, 64


class Search:
    """It can be continued: each call of `try_inputs` goes on where the last stopped."""

    def __init__(
        self, pair: Pair, assume: Collection[str] = (), ops: OpTable | None = None
    ) -> None:
        """If the pair has an obstacle, it tries nothing."""
        self.comparer = RunComparer.of(pair, assume, ops)
        self.passed = 0
        self._function = pair.function
        self._obstacles = Counter([pair.obstacle] if pair.obstacle else [])
        self._invalid: list[Case] = []

    @cached_property
    def _cases(self) -> Cases | None:
        if self._obstacles:
            return None
        comparer = self.comparer
        comparer.element_limit = _element_limit(comparer.a, comparer.b)
        filled = {name for contents in comparer.contents for name in contents}
        loading = comparer.loading
        filled.update(
            name for steps in loading for each in steps for name in variables_of(each.module)
        )
        try:
            return Cases(comparer.a, comparer.b, self._function, comparer.assume, filled, loading)
        except SaturateError as error:
            self._obstacles[str(error)] += 1
            return None

    @cached_property
    def _makers(self) -> Iterator[Callable[[float], Case]]:
        return self._cases.all() if self._cases else iter(())

    @property
    def is_cheap(self) -> bool:
        return self._cases is not None and not self._cases.is_large

    @property
    def obstacle(self) -> str | None:
        """What kept most inputs from showing anything, if all were."""
        return None if self.passed or not self._obstacles else self._obstacles.most_common(1)[0][0]

    def try_inputs(self, count: int, deadline: float, effort: float = math.inf) -> Finding | None:
        """No input is begun after `effort` CPU seconds, so that a busy machine tries as many."""
        self.comparer.deadline, enough = deadline, time.process_time() + effort
        for _ in range(count):
            hopeless = not self.passed and self._obstacles.total() >= _HOPELESS
            if self._cases is None or hopeless or self.comparer.out_of_time:
                break
            try:
                case = next(self._makers)(deadline)
            except Inconclusive as error:
                self._obstacles[str(error)] += 1
                break
            if finding := self._judge(case):
                return finding
            if time.process_time() > enough:
                break
        return None

    def ask_solver(self, deadline: float) -> Finding | None:
        from saturate.equiv.smt import distinguishing_inputs  # Z3 is slow to load

        comparer, seconds = self.comparer, min(_SOLVER_SECONDS, deadline - time.monotonic())
        if not self.is_cheap or seconds <= 0:
            return None
        comparer.deadline = deadline
        model = distinguishing_inputs(
            comparer.a, comparer.b, self._function, comparer.assume, seconds, comparer.ops
        )
        return None if model is None else self._judge(Case(tuple(model)))

    def retry_invalid_values(self, deadline: float) -> Finding | None:
        """Judge the inputs on which A met an invalid value, which B may not even look at."""
        self.comparer.deadline, self.comparer.strict = deadline, True
        return next(filter(None, map(self._judge, tuple(self._invalid))), None)

    def _judge(self, case: Case) -> Finding | None:
        try:
            finding = self.comparer.judge(case)
        except Inconclusive as error:
            self._obstacles[str(error)] += 1
            if isinstance(error, InvalidValue) and len(self._invalid) < _HOPELESS:
                self._invalid.append(case)
            if self._cases and isinstance(error.__cause__, Endless):
                self._cases.short_loops = True
            return None
        self.passed += finding is None
        return finding

    def simplified(self, finding: Finding, deadline: float = math.inf) -> Finding:
        self.comparer.deadline = min(deadline, time.monotonic() + _SHRINKING_SECONDS)
        return shrink(self.comparer, finding) if self.is_cheap else finding


def _element_limit(*modules: Module) -> int:
    """An edge value may become a size. Tensors far beyond those declared are not worth the time."""
    types = {v.type for module in modules for op in module.op.walk() for v in op.operands}
    largest = max((math.prod(dim or 1 for dim in type.shape or ()) for type in types), default=1)
    return min(MAX_ELEMENTS, max(_ELEMENTS, _HEADROOM * largest))
