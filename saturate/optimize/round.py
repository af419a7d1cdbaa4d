"""One round: a module in an e-graph, from loading to emitting."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from saturate.analysis.dataflow import GRAPH, ISLAND
from saturate.extract.posing import Choosing
from saturate.extract.prices import Pricing
from saturate.ir.clone import clone
from saturate.ir.core import Block, Module, Op, Value
from saturate.ops.table import OpTable
from saturate.topology import CycleError
from saturate.transforms.symbols import FunctionInfo, function_infos
from saturate.translate.emit import Emitter
from saturate.translate.load import Loader, Unsupported
from saturate.translate.needs import Needs
from saturate.translate.places import GraphScope


class Functions:
    """What guards may ask of a module's functions. Most runs never do."""

    def __init__(self, module: Module, ops: OpTable) -> None:
        self._module, self._ops = module, ops

    @cached_property
    def functions(self) -> Mapping[str, FunctionInfo]:
        return function_infos(self._module, self._ops)


class Output(NamedTuple):
    module: Module
    ops: Mapping[int, Op]
    """The op that each node became."""
    needed: set[int]
    chosen: list[int]


class Round:
    def __init__(self, loader: Loader) -> None:
        self.module, self.egraph, self._places = loader.module, loader.egraph, loader.places
        self.skipped: list[str] = []
        """Why functions were left as they are."""
        self._ends: dict[Op, list[int]] = {}
        for name, function in self.module.functions.items():
            try:
                if function.regions and function.regions[0]:
                    self._ends[function] = loader.function(function)
            except Unsupported as reason:
                self.skipped.append(f"@{name} is left as it is: {reason}")
        self._loaded = len(self.egraph.kind)
        self._needs = Needs(self.egraph, self._places)
        self._predicates = [
            [loader.classes[value] for value in scope.liveness.predicates.all]
            for scope in dict.fromkeys(place.scope for place in self._places.values())
            if isinstance(scope, GraphScope) and scope.liveness.flow.has_executor_ops
        ]

    def choosing(self, pricing: Pricing, is_partial: bool) -> Choosing:
        roots = [end for ends in self._ends.values() for end in ends]
        return Choosing(self.egraph, self._needs, roots, pricing, is_partial)

    def emit(self, chosen: list[int]) -> Output:
        try:
            return self._emit(chosen)
        except CycleError:
            # Extraction does not see the order of reads and loops. The input's nodes respect it.
            return self._emit([self.egraph.first[root] for root in self.egraph.roots()])

    def _emit(self, chosen: list[int]) -> Output:
        emitter = Emitter(self.egraph, self._places, self._needs, chosen, self._loaded)
        functions, old = emitter.functions(self._ends), self.module.op
        copies: dict[Value, Value] = {}
        body = Block(ops=[functions.get(op) or clone(op, copies) for op in old.body.ops])
        op = Op(old.name, (), (), old.attrs, [[body]], (), old.loc, old.offset)
        return Output(self.module.with_op(op), emitter.ops, emitter.needed, chosen)

    def has_changed_liveness(self, output: Module) -> bool:
        """Whether analysing the output again would find fewer places."""
        if not self._predicates:
            return False
        find = self.egraph.find
        if any(len(set(map(find, classes))) < len(classes) for classes in self._predicates):
            return True
        graphs = (op.body.ops[:-1] for op in output.op.walk() if op.name == GRAPH)
        routing = sum(any(node.name != ISLAND for node in nodes) for nodes in graphs)
        return routing < len(self._predicates)
