"""What a function captures, moved from its last arguments into its body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorflow.core.framework.tensor_pb2 import TensorProto

from saturate.formats.calls import Call, arrange
from saturate.formats.fixed import constant_op, define_arguments
from saturate.formats.protobuf import tensors
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Op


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
