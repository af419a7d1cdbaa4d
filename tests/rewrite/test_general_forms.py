from pathlib import Path

import pytest

import saturate
from saturate.authoring import testing
from saturate.rewrite.library import Library
from tests.programs import chain, program

RULES = Path(__file__).with_name("general_forms.rules")
TESTS = [test for rule in Library().load(RULES).rules for test in testing.tests_in(rule)]


@pytest.mark.parametrize("test", TESTS, ids=lambda test: test.name)
def test_rule(test):
    assert test.run() is None


@pytest.mark.parametrize("count", [4, 40])
def test_products_of_one_operand_become_one(tmp_path, count):
    (tmp_path / "launch.rules").write_text("cost tf.MatMul = 10")
    type, numbers = "tensor<2x2xf32>", range(count)
    types = ", ".join([type] * count)
    lines = (f'%{n} = "tf.MatMul"(%x, %w{n}) : ({type}, {type}) -> {type}' for n in numbers)
    module = program(f"""
      func.func @main(%x: {type}, {", ".join(f"%w{n}: {type}" for n in numbers)}) -> ({types}) {{
        {" ".join(lines)}
        return {", ".join(f"%{n}" for n in numbers)} : {types}
      }}""")
    rules = [f"{RULES}:merge_products", tmp_path / "launch.rules"]
    output = saturate.optimize(module, rules=rules, assume=["rounding"]).module
    assert str(output).count("tf.MatMul") == 1


def test_why_not_speaks_of_the_whole_group(command, tmp_path):
    (tmp_path / "short.rules").write_text("rule short: tf.Sub(x, ys)... => tf.AddN(x, ys...)")
    text = chain("tensor<f32>", "Sub x y", "Sub x x", "Mul 0 1")
    assert "1 values for 2" in command("why-not", tmp_path / "short.rules", "-", input=text).stdout


def test_a_size_is_not_learnt_from_an_op_that_need_not_run():
    """Only if the Pack runs are the two as long as each other."""
    vector = "tensor<?xf32>"
    module = program(f"""func.func @main(%x: {vector}, %y: {vector}) -> {vector} {{
      %both = "tf.Pack"(%x, %y) : ({vector}, {vector}) -> tensor<2x?xf32>
      %parts:2 = "tf.Unpack"(%both) : (tensor<2x?xf32>) -> ({vector}, {vector})
      %shape = "tf.Shape"(%x) : ({vector}) -> tensor<1xi32>
      %idle = "tf.Reshape"(%y, %shape) : ({vector}, tensor<1xi32>) -> {vector}
      %wide = "tf.BroadcastTo"(%y, %shape) : ({vector}, tensor<1xi32>) -> {vector}
      return %wide : {vector}
    }}""")
    assert "tf.BroadcastTo" in str(saturate.optimize(module).module)


def test_a_dynamic_encoder_ends_nearly_as_small_as_a_static_one(tf):
    layers = tf.keras.layers

    def count(batch, length):
        x = given = tf.keras.Input((length, 16), batch_size=batch)
        for _ in range(2):
            x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
            x = layers.LayerNormalization()(x + layers.Dense(16)(layers.Dense(32, "gelu")(x)))
        model = tf.keras.Model(given, x)
        traced = tf.function(lambda x: model(x)).get_concrete_function(tf.TensorSpec(given.shape))
        return len(list(saturate.optimize(saturate.load(traced)).module.op.walk()))

    assert count(None, None) <= 1.1 * count(2, 5)
