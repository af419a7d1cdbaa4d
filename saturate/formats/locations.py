"""Node names, which ops carry in their locations: `name`, or `name@function` in a library."""

from __future__ import annotations

import re
from typing import NamedTuple

from saturate.ir.attributes import Attr
from saturate.ir.core import Module
from saturate.ir.scanner import STRING, quote
from saturate.ops.traits import REF_VARIABLES

# TensorFlow's importer also writes the op's type ("Add:") and places in source ("a.py":3:1).
_STRINGS = re.compile(rf"({STRING})(\s*:)?")


class NodeName(NamedTuple):
    name: str
    function: str = ""

    @classmethod
    def of(cls, location: str | None) -> NodeName | None:
        for literal, is_file in _STRINGS.findall(location or ""):
            text: str = Attr(literal).value
            if text and not is_file and not text.endswith(":"):
                name, _, function = text.partition("@")
                return cls(name, function)
        return None

    @property
    def location(self) -> str:
        return quote(f"{self.name}@{self.function}" if self.function else self.name)


def name_variables(module: Module) -> None:
    """Give a shared name to the variables and tables that sessions find by their node's name."""
    for op in module.op.walk():
        by_node = op.name in REF_VARIABLES or op.attrs.value("use_node_name_sharing")
        if by_node and not op.attrs.value("shared_name") and (node := NodeName.of(op.loc)):
            op.attrs = op.attrs.updated({"shared_name": Attr.of(node.name)})
