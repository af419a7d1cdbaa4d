"""Drawing whatever a user holds."""

from __future__ import annotations

import os
from typing import Any

from saturate.api import load, start
from saturate.errors import SaturateError
from saturate.extract import extract
from saturate.lab.drawing import DEFAULT_VERTICES, Drawing
from saturate.lab.egraph_drawing import draw_egraph
from saturate.lab.egraph_json import read_egraph
from saturate.lab.program_drawing import draw_program
from saturate.optimize.session import Session
from saturate.options import Options
from saturate.results import Result


def is_egraph_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source).endswith(".json")


def show(
    source: Any,
    *,
    egraph: bool = False,
    function: str | None = None,
    around: str | None = None,
    max_nodes: int = DEFAULT_VERTICES,
    **options: Any,
) -> Drawing:
    """Draw a program, or with `egraph` the e-graph that the `options` of `optimize` give it.

    `source` is anything that `optimize` takes, a result, a session in its present state, or a
    file of egraph-serialize JSON. Of a graph with more than `max_nodes`, the part nearest to
    `around` is drawn: the name of an op, or for a program a line number.
    """
    if isinstance(source, Session) or is_egraph_file(source) or egraph:
        if function is not None:
            raise SaturateError("an e-graph holds all functions; choose a part of it with `around`")
    elif options:
        raise SaturateError(f"{', '.join(options)}: only for drawing an e-graph")

    if isinstance(source, Session):
        return draw_egraph(source.problem(), source.extraction(), around, max_nodes)
    if is_egraph_file(source):
        problem, settings = read_egraph(source).problem, Options(**options)
        extraction = extract(problem, settings.extractor, settings.time_limit)
        return draw_egraph(problem, extraction, around, max_nodes)
    program = source.module if isinstance(source, Result) else source
    if not egraph:
        return draw_program(load(program), function, around, max_nodes)
    with start(program, **options) as session:
        session.run()
        return show(session, around=around, max_nodes=max_nodes)
