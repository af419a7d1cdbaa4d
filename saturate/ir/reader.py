"""From MLIR text to a module."""

from __future__ import annotations

import gc
import re
from functools import cache

from saturate.ir import verifier
from saturate.ir.core import Block, Module, Op
from saturate.ir.op_reader import OpReader
from saturate.ir.scanner import STRING

SPLIT_MARKER = "// -----"

_SPLIT = re.compile(rf"^[ \t]*{SPLIT_MARKER}(?!-).*", re.MULTILINE)
_RESOURCES = re.compile(rf'\{{-#(?>(?:{STRING}|[^"#]++|#(?!-\}}))*)#-\}}')


def parse_module(text: str, path: str = "<input>", verify: bool = True) -> Module:
    """Read a program. Ops outside a `module` are put into one."""
    # The collector would scan the growing program again and again, and find nothing to free.
    collecting = gc.isenabled()
    gc.disable()
    try:
        module = _read_file(OpReader(_plain(text), path))
        if verify:
            verifier.verify(module)
    finally:
        if collecting:
            gc.enable()
    return module


def split_chunks(text: str) -> list[str]:
    """The parts between `// -----` lines, each after enough blank lines to keep its numbering."""
    chunks, lines_before = [], 0
    for chunk in _SPLIT.split(_plain(text)):
        chunks.append("\n" * lines_before + chunk)
        lines_before += chunk.count("\n")
    return chunks


def _plain(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _read_file(reader: OpReader) -> Module:
    ops, resources = [], []
    while not reader.at_end():
        if reader.peek(("#", "!")):
            reader.define_alias()
        elif reader.peek("{-#"):
            resources.append(reader.require(_RESOURCES, "resources that end with '#-}'")[0])
        else:
            ops.append(reader.op())
    reader.settle_early_uses(0, ops)

    expand = cache(reader.expand_location)
    for op in reader.located:
        reader.pos = max(op.offset, 0)
        op.loc = expand(op.loc)

    if len(ops) != 1 or ops[0].name != "builtin.module":
        ops = [Op("builtin.module", regions=[[Block(ops=ops)]])]
    return Module(ops[0], reader.path, reader.text, "\n".join(resources))
