import re

import pytest

from saturate.errors import SaturateError
from saturate.ir.reader import parse_module
from saturate.passes import run_pipeline
from saturate.passes.registry import PASSES
from tests.corpus import ROOT

WRAP, LIFT = "tf-functional-to-executor-conversion", "tf-executor-to-functional-conversion"
NEG = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
"""
TRIGGER = """func.func @main() {
  tf_executor.graph {
    %c = tf_executor.ControlTrigger {}
    tf_executor.fetch
  }
  return
}
"""


@pytest.mark.parametrize(
    "flags",
    [
        [f"-{WRAP}"],
        [f"--{WRAP}", "-", "-allow-unregistered-dialect", "-mlir-print-op-generic=false"],
        [f"-{WRAP}", f"-{LIFT}", f"-{WRAP}", "-o", "-"],
        [f"-pass-pipeline=builtin.module(func.func({WRAP}))"],
        ["--pass-pipeline", f"builtin.module({WRAP})"],
        ["-p", WRAP],
    ],
)
def test_spellings_agree_with_python(command, flags):
    result = command("tf-opt", *flags, input=NEG)
    assert "tf_executor.island" in result.stdout
    assert result.stdout.strip() == str(run_pipeline(parse_module(NEG), WRAP)).strip()


def test_python_leaves_its_argument_alone():
    module = parse_module(NEG)
    before = str(module)
    assert str(run_pipeline(module, WRAP)) != before
    assert str(module) == before


def test_nested_modules_are_reached_by_nesting():
    module = parse_module(f"module {{ module @inner {{ {NEG} }} }}")
    assert "island" not in str(run_pipeline(module, f"builtin.module({WRAP})"))
    assert "island" in str(run_pipeline(module, f"builtin.module(builtin.module({WRAP}))"))


def test_an_unknown_pass_is_refused_with_the_known_ones(command):
    result = command("tf-opt", "-tf-executor-graph-prunning", input=NEG)
    assert result.exit_code == 2
    assert "did you mean tf-executor-graph-pruning?" in result.stderr
    assert all(f"\n  {name}" in result.stderr for name in PASSES)


def test_help_and_docs_list_every_pass(command):
    shown, docs = command("tf-opt", "-help").stdout, (ROOT / "docs" / "tf-opt.md").read_text()
    assert all(f"--{name}" in shown and f"`{name}`" in docs for name in PASSES)


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("cse{x=1}", "cse has no option 'x'; it has none"),
        ("tf-replicate-to-island{legacy-graph-export=maybe}", "takes true or false"),
        ("tf-executor-graph-pruning{ops-to-preserve}", "takes a value"),
        ("saturate{iteration-limit=many}", "takes an integer"),
        ("saturate{form=round}", "unknown form"),
        ("func.func(inline)", "works on a whole module"),
        ("tf_executor.graph(cse)", "cannot nest"),
        ("tf-shape-inference{input-arg-shapes=*}", "takes sizes"),
        ("tf-shape-inference{input-arg-shapes=1:2}", "2 shapes for 1 arguments"),
        ("inline{default-pipeline=cse}", "canonicalize or empty"),
        ("tf-shape-inference{input-arg-shapes=2}", "never a tensor<2xf32>"),
    ],
)
def test_bad_pipelines(pipeline, message):
    with pytest.raises(SaturateError, match=message):
        run_pipeline(parse_module(NEG), pipeline)


def test_flags_and_a_pipeline_exclude_each_other(command):
    assert command("tf-opt", "-cse", "-pass-pipeline=cse", input=NEG).exit_code == 2


def test_a_failing_chunk_stops_no_other(command):
    result = command("tf-opt", "-split-input-file", f"-{LIFT}", input=f"{TRIGGER}// -----\n{NEG}")
    assert result.exit_code == 2
    assert result.stderr.startswith("<stdin>:3:")
    assert result.stdout.startswith("// -----\nmodule {")


def test_a_failure_leaves_the_output_file_alone(command, tmp_path):
    output = tmp_path / "é out.mlir"
    output.write_text("old")
    assert command("tf-opt", f"-{LIFT}", f"-o={output}", input=TRIGGER).exit_code == 2
    assert output.read_text() == "old"


@pytest.mark.parametrize(
    ("comment", "complaints"),
    [
        ("expected-error@+3 {{not supported for lifting}}", []),
        ("expected-error-re@+3 {{not {{[a-z]+}} for}}", []),
        ("expected-error@+2 {{not supported}}", ["unexpected error", "was not produced"]),
        ("expected-error@+3 {{not .* for}}", ["unexpected error", "was not produced"]),
        ("expected-warning@+3 {{not supported}}", ["unexpected error", "was not produced"]),
        ("no expectation", ["unexpected error"]),
    ],
)
def test_verify_diagnostics(command, comment, complaints):
    text = f"\ufeff// {comment}\n{TRIGGER}".replace("\n", "\r\n")
    result = command("tf-opt", "-verify-diagnostics", f"-{LIFT}", input=text.encode())
    assert re.findall("unexpected error|was not produced", result.stderr) == complaints
    assert result.exit_code == bool(complaints)


def test_instruments_write_to_standard_error(command):
    flags = ["-mlir-timing", "-mlir-print-ir-after-all", "-mlir-print-op-generic"]
    result = command("tf-opt", f"-{WRAP}", f"-{LIFT}", *flags, input=NEG)
    assert result.stdout.startswith('"builtin.module"()')
    assert re.findall(r"IR Dump After (\S+)", result.stderr) == [WRAP, LIFT]
    assert '"tf_executor.island"()' in result.stderr
    assert re.findall(r"%\)  (\S+)", result.stderr) == ["Parser", WRAP, LIFT, "Output", "Total"]


def test_a_reproducer_fails_in_the_same_way(command, tmp_path):
    path = tmp_path / "crash.mlir"
    flag = f"-mlir-pass-pipeline-crash-reproducer={path}"
    assert command("tf-opt", f"-{LIFT}", flag, input=NEG).exit_code == 0
    assert not path.exists()
    assert command("tf-opt", f"-{WRAP}", f"-{LIFT}", flag, input=TRIGGER).exit_code == 2
    assert f'pipeline: "builtin.module({WRAP},{LIFT})"' in path.read_text()
    assert "not supported for lifting" in command("tf-opt", "-run-reproducer", path).stderr
    assert command("tf-opt", path).exit_code == 0


def test_dropped_order_is_reported_unless_it_is_restored(command):
    effects = 'func.func @f() {\n"tf.A"() : () -> ()\n"tf.B"() : () -> ()\nreturn }'
    split = [f"-{WRAP}", "-tf-executor-split-into-island-per-op"]
    assert "drops the order of effects" in command("tf-opt", *split, input=effects).stderr
    assert not command("tf-opt", *split, input=NEG).stderr
    restore = "-tf-executor-update-control-dependencies"
    assert not command("tf-opt", *split, restore, input=effects).stderr


def test_exponential_copying_is_refused():
    link = "func.func @f{0}() {{\ncall @f{1}() : () -> ()\ncall @f{1}() : () -> ()\nreturn }}\n"
    chain = "".join(link.format(i, i + 1) for i in range(40)) + "func.func @f40() { return }"
    with pytest.raises(SaturateError, match="more than 1,000,000 ops"):
        run_pipeline(parse_module(chain), "tf-guarantee-all-funcs-one-use")


def test_saturation_takes_a_rule_file_and_says_when_it_stops_early(command, tmp_path):
    rules = tmp_path / "my é.rules"
    rules.write_text("rule neg_is_sub:\n  tf.Neg(x) => tf.Sub(zeros_like(x), x)\n")
    pipeline = f"func.func(saturate{{rules='{rules}' illegal=tf.Neg}})"
    assert '"tf.Sub"' in command("tf-opt", "-p", pipeline, input=NEG).stdout
    result = command("tf-opt", "-saturate=iteration-limit=0", input=NEG)
    assert "warning: saturation stopped at its iteration limit" in result.stderr
