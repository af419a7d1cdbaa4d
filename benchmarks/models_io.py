"""What `saturate opt` costs on a Keras model, and what it does to TensorFlow's times.

    python benchmarks/models_io.py [--runs 30] [--cpu-time] [APPLICATION ...]

Each of `keras.applications` (by default ResNet50) gets random weights, and is exported as a
SavedModel and frozen. Sessions on the original and on the result take turns, in one process.
"""

import argparse
import gc
import statistics
import tempfile
import time
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from measure import measure, print_header, print_row
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.saved_model.loader_impl import parse_saved_model

v1 = tf.compat.v1
LOADS = 3


def write_models(application, folder, side=224):
    """A SavedModel and a frozen graph, with an input for them."""
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    make = getattr(keras.applications, application)
    model = make(weights=None, input_shape=(side, side, 3), classifier_activation=None)
    for weight in model.weights:
        if len(weight.shape) == 1:  # these start as all ones or zeros, which rules would remove
            weight.assign(weight + rng.uniform(-0.1, 0.1, weight.shape))
    images = rng.normal(size=(8, side, side, 3)).astype(np.float32)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)  # without true statistics, the signal dies out on its way
    saved, frozen = folder / application, folder / f"{application}.pb"
    spec = tf.TensorSpec(model.input_shape, name="x")
    model.export(str(saved), verbose=False, input_signature=[spec])
    function = tf.function(lambda x: model(x, training=False)).get_concrete_function(spec)
    graph_def = convert_variables_to_constants_v2(function).graph.as_graph_def()
    frozen.write_bytes(graph_def.SerializeToString())
    return [saved, frozen], images[:1]


def count_nodes(path):
    if path.is_dir():
        graph_def = parse_saved_model(str(path)).meta_graphs[0].graph_def
    else:
        graph_def = v1.GraphDef.FromString(path.read_bytes())
    return len(graph_def.node) + sum(len(each.node_def) for each in graph_def.library.function)


def load(path, grappler, image):
    """A function that infers. It has run once, since that is when Grappler does its work."""
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = not grappler
    session = v1.Session(graph=tf.Graph(), config=config)
    feed, fetch = "x:0", "Identity:0"
    with session.graph.as_default():
        if path.is_dir():
            meta_graph = v1.saved_model.load(session, ["serve"], str(path))
            signature = meta_graph.signature_def["serving_default"]
            feed, fetch = (
                x.name for x in (*signature.inputs.values(), *signature.outputs.values())
            )
        else:
            tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()), name="")

    def infer():
        return session.run(fetch, {feed: image})

    infer()
    return infer


def in_turns(functions, count, clock):
    """The seconds of each call, by function, and what each returned last."""
    seconds, results = [[] for _ in functions], [None] * len(functions)
    for turn in range(count):
        for index in range(len(functions))[:: -1 if turn % 2 else 1]:
            results[index] = None
            gc.collect()
            started = clock()
            results[index] = functions[index]()
            seconds[index].append(clock() - started)
    return seconds, results


def compare(paths, grappler, image, runs, clock):
    loads, infer = in_turns([lambda p=p: load(p, grappler, image) for p in paths], LOADS, clock)
    (before, after), answers = in_turns(infer, runs, clock)
    low, middle, high = statistics.quantiles([b / a for a, b in zip(before, after)])
    return [
        " → ".join(f"{statistics.median(each):.2f}" for each in loads),
        " → ".join(f"{1000 * statistics.median(each):.1f}" for each in (before, after)),
        f"{middle:.2f} ({low:.2f} to {high:.2f})",
        f"{np.abs(answers[0] - answers[1]).max():.0e}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("applications", nargs="*", default=["ResNet50"])
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--cpu-time", action="store_true", help="steadier on a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    times = []
    print_header(["Model", "Nodes", "`opt` (s)", "CPU (s)", "Peak (MB)"])
    for application in arguments.applications:
        with tempfile.TemporaryDirectory() as folder:
            models, image = write_models(application, Path(folder))
            for model in models:
                name = f"{application}, {'SavedModel' if model.is_dir() else 'frozen'}"
                paths = [model, model.with_name(f"optimized_{model.name}")]
                run = measure("-m", "saturate", "opt", paths[0], "-o", paths[1])
                nodes = " → ".join(str(count_nodes(path)) for path in paths)
                print_row([name, nodes, run.seconds, run.cpu_seconds, run.mb])
                for label, grappler in (("on", True), ("off", False)):
                    cells = compare(paths, grappler, image, arguments.runs, clock)
                    times.append([name, label, *cells])
    print()
    ratio = "After ÷ before (quartiles)"
    print_header(["Model", "Grappler", "Load (s)", "Inference (ms)", ratio, "Largest difference"])
    for row in times:
        print_row(row)


if __name__ == "__main__":
    main()
