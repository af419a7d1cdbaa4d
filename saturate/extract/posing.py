"""Poses the choice of one node per class as an extraction problem."""

from __future__ import annotations

import math
from collections.abc import Sequence, Set
from dataclasses import replace

from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import CROSS
from saturate.extract.prices import Pricing
from saturate.extract.problem import ExtractionProblem
from saturate.translate.needs import Needs


class Choosing:
    """The classes that the roots can reach, numbered anew, and their nodes."""

    def __init__(
        self, egraph: EGraph, needs: Needs, roots: Sequence[int], pricing: Pricing, is_partial: bool
    ) -> None:
        self._egraph, self._pricing, self._is_partial = egraph, pricing, is_partial
        self._root_of = root_of = egraph.roots()
        members: dict[int, list[int]] = {}
        for node, root in enumerate(root_of):
            if node not in egraph.duplicates:
                members.setdefault(root, []).append(node)

        self._classes = classes = list(dict.fromkeys(root_of[root] for root in roots))
        numbers = {eclass: number for number, eclass in enumerate(classes)}
        self._nodes: list[int] = []
        node_class, node_children, initial = [], [], []
        for number, eclass in enumerate(classes):  # grows as it is read
            initial.append(len(self._nodes))
            nodes = members[eclass]
            for node in nodes if len(nodes) == 1 else self._contenders(nodes):
                children = [root_of[child] for child in (*needs.of(node), *needs.sinks(node))]
                if eclass in children:
                    continue
                for child in children:
                    if child not in numbers:
                        numbers[child] = len(classes)
                        classes.append(child)
                self._nodes.append(node)
                node_class.append(number)
                node_children.append(tuple([numbers[child] for child in children]))
        self.problem = ExtractionProblem(
            len(classes),
            node_class,
            node_children,
            list(map(self._cost, self._nodes)),
            [egraph.kind[node].label for node in self._nodes],
            [numbers[root_of[root]] for root in roots],
            initial,
        )

    def forbid(self, nodes: Set[int]) -> None:
        if nodes:
            costs = zip(self._nodes, self.problem.node_cost)
            priced = [math.inf if node in nodes else cost for node, cost in costs]
            self.problem = replace(self.problem, node_cost=priced)

    def chosen(self, choice: Sequence[int]) -> list[int]:
        """For each node of the e-graph, the node that stands for its class."""
        picked = list(self._egraph.first)
        for eclass, index in zip(self._classes, choice):
            if 0 <= index < len(self._nodes):
                picked[eclass] = self._nodes[index]
        return [picked[root] for root in self._root_of]

    def _contenders(self, nodes: list[int]) -> list[int]:
        """A constant beats any op that costs as much, since it needs nothing else."""
        kinds, children = self._egraph.kind, self._egraph.children
        constant = next((node for node in nodes if kinds[node].label == "tf.Const"), None)
        if constant is None or self._pricing.is_illegal("tf.Const"):
            return nodes
        if self._is_partial:  # an output must not come to depend on another input
            return [node for node in nodes if node == constant or kinds[node] is CROSS]
        cost = self._cost(constant)
        kept = [n for n in nodes if len(children[n]) == 1 or self._cost(n) < cost]
        return kept if kept[0] == nodes[0] else [constant, *(n for n in kept if n != constant)]

    def _cost(self, node: int) -> float:
        egraph = self._egraph
        head = egraph.kind[node].head
        if head is None:
            return 0.0
        signature = head.signature
        flat = self._pricing.flat(signature.op)
        if flat is not None:
            return flat
        own = egraph.info[self._root_of[node]]
        children = egraph.children[node][1 : 1 + signature.operands]
        operands = [fact for child in children if (fact := egraph.info[self._root_of[child]].fact)]
        results = [own.fact] if own.fact and not signature.packed else own.results
        return self._pricing.of(signature.op, head.attrs, operands, results)
