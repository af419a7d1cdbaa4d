"""Poses the choice of one node per class as an extraction problem."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import islice

from saturate.egraph.kinds import CROSS, Role
from saturate.extract.costs import Group
from saturate.extract.fusions import Fusion
from saturate.extract.prices import Prices
from saturate.extract.problem import ExtractionProblem
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head
from saturate.topology import reachable
from saturate.translate.control.regions import RegionLoop
from saturate.translate.control.views import Loop
from saturate.translate.load import Loader
from saturate.translate.needs import Needs
from saturate.translate.places import Islands, Move

_TIE = 2**-20
"""What an island adds, of the least cost of an op: it decides only between equal programs."""
_UNMOVED = 1 + 2**-10
"""Of two ways to as many islands, that of a rule wins over the input's."""


class PosedProblem:
    """The classes that the roots can reach, numbered anew, and their nodes."""

    def __init__(
        self,
        loader: Loader,
        needs: Needs,
        ends: Sequence[int],
        prices: Prices,
        is_partial: bool,
        forbidden: Set[int],
        fusions: Mapping[int, Sequence[Fusion]],
    ) -> None:
        egraph = self._egraph = loader.egraph
        self._prices, self._is_partial = prices, is_partial
        self._root_of = root_of = egraph.roots()
        members: dict[int, list[int]] = {}
        for node, root in enumerate(root_of):
            if node not in egraph.duplicates and node not in loader.views.nodes:
                members.setdefault(root, []).append(node)

        self._islands: dict[int, float] = {}
        """How many each node stands for."""
        roots, holders = list(ends), dict[Hashable, int]()
        for islands in loader.islands.values():
            members.update(self._count(islands, loader))
            if islands.is_liftable:
                roots += islands.groups
            else:  # an island is paid for only if one of its ops is used
                holders.update((op, group) for op, (group, _) in islands.holders.items())

        self._classes = classes = list(dict.fromkeys(root_of[root] for root in roots))
        numbers = {eclass: number for number, eclass in enumerate(classes)}
        self._nodes: list[int] = []
        self._fusions: dict[int, Fusion] = {}
        """By their place among the nodes, where each stands as its root."""
        node_class, node_children, initial = [], [], []

        def children_of(node: int) -> list[int]:
            children = [root_of[child] for child in (*needs.of(node), *needs.sinks(node))]
            if holders and egraph.kind[node].head and egraph.origin[node] in holders:
                children.append(holders[egraph.origin[node]])
            return children

        def add(number: int, node: int, children: Sequence[int]) -> None:
            for child in children:
                if child not in numbers:
                    numbers[child] = len(classes)
                    classes.append(child)
            self._nodes.append(node)
            node_class.append(number)
            node_children.append(tuple([numbers[child] for child in children]))

        def is_allowed(node: int) -> bool:
            is_real = node not in forbidden and node not in loader.views.nodes
            return is_real and not prices.is_illegal(egraph.kind[node].label)

        for number, eclass in enumerate(classes):  # grows as it is read
            initial.append(len(self._nodes))
            nodes = members[eclass]
            for node in nodes if len(nodes) == 1 else self._contenders(nodes):
                if eclass not in (children := children_of(node)):
                    add(number, node, children)
                for fusion in fusions.get(node, ()):
                    inner = {root_of[each] for each in fusion.nodes[:-1]}
                    outer = [
                        c for each in fusion.nodes for c in children_of(each) if c not in inner
                    ]
                    if eclass not in outer and all(map(is_allowed, fusion.nodes)):
                        self._fusions[len(self._nodes)] = fusion
                        add(number, node, outer)
        prices.expect(self._groups(forbidden))
        costs = [math.inf if node in forbidden else self._cost(node) for node in self._nodes]
        for index, fusion in self._fusions.items():
            fused = fusion.cost(prices.as_one(fusion.group))
            costs[index] = math.inf if fused is None else fused
        if loader.regions.loops and prices.repeats(None) > 1:
            repeats = cache(lambda loop: prices.repeats(_trips(loader, loop)))
            loops = (_loops_around(loader, node) for node in self._nodes)
            costs = [c * math.prod(map(repeats, each)) for c, each in zip(costs, loops)]
        tie = _TIE * min((c for c in set(costs) if 0 < c < math.inf), default=1)
        island = prices.island + tie
        if loader.views.zones:
            costs = [c + tie * _control(loader, node) for node, c in zip(self._nodes, costs)]
        self.problem = ExtractionProblem(
            len(classes),
            node_class,
            node_children,
            [cost + island * self._islands.get(n, 0) for n, cost in zip(self._nodes, costs)],
            [egraph.kind[node].label for node in self._nodes],
            [numbers[root_of[root]] for root in roots],
            initial,
        )

    def chosen(self, choice: Sequence[int]) -> list[int]:
        """For each node of the e-graph, the node that stands for its class."""
        picked = list(range(len(self._root_of)))
        for eclass, index in zip(self._classes, choice):
            if 0 <= index < len(self._nodes):
                picked[eclass] = self._nodes[index]
        if self._fusions:
            children = self.problem.node_children
            needed = reachable(self.problem.roots, lambda number: children[choice[number]])
            own = {self._classes[number] for number in needed}
            for fusion in filter(None, (self._fusions.get(choice[number]) for number in needed)):
                for node in fusion.nodes:
                    if self._root_of[node] not in own:
                        picked[self._root_of[node]] = node
        return [picked[root] for root in self._root_of]

    def _count(self, islands: Islands, loader: Loader) -> dict[int, list[int]]:
        """Returns the members of each class of islands, in the order in which they win a tie."""
        by_rule: dict[str, list[Move]] = defaultdict(list)
        for move in islands.moves():
            by_rule[move.rule].append(move)
        ranks = {}
        for rule, moves in by_rule.items():
            is_contested = len(by_rule) > 1 and not islands.is_liftable
            sizes = islands.sizes(moves) if is_contested else {}
            ranks[rule] = sum(sizes.values()), loader.ruleset.rules[rule].unit.is_shipped
            for place in (move.place for move in moves):
                size = 0 if islands.is_liftable and islands.is_block(place) else sizes.get(place, 1)
                self._islands[place] = min(size, self._islands.get(place, size))
        members = {group: [group] for group in islands.groups}
        for rule in sorted(by_rule, key=ranks.__getitem__):
            for move in by_rule[rule]:
                members[move.islands].append(move.node)
        self._islands |= {group: _UNMOVED * len(own) for group, own in islands.groups.items()}
        return members

    def _contenders(self, nodes: list[int]) -> list[int]:
        """A constant beats any op that costs as much, since it needs nothing else."""
        kinds, children = self._egraph.kind, self._egraph.children
        constant = next((node for node in nodes if kinds[node].label == "tf.Const"), None)
        if constant is None or self._prices.is_illegal("tf.Const"):
            return nodes
        if self._is_partial:  # an output must not come to depend on another input
            return [node for node in nodes if node == constant or kinds[node] is CROSS]
        cost = self._cost(constant)
        kept = [n for n in nodes if len(children[n]) == 1 or self._cost(n) < cost]
        return kept if kept[0] == nodes[0] else [constant, *(n for n in kept if n != constant)]

    def _groups(self, forbidden: Set[int]) -> Iterator[Group]:
        yield from (fusion.group for fusion in self._fusions.values())
        for node in self._nodes:
            head = self._egraph.kind[node].head
            if head and node not in forbidden and self._prices.flat(head.signature.op) is None:
                yield Group.of(head.signature.op, head.attrs, *self._facts(node, head))

    def _cost(self, node: int) -> float:
        head = self._egraph.kind[node].head
        if head is None:
            return 0.0
        flat = self._prices.flat(head.signature.op)
        if flat is not None:
            return flat
        return self._prices.of(head.signature.op, head.attrs, *self._facts(node, head))

    def _facts(self, node: int, head: Head) -> tuple[Sequence[Fact], Sequence[Fact]]:
        """Of its operands, and of its results."""
        egraph, signature = self._egraph, head.signature
        own = egraph.info[self._root_of[node]]
        children = egraph.children[node][1 : 1 + signature.operands]
        operands = [fact for child in children if (fact := egraph.info[self._root_of[child]].fact)]
        return operands, [own.fact] if own.fact and not signature.packed else own.results


def _control(loader: Loader, node: int) -> float:
    """In ties: an op runs as seldom as it can, and less passes through conds and loops."""
    kind, zone = loader.egraph.kind[node], loader.views.zone_of(node)
    if kind.role in (Role.PORT, Role.VARIABLE) or kind.label.startswith("tf_executor."):
        return 1
    loops = len(_loops_around(loader, node))
    return bool(kind.head) * (3 * loops + 1 / (2 + 2 * len(zone.literals)))


def _loops_around(loader: Loader, node: int) -> list[Loop]:
    loop, loops = loader.views.zone_of(node).loop, []
    while loop:
        loops.append(loop)
        loop = loop.outside.loop
    return loops


def _trips(loader: Loader, loop: Loop) -> int | None:
    """A guess: the constant that its test compares with."""
    egraph, pending = loader.egraph, [loop.condition] if isinstance(loop, RegionLoop) else []
    for eclass in islice(pending, 8):  # grows as it is read
        for node in egraph.members(egraph.find(eclass)):
            label, operands = egraph.kind[node].label, egraph.children[node][1:]
            if label == "tf.LogicalAnd":
                pending += operands
            elif label == "tf.Less" and (fact := egraph.info[egraph.find(operands[1])].fact):
                limit = fact.constant and fact.constant.splat
                if isinstance(limit, int):
                    return max(limit, 1)
    return None
