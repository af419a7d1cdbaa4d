"""From the last round's output to the form that the options ask for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from saturate.engine.pricing import Pricing
from saturate.ir.core import TERMINATORS, Module
from saturate.options import Options
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.forms import split_islands, wrap_in_graphs
from saturate.transforms.symbols import remove_unused_functions


def finish(
    module: Module,
    options: Options,
    ruleset: RuleSet,
    pricing: Pricing,
    optimize: Callable[[Module], Module],
) -> Module:
    """Changes `module`. `optimize` is for the modules nested in it."""
    body = module.op.body
    body.ops = [
        optimize(module.with_op(op)).op if op.name == "builtin.module" else op for op in body.ops
    ]
    if not options.keep_functions:
        remove_unused_functions(module)
    if options.form != "minimal":
        wrap_in_graphs(module)
    if options.form == "per-op":
        split_islands(module, ruleset.ops)
    if options.lowers_to_stablehlo:
        from saturate.formats.stablehlo import finish as finish_lowering

        module = finish_lowering(module)
    if options.illegal:
        _refuse_illegal_ops(module, pricing)
    return module


def _refuse_illegal_ops(module: Module, pricing: Pricing) -> None:
    ops = [op for op in module.op.walk() if pricing.is_illegal(op.name)]
    ops = [op for op in ops if op.name not in (*TERMINATORS, "builtin.module", "func.func")]
    if ops:
        counts = Counter(op.name for op in ops).most_common()
        names = ", ".join(name if count == 1 else f"{name} ({count})" for name, count in counts)
        hint = "add a rule that rewrites them; `saturate why-not` shows why one did not fire"
        raise module.error(ops[0], f"no rule removes these illegal ops: {names}", hint)
