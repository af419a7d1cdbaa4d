"""Write saturate/ops/tensorflow_ops.tsv from the installed TensorFlow.

Signatures and defaults come from the op registry. Which attributes MLIR stores as properties, and
which it derives from types, come from the dialect's header in the same package.

    python scripts/generate_op_table.py
"""

from __future__ import annotations

import inspect
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import test_ops

from saturate.files import write_atomically
from saturate.ops.dtypes import TF_NAMES
from saturate.ops.registry import TABLE

HEADER = "tensorflow/compiler/mlir/tensorflow/ir/tf_all_ops.h.inc"
PROPERTY_KINDS = {"BoolAttr": "bool", "UnitAttr": "unit", "StringAttr": "string"}
TYPE = "tensor<*xf32>"
SAMPLES = {
    "ArrayAttr": "[]",
    "BoolAttr": "false",
    "FlatSymbolRefAttr": "@f",
    "FloatAttr": "0.0 : f32",
    "IntegerAttr": "1",
    "StringAttr": '""',
    "SymbolRefAttr": "@f",
    "TypeAttr": "f32",
    "Attribute": "#tf_type.shape<*>",
}


class DialectOp(NamedTuple):
    attributes: list[str]
    properties: dict[str, str]
    """The C++ class of each."""


def registered_ops() -> list[Any]:
    """Without the ops of TensorFlow's own tests, which have names such as `A` and `B`."""
    ops = op_def_pb2.OpList()
    ops.ParseFromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    tests = {name.strip("_") for name, _ in inspect.getmembers(test_ops, inspect.isfunction)}
    return sorted((op for op in ops.op if op.name not in tests), key=lambda op: op.name)


def dialect_ops() -> dict[str, DialectOp]:
    header = (Path(tf.sysconfig.get_include()) / HEADER).read_text(encoding="utf-8")
    ops = {}
    for section in re.split(r"^class \w+GenericAdaptorBase \{", header, flags=re.MULTILINE)[1:]:
        name = re.findall(r'StringLiteral\("tf\.(\w+)"\)', section)[0]
        attributes = re.findall(r'StringRef\("(\w+)"\)', section)
        properties = re.findall(r"using (\w+)Ty = [\w:]*?(\w+);", section)
        ops[name] = DialectOp(attributes, dict(properties))
    return ops


def dtype_text(enum: int) -> str | None:
    return TF_NAMES.get(tf.as_dtype(enum).name) if enum else None


def literal(kind: str, value: Any) -> str | None:
    """A scalar as MLIR text, or None if there is no need to spell it."""
    match kind:
        case "bool":
            return "true" if value else "false"
        case "int":
            return f"{value} : i64"
        case "float":
            return f"0x{np.float32(value).view(np.uint32):08X} : f32"
        case "string":
            plain = re.compile(rb"[ !#-\[\]-~]")
            chars = (chr(b) if plain.match(bytes([b])) else f"\\{b:02X}" for b in value)
            return '"' + "".join(chars) + '"'
        case "type":
            return dtype_text(value)
        case "shape":
            dims = ("?" if dim.size < 0 else str(dim.size) for dim in value.dim)
            return f"#tf_type.shape<{'*' if value.unknown_rank else 'x'.join(dims)}>"
    return None


def default_text(attr: Any) -> str | None:
    if not attr.HasField("default_value"):
        return None
    kind = attr.type.removeprefix("list(").removesuffix(")")
    field = {"bool": "b", "int": "i", "float": "f", "string": "s"}.get(kind, kind)
    if kind == attr.type:
        return literal(kind, getattr(attr.default_value, field))
    items = [literal(kind, item) for item in getattr(attr.default_value.list, field)]
    return "[" + ", ".join(str(item).removesuffix(" : i64") for item in items) + "]"


def without_blanks(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value}


def describe_arg(arg: Any) -> dict[str, Any]:
    return without_blanks(
        {
            "name": arg.name,
            "dtype": dtype_text(arg.type),
            "type_attr": arg.type_attr,
            "count_attr": arg.number_attr,
            "list_attr": arg.type_list_attr,
            "ref": arg.is_ref,
        }
    )


def is_required(op: Any, name: str, dialect: DialectOp) -> bool:
    """Whether MLIR refuses the op without that attribute, though the registry has a default."""
    if name not in dialect.properties:
        return False
    others = {
        other: SAMPLES.get(cpp_class) for other, cpp_class in dialect.properties.items()
        if other != name
    }  # fmt: skip
    operands = ", ".join("%x" for _ in op.input_arg)
    inputs, outputs = (", ".join(TYPE for _ in args) for args in (op.input_arg, op.output_arg))
    attrs = ", ".join(f"{key} = {text}" for key, text in others.items() if text)
    use = f'"tf.{op.name}"({operands}) {{{attrs}}} : ({inputs}) -> ({outputs})'
    try:
        tf.mlir.experimental.run_pass_pipeline(f"func.func @f(%x: {TYPE}) {{ {use} return }}", "")
    except tf.errors.OpError as error:
        return f"requires attribute '{name}'" in error.message
    return False


def describe_attrs(op: Any, dialect: DialectOp) -> list[dict[str, Any]]:
    args = [*op.input_arg, *op.output_arg]
    from_types = {name for a in args for name in (a.type_attr, a.number_attr, a.type_list_attr)}
    derived = (from_types | set(dialect.attributes)) - set(dialect.properties)
    records = {}
    for attr in op.attr:
        choices = attr.allowed_values.list
        allowed = [dtype_text(enum) for enum in choices.type] + [s.decode() for s in choices.s]
        records[attr.name] = {
            "name": attr.name,
            "kind": attr.type,
            "default": default_text(attr),
            "derived": attr.name in derived,
            "allowed": " ".join(filter(None, allowed)),
            "is_property": attr.name in dialect.properties,
            "required": attr.HasField("default_value") and is_required(op, attr.name, dialect),
        }
    for name, cpp_class in dialect.properties.items():
        kind = PROPERTY_KINDS.get(cpp_class, "any")
        records.setdefault(name, {"name": name, "kind": kind, "is_property": True})
    return [without_blanks(record) for record in records.values()]


def table() -> str:
    dialect = dialect_ops()
    lines = []
    for op in registered_ops():
        record = {
            "inputs": [describe_arg(arg) for arg in op.input_arg],
            "outputs": [describe_arg(arg) for arg in op.output_arg],
            "attrs": describe_attrs(op, dialect.get(op.name, DialectOp([], {}))),
            "stateful": op.is_stateful,
        }
        lines.append(f"tf.{op.name}\t{json.dumps(without_blanks(record), separators=(',', ':'))}\n")
    return "".join(lines)


if __name__ == "__main__":
    write_atomically(TABLE, table())
