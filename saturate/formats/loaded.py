"""A program that has been read, and the way back to the format that it came in."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from saturate.analysis.effects import PARTIAL_RUNS
from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.formats.folders import foreign_files, move_folder, scratch_for
from saturate.formats.paths import Format, output_format, saved_model_file
from saturate.formats.source import Selection, Side, Source
from saturate.ir.core import Module
from saturate.ir.printer import print_module
from saturate.options import Options

Output = str | os.PathLike[str]


class Loaded:
    """`module` is the program. Its source remembers what a module does not hold."""

    def __init__(
        self, source: Source, selection: Selection, module: Module, original: Source | None = None
    ) -> None:
        self.source, self.selection, self.module = source, selection, module
        self.original = original or source
        """What the user gave, where `source` is only a part of that."""

    @property
    def original_side(self) -> Side:
        """What an output is compared with."""
        return Side(self.original, self.selection._replace(adds=True, freezes=False))

    @property
    def partial_runs(self) -> bool:
        """The value for `Options.partial_runs`."""
        return PARTIAL_RUNS in self.module.op.attrs

    def adapted(self, options: Options, output: Output | None = None) -> Options:
        """`options` with what this program's format, and that of the `output`, ask for."""
        to_graph = output is not None and self.check_output(output) is not Format.MLIR
        stays_graph = (to_graph or output is None) and options.target is None
        may_run = self.source.is_tensorflows or to_graph
        is_lowered = "tf.*" in options.expanded().illegal
        return replace(
            options,
            illegal=options.illegal
            or (self.source.avoided_ops(self.module) if stays_graph else ()),
            partial_runs=options.partial_runs or self.partial_runs,
            keep_control_flow=options.keep_control_flow or (may_run and stays_graph),
            for_runtime=options.for_runtime or (may_run and not is_lowered),
        )

    def check_output(self, path: Output) -> Format:
        """The format that `path` names, if saving there would destroy nothing but an old output."""
        name = os.fspath(path)
        format = output_format(name, self.source.format)
        if name == "-":
            return format
        target, source = Path(name).resolve(), self.source.path
        if source is not None:
            source = source.resolve()
            if target.is_relative_to(source) or source.is_relative_to(target):
                raise SaturateError(f"cannot write {name}: that would change the input")
        if not target.parent.is_dir():
            raise SaturateError(f"cannot write {name}: there is no folder {Path(name).parent}")
        if format is Format.SAVED_MODEL and saved_model_file(target):
            if foreign := next(foreign_files(target, source), None):
                raise SaturateError(
                    f"cannot write {name}: it holds {foreign}, which would be lost\n"
                    "  help: move that away, or name a new folder"
                )
        elif format is Format.SAVED_MODEL and target.exists():
            is_empty_folder = target.is_dir() and not any(target.iterdir())
            if not is_empty_folder:
                raise SaturateError(f"cannot write {name}: it exists and is not a SavedModel")
        return format

    def save(self, module: Module, path: Output) -> None:
        """Write `module`, a form of this program, in the format that `path` names."""
        format = self.check_output(path)
        if format is Format.SAVED_MODEL:
            with self.draft(module, path) as draft:
                self.publish(draft, path)
        else:
            self._write(module, format, path)

    @contextmanager
    def draft(self, module: Module, path: Output) -> Iterator[Path]:
        """`module`, written beside `path` as it would be there. It goes unless it is published."""
        format = self.check_output(path)
        with scratch_for(None if os.fspath(path) == "-" else Path(path)) as folder:
            suffix = {Format.MLIR: ".mlir", Format.GRAPH_DEF: Path(path).suffix}.get(format, "")
            self._write(module, format, folder / f"new{suffix}")
            yield folder / f"new{suffix}"

    def publish(self, draft: Path, path: Output) -> None:
        if draft.is_dir():
            self.check_output(path)
            move_folder(draft, Path(path))
        else:
            _put(draft.read_bytes(), path)

    def _write(self, module: Module, format: Format, path: Output) -> None:
        if format is Format.MLIR:  # locations hold the names of a graph's nodes
            _put(print_module(module, locations=True).encode(), path)
        elif format is Format.GRAPH_DEF:
            from saturate.formats.protobuf.messages import write_message

            write_message(self.source.export(module).graph_def, Path(path))
        else:
            Path(path).mkdir()
            self.source.write_saved_model(module, Path(path))

    def caveat(self, path: Output) -> str | None:
        """What saving to `path` leaves behind, for the user to know."""
        kind = self.source.format
        if kind is not Format.SAVED_MODEL or output_format(os.fspath(path), kind) is kind:
            return self.source.caveat()
        if self.selection.freezes and not any(
            "shared_name" in op.attrs for op in self.module.op.walk()
        ):
            return None
        return "only the graph was written; write a folder to keep the variables and assets too"

    def notes(self, path: Output) -> list[str]:
        """All that the user should know of what was saved."""
        renamed = self.source.placeholders.items()
        notes = [f"the input {old} is now the placeholder {new}" for old, new in renamed]
        return [*notes, *filter(None, [self.caveat(path)])]

    def rebuild(self, module: Module) -> object:
        """`module` as the kind of TensorFlow object that was loaded; None for other sources."""
        return self.source.rebuild(module, self.selection)


def _put(data: bytes, path: Output) -> None:
    if os.fspath(path) == "-":
        sys.stdout.write(data.decode())
    else:
        write_atomically(Path(path), data)
