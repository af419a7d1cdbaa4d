"""How TensorFlow is asked to run a program, and what it answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from saturate.ops.primitives import Array


class Setting(NamedTuple):
    grappler: bool
    onednn: bool
    gradients: bool = False

    def __str__(self) -> str:
        grappler, onednn = ("on" if each else "off" for each in (self.grappler, self.onednn))
        return f"Grappler {grappler} and oneDNN {onednn}"


PLAIN, DEFAULT = Setting(False, False), Setting(True, True)
FORWARD = (PLAIN, DEFAULT, Setting(True, False), Setting(False, True))
BACKWARD = (PLAIN._replace(gradients=True), DEFAULT._replace(gradients=True))


@dataclass(frozen=True, eq=False)
class Call:
    """One run. A sequence of them starts from a fresh state, and carries it along."""

    inputs: tuple[Array | None, ...]
    """For a resource, its contents. None is not fed."""
    variables: Mapping[str, Array] = field(default_factory=dict)
    """Stored first, by shared name."""
    fetched: tuple[int, ...] | None = None
    """Positions among the program's outputs; by default all."""

    @property
    def arrays(self) -> list[Array]:
        return [x for x in (*self.inputs, *self.variables.values()) if x is not None]


class Seen(NamedTuple):
    """What one call showed."""

    values: Mapping[str, Array]
    """By subject: `result 0`, `variable v`, `the gradient by input 1`."""
    error: str | None = None
