"""One round: a module in an e-graph, from loading to emitting."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from saturate.analysis.dataflow import GRAPH, ISLAND
from saturate.egraph.egraph import EGraph
from saturate.egraph.provenance import Provenance
from saturate.extract import extract
from saturate.extract.avoided import avoided_nodes, without_gradient
from saturate.extract.detours import detours
from saturate.extract.fusions import fusions_in
from saturate.extract.posing import PosedProblem
from saturate.extract.prices import Prices
from saturate.extract.problem import Extraction
from saturate.ir.clone import clone
from saturate.ir.core import Block, Module, Op, Value
from saturate.ops.table import EffectKind, OpTable
from saturate.optimize.output import for_gradients
from saturate.optimize.statistics import Credits, Stopwatch
from saturate.options import Options
from saturate.rewrite.query import Signature
from saturate.rewrite.ruleset import RuleSet
from saturate.topology import CycleError
from saturate.transforms.symbols import FunctionInfo, function_infos
from saturate.translate.emit import Emitter
from saturate.translate.load import Loader, Unsupported
from saturate.translate.needs import Needs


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
    """Each step towards the best program is taken when asked for, and kept until `forget`."""

    def __init__(
        self, module: Module, ruleset: RuleSet, options: Options, prices: Prices, timed: Stopwatch
    ) -> None:
        self.module, self.egraph = module, EGraph(ruleset, Functions(module, ruleset.ops))
        self._ruleset, self._options, self._prices, self._timed = ruleset, options, prices, timed
        self.skipped: list[str] = []
        """Why functions were left as they are."""
        self._ends: dict[Op, list[int]] = {}
        try:
            with timed("rules"):
                likely = _likely_signatures(module, ruleset.ops)
                self.egraph.egglog.expect(ruleset.queries(likely, ruleset.phases[0]))
            with timed("analyse"):
                self.loader = Loader(self.egraph, module, ruleset, options)
            with timed("load"):
                self._load()
        except BaseException:
            self.egraph.close()
            raise

    def forget(self) -> None:
        for name in ("posed", "extraction", "output"):
            vars(self).pop(name, None)

    @cached_property
    def posed(self) -> PosedProblem:
        egraph, options = self.egraph, self._options
        with self._timed("extract"):
            for islands in self.loader.islands.values():
                islands.refuse_unlike(self.module)
            forbidden = avoided_nodes(egraph, self._ruleset, egraph.makers)
            if for_gradients(options, self._ruleset):
                forbidden |= without_gradient(egraph, self.module)
            if options.partial_runs or options.for_runtime:
                forbidden |= detours(egraph, self.loader.views.nodes)
            ends = [end for own in self._ends.values() for end in own]
            limits = options.partial_runs, forbidden, fusions_in(egraph, self._ruleset)
            return PosedProblem(self.loader, self._needs, ends, self._prices, *limits)

    @cached_property
    def extraction(self) -> Extraction:
        problem = self.posed.problem
        with self._timed("extract"):
            return extract(problem, self._options.extractor, self._options.time_limit)

    @cached_property
    def output(self) -> Output:
        chosen = self.posed.chosen(self.extraction.choice)
        with self._timed("emit"):
            try:
                return self._emit(chosen)
            except CycleError:
                # Extraction does not see the order of reads and loops. The oldest nodes respect it.
                oldest = self.egraph.roots()
                for group in (g for each in self.loader.islands.values() for g in each.groups):
                    oldest[group] = chosen[group]
                return self._emit(oldest)

    def take(self) -> tuple[Module, Credits]:
        """The output, which is now the caller's to change, and the rewrites behind it."""
        module, _, needed, chosen = self.output
        del self.output
        with self._timed("extract"):
            firings = Provenance(self.egraph).behind(needed, chosen)
        credits = Credits([(firing.rule, firing.origin) for firing in firings])
        credits.assumed |= self.egraph.assumed | self.loader.assumed
        for islands in self.loader.islands.values():
            credits.islands += sum(map(len, islands.groups.values()))
            credits.offered += islands.moved(islands.moves())
            credits.moved += islands.moved(islands.moves(chosen))
        return module, credits

    def has_changed_liveness(self) -> bool:
        """Whether analysing the output again would find fewer kinds of island."""
        graphs = (islands.liveness for islands in self.loader.islands.values())
        routed = [graph.predicates.all for graph in graphs if graph.flow.has_executor_ops]
        if not routed:
            return False
        find, classes = self.egraph.find, self.loader.classes
        if any(len({find(classes[p]) for p in each}) < len(each) for each in routed):
            return True
        left = (op.body.ops[:-1] for op in self.output.module.op.walk() if op.name == GRAPH)
        return sum(any(node.name != ISLAND for node in nodes) for nodes in left) < len(routed)

    def _load(self) -> None:
        loader, self.egraph.is_streaming = self.loader, True
        for name, function in self.module.functions.items():
            known = len(loader.islands)
            try:
                if function.regions and function.regions[0]:
                    self._ends[function] = loader.function(function)
            except Unsupported as reason:
                self.skipped.append(f"@{name} is left as it is: {reason}")
                while len(loader.islands) > known:
                    loader.islands.popitem()
        self._needs = Needs(self.egraph, loader.scopes, loader.regions.loops)
        self.egraph.is_streaming = False
        self.egraph.egglog.load()
        loader.views.unite()

    def _emit(self, chosen: list[int]) -> Output:
        emitter = Emitter(self.loader, self._needs, chosen)
        functions, old = emitter.functions(self._ends), self.module.op
        copies: dict[Value, Value] = {}
        body = Block(ops=[functions.get(op) or clone(op, copies) for op in old.body.ops])
        op = Op(old.name, (), (), old.attrs, [[body]], (), old.loc, old.offset)
        return Output(self.module.with_op(op), emitter.ops, emitter.needed, chosen)


def _likely_signatures(module: Module, table: OpTable) -> list[Signature]:
    """Those of a module's pure ops, which are known without any analysis."""
    found = {(op.name, len(op.operands), len(op.results)) for op in module.op.walk()}
    return [
        Signature(name, operands, results)
        for name, operands, results in sorted(found)
        if name.startswith("tf.")
        if (definition := table.lookup(name)) and definition.effect is EffectKind.PURE
    ]
