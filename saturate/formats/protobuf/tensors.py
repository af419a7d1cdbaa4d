"""Dtypes, shapes and tensors."""

from __future__ import annotations

import math

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.core.framework.types_pb2 import DataType

from saturate.errors import SaturateError
from saturate.ir.attributes import Attr, Dense
from saturate.ir.dense import element_parts
from saturate.ir.types import Shape, Type, tensor
from saturate.ops import dtypes
from saturate.ops.facts import subtype

REF_OFFSET = 100
"""What a DataType's number grows by as a ref."""

_WITHOUT_ARITHMETIC = {
    **{f"DT_INT{bits}": f"i{bits}" for bits in (2, 4)},
    **{f"DT_UINT{bits}": f"ui{bits}" for bits in (2, 4)},
    **{f"DT_FLOAT8_{bits}": f"f8{bits}" for bits in ("E4M3FNUZ", "E4M3B11FNUZ", "E5M2FNUZ")},
    "DT_FLOAT4_E2M1FN": "f4E2M1FN",
}
_ELEMENTS = {tf.as_dtype(name).as_datatype_enum: text for name, text in dtypes.TF_NAMES.items()}
_ELEMENTS |= {
    number: _WITHOUT_ARITHMETIC[name]
    for name, number in DataType.items()
    if name in _WITHOUT_ARITHMETIC
}
_ELEMENTS |= {
    number + REF_OFFSET: dtypes.ref_dtype(text)
    for number, text in _ELEMENTS.items()
    if dtypes.ref_dtype(text) != text
}
_DATA_TYPES = {text: number for number, text in _ELEMENTS.items()}

# How TensorFlow's MLIR spells a tensor that `dense<...>` cannot hold.
_OPAQUE_START, _OPAQUE_MARK = '#tf_type<tensor_proto : "0x', b"tftensor$"
_MAX_PADDING = 1 << 24

# The one field that TensorFlow reads for each element type, and how it stores what is listed there.
_FIELDS = {
    "f16": ("half_val", "<u2"),
    "bf16": ("half_val", "<u2"),
    "f32": ("float_val", "<f4"),
    "f64": ("double_val", "<f8"),
    "complex<f32>": ("scomplex_val", "<f4"),
    "complex<f64>": ("dcomplex_val", "<f8"),
    "i1": ("bool_val", "?"),
    "i8": ("int_val", "i1"),
    "i16": ("int_val", "<i2"),
    "i32": ("int_val", "<i4"),
    "i64": ("int64_val", "<i8"),
    "ui8": ("int_val", "u1"),
    "ui16": ("int_val", "<u2"),
    "ui32": ("uint32_val", "<u4"),
    "ui64": ("uint64_val", "<u8"),
}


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
    """A tensor has the dimensions that are listed, whatever `unknown_rank` says."""
    return tensor(element_of(proto.dtype), read_shape(TensorShapeProto(dim=proto.tensor_shape.dim)))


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
    parts, content = element_parts(type.element), proto.tensor_content if size else b""
    if parts is None:
        if content or type.element != dtypes.STRING:
            return None
        strings = list(proto.string_val[:size]) or [b""]
        padding = _padding(len(strings), size)
        return None if padding is None else strings + strings[-1:] * padding
    width = parts[0].size * parts[1]
    if content:
        if len(content) != size * width:
            raise SaturateError(f"{len(content)} bytes do not make a {type}")
        return bytes(content)
    field, stored = _FIELDS[type.dtype]
    listed = min(size, len(getattr(proto, field)) // parts[1])
    numbers = getattr(proto, field)[: listed * parts[1]]
    # Integers that are too wide wrap round.
    wide = np.array(numbers, np.int64 if field in ("int_val", "half_val") else stored)
    data = wide.astype(stored).tobytes() or bytes(width)
    padding = _padding(listed, size)
    return None if padding is None else data + data[-width:] * padding


def _padding(listed: int, size: int) -> int | None:
    """How often the last listed element is repeated: never in a splat. None if too often."""
    missing = size - listed if listed > 1 else 0
    return missing if missing <= _MAX_PADDING else None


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
