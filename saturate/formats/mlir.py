"""MLIR, from a file, standard input or memory."""

from __future__ import annotations

import sys
from pathlib import Path

from saturate.errors import SaturateError
from saturate.files import decode
from saturate.formats.fixed import fix_inputs, fix_shapes, refuse_valueless_variables
from saturate.formats.paths import MAX_FILE_BYTES, read_bytes
from saturate.formats.source import Selection, Source
from saturate.ir.core import Module
from saturate.ir.entry import entry_function, input_names

_BYTECODE = b"ML\xefR"


def read_source(path: str) -> tuple[str, str]:
    """The text at `path`, or on standard input for `-`, and what to call it in messages."""
    if path == "-":
        path, data = "<stdin>", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise SaturateError(f"{path} is larger than the limit of 2 GB")
    else:
        data = read_bytes(Path(path))
    if data.startswith(_BYTECODE):
        raise SaturateError(
            f"{path} is MLIR bytecode, and only text is read\n  help: tf-opt prints it as text"
        )
    text = decode(data, path)
    if not text or text.isspace():
        raise SaturateError(f"{path} is empty")
    return text, path


class MlirSource(Source):
    is_tensorflows = False

    def __init__(self, module: Module, path: Path | None = None) -> None:
        self._module, self.path, self.name = module, path, module.path

    def module(self, selection: Selection) -> Module:
        if selection.inputs or selection.outputs:
            raise SaturateError(
                f"{self._module.path}: inputs and outputs can be chosen only in a GraphDef or "
                "SavedModel; a function has its own"
            )
        if selection.freezes:
            refuse_valueless_variables(self._module)
        return fix_inputs(fix_shapes(self._module, selection.shapes), selection.fixed)

    def has(self, name: str) -> bool:
        return name.removesuffix(":0") in input_names(entry_function(self._module))
