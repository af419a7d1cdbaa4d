"""Programs as TensorFlow builds them give what TensorFlow gives."""

import numpy as np
import pytest

from saturate.formats import load_runnable
from saturate.interpreter import run

ROWS = np.arange(6, dtype=np.float32).reshape(3, 2) / 4


def running_sums(tf, x):
    return [tf.scan(lambda total, row: total * 0.5 + row, x)]


def gradient_of_a_loop(tf, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        (y,) = running_sums(tf, x * x)
    return [y, tape.gradient(y, x)]


def growing_array(tf, x):
    array = tf.TensorArray(
        tf.float32, 1, dynamic_size=True, clear_after_read=False, element_shape=[2]
    )
    array = array.write(3, x[0]).write(1, x[2])
    return [array.stack(), array.size(), array.gather([3, 0])]


def pushed_and_popped(tf, x):
    ops, kind = tf.raw_ops, {"element_shape": [2], "element_dtype": tf.float32}
    rows = ops.EmptyTensorList(max_num_elements=-1, **kind)
    for row in tf.unstack(x):
        rows = ops.TensorListPushBack(input_handle=rows, tensor=row)
    rows, last = ops.TensorListPopBack(input_handle=rows, **kind)
    rows = ops.TensorListResize(input_handle=rows, size=4)
    dims = ops.TensorListElementShape(input_handle=rows, shape_type=tf.int64)
    return [last, dims, ops.TensorListStack(input_handle=rows, **kind)]


def seeded_draws(tf, x):
    shape, seeds = tf.shape(x), {"dtype": tf.float32, "seed": 3, "seed2": 4}
    draws = (tf.raw_ops.RandomUniform, tf.raw_ops.RandomStandardNormal)
    return [draw(shape=shape, **seeds) for draw in draws]


def assert_close(ours, theirs):
    assert len(ours) == len(theirs)
    for x, y in zip(ours, theirs):
        np.testing.assert_allclose(x, y, rtol=1e-5, strict=True)


@pytest.mark.parametrize(
    "build", [running_sums, gradient_of_a_loop, growing_array, pushed_and_popped, seeded_draws]
)
def test_functions(tf, build):
    function = tf.function(lambda x: build(tf, x), autograph=False).get_concrete_function(ROWS)
    assert_close(run(load_runnable(function), [ROWS]).results, function(tf.constant(ROWS)))


def loop_with_gradients(tf, x):
    (y,) = running_sums(tf, x * x)
    return [y, *tf.gradients(y * y, x)]


def updated_variables(tf, x):
    results = []
    for use_resource in (False, True):
        v = tf.compat.v1.Variable(x, use_resource=use_resource)
        last = v.initializer
        for update in (
            lambda v: v.assign_sub(x * x),
            lambda v: tf.compat.v1.scatter_add(v, [2, 0, 2], x),
            lambda v: tf.compat.v1.scatter_update(v, [1], x[:1]),
        ):
            with tf.control_dependencies([last]):
                last = update(v)
        with tf.control_dependencies([last]):
            results.append(tf.gather(v if use_resource else last, [2, 1, 0]))
    return results


@pytest.mark.parametrize("build", [loop_with_gradients, growing_array, updated_variables])
def test_v1_graphs(tf, build, request):
    tf.compat.v1.disable_control_flow_v2()
    request.addfinalizer(tf.compat.v1.enable_control_flow_v2)
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        outputs = [y.name for y in build(tf, tf.compat.v1.placeholder(tf.float32, [3, 2], "x"))]
        theirs = session.run(outputs, {"x:0": ROWS})
    module = load_runnable(graph.as_graph_def(), ["x"], outputs)
    for schedule in (None, 0, 1):
        assert_close(run(module, [ROWS], schedule=schedule).results, theirs)
