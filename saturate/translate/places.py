"""Where ops run: in a block, or in a graph under some liveness. Place rules decide the latter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from saturate.analysis.dataflow import ISLAND
from saturate.analysis.liveness import Conditions, GraphLiveness, Liveness
from saturate.ir.core import Block, Module, Op
from saturate.rewrite.query import IslandInfo, NewPlace, Query, Recipe, TermInfo
from saturate.rewrite.ruleset import RuleSet


@dataclass(eq=False)
class GraphScope:
    """A graph that stays a graph."""

    liveness: GraphLiveness
    one_op_per_island: bool
    has_named_controls: bool
    """Callers tell the fetch's controls apart by position, so each must stay."""
    sinks: dict[int, int] = field(default_factory=dict)
    """The node of each Source's Sink."""


@dataclass(eq=False)
class Place:
    scope: Block | GraphScope
    liveness: Liveness | None = None
    witnesses: list[tuple[int, Conditions]] | None = None
    """In a graph, classes that together are live exactly when this place is."""


_LIFTED = NewPlace("body_of", (0,))


class PlaceRules:
    """Runs the place rules, once for all islands that they cannot tell apart."""

    def __init__(self, module: Module, ruleset: RuleSet) -> None:
        self._module, self._ruleset = module, ruleset
        self._queries = ruleset.place_queries()
        self._decided: dict[IslandInfo, list[tuple[Query, NewPlace]]] = {}
        self.matches: Counter[str] = Counter()
        self.applied: Counter[str] = Counter()

    def assign(self, liveness: GraphLiveness, may_lift: bool) -> dict[Op, Hashable] | None:
        """A key for each island, equal for those that share a place; None to lift the graph."""
        profiles = self.profiles(liveness, may_lift and liveness.only_islands)
        targets = {info: self._decide(info) for info in profiles}
        for query in self._queries:
            self.matches[query.rule] += sum(map(len, profiles.values()))
        is_lifted = all(
            info.only_islands and any(place == _LIFTED for _, place in found)
            for info, found in targets.items()
        )
        leaders: dict[Hashable, Hashable] = {}
        first: dict[NewPlace, Op] = {}
        sizes: Counter[NewPlace] = Counter()
        for info, found in targets.items():
            islands = profiles[info]
            for query, place in found:
                other = first.setdefault(place, islands[0])
                is_new = place.kind == "under" and not sizes[place]
                sizes[place] += len(islands)
                self.applied[query.rule] += len(islands) - is_new
                if not is_lifted:
                    self._check(query, liveness, islands[0], other, place)
                    leaders[_leader(leaders, place)] = _leader(leaders, found[0][1])
        if is_lifted:
            return None
        return {
            island: _leader(leaders, found[0][1]) if found else island
            for info, found in targets.items()
            for island in profiles[info]
        }

    def profiles(self, liveness: GraphLiveness, only_islands: bool) -> dict[IslandInfo, list[Op]]:
        """An empty graph is lifted or not as if its fetch were an island."""
        flow, names = liveness.flow, self._ruleset.place_attributes
        groups: dict[tuple[Hashable, ...], list[Op]] = {}
        for island in flow.nodes:
            if island.name == ISLAND:
                ops = island.regions[0][0].ops
                attrs = ops[0].attrs if len(ops) == 2 else tuple([op.attrs for op in ops[:-1]])
                groups.setdefault((liveness.of_node[island], attrs), []).append(island)
        numbers: dict[Hashable, int] = {}
        profiles: dict[IslandInfo, list[Op]] = {}
        for (live, _), islands in groups.items():
            held = [op.attrs for op in islands[0].body.ops[:-1]]
            device = ",".join(sorted({str(attrs.value("device", "")) for attrs in held}))
            values = [sorted({a[name].key if name in a else "" for a in held}) for name in names]
            attributes = tuple((n, ",".join(v) or None) for n, v in zip(names, values))
            info = IslandInfo(
                numbers.setdefault(live, len(numbers)), 0, only_islands, device, attributes
            )
            profiles.setdefault(info, []).extend(islands)
        return profiles or {IslandInfo(0, 0, only_islands, "", ()): [flow.fetch]}

    def _decide(self, info: IslandInfo) -> list[tuple[Query, NewPlace]]:
        if info not in self._decided:
            terms = [TermInfo(None, island=info)]
            recipes = [(query, self._ruleset.apply(query, (), terms)) for query in self._queries]
            self._decided[info] = [
                (query, step)
                for query, recipe in recipes
                if isinstance(recipe, Recipe)
                for step in recipe.steps
                if isinstance(step, NewPlace)
            ]
        return self._decided[info]

    def _check(self, query: Query, liveness: GraphLiveness, a: Op, b: Op, place: NewPlace) -> None:
        own = liveness.of_node.get(a, liveness.always)
        expected = liveness.always if place.kind == "body_of" else liveness.of_node.get(b, own)
        if own is not expected:
            raise self._module.error(
                a,
                f"rule {query.rule} puts this island with ops whose liveness differs",
                "add liveness(i) to the keys of `under`, and guard `body_of` with `only_islands`",
            )


def _leader(leaders: dict[Hashable, Hashable], key: Hashable) -> Hashable:
    while leaders.get(key, key) != key:
        key = leaders[key]
    return key
