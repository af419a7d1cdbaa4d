"""Compare with TensorFlow's passes on conds and loops, on their own tests, as a Markdown table.

    python benchmarks/control_flow.py CORPUS/tf-tests

TensorFlow runs the one pass that each file tests, and Saturate its default rules.
"""

import argparse
from pathlib import Path

import tensorflow as tf
from canonicalize import programs
from measure import print_header, print_row

import saturate
from saturate.files import read_text
from saturate.ir.count import count_ops, is_counted

PASSES = {
    "remove_unused_while_results.mlir": "func.func(tf-remove-unused-while-results)",
    "while_licm.mlir": "loop-invariant-code-motion",
    "hoist_loop_invariant.mlir": "func.func(tf-hoist-loop-invariant)",
    "merge_control_flow.mlir": "tf-merge-control-flow",
}
MEASURES = ("Ops", "Ops in loops", "Loop variables", "Conds")


def measures(module):
    ops = list(module.op.walk())
    loops = [op for op in ops if op.name == "tf.WhileRegion"]
    inside = {op for loop in loops for op in loop.walk() if op is not loop and is_counted(op)}
    conds = sum(op.name == "tf.IfRegion" for op in ops)
    return count_ops(module), len(inside), sum(len(loop.operands) for loop in loops), conds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print_header(["File", "Functions", *(f"{name}: input, TF, ours" for name in MEASURES)])
    for file, pipeline in PASSES.items():
        modules = map(saturate.parse, read_text(folder / file).split("// -----"))
        texts = [text for module in modules for _, text in programs(module)]
        sides = (
            map(saturate.parse, texts),
            (saturate.parse(tf.mlir.experimental.run_pass_pipeline(t, pipeline)) for t in texts),
            (saturate.optimize(text).module for text in texts),
        )
        totals = [map(sum, zip(*map(measures, side))) for side in sides]
        print_row([file, len(texts), *(", ".join(map(str, each)) for each in zip(*totals))])


if __name__ == "__main__":
    main()
