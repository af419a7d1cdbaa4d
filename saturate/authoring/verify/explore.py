"""Finding instances on which a rule fires, in the manner of a fuzzer.

Instances come from the rule's tests and from its pattern. Those that fire are varied to reach
other dtypes, shapes and members of a family; so are those that got furthest through the guards.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from random import Random

from dsl import tree
from dsl.patterns import lists_of_roots
from saturate.authoring.verify.firing import Firing, Matcher, Miss
from saturate.authoring.verify.instance import SMALL, Instance, contents, largest, sizes, weight
from saturate.authoring.verify.mutation import STRETCHES, Axis, Variation
from saturate.authoring.verify.patterns import (
    PatternSketcher,
    hints_of,
    open_attributes,
    sketch_of_test,
)
from saturate.authoring.verify.realize import DTYPES, realize
from saturate.authoring.verify.shapes import MAX_RANK, Sizes, draw_shape
from saturate.authoring.verify.sketch import Sketch
from saturate.ops.definition import InferenceError
from saturate.rewrite.library import RuleSet
from saturate.rewrite.rule import Alternative, Rule
from saturate.rewrite.values import Unknown

# Attempts, at an effort of 1.
_PER_TEST = 4
_FROM_PATTERN = 32
_FOR_STUBBORN_RULE = 1500
_PER_STUBBORN_MEMBER = 12
_RETYPED = 480
_MUTATED = 500
_NEW_LAYOUTS = 45

_ASKED_SIZES = 8
_MAX_ARITY = 32
LARGEST = 2**21
"""Elements of one tensor."""
_ALLOWANCE = 2**23
"""Elements in all the large instances of a stage of the search."""

Found = Firing | Miss
"""A miss is reported only if it is a conflict of types, which is the rule's fault."""


class Explorer:
    def __init__(self, rules: RuleSet, rule: Rule, seed: int, effort: int) -> None:
        self.rules, self.rule, self.effort = rules, rule, effort
        self.rng = Random(f"{rule.name} {seed}")
        self.matcher = Matcher(rules, rule)
        self.hints = hints_of(rule.tree, rule.unit, rules.ops)
        self.sizes = [n for n in self.hints.counts if 4 < n < LARGEST][-_ASKED_SIZES:]
        asked = (n + step for n in self.hints.counts for step in (0, 1) if n <= _MAX_ARITY)
        self.arities = list(dict.fromkeys((1, 2, 3, 5, *asked)))
        self.free: dict[tuple[str, str], None] = {}
        """The attributes that the pattern leaves open, each with its op."""
        self.firings: list[Firing] = []
        self.fired: dict[int, list[Firing]] = defaultdict(list)
        """By the index of the alternative."""
        self.layouts: dict[object, list[Firing]] = defaultdict(list)
        self.nearest: list[Miss] = []
        """The misses that got furthest."""
        self._tried: set[Instance] = set()
        self._indexes = {id(each): index for index, each in enumerate(rule.alternatives)}
        self.renew()

    def renew(self) -> None:
        """Allows more large instances."""
        self._allowance = _ALLOWANCE * self.effort

    @property
    def unreached(self) -> list[Alternative]:
        return [each for i, each in enumerate(self.rule.alternatives) if i not in self.fired]

    def explore(self) -> Iterator[Found]:
        """Each alternative in every dtype."""
        alternatives = self.rule.alternatives
        yield from self._from_tests()
        count = max(_FROM_PATTERN, 3 * len(alternatives)) * self.effort
        for alternative in islice(cycle(alternatives), count):
            yield from self.from_pattern(alternative)
        yield from self._persist()
        for seed in (seed for seed in self.seeds() if not seed.can_vary):
            for _ in range(_PER_TEST):
                yield from self.attempt(self.vary(seed).loosen())
        seeds = [seed for seed in self.seeds() if seed.dtypes]
        for dtype, seed in [(x, seed) for x in DTYPES for seed in seeds][: _RETYPED * self.effort]:
            yield from self.attempt(self.vary(seed).retype(seed.dtypes[0], dtype))

    def simpler(self, firing: Firing) -> Iterator[Found]:
        self.renew()
        return self.attempt(self.vary(firing).simplify())

    def mutated(self) -> Iterator[Found]:
        """Until enough new layouts have fired."""
        wanted = len(self.layouts) + _NEW_LAYOUTS * self.effort
        for _ in range(_MUTATED * self.effort):
            if len(self.layouts) >= wanted:
                return
            way = self.rng.random()
            is_miss = self.nearest and way < 0.15
            variation = self.vary(self.rng.choice(self.nearest) if is_miss else self.any_firing())
            yield from self.attempt(variation.mutate() if way < 0.65 else variation.betray())

    def any_firing(self) -> Firing:
        """Each layout is as likely as any other."""
        return self.rng.choice(self.rng.choice(list(self.layouts.values())))

    def seeds(self) -> list[Firing]:
        return [max(firings, key=telling) for firings in self.fired.values()]

    def vary(self, parent: Found) -> Variation:
        return Variation(parent.instance, self.rules.ops, self.rng, self.free)

    def attempt(
        self, variation: Variation, shape: Sizes | None = None, limit: int = 0
    ) -> Iterator[Found]:
        return self._realized(variation.sketch, shape, max(limit, variation.elements))

    def stretched(self, parent: Found, axis: Axis, size: int, others: str) -> Iterator[Found]:
        variation = self.vary(parent).stretch(axis, size, others)
        return self.attempt(variation, limit=4 * size**2)

    def from_pattern(
        self, alternative: Alternative, shape: Sizes | None = None, arity: int | None = None
    ) -> Iterator[Found]:
        sketcher = PatternSketcher(self.rule.unit, self.rules.ops, alternative.family, self.rng)
        sketcher.length = arity or sketcher.length
        try:
            sketch = sketcher.sketch(
                alternative.left, alternative.clauses, lists_of_roots(self.rule.tree)
            )
        except (InferenceError, Unknown):
            return iter(())
        self.free |= dict.fromkeys(open_attributes(sketch))
        return self._realized(sketch, shape)

    def _from_tests(self) -> Iterator[Found]:
        for test in self.rule.tree.tests:
            if not isinstance(test.before, tree.Mlir):
                try:
                    sketch = sketch_of_test(test, self.rule.unit, self.rules.ops)
                except Unknown:  # `saturate test` reports it
                    continue
                for _ in range(_PER_TEST):
                    yield from self._realized(sketch, None, LARGEST)

    def _persist(self) -> Iterator[Found]:
        """Keep at the directions and family members that have not fired."""
        for_members = _FOR_STUBBORN_RULE // 5 + _PER_STUBBORN_MEMBER * len(self.unreached)
        for attempt in range((for_members if self.fired else _FOR_STUBBORN_RULE) * self.effort):
            if not (unreached := self.unreached):
                return
            wanted, way = self.rng.choice(unreached), self.rng.random()
            is_tall = attempt > _FOR_STUBBORN_RULE // 5 and self.rng.random() < 0.3
            shape = draw_shape(self.rng, range(4, MAX_RANK + 1)) if is_tall else None
            if self.fired and way < 0.7:
                some = self.rng.choices(list(self.fired), k=8)
                index = max(some, key=lambda i: self._likeness(self.rule.alternatives[i], wanted))
                names = dict(zip(self.rule.alternatives[index].ops, wanted.ops))
                yield from self.attempt(self.vary(self.rng.choice(self.fired[index])).rename(names))
            elif self.nearest and way < 0.6:
                yield from self._nearer(self.rng.choice(self.nearest), shape)
            else:
                yield from self.from_pattern(wanted, shape, self.rng.choice(self.arities))

    def _nearer(self, miss: Miss, shape: Sizes | None) -> Iterator[Found]:
        variation, rng = self.vary(miss), self.rng
        if self.hints.counts and variation.axes and rng.random() < 0.5:
            size = rng.choice(self.sizes or self.hints.counts)
            size = rng.choice((size, size, size + 1, 2 * size))
            return self.stretched(miss, rng.choice(variation.axes), size, rng.choice(STRETCHES))
        return self.attempt(variation.open_layout() if shape else variation.mutate(), shape)

    def _likeness(self, a: Alternative, b: Alternative) -> int:
        pairs = zip(map(self.rules.ops.lookup, a.ops), map(self.rules.ops.lookup, b.ops))
        return sum((x is y) + (len(x.inputs) == len(y.inputs)) for x, y in pairs if x and y)

    def _realized(self, sketch: Sketch, shape: Sizes | None, limit: int = 0) -> Iterator[Found]:
        limit = max(SMALL, min(limit, self._allowance, LARGEST))
        return self.fire(realize(sketch, self.rules.ops, self.rng, self.hints, shape, limit))

    def fire(self, instance: Instance | None) -> Iterator[Found]:
        if not instance or instance in self._tried:
            return
        self._tried.add(instance)
        for outcome in self.matcher.fire(instance):
            if isinstance(outcome, Firing):
                self._record(outcome)
            if is_found(outcome):
                yield outcome
            elif isinstance(outcome, Miss):
                self._record_miss(outcome)

    def _record(self, firing: Firing) -> None:
        for index in dict.fromkeys(self._indexes[id(each)] for each in firing.alternatives):
            self.fired[index].append(firing)
        self.firings.append(firing)
        self.layouts[_layout(firing.instance)].append(firing)
        self._allowance -= largest(firing.instance) * firing.is_large

    def _record_miss(self, miss: Miss) -> None:
        if self.nearest and miss.progress > self.nearest[0].progress:
            self.nearest.clear()
        if not self.nearest or miss.progress == self.nearest[0].progress:
            self.nearest.append(miss)


def is_found(outcome: Firing | Miss) -> bool:
    return isinstance(outcome, Firing) or outcome.rejection.kind == "conflict"


def _layout(instance: Instance) -> object:
    """All but the dtypes and the data."""
    return tuple(
        (step.attrs, step.operands, step.is_index and fact, sizes(fact), contents(told.type).shape)
        for step in instance
        for fact, told in zip(step.actual, step.known)
    )


def telling(firing: Firing) -> tuple[int, ...]:
    """Best is a general instance, with elements enough to meet but few enough to prove."""
    size = abs(firing.elements - 6) + weight(firing.instance)[0]
    return firing.elements > 0, -firing.data_constants, len(firing.dtypes) == 1, -size
