"""An e-graph as a picture: a dashed box for each class, with the extracted nodes marked."""

from __future__ import annotations

import math

from saturate.errors import SaturateError
from saturate.extract.choices import chosen_nodes
from saturate.extract.problem import Extraction, ExtractionProblem
from saturate.lab.drawing import DEFAULT_VERTICES, Cluster, Drawing, Edge, Vertex

_CLASS = {"style": "rounded,dashed", "color": "#9ca3af", "margin": "5"}
_CHOSEN = {"fillcolor": "#bbf7d0", "color": "#059669", "penwidth": "1.5", "class": "extracted"}
_CHOSEN_EDGE = {"color": "#059669", "penwidth": "1.5"}
_OTHER_EDGE = {"color": "#d1d5db"}


def draw_egraph(
    problem: ExtractionProblem,
    extraction: Extraction,
    around: str | None = None,
    limit: int = DEFAULT_VERTICES,
) -> Drawing:
    """Of more than `limit` nodes, those nearest to the op `around`, or to a class with a choice."""
    chosen = dict.fromkeys(chosen_nodes(problem, extraction.choice))
    drawing = Drawing()
    members: dict[int, list[Vertex]] = {}
    for node, eclass in enumerate(problem.node_class):
        cost = problem.node_cost[node]
        lines = problem.node_label[node], "illegal" if cost == math.inf else f"cost {cost:.4g}"
        siblings = members.setdefault(eclass, [])
        cluster = siblings[0].cluster if siblings else Cluster("", _CLASS)
        vertex = drawing.add(Vertex(lines, cluster, _CHOSEN if node in chosen else {}))
        siblings.insert(0 if node in chosen else len(siblings), vertex)
    for node, children in enumerate(problem.node_children):
        style = _CHOSEN_EDGE if node in chosen else _OTHER_EDGE
        vertex = drawing.vertices[node]
        drawing.edges += [Edge(members[child][0], vertex, style, True) for child in children]

    focus = [node for node in chosen if len(members[problem.node_class[node]]) > 1] or list(chosen)
    if around is not None:
        focus = [node for node, label in enumerate(problem.node_label) if around in label]
        if not focus:
            raise SaturateError(f"the e-graph has no node {around!r}")
    seeds = [drawing.vertices[node] for node in focus[:1]] or drawing.vertices[:1]
    return drawing.around(seeds, limit, together=members.values())
