"""A function library, as a comparison calls it: with what functions capture in their bodies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tensorflow.core.framework.tensor_pb2 import TensorProto

from saturate.formats.calls import Call, arrange, module_around, one_sided, pair_calls
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.import_library import GRADIENT, GRADIENT_OF, PRIVATE
from saturate.interpreter.pairs import Pairing
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.clone import clone
from saturate.ir.core import Module, Op
from saturate.ir.entry import ENTRY
from saturate.transforms.arguments import constant_op, define_arguments

_API = "tf.api_implements"
_OF_GRADIENT = "the gradient"


class Library:
    """It takes the module's functions for its own, and makes them private."""

    def __init__(self, module: Module) -> None:
        self._module, self.functions = module, module.functions
        for function in self.functions.values():
            function.attrs = function.attrs.updated(PRIVATE)

    def around(self, *entries: Op) -> Module:
        return module_around(entries, self.functions, self._module)

    def call(self, function: str, name: str) -> Call:
        """A public copy of `function`, under another name. Its keys are positions."""
        copy = clone(self.functions[function], {})
        attrs = copy.attrs.without("sym_visibility", ENTRY, GRADIENT)
        copy.attrs = attrs.updated({"sym_name": Attr.of(name)})
        inputs = [f"arg{index}" for index in range(len(copy.body.args))]
        outputs = {f"output{index}": index for index in range(len(copy.body.ops[-1].operands))}
        return Call(self.around(copy), name, inputs, outputs)

    def uncalled(self, gradients: bool) -> dict[str, tuple[str, str]]:
        """The functions that TensorFlow finds without a call, each with what makes it look."""
        found = {}
        for name, function in self.functions.items():
            attrs = function.attrs
            if gradients and GRADIENT in attrs:
                found[f"{_OF_GRADIENT} of {name}"] = name, attrs[GRADIENT].value.name
            for op_type in attrs.value(GRADIENT_OF, ()) if gradients else ():
                found[f"{_OF_GRADIENT} {op_type}"] = op_type, name
            if api := attrs.value(_API):
                way = "backward " * ("tf.forward_function_name" in attrs)
                way += "forward " * ("tf.backward_function_name" in attrs)
                found[f"{way}{api} on {attrs.value('tf.api_preferred_device')}"] = api, name
        return {key: each for key, each in found.items() if self._has_body(each[1])}

    def _has_body(self, name: str) -> bool:
        return name in self.functions and bool(self.functions[name].regions[0])


def pair_uncalled(pairing: Pairing, a: Library, b: Library, gradients: bool) -> None:
    """Add the gradients, and the other implementations, of what the pairs use."""
    own, theirs = a.uncalled(gradients), b.uncalled(gradients)
    waiting = own | theirs
    for pair in pairing.pairs if waiting else ():  # it grows
        in_a, in_b = set(_causes(pair.a)), set(_causes(pair.b))
        for key in [key for key, (cause, _) in waiting.items() if cause in in_a | in_b]:
            cause, _ = waiting.pop(key)
            if key in own and key in theirs:
                add_secondary(pairing, a.call(own[key][1], key), b.call(theirs[key][1], key))
            elif cause in in_a & in_b or not key.startswith(_OF_GRADIENT):  # or the prover sees it
                pairing.doubts += one_sided(own.keys() & {key}, theirs.keys() & {key})


def add_secondary(pairing: Pairing, a: Call, b: Call) -> None:
    """For a function whose keys callers do not see, so that a mismatch proves nothing."""
    found = pair_calls(a, b)
    pairing.pairs += (replace(pair, signature=None) for pair in found.pairs)
    pairing.doubts += found.mismatches


def _causes(module: Module) -> Iterator[str]:
    for op in module.op.walk():
        for name in ("sym_name", _API, "_gradient_op_type"):
            if name in op.attrs:
                yield op.attrs[name].value


class Capture(NamedTuple):
    name: str
    """The same for one thing in both programs."""
    is_variable: bool = False
    value: TensorProto | None = None
    """Of a tensor that cannot change."""


def bind_captures(call: Call, captures: Sequence[Capture]) -> Call:
    """Tensors become constants, and variables are found by name. The rest stay, in its order."""
    function = call.module.functions[call.function]
    own = len(call.inputs) - len(captures)
    keys = [*call.inputs[:own], *(capture.name for capture in captures)]
    definitions, stay = {}, []
    for argument, capture in zip(function.body.args[own:], captures):
        if capture.value is not None:
            value = tensors.read_tensor(capture.value)
            definitions[argument] = constant_op(value, tensors.tensor_type(capture.value))
        elif capture.is_variable:
            attrs = Attrs({"container": Attr.of(""), "shared_name": Attr.of(capture.name)})
            definitions[argument] = Op("tf.VarHandleOp", (), [argument.type], attrs)
        else:
            stay.append(capture.name)
    define_arguments(function, definitions)
    inputs = [*keys[:own], *sorted(stay)]
    arrange(call._replace(inputs=keys), inputs, list(call.outputs))
    return call._replace(inputs=inputs, outputs={key: i for i, key in enumerate(call.outputs)})
