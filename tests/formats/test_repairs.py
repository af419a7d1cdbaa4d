"""Graphs that TensorFlow refuses, or that cannot be served as they are."""

import numpy as np
import pytest

import saturate
from tests.formats.sessions import tf, v1, v1_graph

nodes_in = pytest.importorskip("saturate.formats.protobuf.topology").nodes_in


def run(graph_def, feeds, fetch="y:0"):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(fetch, feeds).tolist()


def ops(graph_def):
    return sorted(n.op for n in graph_def.node if n.op not in ("Const", "Placeholder", "Identity"))


@pytest.fixture
def badly_frozen():
    with v1_graph() as graph, v1.Session() as session:
        x, training = v1.placeholder(tf.float32, [2], "x"), v1.placeholder(tf.bool, [], "training")
        mean = v1.Variable([1.0, 2.0], use_resource=False)
        tf.identity(tf.cond(training, lambda: x - v1.assign_sub(mean, x), lambda: x - mean), "y")
        session.run(mean.initializer)
        return v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["y"])


@pytest.mark.parametrize("op", ["AssignSub", "OnlyInTraining"])
def test_a_killed_branch_need_not_be_valid(badly_frozen, op):
    next(node for node in badly_frozen.node if node.op == "AssignSub").op = op
    result = saturate.optimize(badly_frozen, fixed={"training": "false"}, check=True)
    assert (run(result.model, {"x:0": [5, 5]}), ops(result.model)) == ([4, 3], ["Sub"])
    with pytest.raises(saturate.SaturateError):
        saturate.optimize(badly_frozen, fixed={"training": "true"})


def killed(predicate, x):
    return tf.cond(predicate, lambda: tf.math.cosh(x), lambda: x + 1)


def repaired(build, is_v2=False, **how):
    with v1_graph() as graph:
        if is_v2:
            v1.enable_control_flow_v2()
        tf.identity(
            build(v1.placeholder(tf.bool, [], "t"), v1.placeholder(tf.float32, [], "x")), "y"
        )
    graph_def = graph.as_graph_def()
    for node in nodes_in(graph_def.library, graph_def.node):
        node.op = node.op.replace("Cosh", "OnlyInTraining")
    return saturate.optimize(graph_def, fixed={"t": "false"}, outputs=["y"], **how).model


@pytest.mark.parametrize("is_v2", [False, True])
@pytest.mark.parametrize(
    "build",
    [
        lambda t, x: killed(t & (x > 0), x),
        lambda t, x: tf.cond(x > 0, lambda: killed(t, x), lambda: x),
        lambda t, x: tf.while_loop(lambda h: h < 2, lambda h: (killed(t, h),), (x,))[0],
    ],
)
def test_wherever_the_killed_branch_is(build, is_v2):
    assert run(repaired(build, is_v2), {"x:0": 1}) in (2, [2])


def test_a_constant_that_is_fed_kills_nothing():
    def build(t, x):
        return killed(t, x) + tf.cond(tf.identity(True, "u"), lambda: x * 10, lambda: x * 100)

    assert run(repaired(build, inputs=["x", "u"]), {"x:0": 1, "u:0": False}) == 102


@pytest.fixture
def reading():
    with v1_graph() as graph:
        data = v1.data.Dataset.from_tensors((np.float32([1, 2]), np.float32([3, 4])))
        tf.multiply(*v1.data.make_one_shot_iterator(data).get_next("next"), "y")
    return graph.as_graph_def()


def test_any_output_can_be_an_input(reading):
    result = saturate.optimize(reading, inputs=["next:0", "next:1"], outputs=["y"], check=True)
    assert result.verdict and result.placeholders == {"next:1": "next_1"}
    assert run(result.model, {"next:0": [2, 2], "next_1:0": [5, 6]}) == [10, 12]
    assert ops(result.model) == ["Mul"]
    assert saturate.equivalent(reading, result.model, inputs=["next:0", "next:1"], outputs=["y"])


def test_the_node_may_stay_for_its_other_outputs(reading, tmp_path, command):
    (tmp_path / "a.pb").write_bytes(reading.SerializeToString())
    done = command(
        "opt", tmp_path / "a.pb", "-o", tmp_path / "b.pb", "--inputs=next", "--outputs=y"
    )
    assert "the input next is now the placeholder next_0" in done.stderr
    new = v1.GraphDef.FromString((tmp_path / "b.pb").read_bytes())
    assert run(new, {"next_0:0": [2, 2]}) == [6, 8]
