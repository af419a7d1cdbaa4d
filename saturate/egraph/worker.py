"""The process that runs egglog. Nothing stops an iteration, so it runs where it can be killed.

It is started as a script and imports nothing of Saturate. Requests and replies are pickles.
"""

from __future__ import annotations

import gc
import importlib
import importlib.util
import os
import pickle
import shutil
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

Rows = list[tuple[int, ...]]


def _import_bindings() -> Any:
    """Without running the package's own `__init__`, which takes ten times as long."""
    spec = importlib.util.find_spec("egglog")
    assert spec
    sys.modules["egglog"] = importlib.util.module_from_spec(spec)
    return importlib.import_module("egglog.bindings")


class _Egglog:
    def __init__(self) -> None:
        self._egraph, self._is_declared = _import_bindings().EGraph(), False
        self._ids: dict[Any, int] = {}

    def begin(self, declarations: Sequence[str]) -> None:
        """They are the same each time, and take longer than all the rest of a small run."""
        self.run([*(() if self._is_declared else declarations), "(push)"])
        self._is_declared, self._ids = True, defaultdict(count().__next__)

    def end(self, files: Sequence[str]) -> None:
        self.run(["(pop)"])
        for name in files:
            os.unlink(name)

    def run(self, commands: Sequence[str]) -> list[Any]:
        """One by one: parsed together, each token would hold a copy of all the text."""
        parse, run = self._egraph.parse_program, self._egraph.run_program
        return [output for command in commands for output in run(*parse(command))]

    def matches(self, commands: Sequence[str]) -> dict[str, int]:
        """Of each rule that the last command ran."""
        return dict(self.run(commands)[-1].report.num_matches_per_rule)

    def numbers(self, relations: Sequence[str]) -> dict[str, Rows]:
        """The rows of relations on integers, which are quick to print however large the rest is."""
        found = {}
        for name in self._filled(relations):
            self.run([f'(print-function {name} {2**40} :file "rows.csv" :mode csv)'])
            lines = Path("rows.csv").read_text().splitlines()
            found[name] = [tuple(map(int, line.split(",")[1:-1])) for line in lines]
        return found

    def terms(self, tables: Sequence[str]) -> dict[str, Rows]:
        """The rows of any tables, with a number for each term and name."""
        filled, found = self._filled(tables), {}
        frozen = self._egraph.freeze().functions if filled else {}
        integer, number = self._egraph.value_to_i64, self._ids.__getitem__
        for name in filled:
            table = frozen[name]
            first = table.input_sorts.count("i64")  # they come before the other columns
            is_named = table.output_sort == "Name"
            cells = ([*row.inputs, row.output] if is_named else row.inputs for row in table.rows)
            found[name] = [(*map(integer, row[:first]), *map(number, row[first:])) for row in cells]
        return found

    def _filled(self, tables: Sequence[str]) -> list[str]:
        sizes = dict(self.run(["(print-size)"])[0].sizes)
        return [name for name in tables if sizes[name]]


def _leave(folder: str) -> NoReturn:
    """The parent was killed, or ended without its exit handlers, as a pool's workers do."""
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _leave_with_parent(parent: int, folder: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    _leave(folder)


def _serve() -> None:
    egglog = _Egglog()
    while True:
        calls, is_awaited = pickle.load(sys.stdin.buffer)
        results = [getattr(egglog, method)(argument) for method, argument in calls]
        if is_awaited:
            reply = [result for result in results if isinstance(result, dict)]
            pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
            sys.stdout.buffer.flush()


def main(parent: str, folder: str) -> None:
    threading.Thread(target=_leave_with_parent, args=(int(parent), folder), daemon=True).start()
    gc.disable()
    try:
        _serve()
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        _leave(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
