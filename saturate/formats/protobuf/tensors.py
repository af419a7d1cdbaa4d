"""Dtypes, shapes and tensors."""

from __future__ import annotations

import math

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto

from saturate.errors import SaturateError
from saturate.ir.attributes import Attr, Dense
from saturate.ir.dense import element_parts
from saturate.ir.types import Shape, Type, tensor
from saturate.ops import dtypes
from saturate.ops.facts import subtype

REF_OFFSET = 100
"""What a DataType's number grows by as a ref."""

_NAMES = dtypes.TF_NAMES | {"int4": "i4", "uint4": "ui4"}
_ELEMENTS = {tf.as_dtype(name).as_datatype_enum: text for name, text in _NAMES.items()}
_ELEMENTS |= {
    number + REF_OFFSET: dtypes.ref_dtype(text)
    for number, text in _ELEMENTS.items()
    if dtypes.ref_dtype(text) != text
}
_DATA_TYPES = {text: number for number, text in _ELEMENTS.items()}

# How TensorFlow's MLIR spells a tensor that `dense<...>` cannot hold.
_OPAQUE_START, _OPAQUE_MARK = '#tf_type<tensor_proto : "0x', b"tftensor$"
_MAX_PADDING = 1 << 24


def element_of(data_type: int) -> str:
    if data_type not in _ELEMENTS:
        raise SaturateError(f"DataType {data_type} is not supported")
    return _ELEMENTS[data_type]


def data_type_of(type: Type) -> int:
    if type.dtype not in _DATA_TYPES:
        raise SaturateError(f"TensorFlow has no dtype for {type}")
    return int(_DATA_TYPES[type.dtype])


def without_ref(data_type: int) -> int:
    return data_type % REF_OFFSET


def resource_type(data_type: int, shape: Shape) -> Type:
    """The type of a handle to a variable."""
    return tensor(f"{dtypes.RESOURCE}<{tensor(element_of(data_type), shape)}>", ())


def list_type(data_type: int) -> Type:
    """The type of a TensorList whose elements may have any shape."""
    return tensor(f"{dtypes.VARIANT}<{tensor(element_of(data_type), None)}>", ())


def variable_type(handle: Type) -> Type | None:
    """What a handle's variable holds, if its type says."""
    return subtype(handle) if handle.is_resource else None


def read_shape(shape: TensorShapeProto) -> Shape:
    return None if shape.unknown_rank else tuple(d.size if d.size >= 0 else None for d in shape.dim)


def write_shape(shape: Shape) -> TensorShapeProto:
    return tf.TensorShape(shape).as_proto()


def tensor_type(proto: TensorProto) -> Type:
    return tensor(element_of(proto.dtype), read_shape(proto.tensor_shape))


def read_tensor(proto: TensorProto) -> Attr:
    type = tensor_type(proto)
    if not type.is_static:
        raise SaturateError(f"a constant cannot have the type {type}")
    data = _dense_data(proto, type)
    if data is not None:
        return Attr.of(Dense(type, data))
    spelled = _OPAQUE_MARK + text_format.MessageToBytes(proto)
    return Attr(f'{_OPAQUE_START}{spelled.hex().upper()}"> : {type}')


def _dense_data(proto: TensorProto, type: Type) -> bytes | list[bytes] | None:
    """A tensor's elements, or a splat's only one. None if it is better left as it is."""
    size = math.prod(dim.size for dim in proto.tensor_shape.dim)
    parts, content = element_parts(type.element), proto.tensor_content
    if parts is not None and content:
        if len(content) != size * parts[0].size * parts[1]:
            raise SaturateError(f"{len(content)} bytes do not make a {type}")
        return bytes(content)
    if content or (parts is None and type.element != dtypes.STRING):
        return None
    # Elements that are not listed repeat the last one, or are zero.
    listed = sum(len(v) for field, v in proto.ListFields() if field.name.endswith("_val"))
    listed //= parts[1] if parts else 1
    if listed > max(size, 1):
        raise SaturateError(f"{listed} elements do not make a {type}")
    if listed > 1 and size - listed > _MAX_PADDING:
        return None
    flat = TensorProto()
    flat.CopyFrom(proto)
    flat.tensor_shape.CopyFrom(write_shape((size if listed > 1 else 1,)))
    if parts is None:
        strings = list(proto.string_val) or [b""]
        return strings + strings[-1:] * (size - listed if listed > 1 else 0)
    return bytes(tf.make_ndarray(flat).tobytes())


def write_opaque(text: str, proto: TensorProto) -> None:
    if not text.startswith(_OPAQUE_START):
        raise SaturateError(f"a GraphDef cannot hold the attribute {text[:60]}")
    spelled = bytes.fromhex(text.removeprefix(_OPAQUE_START).partition('"')[0])
    text_format.Parse(spelled.removeprefix(_OPAQUE_MARK), proto)


def write_dense(dense: Dense, proto: TensorProto) -> None:
    if dense.raw is None:
        proto.string_val.extend(dense.elements)
    elif dense.is_splat:
        element = np.frombuffer(dense.raw, dtypes.to_numpy(dense.type.dtype))
        proto.CopyFrom(tf.make_tensor_proto(element))
    else:
        proto.tensor_content = dense.raw
    proto.dtype = data_type_of(dense.type)
    proto.tensor_shape.CopyFrom(write_shape(dense.type.shape))
