"""The equivalence check: tests that are cheap, then a proof, then the long search."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import TYPE_CHECKING

from saturate.equiv.compare_runs import Case, Finding, RunComparer
from saturate.equiv.counterexample import counterexample
from saturate.equiv.search import Search
from saturate.equiv.tolerance import Inconclusive
from saturate.equiv.verdict import Folding, Verdict
from saturate.interpreter.pairs import Pair, Pairing, signature_difference
from saturate.ir.count import count_ops
from saturate.ir.locations import NodeName
from saturate.ops.dtypes import is_float
from saturate.options import Options
from saturate.rewrite.library import load_rules

if TYPE_CHECKING:
    from saturate.equiv.proofs import Proofs
    from saturate.equiv.prove import Proof
    from saturate.rewrite.ruleset import RuleSet

TIME_LIMIT = 60.0
TRUSTED = ("default", "proofs", "definitions")
_FIRST_INPUTS, _LATER_INPUTS, _LARGE_INPUTS = 16, 400, 6
_FIRST_SECONDS, _LATER_SECONDS = 1.0, 5.0  # of CPU time
_SMALL_PROGRAM = 250  # ops; a larger one is not run unless the proof fails

Rules = Sequence[str | os.PathLike[str]]


def compare(
    pairing: Pairing,
    rules: Rules = (),
    assume: Sequence[str] = (),
    explain: bool = False,
    time_limit: float = TIME_LIMIT,
    *,
    strict: bool = True,
) -> Verdict:
    """Whether every outcome of B is one of A, in each pair.

    `rules` are added to the built-in ones, and relied on only once the search has found nothing.
    Unless `strict`, B may do anything where A fails on an invalid value, and must keep gradients
    wherever a proof is concerned.
    """
    options = Options(rules=rules, assume=assume, time_limit=time_limit)
    verdict = _Check(options, explain, strict).of_all(pairing)
    return replace(verdict, scope=tuple(dict.fromkeys([*pairing.scope, *verdict.scope])))


def recurs(verdict: Verdict, pairing: Pairing, assume: Collection[str], rules: Rules = ()) -> bool:
    """Whether other programs show the difference that `verdict` reports."""
    found, is_mismatched = verdict.counterexample, _mismatch(pairing) is not None
    if found is None or is_mismatched:
        return found is None and is_mismatched
    case = Case(tuple(found.inputs.values()), found.variables, found.seed)
    ops = load_rules(rules).ops
    try:
        for pair in (pair for pair in pairing.pairs if pair.function in verdict.functions):
            comparer = RunComparer.of(pair, assume, ops)
            comparer.deadline = time.monotonic() + TIME_LIMIT
            if comparer.judge(case):
                return True
        return False
    except Inconclusive:
        return False


def _mismatch(pairing: Pairing) -> Verdict | None:
    if pairing.mismatches:
        return Verdict("different", pairing.mismatches[0])
    for pair in pairing.pairs:
        if text := signature_difference(pair):
            return Verdict("different", f"the signatures differ: {text}", (pair.function,))
    return None


class _Check:
    def __init__(self, options: Options, explain: bool, strict: bool) -> None:
        self._explain, self._strict = explain, strict
        self._deadline = time.monotonic() + options.time_limit
        self._trusted = load_rules(TRUSTED, assume=options.assume)
        added = [spec for spec in options.rules if spec not in TRUSTED]
        self._extended = load_rules([*TRUSTED, *added], assume=options.assume) if added else None

    def of_all(self, pairing: Pairing) -> Verdict:
        if (mismatch := _mismatch(pairing)) is not None:
            return mismatch
        verdicts = []
        for pair in pairing.pairs:
            verdict = self._of(pair)
            if len(pairing.pairs) > 1 and verdict.status != "equivalent":
                verdict = replace(verdict, reason=f"in @{pair.function}, {verdict.reason}")
            if verdict.status == "different":
                return verdict
            verdicts.append(verdict)
        unknown = next((each for each in verdicts if each.status == "unknown"), None)
        if pairing.doubts or not verdicts:
            reason = next(iter(pairing.doubts), "there is no function to compare")
            if verdicts:
                reason += (
                    f"; and {unknown.reason}" if unknown is not None else "; the rest is proved"
                )
            functions = tuple(pair.function for pair in pairing.pairs)
            passed = sum(each.tests_passed for each in verdicts)
            found = unknown or Verdict("unknown", "")
            return replace(found, reason=reason, functions=functions, tests_passed=passed)
        return _all_proved(verdicts, self._trusted) if unknown is None else unknown

    @property
    def _seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def _by(self, share: float) -> float:
        """The moment when this share of the remaining time is spent."""
        return share * self._deadline + (1 - share) * time.monotonic()

    def _of(self, pair: Pair) -> Verdict:
        if not self._seconds_left:
            return Verdict("unknown", "the time limit was reached", (pair.function,))
        assume, ops = self._trusted.assumptions, (self._extended or self._trusted).ops
        search = Search(pair, assume, ops)
        is_small = count_ops(pair.a) <= _SMALL_PROGRAM

        @cache
        def proofs() -> Proofs:
            from saturate.equiv.proofs import Proofs  # slow to load, and often not needed

            return Proofs(pair, self._trusted, self._deadline, self._explain, not self._strict)

        def different(finding: Finding) -> Verdict:
            weight = proofs().by_algebra.weight if _has_weights(pair) else None
            return replace(self._different(pair, search, finding), weight=weight)

        is_quick = is_small and search.is_cheap
        if is_quick and (found := search.try_inputs(_FIRST_INPUTS, self._by(0.3), _FIRST_SECONDS)):
            return different(found)
        is_searched = False
        if not is_small and proofs().prefers_algebra:
            if (proof := proofs().by_algebra).proved:
                return _proved(pair, proof, search)
            if (is_searched := proof.stop is not None) and (found := self._search(search, 0.6)):
                return different(found)
        proof = proofs().by_any_means(self._trusted)
        if not proof.proved and self._seconds_left:
            if not is_searched and (found := self._search(search, 0.8)):
                return different(found)
            if self._extended and self._seconds_left:
                proof = proofs().by_any_means(self._extended)
        if proof.proved:
            return _proved(pair, proof, search)
        if self._strict and (found := search.retry_invalid_values(self._deadline)):
            return different(found)
        return _unknown(pair, proof, search)

    def _search(self, search: Search, share: float) -> Finding | None:
        if search.is_cheap:
            finding = search.try_inputs(_LATER_INPUTS, self._by(share), _LATER_SECONDS)
        else:
            finding = search.try_inputs(_LARGE_INPUTS, self._by(share))
        return finding or search.ask_solver(self._deadline)

    def _different(self, pair: Pair, search: Search, finding: Finding) -> Verdict:
        finding = search.simplified(finding, self._deadline)
        return Verdict(
            "different",
            finding.difference.message,
            (pair.function,),
            counterexample=counterexample(search.comparer, finding, pair.replay),
            tests_passed=search.passed,
        )


def _has_weights(pair: Pair) -> bool:
    """Variables with values, or float constants that have names."""
    constants = (op for op in pair.a.op.walk() if op.name == "tf.Const" and NodeName.of(op.loc))
    return any(pair.fixed) or any(is_float(op.results[0].type.dtype) for op in constants)


def _proved(pair: Pair, proof: Proof, search: Search) -> Verdict:
    return Verdict(
        "equivalent",
        "",
        (pair.function,),
        tuple(proof.rules),
        tuple(proof.assumptions),
        proof.adds_order,
        tuple(proof.steps),
        tests_passed=search.passed,
        scope=tuple(proof.scope),
        by_algebra=proof.is_algebraic,
        folding=proof.folding,
    )


def _unknown(pair: Pair, proof: Proof, search: Search) -> Verdict:
    untested = f"; no test could be run: {search.obstacle}" if search.obstacle else ""
    return Verdict(
        "unknown",
        proof.reason + untested,
        (pair.function,),
        closest=proof.closest,
        tests_passed=search.passed,
        stop=proof.stop,
        weight=proof.weight,
        largest_difference=search.comparer.largest_difference,
    )


def _all_proved(verdicts: Sequence[Verdict], trusted: RuleSet) -> Verdict:
    functions = tuple(name for each in verdicts for name in each.functions)
    subject = f"@{functions[0]}" if len(functions) == 1 else f"{len(functions)} functions"
    rules = tuple(dict.fromkeys(name for each in verdicts for name in each.rules))
    if given := [name for name in rules if name not in trusted.rules]:
        subject += f", if these rules of yours are sound: {', '.join(given)}"
    foldings = [each.folding for each in verdicts if each.folding]
    return Verdict(
        "equivalent",
        f"proved for {subject}",
        functions,
        rules,
        tuple(sorted({name for each in verdicts for name in each.assumptions})),
        any(each.adds_order for each in verdicts),
        tuple(step for each in verdicts for step in each.steps),
        tests_passed=sum(each.tests_passed for each in verdicts),
        scope=tuple(line for each in verdicts for line in each.scope),
        by_algebra=any(each.by_algebra for each in verdicts),
        folding=reduce(Folding.joined, foldings) if foldings else None,
    )
