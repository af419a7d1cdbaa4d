"""One seed: build the program, optimize it, and have TensorFlow judge what was written."""

import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from saturate import tensorflow_process
from saturate.errors import SaturateError
from saturate.rewrite.rule import expand_assumptions
from saturate.runtime.calls import BACKWARD, FORWARD, Call
from saturate.runtime.compare import compare
from saturate.runtime.programs import GraphFile, Program, SavedModel

KINDS = ("V1 graph", "graph with If and While", "function", "SavedModel", "V1 SavedModel")
_MIX = (0, 2, 1, 0, 3, 2, 1, 0, 2, 4, 1)
_SHAPES = ((2, 3), (6,), (3, 2, 2), (1, 4), (), (2, 1, 3, 2), (2, 1, 2, 1, 2, 2), (2, 1) * 4)
_SECONDS = 180


class Recipe(NamedTuple):
    seed: int
    kind: str
    ops: int
    shapes: tuple
    declared: tuple
    """The shapes as TensorFlow is told them."""
    assume: tuple
    rules: tuple = ("default",)
    form: str = "minimal"
    inputs = ("x0", "x1", "x2")
    outputs = ("y0", "y1", "y2", "y3")

    @classmethod
    def of(cls, seed, rules=("default",)):
        random = np.random.default_rng([seed, 0])
        shapes = tuple(_SHAPES[i] for i in random.integers(len(_SHAPES), size=len(cls.inputs)))
        declared = tuple(tuple(None if random.random() < 0.2 else n for n in s) for s in shapes)
        assume = ("fast_math",) * (seed % 5 == 3) + ("no_gradients",) * (seed % 7 == 3)
        ops = round(40 * 25 ** (random.random() ** 3))
        return cls(seed, KINDS[_MIX[seed % len(_MIX)]], ops, shapes, declared, assume, tuple(rules))

    @property
    def is_graph(self):
        return "graph" in self.kind

    @property
    def fetches(self):
        return (*self.outputs, "^start") if self.is_graph else self.outputs

    @property
    def options(self):
        return {"assume": self.assume, "rules": self.rules, "form": self.form}

    def calls(self):
        """Ordinary inputs, ties and special values; in a session, also some outputs alone."""
        random = np.random.default_rng([self.seed, 1])

        def inputs(values, share):
            drawn = (random.uniform(-2, 2, shape) for shape in self.shapes)
            return tuple(
                np.where(random.random(x.shape) < share, random.choice(values, x.shape), x).astype(
                    "f"
                )
                for x in drawn
            )

        everything = tuple(range(len(self.outputs)))
        calls = [Call(inputs([0], 0), fetched=everything)]
        if self.kind != "function":
            calls.append(Call(inputs([0], 0), fetched=(int(random.integers(len(self.outputs))),)))
        if "fast_math" in self.assume:  # rounding may decide a tie either way
            calls.append(Call(inputs([0], 0), fetched=everything))
        else:
            calls.append(Call(inputs([-1, 0, 0, 1, 1.5, 6], 1), fetched=everything))
            calls.append(Call(inputs([np.nan, np.inf, -np.inf, -0.0], 0.2), fetched=everything))
        start = Call((None,) * len(self.inputs), fetched=(len(self.outputs),))
        return [start, *calls] if self.is_graph else calls


@dataclass(frozen=True, eq=False)
class _Traced(Program):
    """A function cannot leave its process unchanged, so each process builds and optimizes it."""

    recipe: Recipe
    is_optimized: bool

    def open(self):
        return _building("open_function", self.recipe, self.is_optimized)


def _building(name, *arguments):
    return getattr(import_module("tests.random_models.building"), name)(*arguments)


class Report(NamedTuple):
    recipe: Recipe
    ops: int
    fault: str | None = None
    obstacle: str | None = None
    """Why TensorFlow could not build or run the original."""
    gradients: bool = False
    is_whole: bool = False
    """No function was left as it is."""
    is_proved: bool = False


def trial(recipe, folder=None, proves=False):
    """The programs stay in `folder`, if one is given."""
    with tempfile.TemporaryDirectory() as scratch:
        suffix = ".pb" if recipe.is_graph else ""
        paths = [Path(folder or scratch, f"{side}{recipe.seed}{suffix}") for side in "ab"]
        try:
            ops = tensorflow_process.call(True, _SECONDS, _building, "write", recipe, paths[0])
        except (SaturateError, tensorflow_process.Crash) as error:
            return Report(recipe, 0, obstacle=str(error))
        return judged(recipe, paths, ops, proves)


def judged(recipe, paths, ops, proves):
    """Optimizes the first of the `paths`, which has `ops` ops, into the second."""
    try:
        stats = tensorflow_process.call(True, _SECONDS, _building, "optimize", recipe, *paths)
        if recipe.kind == "function":  # or the judge would count this time against B
            tensorflow_process.call(False, _SECONDS, _building, "optimize", recipe, *paths)
    except (SaturateError, tensorflow_process.Crash) as error:
        return Report(recipe, ops, f"the optimizer fails: {error}")
    if recipe.kind == "function":
        programs = [_Traced(recipe, False), _Traced(recipe, True)]
    else:
        kind = GraphFile if recipe.is_graph else SavedModel
        programs = [kind(str(path), recipe.inputs, recipe.fetches) for path in paths]
    # The settings that cost most and show least take turns.
    settings = (*FORWARD[:2], FORWARD[2 + recipe.seed // 2 % 2], BACKWARD[recipe.seed % 2])
    assume = expand_assumptions(recipe.assume)
    found = compare(*programs, recipe.calls(), assume, settings=settings)
    fault = found.mismatch and str(found.mismatch)
    status = proves and tensorflow_process.call(True, _SECONDS, _building, "check", recipe, *paths)
    fault = fault or ("the check finds a difference" if status == "different" else None)
    outcome = found.obstacle, found.gradients, not stats.skipped, status == "equivalent"
    return Report(recipe, ops, fault, *outcome)
