"""The records of a sweep as tables."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from saturate.lab.plan import AXES
from saturate.lab.runs import Record, Run
from saturate.optimize.statistics import STAGES
from saturate.options import Options
from saturate.results import IterationStats, RuleStats

Row = dict[str, Any]

_RUN_COLUMNS = ("run", "program", "variant", "without", "repeat")
_FIGURES = (
    *("ops_before", "ops_after", "islands_before", "islands_after"),
    *("cost_before", "cost_after", "cost_bound", "nodes_before", "nodes"),
    *("iterations", "stop_reason", "stop_rule"),
    *(f"seconds_{stage}" for stage in (*STAGES, "total")),
    "peak_memory_mb",
)
_LATENCY = {"before_ms": "ms_before", "after_ms": "ms_after", "obstacle": "not_timed"}
_RESULT_COLUMNS = (
    *(*_RUN_COLUMNS, *AXES, *_FIGURES, "status", "check", "error", "output"),
    *(*_LATENCY.values(), "order", "phases"),
)
_ITERATION_COLUMNS = (*_RUN_COLUMNS, "iteration", *(field.name for field in fields(IterationStats)))
_RULE_COLUMNS = (
    *_RUN_COLUMNS,
    "rule",
    *(field.name for field in fields(RuleStats)),
    "ops_saved",
    "islands_saved",
    "cost_saved",
)


def setting_text(value: object) -> str:
    return ",".join(value) if isinstance(value, list | tuple) else str(value)


def _about(run: Run) -> Row:
    return dict(zip(_RUN_COLUMNS, (run.id, run.program, run.variant, run.without, run.repeat)))


def result_rows(records: Sequence[Record]) -> list[Row]:
    defaults = vars(Options())
    rows = []
    for record in records:
        run, stats = record.run, record.stats
        cells = _about(run) | ({} if run.variant == "tensorflow" else defaults) | run.settings
        cells |= {name: setting_text(v) for name, v in cells.items() if isinstance(v, list | tuple)}
        cells |= {name: stats[name] for name in _FIGURES if name in stats}
        cells |= {f"seconds_{stage}": value for stage, value in stats.get("seconds", {}).items()}
        if "iterations" in stats:
            cells["iterations"] = len(stats["iterations"])
        cells |= {name: getattr(record, name) for name in ("status", "check", "error", "output")}
        cells |= {name: (stats.get("latency") or {}).get(key) for key, name in _LATENCY.items()}
        cells |= {"order": run.order or None, "phases": " ".join(stats.get("phases", ())) or None}
        rows.append({name: _rounded(name, cells.get(name)) for name in _RESULT_COLUMNS})
    return rows


def iteration_rows(records: Sequence[Record]) -> list[Row]:
    return [
        _about(record.run) | {"iteration": number} | {k: _rounded(k, v) for k, v in step.items()}
        for record in records
        for number, step in enumerate(record.stats.get("iterations", ()), 1)
    ]


def rule_rows(records: Sequence[Record]) -> list[Row]:
    """A row for each rule that matched in a run. What it saved comes from its ablation."""
    ablations = {r.run.id: r.stats for r in records if r.run.without and r.status == "ok"}
    rows = []
    for record in records:
        run = record.run
        for name, counts in sorted(record.stats.get("rules", {}).items()):
            if not counts["matches"]:
                continue
            row = _about(run) | {"rule": name} | counts
            without = Run(run.program, run.settings, "ablation", name, run.repeat).id
            if run.variant == "saturate" and without in ablations:
                for figure in ("ops", "islands", "cost"):
                    after = f"{figure}_after"
                    row[f"{figure}_saved"] = ablations[without][after] - record.stats[after]
            rows.append(row)
    return rows


TABLES = {
    "results.csv": (_RESULT_COLUMNS, result_rows),
    "iterations.csv": (_ITERATION_COLUMNS, iteration_rows),
    "rules.csv": (_RULE_COLUMNS, rule_rows),
}


def _rounded(column: str, value: Any) -> Any:
    if not isinstance(value, float):
        return value
    if column.startswith(("seconds", "ms_", "peak_memory")):
        return round(value) if column.startswith("peak_memory") else round(value, 4)
    return int(value) if value.is_integer() else value


def csv_text(columns: Sequence[str], rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if is_formula else cell
