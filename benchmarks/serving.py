"""The time of one inference in a default TensorFlow, before and after `saturate opt`.

    python benchmarks/serving.py FOLDER [MODEL ...] [--tflite]

The models are built once, into FOLDER. Each is called through its signature with a batch of one,
by turns with the others, and each share is the median of those of all turns.
"""

import argparse
import multiprocessing
import statistics
import time
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from measure import measure, print_header, print_row
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tests import exports

APPLICATIONS = ("MobileNetV2", "MobileNetV3Small", "EfficientNetB0", "ResNet50", "DenseNet121")
MODELS = {
    **{
        name: partial(getattr(keras.applications, name), weights=None, input_shape=(160, 160, 3))
        for name in APPLICATIONS
    },
    "U-Net": partial(exports.u_net, side=128),
    "encoder": partial(exports.text_encoder, blocks=4, width=256),
    "ViT": exports.vision_transformer,
    "LSTM": partial(exports.lstm, width=128),
    "GRU": partial(exports.bidirectional_gru, steps=128, width=128),
}
FLAGS = {
    "default": [],
    "fast": ["--freeze", "--assume=fast_math", "--assume=no_gradients", "--cost=latency"],
}
TOKENS = 128


def built(folder, name):
    if not (folder / name / "original/saved_model.pb").exists():
        exports.save(exports.trained(MODELS[name]), folder / name / "original")
    return folder / name


def times(folder, seconds):
    """Of the original, of its frozen graph, and of each output."""
    models = [tf.saved_model.load(str(folder / each)) for each in ("original", *FLAGS)]
    functions = [model.signatures["serving_default"] for model in models]
    functions.insert(1, convert_variables_to_constants_v2(functions[0]))
    spec, random = functions[0].inputs[0], np.random.default_rng(0)
    shape = [1, *(size or TOKENS for size in spec.shape[1:])]
    x = random.normal(size=shape) if spec.dtype.is_floating else random.integers(1, 999, shape)
    x = tf.constant(x, spec.dtype)
    for _ in range(3):
        expected, *others = (tf.nest.flatten(function(x=x))[0].numpy() for function in functions)
    for found in others:
        np.testing.assert_allclose(found, expected, atol=2e-3 * np.abs(expected).max())
    turns, deadline = [], time.monotonic() + seconds
    while len(turns) < 20 or time.monotonic() < deadline:
        turns.append([0.0] * len(functions))
        for index in random.permutation(len(functions)):
            start = time.perf_counter()
            functions[index](x=x)
            turns[-1][index] = time.perf_counter() - start
    return np.array(turns)


def converts(path):
    try:
        return bool(tf.lite.TFLiteConverter.from_saved_model(str(path)).convert())
    except Exception:
        return False


def apart(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def row(name, arguments):
    if not (folder := arguments.folder / name).exists():
        apart(built, arguments.folder, name)
    for variant, flags in FLAGS.items():
        run = measure("-m", "saturate", "opt", folder / "original", "-o", folder / variant, *flags)
    original, frozen, default, fast = apart(times, folder, arguments.seconds).T
    pairs = (default, original), (frozen, original), (fast, original), (fast, frozen)
    shares = [float(np.median(a / b)) for a, b in pairs]
    cells = [name, f"{np.median(original) * 1000:.1f}", *shares, f"{run.seconds:.0f}"]
    if arguments.tflite:
        both = (apart(converts, folder / each) for each in ("original", "default"))
        cells.append(" → ".join("yes" if each else "no" for each in both))
    print_row(cells)
    return shares


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="MODEL")
    parser.add_argument("--seconds", type=float, default=15, help="of timing, for each model")
    parser.add_argument("--tflite", action="store_true", help="also convert, before and after")
    arguments = parser.parse_args()
    columns = ["Model", "Original (ms)", "Default", "Frozen", "Fast", "Fast ÷ frozen", "`opt` (s)"]
    print_header(columns + ["TFLite"] * arguments.tflite)
    rows = [row(name, arguments) for name in arguments.names or MODELS]
    print_row(["Geometric mean", "", *map(statistics.geometric_mean, zip(*rows)), ""])


if __name__ == "__main__":
    main()
