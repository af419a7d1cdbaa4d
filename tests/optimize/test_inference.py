"""What a model that will be served keeps, and what it loses. TensorFlow judges the results."""

import numpy as np
import pytest

import saturate

tf = pytest.importorskip("tensorflow")
from tests.refactors import traced, w  # noqa: E402

FAST = ["fast_math", "no_gradients"]
IMAGES, TOKENS = [1, 6, 6, 4], [None, 5, 8]


def optimized(function, shape, assume=(), **how):
    """The ops that are left, also in functions."""
    old = traced(function, [shape])
    new = saturate.optimize(old, assume=assume, **how).model
    x = tf.constant(w(*(size or 2 for size in shape), name="x"))
    np.testing.assert_allclose(new(x), old(x), rtol=1e-4, atol=1e-5)
    graph = new.graph.as_graph_def()
    nodes = [*graph.node, *(node for each in graph.library.function for node in each.node_def)]
    return sorted(n.op for n in nodes if n.op not in ("Const", "Identity", "Placeholder", "NoOp"))


def attention(x):
    heads = tf.transpose(tf.reshape(x, [-1, 5, 2, 4]), [0, 2, 1, 3])
    return tf.matmul(heads, heads, transpose_b=True) * 0.5 + w(1, 1, 5, 5)


@pytest.mark.parametrize("assume", [[], FAST])
@pytest.mark.parametrize(
    ("function", "shape", "kept"),
    [
        (lambda x: tf.nn.relu(tf.nn.bias_add(x @ w(8, 4), w(4))), [2, 8], "BiasAdd MatMul Relu"),
        (tf.nn.gelu, [2, 8], "Erfc Mul Neg"),
        (lambda x: tf.nn.gelu(x, approximate=True), [2, 8], "Pow Tanh"),
        (attention, TOKENS, "BatchMatMulV2 Mul"),
    ],
)
def test_what_the_runtime_fuses_is_kept(function, shape, kept, assume):
    assert {*kept.split()} <= {*optimized(function, shape, assume)}


def test_fusions_can_be_turned_off():
    assert "Neg" not in optimized(tf.nn.gelu, [2, 8], disable=["fusions"])


def test_a_convolution_in_groups_gets_no_bias_to_fuse():
    def grouped(x):
        return tf.nn.conv2d(x, w(1, 1, 2, 4), 1, "SAME") + w(4)

    assert optimized(grouped, IMAGES) == ["AddV2", "Conv2D"]


def adjusted(y):
    return y * w(y.shape[-1], name="scale") + w(y.shape[-1], name="shift")


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (lambda x: adjusted(tf.nn.conv2d_transpose(x, w(2, 2, 3, 4), [1, 12, 12, 3], 2)), IMAGES),
        (lambda x: adjusted(tf.nn.conv3d(x, w(2, 2, 2, 2, 3), [1] * 5, "SAME")), [1, 3, 3, 3, 2]),
        (lambda x: adjusted(tf.nn.conv1d(x, w(3, 8, 4), 1, "SAME")), [None, None, 8]),
        (lambda x: adjusted(tf.nn.atrous_conv2d(x, w(3, 3, 4, 2), 2, "SAME")), IMAGES),
        (lambda x: adjusted(tf.einsum("bte,ehd->bhtd", adjusted(x), w(8, 2, 4))), TOKENS),
        (lambda x: adjusted(adjusted(x) @ w(8, 4)), TOKENS),
        (lambda x: tf.reshape(adjusted(x), [-1, 40]) @ w(40, 3), TOKENS),
        (lambda x: tf.reduce_mean(adjusted(x), [1, 2]) @ w(4, 3), IMAGES),
        (lambda x: tf.nn.conv2d(x * w(4), w(3, 3, 2, 6), 1, "SAME") + w(6, 6, 6), IMAGES),
        (lambda x: w(3, 8) @ ((x - w(8, 1)) * 3) + w(3, 1), [8, None]),
        (lambda x: (1 - x) @ w(8, 3), [None, 8]),
        (lambda x: adjusted(tf.einsum("ef,bte->btf", w(8, 4), x * w(8))), TOKENS),
        (
            lambda x: tf.nn.conv2d(
                tf.nn.avg_pool2d(adjusted(x), 3, 1, "SAME"), w(1, 1, 4, 2), 1, "SAME"
            ),
            IMAGES,
        ),
        (
            lambda x: tf.nn.conv2d(tf.nn.space_to_depth(adjusted(x), 2), w(1, 1, 16, 2), 1, "SAME"),
            IMAGES,
        ),
        (lambda x: tf.nn.conv2d((x - w(4)) / 255, w(3, 3, 4, 2), 1, "VALID"), IMAGES),
    ],
)
def test_scales_and_biases_join_the_weights(function, shape):
    ops = optimized(function, shape, FAST)
    assert not {"Mul", "RealDiv", "Sub", "SpaceToBatchND"} & {*ops}
    assert ops.count("AddV2") + ops.count("BiasAdd") == 1


def test_parallel_products_merge():
    def gates(x):
        a, b, c = (tf.nn.bias_add(x @ w(8, 4, name=n), w(4, name=n)) for n in "abc")
        return a * tf.sigmoid(b) * tf.tanh(c)

    assert optimized(gates, [None, 8], FAST).count("MatMul") == 1


def by_index(xs):
    step = lambda i, h: (i + 1, tf.tanh(xs[i] @ w(8, 4) + h @ w(4, 4)))  # noqa: E731
    return tf.while_loop(lambda i, _: i < tf.shape(xs)[0], step, (0, tf.zeros([5, 4])))[1]


def by_column(xs):
    step = lambda i, h: (i + 1, tf.tanh(xs[:, i] @ w(8, 4) + h @ w(4, 4)))  # noqa: E731
    return tf.while_loop(lambda i, _: i < 4 + tf.size(xs) % 2, step, (0, xs[:, 0, :4]))[1]


def by_scan(xs):
    return tf.scan(lambda h, x: tf.tanh(x @ w(8, 4) + h @ w(4, 4)), xs, tf.zeros([5, 4]))


@pytest.mark.parametrize("loop", [by_index, by_column, by_scan])
def test_a_loops_input_is_projected_once(loop):
    ops = optimized(loop, TOKENS, FAST)
    assert (ops.count("Einsum"), ops.count("MatMul")) == (1, 1)


def test_dropout_at_rate_0_goes():
    def dropped(x):
        return tf.nn.dropout(x, tf.constant(0.5) - 0.5) * tf.floor(
            1 + tf.random.uniform(tf.shape(x))
        )

    assert {*optimized(dropped, [None, 8], FAST)} <= {"Cast"}


def test_a_flatten_needs_no_shape():
    assert optimized(lambda x: tf.reshape(x, [tf.shape(x)[0], -1]), TOKENS) == ["Reshape"]


def test_a_custom_gradient_goes_only_without_gradients():
    assert "IdentityN" in optimized(tf.nn.silu, [2, 8])
    assert optimized(tf.nn.silu, [2, 8], ["no_gradients"]) == ["Mul", "Sigmoid"]


def test_what_a_custom_gradient_captures_gets_no_control_edges(tmp_path):
    model = tf.Module()
    model.a, model.b = tf.Variable(w(8)), tf.Variable(w(8, name="b"))
    model.f = tf.function(lambda x: tf.nn.silu(x + model.a) * model.b)
    model.f.get_concrete_function(tf.TensorSpec([None, 8]))
    tf.saved_model.save(model, str(tmp_path / "a"))
    saturate.optimize(tmp_path / "a", output=tmp_path / "b")
    [function] = tf.saved_model.load(str(tmp_path / "b")).f.concrete_functions
    computing = (
        op for op in function.graph.get_operations() if op.type not in ("Identity", "NoOp")
    )
    assert not any(op.control_inputs for op in computing)
