"""`--tensorflow`: what the installed TensorFlow says to two programs as their users hold them."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from saturate.equiv.cases import Cases
from saturate.equiv.latitude import Inconclusive, Watchdog
from saturate.equiv.referee import Case, Referee
from saturate.errors import SaturateError
from saturate.formats.entry import declared_names, input_names, output_names
from saturate.formats.paths import Format, find_saved_model, input_format
from saturate.interpreter.inputs import random_input, variables_of
from saturate.interpreter.literals import show_tensor
from saturate.ir.core import Module, Op
from saturate.ops.kernels.registry import kind_of
from saturate.runtime.judge import Comparison, compare
from saturate.runtime.noise import is_moderate
from saturate.runtime.programs import Call, GraphFile, Mlir, Program, SavedModel

_ORDINARY_INPUTS, _SPECIAL_INPUTS, _SUBSETS = 2, 16, 4
_SCREENING_SECONDS = 5.0
_SMALL_INTEGER = 256
_WRITE_FILES = ("tf.WriteFile", "tf.Save", "tf.SaveV2", "tf.SaveSlices", "tf.MergeV2Checkpoints")


class Side(NamedTuple):
    artifact: Any
    """A path, a GraphDef or a concrete function. Anything else is run from `module`."""
    module: Module
    """With arguments and results in the other side's order, under this side's names."""
    fixed: Mapping[str, str]

    @property
    def format(self) -> Format | None:
        """None for a concrete function."""
        if isinstance(self.artifact, str | os.PathLike) and os.path.exists(self.artifact):
            return input_format(Path(self.artifact))
        if type(self.artifact).__name__ == "GraphDef":
            return Format.GRAPH_DEF
        return None if hasattr(self.artifact, "captured_inputs") else Format.MLIR


class Opinion(NamedTuple):
    differs: bool
    text: str
    """The difference, or else what was compared."""
    inputs: tuple[str, ...] = ()
    """Those that show the difference."""


def ask_tensorflow(
    a: Side, b: Side, functions: Sequence[str], assume: Collection[str], seconds: float
) -> Opinion:
    """`assume` is expanded. Fewer inputs are tried where all would take longer than `seconds`."""
    found: dict[str, Comparison] = {}
    for function in functions:
        where = f"in @{function}, " * (len(functions) > 1)
        try:
            found[where] = _compare(a, b, function, assume, seconds / len(functions))
        except SaturateError as error:
            found[where] = Comparison(obstacle=str(error).partition("\n")[0])
        if mismatch := found[where].mismatch:
            inputs = _shown(mismatch.call, a.module.functions[function]) if mismatch.call else ()
            return Opinion(True, f"{where}{mismatch}", inputs)
    parts = [f"not run: {where}{each.obstacle}" for where, each in found.items() if each.obstacle]
    if calls := sum(each.calls for each in found.values()):
        gradients = "with" if any(each.gradients for each in found.values()) else "without"
        parts.insert(0, f"agreed on {calls} run{'s' * (calls > 1)}, {gradients} gradients")
    return Opinion(False, "; ".join(parts) or "not run: there is no function")


def _shown(call: Call, function: Op) -> tuple[str, ...]:
    given = [*zip(input_names(function), call.inputs), *call.variables.items()]
    return tuple(f"{name} = {show_tensor(x)}" for name, x in given if x is not None)


def _compare(
    a: Side, b: Side, function: str, assume: Collection[str], seconds: float
) -> Comparison:
    has_state = [side.format in (Format.SAVED_MODEL, None) for side in (a, b)]
    for name, side, own, others in zip("AB", (a, b), has_state, has_state[::-1]):
        if others and not own and variables_of(side.module):
            return Comparison(obstacle=f"{name} holds no values for its variables")
        if writer := next((op for op in _ops(side.module, function) if op in _WRITE_FILES), None):
            return Comparison(obstacle=f"{name} would write files, with {writer}")
    cases, is_random = _screened(a.module, b.module, function, assume)
    if not cases:
        return Comparison(obstacle="A has races, or breaks the assumptions")
    calls = [Call(case.inputs, {} if any(has_state) else case.variables) for case in cases]
    with tempfile.TemporaryDirectory(prefix="saturate-") as folder:
        first = _program(a, b, function, Path(folder, "a"))
        second = _program(b, a, function, Path(folder, "b"))
        if a.format is b.format and isinstance(first, GraphFile) and len(first.outputs) > 1:
            count = len(output_names(a.module.functions[function]))
            calls += [replace(calls[0], fetched=(index,)) for index in range(count)[:_SUBSETS]]
        return compare(first, second, calls, assume, is_random=is_random, seconds=seconds)


def _ops(module: Module, function: str) -> Iterator[str]:
    """The names of the ops in a function and in those that it leads to."""
    names, functions = [function], module.functions
    for name in names:
        for op in functions[name].walk():
            names += (s for s in op.attrs.symbols if s in functions and s not in names)
            yield op.name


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
    referee, deadline = Referee(a, b, function), time.monotonic() + _SCREENING_SECONDS
    kept, is_random = [], False
    for number, case in enumerate(candidates):
        try:
            outcome = referee.run(a, case, None, Watchdog(deadline, assume))
        except Inconclusive as error:
            is_random = True
            if "assumptions" not in str(error) and (number < _ORDINARY_INPUTS or _is_tame(case)):
                kept.append(case)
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


def _program(side: Side, other: Side, function: str, scratch: Path) -> Program:
    entry = side.module.functions[function]
    inputs, outputs = input_names(entry), output_names(entry)
    outputs += (f"^{name}" for name in declared_names(entry, "control_outputs"))
    if side.format is Format.MLIR:
        return Mlir(str(side.module), function)
    if side.format is None:
        from saturate.runtime.functions import save_function

        return save_function(side.artifact, other.artifact, str(scratch))
    if side.format is Format.SAVED_MODEL:
        folder = find_saved_model(Path(side.artifact)).parent.absolute()
        key = "serving_default" if function == "main" else function
        return SavedModel(str(folder), inputs, outputs, side.fixed, key)
    if isinstance(side.artifact, str | os.PathLike):
        return GraphFile(os.path.abspath(side.artifact), inputs, outputs, side.fixed)
    scratch.with_suffix(".pb").write_bytes(side.artifact.SerializeToString())
    return GraphFile(str(scratch.with_suffix(".pb")), inputs, outputs, side.fixed)
