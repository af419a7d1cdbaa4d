"""`equiv` pairs what callers pair, and says "unknown" of what it cannot compare."""

import collections

import pytest

import saturate
from tests.formats.models import save_v1
from tests.formats.sessions import build, tf, v1, v1_graph

SCALAR = tf.TensorSpec([])


def traced(function, *specs, **keywords):
    specs = specs or [SCALAR] * (not keywords)
    return tf.function(function, autograph=False).get_concrete_function(*specs, **keywords)


def assert_verdict(a, b, status, words="", **how):
    verdict = saturate.equivalent(a, b, **how)
    assert verdict.status == status, str(verdict)
    assert words in str(verdict)


def test_captured_tensors_go_by_value():
    three, another, four = (tf.constant(value) for value in (3.0, 3.0, 4.0))
    f = traced(lambda x: x - three)
    assert_verdict(f, traced(lambda x: x - another), "equivalent")
    assert_verdict(f, traced(lambda x: x - 3.0), "equivalent")
    assert_verdict(f, traced(lambda x: x - four), "different")


def test_captured_variables_go_by_identity():
    u, w = tf.Variable(5.0, name="u"), tf.Variable(5.0, name="w")

    def w_first(x):
        scale = w.read_value()
        return (x + u) * scale

    f = traced(lambda x: (x + u) * w)
    assert_verdict(f, traced(w_first), "equivalent")
    assert_verdict(f, traced(lambda x: (x + w) * u), "different")
    assert_verdict(traced(lambda x: (u.assign(x), x)[1]), traced(lambda x: x), "different", "u")


def test_other_variables_go_by_their_present_values():
    u, twin, w = (tf.Variable(value, name=n) for n, value in (("u", 2.0), ("t", 2.0), ("w", 3.0)))
    f = traced(lambda x: x * u)
    assert_verdict(f, traced(lambda x: x * twin), "equivalent", "hold equal values: u and t")
    assert_verdict(f, traced(lambda x: x * w), "different")
    assert_verdict(f, traced(lambda x: x * 2.0), "equivalent", "the values that variables hold now")
    assert_verdict(traced(u.assign_add), traced(twin.assign_add), "unknown", "different variables")


def test_tables_and_closures_go_by_identity():
    first, second = (tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0) for _ in "ab")
    key = tf.TensorSpec([], tf.int64)
    f = traced(first.lookup, key)
    assert_verdict(f, traced(first.lookup, key), "equivalent")
    assert_verdict(f, traced(second.lookup, key), "unknown", "only one side captures")

    def late():
        return v1.get_default_graph().capture_call_time_value(lambda: tf.constant(1.0), SCALAR)

    assert_verdict(traced(lambda x: x + late()), traced(lambda x: x + late()), "unknown")


Point = collections.namedtuple("Point", "x y")
Swapped = collections.namedtuple("Point", "y x")


@pytest.mark.parametrize(
    ("f", "g", "status"),
    [
        (lambda x: {"p": x, "q": -x}, lambda x: {"q": -x, "p": x}, "equivalent"),
        (lambda x: {"p": x, "q": -x}, lambda x: {"q": x, "r": -x}, "different"),
        (lambda x: (x, (x, -x)), lambda x: ((x, x), -x), "different"),
        (lambda x: (x, None), lambda x: (None, x), "different"),
        (lambda x: {"p": x, "q": None}, lambda x: {"p": x}, "unknown"),
        (lambda x: (x, -x), lambda x: [x, -x], "unknown"),
        (lambda x: Point(x, -x), lambda x: Swapped(x, -x), "different"),
        (lambda x: Point(x, -x), lambda x: Swapped(-x, x), "unknown"),
    ],
)
def test_results_go_by_structure(f, g, status):
    assert_verdict(traced(f), traced(g), status)


def test_a_frozen_function_is_proved():
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    w = tf.Variable(2.0)
    f = traced(lambda x: {"y": x * w})
    assert_verdict(f, convert_variables_to_constants_v2(f), "equivalent")
    f = traced(lambda x: {"y": x * w, "z": x})
    assert_verdict(f, convert_variables_to_constants_v2(f), "unknown", "structure", time_limit=1)


def test_a_composite_is_not_its_parts():
    ragged = tf.RaggedTensorSpec([None, None], tf.float32)
    f = traced(lambda r: r, ragged)
    assert_verdict(f, traced(lambda s: s.with_values(s.values), ragged), "equivalent")
    assert_verdict(f, traced(lambda r: (r.values, r.row_splits), ragged), "different", "Ragged")


def test_arguments_go_by_position_or_keyword():
    f = traced(lambda a, b: a - b, SCALAR, SCALAR)
    assert_verdict(f, traced(lambda p, q: p - q, SCALAR, SCALAR), "equivalent")
    assert_verdict(f, traced(lambda b, a: b - a, SCALAR, SCALAR), "unknown", "another place")
    by_keyword = traced(lambda *, a, b: b - a, a=SCALAR, b=SCALAR)
    assert_verdict(traced(lambda b, a: b - a, SCALAR, SCALAR), by_keyword, "equivalent")
    assert_verdict(by_keyword, traced(lambda *, b, c: c - b, b=SCALAR, c=SCALAR), "different")
    nested = [traced(lambda d: -next(iter(d.values())), {key: SCALAR}) for key in "pq"]
    assert_verdict(*nested, "different", "arg0['p']")


def test_python_arguments_count():
    f, g = (traced(lambda x, mode: -x, SCALAR, mode) for mode in "pq")
    assert_verdict(f, g, "unknown", "traced for other values")


def test_a_function_is_compared_with_other_formats():
    w = tf.Variable(2.0)
    f = traced(lambda b, a: b - a * w, SCALAR, SCALAR)
    assert_verdict(f, saturate.optimize(f).module, "equivalent")

    def make():
        a, b = (v1.placeholder(tf.float32, [], name) for name in "ab")
        tf.subtract(b, a, "gap")

    assert_verdict(traced(lambda b, a: b - a, SCALAR, SCALAR), build(make), "equivalent")


def graph(**outputs):
    def make():
        x, y = (v1.placeholder(tf.int32, [], name) for name in "xy")
        count = v1.Variable(0, name="count", use_resource=True)
        for name, output in outputs.items():
            tf.identity(output(x, y, count), name)

    return build(make)


def after(effect, value):
    with tf.control_dependencies([effect]):
        return tf.identity(value)


def test_graphs_go_by_tensor_names():
    a = graph(p=lambda x, y, _: x - y)
    assert_verdict(a, graph(q=lambda x, y, _: x - y), "different", "B has no tensor or node p")
    both = {"outputs": ["p", "q"]}
    plain = graph(p=lambda x, y, _: x, q=lambda x, y, _: y)
    waiting = graph(p=lambda x, y, _: after(y, x), q=lambda x, y, _: y)
    assert_verdict(plain, waiting, "different", "fetching p need a value for y", **both)


def test_an_input_with_a_default_keeps_its_name():
    def make(name):
        return build(lambda: tf.negative(v1.placeholder_with_default(1, [], name), "y"))

    assert_verdict(make("rate"), make("rate"), "equivalent")
    assert_verdict(make("rate"), make("step"), "unknown")


def test_reads_that_were_merged_are_still_proved():
    def make():
        w, total = (v1.Variable(1.0, use_resource=True) for _ in "ab")
        tf.identity(w.read_value(), "seen")
        with tf.control_dependencies([total.assign(w.read_value() * w.read_value())]):
            tf.group(w.assign(2.0), name="step")

    assert saturate.optimize(build(make), check=True).verdict


def test_each_fetch_must_run_the_same_effects():
    def counted(x, y, count):
        return after(count.assign_add(1, read_value=False), x)

    a, b = graph(p=counted, q=lambda x, *_: x), graph(p=lambda x, *_: x, q=counted)
    assert_verdict(a, b, "different", "variable count", outputs=["p", "q"])


def test_gradient_functions_are_compared():
    from tensorflow.python.framework.function import Defun

    def with_slope(slope):
        gradient = Defun(tf.float32, tf.float32, func_name="slope")(lambda x, dy: dy * slope)
        f = Defun(tf.float32, func_name="f", grad_func=gradient)(lambda x: -x)
        return build(lambda: tf.identity(f(v1.placeholder(tf.float32, [], "x")), "y"))

    assert_verdict(with_slope(2.0), with_slope(3.0), "different", "the gradient of f")
    assert_verdict(with_slope(2.0), with_slope(3.0), "equivalent", assume=["no_gradients"])


@pytest.fixture
def saved(tmp_path):
    def saved(signatures, **attributes):
        model, folder = tf.Module(), tmp_path / str(len(list(tmp_path.iterdir())))
        for name, value in attributes.items():
            setattr(model, name, value)
        tf.saved_model.save(model, str(folder), signatures)
        return folder

    return saved


@pytest.fixture
def saved_v1(tmp_path):
    def saved_v1(make):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        with v1_graph():
            save_v1(folder, *make())
        return folder

    return saved_v1


def test_signatures_go_by_key(saved_v1):
    def model(inputs="ab", outputs=(("p", 0), ("q", 0), ("r", 1))):
        def make():
            x, y = (v1.placeholder(tf.int32, []) for _ in inputs)
            results = x - y, x * y
            return dict(zip(inputs, (x, y))), {key: results[index] for key, index in outputs}

        return saved_v1(make)

    a = model()
    assert_verdict(a, model(), "equivalent", "about: the signature serving_default")
    assert_verdict(a, model("bc"), "different", "only A has the input a")
    assert_verdict(a, model(outputs=[("p", 0), ("q", 1), ("r", 1)]), "different", "result 1")


def test_a_function_and_a_signature_go_by_key(saved):
    f = traced(lambda x: {"p": -x})
    model = saved(f)
    assert_verdict(f, model, "equivalent")
    assert_verdict(traced(lambda x: {"q": -x}), model, "unknown", "other names")


def test_a_model_with_a_fixed_input_is_checked(saved_v1):
    def make():
        x, flag = v1.placeholder(tf.float32, []), v1.placeholder_with_default(True, [])
        return {"x": x, "training": flag}, {"y": v1.cond(flag, lambda: -x, lambda: x * 3)}

    assert saturate.optimize(saved_v1(make), fixed={"training": "false"}, check=True).verdict


def test_the_default_of_an_input_counts(saved_v1):
    def model(default):
        return saved_v1(lambda: ({"x": (x := v1.placeholder_with_default(default, []))}, {"y": -x}))

    assert_verdict(model(1), model(2), "different", "the default of x")


def test_the_default_of_a_parameter_counts(saved):
    def model(default):
        return saved(tf.function(lambda x, y=default: x - y, [SCALAR] * 2, autograph=False))

    a, b = model(tf.constant(1.0)), model(tf.constant(2.0))
    assert_verdict(a, b, "different", "the default of y")


def test_variables_go_by_value_and_hold_for_later_calls(saved_v1):
    def model(name, start, result):
        def make():
            count = v1.Variable(start, name=name, use_resource=True)
            before = count.read_value()
            with tf.control_dependencies([before]):
                return {}, {"y": after(count.assign_add(1, read_value=False), result(before))}

        return saved_v1(make)

    a = model("count", 0, tf.identity)
    assert_verdict(a, model("steps", 0, tf.identity), "equivalent")
    assert_verdict(a, model("count", 1, tf.identity), "different")
    assert_verdict(a, model("count", 0, tf.negative), "unknown", time_limit=1)


def test_initializers_and_other_graphs_count(saved_v1):
    def model(start):
        def make():
            local = v1.Variable(start, name="local", collections=["local_variables"])
            return {}, {"y": tf.identity(local)}, local.initializer

        return saved_v1(make)

    a = model(1)
    assert_verdict(a, model(2), "different", "result 0 is 1 in A and 2 in B")
    from tensorflow.python.saved_model.loader_impl import parse_saved_model

    message = parse_saved_model(str(b := model(1)))
    message.meta_graphs.add().meta_info_def.tags.append("train")
    (b / "saved_model.pb").write_bytes(message.SerializeToString())
    assert_verdict(a, b, "unknown", "only B has the graph tagged train")


def test_all_signatures_and_python_functions_count(saved):
    serve = traced(lambda x: {"y": -x})
    a = saved(serve, extra=traced(tf.abs))
    assert_verdict(a, saved(serve, extra=traced(tf.abs)), "equivalent")
    b = saved(serve, extra=traced(lambda x, name=None: tf.square(x)))
    assert_verdict(a, b, "different", "model.extra")
    assert_verdict(a, b, "equivalent", function="main")
    assert_verdict(saved(serve), a, "unknown", "`--function main` compares that signature")
    more = saved({"serving_default": serve, "other": serve})
    assert_verdict(a, more, "different", "only B has the signature other")


def test_saved_tables_count(saved):
    def model(count):
        counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, 0)
        counts.insert("up", count)
        return saved(traced(counts.lookup, tf.TensorSpec([], tf.string)), counts=counts)

    a = model(7)
    assert_verdict(a, model(7), "equivalent")
    assert_verdict(a, model(8), "different", "7 in A and 8 in B", function="main")


def test_assets_count(saved, tmp_path):
    (words := tmp_path / "words.txt").write_text("up\ndown\n")
    reader = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
    ids = tf.lookup.StaticHashTable(reader, -1)
    a = saved(traced(ids.lookup, tf.TensorSpec([], tf.string)), ids=ids)
    b = tmp_path / "optimized"
    assert saturate.optimize(a, output=b, check=True).verdict
    (b / "assets" / "words.txt").write_text("down\nup\n")
    assert_verdict(a, b, "different", "LookupTableFindV2")
    (b / "assets" / "words.txt").write_text("up\ndown")
    assert_verdict(a, b, "unknown", "the asset words.txt; the rest is proved")


def test_a_queue_without_a_name_is_the_one_that_was_filled(saved_v1):
    def model(read, names="pq"):
        def make():
            queues = [tf.queue.FIFOQueue(1, tf.int32, [[]], name=name) for name in names]
            filled = [queue.enqueue(index) for index, queue in enumerate(queues)]
            return {}, {"y": queues[read].dequeue()}, tf.group(filled)

        return saved_v1(make)

    a = model(0)
    assert saturate.optimize(a, check=True).verdict
    assert_verdict(a, model(0, "sr"), "equivalent")
    assert_verdict(a, model(1), "unknown", time_limit=2)
    assert_verdict(a, model(1, "sr"), "unknown", time_limit=2)


def draw(name=None):
    return tf.raw_ops.RandomUniform(shape=[1], dtype=tf.float32, seed=3, seed2=4, name=name)


@pytest.mark.parametrize("is_called", [False, True])
def test_signatures_share_the_same_streams(tmp_path, is_called):
    def model(name, count, last=tf.subtract):
        builder = v1.saved_model.Builder(str(tmp_path / name))
        with v1_graph(), v1.Session() as opened:
            x, source = v1.placeholder(tf.float32, [1]), traced(draw, None) if is_called else draw
            draws = [source() for _ in range(count)]
            signatures = {
                key: v1.saved_model.predict_signature_def({"x": x}, {"y": y, "z": -x})
                for key, y in (("first", x - draws[0]), ("last", last(x, draws[-1])))
            }
            builder.add_meta_graph_and_variables(opened, ["serve"], signatures)
        builder.save()
        return tmp_path / name

    one, two = model("one", 1), model("two", 2)
    assert saturate.optimize(one, check=True).verdict
    assert_verdict(one, two, "unknown", time_limit=2)
    in_vain, never = model("vain", 1, lambda x, r: after(r, x)), model("never", 1, lambda x, _: x)
    assert_verdict(in_vain, never, "unknown", time_limit=2)


def test_fetches_advance_the_same_streams():
    def make(name, waits):
        def nodes():
            r, x = draw(name), v1.placeholder(tf.float32, [], "x")
            tf.identity(r, "p")
            tf.identity(after(r, x) if waits else x, "q")

        return build(nodes)

    assert_verdict(make("r", True), make("s", True), "equivalent")
    assert_verdict(make("r", True), make("s", False), "unknown", time_limit=2)


def test_a_draw_in_a_dead_branch_does_not_count(saved):
    noise = traced(draw, None)
    first = traced(lambda x: x + noise())
    dead = traced(lambda x: tf.cond(tf.size(x) > 1, lambda: noise()[0], lambda: -x))
    assert saturate.optimize(saved({"f": first, "g": dead}), check=True).verdict
