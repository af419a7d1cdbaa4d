"""The shipped rules explain themselves, and a test shows what each of their guards is for."""

import pytest

from dsl import tree
from saturate.authoring import testing
from saturate.rewrite.fitting import Fitter
from saturate.rewrite.library import Library
from saturate.rewrite.query import Rejection
from saturate.rewrite.ruleset import RuleSet

RULES = {rule.name: rule for unit in Library().shipped() for rule in unit.rules}


def conjuncts(condition):
    if isinstance(condition, tree.Binary) and condition.operator == "and":
        return conjuncts(condition.left) + conjuncts(condition.right)
    return [condition]


def guards(rule):
    """The line of each guard, and how the rejection that it causes begins."""
    file = rule.unit.file
    for clause in rule.tree.clauses:
        if isinstance(clause, tree.Assumes):
            yield file.line(clause.span), "it needs"
        elif isinstance(clause, tree.Where):
            for condition in conjuncts(clause.condition):
                yield file.line(condition.span), f"`{file.excerpt(condition.span)}`"


@pytest.mark.parametrize("name", RULES)
def test_each_guard_has_a_near_miss(name, monkeypatch):
    rule, rejections, apply = RULES[name], [], RuleSet.apply
    assert rule.doc and any(test.after is not None for test in rule.tree.tests)

    def record(ruleset, query, *match):
        outcome = apply(ruleset, query, *match)
        if query.rule == name and isinstance(outcome, Rejection):
            rejections.append(outcome)
        return outcome

    monkeypatch.setattr(RuleSet, "apply", record)
    # Guards that are decided before any match would leave no rejection.
    monkeypatch.setattr(Fitter, "allows_lengths", lambda *_: True)
    monkeypatch.setattr(RuleSet, "_usable", lambda ruleset, _: list(ruleset.rules.values()))
    near_misses = [each for each in testing.tests_in(rule) if each.test.after is None]
    assert [each.run() for each in near_misses] == [None] * len(near_misses)
    assert [
        (line, start)
        for line, start in guards(rule)
        if not any(each.line == line and each.reason.startswith(start) for each in rejections)
    ] == []
