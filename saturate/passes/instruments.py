"""What tf-opt can record around passes: times and crash reproducers."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.ir.attributes import Attr
from saturate.ir.core import Module
from saturate.ir.printer import print_module
from saturate.ir.scanner import STRING, quote
from saturate.passes.syntax import Element

_REPRODUCER = re.compile(rf"mlir_reproducer\s*:\s*\{{[^{{}}]*?pipeline\s*:\s*({STRING})")


class Timer:
    """Wall time by name, in order of first use."""

    def __init__(self) -> None:
        self._seconds: dict[str, float] = {}

    @contextmanager
    def measure(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[name] = self._seconds.get(name, 0.0) + time.perf_counter() - start

    def report(self) -> str:
        total = sum(self._seconds.values())
        rule = "===" + "-" * 73 + "==="
        lines = [rule, "... Execution time report ...".center(79).rstrip(), rule]
        lines += [f"  Total Execution Time: {total:.4f} seconds", ""]
        lines.append("  ----Wall Time----  ----Name----")
        for name, seconds in [*self._seconds.items(), ("Total", total)]:
            lines.append(f"  {seconds:8.4f} ({seconds / (total or 1):6.1%})  {name}")
        return "\n".join(lines)


@contextmanager
def crash_reproducer(path: str, module: Module, pipeline: Sequence[Element]) -> Iterator[None]:
    """If the block fails, write the module as it is now to `path`, with the pipeline."""
    before = print_module(module, locations=True)
    try:
        yield
    except Exception:
        anchored = Element("builtin.module", nested=tuple(pipeline))
        resources = f"mlir_reproducer: {{\n      pipeline: {quote(str(anchored))}\n    }}"
        write_atomically(
            path, f"{before}\n{{-#\n  external_resources: {{\n    {resources}\n  }}\n#-}}\n"
        )
        raise


def split_reproducer(text: str, path: str) -> tuple[str, str]:
    """The program and the pipeline in a crash reproducer."""
    start = text.rfind("{-#")
    found = _REPRODUCER.search(text, start) if start >= 0 else None
    if found is None:
        raise SaturateError(f"{path} is not a crash reproducer: it names no pipeline")
    holds_constants = "dialect_resources" in text[start:]
    return text if holds_constants else text[:start], Attr(found[1]).value
