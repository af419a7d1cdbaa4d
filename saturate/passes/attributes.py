"""The pass that respells compilation and replication attributes."""

from __future__ import annotations

import re

from saturate.ir.attributes import Attr
from saturate.ir.core import Module, Op

_COMPILE_DEVICE = "_xla_compile_device_type"
_DEVICE_PART = re.compile(
    r"job:(?:\*|[a-z]\w*)|(?:replica|task):(?:\*|\d+)"
    r"|device:(?:\*|(?P<type>[A-Za-z]\w*))(?::(?P<id>\*|\d+))?"
    r"|(?P<old_type>cpu|CPU|gpu|GPU):(?P<old_id>\*|\d+)"
)


def parse_device(name: str) -> tuple[str, int | None] | None:
    """The type ("" if open) and number in a device's name; None if it is not one."""
    kind, number = "", None
    for part in filter(None, name.split("/")):
        match = _DEVICE_PART.fullmatch(part)
        if match is None or not name.startswith("/"):
            return None
        if match["type"] or match["old_type"]:
            kind = match["type"] or match["old_type"].upper()
            digits = match["id"] or match["old_id"] or "*"
            number = None if digits == "*" else int(digits)
    return kind, number


def respell_compile_attributes(module: Module) -> None:
    """Replace _tpu_replicate and _XlaMustCompile with their successors."""
    for function in module.functions.values():
        for op in function.walk():
            if "_tpu_replicate" in op.attrs:
                modern = {
                    "_replication_info": op.attrs["_tpu_replicate"],
                    _COMPILE_DEVICE: Attr.of("TPU"),
                }
                op.attrs = op.attrs.without("_tpu_replicate").updated(modern)
            must_compile = op.attrs.value("_XlaMustCompile")
            op.attrs = op.attrs.without("_XlaMustCompile")
            if must_compile is True and _COMPILE_DEVICE not in op.attrs:
                op.attrs = op.attrs.updated({_COMPILE_DEVICE: Attr.of(_device_type(module, op))})


def _device_type(module: Module, op: Op) -> str:
    name = op.attrs.value("device", "")
    device = parse_device(name) if isinstance(name, str) else None
    if device is None:
        hint = 'a device is named like "/job:worker/device:GPU:0"'
        raise module.error(op, f"'{op.name}' op 'device' has invalid value", hint)
    return device[0]
