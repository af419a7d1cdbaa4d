"""The plots of a report, as SVG."""

from __future__ import annotations

import io
import math
import statistics
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from saturate.lab.runs import Record
from saturate.lab.summary import Ranking, Summary
from saturate.lab.tables import Row
from saturate.optimize.statistics import STAGES

_WIDTH = 9.0
_MAX_PROGRAMS = 24
_MAX_BARS = 40
_MAX_RULES = 25
_COLORS = ("#2563eb", "#f59e0b", "#059669", "#dc2626", "#7c3aed", "#0891b2", "#db2777", "#65a30d")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "saturate",
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


class Plot(NamedTuple):
    title: str
    svg: str


def plots(summary: Summary) -> dict[str, Plot]:
    """By the stem of its file, each plot that there is data for."""
    drawn, wanted = {}, dict[str, tuple[str, Callable[[], Figure | None]]]()
    for number, model in enumerate(summary.models):
        costs, rules = summary.by_cost(model), summary.rules(model)
        title = "Size of the output" if model == "ops" else f"Cost of the output, in {model}"
        wanted[numbered("size", number)] = title, partial(_shares, summary, costs)
        title = f"Matches and contribution of each rule, in {model}"
        wanted[numbered("rules", number)] = title, partial(_rules, rules, model)
    wanted["latency"] = (
        "One inference in TensorFlow",
        partial(_shares, summary, summary.by_latency()),
    )
    wanted["growth"] = "Growth of the e-graph", partial(_growth, summary)
    wanted["time"] = "Time per stage", partial(_time, summary)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw the text
        for name, (title, draw) in wanted.items():
            if figure := draw():
                text = io.StringIO()
                metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
                figure.savefig(text, format="svg", metadata=metadata)
                drawn[name] = Plot(title, text.getvalue())
    return drawn


def numbered(name: str, number: int) -> str:
    """What the plot or the table of each cost model is called."""
    return f"{name}-{number + 1}" if number else name


def _short(text: str, length: int = 48) -> str:
    text = "".join(char if char.isprintable() else "?" for char in text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def _colors(summary: Summary) -> dict[str, str]:
    """A configuration run in phases is a paler shade of itself, and TensorFlow is grey."""
    hues: dict[str, str] = {}
    colors = {}
    for (_, label), (record, *_) in summary.repeats.items():
        if record.run.variant == "tensorflow":
            colors[label] = "#6b7280"
            continue
        configuration = summary.label(replace(record.run, variant="saturate", order=0))
        hue = hues.setdefault(configuration, _COLORS[len(hues) % len(_COLORS)])
        pale = "33" if record.run.order else "88"
        colors[label] = hue + pale if record.run.variant == "phases" else hue
    return colors


def _legend(figure: Figure, names: Sequence[str], colors: Sequence[str]) -> None:
    if len(names) > 1:
        labels = [_short(name, 90) for name in names[:_MAX_BARS]]
        columns = max(1, 110 // (max(map(len, labels)) + 6))
        handles = [Patch(color=color) for color in colors[:_MAX_BARS]]
        figure.legend(handles, labels, loc="outside upper left", ncols=columns)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [_short(name, 64) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _shares(summary: Summary, ranking: Ranking) -> Figure | None:
    """A whisker spans the repeats or the orders."""
    labels = list(ranking.spreads)[:_MAX_BARS]
    measured = {program for spreads in ranking.spreads.values() for program in spreads}
    programs = [program for program in summary.programs if program in measured][:_MAX_PROGRAMS]
    if not programs:
        return None
    colors, thickness = _colors(summary), 0.84 / len(labels)
    figure = Figure((_WIDTH, 1 + len(programs) * (0.17 * len(labels) + 0.1) + 0.08 * len(labels)))
    axes = figure.subplots()
    for (row, program), (index, label) in product(enumerate(programs), enumerate(labels)):
        if spread := ranking.spreads[label].get(program):
            middle = row - 0.42 + thickness * (index + 0.5)
            least, share, most = map(spread.share, (spread.least, spread.after, spread.most))
            whisker = [[share - least], [most - share]] if least < most else None
            bar = axes.barh(middle, share, thickness * 0.9, color=colors[label], xerr=whisker)
            axes.bar_label(bar, [number_text(spread.after)], padding=3, fontsize=8)
    _name_rows(axes, [summary.names[program] for program in programs])
    axes.set_xlim(0, max(1.05, axes.get_xlim()[1] * 1.03))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"{_short(ranking.unit)} left, as a share of the input's")
    _legend(figure, labels, [colors[label] for label in labels])
    return figure


def number_text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def _nodes_by_iteration(record: Record) -> dict[int, int]:
    stats = record.stats
    start = {0: stats["nodes_before"]} if "nodes_before" in stats else {}
    return start | {number: step["nodes"] for number, step in enumerate(stats["iterations"], 1)}


def _growth(summary: Summary) -> Figure | None:
    saturated = {
        key: _nodes_by_iteration(repeats[0])
        for key, repeats in summary.repeats.items()
        if repeats[0].run.variant == "saturate" and repeats[0].stats["iterations"]
    }
    programs = list(dict.fromkeys(program for program, _ in saturated))[:_MAX_PROGRAMS]
    if not programs:
        return None
    labels = list(dict.fromkeys(label for _, label in saturated))
    colors, columns = _colors(summary), min(3, len(programs))
    rows = math.ceil(len(programs) / columns)
    figure = Figure((_WIDTH, 0.6 + 2.1 * rows + 0.08 * len(labels)))
    for index, program in enumerate(programs, 1):
        axes = figure.add_subplot(rows, columns, index)
        for order, label in enumerate(labels):
            nodes = saturated.get((program, label), {})
            dashes = ("-", "--", ":", "-.")[order % 4]  # so that equal curves all show
            axes.plot(list(nodes), list(nodes.values()), marker=".", ls=dashes, color=colors[label])
        axes.set_title(_short(summary.names[program], 36), fontsize=9)
        axes.set(xlabel="iteration", ylabel="e-nodes" if (index - 1) % columns == 0 else "")
        axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(axis="y")
    _legend(figure, labels, [colors[label] for label in labels])
    return figure


def _time(summary: Summary) -> Figure | None:
    def median(repeats: list[Record], stage: str) -> float:
        return float(statistics.median(r.stats["seconds"].get(stage, 0.0) for r in repeats))

    bars = {
        ": ".join([summary.names[program], label][: len(summary.labels)]): [
            median(repeats, stage) for stage in STAGES
        ]
        for (program, label), repeats in summary.repeats.items()
        if repeats[0].run.variant == "saturate"
    }
    if not bars:
        return None
    slowest = sorted(bars, key=lambda name: -sum(bars[name]))[:_MAX_BARS]
    names = [name for name in bars if name in slowest]
    figure = Figure((_WIDTH, 1 + 0.22 * len(names)))
    axes = figure.subplots()
    for index, color in zip(range(len(STAGES)), _COLORS):
        starts = [sum(bars[name][:index]) for name in names]
        widths = [bars[name][index] for name in names]
        axes.barh(range(len(names)), widths, 0.75, starts, color=color)
    _name_rows(axes, names)
    axes.set_xlabel("seconds")
    _legend(figure, STAGES, _COLORS[: len(STAGES)])
    return figure


def _rules(rules: Sequence[Row], model: str) -> Figure | None:
    rules = rules[:_MAX_RULES]
    if not rules:
        return None
    panels = {"matches": "matches", "used": "rewrites behind the output"}
    if any("cost_saved" in rule for rule in rules):
        panels["cost_saved"] = f"more {_short(model, 24)} without it"
    figure = Figure((_WIDTH, 0.7 + 0.21 * len(rules)))
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, (column, title), color in zip(row, panels.items(), _COLORS):
        values = [rule.get(column, 0) for rule in rules]
        bars = axes.barh(range(len(rules)), values, 0.75, color=color)
        texts = [number_text(rule[column]) if column in rule else "" for rule in rules]
        axes.bar_label(bars, texts, padding=3, fontsize=8)
        _name_rows(axes, [rule["rule"] for rule in rules])
        axes.set_xlabel(title)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        if column != "cost_saved":  # the rules about islands match every op, and dwarf the rest
            axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.margins(x=0.18)
    return figure
