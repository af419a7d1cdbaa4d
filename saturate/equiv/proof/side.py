"""Loads one of two programs into an e-graph that they share.

Unlike in an optimization, places are terms here: what runs under equal conditions in the two
programs comes to be in one place by congruence.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from saturate.analysis.dataflow import Dataflow
from saturate.analysis.effects import KEEP, UNKNOWN, Effect
from saturate.analysis.liveness import GraphLiveness
from saturate.engine.egraph import EGraph
from saturate.engine.kinds import Kind, Role
from saturate.engine.load import Access, Loader, Unsupported
from saturate.engine.term_facts import NOTHING
from saturate.equiv.proof.events import has_races
from saturate.equiv.proof.graph import LoadedGraph
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.core import Block, Module, Op, Value
from saturate.ops.facts import Fact
from saturate.rewrite.query import Head
from saturate.rewrite.ruleset import RuleSet
from saturate.topology import CycleError, dependencies_first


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
    colours: Mapping[Op, Hashable]
    """The hypothesis: loop Merges of one colour are equal, as are frames, by their first Enter."""
    lifts: bool = True
    """Whether graphs of islands alone are taken as sequences."""
    common: frozenset[str] | None = None
    """The functions that both programs have. Without it, calls are left for rules to see."""
    hidden: dict[Hashable, Kind] = field(default_factory=dict)

    def hidden_kind(self, head: Head, detail: Hashable = None) -> Kind:
        return self.hidden.setdefault((head, detail), Kind(Role.OP, detail, head))


class Racy(Exception):
    """A graph that was to be taken as a sequence has more outcomes than that."""


class Side(Loader):
    def __init__(self, setting: Setting, program: Program, may_add_order: bool) -> None:
        super().__init__(setting.egraph, program.module, setting.ruleset)
        self.setting, self._program, self._may_add_order = setting, program, may_add_order
        self.was_ordered = False
        """Whether a graph with races was taken as a sequence."""
        self.nodes: dict[Op, int] = {}
        self.serials: dict[Op, int] = {}
        self.graphs: list[LoadedGraph] = []
        self._keys: dict[Op, Hashable] = {}
        self._ends: dict[str, list[int]] = {}
        self._liveness: dict[Op, GraphLiveness] = {}
        self._positions: dict[Block, tuple[int, int]] = {}

    def load(self, entry: str) -> list[int]:
        """A function and all that it refers to. Raises `Unsupported` and `Racy`."""
        functions, common = self.module.functions, self.setting.common

        def callees(name: str) -> list[str]:
            ops = functions[name].walk() if name in functions else ()
            return [s for op in ops if op.name != "func.func" for s in op.attrs.symbols]

        try:
            names = dependencies_first([entry], callees)
        except CycleError:
            raise Unsupported("it is recursive") from None
        unmatched = [name for name in names if common is not None and name not in common]
        for name in names:
            function = functions.get(name)
            if function and function.regions and function.regions[0]:
                key = unmatched.index(name) if name in unmatched else name
                self._keys[function] = None if name == entry else key
                self._ends[name] = self.function(function)
            else:
                self._ends[name] = [self.term(("declared", name))]
        return self._ends[entry]

    def term(self, key: Hashable, *children: int) -> int:
        """A place, or a part of one."""
        return self.egraph.add(self.egraph.kinds.plain(Role.PLACE, key), children, NOTHING)

    def block_place(self, block: Block, owner: Op, context: tuple[int, ...]) -> int:
        if block not in self._positions:
            for index, region in enumerate(owner.regions):
                self._positions.update((each, (index, at)) for at, each in enumerate(region))
        return self.term((owner.name, self._keys.get(owner), self._positions[block]), *context)

    def argument_kind(self, owner: Op, index: int, fact: Fact) -> Kind:
        """Shapes inside a body rest on those of its arguments, which its callers decide."""
        is_entry = self._keys.get(owner, "") is None
        return self.egraph.kinds.plain(Role.ARGUMENT, (index, None if is_entry else fact))

    def end_kind(self, terminator: Op | None) -> Kind:
        if terminator is None:
            return self.egraph.kinds.plain(Role.END)
        targets = tuple(self._positions[block] for block in terminator.successors)
        return self.egraph.kinds.plain(Role.END, (terminator.name, terminator.attrs.key, targets))

    def serial(self, place: int, op: Op) -> int:
        self.serials[op] = super().serial(place, op)
        return self.serials[op]

    def attrs(self, op: Op) -> Attrs:
        """Where a known op runs does not change its result, nor does the name of a callee."""
        attrs = op.attrs
        if op.name == "tf_executor.graph":
            return NO_ATTRS
        if KEEP not in attrs and self.setting.ruleset.ops.lookup(op.name):
            attrs = attrs.without("device", "_class")
        if attrs.symbols and self.setting.common is not None:
            nameless = dict.fromkeys(attrs.symbols, "f")
            attrs = attrs.updated({key: a.with_symbols(nameless) for key, a in attrs.items()})
        return attrs

    def hidden_kind(self, head: Head) -> Kind:
        head = self.egraph.kinds.canonical(head)
        return self.setting.hidden_kind(head)

    def write_kind(self, kind: Kind) -> Kind:
        return kind

    def bodies(self, op: Op, children: Sequence[int]) -> list[int]:
        ends = super().bodies(op, children)
        if self.setting.common is not None:
            ends += (end for name in op.attrs.symbols for end in self._ends[name])
        return ends

    def node(
        self,
        op: Op,
        operands: int,
        access: Access,
        children: tuple[int, ...],
        facts: Sequence[Fact],
        result_places: Sequence[int],
    ) -> int:
        self.nodes[op] = super().node(op, operands, access, children, facts, result_places)
        return self.nodes[op]

    def analyse(self, graph: Op) -> GraphLiveness:
        if graph not in self._liveness:
            flow = Dataflow(graph, self.effects, self.is_entry)
            self._liveness[graph] = GraphLiveness(flow, self._program.equal_predicates)
        return self._liveness[graph]

    def is_lifted(self, liveness: GraphLiveness) -> bool:
        if not (self.setting.lifts and liveness.only_islands):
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
        self.graphs.append(LoadedGraph(self, liveness, self.term("graph", *context)))
        return self.graphs[-1].end
