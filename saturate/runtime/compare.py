"""Whether TensorFlow tells two programs apart, by more than its own noise."""

from __future__ import annotations

import math
import time
import uuid
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from saturate import tensorflow_process
from saturate.errors import SaturateError
from saturate.interpreter.observer import breaks_assumptions
from saturate.runtime.calls import BACKWARD, FORWARD, Call, Seen, Setting
from saturate.runtime.noise import Gap, gaps, is_moderate, nudged
from saturate.runtime.programs import Program, Runner

_SECONDS_FOR_A = 600.0
_PATIENCE, _LEAST_SECONDS = 10, 30.0  # B has hung once it takes this much longer than A
_REPEATS, _RANDOM_REPEATS = 2, 10
_NUDGES = (4, -9)  # in units of the last place
_OPEN_PROGRAMS = 2


class Mismatch(NamedTuple):
    setting: Setting
    call: Call | None
    """None for a crash."""
    detail: str

    def __str__(self) -> str:
        return f"in TensorFlow with {self.setting}, {self.detail}"


@dataclass(frozen=True)
class Comparison:
    mismatch: Mismatch | None = None
    calls: int = 0
    """Those on which A ran, and B was compared with it."""
    gradients: bool = False
    """Whether some gradients were compared."""
    obstacle: str | None = None
    """Why nothing was compared, if so."""


def compare(
    a: Program,
    b: Program,
    calls: Sequence[Call],
    assume: Collection[str] = (),
    *,
    is_random: bool = False,
    settings: Sequence[Setting] = (*FORWARD, *BACKWARD),
    seconds: float = math.inf,
) -> Comparison:
    """Make the calls on both programs under each setting, the first of which is the plain one.

    `assume` is expanded. A must have no races, and `is_random` if it draws without a seed.
    The later calls are left out if all would take more than about `seconds`.
    Raises `SaturateError` for MLIR that cannot be exported.
    """
    try:
        first = observe(a, calls, settings[0])
        survived = _survived(calls, first.seen, assume)
        if not survived:
            errors = (each.error for each in first.seen if each.error)
            return Comparison(obstacle=f"A fails: {next(errors, 'it breaks the assumptions')}")
        affordable = len(calls) * seconds / (2 * len(settings) * first.seconds)
        survived = survived[: max(1, int(min(affordable, len(calls))))]
        if survived != list(calls):
            first = observe(a, survived, settings[0])
    except tensorflow_process.Crash as crash:
        return Comparison(obstacle=f"on A, {crash}")
    plain, differentiated = {False: first.seen}, False
    for setting in settings:
        chosen = [call for call in survived if not setting.gradients or _is_moderate(call)]
        if not chosen or (setting.gradients and "no_gradients" in assume):
            continue
        try:
            of_a = first if setting == settings[0] else observe(a, chosen, setting)
        except tensorflow_process.Crash:
            continue
        if setting.gradients and not any(each.values for each in of_a.seen):  # A has none
            continue
        differentiated |= setting.gradients
        reference = plain.setdefault(setting.gradients, of_a.seen)
        trial = _Trial(a, b, chosen, setting, "rounding" in assume, is_random)
        if mismatch := trial.mismatch(of_a, reference):
            return Comparison(mismatch, len(survived), differentiated)
    return Comparison(None, len(survived), differentiated)


def _survived(calls: Sequence[Call], seen: Sequence[Seen], assume: Collection[str]) -> list[Call]:
    """An op that fails may be dropped, but an assertion may not. It leaves any state behind."""
    kept = [
        call
        for call, each in zip(calls, seen)
        if not each.error and not breaks_assumptions([*call.arrays, *each.values.values()], assume)
    ]
    asserted = [call for call, each in zip(calls, seen) if _is_assertion(each)]
    asserted *= "no_failures" not in assume
    return kept + [call for call in asserted if not breaks_assumptions(call.arrays, assume)][:1]


def _is_assertion(seen: Seen) -> bool:
    return "assertion failed" in (seen.error or "")


def _is_moderate(call: Call) -> bool:
    """Whether a gradient overflows depends on the order in which TensorFlow multiplies."""
    return all(map(is_moderate, call.arrays))


class Observed(NamedTuple):
    seen: list[Seen]
    seconds: float


class _Trial(NamedTuple):
    a: Program
    b: Program
    calls: Sequence[Call]
    setting: Setting
    may_round: bool
    is_random: bool

    def mismatch(self, of_a: Observed, plain: Sequence[Seen]) -> Mismatch | None:
        """`plain` is what A gives with no optimizer, which B may give under any setting."""
        seconds = max(_LEAST_SECONDS, _PATIENCE * of_a.seconds)
        try:
            of_b = observe(self.b, self.calls, self.setting, seconds).seen
        except tensorflow_process.Crash as crash:
            return Mismatch(self.setting, None, f"only on B, {crash}")
        found = list(self._gaps(of_a.seen, of_b, plain))
        if found and self.setting.grappler:
            found = self._despite_grappler(found)
        for calls, is_off_round in self._variations():
            if not found:
                return None
            try:
                again = observe(self.a, calls, self.setting).seen
                if self.is_random:
                    of_b = observe(self.b, self.calls, self.setting, seconds).seen
                    lasting = {(i, gap.subject) for i, gap in self._gaps(of_a.seen, of_b, plain)}
                    found = [(i, gap) for i, gap in found if (i, gap.subject) in lasting]
            except tensorflow_process.Crash:
                continue
            is_repeat = calls is self.calls
            found = [
                (index, gap)
                for index, gap in found
                if gap.outlasts(again[index], is_repeat, spares_ties=is_off_round)
            ]
        return Mismatch(self.setting, self.calls[found[0][0]], str(found[0][1])) if found else None

    def _despite_grappler(self, found: list[tuple[int, Gap]]) -> list[tuple[int, Gap]]:
        """Grappler may change what A gives. It even makes up a gradient where there is none."""
        try:
            untouched = observe(self.a, self.calls, self.setting._replace(grappler=False)).seen
        except tensorflow_process.Crash:
            return found
        return [
            (index, gap)
            for index, gap in found
            if not (self.setting.gradients and untouched[index].error)
            if gap.outlasts(untouched[index], is_repeat=False)
        ]

    def _gaps(
        self, of_a: Sequence[Seen], of_b: Sequence[Seen], plain: Sequence[Seen]
    ) -> Iterator[tuple[int, Gap]]:
        for index, (x, y) in enumerate(zip(of_a, of_b)):
            if x.error and (self.setting.grappler or not _is_assertion(x)):
                return
            for gap in gaps(x, y, self.setting.gradients):
                if plain is of_a or gap.outlasts(plain[index], is_repeat=False):
                    yield index, gap

    def _variations(self) -> Iterator[tuple[Sequence[Call], bool]]:
        """Inputs that differ in their last bits show how far rounding can move a result."""
        for is_off_round in (False, True):
            for ulps in _NUDGES:
                calls = [_nudged(call, ulps, is_off_round) for call in self.calls]
                yield calls, is_off_round and not self.may_round
        yield from [(self.calls, False)] * (_RANDOM_REPEATS if self.is_random else _REPEATS)


def _nudged(call: Call, ulps: int, round_too: bool) -> Call:
    return replace(
        call,
        inputs=tuple(x if x is None else nudged(x, ulps, round_too) for x in call.inputs),
        variables={name: nudged(x, ulps, round_too) for name, x in call.variables.items()},
    )


def observe(
    program: Program, calls: Sequence[Call], setting: Setting, seconds: float = _SECONDS_FOR_A
) -> Observed:
    return tensorflow_process.call(setting.onednn, seconds, _observe_here, program, calls, setting)


_opened: dict[uuid.UUID, Runner] = {}


def _observe_here(program: Program, calls: Sequence[Call], setting: Setting) -> Observed:
    """In TensorFlow's process. A program that does not load fails on every call."""
    from saturate.runtime.graphs import cause_of

    began = time.monotonic()
    try:
        runner = _opened.pop(program.key, None) or program.open()
        if runner.is_reusable:
            _opened[program.key] = runner
        for key in list(_opened)[:-_OPEN_PROGRAMS]:
            del _opened[key]
        seen = runner.run(calls, setting)
    except SaturateError:
        raise
    except Exception as error:
        seen = [Seen({}, cause_of(error))] * len(calls)
    return Observed(seen, max(time.monotonic() - began, 1e-3))
