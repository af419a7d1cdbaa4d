"""Time `saturate opt` beside TensorFlow's tf-standard-pipeline, and print Markdown tables.

    python benchmarks/speed.py CORPUS/models [--only resnet50 bert] [--repeats 3]

Each tool runs as a whole process, from reading the file to writing the result; the two take turns,
and the median counts. "No imports" starts the clock once the tool's libraries are loaded. Memory
is the peak sum of resident sizes over the process tree.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from measure import measure, measure_opt, print_header, print_row

from saturate.optimize.statistics import STAGES

TENSORFLOW = """
import pathlib, sys, time
import tensorflow as tf
source, target = map(pathlib.Path, sys.argv[1:])
run = tf.mlir.experimental.run_pass_pipeline
started = time.perf_counter()
target.write_text(run(source.read_text(), "tf-standard-pipeline"))
print(time.perf_counter() - started)
"""
SATURATE_AFTER_IMPORTS = """
import sys, time
import saturate.api, saturate.cli.opt, saturate.optimize.session
from saturate.cli import main
saturate.optimize("module {}")  # leaves an idle process that has imported egglog
started = time.perf_counter()
try:
    main()
finally:
    print(time.perf_counter() - started)
"""


def printed_seconds(run):
    return float(run.output.split()[-1])


def compare(model, output, repeats, peer):
    ours, inner, theirs = [], [], []
    for _ in range(repeats):
        ours.append(measure_opt(model))
        if peer:
            inner.append(measure("-c", SATURATE_AFTER_IMPORTS, "opt", model, "-o", output))
            theirs.append(measure("-c", TENSORFLOW, model, output, python=peer))
    seconds = statistics.median(run.seconds for run in ours)
    cells = [model.stem, f"{ours[0].stats['ops_before']:,}", seconds]
    cells += [statistics.median(run.cpu_seconds for run in ours), max(run.mb for run in ours)]
    if peer:
        their_seconds = statistics.median(run.seconds for run in theirs)
        ours_inside = statistics.median(map(printed_seconds, inner))
        theirs_inside = statistics.median(map(printed_seconds, theirs))
        cells += [their_seconds, max(run.mb for run in theirs), seconds / their_seconds]
        cells += [ours_inside, theirs_inside, ours_inside / theirs_inside]
    print_row(cells)
    stages = [statistics.median(run.stats["seconds"].get(s, 0.0) for run in ours) for s in STAGES]
    return [model.stem, *stages, seconds - sum(stages)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path, help="MLIR files, or folders of them")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the models to run, by stem")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-tensorflow", action="store_true", help="time only Saturate")
    parser.add_argument(
        "--peer-python",
        default=sys.executable,
        help="a Python with only TensorFlow, which imports faster without SciPy beside it",
    )
    arguments = parser.parse_args()
    peer = None if arguments.no_tensorflow else arguments.peer_python
    models = [
        model
        for path in arguments.models
        for model in (sorted(path.glob("*.mlir")) if path.is_dir() else [path])
        if not arguments.only or model.stem in arguments.only
    ]
    if not models:
        parser.error("no model found")
    models.sort(key=lambda model: model.stat().st_size)

    measure_opt(models[0])  # fills the caches of bytecode and of parsed rules
    columns = ["Model", "Ops", "Seconds", "CPU seconds", "MB"]
    if peer:
        columns += ["TF seconds", "TF MB", "Ratio", "No imports", "TF no imports", "Ratio"]
    print_header(columns)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.mlir")
        stages = [compare(m, output, arguments.repeats, peer) for m in models]
    print()
    print_header(["Model", *STAGES, "start, print, exit"])
    for row in stages:
        print_row(row)


if __name__ == "__main__":
    main()
