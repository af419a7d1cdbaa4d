"""Two graphs, paired by the names of the tensors that sessions feed and fetch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from saturate.formats.calls import Call, arrange, pair_calls
from saturate.formats.protobuf.graph_def import GraphSource, finish
from saturate.formats.protobuf.import_graph import make_module
from saturate.formats.protobuf.import_library import import_library
from saturate.formats.protobuf.interface import (
    LEFT_OVER,
    Ends,
    Interface,
    find_interface,
    needs,
    traced_results,
    unconsumed,
)
from saturate.formats.protobuf.library import Library, pair_uncalled
from saturate.formats.protobuf.pair_nodes import NodeState, pair_nodes
from saturate.formats.protobuf.partial_calls import mark_partial_calls
from saturate.formats.protobuf.topology import CONTROL_FLOW, Edge, Topology, blame, kind, node_of
from saturate.formats.source import Selection
from saturate.formats.state import name_variables
from saturate.interpreter.pairs import Pairing
from saturate.ir.core import Module
from saturate.ir.entry import declared_names
from saturate.ir.locations import NodeName
from saturate.ops.table import BUILTIN, EffectKind

_LISTED = 4


class Graph:
    """One side of a comparison."""

    def __init__(self, source: GraphSource, selection: Selection) -> None:
        self.source, self.topology = source, source.importer.topology
        self.selection, self._by_tensor = selection, source.by_tensor(selection)
        self.fixed = self._by_tensor.fixed
        graph_def = source.origin.graph_def
        with blame(source.name):
            functions = import_library(graph_def.library, self.topology.signatures, (), {})
        self.library = Library(make_module(functions, graph_def, source.name, partial_runs=False))
        self.state = NodeState()

    def ends(self, inputs: Sequence[str], outputs: Sequence[str]) -> Ends:
        """By these names, which may be a signature's keys."""
        tensors = self.source.by_tensor(Selection(inputs, outputs))
        return Ends(dict(zip(inputs, tensors.inputs)), dict(zip(outputs, tensors.outputs)))

    def default_outputs(self) -> list[str]:
        return [name for name in unconsumed(self.topology) if not name.startswith(f"^{LEFT_OVER}")]

    def results(self) -> list[str]:
        """The tensors among the default outputs that are not there by accident."""
        tensors = [name for name in self.default_outputs() if not name.startswith("^")]
        return traced_results(self.topology, tensors) or tensors

    def find(self, name: str, side: str) -> str | None:
        """The tensor among its `inputs` or `outputs` that a name or a key stands for."""
        ends = self.ends([name], ()) if side == "inputs" else self.ends((), [name])
        found = {**ends.feeds, **ends.fetches}[name]
        return None if self.missing(ends) else str(Edge.parse(found))

    def own_ends(self) -> Ends:
        """Those of the selection, or else its defaults, with the placeholders that they need."""
        given = self.ends(self.selection.inputs, self.selection.outputs or self.default_outputs())
        interface, fixed = self.interface(given), {node_of(name) for name in self.fixed}
        keys = {node_of(tensor): key for key, tensor in given.feeds.items()}
        feeds = {keys.get(node, node): node for node in interface.inputs if node not in fixed}
        idle = {f"^{node}" for node in interface.inputs}
        return Ends(feeds, {key: name for key, name in given.fetches.items() if name not in idle})

    def missing(self, ends: Ends) -> list[str]:
        """The keys whose tensors the graph lacks."""

        def exists(edge: Edge) -> bool:
            types = self.topology.output_types.get(edge.node)
            return types is not None and edge.port < max(1, len(types))

        named = [*ends.feeds.items(), *ends.fetches.items()]
        return [key for key, name in named if not exists(Edge.parse(name))]

    def interface(self, ends: Ends) -> Interface:
        feeds = [*ends.feeds.values(), *self.fixed]
        with blame(self.source.name):
            return find_interface(self.topology, feeds, list(ends.fetches.values()))

    def call(self, name: str, ends: Ends, replay: Sequence[str] = ()) -> Call:
        """A placeholder that it needs, and that has no key, goes by its name."""
        interface = self.interface(ends)
        with blame(self.source.name):
            function = self.source.importer.function(name, interface, partial_runs=False)
        module = self.library.around(function)
        mark_partial_calls(module, partial_runs=True)
        shapes = {n: x for n, x in self._by_tensor.shapes.items() if node_of(n) in interface.inputs}
        module = finish(module, Selection(fixed=self.fixed, shapes=shapes), [name])
        keys: dict[str, list[str]] = {}
        for key, tensor in ends.feeds.items():
            keys.setdefault(node_of(tensor), []).append(key)
        nodes = declared_names(module.functions[name], "inputs")
        results = {edge: index for index, edge in enumerate(interface.outputs)}
        fetched = {key: Edge.parse(tensor) for key, tensor in ends.fetches.items()}
        outputs = {key: results[edge] for key, edge in fetched.items() if edge in results}
        inputs = [" and ".join(keys.get(node, [node])) for node in nodes]
        named = [*zip(inputs, nodes), *ends.fetches.items()]
        names = {key: tensor for key, tensor in named if " " in key or "," in key}
        call = Call(module, name, inputs, outputs, replay, names)
        self.state.add(call, partial(self.behind, ends))
        return call

    def module(self, calls: Mapping[str, Ends], others: Sequence[str]) -> Module:
        """A function for each call, to be called by position, and those `others` that it has."""
        functions = [self.library.functions[n] for n in others if n in self.library.functions]
        for name, ends in calls.items():
            call = self.call(name, ends)
            arrange(call, call.inputs, list(call.outputs))
            functions.append(call.module.functions[name])
        return self.library.around(*functions)

    def behind(self, ends: Ends, nodes: Sequence[str]) -> dict[str, frozenset[str]]:
        """For each fetch, those of `nodes` that a session runs or asks for to get it."""
        bits = {name: 1 << index for index, name in enumerate(nodes)}
        masks = needs(self.topology, bits, self.interface(ends).inputs)
        fetched = {key: masks[node_of(name)] for key, name in ends.fetches.items()}
        sets = {m: frozenset(n for n in nodes if bits[n] & m) for m in set(fetched.values())}
        return {key: sets[mask] for key, mask in fetched.items()}

    def feeds_behind(self, ends: Ends) -> dict[str, set[str]]:
        keys = {node_of(tensor): key for key, tensor in ends.feeds.items()}
        return {key: {keys[n] for n in nodes} for key, nodes in self.behind(ends, [*keys]).items()}

    def effects(self, ends: Ends) -> list[str]:
        """The nodes that it needs which may change something."""
        acting = []
        for name in sorted(self.interface(ends).nodes):
            node = self.topology.nodes[name]
            definition = BUILTIN.lookup(f"tf.{node.op}")
            effect = definition.effect if definition else EffectKind.ANY
            is_quiet = effect in (EffectKind.PURE, EffectKind.READ, EffectKind.UNIQUE)
            if not is_quiet and kind(node) not in CONTROL_FLOW:
                acting.append(name)
        return acting


def pair_graphs(a: Graph, b: Graph, gradients: bool) -> Pairing:
    own, partners = a.own_ends(), b.selection.partners
    if not a.selection.outputs and not a.selection.adds:
        own, partners = _without_by_products(a, b, own)
    pairing = pair_tensors(a, b, own, partners=partners)
    for pair in pairing.pairs:
        name_variables(pair.a)
        name_variables(pair.b)
    pairing.doubts += pair_nodes(a.state, b.state)
    pair_uncalled(pairing, a.library, b.library, gradients)
    return pairing


def _without_by_products(a: Graph, b: Graph, own: Ends) -> tuple[Ends, Mapping[str, str]]:
    """The results of traced functions go by their order, and what else they leave is no result."""
    results = [traced_results(each.topology, each.default_outputs()) for each in (a, b)]
    if not all(results) or b.selection.partners.keys() & own.fetches.keys() - {*results[0]}:
        return own, b.selection.partners
    fetches = {key: name for key, name in own.fetches.items() if key in results[0] or key[0] == "^"}
    partners = dict(zip(*results)) if len(results[0]) == len(results[1]) else {}
    return own._replace(fetches=fetches), {**partners, **b.selection.partners}


def pair_tensors(
    a: Graph, b: Graph, own: Ends, name: str | None = None, partners: Mapping[str, str] = {}
) -> Pairing:
    """B must have what A's callers feed and fetch, and ask for no more."""
    names = [{key: partners.get(key.removesuffix(":0"), key) for key in each} for each in own]
    found = b.ends(*(list(each.values()) for each in names))
    theirs = Ends(
        *({k: tensors[n] for k, n in each.items()} for each, tensors in zip(names, found))
    )
    if missing := b.missing(theirs):
        hint = f"; if it has another name there, pass --pair {missing[0]}=NAME"
        return Pairing(
            mismatches=[f"B has no tensor or node {missing[0]}{hint * ('^' not in hint)}"]
        )
    name = name or a.source.importer.entry_name()
    words = [replay(graph, ends) for graph, ends in ((a, own), (b, theirs))]
    pairing = pair_runs(name, a, own, b, theirs, words)
    fed = a.feeds_behind(own), b.feeds_behind(theirs)
    for key in own.fetches:
        if added := sorted(fed[1][key] - fed[0][key]):
            pairing.mismatches.append(f"only in B does fetching {key} need a value for {added[0]}")
    pairing.scope.append(f"fetching {listed(list(own.fetches))}")
    pairing.scope += renamed([(k, n) for each in names for k, n in each.items()])
    return pairing


def pair_runs(
    name: str, a: Graph, own: Ends, b: Graph, theirs: Ends, words: Sequence[Sequence[str]]
) -> Pairing:
    """A run of all fetches, and one of each group of them that runs only some of the effects."""
    pairing = pair_calls(a.call(name, own, words[0]), b.call(name, theirs, words[1]))
    if not pairing.mismatches and len(own.fetches) > 1:
        _add_subsets(pairing, name, a, own, b, theirs)
    _name_like(pairing, a.topology, b.topology)
    return pairing


def _add_subsets(pairing: Pairing, name: str, a: Graph, own: Ends, b: Graph, theirs: Ends) -> None:
    acting_a, acting_b = a.effects(own), b.effects(theirs)
    runs_a, runs_b = a.behind(own, acting_a), b.behind(theirs, acting_b)
    groups: dict[tuple[frozenset[str], frozenset[str]], list[str]] = {}
    for key in own.fetches:
        groups.setdefault((runs_a[key], runs_b[key]), []).append(key)
    for (in_a, in_b), keys in groups.items():
        if (len(in_a), len(in_b)) not in ((0, 0), (len(acting_a), len(acting_b))):
            calls = []
            for graph, ends in ((a, own), (b, theirs)):
                some = ends._replace(fetches={key: ends.fetches[key] for key in keys})
                calls.append(graph.call(f"{name}[{keys[0]}]", some, replay(graph, some)))
            pairing.extend(pair_calls(*calls))


def _name_like(pairing: Pairing, a: Topology, b: Topology) -> None:
    """Give A's reads that B has merged the name of B's, which the prover then tries first."""
    heirs = {name: name for name in a.nodes if name in b.nodes}
    for name in (name for name in reversed(a.order) if name in heirs):
        is_skipped = a.nodes[name].op == "Identity" != b.nodes[heirs[name]].op
        sources = [heirs[name]] if is_skipped else [edge.node for edge in b.inputs[heirs[name]]]
        for edge, source in zip(a.inputs[name], sources):
            heirs.setdefault(edge.node, source)
    for pair in pairing.pairs:
        for op in pair.a.functions[pair.function].walk():
            is_fed = not op.operands or op.name.startswith("tf.Placeholder")  # by its name
            if not is_fed and (node := NodeName.of(op.loc)) and node.name in heirs:
                op.loc = NodeName(heirs[node.name]).location


def replay(graph: Graph, ends: Ends) -> list[str]:
    chosen = Selection([*ends.feeds.values()], [*ends.fetches.values()], graph.selection.fixed)
    return [graph.source.name, *chosen.flags()]


def renamed(names: Iterable[Sequence[str]]) -> list[str]:
    """For the scope of a verdict, given a name in A and one in B for each input and output."""
    plain = ([name.removesuffix(":0") for name in pair] for pair in names)
    others = [f"{a} as {b}" for a, b in plain if a != b]
    return [f"other names in B: {listed(others)}"] if others else []


def listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + rest
