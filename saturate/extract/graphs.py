"""Walks over graphs whose vertices are numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence


def strong_components(
    successors: Sequence[Sequence[int]], roots: Iterable[int]
) -> Iterator[list[int]]:
    """The strongly connected components that the roots reach, each after those that it reaches.

    This is Tarjan's algorithm, without recursion.
    """
    finished = len(successors) + 1
    low = [0] * len(successors)
    open_vertices: list[int] = []
    for root in roots:
        if low[root]:
            continue
        open_vertices.append(root)
        low[root] = 1
        path = [(root, 1, iter(successors[root]))]
        while path:
            vertex, number, unvisited = path[-1]
            for successor in unvisited:
                if not low[successor]:
                    open_vertices.append(successor)
                    low[successor] = depth = len(open_vertices)
                    path.append((successor, depth, iter(successors[successor])))
                    break
                if low[successor] < low[vertex]:
                    low[vertex] = low[successor]
            else:
                path.pop()
                if low[vertex] == number:
                    component = open_vertices[number - 1 :]
                    del open_vertices[number - 1 :]
                    for member in component:
                        low[member] = finished
                    yield component
                elif low[vertex] < low[path[-1][0]]:
                    low[path[-1][0]] = low[vertex]
