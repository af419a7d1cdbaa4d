"""Optimize programs built with TensorFlow's Python API, and have TensorFlow run both.

    python benchmarks/generated.py [--programs 2000] [--first SEED] [--jobs N] [--keep FOLDER]

Exits with 1 if any shows a difference or a crash. `--rules` tries rule files of your own.
"""

import argparse
import multiprocessing
import statistics
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from measure import print_header, print_row

from tests.random_models.trial import KINDS, Recipe, trial


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--jobs", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--rules", action="append", help="as for saturate opt")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the files there")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.programs)
    recipes = [Recipe.of(seed, arguments.rules or ["default"]) for seed in seeds]
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)

    reports = []
    with suppress(KeyboardInterrupt), multiprocessing.Pool(arguments.jobs) as pool:
        for report in pool.imap_unordered(partial(trial, folder=arguments.keep), recipes):
            reports.append(report)
            if report.fault or report.obstacle:
                said = report.fault or f"not compared: {report.obstacle}"
                print(f"seed {report.recipe.seed}, {report.recipe.kind}: {said}", file=sys.stderr)
            if len(reports) % 100 == 0:
                print(f"{len(reports):,} programs", file=sys.stderr)

    counted = {
        "Optimized whole": lambda report: report.is_whole,
        "Compared": lambda report: not report.obstacle,
        "With gradients": lambda report: report.gradients,
        "Faults": lambda report: bool(report.fault),
    }
    print_header(["Kind", "Programs", "Ops: least", "median", "most", *counted])
    for kind in (*KINDS, "All"):
        if own := [each for each in reports if kind in (each.recipe.kind, "All")]:
            sizes = [each.ops for each in own if each.ops] or [0]
            spread = min(sizes), round(statistics.median(sizes)), max(sizes)
            print_row([kind, len(own), *spread, *(sum(map(f, own)) for f in counted.values())])
    sys.exit(any(each.fault for each in reports))


if __name__ == "__main__":
    main()
