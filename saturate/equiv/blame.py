"""Which rule made an optimization go wrong."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from dataclasses import replace

from saturate.equiv.check import TRUSTED
from saturate.errors import SaturateError
from saturate.ir.core import Module
from saturate.options import Options
from saturate.results import Result
from saturate.rewrite.library import load_rules

_SECONDS = 120.0


def rules_at_fault(
    module: Module, result: Result, options: Options, is_wrong: Callable[[Module], bool]
) -> tuple[str, ...]:
    """Switch off the rules that fired, ever fewer at a time, as long as the output `is_wrong`.

    What remains is the fault and the rules that pave its way; the user's own are suspected first.
    Nothing remains if the output is wrong without any rule.
    """
    from saturate.optimize.session import optimize_module

    deadline = time.monotonic() + _SECONDS
    ruleset, built_in = load_rules(options.rules, options.disable), load_rules(TRUSTED).rules
    fired = [name for name, stats in result.stats.rules.items() if stats.applied]

    def is_wrong_with(enabled: Collection[str]) -> bool:
        seconds = min(options.time_limit, deadline - time.monotonic())
        if seconds <= 0:
            return False
        disabled = [*options.disable, *(name for name in ruleset.rules if name not in enabled)]
        try:
            fewer = replace(options, disable=disabled, time_limit=seconds)
            return is_wrong(optimize_module(module, fewer).module)
        except SaturateError:
            return False

    if not fired or is_wrong_with([]):
        return ()
    needed = sorted(fired, key=lambda name: name not in built_in)
    own = [name for name in needed if name not in built_in]
    if own and is_wrong_with(own):
        needed = own
    size = len(needed)
    while size > 1:
        size = (size + 1) // 2
        for group in [needed[start : start + size] for start in range(0, len(needed), size)]:
            rest = [name for name in needed if name not in group]
            if rest and is_wrong_with(rest):
                needed = rest
    return tuple([name for name in needed if name not in built_in] or needed)
