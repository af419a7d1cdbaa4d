"""Loads one of two programs into an e-graph that they share.

What an optimization tells apart by identity, such as blocks and writes, is a plain term here, so
that the two programs can meet by congruence.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from saturate.analysis.dataflow import Dataflow
from saturate.analysis.effects import KEEP, PARTIAL_RUNS, UNKNOWN, Effect
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.opaque import GRADIENT_OVERRIDE, elided_identity, overrides_gradient
from saturate.analysis.resources import is_handle
from saturate.egraph.egraph import EGraph
from saturate.egraph.facts import NOTHING
from saturate.egraph.kinds import START, Kind, Role
from saturate.equiv.proof.events import has_races
from saturate.equiv.proof.graph import Claim, LoadedGraph
from saturate.equiv.proof.history import History
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.core import Block, Module, Op, Value
from saturate.ops.facts import Fact
from saturate.ops.traits import BRANCHES, LOOPS, REGION_FORMS
from saturate.optimize.limits import LimitReached
from saturate.rewrite.query import Head
from saturate.rewrite.ruleset import RuleSet
from saturate.topology import CycleError, dependencies_first
from saturate.transforms.control.functions import OPENED
from saturate.transforms.control.regions import WHILE
from saturate.translate.control.regions import Regions
from saturate.translate.control.views import Views
from saturate.translate.load import Access, Loader, Unsupported
from saturate.translate.load_regions import can_open
from saturate.translate.state import BlockState

_CONTROL_FLOW = BRANCHES | LOOPS | REGION_FORMS
_HINTS = (
    "_lower_using_switch_merge",
    "_num_original_outputs",
    "_read_only_resource_inputs",
    "is_stateless",
    "output_shapes",
    "parallel_iterations",
    "shape_invariant",
    OPENED,
)
_GRADIENT = "tf.gradient"


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise LimitReached("time_limit")


@dataclass
class Program:
    """A program, and what earlier passes over it have found out."""

    module: Module
    equal_predicates: dict[Value, Value] = field(default_factory=dict)


@dataclass
class Setting:
    """What the two sides of one attempt have in common."""

    egraph: EGraph
    ruleset: RuleSet
    deadline: float
    colours: Mapping[Op | Value, Hashable]
    """The hypothesis: loops of one colour run alike, and so do their variables of one colour.

    These are a first Enter and a Merge, or a WhileRegion and an argument of its test."""
    lifts: bool = True
    """Whether graphs of islands alone are taken as sequences."""
    common: frozenset[str] | None = None
    """The functions that both programs have. Without it, calls are left for rules to see."""
    terms: tuple[Views, Regions] | None = None


class Racy(Exception):
    """A graph that was to be taken as a sequence has more outcomes than that."""


class Side(Loader):
    def __init__(self, setting: Setting, program: Program, may_add_order: bool) -> None:
        check_time(setting.deadline)
        self.setting, self._program, self._may_add_order = setting, program, may_add_order
        super().__init__(setting.egraph, program.module, setting.ruleset)
        self.claims: list[Claim] = []
        self.was_ordered = False
        """Whether a graph with races was taken as a sequence."""
        self.nodes: dict[Op, int] = {}
        self.serials: dict[Op, int] = {}
        self.graphs: list[LoadedGraph] = []
        self.histories: list[History] = []
        self._keys: dict[Op, Hashable] = {}
        self._ends: dict[str, list[int]] = {}
        self._liveness: dict[Op, GraphLiveness] = {}
        self._around: dict[Block, tuple[Op, Effect, BlockState]] = {}
        self._positions: dict[Block, tuple[int, int]] = {}

    def control_terms(self, is_proof: bool = True) -> tuple[Views, Regions]:
        self.setting.terms = self.setting.terms or super().control_terms(is_proof)
        return self.setting.terms

    def colour(self, subject: Op | Value) -> Hashable:
        return self.setting.colours.get(subject, subject)

    def note_loop(
        self,
        loop: Op,
        scope: int,
        tokens: Sequence[int],
        ends: Sequence[int],
        variables: Sequence[tuple[int, int]],
    ) -> None:
        """Loops of one colour run equally often. Those that start from one state also act alike."""
        self.claims.append(Claim(loop, (scope,), self.egraph.children[ends[0]][3:]))
        self.claims += [Claim(loop, (scope, *tokens), tuple(ends))] * len(tokens)
        for arg, (variable, following) in zip(loop.body.args, variables):
            self.claims.append(Claim(arg, (scope, variable), (following,)))

    def start(self, scope: int, outer: Sequence[int]) -> int:
        """A branch's scope is the same for all conds on its predicate, whatever they follow."""
        return self.egraph.add(START, (scope, *outer), NOTHING)

    def load(self, entry: str) -> list[int]:
        """What must equal the other side's, for a function. Raises `Unsupported` and `Racy`."""
        functions = {name: op for name, op in self.module.functions.items() if _has_body(op)}
        common = self.setting.common

        @cache
        def callees(name: str) -> list[str]:
            ops = functions[name].walk()
            found = (s for op in ops if op.name != "func.func" for s in op.attrs.symbols)
            return [s for s in (*found, *self._gradients(functions[name])) if s in functions]

        try:
            names = dependencies_first([entry], callees)
        except CycleError:
            return self._load_by_name(entry, functions, callees)
        unmatched = [name for name in names if common is not None and name not in common]
        keys = {name: index for index, name in enumerate(unmatched)}
        for name in names:
            self._keys[functions[name]] = None if name == entry else keys.get(name, name)
            self._ends[name] = self.function(functions[name])
        return self._ends[entry]

    def function(self, function: Op) -> list[int]:
        gradients = (end for name in self._gradients(function) for end in self._referent(name))
        return [*super().function(function), *gradients]

    def _gradients(self, function: Op) -> Sequence[str]:
        if _GRADIENT not in function.attrs:
            return ()
        self.assumed |= self.setting.ruleset.assumptions & {"no_gradients"}
        return () if self.assumed else function.attrs[_GRADIENT].symbols

    def _load_by_name(
        self, entry: str, functions: Mapping[str, Op], callees: Callable[[str], list[str]]
    ) -> list[int]:
        """With recursion, functions of one name are taken for equal, and must all prove so."""
        names, self._ends[entry] = [entry], [self.scope(("function", entry))]
        for name in names:
            for callee in callees(name):
                if callee not in self._ends:
                    names.append(callee)
                    self._ends[callee] = [self.scope(("function", callee))]
        ends = []
        for name in sorted(names):
            self._keys[functions[name]] = None if name == entry else name
            ends += [*self._ends[name], *self.function(functions[name])]
        return ends

    def _referent(self, symbol: str) -> list[int]:
        """A function's ends. Anything else, such as a global or a module, is known by its text."""
        if symbol not in self._ends:
            named = [op for op in self.module.op.body.ops if op.attrs.value("sym_name") == symbol]
            text = "".join(str(Module(op)) for op in named if op.name != "func.func")
            elided = tuple(elided_identity(self.module, op) for op in named)
            self._ends[symbol] = [self.scope(("symbol", symbol, text, elided))]
        return self._ends[symbol]

    def block_scope(self, block: Block, owner: Op, context: tuple[int, ...]) -> int:
        if block not in self._positions:
            for index, region in enumerate(owner.regions):
                self._positions.update((each, (index, at)) for at, each in enumerate(region))
        dtypes = tuple(arg.type.dtype for arg in block.args)
        key = owner.name, self._keys.get(owner), self._positions[block], dtypes
        return self.scope(key, *context)

    def argument_kind(self, owner: Op, index: int, fact: Fact) -> Kind:
        """Shapes inside a body rest on those of its arguments, which its callers decide."""
        if self._keys.get(owner, "") is not None:
            return self.egraph.kinds.plain(Role.ARGUMENT, (index, fact))
        attrs = owner.attrs["arg_attrs"].items if "arg_attrs" in owner.attrs else ()
        bound = attrs[index].symbols if index < len(attrs) else ()  # as to a SavedModel's global
        referents = tuple(end for symbol in bound for end in self._referent(symbol))
        return self.egraph.kinds.plain(Role.ARGUMENT, (index, referents))

    def with_effect(self, op: Op, effect: Effect, scope: int, state: BlockState) -> None:
        if op.name in REGION_FORMS and can_open(op, self):
            self._around.update((block, (op, effect, state)) for (block,) in op.regions)
        super().with_effect(op, effect, scope, state)

    def block_state(self, block: Block, scope: int, start: int) -> History:
        initial = (
            cache(partial(self._initial, block, scope, start)) if block in self._around else None
        )
        self.histories.append(History(self.egraph, start, partial(self.join, scope), initial))
        return self.histories[-1]

    def _initial(self, block: Block, scope: int, start: int, resource: Hashable) -> int:
        """A region finds a resource as its op did, whatever other resources that op uses."""
        op, effect, outer = self._around[block]
        if op.name != WHILE:
            return self.start(scope, [outer.of(resource)])
        if effect.conflicts(Effect(frozenset([resource]))):
            return start
        return self.start(scope, [self.scope("unchanged", scope, outer.of(resource))])

    def end_kind(self, terminator: Op | None) -> Kind:
        if terminator is None:
            return self.egraph.kinds.plain(Role.END)
        targets = tuple(self._positions[block] for block in terminator.successors)
        return self.egraph.kinds.plain(Role.END, (terminator.name, terminator.attrs.key, targets))

    def serial(self, scope: int, op: Op) -> int:
        self.serials[op] = super().serial(scope, op)
        return self.serials[op]

    def attrs(self, op: Op) -> Attrs:
        """Where a known op runs does not change its result, nor does the name of a callee."""
        attrs = op.attrs
        if op.name == "tf_executor.graph":
            return NO_ATTRS
        if self.assumed and overrides_gradient(attrs):
            attrs = attrs.without(GRADIENT_OVERRIDE)
        is_known = KEEP not in attrs and self.setting.ruleset.ops.lookup(op.name)
        if is_known and not _finds_resource(op):
            attrs = attrs.without("device", "_class")
        if is_known and op.name in _CONTROL_FLOW:
            attrs = attrs.without(*_HINTS)
        if attrs.symbols and self.setting.common is not None:
            nameless = dict.fromkeys(attrs.symbols, "f")
            attrs = attrs.updated({key: a.with_symbols(nameless) for key, a in attrs.items()})
        return attrs

    def hidden_kind(self, head: Head, op: Op) -> Kind:
        kinds = self.egraph.kinds
        return kinds.hidden(kinds.canonical(head), elided_identity(self.module, op))

    def write_kind(self, kind: Kind) -> Kind:
        return kind

    def bodies(self, op: Op, children: Sequence[int]) -> list[int]:
        ends = super().bodies(op, children)
        if self.setting.common is not None:
            ends += (end for name in op.attrs.symbols for end in self._referent(name))
        return ends

    def node(
        self,
        op: Op,
        operands: int,
        access: Access,
        children: tuple[int, ...],
        facts: Sequence[Fact],
    ) -> int:
        check_time(self.setting.deadline)
        self.nodes[op] = super().node(op, operands, access, children, facts)
        return self.nodes[op]

    def analyse(self, graph: Op) -> GraphLiveness:
        check_time(self.setting.deadline)
        if graph not in self._liveness:
            flow = Dataflow(graph, self.effects, self.is_entry)
            self._liveness[graph] = self.checked(
                GraphLiveness(flow, self._program.equal_predicates)
            )
        return self._liveness[graph]

    @property
    def is_run_in_parts(self) -> bool:
        return PARTIAL_RUNS in self.module.op.attrs and self.is_entry

    def is_sequence(self, liveness: GraphLiveness) -> bool:
        if self.is_run_in_parts or not (self.setting.lifts and liveness.only_islands):
            return False
        if has_races(liveness):
            if not self._may_add_order:
                raise Racy
            self.was_ordered = True
        return True

    def graph_effect(self, flow: Dataflow) -> Effect | None:
        return UNKNOWN

    def graph_body(self, graph: Op, context: tuple[int, ...]) -> int:
        liveness = self.analyse(graph)
        if not liveness.is_structured:
            raise Unsupported("its loops are not of the form that TensorFlow builds")
        self.graphs.append(LoadedGraph(self, liveness, self.scope("graph", *context)))
        self.claims += self.graphs[-1].claims
        return self.graphs[-1].end


def _has_body(function: Op) -> bool:
    return bool(function.regions and function.regions[0])


def _finds_resource(op: Op) -> bool:
    """Each device has resources of its own, even under one name."""
    return "shared_name" in op.attrs and any(map(is_handle, op.results))
