"""The passes that are rule sets, run in the e-graph."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from saturate.analysis.dataflow import FETCH, GRAPH, ISLAND, YIELD
from saturate.errors import SaturateError
from saturate.ir.core import Module, Op, Value
from saturate.ir.count import count_islands
from saturate.ops.table import BUILTIN
from saturate.options import Options
from saturate.passes.executor import lift_graphs
from saturate.passes.shapes import infer_shapes
from saturate.passes.symbols import inline_calls
from saturate.transforms.graphs import data_operands, graphs_in
from saturate.transforms.tidy import drop_empty_launches, drop_empty_nodes

# A pipeline cannot say None, so these stand for it.
_UNSET = {"schedule": "", "target": "", "node_limit": 0}
SATURATE_OPTIONS = {
    name: _UNSET.get(name, default)
    for name, default in vars(Options()).items()
    if not isinstance(default, bool)
}
"""Those of `saturate opt`, with their defaults."""
_INLINING = ("inline_call", "inline_func_call")
# TensorFlow's passes have no regard for gradients, though they leave the ops that stop one.
# They also leave conds and loops.
_ASSUMED, _KEPT = ("no_gradients",), ("drop_gradient_marker", "conds", "loops")


def saturate(module: Module, **given: Any) -> None:
    """Optimize with rules, as `saturate opt` does."""
    options = {name: value for name, value in given.items() if value or name not in _UNSET}
    optimized = _optimized(module, Options(**options)).op
    module.op.attrs, module.op.regions = optimized.attrs, optimized.regions


def coarsen_islands(module: Module) -> None:
    """Merge the islands that are live together."""
    _rewrite_functions(module, Options(rules=["coarsen_islands"]), graphs_in)


def cse(module: Module) -> None:
    """Share equal ops, and remove unused ones."""
    _rewrite_functions(module, Options(rules=()))


def canonicalize(module: Module) -> None:
    """Simplify ops by the default rules, and lift graphs of one island."""
    _tidy(module)
    options = Options(disable=(*_KEPT, *_INLINING, "identity", "islands"), assume=_ASSUMED)
    if _rewrite_functions(module, options):
        _tidy(module)


def inline(module: Module, default_pipeline: str = "canonicalize") -> None:
    """Replace calls by their functions' bodies, and canonicalize."""
    if default_pipeline not in ("", "canonicalize"):
        raise SaturateError(
            f"the default-pipeline of inline is canonicalize or empty, not {default_pipeline!r}"
        )
    inline_calls(module)
    if default_pipeline:
        canonicalize(module)


def standard_pipeline(module: Module, enable_inliner: bool = False) -> None:
    """Coarsen, lift, simplify by the default rules, and refine types."""
    saturate(module, disable=_KEPT if enable_inliner else _KEPT + _INLINING, assume=_ASSUMED)
    infer_shapes(module)


def _tidy(module: Module) -> None:
    for function in module.functions.values():
        drop_empty_launches(function)
        for graph in graphs_in(function):
            drop_empty_nodes(graph)
    lift_graphs(module, lambda graph: [node.name for node in graph.body.ops[:-1]] in ([], [ISLAND]))


def _optimized(module: Module, options: Options) -> Module:
    from saturate.optimize.session import Session  # the other passes start faster without it

    with Session(module, options) as session:
        session.run()
        result = session.result()
    messages = [*session.ruleset.warnings, *result.stats.skipped]
    if result.stats.stop_reason != "saturated":
        messages.append(f"saturation stopped at its {result.stats.stop_reason.replace('_', ' ')}")
    for message in messages:
        warnings.warn(message, stacklevel=1)
    return result.module


def _rewrite_functions(
    module: Module, options: Options, chosen: Callable[[Op], object] = lambda function: True
) -> bool:
    """Optimize the `chosen` functions, and say whether any changed.

    The emitter chooses its own order of ops and results. A function that it has only rearranged
    stays as it was written, so that CHECK lines on it hold.
    """
    functions = {name: f for name, f in module.functions.items() if f.regions[0] and chosen(f)}
    if not functions:
        return False
    optimized = _optimized(module, replace(options, keep_functions=True)).functions
    improved = [name for name in functions if _is_improved(functions[name], optimized[name])]
    for name in improved:
        functions[name].regions = optimized[name].regions
    return bool(improved)


def _is_improved(before: Op, after: Op) -> bool:
    numbers: dict[object, int] = {}
    has_fewer_islands = count_islands(Module(after)) < count_islands(Module(before))
    return has_fewer_islands or _terms(before, numbers) != _terms(after, numbers)


def _terms(function: Op, numbers: dict[object, int]) -> Counter[int]:
    """How often each term is computed, in whatever island. Equal ones share one of `numbers`."""
    number_of: dict[Op | None, int] = {}
    for op in function.walk():
        if op.name not in (GRAPH, ISLAND, FETCH, YIELD):
            sources = map(_source, data_operands(op))
            operands = [(number_of.get(value.op), value.index) for value in sources]
            term = op.name, BUILTIN.with_defaults(op.name, op.attrs), *operands
            number_of[op] = numbers.setdefault(term, len(numbers))
    return Counter(number_of.values())


def _source(value: Value) -> Value:
    while value.op is not None and value.op.name in (GRAPH, ISLAND):
        value = value.op.body.ops[-1].operands[value.index]
    return value
