"""Optimize generated programs, and run each before and after, in TensorFlow and in the interpreter.

    python benchmarks/soundness.py [--programs 5000] [--first SEED] [--reproducers FOLDER]

The programs have nested conds and loops, calls, regions, variables, prints, asserts, broadcasts,
dynamic shapes, mixed dtypes and two devices. Exits with 1 if any shows a fault.
"""

import argparse
import gc
import os
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

from measure import print_header, print_row
from reduction import reduce

import saturate
from saturate.interpreter import CannotRun, run
from saturate.ir.core import Block, Op
from saturate.ir.count import count_ops
from tests.differential import fault_in
from tests.generators import executor_graph, inputs_for

INPUTS = 4
SIZES = range(3, 19)


def programs(seeds, batch, form):
    """Each seed, its program, and the optimized one, or None if it is to be optimized alone."""
    for start in range(0, len(seeds), batch):
        group = seeds[start : start + batch]
        texts = {
            seed: executor_graph(seed, SIZES[seed % len(SIZES)], regions=True) for seed in group
        }
        whole = "".join(text.replace("@", f"@p{seed}_") for seed, text in texts.items())
        outputs = {}
        with suppress(Exception):  # the program that is at fault will raise again
            optimized = saturate.optimize(whole, form=form).module
            outputs = {seed: part(optimized, f"p{seed}_") for seed in group}
        for seed, text in texts.items():
            yield seed, saturate.parse(text), outputs.get(seed)


def part(module, prefix):
    """The functions whose names have the prefix, without it."""
    functions = [op for name, op in module.functions.items() if name.startswith(prefix)]
    text = str(module.with_op(Op("builtin.module", regions=[[Block(ops=functions)]])))
    return saturate.parse(text.replace(f"@{prefix}", "@"))


def is_well_behaved(module, cases):
    """Whether it has no race and no failure but an assertion's, as generated programs have."""
    try:
        outcomes = [run(module, inputs, step_limit=20_000) for inputs in cases]
    except CannotRun:
        return False
    return all(
        each.error.kind == "assertion" if each.error else not each.races for each in outcomes
    )


def write_reproducer(path, module, cases, fault, checks):
    def still_fails(candidate):
        found = is_well_behaved(candidate, cases) and fault_in(candidate, cases, **checks)
        return found and found.kind == fault.kind

    module = reduce(module, still_fails)
    comment = textwrap.indent(": ".join(fault_in(module, cases, **checks) or fault), "// ")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{comment}\n{module}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--batch", type=int, default=20, help="programs optimized as one module")
    parser.add_argument("--form", default="minimal", help="as for saturate opt")
    parser.add_argument("--no-tensorflow", action="store_true", help="use only the interpreter")
    parser.add_argument("--prove", action="store_true", help="also demand a proof of each output")
    parser.add_argument(
        "--reproducers", type=Path, metavar="FOLDER", help="write a reduced one for each fault"
    )
    arguments = parser.parse_args()
    gc.set_threshold(100_000)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

    checks = {
        "tensorflow": not arguments.no_tensorflow,
        "prove": arguments.prove,
        "form": arguments.form,
    }
    seeds = range(arguments.first, arguments.first + arguments.programs)
    sizes, faults = [], 0
    with suppress(KeyboardInterrupt):  # report what was done
        for seed, module, optimized in programs(seeds, arguments.batch, arguments.form):
            cases = [inputs_for(INPUTS * seed + number) for number in range(INPUTS)]
            if fault := fault_in(module, cases, optimized, **checks):
                faults += 1
                summary = fault.detail.partition("\n")[0][:200]
                print(f"seed {seed}: {fault.kind}: {summary}", file=sys.stderr, flush=True)
                if arguments.reproducers:
                    path = arguments.reproducers / f"{seed}.mlir"
                    write_reproducer(path, module, cases, fault, checks)
            sizes.append(count_ops(module))
            if len(sizes) % 500 == 0:
                print(f"{len(sizes):,} programs, {faults} faults", file=sys.stderr, flush=True)

    print_header(["Programs", "Ops in all", "Most ops", "Inputs each", "Faults", "CPU s"])
    seconds = round(sum(os.times()[:4]))
    print_row([len(sizes), sum(sizes), max(sizes, default=0), INPUTS, faults, seconds])
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
