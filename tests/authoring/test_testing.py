"""`saturate test`"""

import subprocess
import sys
from itertools import takewhile

import pytest

from saturate.authoring.watching import wait_for_change
from tests.corpus import ROOT

FEATURES = ROOT / "tests" / "rewrite" / "features.rules"
NEG_NEG = "rule neg_neg:\n  tf.Neg(tf.Neg(x)) => x\n  where is_int(x)\n"
PASSES = "  test (a: tensor<i32>): tf.Neg(tf.Neg(a)) => a\n"
FAILS = "  test (a: tensor<f32>): tf.Neg(tf.Neg(a)) => a\n"
PROGRAM = '''"""
    func.func @f(%a: tensor<i32>) -> tensor<i32> {{
      %0 = "tf.Neg"(%a) : (tensor<i32>) -> tensor<i32>
      %1 = "tf.{}"(%0) : (tensor<i32>) -> tensor<i32>
      return %1 : tensor<i32>
    }}
    """'''
EMPTY = '"""func.func @f(%a: tensor<i32>) -> tensor<i32> { return %a : tensor<i32> }"""'


@pytest.fixture
def run(command, tmp_path):
    def run(text, *flags):
        (tmp_path / "a.rules").write_text(text)
        return command("test", tmp_path / "a.rules", *flags)

    return run


def test_every_feature_of_the_language(command):
    result = command("test", FEATURES)
    assert (result.exit_code, result.stderr) == (0, ""), result.stdout
    assert " 0 failed" in result.stdout


def test_exit_codes(run):
    assert run(NEG_NEG + PASSES).exit_code == 0
    assert run(NEG_NEG + PASSES + FAILS).exit_code == 1
    assert run(NEG_NEG + "  where y\n" + PASSES).exit_code == 2


@pytest.mark.parametrize(
    ("test", "said"),
    [
        (FAILS, "line 3: `is_int(x)` is false\n    `x` is a tensor<f32>"),
        ("test (a: tensor<i32>): tf.Neg(tf.Abs(a)) => a", "`tf.Neg(x)` does not match `tf.Abs(a)`"),
        ("test (a: tensor<i32>): tf.Abs(a) => a", "no op that the root of the pattern matches"),
        ("test (a: tensor<i32>): tf.Neg(tf.Neg(a)) stays", "it rewrote tf.Neg(tf.Neg(a))"),
        ("test (a: tensor<i32>): tf.Neg(tf.Neg(a)) => tf.Abs(a)", "expected tf.Abs(a)"),
        ("test (a: tensor<i32>): tf.Neg(tf.Neg(a)) => tf.Neg(tf.Neg(a))", "both sides"),
        ("test (a: tensor<i32>): tf.Neg(tf.Neg(a)) => a, a", "expects 2 values for 1 results"),
        ("test (a: tensor<i32>, b: tensor<f32>): tf.Sub(a, b) stays", "must be i32, not f32"),
        (f"test: {PROGRAM.format('Neg')} stays", "the rule fired, and must not"),
        (f"test: {PROGRAM.format('Abs')} => {EMPTY}", "the rule did not fire"),
        (f"test: {PROGRAM.format('Neg')} => {PROGRAM.format('Abs')}", '-    %1 = "tf.Abs"'),
        ('test: """\n  func.func @f() {\n  %0 = \n}""" stays', "a.rules:7:1"),
    ],
)
def test_a_failure_says_why(run, test, said):
    result = run(NEG_NEG + test)
    assert result.exit_code == 1
    assert said in result.stdout


def test_a_rule_fires_in_a_test_where_it_does_in_opt(run):
    rule = "rule sub_same:\n  tf.Sub(x, x) => zeros_like(x)\n"
    test = "  test (a: tensor<2xi32>, b: tensor<2xi32>): tf.Sub({0}(a, b), {0}(b, a)) stays\n"
    assert run(rule + test.format("tf.Mul")).exit_code == 1
    assert run(rule + test.format("tf.Sub")).exit_code == 0


def test_a_program_is_compared_up_to_names(run):
    assert run(f"{NEG_NEG}test: {PROGRAM.format('Neg')} => {EMPTY}").exit_code == 0


def test_sides_of_different_types_are_the_rules_fault(run):
    result = run("rule r: tf.Shape(x) => x test (a: tensor<2xf32>): tf.Shape(a) stays")
    assert "replaces a tensor<1xi32> by a tensor<2xf32>" in result.stdout


def test_choosing_and_listing(run):
    text = (
        NEG_NEG + FAILS + NEG_NEG.replace("neg_neg", "other") + PASSES + "rule bare: tf.Abs(x) => x"
    )
    assert "no tests in: bare" in run(text).stdout
    chosen = run(text, "-k", "other", "-v")
    assert chosen.exit_code == 0
    assert "a.rules:8  other[1]" in chosen.stdout


def test_a_broken_file_does_not_hide_the_others(command, tmp_path):
    (tmp_path / "a.rules").write_text("rule")
    (tmp_path / "b.rules").write_text(NEG_NEG + PASSES)
    result = command("test", tmp_path)
    assert result.exit_code == 2
    assert "a.rules:1" in result.stderr
    assert "1 passed" in result.stdout


def test_watching_notices_a_change_to_an_import(tmp_path):
    (tmp_path / "a.rules").write_text('import "b.rules"')
    (tmp_path / "b.rules").write_text("")
    changes = wait_for_change([tmp_path / "a.rules"])
    next(changes)
    (tmp_path / "b.rules").write_text(NEG_NEG)
    assert next(changes, "ended") is None


def test_watch_runs_again_on_each_save(tmp_path):
    path = tmp_path / "a.rules"
    path.write_text(NEG_NEG + FAILS)
    words = [sys.executable, "-m", "saturate", "test", "--watch", path]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:

        def report():
            return "".join(takewhile(lambda line: not line.startswith("watching"), run.stdout))

        try:
            assert "1 failed" in report()
            (tmp_path / "saved").write_text("rule")
            (tmp_path / "saved").replace(path)
            assert "error: expected" in report()
            (tmp_path / "saved").write_text(NEG_NEG + PASSES)
            (tmp_path / "saved").replace(path)
            assert "1 passed" in report()
        finally:
            run.kill()


def test_pytest_collects_rule_files_when_asked(tmp_path):
    (tmp_path / "a.rules").write_text(NEG_NEG + PASSES + FAILS)
    (tmp_path / "b.rules").write_text("rule r: tf.Negg(x) => x")

    def pytest_says(*flags):
        words = [sys.executable, "-m", "pytest", "--continue-on-collection-errors", *flags]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "no tests ran" in pytest_says()
    report = pytest_says("--saturate-rules")
    assert "1 failed, 1 passed, 1 error" in report
    assert "a.rules::neg_neg[2]" in report
    assert "did you mean `tf.Neg`?" in report
