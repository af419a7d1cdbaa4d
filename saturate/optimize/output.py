"""From the last round's output to the form that the options ask for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from saturate.analysis.dataflow import GRAPH, ISLAND
from saturate.errors import SaturateError
from saturate.extract.prices import Prices
from saturate.ir.core import TERMINATORS, Module
from saturate.options import Options
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.control.functions import outline
from saturate.transforms.forms import split_islands, wrap_in_graphs
from saturate.transforms.symbols import remove_unused_functions


def to_form(module: Module, options: Options, ruleset: RuleSet) -> None:
    if not options.keep_functions:
        remove_unused_functions(module)
    if options.form == "functional":
        outline(module, lambda _: True, for_gradients(options, ruleset))
    elif options.form != "minimal":
        wrap_in_graphs(module)
    if options.form == "per-op" or (options.form == "functional" and options.partial_runs):
        split_islands(module, ruleset.ops)


def for_gradients(options: Options, ruleset: RuleSet) -> bool:
    return options.for_runtime and "no_gradients" not in ruleset.assumptions


def refuse_executor_ops(module: Module, obstacles: Sequence[str]) -> None:
    """With the reasons that lifting gave."""
    graphs = (op for op in module.op.walk() if op.name == GRAPH)
    if left := next((op for g in graphs for op in g.body.ops[:-1] if op.name != ISLAND), None):
        reason = next(iter(obstacles), f"no rule lifts this {left.name}")
        hint = "without --form functional, it stays as it is"
        problem = f"cannot write the functional form: {reason}\n  help: {hint}"
        raise SaturateError(f"{module.path}: {problem}")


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
