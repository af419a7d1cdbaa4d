"""Replaces calls and branches by the bodies that they would run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from saturate.analysis.dataflow import GRAPH
from saturate.ir.clone import clone
from saturate.ir.compatibility import compatible
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.count import count_ops
from saturate.ops.table import OpTable
from saturate.ops.traits import CALLS, callees
from saturate.transforms import graphs
from saturate.transforms.symbols import (
    MAX_INLINED_DEPTH,
    function_infos,
    is_boundary,
    remove_unused_functions,
)


class _Site(NamedTuple):
    """How to replace an op."""

    source: Op | int
    """A function to copy, or the index of one of the op's own regions."""
    skip: int = 0
    """How many leading operands are not arguments."""

    def body(self, op: Op) -> Block:
        return op.regions[self.source][0] if isinstance(self.source, int) else self.source.body


def inline(
    module: Module, calls: Mapping[Op, tuple[str, int]], regions: Mapping[Op, int], ops: OpTable
) -> bool:
    """Inline a function (skipping some operands) at `calls`, and a region at `regions`."""
    functions = module.functions
    infos = function_infos(module, ops) if calls else {}
    sites = {op: _Site(index) for op, index in regions.items() if 0 <= index < len(op.regions)}
    for op, (name, skip) in calls.items():
        if name in infos and infos[name].can_inline and name in op.attrs.symbols:
            sites[op] = _Site(functions[name], skip)
    sites = {op: site for op, site in sites.items() if _fits(op, site)}

    # A function that moves into its only caller has its own sites expanded there, so that a
    # chain of calls costs no more than its length. Any other is copied only as the rule saw it.
    changing = {f: None for f in functions.values() if not sites.keys().isdisjoint(f.walk())}
    single = {functions[name] for name, i in infos.items() if i.is_private and i.uses == 1}
    sites = {op: s for op, s in sites.items() if s.source in single or s.source not in changing}
    moving = single.intersection(site.source for site in sites.values())
    return any([_Inliner(sites).run(function) for function in changing if function not in moving])  # noqa: C419


def inline_all(module: Module, ops: OpTable, may_go_on: Callable[[int, int], bool]) -> bool:
    """Inline every call that can be, whether or not that pays, and say whether there was any.

    A round expands one level of calls. Before each, `may_go_on` is given the number of rounds so
    far, and how many ops the module will have gained at most when this one ends.
    """
    start, rounds = count_ops(module), 0
    while infos := function_infos(module, ops):
        calls = {
            op: (name, 0)
            for op in module.op.walk()
            if op.name in CALLS
            for name in callees(op)[:1]
            if name in infos and infos[name].can_inline
        }
        copied = sum(infos[name].size for name, _ in calls.values() if infos[name].uses > 1)
        growth = count_ops(module) + copied - start
        if not (calls and may_go_on(rounds, growth) and inline(module, calls, {}, ops)):
            break
        remove_unused_functions(module)
        rounds += 1
    return rounds > 0


def _fits(op: Op, site: _Site) -> bool:
    is_region = isinstance(site.source, int)
    if is_boundary(op.attrs) or (is_region and any(len(region) != 1 for region in op.regions)):
        return False
    body = site.body(op)
    arguments = [] if is_region else op.operands[site.skip :]
    if not body.ops or len(arguments) != len(body.args):
        return False
    if len(op.results) != len(body.ops[-1].operands):
        return False
    # A ref is read where it crosses the boundary, and would be read later without it.
    return all(
        compatible(a.type, b.type) and not a.type.is_ref and not b.type.is_ref
        for a, b in zip(arguments + op.results, body.args + body.ops[-1].operands)
    )


class _Inliner:
    """Expands the sites in one function."""

    def __init__(self, sites: dict[Op, _Site]) -> None:
        self._sites = sites
        self._copied_graphs: set[Op] = set()
        self._replacements: dict[Value, Value] = {}
        self._changed = False

    def run(self, function: Op) -> bool:
        with graphs.keeping_dependencies(function):
            self._expand_all(function)
        return self._changed

    def _expand_all(self, function: Op) -> None:
        blocks = [(block, 1) for block in function.regions[0]]
        while blocks:
            block, depth = blocks.pop()
            pending, block.ops = block.ops[::-1], []
            while pending:
                op = pending.pop()
                if op in self._copied_graphs:
                    pending += reversed(self._flatten(op))
                elif op in self._sites and depth <= MAX_INLINED_DEPTH:
                    pending += reversed(self._expand(op, self._sites[op]))
                else:
                    block.ops.append(op)
                    blocks += [(inner, depth + 1) for region in op.regions for inner in region]
        graphs.substitute(function, self._replacements)

    def _expand(self, op: Op, site: _Site) -> list[Op]:
        self._changed = True
        body, before = site.body(op), list[Op]()
        if isinstance(site.source, int):
            *inner, end = body.ops
        else:
            arguments = self._converted(op.operands[site.skip :], body.args, op, before)
            mapping = dict(zip(body.args, arguments))
            *inner, end = (self._copy(original, mapping) for original in body.ops)
        if op.attrs.value("device"):
            _assign_device(inner, op)
        results = self._converted(end.operands, op.results, op, inner)
        for old, new in zip(op.results, results):
            self._replacements[old] = self._replacements.get(new, new)
        return before + inner

    def _copy(self, original: Op, mapping: dict[Value, Value]) -> Op:
        copy = clone(original, mapping)
        for old, new in zip(original.walk(), copy.walk()):
            if old in self._sites:
                self._sites[new] = self._sites[old]
            elif old.name == GRAPH:
                self._copied_graphs.add(new)
        return copy

    def _flatten(self, graph: Op) -> list[Op]:
        """A graph cannot be exported from within another, so a copied one is dissolved."""
        needed = graphs.needed_nodes(graph, lambda _: False)
        graph.body.ops = [node for node in graph.body.ops if node in needed]
        return graphs.lifted_ops(graph, self._replacements)

    @staticmethod
    def _converted(
        values: Sequence[Value], targets: Sequence[Value], origin: Op, ops: list[Op]
    ) -> list[Value]:
        """The values with their targets' types. The ops that this takes go onto `ops`."""
        converted = []
        for value, target in zip(values, targets):
            if value.type is not target.type:
                ops.append(graphs.identity(value, origin))
                value = ops[-1].results[0]
                value.type = target.type
            converted.append(value)
        return converted


def _assign_device(ops: Sequence[Op], origin: Op) -> None:
    """Ops without a device of their own ran on their caller's."""
    placed = {"device": origin.attrs["device"]}
    for op in (inner for outer in ops for inner in outer.walk()):
        if op.name.startswith("tf.") and op.name != "tf.Yield" and not op.attrs.value("device"):
            op.attrs = op.attrs.updated(placed)
