"""Finding instances on which a rule fires, in the manner of a fuzzer.

Instances come from the rule's tests and from its pattern. Those that fire are varied to reach other
dtypes, shapes and members of a family; if none fires, those that got furthest through the guards are.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from dsl import tree
from saturate.authoring.verify.firing import Firing, Miss, fire
from saturate.authoring.verify.instance import Instance, weight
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
_RETYPED = 160
_MUTATED = 64
_ENOUGH = 16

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
        self._tried: set[Instance] = set()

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
        for attempt in range(4 * _MUTATED * self.effort if self.fired else 0):
            if attempt >= _MUTATED * self.effort and self._count() >= _ENOUGH * self.effort:
                break
            yield from self.near(self._any_firing().instance)

    def near(self, instance: Instance) -> Iterator[Found]:
        return self._attempt(self._vary(instance).mutate().sketch)

    def _count(self) -> int:
        return sum(map(len, self.fired.values()))

    def _any_firing(self) -> Firing:
        return self.rng.choice(self.rng.choice(list(self.fired.values())))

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
        for _ in range(_FOR_STUBBORN_RULE * self.effort // (5 if self.fired else 1)):
            if not (unreached := self.unreached):
                return
            wanted, way = self.rng.choice(unreached), self.rng.random()
            if self.fired and way < 0.5:
                index = self.rng.choice(list(self.fired))
                names = dict(zip(self.rule.alternatives[index].ops, wanted.ops))
                sibling = self.rng.choice(self.fired[index]).instance
                yield from self._attempt(self._vary(sibling).rename(names).sketch)
            elif self.nearest and way < 0.5:
                yield from self.near(self.rng.choice(self.nearest).instance)
            else:
                yield from self._from_pattern(wanted)

    def _retyped(self) -> Iterator[Found]:
        """Each alternative in every dtype, and with unknown ranks, which proves the most."""
        seeds = [max(firings, key=_telling) for firings in self.fired.values()]
        plans = [(dtype, seed) for dtype in DTYPES for seed in seeds]
        for dtype, seed in plans[: _RETYPED * self.effort]:
            if seed.dtypes:
                variation = self._vary(seed.instance).retype(seed.dtypes[0], dtype)
                yield from self._attempt(variation.sketch)
                if seed.is_elementwise:
                    yield from self._attempt(variation.hide_ranks().sketch)

    def _attempt(self, sketch: Sketch) -> Iterator[Found]:
        instance = realize(sketch, self.rules.ops, self.rng, self.hints)
        if not instance or instance in self._tried:
            return
        self._tried.add(instance)
        for outcome in fire(self.rules, self.rule.name, instance):
            if isinstance(outcome, Firing):
                self._record(outcome)
                yield outcome
            elif outcome.rejection.kind == "conflict":
                yield outcome
            else:
                self._record_miss(outcome)

    def _record(self, firing: Firing) -> None:
        present, root = {step.op for step in firing.instance}, firing.instance[firing.root].op
        for index, alternative in enumerate(self.rule.alternatives):
            if present.issuperset(alternative.ops) and alternative.ops[:1] in ((), (root,)):
                self.fired[index].append(firing)

    def _record_miss(self, miss: Miss) -> None:
        if self.nearest and miss.progress > self.nearest[0].progress:
            self.nearest.clear()
        if not self.nearest or miss.progress == self.nearest[0].progress:
            self.nearest.append(miss)


def _telling(firing: Firing) -> tuple[bool, int]:
    """Best is an instance of one dtype with elements enough to meet, but few enough to prove."""
    return len(firing.dtypes) == 1, -abs(firing.elements - 6) - weight(firing.instance)[0]
