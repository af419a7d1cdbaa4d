"""Optimize TensorFlow programs, and check them for equivalence, with rules and e-graphs.

The names in `__all__` are the public API; everything else is internal. Most are imported when
first used, so that the command line starts quickly.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from saturate.results import Result, Stats

if TYPE_CHECKING:
    from saturate.api import equivalent, load, optimize, parse, run, run_pipeline, start
    from saturate.authoring.discover import Discovery, discover
    from saturate.authoring.verify import RuleReport, verify
    from saturate.equiv.verdict import OutputDiffers, Verdict
    from saturate.errors import SaturateError, SourceError
    from saturate.extract.costs import CostedOp
    from saturate.extract.problem import Extraction, ExtractionProblem
    from saturate.interpreter import Outcome
    from saturate.ir.core import Module
    from saturate.lab.show import show
    from saturate.lab.sweep import sweep
    from saturate.optimize.session import Session
    from saturate.options import Options

__version__ = "0.1.0"

# The first import of the package `optimize` binds that name here, which belongs to the function.
importlib.import_module("saturate.optimize")
del globals()["optimize"]

_HOMES = {
    "api": "equivalent load optimize parse run run_pipeline start",
    "authoring.discover": "Discovery discover",
    "authoring.verify": "RuleReport verify",
    "extract.costs": "CostedOp",
    "extract.problem": "Extraction ExtractionProblem",
    "optimize.session": "Session",
    "equiv.verdict": "OutputDiffers Verdict",
    "errors": "SaturateError SourceError",
    "interpreter": "Outcome",
    "ir.core": "Module",
    "lab.show": "show",
    "lab.sweep": "sweep",
    "options": "Options",
}

__all__ = [
    "CostedOp",
    "Discovery",
    "Extraction",
    "ExtractionProblem",
    "Module",
    "Options",
    "Outcome",
    "OutputDiffers",
    "Result",
    "RuleReport",
    "SaturateError",
    "Session",
    "SourceError",
    "Stats",
    "Verdict",
    "discover",
    "equivalent",
    "load",
    "optimize",
    "parse",
    "run",
    "run_pipeline",
    "show",
    "start",
    "sweep",
    "verify",
]


def _result_html(result: Result) -> str:
    from saturate.lab.report import result_html

    return result_html(result)


# Notebooks look for a method, and the layer that defines a result cannot draw.
Result._repr_html_ = _result_html  # type: ignore[attr-defined]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"saturate.{home}"), name)
    raise AttributeError(f"module 'saturate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
