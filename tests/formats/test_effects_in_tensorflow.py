"""Order, effects and buffers, as TensorFlow has them when it runs what we wrote."""

import threading

import numpy as np
import pytest

import saturate
from tests.formats.sessions import session, tf, v1, v1_graph

X = np.float32([1, 2])


def counter():
    variable = v1.Variable(0.0, use_resource=True)
    tf.identity(variable.read_value(), name="count")
    return variable


def after(op, x):
    with tf.control_dependencies([op]):
        return tf.identity(x)


def counted(variable, x):
    return after(variable.assign_add(1.0, read_value=False), x)


def wait_for_a_branch(x):
    count = counter()
    return [after(tf.cond(x[0] > 0, lambda: counted(count, x), lambda: -x), x * 2)]


def wait_for_a_nested_branch(x):
    count = counter()

    def inner():
        return tf.switch_case(tf.cast(x[0], tf.int32), [lambda: x, lambda: counted(count, x)])

    return [after(tf.cond(x[0] > 0, inner, lambda: -x), x * 2)]


def write_behind_one_result(x):
    count = counter()
    return tf.cond(x[0] > 0, lambda: (counted(count, x), x * 2), lambda: (x, -x))


def write_behind_one_loop_variable(x):
    count = counter()
    return tf.while_loop(
        lambda i, a, b: i < 3, lambda i, a, b: (i + 1, counted(count, a), b * 2), (0, x, x)
    )[1:]


def write_behind_one_operand(x):
    late = counted(counter(), x)
    return tf.cond(x[0] > 0, lambda: (late + 1, x * 2), lambda: (x, -x))


def write_behind_an_operand_that_folds_away(x):
    late = counted(counter(), tf.cast(x, tf.int32))
    return [tf.cond(x[0] > 0, lambda: late * 0, lambda: late - late)]


def shape_of_a_seeded_draw(x):
    draw = tf.random.uniform([2], seed=3)
    return [tf.raw_ops.Shape(input=draw), draw + x]


def snapshot_of_a_ref(copy):
    def build(x):
        variable = v1.Variable(X, use_resource=False)
        old = copy(tf.identity(variable), x[0] > 0)
        with tf.control_dependencies([old]):
            return [after(v1.assign_add(variable, x), old)]

    return build


def two_equal_buffers(x):
    return [tf.raw_ops.InplaceAdd(x=tf.sin(x), i=[0], v=[step]) + tf.sin(x) for step in (1.0, 2.0)]


def a_buffer_from_a_function(x):
    double = tf.function(lambda a: a * 2, autograph=False)
    first, second = double(x), double(x)
    return [after(tf.raw_ops.InplaceAdd(x=first, i=[0], v=[1.0]), second)]


def a_constant_that_is_written(x):
    buffer = tf.fill([2], 3.0)
    with tf.control_dependencies([tf.raw_ops.InplaceUpdate(x=buffer, i=[1], v=x[:1])]):
        return [buffer + 1]


def a_buffer_written_in_a_loop(x):
    def step(i, buffer):
        return i + 1, tf.raw_ops.InplaceAdd(x=buffer, i=[0], v=[1.0])

    kept = tf.exp(x)
    return [after(tf.while_loop(lambda i, _: i < 2, step, (0, kept * 1))[1], kept)]


PROGRAMS = {
    **{
        build.__name__: build
        for build in (
            wait_for_a_branch,
            wait_for_a_nested_branch,
            write_behind_one_result,
            write_behind_one_loop_variable,
            write_behind_one_operand,
            write_behind_an_operand_that_folds_away,
            shape_of_a_seeded_draw,
            two_equal_buffers,
            a_buffer_from_a_function,
            a_constant_that_is_written,
            a_buffer_written_in_a_loop,
        )
    },
    "ref_through_mean": snapshot_of_a_ref(lambda r, p: tf.reduce_mean(r[None], 0) * 1),
    "ref_through_add_n": snapshot_of_a_ref(lambda r, p: tf.raw_ops.AddN(inputs=[r]) * 1),
    "ref_copied_in_a_branch": snapshot_of_a_ref(lambda r, p: tf.cond(p, lambda: r * 1, lambda: -r)),
    "ref_out_of_a_loop": snapshot_of_a_ref(
        lambda r, p: tf.while_loop(lambda i, a: i < 2, lambda i, a: (i + 1, a), (0, r))[1] * 1
    ),
}


def graph_of(build):
    """The graph, and the names of what a session may fetch from it."""
    with tf.Graph().as_default() as graph:
        results = build(v1.placeholder(tf.float32, [2], name="x"))
        names = [tf.identity(each, name=f"y{i}").op.name for i, each in enumerate(results)]
        tf.group(v1.global_variables_initializer(), name="init")
    return graph.as_graph_def(), names + [
        op.name for op in graph.get_operations() if op.name == "count"
    ]


def history(graph_def, names):
    """Each output by itself, and after each the state."""
    with session(graph_def) as opened:
        opened.run("init")
        order = [name for each in names for name in (each, names[-1])]
        return [opened.run(f"{name}:0", {"x:0": X}).tolist() for name in order]


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_fetch_does_what_it_did(name):
    before, names = graph_of(PROGRAMS[name])
    optimized = saturate.optimize(before, outputs=[*names, "^init"]).model
    assert history(optimized, names) == history(before, names)


@pytest.mark.parametrize(
    ("build", "stays"), [(wait_for_a_nested_branch, False), (write_behind_one_result, True)]
)
def test_only_a_graph_that_runs_a_part_of_a_branch_is_left_as_it_is(build, stays):
    before, names = graph_of(build)
    assert bool(saturate.optimize(before, outputs=names).stats.skipped) == stays


def test_a_write_is_followed_round_a_v1_loop_into_a_call():
    with v1_graph() as graph:
        pair = tf.function(lambda a, b: (a + 1, b + 1), autograph=False)
        x, count = v1.placeholder(tf.float32, [2]), counter()
        ends = tf.while_loop(lambda a, b: a[0] < 9, lambda a, b: (b + 1, counted(count, a)), (x, x))
        names = [tf.identity(each).op.name for each in pair(ends[0], x)]
    assert saturate.optimize(graph.as_graph_def(), outputs=names).stats.skipped


def iterations_ordered_by_an_argument(x):
    count = counter()

    def step(i, a, b):
        with tf.control_dependencies([a]):
            following = counted(count, tf.tanh(a))
        return i + 1, following, -b

    return tf.while_loop(lambda i, a, b: i < 9, step, (0, x, x))[1:]


def test_a_control_edge_from_an_argument_stays():
    before, names = graph_of(iterations_ordered_by_an_argument)
    optimized = saturate.optimize(before, outputs=names).model
    nodes = (node for function in optimized.library.function for node in function.node_def)
    assert any(node.input for node in nodes if node.op == "Const")
    assert saturate.equivalent(before, optimized, outputs=names).status == "equivalent"


def test_the_iterations_of_a_loop_that_writes_are_kept_apart():
    before, names = graph_of(lambda x: iterations_ordered_by_an_argument(x)[:1])
    optimized = saturate.optimize(before, outputs=names[:1]).model
    assert saturate.equivalent(before, optimized, outputs=names[:1]).status == "equivalent"
    for function in optimized.library.function:
        function.ClearField("control_ret")
        function.signature.ClearField("control_output")
    verdict = saturate.equivalent(before, optimized, outputs=names[:1], time_limit=2)
    assert verdict.status == "unknown"


def test_a_loop_that_must_wait_can_still_be_differentiated():
    def build(x):
        count = counter()
        start = (0, counted(count, x))
        return tf.while_loop(lambda i, a: i < 2, lambda i, a: (i + 1, a * a * count), start)[1:]

    before, names = graph_of(build)
    outputs = [names[0], "^init"]
    optimized = saturate.optimize(before, outputs=outputs).model
    assert saturate.equivalent(before, optimized, outputs=outputs[:1]).status == "equivalent"
    with session(optimized) as opened, opened.graph.as_default():
        y, x = map(opened.graph.get_tensor_by_name, ("y0:0", "x:0"))
        (gradient,) = tf.gradients(y, x)
        opened.run("init")
        assert opened.run(gradient, {x: X}).tolist() == [4, 32]


def test_python_functions_that_wait_for_each_other_still_meet():
    barrier = threading.Barrier(2, timeout=20)

    def meet():
        return np.int64(barrier.wait())

    before, names = graph_of(lambda x: [sum(v1.py_func(meet, [], tf.int64) for _ in "ab")])
    with tf.Graph().as_default():
        tf.import_graph_def(saturate.optimize(before, outputs=names).model, name="")
        config = v1.ConfigProto(session_inter_op_thread_pool=[{"num_threads": 4}])
        with v1.Session(config=config) as opened:
            assert opened.run("y0:0") == 1


def in_a_default_session(graph_def, feeds):
    with tf.Graph().as_default(), v1.Session() as opened:
        tf.import_graph_def(graph_def, name="")
        return opened.run("y:0", feeds).tolist()


def test_a_value_added_to_itself_in_a_v1_branch_survives_grappler():
    with v1_graph() as graph:
        x = tf.sin(v1.placeholder(tf.float32, [2], name="x"))
        doubled = tf.cond(x[0] > 0, lambda: tf.cos(x + tf.maximum(x, x)), lambda: -x)
        tf.add(doubled, 1, name="y")
    optimized = saturate.optimize(graph.as_graph_def(), outputs=["y"]).model
    assert "Maximum" not in [node.op for node in optimized.node]
    assert in_a_default_session(optimized, {"x:0": X}) == pytest.approx(np.cos(2 * np.sin(X)) + 1)


def there_and_back(x):
    return tf.transpose(tf.transpose(tf.maximum(x, x)))


@pytest.mark.parametrize(
    "use",
    [
        lambda x: tf.reduce_min(tf.nn.elu(there_and_back(x)), 0),
        lambda x: tf.reduce_max(-there_and_back(x), 0),
        lambda x: tf.add_n([x, there_and_back(x) + 1]),
        lambda x: tf.stack([x, there_and_back(x)]),
        lambda x: there_and_back(x) * np.ones((2, 3), "f"),
    ],
)
@pytest.mark.parametrize("source", ["split", "V1 loop", "While"])
def test_grappler_does_not_take_a_later_output_for_the_first(source, use):
    def step(count, x, _):
        return count + 1, x, tf.reduce_sum(tf.sin(use(x)))

    rows = np.array([[0.5], [-1], [2], [-3]], "f")
    with v1_graph() if source == "V1 loop" else tf.Graph().as_default() as graph:
        x = tf.split(v1.placeholder(tf.float32, [4, 1], name="x"), 2)[1]
        start = 0, x, 0.0
        ends = (
            step(*start) if source == "split" else tf.while_loop(lambda n, *_: n < 2, step, start)
        )
        tf.add(ends[2], 1, name="y")
    result = saturate.optimize(graph.as_graph_def(), outputs=["y"], check=True)
    expected = step(0, tf.constant(rows[2:]), 0)[2].numpy() + 1
    assert in_a_default_session(result.model, {"x:0": rows}) == pytest.approx(expected, rel=1e-5)
    assert result.verdict.status == "equivalent"


def test_a_call_in_an_imported_graph_keeps_its_gradient():
    @tf.function(autograph=False)
    def clipped(x):
        return tf.sin(tf.cos(tf.maximum(tf.minimum(x, 1.5), -1.0)))

    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2], name="x")
        tf.add(clipped(x), clipped(-x), name="y")
    gradients = []
    for each in graph.as_graph_def(), saturate.optimize(graph.as_graph_def(), outputs=["y"]).model:
        with tf.Graph().as_default(), v1.Session() as opened:
            y, x = tf.import_graph_def(each, return_elements=["y:0", "x:0"], name="")
            gradients.append(opened.run(tf.gradients(y, x)[0], {x: [0.5, 1.25]}).tolist())
    assert gradients[1] == pytest.approx(gradients[0])
    unguarded = saturate.optimize(graph.as_graph_def(), outputs=["y"], assume="no_gradients")
    assert "ClipByValue" in str(unguarded.module)


@pytest.mark.parametrize("is_deep", [False, True])
def test_no_rewrite_lets_tensorflow_merge_a_buffer_that_is_written(is_deep):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2], name="x")
        copy = tf.sin(tf.maximum(x, x))
        copy = tf.raw_ops.DeepCopy(x=copy) if is_deep else tf.identity(copy)
        written = tf.raw_ops.InplaceAdd(x=copy, i=[0], v=[1.0])
        tf.identity(after(written, tf.sin(x)), name="y")
    result = saturate.optimize(graph.as_graph_def(), outputs=["y"])
    assert bool(result.stats.skipped) != is_deep
    assert in_a_default_session(result.model, {"x:0": X}) == pytest.approx(np.sin(X))
