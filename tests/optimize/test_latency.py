"""`--cost latency`. No test depends on how long anything takes."""

import json

import numpy as np
import pytest

import saturate
from saturate.api import race
from saturate.extract import timed_prices as prices
from saturate.tensorflow_process import AS_INSTALLED, _environment

pytestmark = pytest.mark.usefixtures("tensorflow_installed")

PROGRAM = """
func.func @main(%x: tensor<?x256xf32>) -> tensor<?x256xf32> {
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Pow"(%x, %two) : (tensor<?x256xf32>, tensor<f32>) -> tensor<?x256xf32>
  return %0 : tensor<?x256xf32>
}
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(prices, "_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def told(monkeypatch):
    """Makes up the times of ops, and of the two programs."""

    def tell(ops, whole):
        monkeypatch.setattr(prices, "_timed", lambda samples: [ops[s.steps[0].op] for s in samples])
        monkeypatch.setattr(race, "_times", lambda *_: whole)

    return tell


def test_ops_and_programs_are_timed_and_the_times_kept(cache, command, tmp_path, monkeypatch):
    (tmp_path / "a.mlir").write_text(PROGRAM)
    done = command("opt", tmp_path / "a.mlir", "--cost=latency", "--stats", tmp_path / "s.json")
    latency = json.loads((tmp_path / "s.json").read_text())["latency"]
    assert f"latency {latency['before_ms']:.3f} ms -> {latency['after_ms']:.3f} ms" in done.stderr
    [file] = cache.iterdir()
    assert len(times := json.loads(file.read_text())) == 2 and all(times.values())
    monkeypatch.setattr(prices, "_timed", None)
    monkeypatch.setattr(race, "_times", lambda *_: (1, 1))
    assert saturate.optimize(PROGRAM, cost="latency").stats.cost_before > 1


@pytest.mark.parametrize(("square", "chosen"), [(5, "tf.Square"), (500, "tf.Pow")])
def test_the_faster_op_is_chosen(told, square, chosen):
    told({"tf.Pow": 50, "tf.Square": square}, (2, 1))
    assert chosen in str(saturate.optimize(PROGRAM, cost="latency").module)


def test_a_slower_output_gives_way_to_the_input(told):
    told({"tf.Pow": 50, "tf.Square": 5}, (1, 2))
    result = saturate.optimize(PROGRAM, cost="latency")
    assert "tf.Pow" in str(result.module)
    assert (result.stats.latency.kept_input, result.stats.latency.after_ms) == (True, 1)


def test_a_program_that_writes_files_is_not_run(tmp_path):
    text = f"""func.func @main(%x: tensor<f32>) -> tensor<f32> {{
      %p = "tf.Const"() {{value = dense<"{tmp_path}/f"> : tensor<!tf_type.string>}} : () -> tensor<!tf_type.string>
      "tf.WriteFile"(%p, %p) : (tensor<!tf_type.string>, tensor<!tf_type.string>) -> ()
      return %x : tensor<f32>
    }}"""  # noqa: E501
    assert "would write files" in saturate.optimize(text, cost="latency").stats.latency.obstacle
    assert not (tmp_path / "f").exists()


def test_a_program_that_fails_on_made_up_inputs_is_not_raced():
    checking = PROGRAM.replace('"tf.Pow"(%x, %two)', '"tf.Log"(%x)').replace(", tensor<f32>)", ")")
    type = "(tensor<?x256xf32>) -> tensor<?x256xf32>"
    checking = checking.replace(
        "return %0", f'%1 = "tf.CheckNumerics"(%0) {{message = ""}} : {type}\nreturn %1'
    )
    assert (
        "does not run on made-up inputs"
        in saturate.optimize(checking, cost="latency").stats.latency.obstacle
    )


def test_the_command_line_times_with_the_users_own_onednn_switch(monkeypatch):
    monkeypatch.setenv("SATURATE_SILENCED_ONEDNN", "1")
    assert "TF_ENABLE_ONEDNN_OPTS" not in _environment(AS_INSTALLED)
    assert _environment(False)["TF_ENABLE_ONEDNN_OPTS"] == "0"


def test_a_cost_model_sees_constant_operands():
    seen = {}

    def cost(op):
        name, _, _, _ = op
        seen[name] = op.constants
        return 1

    saturate.optimize(PROGRAM, cost=cost)
    assert seen["tf.Pow"] == (None, np.float32(2))
