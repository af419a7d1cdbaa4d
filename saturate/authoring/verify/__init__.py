"""Checks that rules are sound, with no help from their authors."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path

from saturate.authoring.verify.modules import acts_on_programs, verify_on_programs
from saturate.authoring.verify.report import STATUSES, Refutation, RuleReport
from saturate.authoring.verify.terms import TermVerifier
from saturate.errors import SaturateError
from saturate.rewrite.library import RuleSet, Spec, load_rules, rule_files
from saturate.rewrite.rule import ASSUMPTIONS, Rule

__all__ = ["STATUSES", "Refutation", "RuleReport", "verify_rules"]

_RULES_PER_PROCESS = 4
"""Fewer are done before another process has started."""


def verify_rules(
    specs: Sequence[Spec], seed: int = 0, effort: int = 1, jobs: int = 1
) -> Iterator[RuleReport]:
    """A report for each rule of some files, folders, sets or names. Errors in files come first.

    The reports and their order do not depend on `jobs`, the number of processes.
    """
    names = tuple(os.fspath(spec) for spec in specs)
    chosen = _chosen(names)
    jobs = min(jobs, len(chosen) // _RULES_PER_PROCESS)
    if jobs > 1:
        return _in_processes(names, len(chosen), seed, effort, jobs)
    return (_verify(rules, rule, seed, effort) for rules, rule in chosen)


def _verify(rules: RuleSet, rule: Rule, seed: int, effort: int) -> RuleReport:
    if acts_on_programs(rule):
        return verify_on_programs(rules, rule, effort)
    return TermVerifier(rules, rule, seed, effort).verify()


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


def _start_worker(*gc_thresholds: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gc.set_threshold(*gc_thresholds)


def _verify_in_worker(specs: tuple[str, ...], seed: int, effort: int, index: int) -> RuleReport:
    return _verify(*_chosen_in_worker(specs)[index], seed, effort)


def _in_processes(
    specs: tuple[str, ...], count: int, seed: int, effort: int, jobs: int
) -> Iterator[RuleReport]:
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, gc.get_threshold())
    try:
        yield from pool.map(partial(_verify_in_worker, specs, seed, effort), range(count))
    except BrokenProcessPool:
        raise SaturateError("a process died, perhaps out of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)
