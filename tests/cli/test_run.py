import json

import numpy as np
import pytest

from tests.programs import chain, mlir

COUNTER = mlir("""
func.func @main(%step: $I, %ok: $B) -> $I
    attributes {tf.entry_function = {inputs = "step:0,ok", outputs = "count"}} {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "total"} : () -> $VAR
  "tf.AssignAddVariableOp"(%v, %step) : ($VAR, $I) -> ()
  "tf.Assert"(%ok, %step) : ($B, $I) -> ()
  %r = "tf.ReadVariableOp"(%v) : ($VAR) -> $I
  func.return %r : $I
}""")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub.mlir").write_text(chain("tensor<?xf32>", "Sub x y"))
    (tmp_path / "counter.mlir").write_text(COUNTER)
    (tmp_path / "text.npy").write_text("1 2")
    np.save("my é=x.npy", np.array([5, 7], np.float32))
    np.save("y.npy", np.array([1, 2]))
    np.savez("named.npz", arg1=[1.0, 2.0], arg0=[5.0, 7.0])
    np.savez("ordered.npz", [5.0, 7.0], [1.0, 2.0])


@pytest.mark.parametrize(
    "inputs",
    [
        ["[5, 7]", "[1, 2]"],
        ["arg1=[1,2]", "[5.0, 7e0]"],
        ["my é=x.npy", "y.npy"],
        ["%arg1=y.npy", "arg0=my é=x.npy"],
        ["named.npz"],
        ["ordered.npz"],
    ],
)
def test_inputs(command, inputs):
    result = command("run", "sub.mlir", *(f"--input={each}" for each in inputs))
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout == "result 0 = [4.0, 5.0] : tensor<2xf32>\n"


def test_inputs_that_are_left_out_follow_the_seed(command):
    first, again, other = (command("run", "sub.mlir", "--seed", seed) for seed in (1, 1, 2))
    assert first.stdout == again.stdout != other.stdout
    assert "random values for arg0, arg1 (--seed 1)" in first.stderr


def test_variables_and_saving(command):
    words = ["counter.mlir", "--input=ok=true", "--input=step=2", "--variable=total=40"]
    result = command("run", *words, "--json", "-o", "out.npz")
    tensor = {"dtype": "i32", "shape": [], "value": 42}
    expected = {"results": [tensor], "variables": {"total": tensor}, "effects": [], "error": None}
    assert json.loads(result.stdout) == expected
    with np.load("out.npz") as saved:
        assert dict(saved) == {"result0": 42, "total": 42}


def test_a_failure_is_located(command):
    result = command("run", "counter.mlir", "--input=2", "--input=false", "--variable=total=1")
    assert result.exit_code == 1
    assert result.stdout == "variable total = 3 : tensor<i32>\nfailed: assertion failed 2\n"
    assert result.stderr.startswith("counter.mlir:6:3: error: assertion failed")


def test_an_uninitialized_variable_comes_with_advice(command):
    result = command("run", "counter.mlir", "--input=2", "--input=true")
    assert result.exit_code == 1
    assert "--random-variables" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--input=z=1"], "there is no input z; the function takes arg0, arg1"),
        (["--input=arg0=[1]", "--input=arg0=[2]"], "given twice"),
        (["--input=[1]"] * 3, "too many inputs"),
        (["--input=1"], "arg0 is a tensor<?xf32>, not of shape []"),
        (["--input=missing.npy"], "cannot read missing.npy"),
        (["--input=text.npy"], "not a NumPy file"),
        (["--variable=1"], "NAME=VALUE"),
        (["--function=mian"], "did you mean main?"),
        (["-o", "sub.mlir"], "must be a .npz file"),
        (["--step-limit=1"], "within 1 steps"),
    ],
)
def test_bad_usage(command, words, message):
    result = command("run", "sub.mlir", *words)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_variable_that_the_program_lacks_is_pointed_out(command):
    result = command("run", "counter.mlir", "--variable=totl=1")
    assert "the program has no variable totl" in result.stderr
