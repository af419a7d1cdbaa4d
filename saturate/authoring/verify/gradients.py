"""StopGradient changes no value, so no run can show that a rule has lost one."""

from __future__ import annotations

from saturate.authoring.verify.firing import Firing, Side
from saturate.authoring.verify.instance import contents
from saturate.ops import dtypes
from saturate.ops.traits import GRADIENT_MARKERS, tf_ops

_BLIND_TO_VALUES = tf_ops("OnesLike ZerosLike")


def unstopped_input(firing: Firing) -> int | None:
    """An input that the gradient reaches after the rewrite, and that a marker shielded before."""
    if "no_gradients" in firing.assumed or GRADIENT_MARKERS.isdisjoint(firing.ops):
        return None
    stops = GRADIENT_MARKERS | _BLIND_TO_VALUES
    shielded = _reached(firing, firing.left, _BLIND_TO_VALUES) - _reached(
        firing, firing.left, stops
    )
    exposed = shielded & _reached(firing, firing.right, stops)
    return next((step for step in firing.inputs if step in exposed), None)


def _reached(firing: Firing, side: Side, stops: frozenset[str]) -> set[int]:
    reached, pending = set(), list(side.results)
    while pending:
        index, position = pending.pop()
        step = firing.steps[index]
        dtype = contents(step.known[position].type).dtype
        if index not in reached and (dtypes.is_float(dtype) or dtypes.is_complex(dtype)):
            reached.add(index)
            pending += () if step.op in stops else step.operands
    return reached
