"""Compare the greedy and ILP extractors, and print a Markdown table.

    python benchmarks/extraction.py CORPUS/egraphs/*.json
    python benchmarks/extraction.py CORPUS/models/*.mlir [--assume fast_math] [--cost flops]

A program is saturated first. Every result is checked to be complete and free of cycles.
"""

import argparse
import gc
import time
from pathlib import Path

from measure import print_header, print_row

import saturate
from saturate.extract import extract
from saturate.extract.choices import evaluate
from saturate.lab.egraph_json import read_egraph


def problem_of(path, **options):
    if path.suffix == ".json":
        return read_egraph(path).problem
    with saturate.start(path, **options) as session:
        session.run()
        return session.problem()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="+", type=Path, help="e-graphs in JSON, or programs")
    parser.add_argument("--assume", action="append", default=[])
    parser.add_argument("--cost", default="ops")
    parser.add_argument("--time-limit", type=float, default=60, help="of the ILP solver")
    arguments = parser.parse_args()

    gc.disable()  # a collection would be charged to whichever extractor it fell on
    print_header(["E-graph", "Classes", "Nodes", "Greedy", "CPU s", "ILP", "CPU s", "Gap"])
    for path in arguments.inputs:
        problem = problem_of(path, assume=arguments.assume, cost=arguments.cost)
        cells = [path.stem, f"{problem.class_count:,}", f"{len(problem.node_class):,}"]
        for extractor in ("greedy", "ilp"):
            started = time.process_time()
            extraction = extract(problem, extractor, arguments.time_limit)
            seconds = time.process_time() - started
            cells += [f"{evaluate(problem, extraction.choice).cost:,.6g}", seconds]
        print_row([*cells, f"{extraction.gap:.2%}" if extraction.gap else "optimal"])


if __name__ == "__main__":
    main()
