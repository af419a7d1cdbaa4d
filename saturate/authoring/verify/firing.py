"""What a rule makes of an instance: it is loaded, and its matches are answered, as in `opt`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

from saturate.authoring.sides import module_around
from saturate.authoring.verify.instance import (
    CONST,
    INPUT,
    SMALL,
    Instance,
    Ref,
    Step,
    as_ops,
    contents,
    largest,
    sizes,
)
from saturate.authoring.verify.patterns import names_in
from saturate.authoring.verify.shapes import Sizes
from saturate.egraph.answers import Answer
from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import Role
from saturate.egraph.search import Attempt
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.core import Block
from saturate.ops.dtypes import is_bool
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array
from saturate.ops.traits import TRAITS, tf_ops
from saturate.rewrite.expansion import variant_of
from saturate.rewrite.library import RuleSet
from saturate.rewrite.query import Query, Rejection
from saturate.rewrite.rule import FAST_MATH, Alternative, Rule
from saturate.translate.load import Loader

CASTS = tf_ops("Cast Bitcast")
WHOLE = -1
"""The position that stands for an op with all its results; for a write, the state after it."""
_WHAT_IT_SAYS = attrgetter("steps", "left", "right", "assumed", "for_runtime")
_START = Ref(-1, WHOLE)
ELEMENTWISE = (
    TRAITS["unary"] | TRAITS["broadcasting"] | tf_ops("Identity OnesLike StopGradient ZerosLike")
)


class Side(NamedTuple):
    results: tuple[Ref, ...]
    writes: tuple[int, ...]
    """The last one first."""


@dataclass(frozen=True, eq=False)
class Firing:
    instance: Instance
    steps: tuple[Step, ...]
    """Those of the instance, then those that the rule made."""
    left: Side
    right: Side
    assumed: frozenset[str]
    root: int
    alternatives: tuple[Alternative, ...] = ()
    """The directions and family members whose pattern this is."""
    seen_write: Mapping[int, int] = field(default_factory=dict)
    """For each step, the last write before it, or -1."""
    for_runtime: bool = True
    """Whether the rule fires so in a program that TensorFlow's runtime will run."""
    is_in_layer: bool = False
    """Whether a bias and an activation were put after both sides."""

    @cached_property
    def inputs(self) -> list[int]:
        return [index for index, step in enumerate(self.instance) if step.op == INPUT]

    @cached_property
    def input_facts(self) -> list[Fact]:
        return [self.steps[step].actual[0] for step in self.inputs]

    def actual(self, ref: Ref) -> Fact:
        return self.steps[ref.step].actual[ref.position]

    def fed(self, draw: Callable[[str, Sizes], Array]) -> list[Array]:
        """An array for each input. Those that are not fixed are drawn, by dtype and shape."""
        return [
            x.constant.array if x.constant else draw(contents(x.type).dtype, sizes(x))
            for x in self.input_facts
        ]

    @property
    def ops(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.op for step in self.steps if step.op not in (INPUT, CONST)))

    @property
    def is_elementwise(self) -> bool:
        return all(op in ELEMENTWISE for op in self.ops)

    @property
    def has_tables(self) -> bool:
        """Whether a constant has elements that differ."""
        constants = (fact.constant for step in self.steps for fact in step.actual)
        return any(constant and not constant.is_splat for constant in constants)

    @cached_property
    def data(self) -> list[Fact]:
        """The inputs and constants, other than axes and the like; then the results of casts."""
        leaves = [s for s in self.instance if s.op in (INPUT, CONST) and not s.is_index]
        return [step.actual[0] for step in leaves + [s for s in self.instance if s.op in CASTS]]

    @cached_property
    def dtypes(self) -> tuple[str, ...]:
        """Of the data, without booleans that are only a condition."""
        found = dict.fromkeys(contents(fact.type).dtype for fact in self.data)
        if any(step.op in CASTS for step in self.instance):
            return tuple(found)
        return tuple(dtype for dtype in found if not is_bool(dtype)) or tuple(found)

    @property
    def data_constants(self) -> int:
        return sum(step.op == CONST and not step.is_index for step in self.instance)

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return list(map(sizes, self.data))

    @cached_property
    def elements(self) -> int:
        """In the largest tensor; 0 if any is empty."""
        counts = list(map(math.prod, self.shapes))
        return max(counts, default=1) if all(counts) else 0

    @property
    def can_vary(self) -> bool:
        """Whether it has data that runs can choose."""
        return self.elements > 0 and any(not self.steps[step].is_index for step in self.inputs)

    @cached_property
    def is_large(self) -> bool:
        return largest(self.instance) > SMALL


class Miss(NamedTuple):
    instance: Instance
    rejection: Rejection
    root: int

    @property
    def firing(self) -> Firing:
        """With the matched side for both."""
        results = range(len(self.instance[self.root].known))
        writes = (index for index, step in enumerate(self.instance) if step.effect == "write")
        side = Side(tuple(Ref(self.root, position) for position in results), tuple(writes)[::-1])
        return Firing(self.instance, self.instance, side, side, frozenset(), self.root)

    @property
    def progress(self) -> tuple[bool, bool, int]:
        kind = self.rejection.kind
        return kind == "type", kind == "guard", self.rejection.span[0]


class Matcher:
    """Applies a rule in each setting that it can tell from the others."""

    def __init__(self, rules: RuleSet, rule: Rule) -> None:
        self.rule = rule
        self._queries = cache(lambda present: rules.queries(present, [rule.name]))
        names = names_in(rule.unit, (rule.tree.right, rule.tree.clauses))
        least, most = rule.summary.assumptions, rules.assumptions
        grants = [most, most - {"no_gradients"} | least]
        grants += [least, *(most - {x} | least for x in FAST_MATH)] * ("is_granted" in names)
        self._asks_for_grants = "is_granted" in names
        self._settings = [
            RuleSet(rules.rules.values(), rules.units, granted).for_output(
                for_runtime, runs_all=True
            )
            for granted in dict.fromkeys(grants)
            for for_runtime in ((False, True) if "for_runtime" in names else (True,))
        ]

    def fire(self, instance: Instance) -> Iterator[Firing | Miss]:
        """The outcome of each match of the rule's pattern."""
        most, seen = self._settings[0].assumptions, set()
        asks = self._asks_for_grants
        for rules in self._settings:
            if rules.assumptions != most and not asks:
                return
            for outcome in self._outcomes(rules, instance):
                if isinstance(outcome, Firing):
                    if (key := _WHAT_IT_SAYS(outcome)) in seen:
                        continue
                    seen.add(key)
                    asks |= "no_gradients" in outcome.assumed  # perhaps for one reading only
                yield outcome

    def _outcomes(self, rules: RuleSet, instance: Instance) -> Iterator[Firing | Miss]:
        loaded = _Loaded(rules, instance)
        queries = self._queries(frozenset(loaded.egraph.signatures()))
        loaded.analyse([query for query in queries if query.rule != self.rule.name])
        own = (query for query in queries if query.rule == self.rule.name)
        for match, answer in loaded.egraph.answered(own):
            slots = loaded.refs(match)
            if isinstance(answer, Rejection):
                yield Miss(instance, answer, slots[0].step)
                continue
            for unions in _by_reading(answer.unions):
                yield loaded.firing(slots, answer._replace(unions=unions))


def _by_reading(unions: Sequence[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], ...]]:
    """A commutative op can be read in two ways, and a recipe holds a replacement for each."""
    replacements: dict[int, list[int]] = {}
    for old, new in unions:
        replacements.setdefault(old, []).append(new)
    for reading in range(max(map(len, replacements.values()), default=0)):
        yield tuple((old, news[reading % len(news)]) for old, news in replacements.items())


class _Loaded:
    """An instance in an e-graph. Nothing in it is ever united, so egglog has no work to do."""

    def __init__(self, rules: RuleSet, instance: Instance) -> None:
        self.rules, self.instance, self.egraph = rules, instance, EGraph(rules)
        inputs = [index for index, step in enumerate(instance) if step.op == INPUT]
        body = Block(instance[index].known[0].type for index in inputs)
        ops = as_ops(instance, range(len(instance)), {i: [x] for i, x in zip(inputs, body.args)})
        body.ops += ops.values()
        loader = Loader(self.egraph, module_around(body, ()), rules)
        loader.function(loader.module.functions["main"])
        self._refs = {loader.classes[value]: Ref(i) for i, value in zip(inputs, body.args)}
        steps = {op: index for index, op in ops.items()}
        for node, (kind, op) in enumerate(zip(self.egraph.kind, self.egraph.origin)):
            if op in steps and isinstance(kind.detail, int) and kind.role is Role.RESULT:
                self._refs[node] = Ref(steps[op], kind.detail)
            elif op in steps and kind.head:
                self._refs[node] = Ref(steps[op], WHOLE if kind.head.signature.packed else 0)
        self.states = [_START]
        """Before each step, and at the end."""
        for index, step in enumerate(instance):
            self.states.append(Ref(index, WHOLE) if step.effect == "write" else self.states[-1])

    def analyse(self, cases: Sequence[Query]) -> None:
        egraph, known = self.egraph, None
        while cases and known != egraph.info:
            known = egraph.info[:]
            for match, answer in egraph.answered(cases):
                for slot, fact in () if isinstance(answer, Rejection) else answer.claims:
                    egraph.refine(match.classes[slot], egraph.infos.by_number[fact])

    def refs(self, match: Attempt) -> list[Ref]:
        """For each slot. A token that is no write stands for all that came before its op."""
        refs = [self._refs.get(term, _START) for term in match.slots]
        for atom in match.query.atoms:
            if atom.token is not None and refs[atom.token] is _START:
                refs[atom.token] = self.states[refs[atom.slot].step]
        return refs

    def firing(self, matched: Sequence[Ref], answer: Answer) -> Firing:
        slots, steps = list(matched), list(self.instance)
        before = {index: state.step for index, state in enumerate(self.states[:-1])}
        for kind, children, info, _ in answer.steps:
            used = [slots[slot] for slot in children]
            if not kind.head:
                slots.append(Ref(used[0].step, kind.detail))  # type: ignore[arg-type]
                continue
            (op, count, _, effect, _), attrs, _ = kind.head
            facts = (info.fact,) if info.fact else info.results
            before[len(steps)] = used[count].step if effect else _START.step
            slots.append(Ref(len(steps), WHOLE if kind.head.signature.packed else 0))
            attrs = NO_ATTRS if op == CONST else attrs
            steps.append(Step(op, attrs, tuple(used[:count]), facts, facts, effect))
        pairs = [(slots[old], slots[new]) for old, new in answer.unions]
        replaced = {old.step: new.step for old, new in pairs if old.position == WHOLE}
        values = [(old, new) for old, new in pairs if old.position != WHOLE]
        values += [
            (Ref(old, position), Ref(new, position))
            for old, new in replaced.items()
            if not steps[old].effect
            for position in range(len(steps[old].known))
        ]

        def writes(replacements: dict[int, int]) -> tuple[int, ...]:
            chain, step = [], self.states[-1].step
            while (step := replacements.pop(step, step)) != _START.step:
                chain.append(step)
                step = before[step]
            return tuple(chain)

        left = Side(tuple(old for old, _ in values), writes({}))
        right = Side(tuple(new for _, new in values), writes(replaced))
        alternatives = tuple(each.alternative for each in variant_of(answer.query).readings)
        found = left, right, answer.recipe.assumed, matched[0].step, alternatives, before
        return Firing(self.instance, tuple(steps), *found, self.rules.setting.for_runtime)
