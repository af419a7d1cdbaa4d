"""StopGradient changes no value, so no run can show that a rule has lost one."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.authoring.verify.firing import Firing, Side
from saturate.authoring.verify.instance import Ref, contents
from saturate.ops.gradients import has_gradient
from saturate.ops.traits import GRADIENT_MARKERS, tf_ops
from saturate.topology import reachable

_BLIND_TO_VALUES = tf_ops("OnesLike ZerosLike")


def unstopped_input(firing: Firing) -> int | None:
    """An input that the gradient reaches after the rewrite, and that a marker shielded before."""
    if "no_gradients" in firing.assumed or GRADIENT_MARKERS.isdisjoint(firing.ops):
        return None
    stops = GRADIENT_MARKERS | _BLIND_TO_VALUES
    unmarked = _reached(firing, firing.left, _BLIND_TO_VALUES)
    shielded = unmarked - _reached(firing, firing.left, stops)
    exposed = shielded & _reached(firing, firing.right, stops)
    return next((step for step in firing.inputs if step in exposed), None)


def _reached(firing: Firing, side: Side, stops: frozenset[str]) -> set[int]:
    def smooth(refs: Sequence[Ref]) -> list[int]:
        return [x.step for x in refs if has_gradient(contents(firing.actual(x).type).dtype)]

    passing = [() if step.op in stops else step.operands for step in firing.steps]
    return set(reachable(smooth(side.results), lambda step: smooth(passing[step])))
