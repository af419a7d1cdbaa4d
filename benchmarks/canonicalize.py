"""Compare op counts with TensorFlow on its own canonicalization tests, as a Markdown table.

    python benchmarks/canonicalize.py CORPUS/tf-tests

TensorFlow runs the pass that each file tests, and Saturate assumes what it does. Each function
runs alone, with those that it calls. The functions where Saturate leaves more ops are listed last.
"""

import argparse
from pathlib import Path

import tensorflow as tf
from measure import print_header, print_row

import saturate
from saturate.errors import SaturateError
from saturate.files import read_text
from saturate.ir.core import Block, Op
from saturate.ir.count import is_counted

PIPELINES = {
    "canonicalize.mlir": "func.func(canonicalize)",
    "constant-fold.mlir": "canonicalize",
    "tf_trait_folds.mlir": "tf-standard-pipeline",
    "optimize.mlir": "func.func(tf-optimize)",
}


def programs(module):
    """The name of each public function, and the text of a program with just what it needs."""
    functions = module.functions
    for name, function in functions.items():
        if function.attrs.value("sym_visibility") == "private":
            continue
        needed = [function]
        for each in needed:
            named = {symbol for op in each.walk() for symbol in op.attrs.symbols}
            needed += [op for key, op in functions.items() if key in named and op not in needed]
        yield name, str(module.with_op(Op("builtin.module", regions=[[Block((), needed)]])))


def size(module, name):
    return sum(map(is_counted, module.functions[name].walk()))


def tally(excess):
    fewer, more = sum(count < 0 for count in excess), sum(count > 0 for count in excess)
    return len(excess), fewer, excess.count(0), more, f"{1 - more / len(excess):.1%}"


def compare(folder):
    print_header(["File", "Functions", "Fewer ops", "As many", "More", "No more"])
    everything, larger, refused = [], [], []
    for file, pipeline in PIPELINES.items():
        excess = []
        for name, text in programs(saturate.parse(read_text(folder / file))):
            try:
                theirs = tf.mlir.experimental.run_pass_pipeline(text, pipeline)
            except tf.errors.OpError:
                refused.append(name)
                continue
            ours = saturate.optimize(text, assume=["fast_math", "no_gradients"]).module
            try:
                tf.mlir.experimental.run_pass_pipeline(str(ours), "")
            except tf.errors.OpError as error:
                raise SaturateError(f"{name} does not verify: {error.message}") from None
            excess.append(size(ours, name) - size(saturate.parse(theirs), name))
            larger += [f"{name} (+{excess[-1]})"] * (excess[-1] > 0)
        everything += excess
        print_row([file, *tally(excess)])
    print_row(["All", *tally(everything)])
    print("\nMore ops:", ", ".join(larger))
    print("\nLeft out, as TensorFlow refuses them:", ", ".join(refused) or "none")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tests", type=Path, help="the folder of TensorFlow's MLIR tests")
    compare(parser.parse_args().tests)
