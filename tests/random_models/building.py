"""A recipe as a graph, a function or a SavedModel, and optimized. This runs where TensorFlow is."""

from functools import lru_cache

import numpy as np
import tensorflow as tf
from tensorflow.python.saved_model.loader_impl import parse_saved_model

import saturate
from saturate.runtime.functions import FunctionRunner
from tests.random_models.blocks import State, fill
from tests.random_models.scope import Scope, Value

v1 = tf.compat.v1


def _results(recipe, random, state, inputs):
    s = Scope(random, [Value(x, shape) for x, shape in zip(inputs, recipe.shapes)], state)
    fill(s, recipe.ops)
    flat = [tf.reshape(x, [-1]) for x in s.leftovers()]
    count = len(recipe.outputs) - 1
    results = [tf.concat(flat[n::count] or flat[:1], 0) for n in range(count)]
    with s.in_order():
        results.append(inputs[0] * 2)  # fetching it runs every effect
    return results


def _specs(recipe):
    return [tf.TensorSpec(s, name=name) for s, name in zip(recipe.declared, recipe.inputs)]


def _traced(recipe):
    random = np.random.default_rng(recipe.seed)
    state = State(random, recipe.kind)

    def model(*inputs):
        return dict(zip(recipe.outputs, _results(recipe, random, state, inputs)))

    return tf.function(model, autograph=False).get_concrete_function(*_specs(recipe)), state


def _write_graph(recipe, path):
    random = np.random.default_rng(recipe.seed)
    is_v1 = recipe.kind != "graph with If and While"
    (v1.disable_control_flow_v2 if is_v1 else v1.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            state = State(random, recipe.kind)
            inputs = [v1.placeholder(s.dtype, s.shape, s.name) for s in _specs(recipe)]
            results = _results(recipe, random, state, inputs)
            outputs = {name: tf.identity(y, name) for name, y in zip(recipe.outputs, results)}
            init = tf.group(
                v1.global_variables_initializer(), v1.tables_initializer(), name="start"
            )
            if recipe.is_graph:
                path.write_bytes(graph.as_graph_def().SerializeToString())
                return graph.as_graph_def()
            with v1.Session() as session:
                session.run(init)
                fed = dict(zip(recipe.inputs, inputs))
                v1.saved_model.simple_save(
                    session, str(path), fed, outputs, v1.tables_initializer()
                )
            return graph.as_graph_def()
    finally:
        v1.enable_control_flow_v2()


def _count(graph_def):
    return len(graph_def.node) + sum(len(each.node_def) for each in graph_def.library.function)


def write(recipe, path):
    """Write the original, and count its ops."""
    if recipe.kind == "function":
        return _count(_original(recipe)[0].graph.as_graph_def())
    if recipe.kind != "SavedModel":
        return _count(_write_graph(recipe, path))
    function, state = _traced(recipe)
    model = tf.Module()
    model.state = [*state.variables, *filter(None, (state.static, state.mutable))]
    tf.saved_model.save(model, str(path), function)
    return _count(parse_saved_model(str(path)).meta_graphs[0].graph_def)


def optimize(recipe, source, target):
    if recipe.kind == "function":
        return _optimized(recipe).stats
    ends = {"inputs": recipe.inputs, "outputs": recipe.fetches} if recipe.is_graph else {}
    return saturate.optimize(source, output=target, **ends, **recipe.options).stats


def check(recipe, source, target):
    """Without `start`, with which every use of a variable would race."""
    ends = {"inputs": recipe.inputs, "outputs": recipe.outputs} if recipe.is_graph else {}
    return saturate.equivalent(source, target, **ends, assume=recipe.assume).status


_original = lru_cache(1)(_traced)


@lru_cache(1)
def _optimized(recipe):
    return saturate.optimize(_original(recipe)[0], **recipe.options)


def open_function(recipe, is_optimized):
    function, state = _original(recipe)
    state.reset()
    chosen = _optimized(recipe).model if is_optimized else function
    return FunctionRunner(chosen, dict(enumerate(state.variables)), state)
