"""The parts of the language that only a whole run shows."""

import pytest

import saturate
from saturate.errors import SaturateError

PRODUCTS = """
func.func @f(%x: tensor<2x2xf32>, %a: tensor<2x2xf32>, %b: tensor<2x3xf32>)
    -> (tensor<2x2xf32>, tensor<2x3xf32>) {
  %0 = "tf.MatMul"(%x, %a) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "tf.MatMul"(%x, %b) : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0, %1 : tensor<2x2xf32>, tensor<2x3xf32>
}
"""
INTEGERS = """
func.func @f(%i: i32) -> i32 {
  %two = arith.constant 2 : i32
  %0 = "arith.muli"(%two, %i) : (i32, i32) -> i32
  return %0 : i32
}
"""


def optimize(program, rules, folder, **options):
    (folder / "my.rules").write_text(rules)
    return saturate.optimize(program, rules=[folder / "my.rules"], **options)


def test_merging_two_roots_comes_to_an_end(tmp_path):
    rules = """
    cost tf.MatMul = 100
    rule merge:
      tf.MatMul(x, a), tf.MatMul(x, b)
      => tf.SplitV(tf.MatMul(x, tf.ConcatV2(a, b, 1)), [dim(a, 1), dim(b, 1)], 1) {num_split = 2}
    """
    result = optimize(PRODUCTS, rules, tmp_path, extractor="ilp")
    assert result.stats.stop_reason == "saturated"
    assert str(result.module).count("tf.MatMul") == 1


def test_another_dialect(tmp_path):
    rules = """
    op arith.addi(x, y) -> type(x) is pure
    op arith.muli(x, y) -> type(x) is pure, commutative
    rule double: arith.muli(x, arith.constant() {value = 2}) => arith.addi(x, x)
    """
    assert '"arith.addi"(%arg0, %arg0)' in str(optimize(INTEGERS, rules, tmp_path).module)


def test_a_conflict_is_blamed_on_the_rule_only_if_the_program_is_well_typed(tmp_path):
    program = """
    func.func @f(%a: tensor<1xf32>, %b: tensor<9xf32>) -> tensor<9xf32> {
      %0 = "OP"(%a, %b) : (tensor<1xf32>, tensor<9xf32>) -> tensor<9xf32>
      return %0 : tensor<9xf32>
    }
    """
    rules = "rule first for F in (tf.AddN, tf.Sub): F(x, _) => x"
    assert optimize(program.replace("OP", "tf.AddN"), rules, tmp_path).stats.ops_after == 1
    with pytest.raises(SaturateError, match="first"):
        optimize(program.replace("OP", "tf.Sub"), rules, tmp_path)
