"""What every format offers: a way to a module, and a way back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from saturate.formats.fixed import show_shape
from saturate.formats.paths import Format
from saturate.ir.core import Module
from saturate.ir.types import Shape

if TYPE_CHECKING:
    from saturate.formats.protobuf.export_graph import ExportedGraph


class Selection(NamedTuple):
    """`--inputs`, `--outputs`, `--set`, `--shape` and `--freeze`."""

    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    fixed: Mapping[str, str] = {}
    variables_as_inputs: bool = False
    """For running a SavedModel: take its variables as arguments, not from its checkpoint."""
    adds: bool = False
    """For comparing a SavedModel: the outputs are besides its signatures, not in their place."""
    keeps_records: bool = True
    """In a V1 SavedModel, the conds and loops that gradients need stay just as they are."""
    has_gradients: bool = True
    """Without those records, a loop that stops gradients is then refused."""
    partners: Mapping[str, str] = {}
    """`--pair`: for a name in the other program of a comparison, this one's."""
    shapes: Mapping[str, Shape] = {}
    freezes: bool = False

    def flags(self) -> list[str]:
        ends = {"inputs": self.inputs, "outputs": self.outputs}
        return [
            *(f"--{flag}={','.join(names)}" for flag, names in ends.items() if names),
            *(f"--set={name}={value}" for name, value in self.fixed.items()),
            *(f"--shape={name}={show_shape(shape)}" for name, shape in self.shapes.items()),
        ]


class Source(ABC):
    format = Format.MLIR
    name = ""
    """What messages and commands call it."""
    path: Path | None = None
    """The file or folder that must not be written to."""
    is_tensorflows = True
    """TensorFlow's runtime can load it as it is."""
    placeholders: Mapping[str, str] = {}
    """For each input that could not keep its name, the new one."""

    def repaired(self, selection: Selection) -> tuple[Source, Selection]:
        """What to read in its place, if it cannot be read with this selection as it is."""
        return self, selection

    def is_served_apart(self, selection: Selection) -> bool:
        """Whether it is a SavedModel of which this selection leaves only the signatures."""
        return False

    def caveat(self) -> str | None:
        """What it leaves out of the program that the user gave."""
        return None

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

    def has_function(self, name: str) -> bool:
        """Whether `name` is in its library."""
        return False

    def around(self, graph: Source) -> Source:
        """A SavedModel with the graph of another in place of its own; for other formats, that."""
        return graph

    def as_file(self, scratch: Path) -> Path:
        """Where another process can read it. A GraphDef in memory is written to `scratch`."""
        return self.path or scratch

    def export(self, module: Module) -> ExportedGraph:
        from saturate.formats.protobuf.export_graph import export_graph

        return export_graph(module)

    def write_saved_model(self, module: Module, folder: Path) -> None:
        from saturate.formats.protobuf.serving import write_serving_model

        write_serving_model(module, self.export(module), folder)

    def avoided_ops(self, module: Module) -> Sequence[str]:
        """Those that the TensorFlow which made it may lack."""
        return ()

    def rebuild(self, module: Module, selection: Selection) -> object:
        return None


class Side(NamedTuple):
    """One of two programs that are compared."""

    source: Source
    selection: Selection
