"""Equal values mean equal gradients only where a function has no corner and no jump."""

from __future__ import annotations

from typing import TYPE_CHECKING

from saturate.ops.gradients import UNSMOOTH, has_gradient

if TYPE_CHECKING:
    from saturate.equiv.smt.terms import Term


def is_smooth(root: Term) -> bool:
    """Whether the gradient of a term follows from its values. It may have none."""
    if not has_gradient(root.dtype):
        return True
    terms, seen = [root], {root}
    for term in terms:  # grows as it is read
        operands = () if term.is_leaf else term.operands
        is_cut = term.op in UNSMOOTH or not has_gradient(term.dtype)
        if is_cut and any(has_gradient(x.dtype) and not x.fact.constant for x in operands):
            return False
        terms += (x for x in dict.fromkeys(operands) if x not in seen)
        seen.update(operands)
    return True
