import numpy as np
import pytest


@pytest.fixture
def build(tf):
    """The GraphDef that a function makes with the V1 API, control flow included."""

    def build(make):
        tf.compat.v1.disable_control_flow_v2()
        try:
            with tf.Graph().as_default() as graph:
                make(tf.compat.v1)
        finally:
            tf.compat.v1.enable_control_flow_v2()
        return graph.as_graph_def()

    return build


@pytest.fixture
def session(tf):
    """A session that runs a GraphDef, or the SavedModel in a folder, with no optimizer on."""
    config = tf.compat.v1.ConfigProto(allow_soft_placement=True, operation_timeout_in_ms=20_000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    opened = []

    def session(program):
        opened.append(tf.compat.v1.Session(graph=tf.Graph(), config=config))
        with opened[-1].graph.as_default():
            if isinstance(program, tf.compat.v1.GraphDef):
                tf.import_graph_def(program, name="")
            else:
                tf.compat.v1.saved_model.load(opened[-1], ["serve"], str(program))
        return opened[-1]

    yield session
    for each in opened:
        each.close()


@pytest.fixture
def floats():
    return lambda *shape: np.random.default_rng(0).normal(size=shape).astype(np.float32)
