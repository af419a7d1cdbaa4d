"""How a verdict names an op."""

from __future__ import annotations

from saturate.ir.core import Module, Op
from saturate.ir.locations import NodeName


def place_of(module: Module, op: Op, with_kind: bool = True) -> str:
    """By its node's name, or else by its line."""
    node, kind = NodeName.of(op.loc), op.name.removeprefix("tf.")
    if node:
        return f"{node.name} ({kind})" if with_kind else node.name
    line = module.line_of(op)
    return f"{op.name} (line {line})" if line else op.name
