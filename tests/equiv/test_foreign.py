"""Ops that only TensorFlow has kernels for stop neither a run nor a search."""

import shlex

import numpy as np
import pytest

import saturate
from saturate import tensorflow_process
from saturate.formats import load_runnable
from saturate.interpreter import CannotRun, run
from tests.formats.sessions import build, tf, v1

WORDS, ROWS = tf.TensorSpec([None], tf.string, "x"), tf.TensorSpec([None, 4], name="x")


def table(model, keys, folder):
    values = tf.range(len(keys), dtype=tf.int64)
    model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), -1)
    return model.table.lookup


def vocabulary(model, keys, folder):
    (words := folder / "words.txt").write_text("\n".join(keys))
    reader = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
    model.table = tf.lookup.StaticVocabularyTable(reader, 3)
    return model.table.lookup


def saved_table(model, keys, folder):
    model.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
    model.table.insert(keys, tf.range(len(keys)))
    return model.table.lookup


def adam(model, rate, folder):
    model.state = [tf.Variable([1.0, 2.0, 3.0, 4.0]) for _ in "vmw"]

    def step(x):
        var, m, v = (each.handle for each in model.state)
        numbers = {"beta1_power": 0.9, "beta2_power": 0.99, "beta1": 0.9, "beta2": 0.99}
        tf.raw_ops.ResourceApplyAdam(
            var=var, m=m, v=v, lr=rate, epsilon=1e-7, grad=tf.reduce_sum(x, 0), **numbers
        )
        return model.state[0].read_value()

    return step


def plain(function):
    return lambda model, parameter, folder: lambda x: function(x, parameter)


def suppressed(x, threshold):
    boxes = tf.concat([x, x * 1.1, x * 1.5], 0)
    return tf.image.non_max_suppression(boxes, -tf.reduce_sum(boxes**2, 1), 9, threshold)


def row_sums(x, shift):
    rows = tf.RaggedTensor.from_row_lengths(tf.reshape(x, [-1]), [1, tf.size(x) - 1])
    return tf.map_fn(lambda row: row + shift, rows).to_tensor()


MODELS = {
    "table": (table, WORDS, ["up", "down"], ["down", "up"]),
    "vocabulary": (vocabulary, WORDS, ["up", "down"], ["down", "up"]),
    "saved_table": (saved_table, WORDS, ["up", "down"], ["down", "up"]),
    "strings": (
        plain(lambda x, n: tf.strings.to_hash_bucket_fast(tf.strings.split(x), n).to_tensor()),
        WORDS,
        10,
        11,
    ),
    "ragged": (plain(row_sums), ROWS, 1.0, 2.0),
    "optimizer": (adam, ROWS, 0.1, 0.2),
    "fft": (plain(lambda x, n: tf.abs(tf.exp(tf.signal.rfft(x, [n])))[:, :3]), ROWS, 4, 8),
    "suppression": (plain(suppressed), ROWS, 0.01, 0.99),
    "scattered_list": (
        plain(lambda x, at: tf.TensorArray(tf.float32, 4).scatter(at, tf.transpose(x)).stack()),
        ROWS,
        [0, 1, 2, 3],
        [1, 0, 2, 3],
    ),
}


def save(make, spec, parameter, folder):
    model = tf.Module()
    folder.mkdir()
    function = tf.function(make(model, parameter, folder), autograph=False)
    tf.saved_model.save(model, str(folder / "model"), function.get_concrete_function(spec))
    return folder / "model"


@pytest.mark.parametrize("name", MODELS)
def test_a_model_runs_and_its_mutant_is_found(name, tmp_path, command):
    make, spec, *parameters = MODELS[name]
    a, b = (save(make, spec, each, tmp_path / side) for side, each in zip("ab", parameters))
    x = np.array([b"down", b"a b"], object) if spec is WORDS else np.float32([[0, 0, 1, 2]] * 2)
    loaded = tf.saved_model.load(str(a))
    (expected,) = loaded.signatures["serving_default"](x=tf.constant(x)).values()
    np.testing.assert_allclose(saturate.run(a, [x]).results[0], expected, rtol=1e-5)
    verdict = saturate.equivalent(a, b)
    assert verdict.status == "different", str(verdict)
    found = verdict.counterexample
    for words, outcome in ((found.replay_a, found.a), (found.replay_b, found.b)):
        assert outcome.lines()[0] in command("run", *words).stdout, shlex.join(words)


def test_a_ragged_input_gets_splits_that_fit():
    spec = tf.RaggedTensorSpec([None, None], tf.float32)
    a, b = (
        tf.function(lambda x, f=f: f(x.to_tensor(), 1)).get_concrete_function(spec)
        for f in (tf.reduce_sum, tf.reduce_mean)
    )
    assert saturate.equivalent(a, b).status == "different"


def test_an_optimizer_on_refs():
    def make():
        w, momentum = (v1.Variable(1.0, name=name, use_resource=False) for name in "wm")
        tf.identity(
            tf.raw_ops.ApplyMomentum(var=w, accum=momentum, lr=0.5, grad=2.0, momentum=0.5), "y"
        )

    outcome = run(load_runnable(build(make), outputs=["y"]), variables={"w": 1, "m": 2})
    assert outcome.results[0] == -0.5


def test_seeded_draws_are_tensorflows_in_every_run():
    graph = build(
        lambda: tf.raw_ops.TruncatedNormal(shape=[3], dtype=tf.float32, seed=1, seed2=2, name="y")
    )
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph, name="")
        expected = session.run("y:0")
    for _ in range(2):
        assert (saturate.run(graph).results[0] == expected).all()


def test_a_table_outlasts_the_process_that_held_it(tmp_path, monkeypatch):
    model, call = save(table, WORDS, ["up", "down"], tmp_path / "a"), tensorflow_process.call

    tables = []

    def forgetful(onednn, seconds, serve, key, requests):
        tables.extend(each for each in requests if not each.number)
        call(onednn, seconds, serve, "another run", tables[:1])
        return call(onednn, seconds, serve, key, requests)

    monkeypatch.setattr(tensorflow_process, "call", forgetful)
    assert saturate.run(model, [np.array([b"down"], object)]).results[0] == [1]


def test_no_file_is_written(tmp_path):
    graph = build(lambda: tf.io.write_file(str(tmp_path / "out"), "text", "write"))
    with pytest.raises(CannotRun, match=r"no kernel for tf\.WriteFile"):
        saturate.run(graph)
    assert not list(tmp_path.iterdir())


def test_without_tensorflow_the_op_is_named(monkeypatch):
    graph = build(lambda: tf.math.lgamma(v1.placeholder(tf.float32, [], "x")))
    monkeypatch.setattr(tensorflow_process, "is_installed", lambda: False)
    with pytest.raises(CannotRun, match=r"no kernel for tf\.Lgamma without TensorFlow"):
        saturate.run(graph, [2.0])
