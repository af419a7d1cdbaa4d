"""What the benchmarks of time and memory share."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from saturate.lab.processes import run_measured


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    mb: int
    output: str
    stats: dict | None = None


def measure(*arguments, python=sys.executable):
    """Run Python with these arguments, as a whole process."""
    before = os.times()
    finished = run_measured([python, *arguments])
    after = os.times()
    if finished.status:
        sys.exit(f"exit status {finished.status}:\n{finished.output}")
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Measured(finished.seconds, cpu, round(finished.peak_memory_mb), finished.output)


def measure_opt(program, *flags):
    with tempfile.TemporaryDirectory() as folder:
        output, stats = Path(folder, "out.mlir"), Path(folder, "stats.json")
        run = measure("-m", "saturate", "opt", program, "-o", output, "--stats", stats, *flags)
        return run._replace(stats=json.loads(stats.read_text()))


def print_header(columns):
    print_row(columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def print_row(cells):
    texts = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)
