"""What every format offers: a way to a module, and a way back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from saturate.formats.paths import Format
from saturate.ir.core import Module

if TYPE_CHECKING:
    from saturate.formats.protobuf.export_graph import ExportedGraph


class Selection(NamedTuple):
    """`--inputs`, `--outputs` and `--set`."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    fixed: Mapping[str, str]
    variables_as_inputs: bool = False
    """For running a SavedModel: take its variables as arguments, not from its checkpoint."""


class Source(ABC):
    format = Format.MLIR
    path: Path | None = None
    """The file or folder that must not be written to."""
    is_tensorflows = True
    """TensorFlow's runtime can load it as it is."""

    @abstractmethod
    def module(self, selection: Selection) -> Module:
        """All that must be kept, for optimizing and writing back."""

    def runnable(self, selection: Selection) -> Module:
        """What the program computes, as functions that can be run and compared."""
        return self.module(selection)

    @abstractmethod
    def has(self, name: str) -> bool:
        """Whether `name` is one that a selection may use."""

    def by_tensor(self, selection: Selection) -> Selection:
        """With the names of a graph's tensors in place of any other names for them."""
        return selection

    def comparable(
        self, selection: Selection, before: Module, after: Module
    ) -> tuple[Module, Module]:
        """Two forms of `module(selection)`, as functions that can be compared."""
        return before, after

    def export(self, module: Module) -> ExportedGraph:
        from saturate.formats.protobuf.export_graph import export_graph

        return export_graph(module)

    def write_saved_model(self, module: Module, folder: Path) -> None:
        from saturate.formats.protobuf.saved_model import write_serving_model

        write_serving_model(module, self.export(module), folder)

    def rebuild(self, module: Module) -> object:
        return None
