"""Build the programs behind the README's figures. It needs TensorFlow, and no download.

    python benchmarks/corpus.py [FOLDER] [--small]

models/   Keras networks and training steps as MLIR, and what TensorFlow's best pipeline leaves
graphs/   generated GraphDefs with V1 conds, loops and variables
exports/  SavedModels, with their frozen graphs and Grappler's outputs
serving/  SavedModels to time

What is there already is kept. `--small` builds two of each kind.
"""

import argparse
import csv
import io
import sys
import warnings
from functools import partial
from itertools import count, islice
from pathlib import Path

import exports
import keras
import serving
import tensorflow as tf
from size import count_tf_ops

import saturate
from saturate.files import read_text, write_atomically
from tests.exports import lstm, text_encoder, traced_inference, traced_training
from tests.random_models import building
from tests.random_models.trial import KINDS, Recipe

BEST = "tf-standard-pipeline,inline,tf-shape-inference,canonicalize,cse,tf-standard-pipeline"
APPLICATIONS = "MobileNetV2 DenseNet121 EfficientNetB0 InceptionV3 NASNetMobile ResNet50"
GRAPHS, MAX_GRAPH_OPS = 60, 100


def application(name):
    return getattr(keras.applications, name)(weights=None)


def inference(make, *arguments):
    return traced_inference(make(*arguments))


def training(optimizer, make, *arguments):
    return traced_training(make(*arguments), optimizer)


MODELS = {
    "lstm_train": partial(training, "adam", lstm, 32),
    **{name.lower(): partial(inference, application, name) for name in APPLICATIONS.split()},
    "resnet50_train": partial(training, "sgd", application, "ResNet50"),
    "encoder12": partial(inference, text_encoder, 12),
    **{f"encoder{n}_train": partial(training, "adam", text_encoder, n) for n in (2, 12, 48)},
}


def graph_recipes():
    drawn = map(Recipe.of, count())
    chosen = (each for each in drawn if each.kind == KINDS[0] and each.ops <= MAX_GRAPH_OPS)
    return list(islice(chosen, GRAPHS))


def write_models(folder, names):
    table = io.StringIO()
    rows = csv.writer(table, delimiter="\t", lineterminator="\n")
    rows.writerow(["model", "tf_best_ops"])
    for name in names:
        if not (path := folder / f"{name}.mlir").exists():
            write_atomically(path, MODELS[name]())
        best = tf.mlir.experimental.run_pass_pipeline(read_text(path), BEST)
        rows.writerow([name, count_tf_ops(saturate.parse(best))])
    write_atomically(folder / "baseline.tsv", table.getvalue())


def write_graphs(folder, recipes):
    for recipe in recipes:
        building.write(recipe, folder / f"{recipe.seed}.pb")


def write_saved_models(build, folder, names):
    for name in names:
        build(folder, name)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", default="corpus")
    parser.add_argument("--small", action="store_true", help="two of each kind, to try it out")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="keras")
    parts = {
        "models": (write_models, MODELS),
        "graphs": (write_graphs, graph_recipes()),
        "exports": (partial(write_saved_models, exports.built), reversed(exports.MODELS)),
        "serving": (partial(write_saved_models, serving.built), reversed(serving.MODELS)),
    }
    for name, (write, items) in parts.items():
        print(f"building {arguments.folder / name}", file=sys.stderr)
        (arguments.folder / name).mkdir(parents=True, exist_ok=True)
        write(arguments.folder / name, list(items)[: 2 if arguments.small else None])


if __name__ == "__main__":
    main()
