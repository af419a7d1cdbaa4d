"""The equivalence check: tests that are cheap, then a proof, then the long search."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from saturate.equiv.compare_runs import Case, Finding, RunComparer
from saturate.equiv.counterexample import counterexample
from saturate.equiv.ill_typed import new_type_error
from saturate.equiv.search import Search
from saturate.equiv.tolerance import Inconclusive
from saturate.equiv.verdict import Verdict
from saturate.interpreter.pairs import Pair, Pairing, signature_difference
from saturate.ir.count import count_ops
from saturate.options import Options
from saturate.rewrite.library import load_rules

if TYPE_CHECKING:
    from saturate.equiv.prove import Proof
    from saturate.rewrite.ruleset import RuleSet

TIME_LIMIT = 60.0
TRUSTED = ("default", "proofs", "definitions")
_FIRST_INPUTS, _LATER_INPUTS, _LARGE_INPUTS = 16, 400, 4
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
    Unless `strict`, B may do anything where A fails on an invalid value.
    """
    options = Options(rules=rules, assume=assume, time_limit=time_limit)
    verdict = _Check(options, explain, strict).of_all(pairing)
    return replace(verdict, scope=tuple(dict.fromkeys(pairing.scope)))


def recurs(verdict: Verdict, pairing: Pairing, assume: Collection[str], rules: Rules = ()) -> bool:
    """Whether other programs show the difference that `verdict` reports."""
    found, is_mismatched = verdict.counterexample, _mismatch(pairing) is not None
    if found is None or is_mismatched:
        return found is None and is_mismatched
    case = Case(tuple(found.inputs.values()), found.variables, found.seed)
    deadline, ops = time.monotonic() + TIME_LIMIT, load_rules(rules).ops
    try:
        return any(
            RunComparer(p.a, p.b, p.function, assume, deadline, contents=p.contents, ops=ops).judge(
                case
            )
            for p in pairing.pairs
            if p.function in verdict.functions
        )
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
            return Verdict("unknown", reason, functions, tests_passed=passed)
        return _all_proved(verdicts, self._trusted) if unknown is None else unknown

    @property
    def _seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def _by(self, share: float) -> float:
        """The moment when this share of the remaining time is spent."""
        return share * self._deadline + (1 - share) * time.monotonic()

    def _of(self, pair: Pair) -> Verdict:
        functions = (pair.function,)
        if not self._seconds_left:
            return Verdict("unknown", "the time limit was reached", functions)
        assume, ops = self._trusted.assumptions, (self._extended or self._trusted).ops
        search = Search(pair.a, pair.b, pair.function, assume, pair.contents, pair.obstacle, ops)
        is_small = count_ops(pair.a) <= _SMALL_PROGRAM and search.is_cheap
        if is_small and (
            finding := search.try_inputs(_FIRST_INPUTS, self._by(0.3), _FIRST_SECONDS)
        ):
            return self._different(pair, search, finding)
        proof = self._prove(pair, self._trusted)
        if not proof.proved and self._seconds_left:
            if search.is_cheap:
                finding = search.try_inputs(_LATER_INPUTS, self._by(0.8), _LATER_SECONDS)
            else:
                finding = search.try_inputs(_LARGE_INPUTS, self._by(0.8))
            if finding := finding or search.ask_solver(self._deadline):
                return self._different(pair, search, finding)
            if self._extended and self._seconds_left:
                proof = self._prove(pair, self._extended)
        if proof.proved:
            return Verdict(
                "equivalent",
                "",
                functions,
                tuple(proof.rules),
                tuple(proof.assumptions),
                proof.adds_order,
                tuple(proof.steps),
                tests_passed=search.passed,
            )
        if self._strict and (finding := search.retry_invalid_values(self._deadline)):
            return self._different(pair, search, finding)
        reason = proof.reason + (
            f"; no test could be run: {search.obstacle}" if search.obstacle else ""
        )
        return Verdict(
            "unknown", reason, functions, closest=proof.closest, tests_passed=search.passed
        )

    def _prove(self, pair: Pair, ruleset: RuleSet) -> Proof:
        from saturate.equiv.prove import Proof, prove  # slow to load, and often not needed

        if error := new_type_error(pair.a, pair.b):
            return Proof(False, reason=error)
        seconds = self._seconds_left / 2  # the rest is for the search
        return prove(pair.a, pair.b, pair.function, ruleset, seconds, self._explain)

    def _different(self, pair: Pair, search: Search, finding: Finding) -> Verdict:
        finding = search.simplified(finding, self._deadline)
        return Verdict(
            "different",
            finding.difference.message,
            (pair.function,),
            counterexample=counterexample(search.comparer, finding, pair.replay),
            tests_passed=search.passed,
        )


def _all_proved(verdicts: Sequence[Verdict], trusted: RuleSet) -> Verdict:
    functions = tuple(name for each in verdicts for name in each.functions)
    subject = f"@{functions[0]}" if len(functions) == 1 else f"{len(functions)} functions"
    rules = tuple(dict.fromkeys(name for each in verdicts for name in each.rules))
    if given := [name for name in rules if name not in trusted.rules]:
        subject += f", if these rules of yours are sound: {', '.join(given)}"
    return Verdict(
        "equivalent",
        f"proved for {subject}",
        functions,
        rules,
        tuple(sorted({name for each in verdicts for name in each.assumptions})),
        any(each.adds_order for each in verdicts),
        tuple(step for each in verdicts for step in each.steps),
        tests_passed=sum(each.tests_passed for each in verdicts),
    )
