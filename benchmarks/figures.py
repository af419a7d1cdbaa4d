"""Measure the README's figures on what `corpus.py` built, and print them as Markdown tables.

    python benchmarks/figures.py [FOLDER] [--only PART ...]

Run it on a quiet machine. Exits with 1 if any part finds a wrong result, or fails.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path


def commands(corpus):
    """By part: a script beside this one, and its arguments."""

    def built(kind):
        return sorted(path.name for path in (corpus / kind).iterdir())

    return {
        "size": ["size.py", corpus / "models"],
        "proofs": ["equivalence.py", corpus, "models"],
        "graphs": ["generated.py", "--built", corpus / "graphs"],
        "speed": ["speed.py", corpus / "models", "--repeats=1"],
        "exports": ["exports.py", corpus / "exports", "models", *built("exports")],
        "serving": ["serving.py", corpus / "serving", *built("serving"), "--seconds=8", "--tflite"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", default="corpus")
    parser.add_argument("--only", nargs="+", metavar="PART", default=[])
    arguments = parser.parse_args()
    if not (arguments.folder / "serving").is_dir():
        parser.error(f"there is no corpus in {arguments.folder}; benchmarks/corpus.py builds it")
    parts = commands(arguments.folder)
    if unknown := set(arguments.only) - set(parts):
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join(parts)}")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    statuses = []
    for name in arguments.only or parts:
        script, *words = parts[name]
        print(f"\n## {name.capitalize()}\n", flush=True)
        statuses.append(subprocess.call([sys.executable, Path(__file__).with_name(script), *words]))
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
