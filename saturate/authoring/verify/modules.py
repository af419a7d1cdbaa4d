"""Verifying a rule that changes a program's structure: its islands, calls, conds or loops.

It is applied to the programs of its tests, to some samples and to instances of its pattern, and
both versions are run.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from random import Random

from dsl import tree
from dsl.diagnostics import plural
from saturate import formats
from saturate.authoring.sides import program_of
from saturate.authoring.verify.extent import in_tensorflow
from saturate.authoring.verify.patterns import mentioned, names_in
from saturate.authoring.verify.report import Refutation, RuleReport
from saturate.authoring.wiring import wired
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
from saturate.rewrite.evaluator import Evaluator
from saturate.rewrite.library import RuleSet
from saturate.rewrite.query import EXECUTOR_OPS
from saturate.rewrite.rule import Rule, expand_assumptions
from saturate.rewrite.values import Unknown
from saturate.runtime.check import ask_tensorflow

_SAMPLES = Path(__file__).with_name("samples.mlir")
_INSTANCES, _IN_TENSORFLOW = 16, 4
_INPUTS = 24


def acts_on_programs(rule: Rule) -> bool:
    return rule.is_place_rule or rule.summary.restructures or _names_executor_ops(rule)


def _names_executor_ops(rule: Rule) -> bool:
    nodes = mentioned(rule.unit, (rule.tree.left, rule.tree.right, rule.tree.clauses))
    return any(isinstance(node, tree.Name) and node.id in EXECUTOR_OPS for node, _ in nodes)


def verify_on_programs(
    rules: RuleSet, rule: Rule, seed: int, effort: int, tensorflow: bool
) -> RuleReport:
    alone = RuleSet([rule], rules.units, rules.assumptions)
    clauses = (clause for clause in rule.tree.clauses if isinstance(clause, tree.Assumes))
    assumed = expand_assumptions([name.id for clause in clauses for name in clause.names])
    passed, obstacle = 0, "it changes none of its tests' programs, and none of the samples"
    agreed, changes = 0, _changes(rule, alone, Random(seed), _INSTANCES * effort)
    for before, after, for_runtime in changes:
        if isinstance(after, str):
            return Refutation(str(before), "an error", (), after).of(rule)
        for name in (name for name in entry_names(before) if name in after.functions):
            search = Search(Pair(before, after, name), assumed)
            if finding := search.try_inputs(_INPUTS * effort, math.inf):
                return _refutation(before, after, search.simplified(finding)).of(rule)
            passed += bool(search.passed)
            obstacle = search.obstacle or obstacle
            is_asked = tensorflow and for_runtime and agreed < _IN_TENSORFLOW * effort
            if is_asked and _op_names(before, name) != _op_names(after, name):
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


def _changes(
    rule: Rule, alone: RuleSet, random: Random, count: int
) -> Iterator[tuple[Module, Module | str, bool]]:
    """A program, what the rule makes of it or the error, and whether that was for the runtime."""
    from saturate.authoring.verify import control  # most rules need no e-graph
    from saturate.optimize.session import optimize_module

    is_structural = rule.is_place_rule or rule.summary.restructures
    settings = (True, False) if "for_runtime" in names_in(rule.unit, rule.tree) else (True,)
    drawn = () if is_structural else control.instances(rule, alone, random, count)
    for before in chain(_programs(rule, alone), drawn):
        for for_runtime in settings:
            options = Options(for_runtime=for_runtime)
            try:
                if is_structural:
                    result = optimize_module(before, options, ruleset=alone)
                    afters = [result.module] * bool(result.stats.rules[rule.name].applied)
                else:
                    afters = control.rewritten(before, alone.for_output(for_runtime), options)
            except SaturateError as error:
                yield before, str(error).partition("\n")[0], for_runtime
                return
            yield from ((before, after, for_runtime) for after in afters)
        if not (count := count - bool(afters)):
            return


def _op_names(module: Module, function: str) -> list[str]:
    return [op.name for op in module.functions[function].walk()]


def _programs(rule: Rule, rules: RuleSet) -> Iterator[Module]:
    for test in rule.tree.tests:
        if isinstance(test.before, tree.Mlir):
            with contextlib.suppress(SaturateError):  # `saturate test` reports it
                yield parse_module(test.before.text, rule.path)
        elif not rule.summary.restructures:
            with contextlib.suppress(Unknown):
                evaluator = Evaluator(rule.unit, rules.ops)
                yield wired(program_of(test.before, test, evaluator, None).module)[0]
    needs = [frozenset({"tf_executor.island"})] if rule.is_place_rule else rule.summary.needs
    for text in read_text(_SAMPLES).split("// -----\n"):
        sample = parse_module(text, _SAMPLES.name)
        present = {op.name for op in sample.op.walk()}
        if any(ops <= present for ops in needs):
            yield sample


def _refutation(before: Module, after: Module, finding: Finding) -> Refutation:
    inputs = (f"%arg{index} = {literal(x)}" for index, x in enumerate(finding.case.inputs))
    return Refutation(str(before), str(after), tuple(inputs), finding.difference.message)
