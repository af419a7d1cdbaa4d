"""The size of a program, as summaries and statistics report it."""

from __future__ import annotations

from saturate.ir.core import TERMINATORS, Module, Op

_STRUCTURE = TERMINATORS | {"builtin.module", "func.func"}


def is_counted(op: Op) -> bool:
    """False for modules, functions, terminators, graphs, islands and executor ops."""
    return op.name not in _STRUCTURE and not op.name.startswith("tf_executor.")


def count_ops(module: Module) -> int:
    return sum(map(is_counted, module.op.walk()))


def count_islands(module: Module) -> int:
    return sum(op.name == "tf_executor.island" for op in module.op.walk())
