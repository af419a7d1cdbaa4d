"""The conds and loops that TensorFlow 1 builds, in other forms, with TensorFlow as the judge."""

import numpy as np
import pytest

import saturate
from saturate.errors import SaturateError
from tests.formats.sessions import assert_same, build, session, tf, v1, v1_graph
from tests.sketches import graph
from tests.xla import run_in_xla

ROUTING = {"Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"}
X = np.float32([0.5, -1, 2])
FEEDS = [{"x:0": X, "n:0": n, "p:0": p} for n, p in ((0, True), (3, False), (2, True))]


def repeat(n, step, first, **options):
    return tf.while_loop(
        lambda i, _: i < n, lambda i, a: (i + 1, step(i, a)), [0, first], **options
    )[1]


def with_gradient(y, x):
    return y + tf.convert_to_tensor(tf.gradients(y, x)[0])


def recurrent(x, n, p):
    from tensorflow.python.keras.layers.legacy_rnn.rnn_cell_impl import GRUCell

    cell = GRUCell(2, kernel_initializer=v1.constant_initializer(0.3))
    states, _ = v1.nn.dynamic_rnn(cell, x[None, :, None], n[None], dtype=tf.float32)
    chosen = tf.cond(p, lambda: tf.tanh(states[0]), lambda: states[0] * states[0])
    return with_gradient(tf.map_fn(lambda row: tf.reduce_sum(tf.sin(row)), chosen), x)


CASES = {
    "case": lambda x, n, p: v1.case(
        [(p, lambda: x / x[0]), (n > 2, lambda: -x)], lambda: tf.exp(x)
    ),
    "switch_case": lambda x, n, p: tf.switch_case(n, [lambda: x, lambda: -x, lambda: tf.exp(x)]),
    "map_fn": lambda x, n, p: tf.map_fn(lambda e: e * e, x),
    "scan": lambda x, n, p: with_gradient(tf.scan(lambda a, b: a * b, x), x),
    "cond in loop": lambda x, n, p: with_gradient(
        repeat(n, lambda i, a: tf.cond(i > 0, lambda: a * a, lambda: tf.sin(a)), x), x
    ),
    "loop in cond": lambda x, n, p: with_gradient(
        tf.cond(p, lambda: repeat(n, lambda i, a: a * x, x), lambda: x * x), x
    ),
    "loop in loop": lambda x, n, p: repeat(n, lambda i, a: repeat(i, lambda j, b: b * x, a), x),
    "ref variable": lambda x, n, p: (lambda v: repeat(n, lambda i, a: a * v, x))(
        v1.Variable(2.0, use_resource=False)
    ),
    "dynamic_rnn": recurrent,
}


def placeholders():
    types = {"x": (tf.float32, [3]), "n": (tf.int32, []), "p": (tf.bool, [])}
    return [v1.placeholder(*type, name) for name, type in types.items()]


def graph_of(make):
    def ends():
        tf.identity(make(*placeholders()), "y")
        tf.group(v1.global_variables_initializer(), name="start")

    return build(ends)


def answers(graph_def):
    with session(graph_def) as opened:
        opened.run("start")
        known = {f"{node.name}:0" for node in graph_def.node}
        return [opened.run("y:0", {k: v for k, v in f.items() if k in known}) for f in FEEDS]


def written(graph_def, folder, **options):
    saturate.optimize(graph_def, outputs=["y", "^start"], output=folder / "out.pb", **options)
    return v1.GraphDef.FromString((folder / "out.pb").read_bytes())


def ops_in(graph_def):
    bodies = (function.node_def for function in graph_def.library.function)
    return {node.op for nodes in (graph_def.node, *bodies) for node in nodes}


@pytest.mark.parametrize("name", CASES)
def test_the_functional_form_does_the_same(name, tmp_path):
    original = graph_of(CASES[name])
    output = written(original, tmp_path, form="functional")
    assert ops_in(output).isdisjoint(ROUTING)
    assert_same(answers(output), answers(original))


@pytest.mark.parametrize("name", ["cond in loop", "dynamic_rnn"])
def test_the_functional_form_is_proved(name, tmp_path, command):
    (path := tmp_path / "in.pb").write_bytes(graph_of(CASES[name]).SerializeToString())
    flags = "--outputs", "y", "--form", "functional", "--check"
    result = command("opt", path, *flags, "-o", tmp_path / "out.pb")
    assert "equivalent" in result.stderr and "unknown" not in result.stderr


@pytest.mark.parametrize("name", ["case", "loop in loop", "map_fn"])
def test_tensorflows_own_functional_form_is_proved(name, tmp_path):
    from tensorflow.python.pywrap_mlir import experimental_convert_saved_model_v1_to_mlir_lite

    with v1_graph(), v1.Session() as opened:
        inputs = placeholders()
        outputs = {"y": tf.identity(CASES[name](*inputs))}
        v1.saved_model.simple_save(opened, str(tmp_path / "m"), dict(zip("xnp", inputs)), outputs)
    text = experimental_convert_saved_model_v1_to_mlir_lite(
        str(tmp_path / "m"), "", "serve", True, False
    )
    assert "tf_executor.Switch" not in text
    assert saturate.equivalent(tmp_path / "m", text).status == "equivalent"


def test_a_graph_keeps_its_style_by_default(tmp_path):
    original = graph_of(CASES["cond in loop"])
    output = written(original, tmp_path)
    assert "Enter" in ops_in(output) and not output.library.function
    assert_same(answers(output), answers(original))


def test_a_constant_dies_with_what_its_island_only_passes_on():
    nodes = """%no, %yes, %c = x.Switch(%x, %p)
        %a, %b, %c0 = x.island {; %k = 7; x.yield %k, %yes : $I, $I; }
        %m, %i, %c1 = x.Merge(%a, %no); fetch %m"""
    from saturate.formats.protobuf.export_graph import export_graph

    exported = export_graph(saturate.parse(graph("%x %p", nodes))).graph_def
    assert [bool(node.input) for node in exported.node if node.op == "Const"] == [True]


def test_no_function_can_write_a_ref(tmp_path):
    def make(x, n, p):
        variable = v1.Variable(X, use_resource=False)
        return tf.cond(p, lambda: tf.identity(v1.assign(variable, x)), lambda: x)

    with pytest.raises(SaturateError, match="ref"):
        written(graph_of(make), tmp_path, form="functional")


def test_an_if_that_does_not_need_its_dead_operand_still_runs(tmp_path):
    def make(x, n, p):
        from tensorflow.python.ops.cond_v2 import cond_v2

        _, taken = tf.raw_ops.Switch(data=x, pred=p)
        return cond_v2(n < 3, lambda: taken + 1, lambda: x * 2)

    original = graph_of(make)
    assert_same(answers(written(original, tmp_path)), answers(original))


def test_a_loop_without_back_prop_does_not_come_to_have_a_gradient(tmp_path):
    with v1_graph(), v1.Session() as opened:
        x, n, _ = placeholders()
        y = v1.while_loop(lambda i, _: i < n, lambda i, a: (i + 1, a * x), [0, x], back_prop=False)
        v1.saved_model.simple_save(opened, str(tmp_path / "model"), {"x": x, "n": n}, {"y": y[1]})
    with pytest.raises(SaturateError, match="back_prop=False"):
        saturate.optimize(tmp_path / "model", form="functional")
    result = saturate.optimize(tmp_path / "model", form="functional", assume=["no_gradients"])
    assert "tf.While" in str(result.module)


LOWERED = {
    "index": lambda x, n, p: tf.cond(p, lambda: repeat(n, lambda i, a: a * x[-i], x), lambda: -x),
    "case": lambda x, n, p: (
        tf.switch_case(n, [lambda: x, lambda: -x, lambda: tf.exp(x)]) * tf.cast(p, "float32")
    ),
    "arrays": lambda x, n, p: tf.map_fn(
        lambda e: tf.cond(p, lambda: e * e, lambda: repeat(n, lambda i, a: a + e, e)), x
    ),
}


@pytest.mark.parametrize("name", LOWERED)
def test_conds_and_loops_agree_under_xla(name):
    original = graph_of(LOWERED[name])
    ends = {"inputs": ["x", "n", "p"], "outputs": ["y"]}
    lowered = saturate.optimize(original, target="stablehlo", **ends).module
    inputs = ([X, np.int32(feed["n:0"]), np.bool_(feed["p:0"])] for feed in FEEDS)
    assert_same([run_in_xla(lowered, each)[0] for each in inputs], answers(original))


def test_frozen_recurrent_layers_agree_under_xla():
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    keras = tf.keras
    keras.utils.set_random_seed(0)
    layers = keras.layers.LSTM(4, return_sequences=True), keras.layers.GRU(3)
    model = keras.Sequential([keras.Input((12, 2), batch_size=2), *layers])
    traced = tf.function(lambda x: model(x)).get_concrete_function(tf.TensorSpec((2, 12, 2)))
    frozen = convert_variables_to_constants_v2(traced).graph.as_graph_def()
    lowered = saturate.optimize(frozen, target="stablehlo").module
    x = np.random.default_rng(0).normal(size=(2, 12, 2)).astype("f")
    assert "stablehlo.while" in str(lowered)
    assert_same(run_in_xla(lowered, [x])[0], model(x))


def in_place_beside_a_cond(x, n, p):
    variable = v1.Variable(X, use_resource=True)
    copy = tf.raw_ops.InplaceAdd(x=tf.raw_ops.DeepCopy(x=x), i=[0], v=[1.0])
    return copy + tf.cond(p, lambda: variable.assign_add(x) * 1, lambda: -x)


def arrays_in_an_unused_loop_variable(x, n, p):
    def body(i, a, b):
        return i + 1, a * 2, tf.map_fn(tf.sin, b)

    return tf.while_loop(lambda i, *_: i < n, body, [0, x, x])[1] + tf.map_fn(tf.cos, x)


def nested_loops_with_equal_constants(x, n, p):
    return repeat(n, lambda i, a: repeat(1, lambda j, b: tf.scan(tf.add, b * 3), a), x)


@pytest.mark.parametrize(
    "make",
    [in_place_beside_a_cond, arrays_in_an_unused_loop_variable, nested_loops_with_equal_constants],
)
def test_effects_that_concern_nothing_else_do_not_stop_a_proof(make, tmp_path):
    original = graph_of(make)
    functional = written(original, tmp_path, form="functional")
    assert_same(answers(functional), answers(original))
    assert saturate.equivalent(original, functional, outputs=["y"]).status == "equivalent"


def test_a_while_that_swaps_two_handles_still_does(tmp_path):
    def make(x, n, p):
        from tensorflow.python.ops.while_v2 import while_loop

        handles = [v1.Variable(X * k, use_resource=True).handle for k in (1, 2)]
        _, first, _ = while_loop(
            lambda i, *_: i < n,
            lambda i, g, h: (i + 1, tf.identity(h), tf.identity(g)),
            [tf.constant(0), *handles],
        )
        return tf.raw_ops.ReadVariableOp(resource=first, dtype=tf.float32)

    original = graph_of(make)
    assert_same(answers(written(original, tmp_path)), answers(original))


def test_a_lifted_loop_runs_only_for_what_is_fetched_and_keeps_its_stream(tmp_path):
    def make():
        x, n, p = placeholders()
        _, a, b = tf.while_loop(
            lambda i, *_: i < n, lambda i, a, b: (i + 1, a + x[i], b * 2), [0, x, x]
        )
        drawn = tf.cond(p, lambda: tf.random.uniform([3], seed=1), lambda: x)
        for name, tensor in zip("abc", (a, b, drawn)):
            tf.identity(tensor, name)

    original, path, found = build(make), tmp_path / "out.pb", []
    saturate.optimize(original, outputs=list("abc"), output=path, form="functional")
    for graph_def in (v1.GraphDef.FromString(path.read_bytes()), original):
        with session(graph_def) as opened:
            feed = {"x:0": X, "n:0": 7, "p:0": True}
            found.append([opened.run(names, feed) for names in (["b:0"], ["c:0"], ["b:0", "c:0"])])
    assert_same(*found)
