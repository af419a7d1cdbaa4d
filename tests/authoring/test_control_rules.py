"""Rules of one's own on Switch, Merge, Enter and Exit."""

import numpy as np
import pytest

import saturate
from saturate.errors import SaturateError
from tests.corpus import SHARED, needs_corpus
from tests.optimize.test_control_flow import FORMS, in_form
from tests.sketches import graph, names, optimized

DIAMOND = graph(
    "%x %p",
    """%no, %yes, %c = x.Switch(%x, %p); %a, %c0 = Neg(%no); %b, %c1 = Abs(%yes)
    %m, %i, %c2 = x.Merge(%a, %b); fetch %m""",
)
ENDS = "tf.Neg(tf_executor.Switch(x, p)[0]), tf.Abs(tf_executor.Switch(x, p)[1])"


@pytest.fixture
def written(tmp_path):
    def write(rule):
        (path := tmp_path / "mine.rules").write_text(f"rule mine: {rule}")
        return path

    return write


def as_select(first, second):
    return f"tf_executor.Merge({ENDS})[0] => tf.SelectV2(p, tf.{first}(x), tf.{second}(x))"


@pytest.mark.parametrize("form", FORMS)
def test_a_rule_serves_every_form(written, form):
    cheap = ["speculate_unary", "choose_by_select"]
    before = optimized(DIAMOND, disable=cheap, form=form)
    assert "SelectV2" not in names(before)
    path = written(as_select("Abs", "Neg") + "\ncost tf.SelectV2 = 0")
    after = optimized(before, rules=["islands", path], form=form)
    assert sorted(names(after)) == ["Abs", "Neg", "SelectV2"]
    runs = (saturate.run(after, [np.int32(3), p]) for p in (np.True_, np.False_))
    assert [run.results[0].item() for run in runs] == [3, -3]


@pytest.mark.parametrize("form", ["executor", "minimal"])
def test_a_rule_that_changes_liveness_is_refused_by_name(written, form):
    before = in_form(DIAMOND.replace("Abs", "Sign"), "executor")
    before = optimized(before, disable=["speculate_unary", "choose_by_select"], form=form)
    with pytest.raises(SaturateError, match=r"mine.*live"):
        saturate.optimize(before, rules=[written("tf_executor.Switch(x, p)[1] => x")])


@pytest.mark.parametrize(("ends", "is_right"), [(("Abs", "Neg"), True), (("Neg", "Abs"), False)])
def test_verify_runs_both_branches(command, written, ends, is_right):
    result = command("verify", written(as_select(*ends)))
    assert result.exit_code == (not is_right)
    assert ("1 refuted" in result.output) != is_right


def test_why_not_finds_the_match(command, written, tmp_path):
    (program := tmp_path / "diamond.mlir").write_text(DIAMOND)
    path = written(as_select("Abs", "Neg") + " where is_float(x)")
    assert "is_float(x)" in command("why-not", "mine", program, "--rules", path).output


@needs_corpus
@pytest.mark.parametrize(
    ("rules", "program"),
    [("merge_of_switch", None), ("switch_of_not", "not"), ("switch_of_switch", "switch2")],
)
def test_the_corpus_rules_fire(rules, program):
    folder = SHARED / "faults/rules"
    passing = DIAMOND.replace("(%a, %b)", "(%no, %yes)")
    result = saturate.optimize(
        folder / f"{program}.mlir" if program else passing, rules=[folder / f"{rules}.rules"]
    )
    assert any(each.applied for each in result.stats.rules.values())
