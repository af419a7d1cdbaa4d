"""Finding instances on which a rule fires, in the manner of a fuzzer.

Instances come from the rule's tests and from its pattern. Those that fire are varied to reach
other dtypes, shapes and members of a family; so are those that got furthest through the guards.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from dsl import tree
from saturate.authoring.verify.firing import CASTS, Firing, Matcher, Miss
from saturate.authoring.verify.instance import Instance, contents, sizes, weight
from saturate.authoring.verify.mutation import Variation
from saturate.authoring.verify.patterns import PatternSketcher, hints_of, sketch_of_test
from saturate.authoring.verify.realize import DTYPES, realize
from saturate.authoring.verify.sketch import Sketch
from saturate.ops.definition import InferenceError
from saturate.rewrite.library import RuleSet
from saturate.rewrite.rule import Alternative, Rule
from saturate.rewrite.values import Unknown

# Attempts, at an effort of 1.
_PER_TEST = 6
_FROM_PATTERN = 48
_FOR_STUBBORN_RULE = 1500
_PER_STUBBORN_MEMBER = 12
_RETYPED = 480
_RECAST = 400
_MUTATED = 600
_NEW_LAYOUTS = 80

Found = Firing | Miss
"""A miss is reported only if it is a conflict of types, which is the rule's fault."""


class Explorer:
    def __init__(self, rules: RuleSet, rule: Rule, seed: int, effort: int) -> None:
        self.rules, self.rule, self.effort = rules, rule, effort
        self.rng = Random(f"{rule.name} {seed}")
        self.hints = hints_of(rule.tree, rule.unit, rules.ops)
        self.fired: dict[int, list[Firing]] = defaultdict(list)
        """By the index of the alternative."""
        self.nearest: list[Miss] = []
        """The misses that got furthest."""
        self._matcher = Matcher(rules, rule.name)
        self._layouts: dict[object, list[Firing]] = defaultdict(list)
        self._tried: set[Instance] = set()
        self._indexes = {id(each): index for index, each in enumerate(rule.alternatives)}

    @property
    def unreached(self) -> list[Alternative]:
        return [each for i, each in enumerate(self.rule.alternatives) if i not in self.fired]

    def explore(self) -> Iterator[Found]:
        alternatives = self.rule.alternatives
        yield from self._from_tests()
        for attempt in range(max(_FROM_PATTERN, 3 * len(alternatives)) * self.effort):
            yield from self._from_pattern(alternatives[attempt % len(alternatives)])
        yield from self._persist()
        yield from self._retyped()
        yield from self._recast()
        yield from self._mutated()

    def simpler(self, instance: Instance) -> Iterator[Found]:
        return self._attempt(self._vary(instance).simplify().sketch)

    def _mutated(self) -> Iterator[Found]:
        """Until enough new layouts have fired. Each layout is as likely a parent as any other."""
        wanted = len(self._layouts) + _NEW_LAYOUTS * self.effort
        for _ in range(_MUTATED * self.effort):
            if not 0 < len(self._layouts) < wanted:
                return
            way = self.rng.random()
            parent: Found = self.rng.choice(self.rng.choice(list(self._layouts.values())))
            if self.nearest and way < 0.15:
                parent = self.rng.choice(self.nearest)
            variation = self._vary(parent.instance)
            yield from self._attempt(
                (variation.mutate() if way < 0.65 else variation.betray()).sketch
            )

    def _vary(self, instance: Instance) -> Variation:
        return Variation(instance, self.rules.ops, self.rng)

    def _from_tests(self) -> Iterator[Found]:
        for test in self.rule.tree.tests:
            if not isinstance(test.before, tree.Mlir):
                try:
                    sketch = sketch_of_test(test, self.rule.unit, self.rules.ops)
                except Unknown:  # `saturate test` reports it
                    continue
                for _ in range(_PER_TEST):
                    yield from self._attempt(sketch)

    def _from_pattern(self, alternative: Alternative) -> Iterator[Found]:
        sketcher = PatternSketcher(self.rule.unit, self.rules.ops, alternative.family, self.rng)
        try:
            sketch = sketcher.sketch(alternative.left, alternative.clauses)
        except (InferenceError, Unknown):
            return iter(())
        return self._attempt(sketch)

    def _persist(self) -> Iterator[Found]:
        """Keep at the directions and family members that have not fired."""
        for_members = _FOR_STUBBORN_RULE // 5 + _PER_STUBBORN_MEMBER * len(self.unreached)
        for _ in range((for_members if self.fired else _FOR_STUBBORN_RULE) * self.effort):
            if not (unreached := self.unreached):
                return
            wanted, way = self.rng.choice(unreached), self.rng.random()
            if self.fired and way < 0.7:
                some = self.rng.choices(list(self.fired), k=8)
                index = max(some, key=lambda i: self._likeness(self.rule.alternatives[i], wanted))
                names = dict(zip(self.rule.alternatives[index].ops, wanted.ops))
                sibling = self.rng.choice(self.fired[index]).instance
                yield from self._attempt(self._vary(sibling).rename(names).sketch)
            elif self.nearest and way < 0.5:
                miss = self.rng.choice(self.nearest)
                yield from self._attempt(self._vary(miss.instance).mutate().sketch)
            else:
                yield from self._from_pattern(wanted)

    def _likeness(self, a: Alternative, b: Alternative) -> int:
        pairs = zip(map(self.rules.ops.lookup, a.ops), map(self.rules.ops.lookup, b.ops))
        return sum((x is y) + (len(x.inputs) == len(y.inputs)) for x, y in pairs if x and y)

    def _seeds(self) -> list[Firing]:
        return [max(firings, key=_telling) for firings in self.fired.values()]

    def _retyped(self) -> Iterator[Found]:
        """Each alternative in every dtype, and with unknown ranks, which proves the most."""
        plans = [(dtype, seed) for dtype in DTYPES for seed in self._seeds() if seed.dtypes]
        for dtype, seed in plans[: _RETYPED * self.effort]:
            variation = self._vary(seed.instance).retype(seed.dtypes[0], dtype)
            yield from self._attempt(variation.sketch)
            if seed.is_elementwise:
                yield from self._attempt(variation.hide_ranks().sketch)

    def _recast(self) -> Iterator[Found]:
        """A rule about casts is typically wrong for a few combinations of dtypes."""
        seeds = [seed for seed in self._seeds() if not CASTS.isdisjoint(seed.alternatives[0].ops)]
        for attempt in range(_RECAST * self.effort * len(seeds) // len(self.rule.alternatives)):
            variation = self._vary(seeds[attempt % len(seeds)].instance).recast(DTYPES)
            yield from self._attempt(variation.sketch)

    def _attempt(self, sketch: Sketch) -> Iterator[Found]:
        instance = realize(sketch, self.rules.ops, self.rng, self.hints)
        if not instance or instance in self._tried:
            return
        self._tried.add(instance)
        for outcome in self._matcher.fire(instance):
            if isinstance(outcome, Firing):
                self._record(outcome)
                yield outcome
            elif outcome.rejection.kind == "conflict":
                yield outcome
            else:
                self._record_miss(outcome)

    def _record(self, firing: Firing) -> None:
        for index in dict.fromkeys(self._indexes[id(each)] for each in firing.alternatives):
            self.fired[index].append(firing)
        self._layouts[_layout(firing.instance)].append(firing)

    def _record_miss(self, miss: Miss) -> None:
        if self.nearest and miss.progress > self.nearest[0].progress:
            self.nearest.clear()
        if not self.nearest or miss.progress == self.nearest[0].progress:
            self.nearest.append(miss)


def _layout(instance: Instance) -> object:
    """All but the dtypes and the data."""
    return tuple(
        (step.attrs, step.operands, step.is_index and fact, sizes(fact), contents(told.type).shape)
        for step in instance
        for fact, told in zip(step.actual, step.known)
    )


def _telling(firing: Firing) -> tuple[int, ...]:
    """Best is a general instance, with elements enough to meet but few enough to prove."""
    size = abs(firing.elements - 6) + weight(firing.instance)[0]
    return firing.elements > 0, -firing.data_constants, len(firing.dtypes) == 1, -size
