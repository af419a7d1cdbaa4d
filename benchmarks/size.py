"""Count the `tf.*` ops that are left of each model, beside TensorFlow's best, as a Markdown table.

    python benchmarks/size.py CORPUS/models [--verify]

The folder holds `NAME.mlir` and `baseline.tsv`, which gives TensorFlow's counts.
"""

import argparse
import csv
from pathlib import Path
from statistics import geometric_mean

from measure import print_header, print_row

import saturate
from saturate.files import read_text

SETTINGS = {
    "default": (),
    "fast_math": ("fast_math",),
    "no_gradients": ("fast_math", "no_gradients"),
}


def count_tf_ops(module):
    return sum(op.name.startswith("tf.") for op in module.op.walk())


def verify_in_tensorflow(module):
    import tensorflow as tf

    tf.mlir.experimental.run_pass_pipeline(str(module), "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, help="the folder of models")
    parser.add_argument("--verify", action="store_true", help="have TensorFlow verify each output")
    arguments = parser.parse_args()

    columns = [column for name in SETTINGS for column in (f"`{name}`", "Ratio")]
    print_header(["Model", "Input", "TensorFlow", *columns])
    ratios = {name: [] for name in SETTINGS}
    baseline = read_text(arguments.models / "baseline.tsv").splitlines()
    for row in csv.DictReader(baseline, delimiter="\t"):
        module = saturate.parse(read_text(arguments.models / f"{row['model']}.mlir"))
        best = int(row["tf_best_ops"])
        cells = [row["model"], f"{count_tf_ops(module):,}", f"{best:,}"]
        for name, assume in SETTINGS.items():
            result = saturate.optimize(module, assume=assume)
            if arguments.verify:
                verify_in_tensorflow(result.module)
            count, reason = count_tf_ops(result.module), result.stats.stop_reason
            ratios[name].append(count / best)
            note = "" if reason == "saturated" else f" ({reason})"
            cells += [f"{count:,}{note}", f"{count / best:.3f}"]
        print_row(cells)
    means = [cell for each in ratios.values() for cell in ("", f"{geometric_mean(each):.3f}")]
    print_row(["Geometric mean", "", "", *means])


if __name__ == "__main__":
    main()
