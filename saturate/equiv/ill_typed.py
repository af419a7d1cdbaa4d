"""Ops that must fail, given their types. Rules assume that there are none, and may drop one."""

from __future__ import annotations

from collections.abc import Hashable

from saturate.ir.core import Module, Op
from saturate.ops import primitives
from saturate.ops.facts import Fact
from saturate.ops.table import BUILTIN, InferenceError
from saturate.rewrite.definitions import standard_ops


def new_type_error(a: Module, b: Module) -> str | None:
    """Why an op of B cannot take its operands, unless A has the same op."""
    known = _kinds(a)
    for key, op in _kinds(b).items():
        if key not in known:
            operands = tuple(Fact(value.type) for value in op.operands)
            dtypes = tuple(value.type.dtype for value in op.results)
            try:
                BUILTIN.infer(op.name, op.attrs, operands, None, dtypes)
            except InferenceError as error:
                return f"B has a {op.name} that is ill-typed: {error}"
    return None


def _kinds(module: Module) -> dict[Hashable, Op]:
    """One op for each name, attributes and operand types, of those that rules may compute with."""
    defined = standard_ops().definitions
    ops = (op for op in module.op.walk() if primitives.has_kernel(op.name) or op.name in defined)
    ops = (op for op in ops if op.name != "tensor.cast")
    return {(op.name, op.attrs, *(value.type for value in op.operands)): op for op in ops}
