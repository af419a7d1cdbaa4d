"""Checks that rules are sound, with no help from their authors."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from saturate.authoring.verify.report import STATUSES, Refutation, RuleReport
from saturate.authoring.verify.terms import TermVerifier
from saturate.rewrite.library import RuleSet, Spec, load_rules, rule_files
from saturate.rewrite.rule import ASSUMPTIONS, Rule

__all__ = ["STATUSES", "Refutation", "RuleReport", "verify_rules"]


def verify_rules(specs: Sequence[Spec], seed: int = 0, effort: int = 1) -> Iterator[RuleReport]:
    """A report for each rule of some files, folders, sets or names. Errors in files come first."""
    chosen = _chosen(specs)
    return (TermVerifier(rules, rule, seed, effort).verify() for rules, rule in chosen)


def _chosen(specs: Sequence[Spec]) -> list[tuple[RuleSet, Rule]]:
    """Files are loaded one by one, since unrelated ones may use the same names."""
    chosen: dict[tuple[str, str], tuple[RuleSet, Rule]] = {}
    for spec in specs:
        for each in rule_files(Path(spec)) if os.path.isdir(spec) else [spec]:
            rules = load_rules([each], assume=ASSUMPTIONS)
            own = [rule for rule in rules.rules.values() if not rule.unit.is_shipped]
            for rule in own or rules.rules.values():
                chosen.setdefault((os.path.realpath(rule.path), rule.name), (rules, rule))
    return list(chosen.values())
