"""TensorFlow as the judge: what programs do in it, as plain values that can be compared."""

from contextlib import contextmanager

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1
text_format = pytest.importorskip("google.protobuf.text_format")


@contextmanager
def v1_graph():
    """A default graph in which conds and loops are made of Switch and Merge nodes."""
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        v1.enable_control_flow_v2()


def build(make):
    with v1_graph() as graph:
        make()
    return graph.as_graph_def()


def session(graph_def=None):
    """It runs the graph as it is, with no optimizer on."""
    config = v1.ConfigProto(
        allow_soft_placement=True, operation_timeout_in_ms=60_000, device_count={"CPU": 2}
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    with tf.Graph().as_default() as graph:
        if graph_def is not None:
            tf.import_graph_def(graph_def, name="")
    return v1.Session(graph=graph, config=config)


def sample(dtype, shape):
    dims = [] if shape.rank is None else [2 if dim is None else dim for dim in shape]
    rng = np.random.default_rng(0)
    if dtype == tf.string:
        return rng.choice(np.array([b"pear", b"fig", b"?"], object), dims)
    values = rng.normal(size=dims) if dtype.is_floating else rng.integers(1, 3, dims)
    return np.asarray(values, dtype.as_numpy_dtype)


def served(folder, given=None):
    """Each signature's answers in a session, as a server gets them. Twice, to show the state."""
    with session() as opened, opened.graph.as_default():
        signatures = v1.saved_model.load(opened, ["serve"], str(folder)).signature_def
        answers = []
        for key in sorted(key for key in signatures if not key.startswith("__")) * 2:
            feeds = {
                info.name: (given or {}).get(
                    info.name, sample(tf.as_dtype(info.dtype), tf.TensorShape(info.tensor_shape))
                )
                for info in signatures[key].inputs.values()
            }
            fetches = {name: info.name for name, info in signatures[key].outputs.items()}
            answers.append({key: opened.run(fetches, feeds)})
    return answers


def called(model, given=None):
    """Each signature's answers and gradients in Python."""
    answers = {}
    for key, function in sorted(model.signatures.items()):
        inputs = {
            name: tf.constant((given or {}).get(name, sample(spec.dtype, spec.shape)), spec.dtype)
            for name, spec in function.structured_input_signature[1].items()
        }
        with tf.GradientTape() as tape:
            outputs = function(**inputs)
        floats = [output for output in outputs.values() if output.dtype.is_floating]
        variables = sorted(tape.watched_variables(), key=lambda variable: variable.name)
        gradients = tape.gradient(floats, variables) if floats else []
        answers[key] = outputs, [None if g is None else tf.convert_to_tensor(g) for g in gradients]
    return answers


def assert_same(actual, expected):
    tf.nest.assert_same_structure(actual, expected)
    for a, b in zip(
        *(tf.nest.flatten(each, expand_composites=True) for each in (actual, expected))
    ):
        a, b = np.asarray(a), np.asarray(b)
        if a.dtype.kind == "f":
            np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-6, strict=True)
        else:
            np.testing.assert_array_equal(a, b, strict=True)
