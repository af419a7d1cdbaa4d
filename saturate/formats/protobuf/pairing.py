"""Two programs, of which TensorFlow can load one or both.

Those of one kind are paired by their keys. Across kinds each side becomes a function that is called
by position, and a graph takes the order of the other side's names.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from saturate.analysis.effects import KEEP
from saturate.analysis.shapes import infer_facts
from saturate.errors import SaturateError
from saturate.formats.protobuf.concrete import FunctionSource
from saturate.formats.protobuf.graph_def import GraphSource
from saturate.formats.protobuf.interface import Ends
from saturate.formats.protobuf.meta_graph import DEFAULT_SIGNATURE
from saturate.formats.protobuf.pair_ends import Offered, Wanted, by_name, by_type, left_over
from saturate.formats.protobuf.pair_functions import Captured, Function, pair_functions
from saturate.formats.protobuf.pair_graphs import Graph, listed, pair_graphs, renamed, replay
from saturate.formats.protobuf.pair_models import Model, pair_models
from saturate.formats.protobuf.saved_model import SavedModelSource
from saturate.formats.protobuf.topology import Edge
from saturate.formats.source import Side
from saturate.formats.state import name_variables, pair_variables
from saturate.interpreter.inputs import entry_names, variables_of
from saturate.interpreter.pairs import Contents, Pairing, pair_by_name
from saturate.ir.core import Module
from saturate.ir.entry import ENTRY, declared_names, entry_function, input_names, output_names
from saturate.ir.functions import signature_of
from saturate.ir.types import Type
from saturate.rewrite.definitions import standard_ops


def pair_programs(a: Side, b: Side, function: str | None, gradients: bool) -> Pairing:
    x, y = _graph(a), _graph(b)
    if isinstance(x, Model) and isinstance(y, Model):
        return pair_models(x, y, function, gradients)
    if x and y and function in (None, "main") and _goes_by_tensors(x, y):
        return pair_graphs(x, y, gradients)
    f, g = a.source, b.source
    if isinstance(f, FunctionSource) and isinstance(g, FunctionSource):
        if function not in (None, f.entry):
            raise SaturateError(f"{f.name} defines no function {function}")
        return pair_functions(Function(f, a.selection), Function(g, b.selection), gradients)
    is_whole = not (a.source.is_tensorflows and b.source.is_tensorflows)
    if is_a_leading := x is None or (isinstance(x, Model) and y is not None):
        first = _flat_graph(x, function, is_whole) if x else _flat_function(a, b)
        second = _flat_graph(y, function, is_whole, first) if y else _flat_function(b, a)
    else:
        assert x
        second = _flat_graph(y, function, is_whole) if y else _flat_function(b, a)
        first = _flat_graph(x, function, is_whole, second)
    order = 1 if is_a_leading else -1
    for kind, names in (first.unpaired | second.unpaired).items():
        own, theirs = names[::order]
        return Pairing(doubts=[_question(kind, own, theirs)])
    pairing = _pair_flat(first, second, function if is_whole else None)
    pairing.scope += renamed(names[::order] for names in first.partners + second.partners)
    return pairing


def _question(kind: str, own: Sequence[str], theirs: Sequence[str]) -> str:
    return (
        f"A and B have other names for their {kind}: {listed(own)} in A, and {listed(theirs)} in "
        f"B; say which is which, as in --pair {own[0]}={theirs[0]}"
    )


def _graph(side: Side) -> Graph | None:
    if isinstance(side.source, SavedModelSource):
        return Model(side.source, side.selection)
    return Graph(side.source, side.selection) if isinstance(side.source, GraphSource) else None


def _goes_by_tensors(a: Graph, b: Graph) -> bool:
    """A SavedModel that was made of a GraphDef is that graph, with a signature added."""
    is_graph = not isinstance(b, Model) or not (b.has_state or b.missing(a.own_ends()))
    return is_graph and not isinstance(a, Model)


@dataclass
class _Flat:
    module: Module
    entry: str
    inputs: Sequence[Sequence[str]] = ()
    """The ways in which a graph may name them."""
    outputs: Sequence[Sequence[str]] = ()
    targets: Sequence[str] = ()
    is_named: bool = True
    """False if those names are made up, and its callers go by position."""
    has_keys: bool = False
    """Whether it returns a dict."""
    replay: Sequence[str] = ()
    contents: Contents = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    can_run: bool = True
    """Whether TensorFlow can be given the same arguments."""
    signature: str | None = None
    scope: list[str] = field(default_factory=list)
    partners: list[Sequence[str]] = field(default_factory=list)
    """Names of the side that leads, each with this side's."""
    unpaired: dict[str, list[list[str]]] = field(default_factory=dict)
    """For its inputs and outputs, the names of both sides between which there is a choice."""


def _flat_function(side: Side, other: Side) -> _Flat:
    source, module = side.source, side.source.module(side.selection)
    if isinstance(source, FunctionSource):
        entry = module.functions[source.entry]
        if not other.source.is_tensorflows:
            theirs = entry_function(other.source.module(other.selection))
            if len(theirs.body.args) == len(entry.body.args):  # it takes the captures too
                return _Flat(module, source.entry, can_run=not source.function.captured_inputs)
        function, captured = Function(source, side.selection), Captured(source.function)
        call = function.call(source.entry, captured)
        inputs, outputs = function.names()
        has_keys = isinstance(source.function.structured_outputs, dict)
        flat = _Flat(call.module, source.entry, inputs, outputs, has_keys=has_keys)
        return replace(flat, contents=captured.contents, can_run=not side.selection.fixed)
    entry, words = entry_function(module), [source.name, *side.selection.flags()]
    name = entry.attrs["sym_name"].value
    if isinstance(other.source, GraphSource):
        module = module.copy()
        for op in module.op.walk():  # neither says anything about a run, and a graph has neither
            if KEEP in op.attrs or op.attrs.value("device") == "":
                op.attrs = op.attrs.without(KEEP, *["device"] * (not op.attrs.value("device")))
    targets = [f"^{name}" for name in declared_names(entry, "control_outputs")]
    inputs, outputs = [input_names(entry)], [output_names(entry)]
    return _Flat(module, name, inputs, outputs, targets, ENTRY in entry.attrs, replay=words)


def _flat_graph(
    graph: Graph, function: str | None, is_whole: bool, leader: _Flat | None = None
) -> _Flat:
    """Only MLIR can have a function for each signature, and so stand for a whole model."""
    calls = graph.calls() if isinstance(graph, Model) else {}
    name, library = graph.source.importer.entry_name(), list[str]()
    if calls and not is_whole:
        calls = _one_signature(graph, calls, function)
    if len(calls) == 1:
        name = next(iter(calls))
    own = ends = calls.pop(name, None) or graph.own_ends()
    inputs, outputs = ([list(each.values()), list(each)] for each in own)
    flat = _Flat(graph.library.around(), name, inputs, outputs)
    if leader is not None:
        ends = _following(graph, own, leader, flat)
        library = [each for each in entry_names(leader.module) if each != leader.entry]
        flat.entry = name if leader.entry in graph.library.functions else leader.entry
    flat.module, flat.replay = (
        graph.module({flat.entry: ends, **calls}, library),
        replay(graph, ends),
    )
    if isinstance(graph, Model):
        flat.signature = next((k for k, each in graph.signatures.items() if each is own), None)
        flat.scope += [f"the signature {flat.signature}"] if flat.signature and not calls else []
        name_variables(flat.module)
        flat.contents = graph.contents(set(variables_of(flat.module)), {})
        flat.doubts += (f"only the SavedModel has {each}" for each in graph.loading())
    return flat


def _one_signature(graph: Graph, calls: dict[str, Ends], function: str | None) -> dict[str, Ends]:
    name = "main" if function in (None, DEFAULT_SIGNATURE) else function
    if function is None and len(calls) == 1:
        return calls
    if name not in calls:
        wanted = f"no signature {function}" if function else "several signatures, and no default"
        hint = f"choose one of {listed(list(calls))} with --function"
        raise SaturateError(f"{graph.source.name} has {wanted}\n  help: {hint}")
    return {name: calls[name]}


def _following(graph: Graph, own: Ends, leader: _Flat, flat: _Flat) -> Ends:
    """The graph's ends in the order of the leader's. How that went is noted in `flat`."""
    is_model, chosen = isinstance(graph, Model), []
    results = own.fetches if is_model or graph.selection.outputs else graph.results()
    offers = own.feeds, {key: own.fetches[key] for key in results if key in own.fetches}
    signature = signature_of(leader.module.functions[leader.entry])
    for side, kind in enumerate(("inputs", "outputs")):
        wanted = Wanted((leader.inputs, leader.outputs)[side], signature[side])
        tensors = {key: str(Edge.parse(x)) for key, x in offers[side].items() if x[0] != "^"}
        types = partial(_types, graph, Ends(own.feeds, offers[1]), side)
        offered = Offered(tensors, partial(graph.find, side=kind), types)
        found = by_name(wanted, offered, graph.selection.partners)
        is_listed = getattr(graph.selection, kind) or not leader.is_named
        has_other_keys = side and leader.has_keys and is_model
        if None in found and not is_listed and not has_other_keys:
            found = by_type(found, wanted, offered)
        if None in found and not is_listed and all(names := left_over(found, wanted, offered)):
            flat.unpaired[kind] = names
        names_found = [name for name in found if name]
        if None in found or not wanted.names:
            chosen.append(own[side])
            continue
        flat.partners += zip(wanted.names[-1], names_found)
        chosen.append(_keyed(names_found, offered))
    targets = {name: name for name in leader.targets if graph.source.has(name)}
    fetches = {**chosen[1], **targets}
    return Ends(chosen[0], fetches or own.fetches)


def _keyed(names: Sequence[str], offered: Offered) -> dict[str, str]:
    """One tensor may be returned twice."""
    is_distinct = len(set(names)) == len(names)
    keys = names if is_distinct else [f"result {index}" for index in range(len(names))]
    return {key: offered.find(name) or name for key, name in zip(keys, names)}


def _types(graph: Graph, ends: Ends, side: int) -> dict[str, Type]:
    """Of its inputs or its outputs, by key."""
    call = graph.call("types", ends)
    body, facts = call.module.functions["types"].body, infer_facts(call.module, standard_ops())
    if not side:
        return {key: value.type for key, value in zip(call.inputs, body.args)}
    results = {key: body.ops[-1].operands[index] for key, index in call.outputs.items()}
    return {key: (facts.get(value) or value).type for key, value in results.items()}


def _pair_flat(a: _Flat, b: _Flat, function: str | None) -> Pairing:
    pairing = pair_by_name(a.module, b.module, function)
    pairing.doubts += a.doubts + b.doubts
    pairing.scope += a.scope + b.scope
    if a.contents or b.contents:
        sides = (("A", a), ("B", b))
        unknown = [(s, n) for s, f in sides for n in variables_of(f.module) if n not in f.contents]
        pairing.doubts += (f"{side} holds no value for variable {name}" for side, name in unknown)
        if not unknown:
            pair_variables(pairing, a.contents, b.contents)
    for index, pair in enumerate(pairing.pairs):
        is_entry = pair.function in (a.entry, b.entry)
        runs = is_entry and a.can_run and b.can_run and not pairing.doubts
        pairing.pairs[index] = replace(
            pair,
            replay=(a.replay, b.replay) if is_entry else ((), ()),
            obstacle="their inputs or their state do not correspond" if pairing.doubts else None,
            signature=(a.signature or b.signature or pair.signature) if runs else None,
        )
    return pairing
