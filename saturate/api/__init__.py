"""The functions of the public API.

A *program* is a `Module`, MLIR text, a path (to MLIR, a GraphDef or a SavedModel), a `GraphDef`
or a concrete `tf.function`. For the last four, `inputs` and `outputs` name feeds and fetches, and
`fixed` gives inputs constant values, as `--inputs`, `--outputs` and `--set` do. `shape` gives
inputs shapes, as in `{"x": (1, 224, 224, 3)}`, and `freeze` makes constants of variables.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from saturate import formats
from saturate.errors import SaturateError
from saturate.formats.paths import check_outputs
from saturate.ir.reader import parse_module
from saturate.options import Options

if TYPE_CHECKING:
    from saturate.equiv.verdict import Verdict
    from saturate.interpreter import Outcome
    from saturate.ir.core import Module
    from saturate.optimize.session import Session
    from saturate.results import Result


def parse(text: str, path: str = "<input>") -> Module:
    """Read and verify MLIR. `path` is the name that errors give."""
    return parse_module(text, path)


def load(
    program: object,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    shape: formats.Shapes | None = None,
    freeze: bool = False,
) -> Module:
    """Any program as a `Module`."""
    return formats.load(program, inputs, outputs, fixed, shape, freeze).module


def optimize(
    program: object,
    *,
    output: str | os.PathLike[str] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    shape: formats.Shapes | None = None,
    freeze: bool = False,
    trace: bool = False,
    check: bool = False,
    tensorflow: bool = False,
    **options: Any,
) -> Result:
    """Optimize a program, which is left as it is. `options` are the fields of `Options`.

    With `output`, the result is also written there, in the format that the path names.
    With `check`, what was made is read back and compared with the program: `Result.verdict` tells
    how that went, and a difference raises `OutputDiffers` before anything is written.
    `tensorflow` implies `check`, and runs both in the installed TensorFlow as well.
    """
    settings = Options(**options)
    if (check or tensorflow) and settings.expanded().lowers_to_stablehlo:
        raise SaturateError("check is for TensorFlow programs, not StableHLO")
    check_outputs({"the output": output}, files_of(settings))
    if tensorflow:
        start_tensorflow()
    loaded, session = open_session(program, settings, inputs, outputs, fixed, output, shape, freeze)
    with session:
        session.run()
        result = result_of(loaded, session, trace)
    with delivering(loaded, result, session.options, output, check, tensorflow) as delivered:
        return delivered


def result_of(loaded: formats.Loaded, session: Session, trace: bool = False) -> Result:
    """Under `--cost latency`, the faster of its result and its input."""
    result = session.result(trace)
    if session.options.cost != "latency":
        return result
    from saturate.api.race import raced

    return raced(loaded, result, session.options)


@contextmanager
def delivering(
    loaded: formats.Loaded,
    result: Result,
    options: Options,
    output: str | os.PathLike[str] | None,
    check: bool,
    tensorflow: bool,
) -> Iterator[Result]:
    """`result` with its model and its verdict. It is written when the block ends."""
    result = replace(
        result, model=loaded.rebuild(result.module), placeholders=dict(loaded.source.placeholders)
    )
    if check or tensorflow:
        from saturate.api.checking import checked  # imports the prover and the search

        with checked(loaded, result, options, output, tensorflow) as result:
            yield result
        return
    yield result
    if output is not None:
        loaded.save(result.module, output)


def start_tensorflow() -> None:
    """Early, so that its import overlaps our own work."""
    from saturate import tensorflow_process

    tensorflow_process.start()


def files_of(options: Options) -> list[str]:
    """The rule files that an optimization reads."""
    from saturate.rewrite.library import load_rules

    units = load_rules(options.expanded().rules).units
    return [each.file.path for unit in units for each in unit.closure]


def start(
    program: object,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    shape: formats.Shapes | None = None,
    freeze: bool = False,
    **options: Any,
) -> Session:
    """Load a program into an e-graph, to run its iterations one at a time."""
    return open_session(program, Options(**options), inputs, outputs, fixed, None, shape, freeze)[1]


def open_session(
    program: object,
    options: Options,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    output: str | os.PathLike[str] | None = None,
    shape: formats.Shapes | None = None,
    freeze: bool = False,
) -> tuple[formats.Loaded, Session]:
    from saturate.optimize.session import Session

    kind = Session
    if lowers := options.expanded().lowers_to_stablehlo:
        from saturate.formats.stablehlo import Lowering

        kind = Lowering
    began = time.perf_counter()
    loaded = formats.load(
        program,
        inputs,
        outputs,
        fixed,
        shape,
        freeze,
        whole=not lowers,
        keeps_records=options.form != "functional",
        has_gradients="no_gradients" not in options.assume,
    )
    reading = time.perf_counter() - began
    session = kind(loaded.module, loaded.adapted(options, output))
    session.seconds["read"] = reading
    return loaded, session


def equivalent(
    a: object,
    b: object,
    *,
    function: str | None = None,
    rules: Sequence[str | os.PathLike[str]] = (),
    assume: Sequence[str] = (),
    explain: bool = False,
    time_limit: float = 60.0,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    tensorflow: bool = False,
    pair: Mapping[str, str] | None = None,
    shape: formats.Shapes | None = None,
) -> Verdict:
    """Prove that every outcome of `b` is one of `a`, or find an input that tells them apart.

    With `tensorflow`, both also run in the installed TensorFlow, and a difference there counts.
    `pair` gives, for inputs and outputs of `a`, their other names in `b`.
    """
    from saturate.equiv.check import compare
    from saturate.formats.pairing import pair_sides

    if tensorflow:
        start_tensorflow()
    sides = formats.open_sides(a, b, inputs, outputs, fixed, pair, shape)
    pairing = pair_sides(*sides, function, gradients="no_gradients" not in assume)
    verdict = compare(pairing, rules, assume, explain, time_limit)
    if not tensorflow or verdict.status == "different":
        return verdict
    from saturate.rewrite.rule import expand_assumptions
    from saturate.runtime.check import ask_tensorflow

    return ask_tensorflow(*sides, pairing.pairs, expand_assumptions(assume), time_limit).on(verdict)


def run(
    program: object,
    inputs: Sequence[Any] = (),
    *,
    function: str | None = None,
    schedule: int | None = None,
    variables: Mapping[str, Any] | None = None,
    seed: int = 0,
    rules: Sequence[str | os.PathLike[str]] = (),
) -> Outcome:
    """Run a function on the reference interpreter, with an array for each argument.

    For a resource argument, that is the variable's contents; `variables` fills named ones.
    `schedule` seeds the order of what a graph leaves unordered, and `seed` the random ops.
    `rules` are files that define custom ops.
    """
    from saturate import interpreter
    from saturate.rewrite.library import load_rules

    module, loading = formats.load_to_run(program)
    ops = load_rules(Options(rules=rules).rules).ops
    return interpreter.run(
        module, inputs, function, schedule, variables=variables, seed=seed, ops=ops, loading=loading
    )


def run_pipeline(program: object, pipeline: str) -> Module:
    """Run TensorFlow's passes, written as for tf-opt's `-pass-pipeline`, on a copy of a program."""
    from saturate import passes

    return passes.run_pipeline(load(program), pipeline)
