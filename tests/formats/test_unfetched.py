"""An op that a session does not run cannot fail, and so says nothing about its operands."""

import numpy as np
import pytest

import saturate
from tests.formats.sessions import assert_same, build, session, tf, v1


def known_late(sizes):
    return v1.placeholder(tf.int32, [2]) * 0 + sizes


DEMANDING = {
    "stack": lambda x: tf.stack([x, tf.ones([2, 3])])[0],
    "unstack": lambda x: tf.unstack(tf.stack([x, tf.ones([2, 3])]))[0],
    "reshape": lambda x: tf.reshape(tf.reshape(x, [3, 2]), [-1]),
    "add_n": lambda x: tf.add_n([x, tf.zeros([2, 3]), x]),
    "concat": lambda x: tf.concat([x, tf.zeros([2, 0])], 1),
    "late stack": lambda x: tf.stack([x, tf.ones(known_late([2, 3]))])[0],
    "late reshape": lambda x: tf.reshape(tf.reshape(x, known_late([3, 2])), [-1]),
    "select": lambda x: tf.raw_ops.Select(condition=True, x=x, y=tf.ones([2, 3])),
}


@pytest.mark.parametrize("name", DEMANDING)
def test_another_output_still_takes_any_size(name, tmp_path):
    def make():
        x = tf.sin(v1.placeholder(tf.float32, [None, 3], "x"))
        tf.identity(DEMANDING[name](x), "narrow")
        tf.concat([tf.shape(each) for each in (x, tf.cos(tf.reshape(x, [-1])), x + x)], 0, "wide")

    original, path = build(make), tmp_path / "out.pb"
    saturate.optimize(original, output=path, outputs=["narrow", "wide"], assume=["fast_math"])
    with session(v1.GraphDef.FromString(path.read_bytes())) as opened:
        assert_same(opened.run("wide:0", {"x:0": np.ones((5, 3))}), np.int32([5, 3, 15, 5, 3]))


DETOURS = {
    "reshape": (lambda x, z: tf.reshape(x, [-1, 4]), lambda t: tf.reshape(t, [-1])),
    "stack": (lambda x, z: tf.stack([x, z]), lambda t: tf.shape(t)[1]),
    "concat": (lambda x, z: tf.concat([x, z], 1), lambda t: t[:, :2]),
}


@pytest.mark.parametrize("name", DETOURS)
def test_an_output_is_not_computed_by_way_of_another(name, tmp_path):
    first, second = DETOURS[name]
    direct = (lambda x: tf.shape(x)[0]) if name == "stack" else second

    def make():
        x, z = (v1.placeholder(tf.float32, [None, 3], each) for each in "xz")
        tf.square(second(tf.identity(first(x, z), "y0")), "y1")
        tf.negative(direct(x), "y2")

    original, path = build(make), tmp_path / "out.pb"
    saturate.optimize(original, output=path, outputs=["y0", "y1", "y2"])
    answers = []
    for graph_def in (v1.GraphDef.FromString(path.read_bytes()), original):
        with session(graph_def) as opened:
            answers.append(opened.run("y2:0", {"x:0": np.ones((5, 3))}))
    assert_same(*answers)


STRICT_AND_LENIENT = {
    "add_n": (lambda x, z: tf.add_n([x, z]), tf.add),
    "squeeze": (lambda x, z: tf.squeeze(x, [0]), lambda x, z: tf.reshape(x, [-1, 3])),
    "product": (
        lambda x, z: tf.raw_ops.BatchMatMul(x=x, y=z, adj_y=True),
        lambda x, z: tf.matmul(x, z, adjoint_b=True),
    ),
}


@pytest.mark.parametrize("name", STRICT_AND_LENIENT)
def test_an_output_does_not_get_the_stricter_op_of_another(name, tmp_path):
    def make():
        x, z = (v1.placeholder(tf.float32, [None, None, 3], each) for each in "xz")
        for index, op in enumerate(STRICT_AND_LENIENT[name]):
            (tf.sin, tf.cos)[index](op(x, z), f"y{index}")

    original, path = build(make), tmp_path / "out.pb"
    saturate.optimize(original, output=path, outputs=["y0", "y1"])
    answers = []
    for graph_def in (v1.GraphDef.FromString(path.read_bytes()), original):
        with session(graph_def) as opened:
            feeds = {"x:0": np.ones((2, 2, 3)), "z:0": np.ones((1, 2, 3))}
            known = {node.name for node in graph_def.node}
            answers.append(opened.run("y1:0", {k: v for k, v in feeds.items() if k[0] in known}))
    assert_same(*answers)
