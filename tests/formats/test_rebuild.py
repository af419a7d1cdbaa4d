"""A rebuilt function has the gradients and the resources of the original, also once it is saved."""

import gc

import numpy as np
import pytest

import saturate
from tests.formats.sessions import tf

X, CAPTURED = tf.constant([0.5, 0.9]), tf.constant([0.3, 0.8])
WEIGHT = tf.Variable([0.7, 0.4])


def traced(function):
    return tf.function(lambda x: function(x), autograph=False, input_signature=[tf.TensorSpec([2])])


def loop(body):
    return lambda x: tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, body(y)), (0, x))[1]


def cond(body):
    return lambda x: tf.cond(x[0] > 0, lambda: body(x), lambda: x * 2)


def case(body):
    return lambda x: tf.switch_case(tf.cast(x[0] > 0, tf.int32), [lambda: x * 2, lambda: body(x)])


def call(body):
    return traced(lambda x: body(x) * 1.5 + x)


def plain(x):
    return tf.sin(tf.negative(-x) * WEIGHT) * CAPTURED


def custom(x):
    """Its gradient uses an argument, a value on the way to the result, and one that is not."""

    @tf.custom_gradient
    def softplus(z):
        exp, cos = tf.exp(z), tf.cos(z)
        return tf.math.log(1 + exp), lambda gradient: gradient * z * exp * cos

    return softplus(tf.negative(-x) * WEIGHT) * CAPTURED


def gradients(function, sources=(X, WEIGHT, CAPTURED)):
    with tf.GradientTape() as tape:
        tape.watch([X, CAPTURED])
        y = function(X)
    return tape.gradient(y, list(sources))


def inside_a_function(function):
    return tf.function(lambda: gradients(function), autograph=False)()


def symbolic(function):
    return traced(lambda x: tf.gradients(function(x), [x, WEIGHT]))(X)


def second_order(function):
    return gradients(lambda _: gradients(function)[0])


def forward_mode(function):
    with tf.autodiff.ForwardAccumulator([X, WEIGHT], [X, CAPTURED]) as accumulator:
        return [accumulator.jvp(function(X))]


def assert_close(found, expected):
    assert all(each is not None and np.any(each) for each in expected)
    np.testing.assert_allclose(np.array(found), np.array(expected), rtol=1e-4)


def save(function, folder):
    model = tf.Module()
    model.weight, model.function = WEIGHT, function
    tf.saved_model.save(model, str(folder))
    return folder


def loaded_gradients(folder):
    model = tf.saved_model.load(str(folder))
    return gradients(model.function, [X, model.weight])


@pytest.mark.parametrize(
    ("program", "ways"),
    [
        (custom, [forward_mode, inside_a_function, second_order]),
        (loop(plain), [forward_mode, symbolic]),
    ],
    ids=["custom", "loop"],
)
def test_the_ways_to_differentiate(program, ways):
    original = traced(program).get_concrete_function()
    rebuilt = saturate.optimize(original).model
    for way in ways:
        assert_close(way(rebuilt), way(original))


@pytest.mark.parametrize("program", [loop(loop(plain)), loop(case(custom))], ids=["loop", "case"])
def test_nested_control_flow_also_after_loading(program, tmp_path):
    original = traced(program).get_concrete_function()
    rebuilt, expected = saturate.optimize(original).model, gradients(original)
    assert_close(gradients(rebuilt), expected)
    assert_close(loaded_gradients(save(rebuilt, tmp_path)), expected[:2])


def test_a_fixed_input_holds_for_the_gradient_too():
    def program(x, training):
        return tf.cond(training, lambda: x, lambda: loop(custom)(x))

    original = tf.function(program, autograph=False).get_concrete_function(X, tf.constant(True))
    rebuilt = saturate.optimize(original, fixed={"training": "false"}).model
    expected = gradients(lambda x: original(x, tf.constant(False)))
    assert_close(gradients(lambda x: rebuilt(x, tf.constant(True))), expected)


def test_a_gradient_that_cannot_be_carried_over_is_the_originals_or_an_error():
    def program(x, unused):
        outer = tf.exp(x)
        return call(tf.custom_gradient(lambda z: (z + z, lambda gradient: gradient * outer)))(x)

    original = tf.function(program, autograph=False).get_concrete_function(X, X)
    rebuilt = saturate.optimize(original).model
    assert_close(gradients(lambda x: rebuilt(x, x), [X]), [1.5 * tf.exp(X) + 1])
    specialized = saturate.optimize(original, fixed={"unused": "0"}).model
    with pytest.raises(ValueError, match=r"custom gradient .* Exp:0"):
        gradients(lambda x: specialized(x, x))


def test_what_only_a_gradient_uses_is_not_computed_without_one():
    @tf.custom_gradient
    def program(x):
        inverse = tf.linalg.inv(tf.stack([x, x]) * 0)
        return x + x, lambda gradient: gradient * inverse[0]

    original = traced(program).get_concrete_function()
    rebuilt = saturate.optimize(original).model
    assert_close([rebuilt(X)], [X + X])
    assert saturate.equivalent(original, rebuilt).status == "equivalent"


def test_a_saved_model_keeps_the_calls_that_its_gradients_need(tmp_path):
    tiny = traced(tf.custom_gradient(lambda x: (x, lambda gradient: gradient * x)))
    before = save(traced(lambda x: loop(call(loop(plain)))(tiny(x))), tmp_path / "before")
    saturate.optimize(before, output=tmp_path / "after")
    assert_close(loaded_gradients(tmp_path / "after"), loaded_gradients(before))


def test_gradients_of_an_imported_graph():
    def differentiated(graph_def):
        gc.collect()  # TensorFlow names the branches that it rewrites after them, once per process
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            x, y = tf.import_graph_def(graph_def, return_elements=["x:0", "y:0"])
            return session.run(tf.gradients(y, x), {x: [0.5, 0.9]})

    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [2], "x")
        tf.identity(cond(loop(cond(lambda z: tf.sin(tf.negative(-z)) * x)))(x), "y")
    before = graph.as_graph_def()
    after = saturate.optimize(before, outputs=["y"]).model
    assert_close(differentiated(after), differentiated(before))


def test_tables_stay_shared_or_apart():
    raw, dtypes = tf.raw_ops, {"key_dtype": tf.int32, "value_dtype": tf.float32}
    named = raw.HashTableV2(shared_name="prices", **dtypes)
    raw.LookupTableImportV2(table_handle=named, keys=[0], values=[7.0])

    def program(x):
        prices, own = (
            raw.HashTableV2(shared_name="prices", **dtypes),
            raw.MutableHashTableV2(**dtypes),
        )
        price, total = (
            raw.LookupTableFindV2(table_handle=table, keys=0, default_value=0.0)
            for table in (prices, own)
        )
        raw.LookupTableInsertV2(table_handle=own, keys=0, values=total + price)
        return total

    original = traced(program).get_concrete_function()
    first, second = (saturate.optimize(original).model for _ in range(2))
    assert [float(f(X)) for f in (first, first, second, original, first)] == [0, 7, 0, 0, 14]


def test_python_functions_and_late_captures_outlive_the_original():
    offsets = [X]

    def program(x):
        graph = tf.compat.v1.get_default_graph()
        offset = graph.capture_call_time_value(lambda: offsets[-1], tf.TensorSpec([2]))
        return tf.numpy_function(lambda z: z * 2, [x], tf.float32) + offset

    rebuilt = saturate.optimize(traced(program).get_concrete_function()).model
    gc.collect()
    offsets.append(CAPTURED)
    assert_close([rebuilt(X)], [X * 2 + CAPTURED])


def test_frozen_and_wrapped_functions():
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    frozen = convert_variables_to_constants_v2(traced(plain).get_concrete_function())
    for original in (frozen, tf.compat.v1.wrap_function(plain, [tf.TensorSpec([2])])):
        rebuilt = saturate.optimize(original).model
        assert_close(gradients(rebuilt, [X]), gradients(original, [X]))


def test_a_branch_whose_operands_became_one_is_still_differentiable():
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [], "x")
        same = x * 1.0
        tf.identity(tf.cond(x > 0, lambda: tf.sin(x) * same, lambda: x - same), "y")
    optimized = saturate.optimize(graph.as_graph_def(), outputs=["y"]).model
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x, y = tf.import_graph_def(optimized, return_elements=["x:0", "y:0"])
        [slope] = session.run(tf.gradients(y, x), {x: 2.0})
    assert slope == pytest.approx(np.sin(2) + 2 * np.cos(2))


def hinted(x):
    kept = tf.boolean_mask(tf.exp(x), x > 0)
    kept.set_shape([2])
    return kept * WEIGHT


def orthogonal(x):
    """The gradient of Qr needs static shapes."""
    return tf.linalg.qr(tf.stack([hinted(x), CAPTURED]))[0][0] + 2


@pytest.mark.parametrize(
    "program",
    [orthogonal, cond(orthogonal), loop(cond(orthogonal)), lambda x: orthogonal(custom(x))],
    ids=["plain", "cond", "nested", "custom"],
)
def test_static_shapes_carry_over(program):
    original = traced(program).get_concrete_function()
    rebuilt = saturate.optimize(original).model
    assert rebuilt.outputs[0].shape == original.outputs[0].shape == [2]
    assert_close(gradients(rebuilt), gradients(original))
    assert saturate.equivalent(original, rebuilt).status == "equivalent"


def test_gradients_of_control_flow_compile():
    def program(x):
        return tf.scan(lambda total, each: total * WEIGHT[0] + each, cond(plain)(x))

    original = traced(program).get_concrete_function()
    rebuilt = saturate.optimize(original).model
    compiled = tf.function(lambda: gradients(rebuilt), jit_compile=True, autograph=False)
    assert_close(compiled(), gradients(original))


def test_no_rule_trusts_a_shape_that_holds_only_in_a_branch():
    def program(x):
        kept = tf.boolean_mask(x, x > 0.7)
        count = tf.shape(kept)[0]

        def both():
            kept.set_shape([2])
            return tf.reduce_sum(kept)

        return tf.cond(count == 2, both, lambda: tf.cast(count, tf.float32))

    for wrapped in (program, cond(lambda x: x * program(x))):
        original = traced(wrapped).get_concrete_function()
        assert_close([saturate.optimize(original).model(X)], [original(X)])


def test_an_op_that_a_rule_made_does_not_get_the_traced_shape_of_its_namesake():
    def program(x):
        turned = tf.sin(tf.transpose(x))
        turned.set_shape([3, 2])
        return tf.transpose(turned) + 1

    original = tf.function(program, autograph=False).get_concrete_function(
        tf.TensorSpec([None] * 2)
    )
    optimized = saturate.optimize(original).model
    [sine] = (op for op in optimized.graph.get_operations() if op.type == "Sin")
    assert sine.outputs[0].shape.is_compatible_with([2, 3])
    assert_close([optimized(tf.ones([2, 3]))], [original(tf.ones([2, 3]))])
