"""Topological order, without recursion and true to the order given."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from graphlib import CycleError
from typing import TypeVar

__all__ = ["CycleError", "dependencies_first"]

_Node = TypeVar("_Node", bound=Hashable)


def dependencies_first(
    roots: Iterable[_Node], dependencies: Callable[[_Node], Iterable[_Node]]
) -> list[_Node]:
    """The roots in their order, each preceded by what it needs that is not yet listed."""
    order: list[_Node] = []
    finished: dict[_Node, bool] = {}
    for root in roots:
        if root in finished:
            continue
        finished[root] = False
        stack = [(root, iter(dependencies(root)))]
        while stack:
            node, remaining = stack[-1]
            for needed in remaining:
                if needed not in finished:
                    finished[needed] = False
                    stack.append((needed, iter(dependencies(needed))))
                    break
                if not finished[needed]:
                    raise CycleError("nodes are in a cycle", [node, needed])
            else:
                stack.pop()
                finished[node] = True
                order.append(node)
    return order
