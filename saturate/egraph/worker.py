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
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

_STALE = f"Value({2**32 - 1})"
"""Marks a row that a rebuild has replaced. egglog 13.2 now and then matches one all the same."""


class _Memo(dict[Any, int]):
    def __init__(self, compute: Callable[[Any], int]) -> None:
        self._compute = compute

    def __missing__(self, key: Any) -> int:
        found = self[key] = -1 if key is None or str(key) == _STALE else self._compute(key)
        return found


def _import_bindings() -> Any:
    """Without running the package's own `__init__`, which takes ten times as long."""
    spec = importlib.util.find_spec("egglog")
    assert spec
    sys.modules["egglog"] = importlib.util.module_from_spec(spec)
    return importlib.import_module("egglog.bindings")


def _matches(egraph: Any, relations: Sequence[tuple[str, int, int]]) -> list[tuple[int, ...]]:
    integer = _Memo(egraph.value_to_i64).__getitem__
    number = _Memo(lambda term: integer(egraph.lookup_function("number", [term]))).__getitem__
    functions = egraph.freeze().functions
    rows = []
    for name, numbers, _ in relations:
        for row in functions[name].rows:
            values = row.inputs
            rows.append((*map(integer, values[:numbers]), *map(number, values[numbers:])))
    return sorted(row for row in rows if -1 not in row)


def _leave(folder: str) -> NoReturn:
    """The parent was killed, or ended without its exit handlers, as a pool's workers do."""
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _leave_with_parent(parent: int, folder: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    _leave(folder)


def _serve() -> None:
    bindings = _import_bindings()
    egraph = bindings.EGraph()
    while True:
        request = pickle.load(sys.stdin.buffer)
        if request is None:
            egraph = bindings.EGraph()
            continue
        program, relations = request
        for command in program:  # parsed together, each token would hold a copy of all the text
            egraph.run_program(*egraph.parse_program(command))
        if relations is not None:
            pickle.dump(_matches(egraph, relations), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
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
