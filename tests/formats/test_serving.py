"""A SavedModel is its frozen graph, and that is what Grappler makes of it."""

import re

import numpy as np
import pytest

import saturate
from tests.corpus import ROOT
from tests.formats.models import save_v1
from tests.formats.sessions import build, tf, v1, v1_graph

exports = pytest.importorskip("tests.exports")

MODELS = {
    "convolutional": exports.convnet,
    "attention": lambda: exports.text_encoder(1, 8, causal=True),
    "recurrent": lambda: exports.lstm(width=4),
}


def assert_verdict(a, b, status, words="", **how):
    verdict = saturate.equivalent(a, b, **how)
    assert verdict.status == status, str(verdict)
    assert words in str(verdict)
    return verdict


@pytest.mark.parametrize("name", MODELS)
def test_each_step_of_an_export_is_proved(name, tmp_path):
    exports.save(exports.trained(MODELS[name]), tmp_path)
    frozen = exports.freeze(tmp_path)
    assert assert_verdict(tmp_path, frozen, "equivalent", "serving_default").assumptions == ()
    assert_verdict(frozen, tmp_path, "equivalent")
    for remaps in (False, True):
        assert_verdict(frozen, exports.grappler(frozen, remaps), "equivalent", assume=["fast_math"])


def test_a_model_built_twice_and_with_another_weight(tmp_path):
    models = [exports.trained(exports.convnet) for _ in range(3)]
    kernel = models[2].layers[4].kernel
    kernel.assign(kernel * np.float32([[[[1.01], [1], [1], [1]]]]))
    for number, model in enumerate(models):
        exports.save(model, tmp_path / str(number))
    assert_verdict(tmp_path / "0", tmp_path / "1", "equivalent")
    found = assert_verdict(tmp_path / "0", tmp_path / "2", "different")
    assert found.weight.startswith(f"{models[0].layers[4].kernel.path} in A, {kernel.path} in B")


def test_the_example_of_the_how_to():
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/exports.md").read_text("utf-8"), re.S
    )
    exec(example, names := {})
    assert names["verdict"].by_algebra


def module(folder, function, **variables):
    model = tf.Module()
    for name, value in variables.items():
        setattr(model, name, tf.Variable(value, name=name))
    specs = [tf.TensorSpec([], name="p"), tf.TensorSpec([], name="q")]
    serve = tf.function(lambda p, q: function(model, p, q), specs, autograph=False)
    tf.saved_model.save(model, str(folder), serve)
    return folder


def test_variables_go_by_what_they_hold(tmp_path):
    a = module(tmp_path / "a", lambda m, p, q: p * m.scale + q, scale=2.0, unused=1.0)
    b = module(tmp_path / "b", lambda m, p, q: p * (m.u + m.w) + q, u=1.5, w=0.5)
    assert_verdict(a, b, "equivalent", "the values that variables hold now")


def test_a_variable_that_is_written_is_no_constant(tmp_path):
    def counting(m, p, q):
        before = m.count.read_value()
        tf.function(lambda: m.count.assign_add(1.0))()
        return before + p + q

    a = module(tmp_path / "a", counting, count=2.0)
    assert not saturate.equivalent(
        a, module(tmp_path / "b", lambda m, p, q: 2.0 + p + q), time_limit=2
    )


def test_ref_variables_are_frozen_too(tmp_path):
    with v1_graph(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None], "x")
        y = tf.add(x * v1.Variable(3.0, use_resource=False), 1.0, "y")
        save_v1(tmp_path / "model", {"features": x}, {"scores": y})
        session.run(v1.global_variables_initializer())
        frozen = v1.graph_util.convert_variables_to_constants(
            session, x.graph.as_graph_def(), ["y"]
        )
    assert_verdict(tmp_path / "model", frozen, "equivalent", "features as x, scores as y")


def test_a_choice_of_pairing_is_asked_for(tmp_path, command):
    a = module(tmp_path / "a", lambda m, p, q: {"gap": p - q, "sum": p + q, "less": p < q})
    frozen = exports.freeze(a)
    (b := tmp_path / "b.pb").write_bytes(frozen.SerializeToString())
    asked = "gap, sum in A, and Identity, Identity_2 in B; say which is which, as in --pair gap="
    assert_verdict(a, b, "unknown", asked)
    assert_verdict(a, b, "equivalent", "sum as Identity_2", pair={"gap": "Identity:0"})
    assert_verdict(b, a, "equivalent", pair={"Identity": "gap"})
    assert command("equiv", a, b, "--pair", "gap=Identity_2").exit_code == 1
    assert "has no input or output nope" in command("equiv", a, b, "--pair", "gap=nope").stderr


def test_graphs_with_other_names_are_paired_when_told():
    def graph(x, y):
        return build(lambda: tf.negative(v1.placeholder(tf.float32, [], x), y))

    a, b = graph("x", "y"), graph("input", "output")
    assert_verdict(a, b, "different", "pass --pair x=NAME")
    assert_verdict(a, b, "equivalent", "x as input", pair={"x": "input", "y": "output"})


def test_one_signature_is_compared_with_a_graph(tmp_path):
    spec = tf.TensorSpec([], name="x")
    f, g = (tf.function(op).get_concrete_function(spec) for op in (tf.negative, tf.square))
    tf.saved_model.save(tf.Module(), str(tmp_path), {"minus": f, "square": g})
    graph = g.graph.as_graph_def()
    assert_verdict(tmp_path, graph, "equivalent", "the signature square", function="square")
    assert_verdict(tmp_path, graph, "different", function="minus")
    with pytest.raises(saturate.SaturateError, match="choose one of minus, square"):
        saturate.equivalent(tmp_path, graph)
