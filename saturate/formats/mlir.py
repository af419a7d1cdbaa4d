"""Reading MLIR text from wherever it is."""

from __future__ import annotations

import sys

from saturate.files import decode, read_text
from saturate.ir.core import Module
from saturate.ir.reader import parse_module


def read_mlir(source: object) -> Module:
    if isinstance(source, Module):
        return source
    if source == "-":
        return parse_module(decode(sys.stdin.buffer.read(), "<stdin>"), "<stdin>")
    if isinstance(source, str) and ("\n" in source or "{" in source):
        return parse_module(source)
    return parse_module(read_text(str(source)), str(source))
