"""What a run shows."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

from saturate.errors import SaturateError
from saturate.interpreter.literals import SHOWN_ELEMENTS, show_tensor, tensor_to_json
from saturate.ir.core import Module, Op
from saturate.ops.primitives import Array

FailureKind = Literal["assertion", "dead_result", "stuck", "bad_operand", "bad_value"]


class CannotRun(SaturateError):
    """The interpreter cannot tell what the program does: a kernel is missing, or a limit is hit."""

    def __init__(self, message: str, module: Module, op: Op, hint: str = "") -> None:
        super().__init__(message)
        self.message, self._module, self._op, self._hint = message, module, op, hint

    def located(self) -> SaturateError:
        """The error with its place in the source, which takes time to find."""
        return self._module.error(self._op, self.message, self._hint)


class Endless(CannotRun):
    """The step limit was reached."""


@dataclass(frozen=True)
class Failure:
    """An error that TensorFlow would raise too."""

    kind: FailureKind
    message: str
    op: Op = field(compare=False, repr=False)


class Failed(Exception):
    def __init__(self, kind: FailureKind, message: str, op: Op) -> None:
        self.failure = Failure(kind, message, op)


@dataclass(frozen=True, eq=False)
class Outcome:
    results: tuple[Array, ...]
    """Empty if the run failed."""
    variables: dict[str, Array]
    """Final contents: `%arg0` for an argument, and its shared name for any other variable."""
    effects: tuple[str, ...]
    """What was printed, in order."""
    error: Failure | None = None
    races: frozenset[Hashable] = frozenset()
    """What was used in no fixed order. If nothing was, every schedule gives this outcome."""
    random: bool = False
    """Whether unseeded random numbers were drawn."""
    stale_alias: bool = False
    """Whether a tensor was used after a write to a ref whose buffer TensorFlow may let it share."""
    unchanged: frozenset[str] = frozenset()
    """The variables that were never written."""
    switched_failure: Failure | None = None
    """That of an op whose result went to a Switch. TensorFlow fails even if no branch uses it."""

    @property
    def _notable_variables(self) -> dict[str, Array]:
        """Not a model's weights, unless it trains them."""
        return {
            name: contents
            for name, contents in self.variables.items()
            if name not in self.unchanged or contents.size <= SHOWN_ELEMENTS
        }

    def lines(self, in_full: bool = False) -> list[str]:
        lines = [f"printed {text!r}" for text in self.effects]
        lines += [f"result {i} = {show_tensor(x, in_full)}" for i, x in enumerate(self.results)]
        lines += [
            f"variable {n} = {show_tensor(x, in_full)}" for n, x in self._notable_variables.items()
        ]
        if self.error:
            lines.append(f"failed: {self.error.message}")
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        return {
            "results": [tensor_to_json(x, limit) for x in self.results],
            "variables": {
                name: tensor_to_json(x, limit) for name, x in self._notable_variables.items()
            },
            "effects": list(self.effects),
            "error": self.error and {"kind": self.error.kind, "message": self.error.message},
        }
