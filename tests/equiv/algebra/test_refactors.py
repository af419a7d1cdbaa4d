"""Refactors are proved, and bugs that look like them are not."""

import numpy as np
import pytest

import saturate
from tests.corpus import SHARED

tf = pytest.importorskip("tensorflow")
from tests.graph_mutants import mutant  # noqa: E402
from tests.refactors import BUGS, IMAGES, ROWS, VALID, batch_norm, folded, graphs, traced, w  # noqa: E402


def verdict(a, b, *assume, inputs=(ROWS,), **how):
    return saturate.equivalent(*graphs((a, b, inputs)), assume=assume, **{"time_limit": 4, **how})


@pytest.mark.parametrize("name", VALID)
def test_a_refactor_is_proved(name):
    a, b, inputs = VALID[name]
    random = np.random.default_rng(0)
    specs = traced(a, inputs).inputs
    arrays = [random.uniform(0, 2, [n or 4 for n in x.shape]).astype(x.dtype.name) for x in specs]
    results = [function(*map(tf.constant, arrays)) for function in (a, b)]
    np.testing.assert_allclose(*results, rtol=1e-3, atol=1e-4)
    found = verdict(a, b, "fast_math", inputs=inputs, time_limit=60)
    assert found, str(found)


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_found(name):
    a, b, inputs = BUGS[name]
    found = verdict(a, b, "fast_math", inputs=inputs, time_limit=60)
    assert found.status == "different", str(found)


@pytest.mark.parametrize("folder", sorted(SHARED.glob("refactors/*")), ids=lambda path: path.name)
def test_the_corpus(folder):
    found = saturate.equivalent(folder / "a.pbtxt", folder / "b.pbtxt", assume=["fast_math"])
    assert found.status == ("different" if folder.name.startswith("bug_") else "equivalent")


@pytest.mark.parametrize("name", ["channel_shuffle", "explicit_padding", "patch_embedding"])
def test_layout_needs_no_assumption(name):
    a, b, inputs = VALID[name]
    assert verdict(a, b, inputs=inputs, time_limit=60).assumptions == ()
    assert verdict(a, b, inputs=inputs, time_limit=60)


@pytest.mark.parametrize("name", ["attention_with_head_weights", "batch_norm_into_dense"])
def test_rounding_is_enough_where_nothing_cancels(name):
    a, b, inputs = VALID[name]
    assert verdict(a, b, "rounding", inputs=inputs, time_limit=60).assumptions == ("rounding",)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (lambda x: x - x, tf.zeros_like),
        (lambda x: x + 0.0, lambda x: x),
        (lambda x: 2 * x - x, lambda x: x),
        (lambda x: x * 1e30 * 1e-30, lambda x: x),
        (lambda x: x[:, :4] @ w(4, 2), lambda x: x @ np.pad(w(4, 2), [[0, 4], [0, 0]])),
        (lambda x: x * (x + 1), lambda x: x * x + x),
    ],
)
def test_rounding_alone_does_not_excuse_nan_infinity_or_zeros(a, b):
    assert not verdict(a, b, "rounding", time_limit=1)


@pytest.mark.parametrize(
    "name", ["attention_divided_last", "batch_norm_into_depthwise", "rms_norm"]
)
def test_no_mutant_is_proved(name):
    a, b = graphs(VALID[name])
    for kind in ("weight", "epsilon"):
        for changed, what in filter(None, (mutant(b, kind, seed) for seed in range(2))):
            assert not saturate.equivalent(a, changed, assume=["fast_math"], time_limit=1), what


def test_a_folded_constant_is_accepted_within_a_stated_bound():
    a, b, _ = VALID["batch_norm_into_next_dense"]
    found = verdict(a, b, "fast_math", inputs=[[None, 4]])
    assert 0 < found.folding.gap <= found.folding.bound < 5e-6
    assert f"within the bound of {found.folding.bound:.1e}" in str(found)


def nudged(x, share):
    x = x.copy()
    x.flat[3] *= 1 + share
    return x


@pytest.mark.parametrize(
    "b",
    [
        lambda x: batch_norm(x @ nudged(w(8, 4), 2e-7)),
        lambda x: batch_norm(x @ w(8, 4), 1.001e-3),
        lambda x: x @ nudged(w(8, 4) * folded()[0], 1e-5) + folded()[1],
        lambda x: x @ (w(8, 4) * folded(1.02e-3)[0]) + folded(1.02e-3)[1],
    ],
)
def test_a_changed_weight_or_epsilon_is_not(b):
    assert not verdict(lambda x: batch_norm(x @ w(8, 4)), b, "fast_math", time_limit=1)


def test_a_mask_does_not_hide_a_changed_bias():
    def scores(bias, x):
        return x + (1 - tf.cast(x > 0, x.dtype)) * -1e9 + bias

    assert not verdict(lambda x: scores(1.0, x), lambda x: scores(0.5, x) + 2.0, "fast_math")


def test_what_a_branch_guards_must_stay_guarded():
    def guarded(x):
        return tf.cond(tf.reduce_min(x) > 0, lambda: tf.sqrt(x), lambda: x)

    def masked(x):
        mask = tf.cast(tf.reduce_min(x) > 0, x.dtype)
        return mask * tf.sqrt(x) + (1 - mask) * x

    assert not verdict(guarded, masked, "fast_math")


def test_an_assertion_must_stay():
    def checked(x):
        tf.Assert(tf.reduce_sum(x) != 12345.5, [x])
        return x * 3 / 2

    assert verdict(checked, lambda x: checked(x * 1.0), "fast_math")
    assert not verdict(checked, lambda x: x * 1.5, "fast_math", time_limit=1)


def test_loops_that_start_alike_and_go_on_differently():
    def loop(step):
        def run(x):
            start = tf.constant(0), x, x
            return tf.while_loop(lambda n, *_: n < tf.shape(x)[0] + 9, step, start)[1]

        return run

    a = loop(lambda n, p, q: (n + 1, p + q / 3, q * 0.5))
    assert verdict(a, loop(lambda n, p, q: (n + 1, (3 * p + q) / 3, q / 2)), "fast_math")
    assert not verdict(a, loop(lambda n, p, q: (n + 1, p + q / 3, p * 0.5)), "fast_math")


def test_an_unknown_says_where_the_proof_stops():
    def model(second):
        def run(x):
            for name, kernel in (
                ("first", w(3, 3, 4, 4)),
                ("second", second),
                ("third", w(1, 1, 4, 4)),
            ):
                with tf.name_scope(name):
                    x = tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME"))
            return x

        return run

    a, b = model(w(2, 2, 4, 4)), model(nudged(w(2, 2, 4, 4), 3e-7))
    found = verdict(a, b, "fast_math", inputs=[IMAGES])
    assert (found.status, found.stop.a, found.stop.b) == (
        "unknown",
        *["second/Conv2D (Conv2D)"] * 2,
    )
    assert (found.stop.proved_ops, found.stop.ops) == (2, 6)
    assert found.weight.startswith("second/Conv2D/filter in A, second/Conv2D/filter in B (1 of 64")
    assert found.largest_difference > 0
    assert "the proof stops, after 2 of A's 6 ops, at:" in str(found)
    assert found.to_json()["stop"]["proved_ops"] == 2


def chained(x, count):
    for n in range(count):
        x = x @ w(256, 256, name=str(n))
    return x


@pytest.mark.parametrize(
    ("a", "b", "shape", "assume"),
    [
        (lambda x: tf.nn.max_pool2d(x, 1, 1, "VALID"), lambda x: x, [1, 2, 2, 1], []),
        (lambda x: x @ tf.transpose(x), lambda x: x * tf.transpose(x), [3, 1], ["rounding"]),
        (lambda x: x, lambda x: tf.reshape(x, [-1, tf.shape(x)[1]]), [None, None], []),
        (
            lambda x: x,
            lambda x: tf.reshape(tf.reshape(x, [-1]), [tf.shape(x)[0], -1]),
            [None, 4],
            [],
        ),
        (lambda x: (x * 4096 + x * 0.001 - x * 4096) * 1e3 + x, lambda x: x, [3], ["fast_math"]),
        (lambda x: tf.square(tf.sqrt(x)), lambda x: x, [1024, 256], ["rounding"]),
        (lambda x: x + chained(x, 7), lambda x: x, [1024, 256], ["fast_math"]),
    ],
    ids=["infinity", "zero", "empty rows", "empty batch", "hidden term", "root", "long chain"],
)
def test_what_differs_only_at_an_edge_is_not_proved(a, b, shape, assume):
    assert not verdict(a, b, *assume, inputs=[shape], time_limit=1)
