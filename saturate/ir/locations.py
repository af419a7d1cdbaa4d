"""Node names, which ops carry in their locations: `name`, or `name@function` in a library."""

from __future__ import annotations

import re
from typing import NamedTuple

from saturate.ir.attributes import Attr
from saturate.ir.scanner import STRING, quote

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
