"""`saturate why-not`"""

import pytest

from tests.corpus import ROOT

PROGRAM = """\
func.func @main(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %p: tensor<2xi32>,
    %v: tensor<!tf_type.resource>) -> (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.Less"(%a, %b) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<*xi1>
  %1 = "tf.Identity"(%0) : (tensor<*xi1>) -> tensor<*xi1>
  %2 = "tf.LogicalNot"(%1) : (tensor<*xi1>) -> tensor<*xi1>
  %3 = "tf.Sub"(%a, %b) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<*xf32>
  %4 = "tf.Neg"(%3) {device = "/GPU:0"} : (tensor<*xf32>) -> tensor<*xf32>
  %5 = "tf.Transpose"(%4, %p) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %6 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<*xf32>
  %7 = "tf.MatMul"(%a, %6) {transpose_b = true} : (tensor<2x2xf32>, tensor<*xf32>) -> tensor<*xf32>
  %8 = "tf.AddN"(%7, %7, %7) : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %2, %5, %7, %8 : tensor<*xi1>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}
"""
BRANCH = """\
func.func @main(%a: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %n, %c0 = tf_executor.island wraps "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
    %f, %t, %c1 = tf_executor.Switch %a, %p : tensor<f32>
    %m, %c2 = tf_executor.island wraps "tf.Sub"(%t, %n)
      : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %r, %i, %c3 = tf_executor.Merge %f, %m : tensor<f32>
    tf_executor.fetch %r : tensor<f32>
  }
  return %0 : tensor<f32>
}
"""


@pytest.fixture
def why_not(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rule, *flags, program=PROGRAM):
        (tmp_path / "p.mlir").write_text(program)
        (tmp_path / "my.rules").write_text(f"rule r:\n  {rule}\n")
        sets = ("--rules", "identity", "--rules", "islands", "--rules", "my.rules")
        result = command("why-not", "r", "p.mlir", *sets, *flags)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return run


def test_the_whole_report(why_not):
    rule = "tf.LogicalNot(tf.Less(x, y)) => tf.GreaterEqual(x, y)\n  where is_int(x)"
    assert why_not(rule) == (
        """\
r did not fire

miss: `is_int(x)` is false
  `x` is a tensor<2x2xf32>
     --> p.mlir:5:9
      |
    5 |   %2 = "tf.LogicalNot"(%1) : (tensor<*xi1>) -> tensor<*xi1>
      |         ^^^^^^^^^^^^^
     --> my.rules:3:9
      |
    3 |   where is_int(x)
      |         ^^^^^^^^^
"""
    )


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("tf.Exp(x) => x", "the program has no `tf.Exp`"),
        ("tf.Neg(tf.Abs(x)) => x", "`tf.Abs(x)` does not match the tf.Sub of line 6"),
        ("tf.Sub(x, x) => x", "`x` would be both argument #0 and argument #1"),
        ("tf.Transpose(x, const _) => x", "`const _` needs a constant, and finds argument #2"),
        ("tf.MatMul(a, _) => a", "`transpose_b = true`, which is not the default"),
        ("tf.MatMul(a, _) {transpose_b = false} => a", "`transpose_b` of tf.MatMul is true"),
        ("tf.Transpose(tf.Neg(x), _) => x", 'tf.Neg is on device "/GPU:0"'),
        ("tf.AddN(x, y) => tf.AddV2(x, y)", "does not fit a tf.AddN with 3 operands"),
        ("tf.Sub(x, _) => x assumes rounding", "it needs --assume rounding"),
        ("tf.Sub(x, _) => x assumes no_nan if is_float(x)", "it needs --assume no_nan"),
        ("tf.Sub(x, _) => x where tall(x) def tall(x) = dim(x, 0) > 2", "`dim(x, 0)` is 2"),
        ("tf.ReadVariableOp(v) after tf.AssignVariableOp(v, x) => x", "comes after no write"),
        ("tf.Sub(x, _), tf.Exp(x) => x, x", "no op that uses the same values matches `tf.Exp(x)`"),
        ("tf.Sub(x, y) => tf.BitwiseXor(x, y)", "the right side has no value"),
        ("tf.Sub(x, _) => x", "r fired 1 time, and the output rests on 1"),
        ("tf.Sub(x, y) => tf.AddV2(x, tf.Neg(y))", "the output does not use it"),
    ],
)
def test_what_stops_a_match(why_not, rule, said):
    assert said in why_not(rule)


def test_places(why_not):
    assert "in another island" in why_not("tf.Sub(x, tf.Neg(y)) => tf.AddV2(x, y)", program=BRANCH)
    lifting = why_not("island i => body_of(i) where only_islands(graph_of(i))", program=BRANCH)
    assert "the graph holds the tf_executor.Switch of line 4" in lifting


def test_a_rule_that_is_switched_off(why_not):
    assert "switched off by --disable" in why_not("tf.Sub(x, _) => x", "--disable", "r")


def test_a_file_stands_for_its_one_rule(command, tmp_path):
    (tmp_path / "my.rules").write_text("rule r: tf.Relu(tf.Relu(x)) => tf.Relu(x)")
    result = command("why-not", tmp_path / "my.rules", ROOT / "examples/convnet.mlir", "-n", "1")
    assert "runs it only with --rules" in result.stdout
    assert result.stdout.count("miss:") == 1
    assert "more like it" in result.stdout


def test_a_set_is_not_a_rule(command):
    result = command("why-not", "identity", ROOT / "examples/convnet.mlir")
    assert result.exit_code == 2
    assert "name one, such as remove_identity" in result.stderr


def test_a_swap_that_changes_the_gradient_names_its_assumption(why_not):
    program = PROGRAM.replace('"tf.Sub"(%a, %b)', '"tf.Maximum"(%a, %n)').replace(
        "  %3 =", '  %n = "tf.Abs"(%b) : (tensor<2x2xf32>) -> tensor<2x2xf32>\n  %3 ='
    )
    rule = "tf.Maximum(tf.Abs(x), _) => tf.Abs(x)"
    assert "it needs --assume no_gradients" in why_not(rule, program=program)
    assert "r fired" in why_not(rule, "--assume", "no_gradients", program=program)
