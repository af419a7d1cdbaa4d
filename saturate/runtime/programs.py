"""The kinds of program that TensorFlow is asked to run."""

from __future__ import annotations

import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from saturate.runtime.calls import Call, Seen, Setting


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

        return open_graph(Path(self.path), self.inputs, self.outputs, self.fixed)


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

        return open_function(self.path)


class Entrant(NamedTuple):
    """A program to time: a SavedModel's folder, or a GraphDef with its inputs and outputs."""

    path: str
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    fixed: Mapping[str, str] = {}
