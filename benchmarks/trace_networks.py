"""Trace Keras applications into a folder that `size.py` can measure.

    python benchmarks/trace_networks.py FOLDER

Each has a dynamic batch size. `baseline.tsv` gets what TensorFlow's best pipeline leaves of it.
"""

import argparse
import csv
from pathlib import Path

import keras
import tensorflow as tf
from size import count_tf_ops

import saturate

NETWORKS = [
    "ConvNeXtTiny",
    "EfficientNetV2B0",
    "MobileNetV3Small",
    "ResNet50V2",
    "VGG16",
    "Xception",
]
IMAGE = (96, 96, 3)
BEST = "tf-standard-pipeline,inline,tf-shape-inference,canonicalize,cse,tf-standard-pipeline"


def trace(name):
    model = getattr(keras.applications, name)(weights=None, input_shape=IMAGE)
    function = tf.function(lambda images: model(images))
    return str(saturate.load(function.get_concrete_function(tf.TensorSpec((None, *IMAGE)))))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where to write the programs")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "baseline.tsv").open("w", newline="") as file:
        table = csv.writer(file, delimiter="\t")
        table.writerow(["model", "tf_best_ops"])
        for name in NETWORKS:
            text = trace(name)
            (folder / f"{name}.mlir").write_text(text, encoding="utf-8")
            best = saturate.parse(tf.mlir.experimental.run_pass_pipeline(text, BEST))
            table.writerow([name, count_tf_ops(best)])


if __name__ == "__main__":
    main()
