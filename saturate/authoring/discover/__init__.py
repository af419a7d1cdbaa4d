"""Finds rules: among all small terms of some ops, or for what recurs in real programs."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from saturate.api import optimize
from saturate.authoring.discover.bank import Maker, result_dtype
from saturate.authoring.discover.deriving import underived
from saturate.authoring.discover.enumerating import Enumeration, makers_of
from saturate.authoring.discover.mining import cheaper, patterns_in
from saturate.authoring.discover.settling import Settler
from saturate.authoring.discover.terms import VARIABLE, Equation
from saturate.authoring.discover.writing import Draft, name_for
from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.formats.paths import check_outputs
from saturate.ir.core import Module, Op
from saturate.lifetime import temporary_folder
from saturate.optimize.limits import LimitReached
from saturate.rewrite.library import Library, Spec, load_rules
from saturate.rewrite.loader import format_rules
from saturate.rewrite.units import names_in

DTYPES = "i1", "i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "f32", "f64"
MAX_SIZE = 5
_ALIASES = {"bool": "i1", "int32": "i32", "int64": "i64", "float32": "f32", "float64": "f64"}
_INEXACT = ("fast_math", "no_gradients")
_AT_ONCE = 200  # equations in one e-graph

Progress = Callable[[str, int, int, int], None]
"""Told what is being done, how many of how many steps are, and how many rules there are."""


@dataclass(frozen=True)
class Discovery:
    text: str
    """The rule file."""
    rules: tuple[str, ...]
    """Their names, in order."""
    refuted: int
    """Equations that held on the sample, and that no guard or assumption let pass."""
    is_complete: bool
    """False if the time limit ended the search."""


def discover(
    ops: Sequence[str] | str = (),
    *,
    programs: Sequence[object] = (),
    dtype: str | None = None,
    size: int | None = None,
    rules: Sequence[Spec] = (),
    assume: Sequence[str] = (),
    seed: int = 0,
    time_limit: float = 600.0,
    output: str | os.PathLike[str] | None = None,
    progress: Progress = lambda *_: None,
) -> Discovery:
    """Rules on terms of up to `size` of these `ops`, or for subgraphs of the `programs`.

    `size` is 3 or 4 by default. What `rules` derive is left out. Programs are first optimized
    with those, or else with `default`, under `assume`. The file is also written to `output`.
    """
    names = [name.strip() for name in ops.split(",")] if isinstance(ops, str) else list(ops)
    programs = [programs] if isinstance(programs, str | os.PathLike) else programs
    rules = [rules] if isinstance(rules, str | os.PathLike) else rules
    if bool(names) == bool(programs):
        raise SaturateError("give either ops to enumerate, or programs to mine")
    size = (3 if names else 4) if size is None else size
    if not 1 <= size <= MAX_SIZE or seed < 0 or not time_limit >= 0:
        raise SaturateError(
            f"size must be from 1 to {MAX_SIZE}, and seed and time_limit at least 0"
        )
    paths = [x for x in (*programs, *rules) if isinstance(x, str | os.PathLike)]
    check_outputs({"the output": output}, [os.fspath(path) for path in paths])
    with temporary_folder() as folder:
        known = rules or ["default"] * bool(programs)
        search = _Search(known, folder, seed, time_limit, progress)
        try:
            if programs:
                search.mine(programs, size, assume)
            else:
                search.enumerate(names, dtype, size)
        except LimitReached:
            search.is_complete = False
    drafts = sorted(search.drafts, key=lambda draft: -draft.equation.saving)
    text = format_rules("\n".join([search.heading, *(draft.text for draft in drafts)]), "<found>")
    if output is not None:
        write_atomically(Path(output), text)
    return Discovery(text, tuple(d.name for d in drafts), search.refuted, search.is_complete)


class _Search:
    def __init__(
        self, known: Sequence[Spec], folder: Path, seed: int, seconds: float, progress: Progress
    ) -> None:
        self._known, self._file, self._seed = known, folder / "chosen.rules", seed
        self._deadline, self._progress = time.monotonic() + seconds, progress
        self._settler = Settler(folder, seed)
        self._taken = {*names_in(Library().shipped()), *load_rules(known).rules}
        self.drafts: list[Draft] = []
        self.heading, self.refuted, self.is_complete = "", 0, True

    def enumerate(self, ops: Sequence[str], dtype: str | None, size: int) -> None:
        makers = makers_of(ops)
        dtype = _dtype_for(makers, dtype)
        _check_usable(makers, dtype)
        listed = ", ".join(maker.op for maker in makers)
        self.heading = (
            f"//! Found by `saturate discover`, on terms of up to {size} ops of {dtype}.\n"
        )
        self.heading += f"//! The ops: {listed}.\n"
        enumeration = Enumeration(makers, dtype, self._seed)
        for level in range(1, size + 1):
            equations: list[Equation] = []
            for equation in enumeration.next_size():
                self._check_time()
                equations += filter(None, [equation])
            self._choose(sorted(equations, key=_simplicity), f"size {level}")

    def _choose(self, equations: list[Equation], stage: str) -> None:
        """A few at a time, since most are derived once the first are rules."""
        for start in range(0, len(equations), _AT_ONCE):
            pending = self._underived(equations[start : start + _AT_ONCE])
            while pending:
                self._progress(stage, start, len(equations), len(self.drafts))
                is_kept = self._keep(pending.pop(0))
                pending = self._underived(pending) if is_kept else pending

    def mine(self, programs: Sequence[object], size: int, assume: Sequence[str]) -> None:
        self.heading = "//! Rules for what recurs in real programs, found by `saturate discover`.\n"
        modules: list[Module] = []
        for program in programs:
            self._progress("optimizing", len(modules), len(programs), 0)
            how = {"rules": self._known, "assume": assume, "time_limit": self._check_time()}
            modules.append(optimize(program, **how).module)  # type: ignore[arg-type]
        patterns, improved = patterns_in(modules, size), dict[Op, list[frozenset[Op]]]()
        for number, pattern in enumerate(patterns):
            self._progress("searching", number, len(patterns), len(self.drafts))
            own = pattern.occurrences[0]
            if any(ops <= own for op in own for ops in improved.get(op, ())):
                continue
            equation = cheaper(pattern, self._seed, self._check_time)
            if equation and (not self._underived([equation]) or self._keep(equation)):
                for ops in pattern.occurrences:
                    for op in ops:
                        improved.setdefault(op, []).append(ops)

    def _keep(self, equation: Equation) -> bool:
        self._check_time()
        if draft := self._settler.settled(name_for(equation, self._taken), equation):
            self.drafts.append(draft)
            self._taken.add(draft.name)
            self._file.write_text("\n".join(each.text for each in self.drafts), encoding="utf-8")
        self.refuted += not draft
        return bool(draft)

    def _underived(self, equations: list[Equation]) -> list[Equation]:
        """A known rule that assumes something does not stand in for an exact one."""
        chosen, left = [self._file] * bool(self.drafts), []
        for is_exact in (True, False):
            if group := [each for each in equations if each.is_exact == is_exact]:
                assume = _INEXACT[1:] if is_exact and self._known else _INEXACT
                rules = load_rules([*self._known, *chosen], assume=assume)
                left += underived(group, rules, self._check_time())
        self._check_time()
        return sorted(left, key=_simplicity)

    def _check_time(self) -> float:
        """The seconds that are left."""
        if (left := self._deadline - time.monotonic()) <= 0:
            raise LimitReached("time_limit")
        return left


def _simplicity(equation: Equation) -> tuple[object, ...]:
    """First those that derive most others: general ones, and the regroupings of two ops."""
    left, right, *_ = equation
    is_late = (left.size == right.size) == (left.size > 2)
    return -len(left.leaves(VARIABLE)[:3]), not equation.is_exact, is_late, right.size


def _dtype_for(ops: Sequence[Maker], given: str | None) -> str:
    """By default the first of f32, i32 and i1 that all the ops take."""
    dtype = given and _ALIASES.get(given, given)
    if dtype is None:
        return max(
            ("f32", "i32", "i1"), key=lambda each: sum(bool(op.result_on(each)) for op in ops)
        )
    if dtype not in DTYPES:
        raise SaturateError(f"unknown dtype {given!r}; choose from {', '.join(DTYPES)}")
    return dtype


def _check_usable(ops: Sequence[Maker], dtype: str) -> None:
    """Each must take variables of `dtype`, or what the others make of those."""
    made = {dtype, *filter(None, (op.result_on(dtype) for op in ops))}
    for op in ops:
        if not any(result_dtype(op, each) for each in product(made, repeat=op.arity)):
            raise SaturateError(f"{op.op} cannot take {' or '.join(sorted(made))}")
