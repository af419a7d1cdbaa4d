"""A graph's islands as classes, to which place rules add other places for them to run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from saturate.analysis.dataflow import ISLAND
from saturate.analysis.liveness import GraphLiveness, Liveness
from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import Role
from saturate.ir.attributes import Attr
from saturate.ir.core import Module, Op
from saturate.rewrite.query import IslandInfo, NewPlace, Recipe, TermInfo
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.schedule import Task, schedule

BLOCK = NewPlace("body_of", (0,))
_HINT = "add liveness(i) to the keys of `under`, and guard `body_of` with `only_islands`"


class Move(NamedTuple):
    """A rule's offer to the islands of a class."""

    node: int
    rule: str
    islands: int
    place: int


class Islands:
    """Those of one graph."""

    def __init__(
        self, egraph: EGraph, ruleset: RuleSet, liveness: GraphLiveness, scope: int, may_lift: bool
    ) -> None:
        self._egraph, self.liveness = egraph, liveness
        self.groups: dict[int, list[Op]] = {}
        """By class."""
        self.may_lift = self.is_liftable = may_lift and liveness.only_islands
        """Whether rules will offer them all the block. The graph is then loaded as a sequence."""
        for profile, islands in _profiles(liveness, self.may_lift, ruleset.island_words).items():
            info = egraph.infos.intern(TermInfo(None, island=profile))
            kind = egraph.kinds.plain(Role.ISLANDS, profile)
            self.groups[egraph.add(kind, (scope,), info)] = islands
            recipes = (egraph.answers.decide(each, (), [info]) for each in ruleset.place_queries)
            self.is_liftable &= any(isinstance(r, Recipe) and BLOCK in r.steps for r in recipes)

    @cached_property
    def holders(self) -> dict[Op | None, tuple[int, Op]]:
        """For each op, its class of islands and its island."""
        return {
            op: (group, island)
            for group, islands in self.groups.items()
            for island in islands
            if island.regions
            for op in island.body.ops
        }

    def moves(self, chosen: Sequence[int] | None = None) -> Iterator[Move]:
        egraph = self._egraph
        for group in self.groups:
            for node in sorted(egraph.members(group)) if chosen is None else [chosen[group]]:
                if (kind := egraph.kind[node]).role is Role.MOVE:
                    yield Move(node, str(kind.detail), group, egraph.children[node][1])

    def is_block(self, place: int) -> bool:
        return self._egraph.kind[place].detail == BLOCK

    def is_lifted(self, chosen: Sequence[int]) -> bool:
        lifted = sum(self.is_block(move.place) for move in self.moves(chosen))
        return self.is_liftable and lifted == len(self.groups)

    def places(self, chosen: Sequence[int]) -> dict[Op | None, Hashable]:
        """For each op, something that it has in common with those that may share its island."""
        moved = {move.islands: move.place for move in self.moves(chosen)}
        return {op: moved.get(group, island) for op, (group, island) in self.holders.items()}

    def moved(self, moves: Iterable[Move]) -> Counter[str]:
        """The islands that each rule moves. Under each key, one stays where it is."""
        counts: Counter[str] = Counter()
        places = set()
        for _, rule, group, place in moves:
            is_first = (rule, place) not in places and not self.is_block(place)
            counts[rule] += len(self.groups[group]) - is_first
            places.add((rule, place))
        return counts

    def sizes(self, moves: Iterable[Move]) -> Counter[Hashable]:
        """How many islands each place needs, if the input is cut by these moves alone."""
        places = {island: move.place for move in moves for island in self.groups[move.islands]}
        flow, same = self.liveness.flow, {place: place for place in places.values()}
        tasks: dict[Op | None, Task] = {}
        for node in self.liveness.order:
            role = "inside" if node.name == ISLAND else "alone"
            before = [tasks[value.op] for value in flow.inputs[node] if value.op in tasks]
            tasks[node] = Task(role, same[places[node]] if node in places else node, before)  # type: ignore[arg-type]
        groups = schedule(list(tasks.values()))
        return Counter(first.place for first, *_ in groups if first.role == "inside")

    def refuse_unlike(self, module: Module) -> None:
        """Raises if a rule offers one place to islands that are not live together."""
        liveness, expected = self.liveness, dict[int, Liveness]()
        for _, rule, group, place in () if self.is_liftable else self.moves():
            island = self.groups[group][0]
            own = liveness.of_node.get(island, liveness.always)
            shared = expected.setdefault(place, liveness.always if self.is_block(place) else own)
            if shared is not own:
                problem = f"rule {rule} puts this island with ops whose liveness differs"
                raise module.error(island, problem, _HINT)


def _profiles(
    liveness: GraphLiveness, only_islands: bool, words: Sequence[str]
) -> Mapping[IslandInfo, list[Op]]:
    """Only what rules ask for tells islands apart. For an empty graph, its fetch stands in."""
    names = [word for word in words if not word.endswith("()")] * ("attribute()" in words)
    asks_device, asks_ops = "device()" in words, "ops()" in words
    alike: dict[tuple[Hashable, ...], list[Op]] = defaultdict(list)
    for island in liveness.flow.nodes:
        if island.name == ISLAND:
            ops = island.body.ops[:-1] if names or asks_device or asks_ops else ()
            key = (liveness.of_node[island], *[(op.name, op.attrs) for op in ops])
            alike[key].append(island)
    numbers: dict[Hashable, int] = {}
    profiles: dict[IslandInfo, list[Op]] = defaultdict(list)
    for (live, *_), islands in alike.items():
        ops = islands[0].body.ops[:-1]
        devices = {str(op.attrs.value("device", "")) for op in ops if asks_device}
        info = IslandInfo(
            numbers.setdefault(live, len(numbers)),
            0,
            only_islands,
            ",".join(sorted(devices)),
            tuple((name, _values(ops, name)) for name in names),
            tuple(sorted({op.name for op in ops if asks_ops})),
        )
        profiles[info] += islands
    return profiles or {IslandInfo(0, 0, only_islands, ""): [liveness.flow.fetch]}


def _values(ops: Sequence[Op], name: str) -> tuple[Attr | None, ...]:
    keys = sorted({op.attrs[name].key if name in op.attrs else "" for op in ops})
    return tuple(Attr(key) if key else None for key in keys)
