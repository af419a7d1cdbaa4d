"""Between `AttrValue` messages and attributes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tensorflow.core.framework.attr_value_pb2 import AttrValue

from saturate.errors import SaturateError
from saturate.formats.protobuf import tensors
from saturate.ir.attributes import UNIT, Attr, Dense, FuncAttr, ShapeAttr, Symbol
from saturate.ir.types import Type


def read_attr(value: AttrValue) -> Attr:
    field = value.WhichOneof("value")
    if field == "list":
        lists = value.list.ListFields()
        return Attr.of([_read_item(kind.name, item) for kind, items in lists for item in items])
    if field is None:
        return Attr.of(UNIT)
    return Attr.of(_read_item(field, getattr(value, field)))


def read_node_attrs(values: Mapping[str, AttrValue]) -> dict[str, Attr]:
    """As in TensorFlow's MLIR, the attribute `a` of a node's function `f` becomes `f.a`."""
    attrs = {}
    for name, value in values.items():
        if value.HasField("func"):
            attrs[name] = Attr.of(Symbol(value.func.name))
            attrs |= {f"{name}.{key}": read_attr(item) for key, item in value.func.attr.items()}
        else:
            attrs[name] = read_attr(value)
    return attrs


def _read_item(field: str, item: Any) -> object:
    match field:
        case "type":
            return Type(tensors.element_of(item))
        case "shape":
            return ShapeAttr(tensors.read_shape(item))
        case "tensor":
            return tensors.read_tensor(item)
        case "func" if item.attr:
            return FuncAttr(item.name, {key: read_attr(item.attr[key]) for key in item.attr})
        case "func":
            return Symbol(item.name)
        case "placeholder":
            raise SaturateError(f"${item} is used outside a function that declares it")
    return item


def write_attr(decoded: Any, value: AttrValue, declared: str = "") -> None:
    """Fill `value` from an `Attr.value`. `declared` is its type in the op's definition, if any."""
    if isinstance(decoded, list):
        value.list.SetInParent()
        for item in decoded:
            single = AttrValue()
            write_attr(item, single, declared.removeprefix("list(").removesuffix(")"))
            field = single.WhichOneof("value")
            if field in (None, "list"):
                raise SaturateError(f"a list in a GraphDef cannot hold {item}")
            getattr(value.list, field).append(getattr(single, field))
        return
    match decoded:
        case bool():
            value.b = decoded
        case int() if declared != "float":
            value.i = decoded
        case int() | float():
            value.f = decoded
        case str():
            value.s = decoded.encode(errors="surrogateescape")
        case Type():
            value.type = tensors.data_type_of(decoded)
        case ShapeAttr(dims):
            value.shape.CopyFrom(tensors.write_shape(dims))
        case Symbol(name):
            value.func.name = name
        case FuncAttr(name, attrs):
            value.func.name = name
            for key, item in attrs.items():
                write_attr(item, value.func.attr[key])
        case Dense():
            tensors.write_dense(decoded, value.tensor)
        case _ if decoded is UNIT:
            value.Clear()
        case _:
            tensors.write_opaque(getattr(decoded, "text", str(decoded)), value.tensor)
