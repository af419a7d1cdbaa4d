"""HTML reports: one file each, which works offline."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from saturate.files import write_atomically
from saturate.ir.core import TERMINATORS, Module
from saturate.lab.environment import package_versions
from saturate.lab.page import Table, render
from saturate.lab.plan import AXES, Plan
from saturate.lab.plots import plots
from saturate.lab.program_drawing import draw_change
from saturate.lab.runs import Record, Run
from saturate.lab.summary import Summary
from saturate.lab.tables import result_rows
from saturate.optimize.statistics import STAGES
from saturate.results import Result

_MAX_REWRITES = 1000


def write_sweep_report(folder: Path, plan: Plan, records: Sequence[Record]) -> None:
    """Write `report.html`, and each of its plots to `plots/`."""
    summary = Summary(records)
    drawn = plots(summary)
    for name, plot in drawn.items():
        write_atomically(folder / "plots" / f"{name}.svg", plot.svg)
    hide = [axis for axis in AXES if axis not in summary.varied]
    hide += ["run", "output", "nodes_before", *(f"seconds_{stage}" for stage in STAGES)]
    hide += ["repeat"] if plan.repeats == 1 else []
    page = render(
        "sweep.html",
        title=plan.path.name,
        plan=plan.text,
        statuses=Counter(record.status for record in records),
        checks=Counter(record.check for record in records if record.check),
        versions=package_versions(),
        plots=drawn,
        configurations=Table.of(summary.configurations()),
        runs=Table.of(result_rows(records), hide),
        rules=Table.of(summary.rules),
    )
    write_atomically(folder / "report.html", page)


def write_run_report(path: str | os.PathLike[str], before: Module, result: Result) -> None:
    """Write the report of one optimization, with the graph before and after."""
    summary = Summary([Record(Run(before.path), "ok", stats=result.stats.to_json())])
    counts = [
        Counter(op.name for op in module.op.walk() if op.name not in TERMINATORS)
        for module in (before, result.module)
    ]
    ops = [
        {"op": name, "before": counts[0][name], "after": counts[1][name]}
        | {"change": counts[1][name] - counts[0][name]}
        for name in sorted(counts[0] | counts[1], key=lambda n: (counts[1][n] - counts[0][n], n))
    ]
    page = render(
        "run.html",
        title=Path(before.path).name,
        stats=result.stats,
        versions=package_versions(),
        drawings=dict(zip(("Before", "After"), draw_change(before, result.module))),
        plots=plots(summary),
        ops=Table.of(ops),
        rules=Table.of(summary.rules),
        rewrites=Table.of([asdict(rewrite) for rewrite in result.trace[:_MAX_REWRITES]]),
        rewrite_count=len(result.trace),
    )
    write_atomically(os.fspath(path), page)
