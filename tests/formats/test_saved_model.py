"""An optimized SavedModel loads, serves, trains and saves again as the original does."""

import pytest

import saturate
from saturate.formats import load, load_runnable
from saturate.interpreter import run
from saturate.ir.entry import input_names, output_names
from tests.corpus import SHARED, needs_corpus
from tests.formats import models
from tests.formats.sessions import assert_same, called, served, tf, v1, v1_graph


@pytest.fixture
def optimized(command, tmp_path):
    def optimized(folder, *flags):
        result = command("opt", folder, "-o", tmp_path / "optimisé", *flags)
        assert result.exit_code == 0, result.stderr
        return tmp_path / "optimisé"

    return optimized


@pytest.fixture(scope="module")
def trainable(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "mon modèle"
    models.trains_itself(folder)
    return folder


def meta_graphs(folder):
    from tensorflow.python.saved_model.loader_impl import parse_saved_model

    return parse_saved_model(str(folder)).meta_graphs


def ops_in(folder):
    graph_def = meta_graphs(folder)[0].graph_def
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    return [node.op for body in bodies for node in body]


@models.in_v1_session
def variables_of(opened):
    return opened.run(v1.global_variables())


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("make", models.TF2)
def test_a_model_of_tensorflow_2(make, optimized, tmp_path):
    use = make(tmp_path / "model")

    def behaviour(folder):
        model = tf.saved_model.load(str(folder))
        seen = [served(folder), called(model), use and use(model)]
        tf.saved_model.save(model, f"{folder} again", model.signatures)
        return seen, called(tf.saved_model.load(f"{folder} again"))

    result = optimized(tmp_path / "model")
    assert ops_in(result).count("Transpose") < ops_in(tmp_path / "model").count("Transpose")
    assert_same(behaviour(result), behaviour(tmp_path / "model"))


@pytest.mark.parametrize("make", models.TF1)
def test_a_model_of_tensorflow_1(make, optimized, tmp_path):
    use = make(tmp_path / "model")

    def behaviour(folder):
        return served(folder), use(folder) if use else called(tf.saved_model.load(str(folder)))

    result = optimized(tmp_path / "model")
    assert ops_in(result).count("Transpose") < ops_in(tmp_path / "model").count("Transpose")
    assert_same(behaviour(result), behaviour(tmp_path / "model"))


@needs_corpus
@pytest.mark.parametrize(
    "path", sorted(SHARED.glob("graphdefs/*/saved_model.pb")), ids=lambda path: path.parent.name
)
def test_the_models_of_tensorflows_own_tests(path, optimized):
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.append(3)
    given = {"tf_example:0": [example.SerializeToString()]}
    given |= {f"{name}:0": 1 for name in "abcd"}  # one model merges these, and any may win
    result = optimized(path.parent)
    assert_same(served(result, given), served(path.parent, given))
    assert_same(variables_of(result), variables_of(path.parent))


def test_only_the_graph_changes(trainable, optimized):
    before = files_in(trainable)
    after = files_in(result := optimized(trainable))
    assert files_in(trainable) == before
    assert after.keys() == before.keys()
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"saved_model.pb", "fingerprint.pb"}
    (old,), (new,) = meta_graphs(trainable), meta_graphs(result)
    for field in ("signature_def", "saver_def", "collection_def", "object_graph_def"):
        assert getattr(new, field) == getattr(old, field)


def test_a_model_runs_with_its_checkpoint_and_by_its_keys(trainable):
    module = load_runnable(trainable)
    train = module.functions["train"]
    assert (input_names(train), output_names(train)) == (["x"], ["change", "loss"])
    expected = tf.tanh(tf.matmul(models.X, models.WEIGHTS))
    assert_same(run(module, [models.X]).results[0], expected)


def test_an_optimized_model_is_compared_by_its_signatures_and_functions(trainable):
    verdict = saturate.optimize(trainable, check=True).verdict
    assert verdict.status == "equivalent"
    assert {"main", "train", "model.predict", "model.train"} <= set(verdict.functions)
    assert "merge_transposes" in verdict.rules


def test_for_a_compiler_the_variables_are_arguments(trainable):
    loaded = load(trainable, whole=False)
    assert input_names(loaded.module.functions["main"]) == ["x", "w"]
    assert not loaded.partial_runs


def test_for_a_compiler_there_is_no_initializer_and_a_written_variable_stays(tmp_path):
    with v1_graph():
        x = v1.placeholder(tf.float32, [])
        w, total = (v1.Variable(0.0, name=name, use_resource=False) for name in ("w", "total"))
        models.save_v1(
            tmp_path / "a", {"x": x}, {"y": v1.assign_add(total, x * w)}, total.initializer
        )
    functions = load(tmp_path / "a", whole=False).module.functions
    assert {name: input_names(op) for name, op in functions.items()} == {"main": ["x", "w"]}


def test_a_graph_alone_comes_with_a_note(trainable, command, tmp_path):
    assert "variables and assets" in command("convert", trainable, "-o", tmp_path / "a.pb").stderr
    verdict = saturate.equivalent(tmp_path / "a.pb", trainable)
    assert verdict.reason == "A holds no value for variable w; the rest is proved"


def test_set_takes_a_key_and_removes_it_from_the_signature(optimized, tmp_path):
    with v1_graph():
        x, flag = v1.placeholder(tf.float32, [2]), v1.placeholder(tf.bool, [])
        y = v1.cond(flag, lambda: x * v1.Variable(lambda: 2.0), lambda: x * 3)
        models.save_v1(tmp_path / "model", {"x": x, "training": flag}, {"y": y})
    result = optimized(tmp_path / "model", "--set", "training=false")
    assert list(meta_graphs(result)[0].signature_def["serving_default"].inputs) == ["x"]
    assert not {"Switch", "Merge"} & set(ops_in(result))
    assert_same(served(result), served(tmp_path / "model", {flag.name: False}))


def test_of_several_graphs_the_one_that_serves_is_optimized(optimized, tmp_path):
    builder = v1.saved_model.Builder(str(tmp_path / "model"))
    with v1_graph(), v1.Session() as opened:
        tf.exp(models.wasteful(v1.placeholder(tf.float32, [2, 2])))
        builder.add_meta_graph_and_variables(opened, ["train"])
        builder.add_meta_graph(["serve", "gpu"])
    builder.save(as_text=True)
    old, new = meta_graphs(tmp_path / "model"), meta_graphs(optimized(tmp_path / "model"))
    assert new[0] == old[0]
    assert [node.op for node in new[1].graph_def.node] == ["Placeholder", "Exp"]


def test_a_function_becomes_a_model_that_serves(command, tmp_path):
    program = """
    func.func @main(%b: tensor<?xf32>, %a: tensor<?xf32>) -> tensor<?xf32>
        attributes {tf.entry_function = {inputs = "b,a", outputs = "gap"}} {
      %gap = "tf.Sub"(%b, %a) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      return %gap : tensor<?xf32>
    }"""
    assert command("convert", "-", "-o", f"{tmp_path}/model/", input=program).exit_code == 0
    answers = called(tf.saved_model.load(str(tmp_path / "model")), {"a": [1.0], "b": [5.0]})
    assert answers["serving_default"][0]["gap"] == 4
    assert saturate.equivalent(tmp_path / "model", program)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\x08\x01", "has no graphs"), (b"\x12\x7f\x01", "is not a SavedModel, or is cut short")],
)
def test_a_broken_model(command, tmp_path, content, message):
    (tmp_path / "saved_model.pb").write_bytes(content)
    result = command("convert", tmp_path)
    assert result.exit_code == 2
    assert message in result.stderr


def test_running_needs_the_checkpoint(trainable, command, tmp_path):
    (tmp_path / "saved_model.pb").write_bytes((trainable / "saved_model.pb").read_bytes())
    assert "cannot restore its variables" in command("run", tmp_path).stderr


def test_a_model_is_not_written_into_itself(trainable, command):
    for target in (trainable, trainable / "assets" / "copy", trainable.parent):
        assert "would change the input" in command("convert", trainable, "-o", target).stderr
