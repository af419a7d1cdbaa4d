"""Which functions of two programs correspond, and whether callers could swap them."""

from __future__ import annotations

from saturate.interpreter.inputs import entry_names, function_name
from saturate.ir.attributes import Attr, signature
from saturate.ir.clone import clone
from saturate.ir.core import Module
from saturate.ops.facts import meet_types


def paired(a: Module, b: Module, function: str | None) -> tuple[list[str], Module]:
    """The functions to compare, and B with A's name for its own if each has just one."""
    if function is not None:
        return [function_name(a, function)], b
    names, others = entry_names(a) or [function_name(a)], entry_names(b)
    if len(names) == len(others) == 1 and names[0] not in b.functions:
        b = b.with_op(clone(b.op, {}))
        entry = b.functions[others[0]]
        for op in b.op.walk():
            renamed = {k: v.with_symbols({others[0]: names[0]}) for k, v in op.attrs.items()}
            op.attrs = op.attrs.updated(renamed) if op.attrs.symbols else op.attrs
        entry.attrs = entry.attrs.updated({"sym_name": Attr.of(names[0])})
    return names, b


def signature_difference(a: Module, b: Module, function: str) -> str | None:
    """A result's type may say more in one program than in the other. An argument's may not."""
    other = b.functions.get(function)
    if other is None or not other.regions[0]:
        return f"B does not define @{function}"
    types = [
        signature(each.attrs.value("function_type")) for each in (a.functions[function], other)
    ]
    for kind, left, right in zip(("argument", "result"), *types):
        if len(left) != len(right):
            return f"the number of {kind}s of @{function} is {len(left)} in A and {len(right)} in B"
        for index, (x, y) in enumerate(zip(left, right)):
            if meet_types(x, y) is None or (
                kind == "argument" and (x.shape, x.dtype) != (y.shape, y.dtype)
            ):
                return f"{kind} {index} of @{function} is {x} in A and {y} in B"
    return None
