"""What a rule makes of an instance. The recipe is the one that the engine would be given."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from dsl import tree
from saturate.authoring.term_graph import TermGraph
from saturate.authoring.verify.instance import (
    CONST,
    INPUT,
    SMALL,
    Instance,
    Ref,
    Step,
    contents,
    largest,
    sizes,
)
from saturate.authoring.verify.patterns import mentioned
from saturate.ir.attributes import NO_ATTRS
from saturate.ops.dtypes import is_bool
from saturate.ops.facts import Fact
from saturate.ops.traits import TRAITS, tf_ops
from saturate.rewrite.expansion import Variant
from saturate.rewrite.library import RuleSet
from saturate.rewrite.query import (
    Head,
    NewOp,
    NewResult,
    Query,
    Recipe,
    Rejection,
    Signature,
    TermInfo,
)
from saturate.rewrite.rule import FAST_MATH, Alternative, Rule

CASTS = tf_ops("Cast Bitcast")
WHOLE = -1
"""The position that stands for an op with all its results; for a write, the state after it."""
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
        nodes = mentioned(rule.unit, (rule.tree.right, rule.tree.clauses))
        names = {node.id for node, _ in nodes if isinstance(node, tree.Name)}
        least, most = rule.summary.assumptions, rules.assumptions
        grants = [most, most - {"no_gradients"} | least]
        grants += [least, *(most - {x} | least for x in FAST_MATH)] * ("is_granted" in names)
        self._asks_for_grants = "is_granted" in names
        self._settings = [
            RuleSet(rules.rules.values(), rules.units, granted).for_output(for_runtime)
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
                if isinstance(outcome, Miss):
                    yield outcome
                    continue
                key = (
                    outcome.steps,
                    outcome.left,
                    outcome.right,
                    outcome.assumed,
                    outcome.for_runtime,
                )
                if key not in seen:
                    seen.add(key)
                    asks |= "no_gradients" in outcome.assumed  # perhaps for one reading only
                    yield outcome

    def _outcomes(self, rules: RuleSet, instance: Instance) -> Iterator[Firing | Miss]:
        graph = _Graph(rules, instance)
        queries = self._queries(frozenset(graph.terms.signatures))
        graph.analyse([query for query in queries if query.rule != self.rule.name])
        for query in (query for query in queries if query.rule == self.rule.name):
            assert isinstance(query.variant, Variant)
            alternatives = tuple(reading.alternative for reading in query.variant.readings)
            for classes, answer in graph.answers(query):
                slots = [graph.refs[each] for each in classes]
                if isinstance(answer, Rejection):
                    yield Miss(instance, answer, slots[0].step)
                    continue
                for unions in _by_reading(answer.unions):
                    yield graph.firing(slots, answer._replace(unions=unions), alternatives)


def _by_reading(unions: Sequence[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], ...]]:
    """A commutative op can be read in two ways, and a recipe holds a replacement for each."""
    replacements: dict[int, list[int]] = {}
    for old, new in unions:
        replacements.setdefault(old, []).append(new)
    for reading in range(max(map(len, replacements.values()), default=0)):
        yield tuple((old, news[reading % len(news)]) for old, news in replacements.items())


class _Graph:
    """An instance in an e-graph, in which nothing is ever merged."""

    def __init__(self, rules: RuleSet, instance: Instance) -> None:
        self.rules, self.instance = rules, instance
        self.terms = TermGraph(rules.ops)
        self.states = [_START]
        """Before each step, and at the end."""
        classes = {_START: self.terms.leaf("", TermInfo(None))}
        for index, step in enumerate(instance):
            refs = [Ref(index, position) for position in range(len(step.known))]
            if step.op == INPUT:
                classes[refs[0]] = self.terms.leaf("", TermInfo(step.known[0]))
            else:
                count = len(step.operands)
                signature = Signature(step.op, count, len(refs), step.effect)
                head = Head(signature, step.attrs, tuple(fact.type.dtype for fact in step.known))
                op = NewOp(head, tuple(range(count)), step.known, count if step.effect else None)
                made = self.terms.add(op, [classes[x] for x in (*step.operands, self.states[-1])])
                classes.update(zip([Ref(index, WHOLE)] * signature.packed + refs, made))
            self.states.append(Ref(index, WHOLE) if step.effect == "write" else self.states[-1])
        self.refs = {term: ref for ref, term in classes.items()}

    def analyse(self, cases: Sequence[Query]) -> None:
        version = None
        while cases and version != self.terms.version:
            version = self.terms.version
            for classes, answer in (found for case in cases for found in self.answers(case)):
                if isinstance(answer, Recipe):
                    self.terms.carry_out(answer, classes)

    def answers(self, query: Query) -> Iterator[tuple[Sequence[int], Recipe | Rejection]]:
        for heads, classes in self.terms.matches(query):
            yield classes, self.rules.apply(query, heads, tuple(map(self.terms.info, classes)))

    def firing(
        self, matched: Sequence[Ref], recipe: Recipe, alternatives: tuple[Alternative, ...]
    ) -> Firing:
        slots, steps = list(matched), list(self.instance)
        before = {index: state.step for index, state in enumerate(self.states[:-1])}
        for made in recipe.steps:
            if isinstance(made, NewResult):
                slots.append(Ref(slots[made.of].step, made.index))
            elif isinstance(made, NewOp):
                index, signature = len(steps), made.head.signature
                operands = tuple(slots[slot] for slot in made.operands)
                attrs = NO_ATTRS if signature.op == CONST else made.head.attrs
                facts = made.results
                steps.append(Step(signature.op, attrs, operands, facts, facts, signature.effect))
                before[index] = _START.step if made.token is None else slots[made.token].step
                slots += [Ref(index, WHOLE)] * signature.packed
                slots += [Ref(index, position) for position in range(len(facts))]
        pairs = [(slots[old], slots[new]) for old, new in recipe.unions]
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
        found = left, right, recipe.assumed, matched[0].step, alternatives, before
        return Firing(self.instance, tuple(steps), *found, self.rules.setting.for_runtime)
