"""Optimize programs built with TensorFlow's Python API, and have TensorFlow run both.

    python benchmarks/generated.py [--programs 2000] [--first SEED] [--jobs N] [--keep FOLDER]

Exits with 1 if any shows a difference or a crash. `--rules` tries rule files of your own.
`--functional` takes only V1 graphs, writes them with `--form functional`, and asks for a proof too.
`--built FOLDER` takes the graphs that `corpus.py` wrote there, and asks for a proof too.
"""

import argparse
import multiprocessing
import statistics
import sys
import tempfile
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path

from measure import print_header, print_row

from tests.random_models.trial import KINDS, Recipe, judged, trial


def trial_of_built(folder, recipe):
    source = folder / f"{recipe.seed}.pb"
    with tempfile.TemporaryDirectory() as scratch:
        return judged(recipe, [source, Path(scratch, "out.pb")], recipe.ops, proves=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--jobs", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--rules", action="append", help="as for saturate opt")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the files there")
    parser.add_argument("--functional", action="store_true")
    parser.add_argument("--built", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    proves = arguments.functional or arguments.built
    drawn = (Recipe.of(seed, arguments.rules or ["default"]) for seed in count(arguments.first))
    if arguments.functional:
        drawn = (each._replace(form="functional") for each in drawn if each.kind == KINDS[0])
    recipes = list(islice(drawn, arguments.programs))
    run = partial(trial, folder=arguments.keep, proves=arguments.functional)
    if arguments.built:
        recipes = [Recipe.of(int(path.stem)) for path in sorted(arguments.built.glob("*.pb"))]
        run = partial(trial_of_built, arguments.built)
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)

    reports = []
    with suppress(KeyboardInterrupt), multiprocessing.Pool(arguments.jobs) as pool:
        for report in pool.imap_unordered(run, recipes):
            reports.append(report)
            if report.fault or report.obstacle:
                said = report.fault or f"not compared: {report.obstacle}"
                print(f"seed {report.recipe.seed}, {report.recipe.kind}: {said}", file=sys.stderr)
            elif proves and not report.is_proved:
                print(f"seed {report.recipe.seed}: not proved", file=sys.stderr)
            if len(reports) % 100 == 0:
                print(f"{len(reports):,} programs", file=sys.stderr)

    counted = {
        "Optimized whole": lambda report: report.is_whole,
        "Compared": lambda report: not report.obstacle,
        "With gradients": lambda report: report.gradients,
        **({"Proved": lambda report: report.is_proved} if proves else {}),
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
