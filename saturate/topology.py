"""Walks over graphs of any kind, without recursion and true to the order given."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, KeysView
from graphlib import CycleError
from typing import TypeVar

__all__ = ["CycleError", "dependencies_first", "reachable"]

_Node = TypeVar("_Node", bound=Hashable)


def reachable(
    roots: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]
) -> KeysView[_Node]:
    """The roots and all that they lead to, the nearest first."""
    found = dict.fromkeys(roots)
    pending = list(found)
    for node in pending:
        for successor in successors(node):
            if successor not in found:
                found[successor] = None
                pending.append(successor)
    return found.keys()


def dependencies_first(
    roots: Iterable[_Node], dependencies: Callable[[_Node], Iterable[_Node]]
) -> list[_Node]:
    """The roots in their order, each preceded by what it needs that is not yet listed.

    A `CycleError` lists the nodes of the cycle, each of them needed by the next.
    """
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
                    path = [each for each, _ in stack]
                    raise CycleError("nodes are in a cycle", path[path.index(needed) :][::-1])
            else:
                stack.pop()
                finished[node] = True
                order.append(node)
    return order
