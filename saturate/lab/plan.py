"""Reading an experiment plan."""

from __future__ import annotations

import glob
import itertools
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from saturate.errors import SaturateError, SourceError, suggest
from saturate.files import read_text
from saturate.lab.runs import PROGRAM_SETTINGS, Run

MAX_RUNS = 100_000
BASELINES = ("tensorflow", "phases")


@dataclass(frozen=True)
class Plan:
    path: Path
    text: str
    programs: list[str]
    grid: list[dict[str, Any]]
    repeats: int = 1
    baselines: tuple[str, ...] = ()
    ablate: bool | tuple[str, ...] = False
    check: bool = False
    timeout: float = 600
    memory: float = 8192
    tensorflow_pipeline: str = "tf-standard-pipeline"
    time_outputs: bool = False
    random_orders: int = 0
    seed: int = 0

    @property
    def cost_models(self) -> list[str]:
        return list(dict.fromkeys(point.get("cost") or "ops" for point in self.grid))

    @property
    def needs_quiet(self) -> bool:
        return self.time_outputs or "latency" in self.cost_models

    def runs(self) -> list[Run]:
        """All but the ablations, which depend on what these find."""
        variants: list[tuple[dict[str, Any], Any]] = [(point, "saturate") for point in self.grid]
        if "phases" in self.baselines:
            variants += [(point, "phases") for point in self.grid]
        if "tensorflow" in self.baselines:
            variants += [
                ({key: point[key] for key in PROGRAM_SETTINGS if key in point}, "tensorflow")
                for point in self.grid
            ]
        orders = [0, *range(self.seed + 1, self.seed + 1 + self.random_orders)]
        runs = (
            Run(program, settings, variant, repeat=repeat + 1, order=order)
            for program in self.programs
            for settings, variant in variants
            for order in (orders if variant == "phases" else [0])
            for repeat in range(self.repeats)
        )
        return list({run.id: run for run in runs}.values())


class _Kind(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


_WORD = _Kind("a string", lambda value: isinstance(value, str))
_WORDS = _Kind(
    "a string or a list of strings",
    lambda value: isinstance(value, str | list) and all(isinstance(item, str) for item in value),
)
_FLAG = _Kind("true or false", lambda value: isinstance(value, bool))
_COUNT = _Kind("a whole number, zero or more", lambda value: type(value) is int and value >= 0)
_TIMES = _Kind("a whole number, one or more", lambda value: type(value) is int and value > 0)
_AMOUNT = _Kind(
    "a number, zero or more", lambda value: type(value) in (int, float) and 0 <= value < math.inf
)
_ASSIGNMENTS = _Kind(
    "a list of strings NAME=VALUE",
    lambda value: _WORDS.accepts(value) and all("=" in word for word in _listed(value)),
)

_KEYS = {
    "programs": _WORDS,
    "grid": _Kind("a table", lambda value: isinstance(value, dict)),
    "repeats": _TIMES,
    "baselines": _WORDS,
    "ablate": _Kind(
        "true, false or a list of rules", lambda v: _FLAG.accepts(v) or _WORDS.accepts(v)
    ),
    "check": _FLAG,
    "timeout": _AMOUNT,
    "memory": _AMOUNT,
    "tensorflow_pipeline": _WORD,
    "time_outputs": _FLAG,
    "random_orders": _COUNT,
    "seed": _COUNT,
}
AXES = {
    "rules": _WORDS,
    "disable": _WORDS,
    "assume": _WORDS,
    "schedule": _WORD,
    "cost": _WORD,
    "illegal": _WORDS,
    "extractor": _WORD,
    "form": _WORD,
    "target": _WORD,
    "time_limit": _AMOUNT,
    "node_limit": _COUNT,
    "iteration_limit": _COUNT,
    "memory_limit": _COUNT,
    "inputs": _WORDS,
    "outputs": _WORDS,
    "set": _ASSIGNMENTS,
    "shape": _ASSIGNMENTS,
    "freeze": _FLAG,
    "backoff": _COUNT,
    "backoff_wait": _COUNT,
}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_plan(path: str | Path, results: Path) -> Plan:
    """Globs never match inside the folder `results`, where a sweep's own outputs lie."""
    return _Reader(Path(path)).plan(results)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._text = read_text(path)

    def plan(self, results: Path) -> Plan:
        table = self._parse()
        grid = table.get("grid")
        if isinstance(grid, dict) and "repeats" in grid:  # it reads well in either place
            repeats = _listed(grid.pop("repeats"))
            table["repeats"] = repeats[0] if len(repeats) == 1 else repeats
        for key, value in table.items():
            if key in AXES:
                raise self._error(key, f"{key} is an option of a run", "put it under [grid]")
            self._check(key, value, _KEYS, "key")
        if not table.get("programs"):
            hint = 'add a line such as programs = ["models/*.mlir"] before [grid]'
            raise self._error("programs", "the plan names no programs", hint)
        table["baselines"] = tuple(_listed(table.get("baselines", [])))
        for name in table["baselines"]:
            self._require_known(name, BASELINES, "baseline")
        if table.get("random_orders") and "phases" not in table["baselines"]:
            hint = 'add baselines = ["phases"]'
            raise self._error("random_orders", "random_orders shuffles the baseline phases", hint)
        if not isinstance(table.get("ablate", False), bool):
            table["ablate"] = tuple(dict.fromkeys(_listed(table["ablate"])))
        table["programs"] = self._programs(_listed(table["programs"]), results)
        axes = self._axes(grid or {})
        size = math.prod(map(len, axes.values())) * len(table["programs"]) * table.get("repeats", 1)
        size *= 1 + table.get("random_orders", 0)
        if size > MAX_RUNS:
            raise self._error("grid", f"the plan has {size:,} runs; the limit is {MAX_RUNS:,}")
        table["grid"] = [dict(zip(axes, point)) for point in itertools.product(*axes.values())]
        return Plan(self._path, self._text, **table)

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            message, _, place = str(error).rpartition(" (at ")
            offset = len(self._text)
            if position := re.match(r"line (\d+), column (\d+)", place):
                before = self._text.split("\n")[: int(position[1]) - 1]
                offset = sum(len(line) + 1 for line in before) + int(position[2]) - 1
            message = f"this is not TOML: {message}"
            raise SourceError.at(message, str(self._path), self._text, offset) from None

    def _axes(self, grid: dict[str, Any]) -> dict[str, list[Any]]:
        axes = {}
        for key, values in grid.items():
            if key in _KEYS:
                raise self._error(key, f"{key} is not an option of a run", "put it before [grid]")
            if values == []:
                raise self._error(key, f"{key} has no values", "for one empty list, write [[]]")
            for value in _listed(values):
                self._check(key, value, AXES, "option")
            name = key.replace("-", "_")
            takes_list = AXES[name] in (_WORDS, _ASSIGNMENTS)
            axes[name] = [_listed(x) if takes_list and x != "" else x for x in _listed(values)]
        return axes

    def _programs(self, patterns: list[str], results: Path) -> list[str]:
        folder, outputs = self._path.parent, results.resolve() / "outputs"
        programs = []
        for pattern in patterns:
            path = os.path.expanduser(pattern)
            literal = (folder / path).exists()  # its name may have brackets
            found = [path] if literal else sorted(glob.glob(path, root_dir=folder, recursive=True))
            found = [name for name in found if outputs not in (folder / name).resolve().parents]
            if not found:
                hint = "globs are relative to the plan's folder"
                raise self._error(pattern, f"no file matches {pattern!r}", hint)
            programs += [Path(name).as_posix() for name in found]
        return list(dict.fromkeys(programs))

    def _check(self, key: str, value: Any, kinds: dict[str, _Kind], what: str) -> None:
        name = key.replace("-", "_") if kinds is AXES else key
        if name not in kinds:
            self._require_known(key, kinds, what)
        if not (kinds[name].accepts(value) or (kinds is AXES and value == "")):
            raise self._error(key, f"{key} takes {kinds[name].description}, not {value!r}")

    def _require_known(self, name: str, known: Iterable[str], what: str) -> None:
        if name not in known:
            hint = suggest(name, known).removeprefix("; ") or f"choose from {', '.join(known)}"
            raise self._error(name, f"unknown {what} {name!r}", hint)

    def _error(self, word: str, message: str, hint: str = "") -> SaturateError:
        """Points at the first `word` outside a comment, since tomllib keeps no positions."""
        found = re.search(rf"(?m)^[^#\n]*?(?<!\w)({re.escape(word)})(?!\w)", self._text)
        offset = found.start(1) if found else 0
        return SourceError.at(message, str(self._path), self._text, offset, hint)
