"""How results show in Jupyter."""

from __future__ import annotations

import html

from saturate.lab.page import Table, render
from saturate.lab.program_drawing import draw_program
from saturate.lab.runs import Record, Run
from saturate.lab.summary import Summary
from saturate.results import Result

_MAX_TEXT = 20_000


def result_html(result: Result) -> str:
    """A fragment with no script and no style sheet, which would reach into the notebook's page."""
    text = str(result.module)
    summary = Summary([Record(Run(result.module.path), "ok", stats=result.stats.to_json())])
    return render(
        "result.html",
        stats=result.stats,
        rules=Table.of(summary.rules),
        drawing=draw_program(result.module),
        text=text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "\n…",
    )


def framed(page: str) -> str:
    """A whole page in a frame of its own."""
    style = "width: 100%; height: 720px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
