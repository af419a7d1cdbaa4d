"""Two programs in any formats, paired as their callers would: by key, or else by position."""

from __future__ import annotations

from dataclasses import replace

from saturate.formats import open_source
from saturate.formats.loaded import Loaded
from saturate.formats.mlir import MlirSource
from saturate.formats.paths import Format
from saturate.formats.source import Selection, Side
from saturate.interpreter.pairs import Pairing, pair_by_name
from saturate.ir.core import Module

_OUTPUT = "<output>"


def pair_sides(a: Side, b: Side, function: str | None = None, gradients: bool = True) -> Pairing:
    """Unless `gradients`, the functions that only compute those are left out."""
    function = function and function.removeprefix("@")
    is_in_library = function is not None and a.source.has_function(function)
    if (a.source.is_tensorflows or b.source.is_tensorflows) and not is_in_library:
        from saturate.formats.protobuf.pairing import pair_programs

        return pair_programs(a, b, function, gradients)
    first, second = (source.runnable(selection) for source, selection in (a, b))
    pairing = pair_by_name(first, second, function)
    for index, pair in enumerate(pairing.pairs):
        signature = None if is_in_library else pair.signature
        own, theirs = (
            [side.source.name, *words[1:], *side.selection.flags()] if words else ()
            for words, side in zip(pair.replay, (a, b))
        )
        pairing.pairs[index] = replace(pair, replay=(own, theirs), signature=signature)
    return pairing


def read_back(loaded: Loaded, module: Module, artifact: object) -> tuple[Side, Side]:
    """The input and the output, read from the path or the object that `module` was made into."""
    source, written = loaded.source, open_source(artifact)
    original = loaded.original_side
    if not written.is_tensorflows:
        written = MlirSource(_traced_to_input(written.module(Selection()), module))
    written.name = _OUTPUT
    written = source.around(written)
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
