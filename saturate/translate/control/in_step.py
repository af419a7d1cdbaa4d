"""Which variables of a loop are equal in every iteration. Congruence cannot find that out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

from saturate.egraph.egraph import EGraph
from saturate.rewrite.query import IN_STEP, TermInfo


def mark_in_step(egraph: EGraph, variables: Sequence[tuple[Sequence[int], int, int]]) -> None:
    """Each is its nodes in the loop, its first value and its next one.

    Those that start equal are taken to stay so, until their next values are different terms.
    """
    groups: list[Hashable] = [first for _, first, _ in variables]
    start = min((nodes[0] for nodes, *_ in variables), default=0)
    count = 0
    while count < (count := len(set(groups))) < len(groups):
        terms: dict[Hashable, int] = {}
        seeds = {
            n: (g, i) for (nodes, *_), g in zip(variables, groups) for i, n in enumerate(nodes)
        }
        numbers: dict[int, int] = {}
        for node in range(start, max(following for *_, following in variables) + 1):
            children = tuple([numbers.get(child, ~child) for child in egraph.children[node]])
            term = seeds.get(node) or (egraph.kind[node], egraph.kind[node].arranged(children))
            numbers[node] = terms.setdefault(term, len(terms))
        groups = [(g, numbers.get(each[2], ~each[2])) for each, g in zip(variables, groups)]
    sizes, leaders = Counter(groups), dict[Hashable, int]()
    for (nodes, *_), group in zip(variables, groups):
        if sizes[group] > 1:
            marks = frozenset([f"{IN_STEP}{leaders.setdefault(group, nodes[0])}"])
            egraph.refine(nodes[0], egraph.infos.intern(TermInfo(None, marks=marks)))
