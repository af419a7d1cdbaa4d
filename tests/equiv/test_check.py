"""Verdicts, and the check of an optimization."""

import math
import random

import pytest

import saturate
from saturate.equiv.check import compare
from saturate.equiv.prove import prove
from saturate.equiv.search import Search
from saturate.interpreter.pairs import Pair, pair_by_name
from saturate.optimize.session import optimize_module
from saturate.options import Options
from saturate.rewrite.library import load_rules
from tests.corpus import corpus
from tests.generators import executor_graph
from tests.mutants import EDITS, mutant
from tests.programs import chain, program
from tests.recorded import gives_recorded, pair_case


def verdict(a, b, function=None, **how):
    return compare(pair_by_name(program(a, "a.mlir"), program(b, "b.mlir"), function), **how)


@pytest.mark.parametrize(
    ("b", "reason"),
    [
        (chain("$F"), "argument 0 of @main is tensor<i32> in A and tensor<f32> in B"),
        (chain("$I", "Less x y", result="$B"), "result 0 of @main is tensor<i32> in A and"),
        (chain("$I").replace(", %y: tensor<i32>", ""), "arguments of @main is 2 in A and 1 in B"),
    ],
)
def test_differing_signatures_are_named(b, reason):
    found = verdict(chain("$I"), b)
    assert (found.status, found.counterexample) == ("different", None)
    assert reason in found.reason


def test_lone_functions_are_compared_whatever_their_names():
    assert verdict(chain("$I"), chain("$I").replace("@main", "@other"))


def test_every_public_function_is_compared():
    a, b = (chain("$I") + chain("$I", op).replace("@main", "@f") for op in ("Neg x", "Neg y"))
    assert verdict(a, b).reason.startswith("in @f, result 0")
    assert verdict(a, b, function="main")
    assert "B does not define @f" in verdict(a, chain("$I")).reason


def test_the_programs_part_at_the_first_op_that_differs():
    a, b = (chain("$I", "Neg x", f"{op} 0 y", "Neg 1", "Neg 2") for op in ("AddV2", "Sub"))
    places = verdict(a, b).counterexample.divergence
    assert [(p.path, p.line, p.op) for p in places] == [
        ("a.mlir", 3, "tf.AddV2"),
        ("b.mlir", 3, "tf.Sub"),
    ]


def test_a_needle_is_found_by_the_solver():
    hashed = ["= 40503", "Mul x 0", "= 123456789", "BitwiseXor 1 2", "Sign 3", "Abs 4"]
    found = verdict(chain("$I", *hashed), chain("$I", "OnesLike x"))
    assert int(found.counterexample.inputs["arg0"]) * 40503 % 2**32 == 123456789


def test_a_zero_divisor_that_b_ignores_is_a_difference():
    found = verdict(chain("$I", "FloorDiv x x"), chain("$I", "OnesLike x"))
    assert found.reason == "only A fails: tf.FloorDiv: integer division by zero"


def test_an_op_that_must_fail_is_not_proved_away(monkeypatch):
    monkeypatch.setattr("saturate.tensorflow_process.is_installed", lambda: False)
    a = """func.func @main(%x: $F) -> $I {
      %0 = "tf.Zeta"(%x, %x) : ($F, $F) -> $F
      %1 = "tf.Pack"(%0, %0) {axis = 0} : ($F, $F) -> tensor<2xf32>
      %2 = "tf.Size"(%1) : (tensor<2xf32>) -> $I
      func.return %2 : $I
    }"""
    found = verdict(a, a.replace("axis = 0", "axis = 1"))
    assert found.status == "unknown"
    assert found.reason.startswith("B has a tf.Pack that is ill-typed")


def rule_file(tmp_path, text):
    (path := tmp_path / "mine.rules").write_text(text)
    return [path]


def test_passing_tests_is_no_proof():
    found = verdict(chain("$F", "Cosh x"), chain("$F", "Abs x", "Cosh 0", "Abs 1"))
    assert (found.status, bool(found)) == ("unknown", False)
    assert found.tests_passed > 100
    assert found.closest


def test_a_proof_says_which_of_the_users_rules_it_needs(tmp_path):
    rules = rule_file(tmp_path, "rule positive: tf.Abs(tf.Cosh(x)) => tf.Cosh(x)")
    found = verdict(chain("$F", "Cosh x", "Abs 0"), chain("$F", "Cosh x"), rules=rules)
    assert found.reason == "proved for @main, if these rules of yours are sound: positive"


def test_a_wrong_rule_cannot_hide_a_difference(tmp_path):
    rules = rule_file(tmp_path, "rule wrong: tf.Abs(x) => x")
    assert verdict(chain("$I", "Abs x"), chain("$I"), rules=rules).status == "different"


def test_no_time_gives_unknown():
    a, b = chain("$I", "Neg x", "Neg 0"), chain("$I", "Abs x")
    assert verdict(a, b, time_limit=0).status == "unknown"


def test_the_rule_at_fault_is_named(tmp_path):
    text = "rule fine: tf.Invert(tf.Invert(x)) => x\nrule wrong: tf.Abs(tf.Neg(x)) => x"
    module = program(chain("$I", "Invert y", "Invert 0", "Neg x", "Abs 2", "Sub 3 1"))
    with pytest.raises(saturate.OutputDiffers) as raised:
        saturate.optimize(module, rules=["default", *rule_file(tmp_path, text)], check=True)
    found = raised.value.verdict
    assert (found.status, found.rules_at_fault) == ("different", ("wrong",))
    assert found.counterexample.replay_b[0] == "<output>"


@pytest.mark.parametrize("seed", range(12))
def test_no_mutant_is_both_proved_and_refuted(seed):
    module = program(executor_graph(seed, 12, tensors=False))
    changed, *_ = mutant(module, EDITS[seed % len(EDITS)], random.Random(seed))
    proof = prove(module, changed, "main", load_rules(("default", "proofs")), 30, False)
    assert not (proof.proved and Search(Pair(module, changed, "main")).try_inputs(32, math.inf))


@pytest.mark.parametrize("folder", corpus("pairs/*"))
def test_recorded_pairs(folder):
    a, b, truth, recorded = pair_case(folder)
    assert compare(pair_by_name(a, b)).status == truth
    if recorded:
        assert gives_recorded(optimize_module(a, Options()).module, recorded)
