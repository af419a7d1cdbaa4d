"""One run of a function, from inputs to outcome."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from saturate.errors import SaturateError
from saturate.interpreter.inputs import arguments_of, function_name, variables_of
from saturate.interpreter.machine import Machine, Task
from saturate.interpreter.observer import Observer
from saturate.interpreter.outcome import Failed, Outcome
from saturate.interpreter.schedule import Schedule, Seeded, Thread
from saturate.interpreter.state import State
from saturate.interpreter.values import Datum, Ref, Variable, boxed
from saturate.ir.core import Module, Op
from saturate.ops.primitives import Array
from saturate.ops.table import OpTable
from saturate.rewrite.definitions import standard_ops

STEP_LIMIT = 1_000_000


class Loading(NamedTuple):
    """A function that a loader runs, with the paths that it is given."""

    module: Module
    function: str
    inputs: Sequence[bytes]


def run(
    module: Module,
    inputs: Sequence[Any] = (),
    function: str | None = None,
    schedule: int | Schedule | None = None,
    *,
    variables: Mapping[str, Any] | None = None,
    seed: int = 0,
    step_limit: int = STEP_LIMIT,
    observer: Observer | None = None,
    ops: OpTable | None = None,
    loading: Sequence[Loading] = (),
) -> Outcome:
    """Run a function. For a resource or ref argument, the input is the variable's contents.

    `schedule` is a seed for the order of what a graph leaves unordered, and `seed` one for random
    ops. `variables` fills variables by their shared names. What TensorFlow would raise is in
    `Outcome.error`; what we cannot run raises `CannotRun`. `loading` comes first, and is no part
    of the outcome.
    """
    entry = module.functions[function_name(module, function)]
    schedule = Seeded(schedule) if isinstance(schedule, int) else schedule or Schedule()
    machine = Machine(
        module, schedule, observer or Observer(), seed, step_limit, ops or standard_ops()
    )
    shared = machine.state.variables
    declared = variables_of(module) if variables else {}
    for name, value in (variables or {}).items():
        contents = declared[name].converted(value) if name in declared else np.asarray(value)
        shared[name] = Variable(name, contents)

    given = set(shared)
    load(loading, machine.state, Observer())
    loaded = {name: v.contents for name, v in shared.items() if name not in given}
    arguments = _bind(entry, inputs, shared)
    initial = {name: variable.contents for name, variable in shared.items()}
    results: list[Array] = []
    error = None
    try:
        with np.errstate(all="ignore"):
            for _ in _call(machine, entry, arguments, results):
                pass
    except Failed as failed:
        error = failed.failure
    except RecursionError:
        raise machine.cannot_run(entry, "calls and regions nest too deeply") from None
    return Outcome(
        tuple(results),
        {
            name: v.contents
            for name, v in shared.items()
            if v.contents is not None and v.contents is not loaded.get(name)
        },
        tuple(machine.state.printed),
        error,
        frozenset(machine.detector.races),
        machine.state.drew,
        machine.stale_alias,
        frozenset(name for name, contents in initial.items() if shared[name].contents is contents),
        machine.switched_failure,
    )


def load(steps: Sequence[Loading], state: State, observer: Observer) -> None:
    for module, function, paths in steps:
        machine = Machine(module, Schedule(), observer, 0, STEP_LIMIT, standard_ops())
        machine.state, inputs = state, [np.array(path, object) for path in paths]
        try:
            list(_call(machine, module.functions[function], [*inputs], []))
        except Failed as failed:
            message = f"loading fails: {failed.failure.message}"
            raise machine.cannot_run(failed.failure.op, message) from None


def _bind(entry: Op, inputs: Sequence[Any], shared: dict[str, Variable]) -> list[Datum]:
    wanted = arguments_of(entry)
    if len(inputs) != len(wanted):
        raise SaturateError(f"the function takes {len(wanted)} inputs, not {len(inputs)}")
    arguments: list[Datum] = []
    for index, (each, value) in enumerate(zip(wanted, inputs)):
        if each.alias_of is not None:
            arguments.append(arguments[each.alias_of])
        elif each.is_variable:
            variable = shared[f"%arg{index}"] = Variable(f"%arg{index}", each.converted(value))
            arguments.append(
                Ref(variable) if entry.body.args[index].type.is_ref else boxed(variable)
            )
        else:
            arguments.append(each.converted(value))
    return arguments


def _call(machine: Machine, entry: Op, arguments: list[Datum], results: list[Array]) -> Task[None]:
    thread = Thread()
    returned = yield from machine.run_region(entry.regions[0], arguments, {}, thread)
    results += yield from machine.tensors(entry, returned, thread)
