"""Verifying a rule that changes a program's structure: its islands, calls or branches.

It is applied to the programs of its tests and to some samples, and both versions are run.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from dsl import tree
from dsl.diagnostics import plural
from saturate import formats
from saturate.authoring.verify.extent import in_tensorflow
from saturate.authoring.verify.patterns import mentioned, names_in
from saturate.authoring.verify.report import Refutation, RuleReport
from saturate.equiv.compare_runs import Finding
from saturate.equiv.search import Search
from saturate.errors import SaturateError
from saturate.files import read_text
from saturate.interpreter.inputs import entry_names
from saturate.interpreter.literals import literal
from saturate.interpreter.pairs import Pair
from saturate.ir.core import Module
from saturate.ir.reader import parse_module
from saturate.options import Options
from saturate.rewrite.library import RuleSet
from saturate.rewrite.rule import Rule, expand_assumptions
from saturate.runtime.check import ask_tensorflow

_SAMPLES = Path(__file__).with_name("samples.mlir")
_RESTRUCTURING = ("inline", "inline_region", "route")
_INPUTS = 24


def acts_on_programs(rule: Rule) -> bool:
    nodes = (node for node, _ in mentioned(rule.unit, (rule.tree.right, rule.tree.clauses)))
    callees = (node.callee.id for node in nodes if isinstance(node, tree.Call))
    return rule.is_place_rule or any(callee in _RESTRUCTURING for callee in callees)


def verify_on_programs(rules: RuleSet, rule: Rule, effort: int, tensorflow: bool) -> RuleReport:
    from saturate.optimize.session import optimize_module  # most rules need no e-graph

    alone = RuleSet([rule], rules.units, rules.assumptions)
    clauses = (clause for clause in rule.tree.clauses if isinstance(clause, tree.Assumes))
    assumed = expand_assumptions([name.id for clause in clauses for name in clause.names])
    settings = (True, False) if "for_runtime" in names_in(rule.unit, rule.tree) else (True,)
    passed, obstacle = 0, "it changes none of its tests' programs, and none of the samples"
    agreed = 0
    for before, for_runtime in product(_programs(rule), settings):
        try:
            result = optimize_module(before, Options(for_runtime=for_runtime), ruleset=alone)
        except SaturateError as error:
            return Refutation(str(before), "an error", (), str(error).partition("\n")[0]).of(rule)
        stats, after = result.stats.rules.get(rule.name), result.module
        if not (stats and stats.applied):
            continue
        for name in (name for name in entry_names(before) if name in after.functions):
            search = Search(before, after, name, assumed)
            if finding := search.try_inputs(_INPUTS * effort, math.inf):
                return _refutation(before, after, search.simplified(finding)).of(rule)
            passed += bool(search.passed)
            obstacle = search.obstacle or obstacle
            if tensorflow and for_runtime and _op_names(before, name) != _op_names(after, name):
                sides, pair = formats.open_sides(before, after), Pair(before, after, name)
                opinion = ask_tensorflow(*sides, [pair], assumed, math.inf)
                if opinion.differs:
                    texts = str(before), str(after)
                    return Refutation(*texts, opinion.inputs, opinion.text).of(rule)
                agreed += not opinion.text.startswith("not run")
    if not passed:
        return RuleReport.on(rule, "unchecked", obstacle)
    detail = f"on {plural(passed, 'program')}" + in_tensorflow(agreed, 0) * tensorflow
    report = RuleReport.on(rule, "tested", detail)
    return replace(
        report, instances=passed, assumptions=tuple(sorted(assumed)), in_tensorflow=agreed
    )


def _op_names(module: Module, function: str) -> list[str]:
    return [op.name for op in module.functions[function].walk()]


def _programs(rule: Rule) -> Iterator[Module]:
    for test in rule.tree.tests:
        if isinstance(test.before, tree.Mlir):
            with contextlib.suppress(SaturateError):  # `saturate test` reports it
                yield parse_module(test.before.text, rule.path)
    needs = [frozenset({"tf_executor.island"})] if rule.is_place_rule else rule.summary.needs
    for text in read_text(_SAMPLES).split("// -----\n"):
        sample = parse_module(text, _SAMPLES.name)
        present = {op.name for op in sample.op.walk()}
        if any(ops <= present for ops in needs):
            yield sample


def _refutation(before: Module, after: Module, finding: Finding) -> Refutation:
    inputs = (f"%arg{index} = {literal(x)}" for index, x in enumerate(finding.case.inputs))
    return Refutation(str(before), str(after), tuple(inputs), finding.difference.message)
