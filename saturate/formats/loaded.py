"""A program that has been read, and the way back to the format that it came in."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from pathlib import Path

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.formats.entry import PARTIAL_RUNS
from saturate.formats.paths import Format, output_format, saved_model_file
from saturate.formats.source import Selection, Source
from saturate.ir.core import Module
from saturate.ir.printer import print_module
from saturate.options import Options


class Loaded:
    """`module` is the program. Its source remembers what a module does not hold."""

    def __init__(self, source: Source, selection: Selection, module: Module) -> None:
        self._source, self._selection = source, selection
        self.module = module

    @property
    def partial_runs(self) -> bool:
        """The value for `Options.partial_runs`."""
        return PARTIAL_RUNS in self.module.op.attrs

    def adapted(self, options: Options, output: str | os.PathLike[str] | None = None) -> Options:
        """`options` with what this program's format, and that of the `output`, ask for."""
        to_graph = output is not None and self.check_output(output) is not Format.MLIR
        return replace(
            options,
            partial_runs=options.partial_runs or self.partial_runs,
            for_runtime=options.for_runtime or self._source.is_tensorflows or to_graph,
        )

    def check_output(self, path: str | os.PathLike[str]) -> Format:
        """The format that `path` names, if saving there would destroy nothing but an old output."""
        name = os.fspath(path)
        format = output_format(name, self._source.format)
        if name == "-":
            return format
        target, source = Path(name).resolve(), self._source.path
        if source is not None:
            source = source.resolve()
            if target.is_relative_to(source) or source.is_relative_to(target):
                raise SaturateError(f"cannot write {name}: that would change the input")
        if not target.parent.is_dir():
            raise SaturateError(f"cannot write {name}: there is no folder {Path(name).parent}")
        if format is Format.SAVED_MODEL and target.exists() and not saved_model_file(target):
            is_empty_folder = target.is_dir() and not any(target.iterdir())
            if not is_empty_folder:
                raise SaturateError(f"cannot write {name}: it exists and is not a SavedModel")
        return format

    def save(self, module: Module, path: str | os.PathLike[str]) -> None:
        """Write `module`, a form of this program, in the format that `path` names."""
        format, target = self.check_output(path), Path(path)
        if format is Format.MLIR:
            text = print_module(module, locations=True)  # they hold the names of a graph's nodes
            if os.fspath(path) == "-":
                sys.stdout.write(text)
            else:
                write_atomically(target, text)
        elif format is Format.GRAPH_DEF:
            from saturate.formats.protobuf.messages import write_message

            write_message(self._source.export(module).graph_def, target)
        else:
            from saturate.formats.folders import replacing_folder

            with replacing_folder(target) as folder:
                self._source.write_saved_model(module, folder)

    def caveat(self, path: str | os.PathLike[str]) -> str | None:
        """What saving to `path` leaves behind, for the user to know."""
        kind = self._source.format
        if kind is Format.SAVED_MODEL and output_format(os.fspath(path), kind) is not kind:
            return "only the graph was written; write a folder to keep the variables and assets too"
        return None

    def comparable(self, module: Module) -> tuple[Module, Module]:
        """This program and `module`, a form of it, to compare. Of a SavedModel, the signatures."""
        return self._source.comparable(self._selection, self.module, module)

    def rebuild(self, module: Module) -> object:
        """`module` as the kind of TensorFlow object that was loaded; None for other sources."""
        return self._source.rebuild(module)
