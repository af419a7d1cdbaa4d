"""The equivalence check: tests that are cheap, then a proof, then the long search."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from saturate.equiv.blame import rules_at_fault
from saturate.equiv.counterexample import counterexample
from saturate.equiv.ill_typed import new_type_error
from saturate.equiv.referee import Case, Finding
from saturate.equiv.search import Search
from saturate.equiv.signatures import paired, signature_difference
from saturate.equiv.verdict import Verdict
from saturate.interpreter.inputs import entry_names
from saturate.ir.core import Module
from saturate.ir.count import count_ops
from saturate.options import Options
from saturate.results import Result
from saturate.rewrite.library import load_rules

if TYPE_CHECKING:
    from saturate.equiv.prove import Proof
    from saturate.rewrite.ruleset import RuleSet

TIME_LIMIT = 60.0
_TRUSTED = ("default", "proofs")
_FIRST_INPUTS, _LATER_INPUTS, _LARGE_INPUTS = 16, 400, 4
_FIRST_SECONDS, _LATER_SECONDS = 1.0, 5.0  # of CPU time
_SMALL_PROGRAM = 250  # ops; a larger one is not run unless the proof fails

Rules = Sequence[str | os.PathLike[str]]


def equivalent(
    a: Module,
    b: Module,
    function: str | None = None,
    rules: Rules = (),
    assume: Sequence[str] = (),
    explain: bool = False,
    time_limit: float = TIME_LIMIT,
) -> Verdict:
    """Whether every outcome of `b` is one of `a`, for `function` or else for each public one.

    `rules` are added to the built-in ones, and relied on only after the search has found nothing.
    """
    options = Options(rules=rules, assume=assume, time_limit=time_limit)
    names, renamed = paired(a, b, function)
    return _Check(a, renamed, options, explain, strict=True, original_b=b).of_all(names)


def check_optimization(module: Module, result: Result, options: Options) -> Verdict:
    """Check `result` against the `module` that it came from, and name the rule at fault."""
    unwritten = Module(result.module.op, "<output>")  # its own path is still the input's
    limited = replace(options, time_limit=TIME_LIMIT)
    check = _Check(module, result.module, limited, strict=False, original_b=unwritten)
    # With no public function, those that nothing calls are rightly removed.
    verdict = check.of_all(
        [
            name
            for name in entry_names(module)
            if name in result.module.functions
            or module.functions[name].attrs.value("sym_visibility") != "private"
        ]
    )
    if found := verdict.counterexample:
        case = Case(tuple(found.inputs.values()), found.variables, found.seed)
        culprits = rules_at_fault(
            module, result, options, verdict.functions[0], case, check.trusted.rules
        )
        return replace(verdict, rules_at_fault=culprits)
    return verdict


class _Check:
    def __init__(
        self,
        a: Module,
        b: Module,
        options: Options,
        explain: bool = False,
        *,
        strict: bool,
        original_b: Module | None = None,
    ) -> None:
        self._a, self._b, self._original_b = a, b, original_b or b
        self._explain, self._strict = explain, strict
        self._deadline = time.monotonic() + options.time_limit
        self.trusted = load_rules(_TRUSTED, assume=options.assume)
        added = [spec for spec in options.rules if spec not in _TRUSTED]
        self._extended = load_rules([*_TRUSTED, *added], assume=options.assume) if added else None

    def of_all(self, functions: Sequence[str]) -> Verdict:
        for function in functions:
            if mismatch := signature_difference(self._a, self._b, function):
                return Verdict("different", f"the signatures differ: {mismatch}", (function,))
        verdicts = []
        for function in functions:
            verdict = self._of(function)
            if len(functions) > 1 and verdict.status != "equivalent":
                verdict = replace(verdict, reason=f"in @{function}, {verdict.reason}")
            if verdict.status == "different":
                return verdict
            verdicts.append(verdict)
        unknown = next((each for each in verdicts if each.status == "unknown"), None)
        return _all_proved(verdicts, self.trusted) if unknown is None else unknown

    def _by(self, share: float) -> float:
        """The moment when this share of the remaining time is spent."""
        return share * self._deadline + (1 - share) * time.monotonic()

    def _of(self, function: str) -> Verdict:
        search = Search(self._a, self._b, function, self.trusted.assumptions)
        is_small = count_ops(self._a) <= _SMALL_PROGRAM and search.is_cheap
        if is_small and (
            finding := search.try_inputs(_FIRST_INPUTS, self._by(0.3), _FIRST_SECONDS)
        ):
            return self._different(function, search, finding)
        proof = self._prove(function, self.trusted)
        if not proof.proved:
            if search.is_cheap:
                finding = search.try_inputs(_LATER_INPUTS, self._by(0.8), _LATER_SECONDS)
            else:
                finding = search.try_inputs(_LARGE_INPUTS, self._by(0.8))
            if finding := finding or search.ask_solver(self._deadline):
                return self._different(function, search, finding)
            if self._extended:
                proof = self._prove(function, self._extended)
        if proof.proved:
            return Verdict(
                "equivalent",
                "",
                (function,),
                tuple(proof.rules),
                tuple(proof.assumptions),
                proof.adds_order,
                tuple(proof.steps),
                tests_passed=search.passed,
            )
        if self._strict and (finding := search.retry_invalid_values(self._deadline)):
            return self._different(function, search, finding)
        reason = proof.reason + (
            f"; no test could be run: {search.obstacle}" if search.obstacle else ""
        )
        return Verdict(
            "unknown", reason, (function,), closest=proof.closest, tests_passed=search.passed
        )

    def _prove(self, function: str, ruleset: RuleSet) -> Proof:
        from saturate.equiv.prove import Proof, prove  # slow to load, and often not needed

        if error := new_type_error(self._a, self._b):
            return Proof(False, reason=error)
        seconds = max(0.0, self._deadline - time.monotonic()) / 2  # the rest is for the search
        return prove(self._a, self._b, function, ruleset, seconds, self._explain)

    def _different(self, function: str, search: Search, finding: Finding) -> Verdict:
        finding = search.simplified(finding)
        return Verdict(
            "different",
            finding.difference.message,
            (function,),
            counterexample=counterexample(search.referee, finding, self._original_b),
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
