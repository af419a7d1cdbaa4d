"""What a function says of itself, and which others it refers to."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from saturate.ir.attributes import Attr, signature
from saturate.ir.core import Op
from saturate.ir.types import Type, function_type
from saturate.topology import reachable


def is_private(function: Op) -> bool:
    return bool(function.attrs.value("sym_visibility") == "private")


def signature_of(function: Op) -> tuple[Sequence[Type], Sequence[Type]]:
    """The types of its arguments, and of its results."""
    return signature(function.attrs.value("function_type"))


def update_signature(function: Op) -> None:
    """Declare the types that a function of one block takes and returns."""
    inputs = [value.type for value in function.body.args]
    results = [value.type for value in function.body.ops[-1].operands]
    declared = Attr.of(function_type(inputs, results))
    function.attrs = function.attrs.updated({"function_type": declared})


def references(root: Op) -> list[str]:
    """The symbols that an op and those in it name."""
    return [name for op in root.walk() for name in op.attrs.symbols]


def with_callees(roots: Iterable[Op], functions: Mapping[str, Op]) -> Collection[Op]:
    """The roots, and those of the functions that a chain of references leads to."""
    return reachable(roots, lambda op: (functions[n] for n in references(op) if n in functions))
