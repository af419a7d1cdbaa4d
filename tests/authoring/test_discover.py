import re

import pytest

import saturate
from saturate.authoring.discover.enumerating import Enumeration, makers_of
from saturate.authoring.discover.terms import VARIABLE
from tests.programs import chain
from tests.sketches import names

FLOATS = "tensor<4xf32>"


def rules_in(text):
    """Each as its sides and clauses, on one line."""
    found = re.findall(r"(?ms)^rule \w+:\n(.*?)^  test", text)
    return [" ".join(each.replace("tf.", "").split()) for each in found]


@pytest.fixture(scope="module")
def logic(tmp_path_factory):
    path = tmp_path_factory.mktemp("é") / "found.rules"
    return path, saturate.discover("LogicalAnd, tf.LogicalOr,LogicalNot", size=2, output=path)


def test_the_file_is_formatted_tested_and_sound(logic, command):
    path, found = logic
    assert (path.read_text("utf-8"), found.is_complete) == (found.text, True)
    assert "LogicalNot(LogicalNot(x)) => x" in rules_in(found.text)
    assert len(found.rules) == len(rules_in(found.text)) < 20
    assert command("fmt", "--check", path).exit_code == command("test", path).exit_code == 0
    assert {report.status for report in saturate.verify(path)} <= {"proved", "tested"}


def test_its_rules_alone_simplify(logic):
    steps = "LogicalNot x", "LogicalNot 0", "LogicalOr 1 y", "LogicalAnd x 2"
    assert not names(saturate.optimize(chain("tensor<4xi1>", *steps), rules=[logic[0]]).module)


def test_what_known_rules_derive_is_left_out(logic):
    assert not saturate.discover("LogicalAnd,LogicalNot", size=2, rules=[logic[0]]).rules


def test_a_seed_gives_one_file():
    first, second = (saturate.discover(["LogicalNot"], size=2, seed=3).text for _ in range(2))
    assert first == second


def test_a_rule_assumes_only_what_it_needs(tensorflow_installed):
    found = rules_in(saturate.discover(["Sub"], dtype="f32", size=1).text)
    assert "Sub(x, splat 0) => x where same_shape(x, root)" in found
    assert "Sub(x, x) => splat 0 where is_float(x) assumes no_nan" in found


def test_a_comparison_may_be_constant():
    found = rules_in(saturate.discover(["Less"], dtype="i32", size=1).text)
    assert found[0] == "Less(x, x) => splat false"


def test_at_the_time_limit_it_writes_what_it_has(command, tmp_path):
    done = command("discover", "--ops", "AddV2,Mul", "--time-limit", 0, "-o", tmp_path / "a.rules")
    assert done.exit_code == 0 and "stopped at --time-limit" in done.stderr
    assert (tmp_path / "a.rules").read_text().startswith("//!")


def test_what_recurs_in_programs_is_mined_and_ranked(command, tmp_path):
    rare = "Neg x", "Exp 0", "Mul y 1"
    common = "Square x", "Square y", "Mul 0 1"
    paths = []
    for number, steps in enumerate([rare] * 2 + [common] * 3):
        paths.append(tmp_path / f"{number}.mlir")
        paths[-1].write_text(chain(FLOATS, *steps))
    done = command("discover", "--from", *paths)
    first, second = rules_in(done.stdout)
    assert first.startswith("Mul(Square(x), Square(y)) => Square(Mul(") and "rounding" in first
    assert second.startswith("Mul(x, Exp(Neg(y))) => RealDiv(x, Exp(y))") and "rounding" in second
    assert re.findall(r"saved (\d+) ops", done.stdout) == ["3", "2"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give either ops"),
        (["--ops", "LogicalAdn"], "LogicalAnd"),
        (["--ops", "Conv2D"], "--from"),
        (["--ops", "LogicalAnd", "--dtype", "f32"], "tf.LogicalAnd cannot take f32"),
        (["--ops", "LogicalAnd,AddV2"], "tf.LogicalAnd cannot take f32"),
        (["--ops", "Select"], "use tf.SelectV2"),
        (["--ops", "Neg", "--dtype", "f33"], "unknown dtype"),
        (["--from", "absent.mlir"], "absent.mlir"),
    ],
)
def test_bad_input(command, words, message):
    done = command("discover", *words)
    assert done.exit_code == 2 and message in done.stderr


def test_an_equation_gets_a_fourth_variable_where_that_says_more():
    enumeration = Enumeration(makers_of(["Sub", "Mul"]), "i32", seed=0)
    equations = [each for _ in range(3) for each in enumeration.next_size() if each]
    assert max(len(each.left.leaves(VARIABLE)) for each in equations) == 4
