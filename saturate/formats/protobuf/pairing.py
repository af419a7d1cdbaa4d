"""Two programs, of which TensorFlow can load one or both.

Those of one kind are paired by their keys. Across kinds each side becomes a function that is called
by position, and a graph takes the order of the other side's names.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from saturate.analysis.effects import KEEP
from saturate.errors import SaturateError
from saturate.formats.entry import ENTRY, declared_names, entry_function, input_names, output_names
from saturate.formats.locations import name_variables
from saturate.formats.protobuf.concrete import FunctionSource
from saturate.formats.protobuf.graph_def import GraphSource
from saturate.formats.protobuf.interface import Ends
from saturate.formats.protobuf.pair_functions import Captured, Function, pair_functions
from saturate.formats.protobuf.pair_graphs import Graph, listed, pair_graphs, replay
from saturate.formats.protobuf.pair_models import Model, pair_models
from saturate.formats.protobuf.saved_model import SavedModelSource
from saturate.formats.source import Side
from saturate.formats.state import pair_variables
from saturate.interpreter.inputs import entry_names, variables_of
from saturate.interpreter.pairs import Contents, Pairing, pair_by_name
from saturate.ir.core import Module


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
    if x is None or (isinstance(x, Model) and y):
        first = _flat_graph(x) if x else _flat_function(a, b)
        second = _flat_graph(y, first) if y else _flat_function(b, a)
    else:
        second = _flat_graph(y) if y else _flat_function(b, a)
        first = _flat_graph(x, second)
    return _pair_flat(first, second, function)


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


def _flat_graph(graph: Graph, leader: _Flat | None = None) -> _Flat:
    calls = graph.calls() if isinstance(graph, Model) else {}
    name = graph.source.importer.entry_name()
    if len(calls) == 1:
        name = next(iter(calls))
    own = ends = calls.pop(name, None) or graph.own_ends()
    doubts, library = [], list[str]()
    if leader is not None:
        ends, is_guess = _following(graph, own, leader)
        if is_guess and leader.is_named:
            doubts.append("A and B have other names for their inputs or outputs")
        library = [each for each in entry_names(leader.module) if each != leader.entry]
        name = name if leader.entry in graph.library.functions else leader.entry
    module = graph.module({name: ends, **calls}, library)
    inputs, outputs = ([list(each.values()), list(each)] for each in own)
    flat = _Flat(module, name, inputs, outputs, replay=replay(graph, ends), doubts=doubts)
    if isinstance(graph, Model):
        flat.signature = next((k for k, each in graph.signatures.items() if each is own), None)
        name_variables(module)
        flat.contents = graph.contents(set(variables_of(module)), {})
        flat.doubts += (f"only the SavedModel has {each}" for each in graph.loading())
    return flat


def _following(graph: Graph, own: Ends, leader: _Flat) -> tuple[Ends, bool]:
    """The leader's inputs and outputs where the graph has them, and whether it had to guess."""
    inputs = next((n for n in leader.inputs if not graph.missing(graph.ends(n, ()))), None)
    outputs = next((n for n in leader.outputs if not graph.missing(graph.ends((), n))), None)
    targets = [name for name in leader.targets if graph.source.has(name)]
    found = graph.ends(inputs or (), [*(outputs or ()), *targets])
    has_fetches = outputs is not None and found.fetches
    ends = Ends(
        own.feeds if inputs is None else found.feeds, found.fetches if has_fetches else own.fetches
    )
    if outputs and len(set(outputs)) < len(outputs):  # one tensor, returned twice
        by_position = {f"result {index}": found.fetches[name] for index, name in enumerate(outputs)}
        ends = ends._replace(fetches=by_position | {name: name for name in targets})
    is_keyed = len(own.fetches) > 1 or (leader.has_keys and isinstance(graph, Model))
    guesses_inputs = inputs is None and len(own.feeds) > 1 and not graph.selection.inputs
    return ends, guesses_inputs or (outputs is None and is_keyed and not graph.selection.outputs)


def _pair_flat(a: _Flat, b: _Flat, function: str | None) -> Pairing:
    pairing = pair_by_name(a.module, b.module, function)
    pairing.doubts += a.doubts + b.doubts
    if a.contents or b.contents:
        sides = (("A", a), ("B", b))
        unknown = [(s, n) for s, f in sides for n in variables_of(f.module) if n not in f.contents]
        pairing.doubts += (f"{side} holds no value for variable {name}" for side, name in unknown)
        if not unknown:
            pair_variables(pairing, a.contents, b.contents)
            pairing.scope.append(f"the present values of {listed([*a.contents, *b.contents])}")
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
