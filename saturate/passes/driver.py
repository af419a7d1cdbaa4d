"""One run of `saturate tf-opt`, from text to text, with its times and its crash reproducer."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.ir.attributes import Attr
from saturate.ir.core import Module
from saturate.ir.printer import print_module
from saturate.ir.reader import parse_module, split_chunks
from saturate.ir.scanner import STRING, quote
from saturate.passes.diagnostics import mismatches
from saturate.passes.pipeline import Step, resolve, run_steps
from saturate.passes.syntax import Element

_REPRODUCER = re.compile(rf"mlir_reproducer\s*:\s*\{{[^{{}}]*?pipeline\s*:\s*({STRING})")


def _reproducer(program: str, pipeline: Sequence[Element]) -> str:
    """The program as it was before the passes failed, with the pipeline."""
    anchored = Element("builtin.module", nested=tuple(pipeline))
    resources = f"mlir_reproducer: {{\n      pipeline: {quote(str(anchored))}\n    }}"
    return f"{program}\n{{-#\n  external_resources: {{\n    {resources}\n  }}\n#-}}\n"


def split_reproducer(text: str, path: str) -> tuple[str, str]:
    """The program and the pipeline in a crash reproducer."""
    start = text.rfind("{-#")
    found = _REPRODUCER.search(text, start) if start >= 0 else None
    if found is None:
        raise SaturateError(f"{path} is not a crash reproducer: it names no pipeline")
    holds_constants = "dialect_resources" in text[start:]
    return text if holds_constants else text[:start], Attr(found[1]).value


@dataclass
class Driver:
    pipeline: Sequence[Element]
    log: Callable[[str], None]
    split_input_file: bool = False
    verify_diagnostics: bool = False
    generic: bool = False
    locations: bool = False
    print_before: bool = False
    print_after: bool = False
    reproducer: str | None = None

    def __post_init__(self) -> None:
        self._steps = resolve(self.pipeline)
        self._seconds: dict[str, float] = defaultdict(float)
        """Wall time by name, in order of first use."""

    def run(self, text: str, path: str) -> tuple[str, list[SaturateError]]:
        """The output and the errors. A chunk that fails prints nothing, and stops no other."""
        outputs, errors = [], []
        for chunk in split_chunks(text) if self.split_input_file else [text]:
            failure = None
            try:
                outputs.append(self._transform(chunk, path))
            except SaturateError as error:
                outputs.append("")
                failure = error
            if self.verify_diagnostics:
                errors += mismatches(chunk, path, failure)
            elif failure is not None:
                errors.append(failure)
        return "// -----\n".join(outputs), errors

    def time_report(self) -> str:
        total = sum(self._seconds.values())
        rule = "===" + "-" * 73 + "==="
        lines = [rule, "... Execution time report ...".center(79).rstrip(), rule]
        lines += [f"  Total Execution Time: {total:.4f} seconds", ""]
        lines.append("  ----Wall Time----  ----Name----")
        for name, seconds in [*self._seconds.items(), ("Total", total)]:
            lines.append(f"  {seconds:8.4f} ({seconds / (total or 1):6.1%})  {name}")
        return "\n".join(lines)

    def _transform(self, text: str, path: str) -> str:
        with self._measure("Parser"):
            module = parse_module(text, path)
        before = print_module(module, locations=True) if self.reproducer else ""
        try:
            run_steps(module, self._steps, self._observe)
        except Exception:
            if self.reproducer:
                write_atomically(self.reproducer, _reproducer(before, self.pipeline))
            raise
        with self._measure("Output"):
            return self._show(module) + "\n"

    @contextmanager
    def _measure(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[name] += time.perf_counter() - start

    @contextmanager
    def _observe(self, step: Step, module: Module) -> Iterator[None]:
        if self.print_before:
            self.log(f"// -----// IR Dump Before {step.name} //----- //\n{self._show(module)}")
        with self._measure(step.name):
            yield
        if self.print_after:
            self.log(f"// -----// IR Dump After {step.name} //----- //\n{self._show(module)}")

    def _show(self, module: Module) -> str:
        return print_module(module, generic=self.generic, locations=self.locations)
