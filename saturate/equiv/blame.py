"""Which rule made an optimization go wrong."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import replace

from saturate.equiv.latitude import Inconclusive
from saturate.equiv.referee import Case, Referee
from saturate.errors import SaturateError
from saturate.ir.core import Module
from saturate.options import Options
from saturate.results import Result
from saturate.rewrite.library import load_rules

_SECONDS = 120.0


def rules_at_fault(
    module: Module,
    result: Result,
    options: Options,
    function: str,
    case: Case,
    built_in: Collection[str],
) -> tuple[str, ...]:
    """Switch off the rules that fired, one by one, as long as the output stays wrong on `case`.

    What remains is the fault and the rules that pave its way; the user's own are suspected first.
    """
    from saturate.engine.session import optimize_module

    deadline = time.monotonic() + _SECONDS
    ruleset = load_rules(options.rules, options.disable, options.assume)
    fired = [name for name, stats in result.stats.rules.items() if stats.applied]

    def is_wrong_with(enabled: Collection[str]) -> bool:
        disabled = [*options.disable, *(name for name in ruleset.rules if name not in enabled)]
        try:
            output = optimize_module(module, replace(options, disable=disabled)).module
            referee = Referee(module, output, function, ruleset.assumptions, deadline)
            return referee.judge(case) is not None
        except (Inconclusive, SaturateError):
            return False

    needed = sorted(fired, key=lambda name: name not in built_in)
    own = [name for name in needed if name not in built_in]
    if own and is_wrong_with(own):
        needed = own
    for name in list(needed):
        rest = [other for other in needed if other != name]
        if time.monotonic() < deadline and is_wrong_with(rest):
            needed = rest
    return tuple([name for name in needed if name not in built_in] or needed)
