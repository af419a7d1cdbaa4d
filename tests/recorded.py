"""The corpus's programs, with the results that TensorFlow gave for them."""

import json
from typing import NamedTuple

from saturate.formats import load_runnable
from saturate.interpreter import run
from saturate.interpreter.comparison import same_elements
from saturate.interpreter.literals import as_dtype, dtype_of


class Recorded(NamedTuple):
    inputs: list
    results: list
    variables: list | None = None
    printed: list | None = None


def pair_case(folder):
    """A, B, the verdict, and the recorded runs of A."""
    case = json.loads((folder / "case.json").read_text())
    a, b = (load_runnable(folder / name) for name in ("a.mlir", "b.mlir"))
    recorded = Recorded(case["witness"], case["a"], case.get("a_variables"), case.get("a_printed"))
    return a, b, case["verdict"], [] if recorded.inputs is None else [recorded]


def control_flow_case(path):
    """The graph, its recorded runs, and whether TensorFlow's own pipeline breaks it."""
    expected = json.loads(path.with_name("expected.json").read_text())
    case = expected["cases"][path.name]
    recorded = list(map(Recorded, expected["inputs"], case["results"]))
    return load_runnable(path), recorded, case["tf_standard_pipeline"] == "different"


def gives_recorded(module, runs, schedules=(None, 0, 1)):
    return all(
        _matches(run(module, recorded.inputs, schedule=schedule), recorded)
        for recorded in runs
        for schedule in schedules
    )


def _matches(outcome, recorded):
    return (
        _same(outcome.results, recorded.results)
        and (recorded.variables is None or _same(outcome.variables.values(), recorded.variables))
        and list(outcome.effects) == (recorded.printed or [])
    )


def _same(arrays, lists):
    expected = [as_dtype(values, dtype_of(x)) for x, values in zip(arrays, lists)]
    return len(arrays) == len(lists) and all(
        x.shape == y.shape and same_elements(x, y).all() for x, y in zip(arrays, expected)
    )
