"""`--tensorflow`: what the installed TensorFlow says to two programs as their users hold them."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from saturate.equiv.cases import Cases
from saturate.equiv.compare_runs import Case, RunComparer
from saturate.equiv.tolerance import BrokenPromise, Inconclusive, Variant, Watchdog
from saturate.equiv.verdict import Verdict
from saturate.errors import SaturateError
from saturate.formats.paths import Format
from saturate.formats.source import Side
from saturate.interpreter.inputs import random_input, variables_of
from saturate.interpreter.literals import show_tensor
from saturate.interpreter.outcome import Endless
from saturate.interpreter.pairs import Pair
from saturate.ir.core import Module, Op
from saturate.ir.entry import declared_names, input_names, output_names
from saturate.ir.functions import with_callees
from saturate.lifetime import temporary_folder
from saturate.ops.primitives.operands import kind_of
from saturate.ops.traits import WRITE_FILES
from saturate.runtime.calls import Call
from saturate.runtime.compare import Comparison, compare
from saturate.runtime.noise import is_moderate
from saturate.runtime.programs import GraphFile, Mlir, Program, SavedFunction, SavedModel
from saturate.transforms.arguments import define_arguments, keep_arguments

_ORDINARY_INPUTS, _SPECIAL_INPUTS, _SUBSETS = 2, 16, 4
_SCREENING_SECONDS = 5.0
_SMALL_INTEGER = 256


class Opinion(NamedTuple):
    differs: bool
    text: str
    """The difference, or else what was compared."""
    inputs: tuple[str, ...] = ()
    """Those that show the difference."""
    function: str = ""

    def on(self, verdict: Verdict) -> Verdict:
        if not self.differs:
            return replace(verdict, tensorflow=self.text)
        found = Verdict("different", self.text, (self.function,), scope=verdict.scope)
        return replace(found, tensorflow=self.text, tensorflow_inputs=self.inputs)


def ask_tensorflow(
    a: Side, b: Side, pairs: Sequence[Pair], assume: Collection[str], seconds: float
) -> Opinion:
    """`assume` is expanded. Fewer inputs are tried where all would take longer than `seconds`."""
    found: dict[str, Comparison] = {}
    pairs = [pair for pair in pairs if pair.signature]
    for pair in pairs:
        where = f"in @{pair.function}, " * (len(pairs) > 1)
        try:
            found[where] = _compare(a, b, pair, assume, seconds / len(pairs))
        except SaturateError as error:
            found[where] = Comparison(obstacle=str(error).partition("\n")[0])
        if mismatch := found[where].mismatch:
            call, function = mismatch.call, pair.a.functions[pair.function]
            inputs = _shown(call, function) if call else ()
            return Opinion(True, f"{where}{mismatch}", inputs, pair.function)
    parts = [f"not run: {where}{each.obstacle}" for where, each in found.items() if each.obstacle]
    if calls := sum(each.calls for each in found.values()):
        gradients = "with" if any(each.gradients for each in found.values()) else "without"
        parts.insert(0, f"agreed on {calls} run{'s' * (calls > 1)}, {gradients} gradients")
    return Opinion(False, "; ".join(parts) or "not run: no function can be called alike in both")


def _function_of(side: Side) -> Any:
    """None unless it is a concrete function."""
    return getattr(side.source, "function", None)


def _shown(call: Call, function: Op) -> tuple[str, ...]:
    given = [*zip(input_names(function), call.inputs), *call.variables.items()]
    return tuple(f"{name} = {show_tensor(x)}" for name, x in given if x is not None)


def _compare(a: Side, b: Side, pair: Pair, assume: Collection[str], seconds: float) -> Comparison:
    sides, name = (a, b), pair.function
    modules = [_without_captures(s, m, name) for s, m in zip(sides, (pair.a, pair.b))]
    has_state = [s.source.format is Format.SAVED_MODEL or bool(_function_of(s)) for s in sides]
    for side, module, own, others in zip("AB", modules, has_state, has_state[::-1]):
        if others and not own and variables_of(module):
            return Comparison(obstacle=f"{side} holds no values for its variables")
        functions = with_callees([module.functions[name]], module.functions)
        ops = (op.name for function in functions for op in function.walk())
        if writer := next((op for op in ops if op in WRITE_FILES), None):
            return Comparison(obstacle=f"{side} would write files, with {writer}")
    cases, is_random = _screened(modules[0], modules[1], name, assume)
    if not cases:
        return Comparison(obstacle="A has races, breaks the assumptions, or does not end")
    calls = [Call(case.inputs, {} if any(has_state) else case.variables) for case in cases]
    with temporary_folder() as folder:
        first = _program(a, b, modules[0], pair, folder / "a")
        second = _program(b, a, modules[1], pair, folder / "b")
        is_graph = isinstance(first, GraphFile) and a.source.format is b.source.format
        if is_graph and (count := len(output_names(pair.a.functions[name]))) > 1:
            calls += [replace(calls[0], fetched=(index,)) for index in range(count)[:_SUBSETS]]
        return compare(first, second, calls, assume, is_random=is_random, seconds=seconds)


def _without_captures(side: Side, module: Module, name: str) -> Module:
    """A concrete function brings its own, so that no value is to be made up for them."""
    function = _function_of(side)
    if function is None:
        return module
    module = module.copy()
    entry, own = module.functions[name], len(function.inputs) - len(function.captured_inputs)
    define_arguments(entry, {v: Op("tf.Placeholder", (), [v.type]) for v in entry.body.args[own:]})
    keep_arguments(entry, range(own))
    return module


def _screened(
    a: Module, b: Module, function: str, assume: Collection[str]
) -> tuple[list[Case], bool]:
    """Inputs on which A has one outcome, as far as we can run it; and whether it may draw."""
    cases = Cases(a, b, function, assume)
    cases.short_loops = True
    candidates = [
        Case(
            tuple(random_input(x, seed, str(i)) for i, x in enumerate(cases.arguments)),
            {name: random_input(x, seed, name) for name, x in cases.variables.items()},
        )
        for seed in range(_ORDINARY_INPUTS)
    ]
    candidates += map(cases.make, range(0 if cases.is_large else _SPECIAL_INPUTS))
    comparer, deadline = RunComparer(a, b, function), time.monotonic() + _SCREENING_SECONDS
    kept, is_random = [], False
    for number, case in enumerate(candidates):
        is_safe = number < _ORDINARY_INPUTS or _is_tame(case)
        try:
            outcome = comparer.run(a, case, None, Watchdog(deadline, assume))
            if not is_safe:  # this refuses an overflow that depends on the order of a sum
                comparer.run(a, case, None, Variant(0, assume, deadline))
        except BrokenPromise:
            continue
        except Inconclusive as obstacle:
            is_safe &= not isinstance(obstacle.__cause__, Endless)
            is_random |= is_safe
            kept += [case] * is_safe
        else:
            is_random |= outcome.random
            kept += [] if outcome.races or outcome.stale_alias else [case]
    return kept, is_random


def _is_tame(case: Case) -> bool:
    """A large integer may be the size of a tensor, or the length of a loop."""
    return all(
        (np.abs(x.astype(float)) < _SMALL_INTEGER).all() if kind_of(x) in "iu" else is_moderate(x)
        for x in (*case.inputs, *case.variables.values())
    )


def _program(side: Side, other: Side, module: Module, pair: Pair, scratch: Path) -> Program:
    source, fixed, entry = side.source, side.selection.fixed, module.functions[pair.function]
    if not source.is_tensorflows:
        return Mlir(str(module), pair.function)
    if _function_of(side) is not None:
        from saturate.runtime.functions import save_function

        save_function(_function_of(side), _function_of(other), str(scratch))
        return SavedFunction(str(scratch))
    inputs, outputs = input_names(entry), output_names(entry)
    outputs += (f"^{name}" for name in declared_names(entry, "control_outputs"))
    path = str(source.as_file(scratch.with_suffix(".pb")).absolute())
    if source.format is Format.SAVED_MODEL:
        return SavedModel(path, inputs, outputs, fixed, pair.signature or "")
    return GraphFile(path, inputs, outputs, fixed)
