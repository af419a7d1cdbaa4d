"""Matches of a pattern with any number of roots: each is found alone, and then they are joined."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from saturate.egraph.search import Attempt, Goal, Search
from saturate.egraph.snapshot import Snapshot
from saturate.rewrite.expansion import Reading, variant_of
from saturate.rewrite.query import Query

MAX_ROOTS = 256


class _Member(NamedTuple):
    match: Attempt
    reading: Reading


def grouped(
    snapshot: Snapshot,
    search: Search,
    queries: Iterable[Query],
    fits: Callable[[Attempt], bool],
) -> Iterator[Attempt]:
    """All the roots that share their terms, if the rule `fits` them together.

    If not, each joins the first group that it can.
    """
    for members in _candidates(snapshot, search, queries):
        if fits(whole := _joined(members)):
            yield whole
            continue
        groups: list[list[_Member]] = []
        for member in members:
            group = next((each for each in groups if fits(_joined([*each, member]))), None)
            if group is None:
                groups.append(group := [])
            group.append(member)
        yield from [_joined(group) for group in groups if group[1:]] or [whole]


def _candidates(
    snapshot: Snapshot, search: Search, queries: Iterable[Query]
) -> Iterator[list[_Member]]:
    found: dict[Hashable, dict[int, _Member]] = defaultdict(dict)
    for query in queries:
        variant = variant_of(query)
        for match in search.matches(query, MAX_ROOTS):
            root = match.classes[0]
            if variant.rule.own_mark not in snapshot.info[root].marks:
                for reading in variant.readings:
                    shared = (match.classes[slot] for _, slot in sorted(reading.shared.items()))
                    key = id(reading.alternative), snapshot.scope(root), *shared
                    found[key].setdefault(root, _Member(match, reading))
    for by_root in found.values():
        members = [by_root[root] for root in sorted(by_root)]
        batches = (members[at : at + MAX_ROOTS] for at in range(0, len(members), MAX_ROOTS))
        yield from (batch for batch in batches if batch[1:])


def _joined(members: Sequence[_Member]) -> Attempt:
    parts = [(member.match.query, member.reading) for member in members]
    query, renumberings = variant_of(parts[0][0]).joined(parts)
    classes: dict[int, int] = {}
    nodes: dict[Goal, int] = {}
    for (match, _), slots in zip(members, renumberings):
        classes.update(zip(slots, match.slots))
        nodes.update((goal.renumbered(slots), node) for goal, node in match.nodes.items())
    return Attempt(query, members[0].match.root, classes, nodes, None)
