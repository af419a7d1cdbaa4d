"""Who refers to which function, and which functions may be inlined or removed."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from saturate.analysis.dataflow import FETCH, GRAPH, ISLAND, Dataflow
from saturate.analysis.effects import AS_IS, KEEP, Effects
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.opaque import overrides_gradient
from saturate.ir.attributes import Attrs
from saturate.ir.core import MAX_REGION_DEPTH, Module, Op
from saturate.ir.count import is_counted
from saturate.ir.functions import is_private, references, with_callees
from saturate.ops.definition import EffectKind
from saturate.ops.table import OpTable

MAX_INLINED_DEPTH = MAX_REGION_DEPTH // 2 - 1
"""Limits both a body and the site that it goes to, so that the result can be read again."""

# With one of these a function or a call is a unit that something else compiles, differentiates
# or replaces as a whole.
_BOUNDARY_MARKS = (
    "_noinline",
    "_replication_info",
    AS_IS,
    KEEP,
    "_tpu_replicate",
    "_xla_compile_device_type",
    "_xla_outside_compilation",
    "_XlaCompile",
    "_XlaMustCompile",
    "_implements",
    "api_implements",
    "gradient",
    "no_inline",
)


class FunctionInfo(NamedTuple):
    """What a rule's guard can ask of a function."""

    size: int
    uses: int
    is_private: bool
    can_inline: bool


def function_infos(module: Module, ops: OpTable) -> dict[str, FunctionInfo]:
    """Of the functions that something refers to."""
    functions = module.functions
    named = {op: references(op) for op in module.op.body.ops}
    uses = Counter(module.op.attrs.symbols)
    for names in named.values():
        uses.update(names)
    used = {name: function for name, function in functions.items() if uses[name]}
    if not used:
        return {}
    finite = _never_recursing({name: named[function] for name, function in used.items()})
    effects = Effects(module, ops)
    infos = {}
    for name, function in used.items():
        private = is_private(function)
        can_inline = (
            name in finite
            and _has_plain_body(function, effects)
            and ((private and uses[name] == 1) or can_copy(function, ops, effects))
        )
        size = sum(map(is_counted, function.walk()))
        infos[name] = FunctionInfo(size, uses[name], private, can_inline)
    return infos


def remove_unused_functions(module: Module) -> bool:
    """Remove the private functions that nothing else leads to. True if there were any."""
    body = module.op.body
    private = {name: op for name, op in module.functions.items() if is_private(op)}
    if not private:
        return False
    unused = set(private.values())
    roots = [op for op in body.ops if op not in unused]
    roots += (private[name] for name in module.op.attrs.symbols if name in private)
    unused.difference_update(with_callees(roots, private))
    body.ops = [op for op in body.ops if op not in unused]
    return bool(unused)


def without_custom_gradients(module: Module) -> Module | None:
    """A copy in which no function has one, nor stays out of line for it. None if none has."""
    names = {name for name, op in module.functions.items() if "tf.gradient" in op.attrs}
    if not names:
        return None
    module = module.copy()
    for op in module.op.walk():
        if op.attrs.value("sym_name") in names or not names.isdisjoint(op.attrs.symbols):
            op.attrs = op.attrs.without("tf.gradient", "tf._noinline", "_noinline")
    return module


def is_boundary(attrs: Attrs) -> bool:
    """Whether a function or a call with these attributes must not be dissolved."""
    return overrides_gradient(attrs) or any(
        name.removeprefix("tf.") in _BOUNDARY_MARKS and attr.text not in ("false", '""')
        for name, attr in attrs.items()
    )


def _never_recursing(callees: dict[str, list[str]]) -> set[str]:
    """The functions from which no cycle of references can be reached."""
    sorter, done = TopologicalSorter(callees), set[str]()
    with suppress(CycleError):  # it still gives all that no cycle holds up
        sorter.prepare()
    while ready := sorter.get_ready():
        done.update(ready)
        sorter.done(*ready)
    return done


def _has_plain_body(function: Op, effects: Effects) -> bool:
    if len(function.regions[0]) != 1 or is_boundary(function.attrs):
        return False
    return (
        function.body.ops[-1].name == "func.return"
        and depth_of(function) <= MAX_INLINED_DEPTH
        and all(_is_sequence(op, effects) for op in function.walk() if op.name == GRAPH)
    )


def depth_of(op: Op) -> int:
    """How deep regions nest in it."""
    nested = (inner for region in op.regions for block in region for inner in block.ops)
    return 1 + max((depth_of(inner) for inner in nested if inner.regions), default=0)


def _is_sequence(graph: Op, effects: Effects) -> bool:
    """Whether running a graph's needed islands one after another is a way to run the graph."""
    if any(node.name not in (ISLAND, FETCH) for node in graph.body.ops):
        return False
    return GraphLiveness(Dataflow(graph, effects, is_entry=False)).only_islands


def can_copy(function: Op, ops: OpTable, effects: Effects) -> bool:
    """All calls share a function's kernels. Copies of a seeded random op would repeat its draws."""
    for op in filter(is_counted, function.walk()):
        definition = ops.lookup(op.name)
        if definition is None or definition.effect in (EffectKind.UNIQUE, EffectKind.ANY):
            return False
        if not op.operands and effects.makes_mutable(op):
            return False  # a constant keeps what is written into it
    return True
