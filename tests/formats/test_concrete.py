"""A concrete function goes in, and one that is called the same way comes out."""

import pytest

import saturate
from saturate.errors import SaturateError
from tests.formats.models import VECTOR, WEIGHTS, X, wasteful
from tests.formats.sessions import assert_same, tf


def test_structures_keywords_and_gradients():
    w, offset = tf.Variable(WEIGHTS), tf.constant(X)

    @tf.function
    def function(inputs, scale, name="unused"):
        y = tf.tanh(wasteful(inputs["x"]) @ w) * scale + offset
        return {"y": y, "pair": (inputs["x"], y), "nothing": None}

    def behaviour(concrete):
        with tf.GradientTape() as tape:
            outputs = concrete({"x": tf.constant(X)}, scale=tf.constant(2.0), name="unused")
        return outputs, tape.gradient(outputs["y"], w)

    original = function.get_concrete_function({"x": VECTOR}, tf.TensorSpec([]))
    result = saturate.optimize(original).model
    assert "Transpose" not in {op.type for op in result.graph.get_operations()}
    assert result.variables == original.variables
    expected = behaviour(original)
    assert_same(behaviour(result), expected)


def test_it_shares_the_variables_and_can_be_saved(tmp_path):
    model = tf.Module()
    model.total = tf.Variable(0.0)

    @tf.function(input_signature=[VECTOR])
    def add(x):
        for row in wasteful(x):
            model.total.assign_add(row[0])
        return model.total.read_value()

    result = saturate.optimize(add.get_concrete_function()).model
    assert (result(tf.constant(X)), model.total.numpy()) == (1.25, 1.25)
    tf.saved_model.save(model, str(tmp_path), result)
    loaded = tf.saved_model.load(str(tmp_path))
    assert loaded.signatures["serving_default"](x=tf.constant(X))["output_0"] == 2.5


def test_a_variable_may_be_an_argument():
    function = tf.function(lambda variable: variable.assign_add(tf.negative(-1)))
    result = saturate.optimize(function.get_concrete_function(tf.Variable(0))).model
    other = tf.Variable(5)
    assert (result(other), other.numpy()) == (6, 6)


def test_a_fixed_argument_is_still_passed_but_ignored():
    function = tf.function(lambda x, training: tf.cond(training, lambda: x * 2, lambda: x * 3))
    original = function.get_concrete_function(VECTOR, tf.TensorSpec([], tf.bool))
    result = saturate.optimize(original, fixed={"training": "false"}).model
    assert "StatelessIf" not in {op.type for op in result.graph.get_operations()}
    assert_same(result(tf.constant(X), tf.constant(True)), tf.constant(X) * 3)


def test_an_untraced_function_gets_a_hint():
    with pytest.raises(SaturateError, match="get_concrete_function"):
        saturate.optimize(tf.function(tf.exp))


def test_effects_happen_when_a_caller_ignores_the_result():
    count = tf.Variable(0)
    step = tf.function(lambda: count.assign_add(tf.negative(-1)))
    result = saturate.optimize(step.get_concrete_function()).model

    @tf.function
    def twice():
        result()
        result()
        return count.read_value()

    assert twice() == 2


def test_every_result_waits_for_every_effect():
    count = tf.Variable(0)

    @tf.function(input_signature=[VECTOR])
    def function(x):
        count.assign_add(1)
        return tf.exp(wasteful(x))

    result = saturate.optimize(function.get_concrete_function()).model
    assert [op.type for op in result.outputs[0].op.control_inputs] == ["AssignAddVariableOp"]
