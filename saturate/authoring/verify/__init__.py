"""Checks that rules are sound, with no help from their authors."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from itertools import starmap
from pathlib import Path

from saturate import tensorflow_process
from saturate.authoring.verify.modules import acts_on_programs, verify_on_programs
from saturate.authoring.verify.report import STATUSES, Refutation, RuleReport
from saturate.authoring.verify.terms import TermVerifier, needs_tensorflow
from saturate.errors import SaturateError
from saturate.lifetime import when_orphaned
from saturate.rewrite.library import RuleSet, Spec, load_rules, rule_files
from saturate.rewrite.rule import ASSUMPTIONS, Rule

__all__ = ["STATUSES", "Refutation", "RuleReport", "verify", "verify_rules"]

_RULES_PER_PROCESS = 4
"""Fewer are done before another process has started."""


def verify(
    paths: Spec | Sequence[Spec],
    *,
    tensorflow: bool = False,
    seed: int = 0,
    effort: int = 1,
    jobs: int = 1,
) -> list[RuleReport]:
    """Check that the rules of some files, folders, sets or names are sound, as `saturate verify`.

    With `tensorflow`, both sides also run in the installed TensorFlow, in other processes.
    """
    if seed < 0 or effort < 1 or jobs < 1:
        raise SaturateError("seed must be at least 0, and effort and jobs at least 1")
    specs = [paths] if isinstance(paths, str | os.PathLike) else paths
    return list(verify_rules(specs, seed, effort, jobs, tensorflow))


def verify_rules(
    specs: Sequence[Spec], seed: int = 0, effort: int = 1, jobs: int = 1, tensorflow: bool = False
) -> Iterator[RuleReport]:
    """A report for each rule, as soon as it is ready. Errors in files come first.

    The reports and their order do not depend on `jobs`, the number of processes.
    """
    names = tuple(os.fspath(spec) for spec in specs)
    chosen = _chosen(names)
    check = partial(_verify, seed=seed, effort=effort, tensorflow=tensorflow)
    jobs = min(jobs, len(chosen) // _RULES_PER_PROCESS // (4 if tensorflow else 1))
    if jobs > 1:
        return _in_processes(partial(_in_worker, check, names), len(chosen), jobs)
    return starmap(check, chosen)


def _verify(rules: RuleSet, rule: Rule, seed: int, effort: int, tensorflow: bool) -> RuleReport:
    tensorflow = tensorflow or (needs_tensorflow(rule) and tensorflow_process.is_installed())
    if tensorflow:
        tensorflow_process.start()
    if acts_on_programs(rule):
        return verify_on_programs(rules, rule, seed, effort, tensorflow)
    return TermVerifier(rules, rule, seed, effort, tensorflow).verify()


def _chosen(specs: tuple[str, ...]) -> list[tuple[RuleSet, Rule]]:
    """Files are loaded one by one, since unrelated ones may use the same names."""
    chosen: dict[tuple[str, str], tuple[RuleSet, Rule]] = {}
    for spec in specs:
        for each in rule_files(Path(spec)) if os.path.isdir(spec) else [spec]:
            rules = load_rules([each], assume=ASSUMPTIONS)
            own = [rule for rule in rules.rules.values() if not rule.unit.is_shipped]
            for rule in own or rules.rules.values():
                chosen.setdefault((os.path.realpath(rule.path), rule.name), (rules, rule))
    return list(chosen.values())


_chosen_in_worker = cache(_chosen)


def _start_worker(parent: int, *gc_thresholds: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gc.set_threshold(*gc_thresholds)
    when_orphaned(parent, lambda: os._exit(1))


def _in_worker(
    check: Callable[[RuleSet, Rule], RuleReport], specs: tuple[str, ...], index: int
) -> RuleReport:
    return check(*_chosen_in_worker(specs)[index])


def _in_processes(work: Callable[[int], RuleReport], count: int, jobs: int) -> Iterator[RuleReport]:
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (os.getpid(), *gc.get_threshold()))
    try:
        yield from pool.map(work, range(count))
    except BrokenProcessPool:
        raise SaturateError("a process died, perhaps out of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)
