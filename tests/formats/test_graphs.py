"""Optimized GraphDefs do in a TensorFlow session what the originals do."""

import json

import numpy as np
import pytest
from hypothesis import given, settings

import saturate
from saturate.formats import load_runnable
from saturate.interpreter import run
from saturate.ir.reader import parse_module
from tests.corpus import SHARED, corpus, needs_corpus
from tests.formats.models import WEIGHTS, X, wasteful
from tests.formats.sessions import assert_same, build, sample, session, text_format, tf, v1
from tests.generators import executor_graphs, inputs_for
from tests.oracle import difference_from, run_in_tensorflow


def optimized(graph_def, **options):
    return saturate.optimize(graph_def, **options).model


def ops_by_name(graph_def):
    return {node.name: node.op for node in graph_def.node}


@pytest.fixture
def optimized_file(command, tmp_path):
    def optimized_file(path):
        result = command("opt", path, "-o", tmp_path / "out.pb")
        assert result.exit_code == 0, result.stderr
        return v1.GraphDef.FromString((tmp_path / "out.pb").read_bytes())

    return optimized_file


def test_inputs_and_outputs_keep_their_names():
    def make():
        x = v1.placeholder(tf.float32, [None, 3], "x")
        tf.identity(wasteful(x), "same")
        tf.exp(wasteful(x), "twin")
        tf.exp(x, "other_twin")
        tf.add(1, 2, "three")
        tf.unstack(wasteful(x), axis=1, name="columns")

    graph_def = build(make)
    result = optimized(graph_def)
    fetches = ["same:0", "twin:0", "other_twin:0", "three:0", "columns:0", "columns:2"]
    assert not {"Neg", "Transpose", "Add", "AddV2"} & set(ops_by_name(result).values())
    assert_same(*(session(each).run(fetches, {"x:0": X}) for each in (result, graph_def)))


def test_a_fetch_needs_only_the_feeds_that_it_needed():
    def make():
        for name in "ab":
            tf.exp(wasteful(v1.placeholder(tf.float32, [1, 1], name)), f"from_{name}")

    assert session(optimized(build(make))).run("from_b:0", {"b:0": [[0]]}) == 1


def test_a_fetch_runs_only_the_effects_that_it_ran():
    def make():
        count = v1.Variable(0, name="count", use_resource=True)
        with tf.control_dependencies([count.assign_add(1, read_value=False)]):
            tf.no_op("step")
        tf.multiply(count.read_value(), 1, "seen")

    opened = session(optimized(build(make)))
    opened.run("count/Assign")
    assert [opened.run(name) for name in ("seen:0", "step", "step", "seen:0")][::3] == [0, 2]


def test_a_default_can_still_be_overridden():
    def make():
        tf.add(v1.placeholder_with_default(2, [], "n"), 1, "y")

    opened = session(optimized(build(make)))
    assert (opened.run("y:0"), opened.run("y:0", {"n:0": 5})) == (3, 6)


def test_devices_and_colocation_are_kept():
    def make():
        x = v1.placeholder(tf.float32, [2, 3], "x")
        with tf.device("/device:CPU:1"):
            leader = tf.exp(wasteful(x), "leader")
        gone = tf.identity(x, "gone")
        with v1.colocate_with(leader):
            follower = tf.sin(gone, "follower")
        with v1.colocate_with(gone):
            tf.add(tf.cos(follower, "first"), tf.tan(leader, "second"), "y")

    graph_def = build(make)
    result = optimized(graph_def)
    nodes = {node.name: node for node in result.node}
    assert nodes["leader"].device == "/device:CPU:1"
    assert nodes["follower"].attr["_class"].list.s == [b"loc:@leader"]
    assert nodes["first"].attr["_class"] == nodes["second"].attr["_class"]
    assert_same(*(session(each).run("y:0", {"x:0": X}) for each in (result, graph_def)))


@pytest.mark.parametrize("outputs", [(), ("y",)])
@pytest.mark.parametrize("declare", [v1.placeholder, v1.placeholder_with_default])
def test_fixing_is_training_removes_the_conds(declare, outputs):
    def make():
        x = v1.placeholder(tf.float32, [None, 3], "x")
        training = declare(tf.bool if declare is v1.placeholder else True, [], "is_training")
        for _ in range(2):
            mean = v1.cond(training, lambda x=x: tf.reduce_mean(x, 0), lambda: tf.constant(X[0]))
            x = (x - mean) @ WEIGHTS
            x = v1.cond(training, lambda x=x: tf.nn.dropout(x, 0.5), lambda x=x: tf.identity(x))
        tf.identity(x, "y")

    graph_def = build(make)
    result = optimized(graph_def, outputs=outputs, fixed={"is_training": "false"})
    assert not {"Switch", "Merge", "RandomUniform", "Mean"} & set(ops_by_name(result).values())
    expected = session(graph_def).run("y:0", {"x:0": X, "is_training:0": False})
    assert_same(session(result).run("y:0", {"x:0": X}), expected)


@settings(max_examples=15)
@given(executor_graphs())
def test_generated_graphs(text):
    module, cases = parse_module(text), [inputs_for(seed) for seed in range(2)]
    outcomes = run_in_tensorflow(saturate.optimize(module).module, cases)
    for inputs, expected, actual in zip(cases, run_in_tensorflow(module, cases), outcomes):
        assert difference_from(expected, actual, module, inputs) is None


@pytest.mark.parametrize("path", corpus("control-flow/*.mlir", slice(1, None, 3)))
def test_conds_and_loops(path, optimized_file):
    expected = json.loads(path.with_name("expected.json").read_text())
    with session(optimized_file(path)) as opened:
        feeds = (dict(zip(["x:0", "y:0", "p:0", "q:0"], case)) for case in expected["inputs"])
        results = [opened.run(["value:0", "state:0"], each) for each in feeds]
    assert np.array(results).tolist() == expected["cases"][path.name]["results"]


@needs_corpus
def test_an_lstm_layer(optimized_file):
    path = SHARED / "graphdefs" / "lstm_layer_inference.pbtxt"
    original = text_format.Parse(path.read_text(), v1.GraphDef())
    variables = [node.name for node in original.node if node.op == "Variable"]

    def outputs(graph_def):
        with session(graph_def) as opened, opened.graph.as_default():
            opened.run([f"{name}/Assign" for name in variables])
            for name in variables:
                variable = opened.graph.get_tensor_by_name(f"{name}:0")
                value = v1.placeholder(tf.float32)
                contents = sample(tf.float32, variable.shape) / 50
                opened.run(v1.assign(variable, value).op, {value: contents})
            return opened.run([f"lstm_{step}/out:0" for step in range(5)])

    assert_same(outputs(optimized_file(path)), outputs(original))


@pytest.mark.parametrize("path", corpus("graphdefs/*_train.pb"))
def test_training_graphs_import(path, optimized_file):
    original, result = v1.GraphDef.FromString(path.read_bytes()), optimized_file(path)
    assert len(result.node) < len(original.node)
    assert len(session(result).graph.get_operations()) == len(result.node)


def test_a_v1_variable_is_given_by_its_nodes_name():
    graph_def = build(lambda: tf.negative(v1.Variable(0, name="w", use_resource=False), "y"))
    assert run(load_runnable(graph_def, outputs=["y"]), variables={"w": 3}).results == (-3,)
