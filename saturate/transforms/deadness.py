"""Which nodes of a graph can never be live, once the predicates of some Switches are known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from saturate.analysis.dataflow import ENTER, EXIT, MERGE, SINK, SOURCE, TRIGGER, Dataflow
from saturate.analysis.effects import KEEP
from saturate.analysis.frames import Frame, Frames
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL
from saturate.ops.traits import tf_ops
from saturate.transforms.graphs import data_operands

# These run even when dead, to tell the other device so.
_TRANSFERS = tf_ops("Recv Send _HostRecv _HostSend _Recv _Send")


class Decline(Exception):
    """Removing what is dead might change what the graph does."""


class Deadness:
    """A loop goes as a whole or not at all. For anything else, making one raises `Decline`."""

    def __init__(self, flow: Dataflow, frames: Frames, routes: Mapping[Op, int]) -> None:
        self._flow, self._frames, self._routes = flow, frames, routes
        acting = {
            node
            for node in flow.nodes
            if (effect := flow.effects.get(node))
            and (flow.is_ordered(node) or effect.must_run or effect.blocking)
        }
        self.after_effects = flow.downstream(acting)
        """The nodes that have an effect, or come after one."""
        self.dead_loop: dict[Op, Frame] = {}
        """For each node of a loop that never runs, the outermost such loop."""
        self._partial: set[Op | None] = set()
        self._cause: dict[Op | None, Op] = {}  # for each dead node, a routed Switch that kills it

        for node in flow.nodes:
            self._visit(node)
        self._find_dead_loops()
        self.removed = {node for node in flow.nodes if node in self._cause} | self.dead_loop.keys()
        if any(map(self.is_dead, data_operands(flow.fetch))):
            raise Decline
        for node in flow.nodes:
            if not self._may_change(node, node in acting):
                raise Decline

    def is_dead(self, value: Value) -> bool:
        if value.op in self._cause:
            return True
        is_routed = value.op in self._routes and value.type is not CONTROL
        return is_routed and value.op is not None and value.index != self._routes[value.op]

    def is_partial(self, value: Value) -> bool:
        """Whether the value is absent, not merely dead, in some iterations."""
        return value.op in self._partial

    def frame_of(self, node: Op) -> Frame | None:
        """An Enter and an Exit are both in their loop's frame."""
        return (self._frames.around if node.name == EXIT else self._frames.after).get(node)

    def cause_in_frame(self, node: Op) -> Op:
        """A routed Switch that kills one of the node's inputs."""
        cause = self._killer(self._flow.inputs[node])
        if not cause or cause in self.removed or self.frame_of(cause) is not self.frame_of(node):
            raise Decline
        return cause

    def _killer(self, values: Iterable[Value]) -> Op | None:
        return next((self._cause.get(v.op, v.op) for v in values if self.is_dead(v)), None)

    def _visit(self, node: Op) -> None:
        """Supposes that back edges revive nothing, which is checked once dead loops are known."""
        inputs = self._flow.inputs[node]
        if node.name == ENTER:
            partial = not node.attrs.value("is_constant")
        else:
            partial = node.name not in (MERGE, EXIT) and any(map(self.is_partial, inputs))
        if partial or node.name == SOURCE:
            self._partial.add(node)
        if node.name == MERGE:
            inputs = [v for v in data_operands(node) if not v.op or v.op.name != SOURCE]
            if not all(map(self.is_dead, inputs)):
                return
        if node.name != TRIGGER and (cause := self._killer(inputs)):
            self._cause[node] = cause

    def _find_dead_loops(self) -> None:
        touched = {self.frame_of(op) for op in self._cause if op and op.name in (ENTER, EXIT, SINK)}
        outermost: dict[Frame | None, Frame] = {}
        for frame in self._frames.all:  # each after the one around it
            if frame.parent in outermost or frame in touched:
                outermost[frame] = outermost.get(frame.parent, frame)
        for node in self._flow.nodes if outermost else ():
            if loop := outermost.get(self.frame_of(node)):
                self.dead_loop[node] = loop

    def _may_change(self, node: Op, acts: bool) -> bool:
        flow, is_removed = self._flow, node in self.removed
        if not (is_removed or node in self._routes or any(map(self.is_dead, flow.inputs[node]))):
            return True
        if any(KEEP in op.attrs or op.name in _TRANSFERS for op in node.walk()):
            return False
        follows_effects = any(value.op in self.after_effects for value in flow.inputs[node])
        if is_removed and follows_effects and flow.unfetched.get(node) == "must run":
            return False  # it may be all that makes them run
        if node not in self.dead_loop:
            return node not in self._partial
        if node.name == ENTER:  # what lies behind it would come to be fetched through the Exits
            return not (follows_effects and node in flow.unfetched)
        return node in self._cause or not (node.name in (EXIT, SINK) or acts)
