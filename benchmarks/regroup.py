"""Regroup a sum to saturation with `saturate opt`, and with the same job written in egglog.

    python benchmarks/regroup.py [--terms 10 11] [--repeats 3]

Each runs as a whole process on one thread; the two take turns, and the median counts.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from measure import measure, measure_opt, print_header, print_row

RULES = "rule regroup:\n  tf.AddV2(tf.AddV2(x, y), z) <=> tf.AddV2(x, tf.AddV2(y, z))\n"
NO_LIMITS = ("--time-limit", "3600", "--node-limit", "100000000")
EGGLOG = """
(datatype Term (Leaf i64) (Add Term Term))
(rewrite (Add x y) (Add y x))
(birewrite (Add (Add x y) z) (Add x (Add y z)))
(let $sum {})
(run-schedule (saturate (run)))
(extract $sum)
(print-size Add)
"""
RUN_EGGLOG = """
import sys
from egglog.bindings import EGraph
egraph = EGraph()
print(egraph.run_program(*egraph.parse_program(sys.argv[1]))[-1].size)
"""


def programs(terms):
    """The sum in MLIR, and in egglog."""
    type, term, lines = "tensor<i32>", "(Leaf 0)", []
    for n in range(1, terms):
        left = f"%s{n - 1}" if n > 1 else "%x0"
        lines.append(f'%s{n} = "tf.AddV2"({left}, %x{n}) : ({type}, {type}) -> {type}')
        term = f"(Add {term} (Leaf {n}))"
    arguments = ", ".join(f"%x{n}: {type}" for n in range(terms))
    lines = [f"func.func @main({arguments}) -> {type} {{", *lines, f"return %s{n} : {type}", "}"]
    return "\n".join(lines), EGGLOG.format(term)


def compare(terms, repeats, folder):
    mlir, egglog = programs(terms)
    (program := folder / "sum.mlir").write_text(mlir)
    (rules := folder / "regroup.rules").write_text(RULES)
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(measure_opt(program, "--rules", rules, *NO_LIMITS))
        theirs.append(measure("-c", RUN_EGGLOG, egglog))
    own, direct = (statistics.median(run.seconds for run in runs) for runs in (ours, theirs))
    stats, sums = ours[0].stats, int(theirs[0].output.split()[-1])
    cells = [terms, stats["stop_reason"], f"{stats['nodes']:,}", own, ours[0].mb]
    print_row([*cells, f"{sums:,}", direct, theirs[0].mb, own / direct])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--terms", nargs="+", type=int, default=[10, 11])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    columns = ["Terms", "Stop", "E-nodes", "Seconds", "MB"]
    print_header([*columns, "egglog's e-nodes", "Its seconds", "Its MB", "Ratio"])
    with tempfile.TemporaryDirectory() as folder:
        for terms in arguments.terms:
            compare(terms, arguments.repeats, Path(folder))


if __name__ == "__main__":
    main()
