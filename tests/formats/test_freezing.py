"""`--freeze`, `--shape` and `--assume no_failures`."""

import numpy as np
import pytest

import saturate
from tests.formats.models import save_v1
from tests.formats.sessions import tf, v1, v1_graph

SavedModel = pytest.importorskip("tensorflow.core.protobuf.saved_model_pb2").SavedModel
nodes_in = pytest.importorskip("saturate.formats.protobuf.topology").nodes_in

ROWS = tf.TensorSpec([None, 2], name="x")
X = np.float32([[1, 2], [3, -4]])


def ops_in(folder):
    graph = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    return [node.op for node in nodes_in(graph.library, graph.node)]


def served(folder, key="serving_default", **inputs):
    model = tf.saved_model.load(str(folder))
    return lambda: {k: y.numpy().tolist() for k, y in model.signatures[key](**inputs).items()}


class Model(tf.Module):
    def __init__(self):
        self.kernel, self.scale = tf.Variable([[1.0, 2.0], [3.0, 4.0]]), tf.Variable([2.0, 3.0])
        self.calls = tf.Variable(5)

    @tf.function(input_signature=[ROWS])
    def __call__(self, x):
        tf.debugging.assert_less(tf.reduce_max(x), 100.0)
        return {"y": tf.reshape(x @ self.kernel * self.scale, [tf.shape(x)[0], 2, 1])}

    @tf.function(input_signature=[ROWS])
    def counting(self, x):
        return {**self(x), "calls": self.calls.assign_add(1)}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    model, folder = Model(), tmp_path_factory.mktemp("plain")
    tf.saved_model.save(
        model, str(folder), {"serving_default": model.__call__, "b": model.__call__}
    )
    return folder


def test_weights_fold_in_a_function_that_two_signatures_share(plain, tmp_path, command):
    out = tmp_path / "frozen é"
    done = command("opt", plain, "-o", out, "--freeze", "--assume", "fast_math", "--check")
    assert (
        "check: equivalent" in done.stderr and "none of the model's Python objects" in done.stderr
    )
    assert not {"VarHandleOp", "ReadVariableOp", "Mul"} & {*ops_in(out)}
    assert ops_in(out).count("MatMul") == 1
    assert not list((out / "variables").iterdir())
    assert set(tf.saved_model.load(str(out)).signatures) == {"serving_default", "b"}
    assert served(out, "b", x=X)() == served(plain, x=X)()
    assert saturate.equivalent(plain, out, assume=["fast_math"])


def test_a_variable_that_a_signature_writes_stays(tmp_path):
    model = Model()
    tf.saved_model.save(model, str(tmp_path / "a"), {"serving_default": model.counting})
    result = saturate.optimize(tmp_path / "a", output=tmp_path / "b", freeze=True, check=True)
    assert result.verdict.status != "different"
    assert ops_in(tmp_path / "b").count("VarHandleOp") == 1
    run = served(tmp_path / "b", x=X)
    assert [run()["calls"], run()["calls"]] == [6, 7]
    assert run()["y"] == served(tmp_path / "a", x=X)()["y"]


def test_tables_and_assets_stay(tmp_path):
    (words := tmp_path / "words.txt").write_text("up\ndown\n")
    model = tf.Module()
    reader = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
    model.ids, model.rows = tf.lookup.StaticHashTable(reader, 0), tf.Variable([10.0, 20.0])
    model.counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)
    model.counts.insert("down", 0.5)
    look_up = tf.function(
        lambda x: {"y": tf.gather(model.rows, model.ids.lookup(x)) + model.counts.lookup(x)},
        input_signature=[tf.TensorSpec([None], tf.string, "x")],
    )
    tf.saved_model.save(model, str(tmp_path / "a"), look_up)
    saturate.optimize(tmp_path / "a", output=tmp_path / "b", freeze=True)
    words.unlink()
    assert served(tmp_path / "b", x=tf.constant(["up", "down"]))() == {"y": [10, 20.5]}
    assert "ResourceGather" not in ops_in(tmp_path / "b")
    with v1.Session(graph=tf.Graph()) as session:
        ends = v1.saved_model.load(session, ["serve"], str(tmp_path / "b")).signature_def[
            "serving_default"
        ]
        assert session.run(ends.outputs["y"].name, {ends.inputs["x"].name: ["down"]}) == [20.5]


@pytest.mark.parametrize("is_resource", [False, True])
def test_a_write_in_a_killed_branch_is_none(tmp_path, is_resource):
    with v1_graph():
        x, training = v1.placeholder(tf.float32, [None, 2]), v1.placeholder(tf.bool, [])
        mean = v1.Variable([1.0, 2.0], use_resource=is_resource)
        y = tf.cond(training, lambda: x - v1.assign_add(mean, x[0]), lambda: x - mean)
        save_v1(tmp_path / "a", {"x": x, "training": training}, {"y": y})
    saturate.optimize(
        tmp_path / "a", output=tmp_path / "b", freeze=True, fixed={"training": "false"}
    )
    assert not {"VarHandleOp", "VariableV2", "Switch"} & {*ops_in(tmp_path / "b")}
    assert served(tmp_path / "b", x=X)() == {"y": [[0, 0], [2, -6]]}


@pytest.mark.parametrize("freeze", [False, True])
def test_a_shape_reaches_the_signatures_and_their_functions(plain, tmp_path, freeze):
    how = {"shape": {"x": "2x2"}, "freeze": freeze, "assume": ["no_failures"], "check": True}
    assert saturate.optimize(plain, output=tmp_path / "b", **how).verdict.status != "different"
    assert not {"Shape", "Assert", "If"} & {*ops_in(tmp_path / "b")}
    for signature in tf.saved_model.load(str(tmp_path / "b")).signatures.values():
        assert signature.structured_input_signature[1]["x"].shape == [2, 2]
        assert signature.structured_outputs["y"].shape == [2, 2, 1]
    assert served(tmp_path / "b", x=X)() == served(plain, x=X)()


def test_all_three_let_a_model_reach_stablehlo(plain):
    how = {"freeze": True, "shape": {"x": (1, 2)}, "target": "stablehlo"}
    with pytest.raises(saturate.SaturateError, match=r"tf\.Assert"):
        saturate.optimize(plain, **how)
    module = saturate.optimize(plain, assume=["no_failures"], **how).module
    assert [str(x.type) for x in module.functions["main"].body.args] == ["tensor<1x2xf32>"]


def test_a_concrete_function():
    model = Model()
    function = model.counting.get_concrete_function()
    new = saturate.optimize(function, freeze=True, shape={"x": [2, None]}).model
    expected = model(X)["y"].numpy().tolist()
    model.kernel.assign(tf.zeros([2, 2]))
    assert new(tf.constant(X))["y"].numpy().tolist() == expected
    assert model.calls.numpy() == 6
    assert new.structured_input_signature[0][0].shape == [2, 2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--shape", "x=1x3"], "cannot have the shape 1x3"),
        (["--shape", "x=axb"], "must be like 1x224x224x3"),
        (["--shape", "z=1x2"], "has no input z"),
    ],
)
def test_a_bad_shape(plain, command, flags, message):
    done = command("opt", plain, *flags)
    assert done.exit_code == 2 and message in done.stderr


@pytest.mark.parametrize("shape", [[2, 3], "x=2x3", {0: (2, 3)}, {"x": tf.TensorShape(None)}])
def test_a_bad_shape_in_python(plain, shape):
    with pytest.raises(saturate.SaturateError, match="must be like"):
        saturate.load(plain, shape=shape)


def test_a_shape_passes_over_an_unrelated_input_of_its_name(tmp_path):
    negate = tf.function(lambda x: {"y": -x})
    specs = {"a": ROWS, "b": tf.TensorSpec([5], name="x")}
    signatures = {key: negate.get_concrete_function(spec) for key, spec in specs.items()}
    tf.saved_model.save(tf.Module(), str(tmp_path / "a"), signatures)
    saturate.optimize(tmp_path / "a", output=tmp_path / "b", shape={"x": "2x2"})
    assert served(tmp_path / "b", "b", x=tf.ones(5))() == {"y": [-1] * 5}


def test_variables_in_branches_and_loops(tmp_path):
    model = Model()

    def dense(x):
        return tf.nn.bias_add(x @ model.kernel, model.scale)

    branching = tf.function(lambda x: {"y": tf.cond(x[0, 0] > 0, lambda: dense(x), lambda: x)})
    tf.saved_model.save(model, str(tmp_path / "a"), branching.get_concrete_function(ROWS))
    saturate.optimize(tmp_path / "a", output=tmp_path / "b", freeze=True)
    assert tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "b")).convert()
    mapping = tf.function(lambda x: tf.map_fn(lambda row: row * model.scale, x))
    new = saturate.optimize(mapping.get_concrete_function(ROWS), freeze=True, shape={"x": "2x2"})
    assert new.model(tf.constant(X)).numpy().tolist() == [[2, 6], [6, -12]]


def test_a_graph_has_no_values_to_freeze():
    with v1_graph() as graph:
        tf.identity(v1.Variable(1.0) * v1.placeholder(tf.float32, []), "y")
    with pytest.raises(saturate.SaturateError, match="holds no values for its variables"):
        saturate.optimize(graph.as_graph_def(), outputs=["y"], freeze=True)


def test_a_plan_takes_them(plain, tmp_path, command):
    grid = 'freeze = [false, true]\nshape = ["x=1x2"]\nassume = ["no_failures"]'
    (tmp_path / "plan.toml").write_text(f'programs = ["{plain}"]\n[grid]\n{grid}')
    assert command("sweep", tmp_path / "plan.toml", "-o", tmp_path / "out").exit_code == 0
    texts = [path.read_text() for path in (tmp_path / "out" / "outputs").iterdir()]
    assert sorted("VarHandleOp" in text for text in texts) == [False, True]
    assert all("tensor<1x2xf32>" in text and "tf.Assert" not in text for text in texts)
