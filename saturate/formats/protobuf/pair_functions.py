"""Two concrete functions, paired by the structures that they take, return and capture."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import tensorflow as tf
from tensorflow.python.eager.wrap_function import WrappedFunction
from tensorflow.python.util import nest

from saturate.formats.calls import Call, pair_calls, unlike
from saturate.formats.protobuf.checkpoint import as_array
from saturate.formats.protobuf.concrete import FunctionSource
from saturate.formats.protobuf.library import Capture, Library, bind_captures, pair_uncalled
from saturate.formats.protobuf.naming import Names
from saturate.formats.protobuf.pair_graphs import listed
from saturate.formats.source import Selection
from saturate.formats.state import fill_variables, rename_resources, twins
from saturate.interpreter.pairs import Pairing, moved_name
from saturate.ir.attributes import Attr
from saturate.ir.core import Value
from saturate.ir.types import Type
from saturate.ops.primitives import Array


class Captured:
    """Names for what some functions capture. One object gets one name."""

    def __init__(self, *functions: Any) -> None:
        self._names, self._known = Names(), dict[int, Capture]()
        self._variables = {id(v.handle): v for function in functions for v in function.variables}
        self.contents: dict[str, Array] = {}

    def of(self, function: Any) -> list[Capture]:
        # A closure stands for a tensor that is computed anew for each call.
        return [
            self._capture(each, index)
            for each in function._captured_inputs
            for index in range(_count(each()) if callable(each) else 1)
        ]

    def _capture(self, thing: Any, index: int) -> Capture:
        if id(thing) not in self._known:
            variable = self._variables.get(id(thing))
            is_eager = isinstance(thing, tf.__internal__.EagerTensor)
            if is_eager and variable is not None:
                capture = Capture(self._names.fresh(variable.name.removesuffix(":0")), True)
                self.contents[capture.name] = as_array(variable.numpy())
            elif is_eager and thing.dtype not in (tf.resource, tf.variant):
                capture = Capture("", value=tf.make_tensor_proto(thing.numpy(), thing.dtype))
            else:
                capture = Capture(self._names.fresh("capture"))
            self._known[id(thing)] = capture
        capture = self._known[id(thing)]
        return capture._replace(name=f"{capture.name}:{index}") if index else capture


def _count(structure: Any) -> int:
    return len(nest.flatten(structure, expand_composites=True))


class Function:
    """One side of a comparison."""

    def __init__(self, source: FunctionSource, selection: Selection) -> None:
        self.function, self.name = source.function, source.entry
        module, self.is_specialized = source.module(selection), bool(selection.fixed)
        self.library = Library(module.copy())
        self._spec = self.function.structured_input_signature
        parameters = self.function.function_type.parameters.values() if self._spec else ()
        ordered = (p.name for p in parameters if p.kind is not inspect.Parameter.KEYWORD_ONLY)
        self.positional: list[str] = list(ordered)[: len(self._spec[0])] if self._spec else []
        leaves = nest.flatten(self._spec[0]) if self._spec else ()
        self.labels = [leaf.name for leaf in leaves if isinstance(leaf, tf.TensorSpec)]
        """Tensors can be passed by these names too."""
        is_list = isinstance(self.function.structured_outputs, list)
        self.is_flat = is_list and isinstance(self.function, WrappedFunction)
        """Freezing a function turns whatever it returned into a list."""

    def call(self, name: str, captured: Captured, other: Function | None = None) -> Call:
        """With no `other`, it is called by position."""
        call, captures = self.library.call(self.name, name), captured.of(self.function)
        if other is not None:
            inputs = [key for root, each in self._arguments(other) for key in _keys(root, each)]
            if len(inputs) + len(captures) == len(call.inputs):
                call = call._replace(inputs=[*inputs, *call.inputs[len(inputs) :]])
            outputs = list(_keys("result", self.function.structured_outputs))
            if len(outputs) == len(call.outputs) and not (self.is_flat or other.is_flat):
                call = call._replace(outputs={key: index for index, key in enumerate(outputs)})
        return bind_captures(call, captures)

    def names(self) -> tuple[list[Sequence[str]], list[Sequence[str]]]:
        """What a frozen graph or a signature would call its inputs, and its outputs."""
        function, result = self.function, self.function.structured_outputs
        own = function.inputs[: len(function.inputs) - len(function.captured_inputs)]
        keys = [f"output_{index}" for index in range(len(function.outputs))]
        if isinstance(result, dict) and len(result) == len(keys):
            keys = sorted(map(str, result))
        return [[x.op.name for x in own]], [keys, [x.name for x in function.outputs]]

    def _arguments(self, other: Function) -> list[tuple[str, Any]]:
        """One goes by its position, unless the other function takes it only by keyword."""
        given, keywords = self._spec or ((), {})
        by_keyword = other._spec[1] if other._spec else {}
        names = [*self.positional, *[""] * len(given)]
        roots = (names[i] if names[i] in by_keyword else f"arg{i}" for i in range(len(given)))
        return [*zip(roots, given), *sorted(keywords.items())]

    def traits(self, other: Function) -> dict[str, object]:
        """What callers see besides tensors."""
        structures = [
            (root, each)
            for root, each in self._arguments(other)
            if any(_keys(root, each)) and (other._spec or not isinstance(each, tf.TensorSpec))
        ]
        if len(self.function.outputs) > 1 or not (self.is_flat or other.is_flat):
            structures.append(("the result", self.function.structured_outputs))
        return {f"the structure of {root}": _outline(each) for root, each in structures}

    def constants(self, other: Function) -> dict[str, object]:
        """The arguments that were traced as Python values. Callers may leave them out."""
        arguments = self._arguments(other)
        return {root: _outline(each) for root, each in arguments if not any(_keys(root, each))}


def _spec_of(leaf: Any) -> Any:
    """None for a Python value."""
    if isinstance(leaf, tf.TypeSpec):
        return leaf
    is_tensor = isinstance(leaf, tf.Tensor | tf.__internal__.CompositeTensor)
    return tf.type_spec_from_value(leaf) if is_tensor else None


def _keys(root: str, structure: Any) -> Iterator[str]:
    """A key for each tensor, in the order in which TensorFlow flattens them."""
    for path, leaf in nest.flatten_with_tuple_paths(structure):
        key, spec = root + "".join(f"[{step!r}]" for step in path), _spec_of(leaf)
        if isinstance(spec, tf.TensorSpec):
            yield key
        elif spec is not None:
            kind = type(spec).__name__.removesuffix("Spec")
            yield from (f"{key} ({kind}, part {index})" for index in range(_count(spec)))


def _outline(structure: Any) -> object:
    """Its containers, Python values and composite types."""
    leaves = ((leaf, _spec_of(leaf)) for leaf in nest.flatten(structure))
    others = [
        repr(leaf) if spec is None else None if isinstance(spec, tf.TensorSpec) else spec
        for leaf, spec in leaves
    ]
    return repr(nest.map_structure(lambda _: 0, _sorted(structure))), others


def _sorted(structure: Any) -> Any:
    """With each dict's keys in order, which is not what tells dicts apart."""
    if isinstance(structure, dict):
        return {key: _sorted(structure[key]) for key in sorted(structure)}
    if type(structure) in (list, tuple):
        return type(structure)(map(_sorted, structure))
    return structure


def pair_functions(a: Function, b: Function, gradients: bool) -> Pairing:
    captured = Captured(a.function, b.function)
    own, theirs = captured.of(a.function), captured.of(b.function)
    opaque = [{c.name for c in side if not c.is_variable and c.name} for side in (own, theirs)]
    calls = [x.call(a.name, captured, y) for x, y in ((a, b), (b, a))]
    types = {
        key: value.type
        for call in calls
        for key, value in zip(call.inputs, call.module.functions[a.name].body.args)
        if key in opaque[0] ^ opaque[1]
    }
    orders = [([k for k in c.inputs if k not in types], list(c.outputs)) for c in calls]
    pairing = pair_calls(*(_with_arguments(call, types) for call in calls))
    if pairing.mismatches:
        return pairing
    if orders[0] != orders[1] or a.is_specialized or b.is_specialized:  # unlike a plain call
        pairing.pairs = [replace(pairing.pairs[0], signature=None)]
    if types:
        obstacle = "only one side captures a table, or a tensor that is computed for each call"
        pairing.pairs = [replace(pairing.pairs[0], obstacle=obstacle)]

    pairing.doubts += unlike(a.traits(b), b.traits(a))
    first, second = a.constants(b), b.constants(a)
    changed = (key for key in first if second.get(key, first[key]) != first[key])
    pairing.doubts += (f"A and B were traced for other values of {key}" for key in changed)
    if moved := moved_name(a.positional, b.positional) or moved_name(a.labels, b.labels):
        pairing.doubts.append(f"the parameter {moved} has another place in A than in B")
    _pair_variables(pairing, own, theirs, captured)
    pair_uncalled(pairing, a.library, b.library, gradients)
    return pairing


def _with_arguments(call: Call, types: dict[str, Type]) -> Call:
    """It takes these too, and ignores them."""
    function = call.module.functions[call.function]
    added, arguments = [key for key in types if key not in call.inputs], function.body.args
    arguments += (Value(types[key], None, index) for index, key in enumerate(added, len(arguments)))
    if "arg_attrs" in function.attrs:
        attrs = [*function.attrs["arg_attrs"].items, *[Attr.of({})] * len(added)]
        function.attrs = function.attrs.updated({"arg_attrs": Attr.of(attrs)})
    return call._replace(inputs=[*call.inputs, *added])


def _pair_variables(
    pairing: Pairing, own: Sequence[Capture], theirs: Sequence[Capture], captured: Captured
) -> None:
    """One that both capture may hold anything. The others hold what they do now."""
    shared = {each.name for each in own} & {each.name for each in theirs}
    a, b = (
        {c.name: captured.contents[c.name] for c in side if c.is_variable and c.name not in shared}
        for side in (own, theirs)
    )
    pair, paired = pairing.pairs[0], twins(a, b)
    rename_resources([pair.b], paired)
    written = fill_variables(pairing, a | b, a | b)
    if paired:
        names = listed([f"{twin} and {name}" for name, twin in paired.items()])
        pairing.scope.append(f"the time for which these variables hold equal values: {names}")
        if not written.isdisjoint(paired.values()):
            pairing.doubts.append(f"A and B may update different variables: {names}")
