"""From the last round's output to the form that the options ask for."""

from __future__ import annotations

from collections import Counter

from saturate.extract.prices import Prices
from saturate.ir.core import TERMINATORS, Module
from saturate.ops.table import OpTable
from saturate.options import Options
from saturate.transforms.forms import split_islands, wrap_in_graphs
from saturate.transforms.symbols import remove_unused_functions


def to_form(module: Module, options: Options, ops: OpTable) -> None:
    if not options.keep_functions:
        remove_unused_functions(module)
    if options.form != "minimal":
        wrap_in_graphs(module)
    if options.form == "per-op":
        split_islands(module, ops)


def refuse_illegal_ops(module: Module, options: Options, prices: Prices) -> None:
    if not options.illegal:
        return
    ops = [op for op in module.op.walk() if prices.is_illegal(op.name)]
    ops = [op for op in ops if op.name not in (*TERMINATORS, "builtin.module", "func.func")]
    if ops:
        counts = Counter(op.name for op in ops).most_common()
        names = ", ".join(name if count == 1 else f"{name} ({count})" for name, count in counts)
        hint = "add a rule that rewrites them; `saturate why-not` shows why one did not fire"
        raise module.error(ops[0], f"no rule removes these illegal ops: {names}", hint)
