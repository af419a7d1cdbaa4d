"""Compare our reader, verifier and printer with TensorFlow's on a folder of MLIR tests.

Usage: python benchmarks/round_trip.py CORPUS/tf-tests [--verbose]
"""

import difflib
import multiprocessing
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

import tensorflow as tf

from saturate.errors import SaturateError
from saturate.ir.printer import print_module
from saturate.ir.reader import parse_module, split_chunks


def _reprint(text: str) -> str | None:
    try:
        return tf.mlir.experimental.run_pass_pipeline(text, "")
    except (tf.errors.OpError, UnicodeDecodeError):
        return None


class Oracle:
    """TensorFlow in another process, since some of its own invalid tests crash it."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))

    def reprint(self, text: str) -> str | None:
        try:
            return self.pool.submit(_reprint, text).result()
        except BrokenExecutor:
            self.pool.shutdown()
            self.start()
            return None


def judge(oracle: Oracle, chunk: str, path: Path) -> tuple[str, str]:
    """The chunk's outcome, and what there is to say about it."""
    expected = oracle.reprint(chunk)
    try:
        module = parse_module(chunk, str(path))
    except SaturateError as error:
        if expected is None:
            return "refused by both", ""
        if "custom syntax of" in str(error):
            return "custom syntax that we do not read", str(error).partition("\n")[0]
        return "FAULT: refused only by us", str(error)
    if expected is None:
        return "refused only by TensorFlow", ""
    generic = print_module(module, generic=True)
    if print_module(parse_module(generic), generic=True) != generic:
        return "FAULT: the generic form does not read back", str(path)
    if oracle.reprint(generic) is None:
        return "FAULT: TensorFlow refuses our generic form", str(path)
    located = print_module(module, locations=True)  # what `saturate fmt` prints
    if "loc(" in located and oracle.reprint(located) != expected:
        return "FAULT: with locations, TensorFlow reprints ours differently", str(path)
    ours = str(module)
    if ours.strip() == expected.strip():
        return "printed byte for byte as TensorFlow prints it", ""
    again = oracle.reprint(ours)
    difference = "\n".join(line[:240] for line in differing_lines(expected, again or ours))
    if again != expected:
        return "FAULT: TensorFlow reprints ours differently", f"{path}\n{difference}"
    difference = "\n".join(line[:240] for line in differing_lines(expected, ours))
    return "equal once TensorFlow reprints ours", f"{path}\n{difference}"


def differing_lines(a: str, b: str) -> Iterator[str]:
    lines = difflib.unified_diff(a.strip().splitlines(), b.strip().splitlines(), n=0, lineterm="")
    yield from list(lines)[3:7]


def main() -> None:
    oracle, outcomes = Oracle(), Counter[str]()
    for path in sorted(Path(sys.argv[1]).rglob("*.mlir")):
        for chunk in split_chunks(path.read_text()):
            outcome, detail = judge(oracle, chunk, path)
            outcomes[outcome] += 1
            if detail and (outcome.startswith("FAULT") or "--verbose" in sys.argv):
                print(f"{outcome}: {detail}", file=sys.stderr)
    oracle.pool.shutdown()
    print("| Outcome | Chunks |\n|---|---:|")
    for outcome, count in outcomes.most_common():
        print(f"| {outcome} | {count} |")
    sys.exit(any(outcome.startswith("FAULT") for outcome in outcomes))


if __name__ == "__main__":
    main()
