"""Whether callers could swap two functions, going by their types."""

from __future__ import annotations

from saturate.interpreter.pairs import Pair
from saturate.ir.functions import signature_of
from saturate.ops.facts import meet_types


def signature_difference(pair: Pair) -> str | None:
    """A result's type may say more in one program than in the other. An argument's may not."""
    function = pair.function
    types = [signature_of(module.functions[function]) for module in (pair.a, pair.b)]
    for kind, left, right in zip(("argument", "result"), *types):
        if len(left) != len(right):
            return f"the number of {kind}s of @{function} is {len(left)} in A and {len(right)} in B"
        for index, (x, y) in enumerate(zip(left, right)):
            if meet_types(x, y) is None or (
                kind == "argument" and (x.shape, x.dtype) != (y.shape, y.dtype)
            ):
                return f"{kind} {index} of @{function} is {x} in A and {y} in B"
    return None
