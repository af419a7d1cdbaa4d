"""What rules lay bare, in a session with Grappler on and under a gradient tape."""

import numpy as np
import pytest

import saturate
from tests.formats.sessions import assert_same, build, tf, v1

X = np.float32([[1, 2, 3], [4, 5, 6]])


def written(graph_def, folder, **options):
    saturate.optimize(graph_def, outputs=["y"], output=folder / "out.pb", **options)
    return v1.GraphDef.FromString((folder / "out.pb").read_bytes())


def answer(graph_def):
    config = v1.ConfigProto(operation_timeout_in_ms=20_000)
    with tf.Graph().as_default(), v1.Session(config=config) as opened:
        x, y = tf.import_graph_def(graph_def, return_elements=["x:0", "y:0"], name="")
        return opened.run(y, {x: X})


def graph_of(make):
    return build(lambda: tf.identity(make(v1.placeholder(tf.float32, X.shape, "x")), "y"))


def with_functions(make):
    with tf.Graph().as_default() as graph:
        tf.identity(make(v1.placeholder(tf.float32, X.shape, "x")), "y")
    return graph.as_graph_def()


def test_a_row_that_is_laid_bare_is_not_fused_as_a_bias(tmp_path):
    def make(x):
        return tf.nn.relu(tf.transpose(x[:, :1]) @ X + tf.broadcast_to(X[:1], [1, 3]))

    output = written(graph_of(make), tmp_path)
    assert_same(answer(output), X[:, :1].T @ X + X[:1])


@pytest.mark.parametrize("shape", [X.shape, None])
@pytest.mark.parametrize("between", ["reshape", "user", "nothing"])
def test_a_negated_order_holds_of_nan_unless_the_input_had_the_same_pair(tmp_path, between, shape):
    def make(x):
        is_large = tf.sqrt(v1.placeholder_with_default(x, shape) - 3) > 1
        if between == "reshape":
            is_large = tf.reshape(is_large, tf.shape(is_large))
        y = tf.cast(tf.logical_not(is_large), tf.int32)
        return tf.where(True, y, tf.cast(is_large, tf.int32)) if between == "user" else y

    graph_def = graph_of(make)
    expected = answer(graph_def) if between == "nothing" else np.int32(X <= 4)
    assert_same(answer(written(graph_def, tmp_path)), expected)


def test_a_loop_ends_though_its_identity_n_is_split(tmp_path):
    def make(x):
        def body(i, fixed, _):
            return i + 1, fixed, tf.sin(tf.identity_n([fixed, i])[0])

        return tf.while_loop(lambda i, *_: i < 2, body, [0, x, x])[2]

    assert_same(answer(written(graph_of(make), tmp_path)), np.sin(X))


def test_a_call_that_takes_a_read_also_waits_for_it(tmp_path):
    def make(x):
        variable = v1.Variable(X, use_resource=True)

        @tf.function(experimental_attributes={"_noinline": True})
        def overwrite(old):
            variable.assign(X)
            return old * 2

        with tf.control_dependencies([variable.assign(x * 3, read_value=False)]):
            old = variable.read_value()
        with tf.control_dependencies([tf.group(old)]):
            return overwrite(old)

    nodes = written(with_functions(make), tmp_path).node
    (call,) = (node for node in nodes if node.op == "StatefulPartitionedCall")
    controls = {name[1:] for name in call.input if name.startswith("^")}
    assert controls and controls.isdisjoint(call.input)


def test_a_saved_custom_gradient_is_not_given_a_sparse_one(tmp_path):
    @tf.custom_gradient
    def doubled(x):
        return tf.sin(x), lambda gradient: gradient * 2

    @tf.function(input_signature=[tf.TensorSpec([3])])
    def model(x):
        return tf.gather(tf.reshape(doubled(x), [3]), [0, 0])

    tf.saved_model.save(tf.Module(), str(tmp_path / "in"), model.get_concrete_function())
    saturate.optimize(tmp_path / "in", output=tmp_path / "out")
    loaded, x = tf.saved_model.load(str(tmp_path / "out")), tf.constant(X[0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = loaded.signatures["serving_default"](x=x)
    assert_same(tf.convert_to_tensor(tape.gradient(y, x)), np.float32([4, 0, 0]))
