"""One run of `saturate tf-opt`, from text to text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from saturate.errors import SaturateError
from saturate.ir.core import Module
from saturate.ir.printer import print_module
from saturate.ir.reader import parse_module, split_chunks
from saturate.passes.diagnostics import mismatches
from saturate.passes.instruments import Timer, crash_reproducer
from saturate.passes.pipeline import Step, resolve, run_steps
from saturate.passes.syntax import Element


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
    timer: Timer = field(default_factory=Timer)

    def __post_init__(self) -> None:
        self._steps = resolve(self.pipeline)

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

    def _transform(self, text: str, path: str) -> str:
        with self.timer.measure("Parser"):
            module = parse_module(text, path)
        target = self.reproducer
        with crash_reproducer(target, module, self.pipeline) if target else nullcontext():
            run_steps(module, self._steps, self._observe)
        with self.timer.measure("Output"):
            return self._show(module) + "\n"

    @contextmanager
    def _observe(self, step: Step, module: Module) -> Iterator[None]:
        if self.print_before:
            self.log(f"// -----// IR Dump Before {step.name} //----- //\n{self._show(module)}")
        with self.timer.measure(step.name):
            yield
        if self.print_after:
            self.log(f"// -----// IR Dump After {step.name} //----- //\n{self._show(module)}")

    def _show(self, module: Module) -> str:
        return print_module(module, generic=self.generic, locations=self.locations)
