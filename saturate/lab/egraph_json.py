"""E-graphs in the JSON of egraph-serialize, which extraction-gym reads."""

from __future__ import annotations

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from saturate.errors import SaturateError, SourceError
from saturate.extract.choices import chosen_nodes
from saturate.extract.problem import ExtractionProblem
from saturate.files import read_text


class NamedProblem(NamedTuple):
    """A problem with the ids that its file gives to nodes and classes."""

    problem: ExtractionProblem
    node_ids: list[str]
    class_ids: list[str]


def dump_egraph(problem: ExtractionProblem) -> str:
    """JSON has no infinity, so an illegal node costs more than all legal ones together.

    Two fields are ours, and other readers ignore them: `illegal` on such a node, and `initial` on
    the nodes of the input program.
    """
    member = {eclass: node for node, eclass in enumerate(problem.node_class)}
    penalty = math.fsum(filter(math.isfinite, problem.node_cost)) + 1
    initial = set(problem.initial or ())
    lines = []
    for node, cost in enumerate(problem.node_cost):
        fields: dict[str, Any] = {
            "op": problem.node_label[node],
            "children": [f"n{member[child]}" for child in problem.node_children[node]],
            "eclass": f"c{problem.node_class[node]}",
            "cost": min(cost, penalty),
        }
        if cost == math.inf:
            fields["illegal"] = True
        if node in initial:
            fields["initial"] = True
        lines.append(f'    "n{node}": {json.dumps(fields)}')
    nodes = ",\n".join(lines)
    roots = json.dumps([f"c{root}" for root in dict.fromkeys(problem.roots)])
    return f'{{\n  "nodes": {{\n{nodes}\n  }},\n  "root_eclasses": {roots}\n}}\n'


def read_egraph(path: str | Path) -> NamedProblem:
    text = read_text(path)
    try:
        return _problem(json.loads(text))
    except json.JSONDecodeError as error:
        raise SourceError.at(f"this is not JSON: {error.msg}", str(path), text, error.pos) from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise SaturateError(f"{path}: {error}") from None


def _problem(document: Any) -> NamedProblem:
    nodes = document.get("nodes") if isinstance(document, dict) else None
    if not isinstance(nodes, dict):
        raise ValueError('this is not an e-graph: it has no object "nodes"')
    class_number: dict[str, int] = {}
    class_of: dict[str, int] = {}
    for name, node in nodes.items():
        if not isinstance(node, dict) or not isinstance(node.get("eclass"), str | int):
            raise ValueError(f'node {name!r} has no "eclass"')
        class_of[name] = class_number.setdefault(str(node["eclass"]), len(class_number))
    roots = _numbers(document.get("root_eclasses", []), class_number, '"root_eclasses"', "class")
    if not roots and "root_eclasses" not in document:
        raise ValueError('there is no "root_eclasses" to say what to extract')
    children = [
        _numbers(node.get("children", []), class_of, f"the children of node {name!r}", "node")
        for name, node in nodes.items()
    ]
    node_class = list(class_of.values())
    marked = {node_class[i]: i for i, node in enumerate(nodes.values()) if node.get("initial")}
    problem = ExtractionProblem(
        class_count=len(class_number),
        node_class=node_class,
        node_children=children,
        node_cost=[_cost(name, node) for name, node in nodes.items()],
        node_label=[str(node.get("op", "")) for node in nodes.values()],
        roots=list(roots),
        initial=[marked[c] for c in sorted(marked)] if len(marked) == len(class_number) else None,
    )
    if problem.initial is not None:
        try:
            chosen_nodes(replace(problem, roots=range(problem.class_count)), problem.initial)
        except SaturateError:
            raise ValueError('the nodes marked "initial" form a cycle') from None
    return NamedProblem(problem, list(nodes), list(class_number))


def _numbers(ids: Any, numbers: dict[str, int], where: str, kind: str) -> tuple[int, ...]:
    if not isinstance(ids, list):
        raise ValueError(f"{where} must be a list of {kind} ids")
    for name in ids:
        if str(name) not in numbers:
            raise ValueError(f"{name!r} in {where} is not the id of a {kind}")
    return tuple(numbers[str(name)] for name in ids)


def _cost(name: str, node: dict[str, Any]) -> float:
    cost = node.get("cost", 1.0)
    if not isinstance(cost, int | float) or not cost >= 0:
        raise ValueError(f"the cost of node {name!r} must be a number, zero or more, not {cost!r}")
    return math.inf if node.get("illegal") else float(cost)
