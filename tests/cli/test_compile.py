import pytest

from tests.corpus import ROOT
from tests.egraph.test_script import run_in_egglog


@pytest.mark.parametrize(
    "arguments", [[], ["variables"], ["--for", ROOT / "examples/convnet.mlir"]], ids=len
)
def test_the_output_runs_in_egglog(command, arguments):
    result = command("compile", *arguments)
    assert result.exit_code == 0
    run_in_egglog(result.stdout)
    assert ":ruleset ask0" in result.stdout


def test_a_rule_that_is_off_says_what_it_needs(command, tmp_path):
    path = tmp_path / "mine.rules"
    path.write_text("rule cancel:\n  tf.Exp(tf.Log(x)) => x\n  assumes no_nan\n")
    assert "cancel is off without --assume no_nan" in command("compile", path).stdout
    assert "tf.Log" in command("compile", path, "--assume", "no_nan").stdout


def test_a_faulty_rule_is_an_error_at_its_line(command, tmp_path):
    path = tmp_path / "mine.rules"
    path.write_text("rule cancel:\n  tf.Exp(x) => y\n")
    result = command("compile", path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "mine.rules:2:" in result.stderr
