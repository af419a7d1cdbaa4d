"""The reference interpreter: what a program does, on NumPy."""

from saturate.interpreter.comparison import Difference, first_difference
from saturate.interpreter.entry import STEP_LIMIT, run
from saturate.interpreter.inputs import random_inputs
from saturate.interpreter.outcome import CannotRun, Failure, Outcome

__all__ = [
    "STEP_LIMIT",
    "CannotRun",
    "Difference",
    "Failure",
    "Outcome",
    "first_difference",
    "random_inputs",
    "run",
]
