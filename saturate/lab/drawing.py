"""Graphs to look at, laid out by the Graphviz that PyGraphviz bundles."""

from __future__ import annotations

import html
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.lab.layout import lay_out

FORMATS = ("svg", "png", "pdf", "dot")
DEFAULT_VERTICES = 120
MAX_VERTICES = 1000
"""Layout takes minutes beyond this."""

_HUB = 12
"""A vertex with more neighbours than this says nothing about what is near."""
_MAX_LINE = 44
_FONT = {"fontname": "Helvetica", "fontsize": "10"}

Style = dict[str, str]


@dataclass(eq=False)
class Cluster:
    label: str
    style: Style
    parent: Cluster | None = None


@dataclass(eq=False)
class Vertex:
    lines: tuple[str, ...]
    cluster: Cluster | None
    style: Style = field(default_factory=dict)


class Edge(NamedTuple):
    tail: Vertex
    head: Vertex
    style: Style
    from_cluster: bool = False
    """Whether it starts at the border of its tail's cluster."""


@dataclass
class Drawing:
    """A picture of a program or an e-graph. In a notebook it shows as SVG."""

    vertices: list[Vertex] = field(default_factory=list, repr=False)
    edges: list[Edge] = field(default_factory=list, repr=False)
    omitted: int = 0
    """How many vertices of the whole graph it leaves out."""

    def add(self, vertex: Vertex) -> Vertex:
        self.vertices.append(vertex)
        return vertex

    def around(
        self, seeds: Iterable[Vertex], limit: int, together: Iterable[list[Vertex]] = ()
    ) -> Drawing:
        """The `limit` vertices nearest to the seeds. Those of a group in `together` touch."""
        if not 0 < limit <= MAX_VERTICES:
            raise SaturateError(f"a drawing has from 1 to {MAX_VERTICES} nodes, not {limit}")
        if len(self.vertices) <= limit:
            return self
        neighbours: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in self.vertices}
        for first, *others in together:
            neighbours[first] += others
            for other in others:
                neighbours[other].append(first)
        for edge in self.edges:
            neighbours[edge.tail].append(edge.head)
            neighbours[edge.head].append(edge.tail)
        near = list(dict.fromkeys(seeds))[:limit]
        kept = set(near)
        hubs: list[Vertex] = []
        for queue in (near, hubs):
            for vertex in queue:
                if queue is near and len(neighbours[vertex]) > _HUB and len(kept) > 1:
                    hubs.append(vertex)
                    continue
                for neighbour in neighbours[vertex]:
                    if neighbour not in kept and len(kept) < limit:
                        kept.add(neighbour)
                        queue.append(neighbour)
        return self.only(kept)

    def only(self, kept: set[Vertex]) -> Drawing:
        return Drawing(
            [vertex for vertex in self.vertices if vertex in kept],
            [edge for edge in self.edges if edge.tail in kept and edge.head in kept],
            self.omitted + len(self.vertices) - len(kept),
        )

    def render(self, format: str = "svg") -> bytes:
        """The picture in one of `FORMATS`."""
        import pygraphviz

        if format not in FORMATS:
            raise SaturateError(f"cannot draw as {format!r}; choose from {', '.join(FORMATS)}")
        graph = pygraphviz.AGraph(
            name="graph", directed=True, strict=False, compound="true", labeljust="l", **_FONT
        )
        graph.graph_attr.update(ranksep="0.28", nodesep="0.18", fontcolor="#6b7280")
        graph.graph_attr.update(nslimit="5")  # or many long edges are straightened for minutes
        graph.node_attr.update(shape="box", style="rounded,filled", height="0.25", **_FONT)
        graph.node_attr.update(fillcolor="white", color="#6b7280", margin="0.08,0.04")
        graph.edge_attr.update(color="#6b7280", arrowsize="0.6")
        subgraphs: dict[Cluster | None, pygraphviz.AGraph] = {None: graph}
        numbers = {vertex: number for number, vertex in enumerate(self.vertices)}
        for vertex, number in numbers.items():
            missing, cluster = [], vertex.cluster
            while cluster is not None and cluster not in subgraphs:
                missing.append(cluster)
                cluster = cluster.parent
            for cluster in reversed(missing):
                subgraphs[cluster] = subgraphs[cluster.parent].add_subgraph(
                    name=f"cluster{len(subgraphs)}", label=_label([cluster.label]), **cluster.style
                )
            subgraphs[vertex.cluster].add_node(number, label=_label(vertex.lines), **vertex.style)
        for tail, head, style, from_cluster in self.edges:
            if from_cluster and tail.cluster is not head.cluster:
                style = style | {"ltail": subgraphs[tail.cluster].name}
            graph.add_edge(numbers[tail], numbers[head], **style)
        dot = str(graph.to_string()).encode()
        return dot if format == "dot" else lay_out(dot, format, max(10, len(numbers) // 10))

    def save(self, path: str | Path) -> None:
        """Write the picture in the format that the path's suffix names."""
        write_atomically(path, self.render(Path(path).suffix[1:].lower() or "svg"))

    @property
    def svg(self) -> str:
        return self.render().decode()

    def _repr_svg_(self) -> str:
        return self.svg


def _label(lines: Iterable[str]) -> str:
    """Graphviz reads entities, backslashes and a leading `<` in a label as markup."""
    shown = [line if len(line) <= _MAX_LINE else line[: _MAX_LINE - 1] + "…" for line in lines]
    printable = ["".join(char if char.isprintable() else "?" for char in line) for line in shown]
    return "\\n".join(html.escape(line).replace("\\", "\\\\") for line in printable if line)
