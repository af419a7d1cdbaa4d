"""How the time and memory of `saturate opt` grow with the program, as a Markdown table.

    python benchmarks/growth.py [--sizes 5000 50000 500000] [--shapes chain conds] [--stages]

Each figure is of one whole process, with its children. "Times" is the factor over the size before.
"""

import argparse
import tempfile
from pathlib import Path

from measure import measure_opt, print_header, print_row
from shapes import SHAPES

from saturate.optimize.statistics import STAGES

# A limit that stopped only the large programs would flatter them.
NO_LIMITS = ("--time-limit", "3600", "--memory-limit", "65536")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", nargs="+", type=int, default=[5_000, 50_000, 500_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--stages", action="store_true", help="add the seconds of each stage")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the programs here")
    arguments = parser.parse_args()
    stages = STAGES if arguments.stages else ()

    columns = ["Shape", "Ops", "Ops after", "Stop", "Seconds", "Times", "CPU seconds", "Times"]
    print_header([*columns, "MB", "Times", *stages])
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        warm_up = Path(scratch, "warm_up.mlir")
        warm_up.write_text(SHAPES["chain"](10))
        measure_opt(warm_up)  # fills the caches of bytecode and of parsed rules
        for shape in arguments.shapes:
            smaller = None
            for size in arguments.sizes:
                program = folder / f"{shape}_{size}.mlir"
                program.write_text(SHAPES[shape](size))
                run = measure_opt(program, *NO_LIMITS)
                cells = [
                    shape,
                    f"{size:,}",
                    f"{run.stats['ops_after']:,}",
                    run.stats["stop_reason"],
                ]
                for figure in ("seconds", "cpu_seconds", "mb"):
                    value = getattr(run, figure)
                    cells += [value, f"{value / getattr(smaller, figure):.1f}" if smaller else ""]
                print_row([*cells, *(run.stats["seconds"].get(stage, 0.0) for stage in stages)])
                smaller = run


if __name__ == "__main__":
    main()
