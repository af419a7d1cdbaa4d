"""The loops of a graph: which frame each node runs in, and an order that respects them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from saturate.analysis.dataflow import (
    ENTER,
    EXIT,
    LOOP_COND,
    MERGE,
    SINK,
    SOURCE,
    TRIGGER,
    Dataflow,
)
from saturate.ir.core import Op
from saturate.topology import CycleError, dependencies_first, reachable


class Unstructured(Exception):
    """The graph's loops are not of the form that TensorFlow builds."""


@dataclass(eq=False)
class Frame:
    parent: Frame | None
    enters: list[Op] = field(default_factory=list)
    sinks: list[Op] = field(default_factory=list)
    merges: list[Op] = field(default_factory=list)
    """Those that join an Enter and a back edge."""
    condition: Op | None = None
    """Its LoopCond."""
    pivot: Op | None = None
    """One of those Merges that the condition depends on."""


def loop_enter(merge: Op) -> Op | None:
    """The Enter of a Merge that has a back edge."""
    makers = [value.op for value in merge.operands if value.op]
    if merge.name != MERGE or all(op.name != SOURCE for op in makers):
        return None
    enters = [op for op in makers if op.name == ENTER and not op.attrs.value("is_constant")]
    if len(merge.operands) != 2 or not enters or any(value.index for value in merge.operands):
        raise Unstructured
    return enters[0]


class Frames:
    def __init__(self, flow: Dataflow) -> None:
        self._flow = flow
        self.around: dict[Op | None, Frame | None] = {}
        """The frame in which a node's inputs arrive."""
        self.after: dict[Op | None, Frame | None] = {}
        """The frame of its results."""
        self._named: dict[str, Frame] = {}
        for node in [*flow.nodes, flow.fetch]:
            if node.name != SOURCE:
                self._assign(node)
        self.all = list(self._named.values())
        for source, sink in flow.sinks.items():
            if self.around.get(sink) is not self.after.get(source):
                raise Unstructured
        if self.around[flow.fetch]:
            raise Unstructured
        self.order = self._order() if self.all else flow.nodes
        """The nodes, each after its inputs; an Exit also after its frame's Enters and Sinks."""

    def outermost(self, node: Op) -> Frame | None:
        """Of the loops that a node enters, is in, or leaves."""
        frame = self.around.get(node) or self.after.get(node)
        while frame and frame.parent:
            frame = frame.parent
        return frame

    def _assign(self, node: Op) -> None:
        enter = loop_enter(node) if node.name == MERGE else None
        makers = [value.op for value in self._flow.inputs[node]]
        frames = {self.after[enter]} if enter else {self.after.get(op) for op in makers}
        if len(frames) > 1 or (not enter and any(op and op.name == SOURCE for op in makers)):
            raise Unstructured
        frame = self.around[node] = self.after[node] = frames.pop() if frames else None
        if node.name == ENTER:
            inner = self._named.setdefault(node.attrs.value("frame_name"), Frame(frame))
            if inner.parent is not frame:
                raise Unstructured
            inner.enters.append(node)
            self.after[node] = inner
        elif frame is None:
            if node.name in (EXIT, SINK):
                raise Unstructured
        elif node.name == EXIT:
            self.after[node] = frame.parent
        elif node.name == SINK:
            frame.sinks.append(node)
        elif enter:
            frame.merges.append(node)
            for source in makers:
                if source is not enter and self.after.setdefault(source, frame) is not frame:
                    raise Unstructured
        elif node.name == LOOP_COND and frame.pivot is None:
            frame.condition, frame.pivot = node, self._merge_behind(node, frame)

    def _merge_behind(self, node: Op, frame: Frame) -> Op | None:
        def before(current: Op) -> Iterable[Op]:
            inputs = () if current.name == TRIGGER else self._flow.inputs[current]
            return (v.op for v in inputs if v.op and self.after.get(v.op) is frame)

        merges = set(frame.merges)
        return next((op for op in reachable([node], before) if op in merges), None)

    def _order(self) -> list[Op]:
        def before(node: Op | Frame) -> Iterable[Op | Frame]:
            if isinstance(node, Frame):
                return node.enters + node.sinks
            found: list[Op | Frame] = [v.op for v in self._flow.inputs[node] if v.op]
            frame = self.around.get(node)
            if frame and node.name == EXIT:
                found.append(frame)
            elif frame and frame.pivot and frame.pivot is not node and loop_enter(node):
                found.append(frame.pivot)
            return found

        nodes: list[Op | Frame] = list(self._flow.nodes)
        try:
            order = dependencies_first(nodes, before)
        except CycleError:
            raise Unstructured from None
        return [node for node in order if isinstance(node, Op)]
