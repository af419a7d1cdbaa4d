"""The order in which the two provers are asked, and about which form of the programs."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from saturate.equiv.algebra.decide import Decision, decide
from saturate.equiv.algebra.laws import ROUNDING, VALUES_ONLY
from saturate.equiv.ill_typed import new_type_error
from saturate.equiv.prove import Proof, prove
from saturate.equiv.verdict import Folding
from saturate.interpreter.pairs import Pair
from saturate.ir.core import Module
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.freeze import freeze

_RESULTS_ONLY = "results, and not gradients, which the proof does not keep"
_AS_SAVED = "the values that variables hold now, where nothing compared writes them"


class Proofs:
    """Of one pair. Each prover gets half of the time that is left, so that some is for tests."""

    def __init__(
        self, pair: Pair, rules: RuleSet, deadline: float, explain: bool, keeps_gradients: bool
    ) -> None:
        self._pair, self._rules, self._deadline, self._explain = pair, rules, deadline, explain
        self._is_frozen = any(pair.fixed)
        self._has_same_variables = pair.fixed[0].keys() == pair.fixed[1].keys()
        is_loose = self._is_frozen or set(ROUNDING) <= rules.assumptions
        self._granted = rules.assumptions.union(VALUES_ONLY * (is_loose and not keeps_gradients))

    @property
    def prefers_algebra(self) -> bool:
        """Whether rules would be slow to prove a large program, and unlikely to."""
        is_rounded = set(ROUNDING) <= self._rules.assumptions and not self._explain
        return is_rounded or not self._has_same_variables

    @property
    def _seconds(self) -> float:
        return max(0.0, self._deadline - time.monotonic()) / 2

    @cached_property
    def _type_error(self) -> str | None:
        return new_type_error(self._pair.a, self._pair.b)

    @cached_property
    def _frozen(self) -> list[Module]:
        sides = zip((self._pair.a, self._pair.b), self._pair.fixed)
        return [freeze(module, fixed) if fixed else module for module, fixed in sides]

    @cached_property
    def by_algebra(self) -> Proof:
        if self._type_error:
            return Proof(False, reason=self._type_error)
        a, b = self._frozen
        deadline = time.monotonic() + self._seconds
        found = decide(a, b, self._pair.function, self._rules.ops, self._granted, deadline)
        if not found.proved:
            return Proof(False, reason=found.reason, stop=found.stop, weight=found.weight)
        assumed = self._rules.assumptions.intersection(found.assumptions)
        scope = [_AS_SAVED] * self._is_frozen + [_RESULTS_ONLY] * (
            assumed != set(found.assumptions)
        )
        steps = [f"one normal form, by tensor algebra, with {found.cut_points:,} cut points"]
        return Proof(
            True,
            assumptions=sorted(assumed),
            steps=steps * self._explain,
            scope=scope,
            folding=_folding(found),
            is_algebraic=True,
        )

    def by_any_means(self, rules: RuleSet) -> Proof:
        """The algebra is asked once the quick rules have failed, and before the slow ones."""
        if self._type_error:
            return Proof(False, reason=self._type_error)
        pair, proof = self._pair, Proof(False)
        if self._has_same_variables:
            proof = self._by_rules([pair.a, pair.b], rules)
        if proof.proved or (algebra := self.by_algebra).proved:
            return proof if proof.proved else algebra
        if self._is_frozen:
            frozen = self._by_rules(self._frozen, rules)
            if frozen.proved:
                return replace(frozen, scope=[_AS_SAVED])
            proof = proof if proof.reason else frozen
        if algebra.stop:
            return replace(algebra, reason=proof.reason, closest=proof.closest)
        return algebra if algebra.reason else proof

    def _by_rules(self, modules: Collection[Module], rules: RuleSet) -> Proof:
        a, b = modules
        function, seconds = self._pair.function, self._seconds
        return prove(a, b, function, rules, seconds, self._explain, lambda: self.by_algebra.proved)


def _folding(decision: Decision) -> Folding | None:
    if not decision.gaps:
        return None
    return Folding(len(decision.gaps), *map(max, zip(*decision.gaps)))
