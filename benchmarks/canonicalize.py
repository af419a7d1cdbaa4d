"""Compare op counts with TensorFlow on its own canonicalization tests, as a Markdown table.

    python benchmarks/canonicalize.py CORPUS/tf-tests

TensorFlow runs the pass that each file tests, and Saturate runs with `fast_math`. The functions
where Saturate leaves more ops are listed last.
"""

import argparse
from pathlib import Path

import tensorflow as tf
from measure import print_header, print_row

import saturate
from saturate.files import read_text
from saturate.ir.count import is_counted

PIPELINES = {
    "canonicalize.mlir": "func.func(canonicalize)",
    "constant-fold.mlir": "canonicalize",
    "tf_trait_folds.mlir": "tf-standard-pipeline",
    "optimize.mlir": "func.func(tf-optimize)",
}


def sizes(module):
    """The number of ops in each function that has a body."""
    functions = module.functions.items()
    return {name: sum(map(is_counted, op.walk())) for name, op in functions if op.regions[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tests", type=Path, help="the folder of TensorFlow's MLIR tests")
    arguments = parser.parse_args()

    print_header(["File", "Functions", "Fewer ops", "As many", "More", "No more"])
    everything, larger = [], []
    for name, pipeline in PIPELINES.items():
        text = read_text(arguments.tests / name)
        theirs = sizes(saturate.parse(tf.mlir.experimental.run_pass_pipeline(text, pipeline)))
        ours = sizes(saturate.optimize(text, assume="fast_math").module)
        excess = {function: ours.get(function, 0) - size for function, size in theirs.items()}
        larger += [f"{function} (+{count})" for function, count in excess.items() if count > 0]
        everything += excess.values()
        print_row([name, *tally(list(excess.values()))])
    print_row(["All", *tally(everything)])
    print("\nMore ops:", ", ".join(larger))


def tally(excess):
    fewer, more = sum(count < 0 for count in excess), sum(count > 0 for count in excess)
    return len(excess), fewer, excess.count(0), more, f"{1 - more / len(excess):.1%}"


if __name__ == "__main__":
    main()
