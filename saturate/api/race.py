"""The whole output against the whole input, since times of single ops do not quite add up."""

from __future__ import annotations

import statistics
from dataclasses import replace
from pathlib import Path

from saturate import tensorflow_process
from saturate.errors import SaturateError
from saturate.formats.loaded import Loaded
from saturate.formats.paths import Format
from saturate.ir.core import Module
from saturate.lifetime import temporary_folder
from saturate.optimize.session import optimize_module
from saturate.options import Options
from saturate.results import Latency, Result
from saturate.runtime.programs import Entrant
from saturate.tensorflow_process import AS_INSTALLED, Crash, Remote

_SECONDS = 600
_NOISE = 1.02


def raced(loaded: Loaded, result: Result, options: Options) -> Result:
    """`result` with its times, or else the input's program if that is the faster."""
    try:
        with temporary_folder() as folder:
            given, output = (
                _as_given(loaded, folder / "a"),
                _made(loaded, result.module, folder / "b"),
            )
            before, after = _times(given, output)
            if after > before * _NOISE and (plain := _unchanged(loaded, options)):
                share = 1.0
                if loaded.original is not loaded.source:
                    slow, fast = _times(output, _made(loaded, plain.module, folder / "c"))
                    share = fast / slow * after / before
                if before * share < after:
                    return _instead(result, plain, Latency(before, before * share, kept_input=True))
            latency = Latency(before, after)
    except (Crash, SaturateError) as error:
        latency = Latency(obstacle=str(error).partition("\n")[0])
    return replace(result, stats=replace(result.stats, latency=latency))


def latency_of(loaded: Loaded, output: Module) -> Latency:
    if not tensorflow_process.is_installed():
        return Latency(obstacle="TensorFlow is not installed")
    if any(op.name.startswith("stablehlo.") for op in output.op.walk()):
        return Latency(obstacle="TensorFlow does not run StableHLO")
    try:
        with temporary_folder() as folder:
            given = _as_given(loaded, folder / "a")
            return Latency(*_times(given, _made(loaded, output, folder / "b")))
    except (Crash, SaturateError) as error:
        return Latency(obstacle=str(error).partition("\n")[0])


def _times(a: Entrant, b: Entrant) -> tuple[float, float]:
    """In milliseconds. The second is by the median ratio of runs that follow each other."""
    timer = Remote("saturate.runtime.timing:time_programs")
    first, second = tensorflow_process.call(AS_INSTALLED, _SECONDS, timer, a, b)
    median = statistics.median(first) * 1000
    return median, median * statistics.median(y / x for x, y in zip(first, second))


def _as_given(loaded: Loaded, path: Path) -> Entrant:
    original = loaded.original
    if original.format is not Format.SAVED_MODEL or loaded.selection.outputs:
        return _made(loaded, loaded.module, path)
    return Entrant(
        str(original.as_file(path).absolute()), fixed=original.by_tensor(loaded.selection).fixed
    )


def _made(loaded: Loaded, module: Module, path: Path) -> Entrant:
    if loaded.source.format is Format.SAVED_MODEL:
        path.mkdir()
        loaded.source.write_saved_model(module, path)
        chosen = loaded.source.by_tensor(loaded.selection)
        return Entrant(str(path), tuple(chosen.inputs), tuple(chosen.outputs))
    graph_def, inputs, outputs = loaded.source.export(module)
    path.write_bytes(graph_def.SerializeToString())
    return Entrant(str(path), tuple(inputs), tuple(outputs))


def _unchanged(loaded: Loaded, options: Options) -> Result | None:
    """The input in the form that was asked for. None if that takes rules."""
    try:
        return optimize_module(
            loaded.module, replace(options, rules=(), schedule=None, disable=(), cost="ops")
        )
    except SaturateError:
        return None


def _instead(result: Result, plain: Result, latency: Latency) -> Result:
    stats = replace(
        result.stats,
        ops_after=plain.stats.ops_after,
        islands_after=plain.stats.islands_after,
        cost_after=result.stats.cost_before,
        cost_bound=None,
        assumptions=plain.stats.assumptions,
        rules={name: replace(each, used=0) for name, each in result.stats.rules.items()},
        latency=latency,
    )
    return Result(plain.module, stats)
