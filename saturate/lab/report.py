"""HTML reports, each one file that works offline. All is escaped but the pictures that we drew."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from saturate.files import write_atomically
from saturate.ir.core import TERMINATORS, Module
from saturate.lab.environment import package_versions
from saturate.lab.plan import AXES, Plan
from saturate.lab.plots import numbered, plots
from saturate.lab.program_drawing import draw_change, draw_program
from saturate.lab.runs import Record, Run
from saturate.lab.summary import Summary
from saturate.lab.tables import Row, result_rows
from saturate.optimize.statistics import STAGES
from saturate.results import Result

_MAX_REWRITES = 1000
_MAX_TEXT = 20_000


def _table(rows: Sequence[Row], hide: Sequence[str] = ()) -> dict[str, object]:
    """With the columns that have something in them."""
    order = dict.fromkeys(column for row in rows for column in row if column not in hide)
    columns = [c for c in order if any(row.get(c) not in (None, "") for row in rows)]
    return {"columns": columns, "rows": rows}


def _cell(value: object) -> str:
    if isinstance(value, float) and not value.is_integer():
        return f"{value:,.3f}" if abs(value) < 100 else f"{value:,.0f}"
    if isinstance(value, int | float):
        return f"{int(value):,}"
    return "" if value is None else str(value)


def _inline(svg: str) -> Markup:
    return Markup(svg[svg.index("<svg") :])


_TEMPLATES = Environment(
    loader=PackageLoader("saturate.lab"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(cell=_cell, inline=_inline)


def write_sweep_report(folder: Path, plan: Plan, records: Sequence[Record]) -> None:
    """Write `report.html`, and each of its plots to `plots/`."""
    summary = Summary(records)
    drawn = plots(summary)
    for old in (folder / "plots").iterdir():
        if old.stem not in drawn and re.fullmatch(r"(latency|(size|rules)-\d+)\.svg", old.name):
            old.unlink()
    for name, plot in drawn.items():
        write_atomically(folder / "plots" / f"{name}.svg", plot.svg)
    hide = [axis for axis in AXES if axis not in summary.varied]
    hide += ["run", "output", "nodes_before", "phases", *(f"seconds_{stage}" for stage in STAGES)]
    hide += ["repeat"] if plan.repeats == 1 else []
    page = _TEMPLATES.get_template("sweep.html").render(
        title=plan.path.name,
        plan=plan.text,
        statuses=Counter(record.status for record in records),
        checks=Counter(record.check for record in records if record.check),
        versions=package_versions(),
        plots=drawn,
        models=[
            {
                "suffix": numbered("", number),
                "configurations": _table(summary.configurations(summary.by_cost(model))),
                "rules": _table(summary.rules(model)),
            }
            for number, model in enumerate(summary.models)
        ],
        latencies=_table(summary.configurations(summary.by_latency())),
        runs=_table(result_rows(records), hide),
    )
    write_atomically(folder / "report.html", page)


def _of_one_run(result: Result, model: str) -> Summary:
    costs = {model: [result.stats.cost_before, result.stats.cost_after]}
    stats = result.stats.to_json() | {"costs": costs}
    return Summary([Record(Run(result.module.path), "ok", stats=stats)])


def write_run_report(
    path: str | os.PathLike[str], before: Module, result: Result, model: str = "ops"
) -> None:
    """Write the report of one optimization, with the graph before and after."""
    summary = _of_one_run(result, model)
    counts = [
        Counter(op.name for op in module.op.walk() if op.name not in TERMINATORS)
        for module in (before, result.module)
    ]
    ops = [
        {"op": name, "before": counts[0][name], "after": counts[1][name]}
        | {"change": counts[1][name] - counts[0][name]}
        for name in sorted(counts[0] | counts[1], key=lambda n: (counts[1][n] - counts[0][n], n))
    ]
    page = _TEMPLATES.get_template("run.html").render(
        title=Path(before.path).name,
        stats=result.stats,
        versions=package_versions(),
        drawings=dict(zip(("Before", "After"), draw_change(before, result.module))),
        plots=plots(summary),
        ops=_table(ops),
        rules=_table(summary.rules(model)),
        rewrites=_table([asdict(rewrite) for rewrite in result.trace[:_MAX_REWRITES]]),
        rewrite_count=len(result.trace),
    )
    write_atomically(os.fspath(path), page)


def result_html(result: Result) -> str:
    """For Jupyter: a fragment with no script and no style sheet, which would reach the page."""
    text = str(result.module)
    return _TEMPLATES.get_template("result.html").render(
        stats=result.stats,
        rules=_table(_of_one_run(result, "cost").rules("cost")),
        drawing=draw_program(result.module),
        text=text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "\n…",
    )
