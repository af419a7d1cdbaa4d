"""What a rule makes of an instance. The recipe is the one that the engine would be given."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from saturate.authoring.verify.instance import CONST, INPUT, Instance, Ref, Step, contents, sizes
from saturate.ir.attributes import NO_ATTRS
from saturate.ops.dtypes import is_bool
from saturate.ops.facts import Fact
from saturate.ops.traits import TRAITS, tf_ops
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

WHOLE = -1
"""The position that stands for an op with all its results; for a write, the state after it."""
_START = Ref(-1, WHOLE)
_ELEMENTWISE = TRAITS["unary"] | TRAITS["broadcasting"] | tf_ops("Identity OnesLike ZerosLike")


class Side(NamedTuple):
    results: tuple[Ref, ...]
    writes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Firing:
    instance: Instance
    steps: tuple[Step, ...]
    """Those of the instance, then those that the rule made."""
    left: Side
    right: Side
    assumed: frozenset[str]
    root: int

    @cached_property
    def inputs(self) -> list[int]:
        return [index for index, step in enumerate(self.instance) if step.op == INPUT]

    @property
    def ops(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.op for step in self.steps if step.op not in (INPUT, CONST)))

    @property
    def is_elementwise(self) -> bool:
        return all(op in _ELEMENTWISE for op in self.ops)

    @cached_property
    def data(self) -> list[Fact]:
        """The inputs and constants, other than axes and the like; then the results of casts."""
        leaves = (s for s in self.instance if s.op in (INPUT, CONST) and not s.is_index)
        return [step.actual[0] for step in (*leaves, *(s for s in self.instance if s.op == "tf.Cast"))]

    @cached_property
    def dtypes(self) -> tuple[str, ...]:
        """Of the data; booleans come last, since they are often only a condition."""
        found = dict.fromkeys(contents(fact.type).dtype for fact in self.data)
        return tuple(sorted(found, key=is_bool))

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
    def progress(self) -> tuple[bool, int]:
        return self.rejection.kind in ("guard", "type"), self.rejection.line


def fire(rules: RuleSet, rule: str, instance: Instance) -> Iterator[Firing | Miss]:
    """The outcome of each match of the rule's pattern."""
    graph = _Graph(instance)
    queries = rules.queries({head.signature for head in graph.heads}, [rule])
    graph.analyse(rules, [query for query in queries if query.rule != rule])
    for query in queries:
        if query.rule == rule:
            for slots, answer in graph.answers(rules, query):
                if isinstance(answer, Rejection):
                    yield Miss(instance, answer, slots[0].step)
                else:
                    for unions in _by_reading(answer.unions):
                        yield graph.firing(slots, answer._replace(unions=unions))


def _by_reading(unions: Sequence[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], ...]]:
    """A commutative op can be read in two ways, and a recipe holds a replacement for each."""
    replacements: dict[int, list[int]] = {}
    for old, new in unions:
        replacements.setdefault(old, []).append(new)
    for reading in range(max(map(len, replacements.values()), default=0)):
        yield tuple((old, news[reading % len(news)]) for old, news in replacements.items())


class _Graph:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.heads = [
            Head(
                Signature(step.op, len(step.operands), len(step.known), step.effect),
                step.attrs,
                tuple(fact.type.dtype for fact in step.known),
            )
            for step in instance
        ]
        self.marks: dict[Ref, frozenset[str]] = {}
        self.states = [_START]
        """Before each step, and at the end."""
        for index, step in enumerate(instance):
            self.states.append(Ref(index, WHOLE) if step.effect == "write" else self.states[-1])

    def analyse(self, rules: RuleSet, cases: Sequence[Query]) -> None:
        known = None
        while cases and known != self.marks:
            known = dict(self.marks)
            for slots, answer in (found for case in cases for found in self.answers(rules, case)):
                for slot, mark in answer.marks if isinstance(answer, Recipe) else ():
                    self.marks[slots[slot]] = self.marks.get(slots[slot], frozenset()) | {mark}

    def answers(
        self, rules: RuleSet, query: Query
    ) -> Iterator[tuple[list[Ref], Recipe | Rejection]]:
        for slots in self.matches(query):
            heads = tuple(self.heads[slots[atom.slot].step] for atom in query.atoms)
            yield slots, rules.apply(query, heads, tuple(map(self.info, slots)))

    def info(self, ref: Ref) -> TermInfo:
        facts = () if ref == _START else self.instance[ref.step].known
        if ref.position == WHOLE:
            return TermInfo(None, results=facts)
        return TermInfo(facts[ref.position], marks=self.marks.get(ref, frozenset()))

    def term(self, step: int) -> Ref:
        return Ref(step, WHOLE if self.heads[step].signature.packed else 0)

    def matches(self, query: Query) -> list[list[Ref]]:
        """A join: each part of the query offers assignments to its slots."""
        steps = list(enumerate(self.instance))
        values = [
            (Ref(index, position), fact)
            for index, step in steps
            for position, fact in enumerate(step.known)
        ]
        parts = [
            [
                [
                    (atom.slot, self.term(index)),
                    *zip(atom.operands, step.operands),
                    *([] if atom.token is None else [(atom.token, self.states[index])]),
                ]
                for index, step in steps
                if self.heads[index].signature == atom.signature
            ]
            for atom in query.atoms
        ]
        parts += [
            [[(slot, ref), (of, Ref(ref.step, WHOLE))] for ref, _ in values if ref.position == index]
            for slot, of, index in query.projections
        ]
        parts += [
            [[(slot, ref)] for ref, fact in values if fact.constant is not None]
            for slot, _ in query.constants
        ]
        bound = {slot for part in parts for offer in part for slot, _ in offer}
        if all(parts) and 0 not in bound:  # the pattern is a bare name
            parts.append([[(0, ref)] for ref, _ in values])
        partial: list[dict[int, Ref]] = [{}]
        for offers in parts:
            partial = [
                extended
                for assigned in partial
                for offer in offers
                if (extended := dict(assigned)) is not None
                if all(extended.setdefault(slot, ref) == ref for slot, ref in offer)
            ]
        return [[assigned[slot] for slot in range(query.slots)] for assigned in partial]

    def firing(self, matched: Sequence[Ref], recipe: Recipe) -> Firing:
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
        return Firing(self.instance, tuple(steps), left, right, recipe.assumed, matched[0].step)
