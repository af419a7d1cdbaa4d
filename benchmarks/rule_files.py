"""Times `saturate test` on each shipped rule file, and loading the default rules.

Each figure is the least of several whole processes, with the cache of checked files empty or full.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time

from saturate.rewrite.units import shipped_files

LOAD = "from saturate.rewrite.library import load_rules; load_rules()"


def run(words: list[str], cache: str) -> tuple[float, float]:
    """Seconds on the clock and on the CPU."""
    start, before = time.perf_counter(), os.times()
    env = os.environ | {"XDG_CACHE_HOME": cache}
    subprocess.run([sys.executable, *words], env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def report(label: str, words: list[str], repeats: int) -> None:
    cold, warm = [], []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(run(words, cache))
            warm.append(run(words, cache))
    least = (min(column) for times in (cold, warm) for column in zip(*times))
    print(f"{label:28}", *(f"{seconds:10.2f}" for seconds in least), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    print(f"{'':28}", *(f"{title:>10}" for title in ("cold", "cold CPU", "warm", "warm CPU")))
    report("load default", ["-c", LOAD], repeats)
    for name, path in shipped_files().items():
        report(f"test {name}", ["-m", "saturate", "test", str(path)], repeats)


if __name__ == "__main__":
    main()
