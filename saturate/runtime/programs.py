"""What TensorFlow is asked to run, under which settings, and what it answers."""

from __future__ import annotations

import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from saturate.ops.kernels import Array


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


class Runner(Protocol):
    @property
    def is_reusable(self) -> bool:
        """Whether another run would start from a fresh state."""

    def run(self, calls: Sequence[Call], setting: Setting) -> list[Seen]: ...


@dataclass(frozen=True, eq=False)
class Program(ABC):
    """It travels to TensorFlow's process as a pickle, and is opened there."""

    key: uuid.UUID = field(default_factory=uuid.uuid4, kw_only=True)
    """That process keeps the last few programs open under their keys."""

    @abstractmethod
    def open(self) -> Runner: ...


@dataclass(frozen=True, eq=False)
class Mlir(Program):
    """TensorFlow runs no MLIR, so this is exported first."""

    text: str
    function: str = "main"

    def open(self) -> Runner:
        from saturate.runtime.graphs import open_mlir

        return open_mlir(self.text, self.function)


@dataclass(frozen=True, eq=False)
class GraphFile(Program):
    path: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    """Tensors, and nodes to run as `^name`."""
    fixed: Mapping[str, str] = field(default_factory=dict)
    """Literals to feed, where the graph has such a tensor."""

    def open(self) -> Runner:
        from saturate.runtime.graphs import open_graph

        return open_graph(self)


@dataclass(frozen=True, eq=False)
class SavedModel(GraphFile):
    """Its inputs and outputs may also be named by the keys of `signature`."""

    signature: str = "serving_default"

    def open(self) -> Runner:
        from saturate.runtime.functions import SavedModelRunner

        return SavedModelRunner(self)


@dataclass(frozen=True, eq=False)
class SavedFunction(Program):
    """A concrete function, as `functions.save_function` left it at `path`."""

    path: str

    def open(self) -> Runner:
        from saturate.runtime.functions import open_function

        return open_function(self)
