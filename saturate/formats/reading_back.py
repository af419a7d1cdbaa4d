"""What an optimization wrote, read again to be compared with the program that it came from."""

from __future__ import annotations

from saturate.formats import open_source
from saturate.formats.loaded import Loaded
from saturate.formats.mlir import MlirSource
from saturate.formats.paths import Format
from saturate.formats.source import Selection, Side
from saturate.ir.core import Module

_OUTPUT = "<output>"


def read_back(loaded: Loaded, module: Module, artifact: object) -> tuple[Side, Side]:
    """The sides to compare, given the path or the object that `module` was made into."""
    source, written = loaded.source, open_source(artifact)
    original = Side(source, loaded.selection._replace(adds=True))
    if not written.is_tensorflows:
        written = MlirSource(_traced_to_input(written.module(Selection()), module))
    written.name = _OUTPUT
    if source.format is Format.SAVED_MODEL:
        written = source.around(written)
        written.name = _OUTPUT
        return original, Side(written, Selection())
    is_one_kind = (source.format is Format.MLIR) == (written.format is Format.MLIR)
    if is_one_kind and source.is_tensorflows and written.is_tensorflows:
        return original, Side(written, Selection())
    # One of them is a function, and no more.
    selection = Selection()
    if written.format is not Format.MLIR:  # it may have had to change the function's names
        exported = source.export(module)
        selection = Selection(exported.inputs, exported.outputs)
    return Side(MlirSource(loaded.module), Selection()), Side(written, selection)


def _traced_to_input(read: Module, module: Module) -> Module:
    """Its ops point at the input's text, by which messages and elided constants know them."""
    ops, printed = list(read.op.walk()), list(module.op.walk())
    if [op.name for op in ops] != [op.name for op in printed]:
        return Module(read.op, _OUTPUT, read.source, read.trailer)
    for op, original in zip(ops, printed):
        op.offset = original.offset
    return Module(read.op, module.path, module.source, read.trailer)
