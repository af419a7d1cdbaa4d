"""Which nodes of a graph can never be live, once the predicates of some Switches are known."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL
from saturate.transforms import graphs
from saturate.transforms.graphs import FETCH, ISLAND, MERGE, SINK, SOURCE, TRIGGER

if TYPE_CHECKING:
    from saturate.analysis.effects import Effects

ENTER = "tf_executor.Enter"
EXIT = "tf_executor.Exit"
ROOT = 0
"""Frames are numbered, each after the one around it."""


class Decline(Exception):
    """Removing what is dead might change what the graph does."""


class Deadness:
    """A loop goes as a whole or not at all. For anything else, making one raises `Decline`."""

    def __init__(self, graph: Op, routes: Mapping[Op, int], effects: Effects) -> None:
        members = set(graph.body.ops)
        self.inputs = {node: graphs.inputs_of(node, members) for node in graph.body.ops}
        self.frame: dict[Op, int] = {}
        """An Enter and an Exit are both in their loop's frame."""
        self.after_effects: set[Op] = set()
        """The nodes that have an effect, or may come after one."""
        self.blocks = False
        """Whether some op may wait for another process."""
        self.dead_loop: dict[Op, int] = {}
        """For each node of a loop that never runs, the outermost such loop."""
        self._routes = routes
        self._outer = [ROOT]
        self._partial: set[Op] = set()
        self._acting: set[Op] = set()
        self._cause: dict[Op, Op] = {}  # for each dead node, a routed Switch that kills it

        self._find_frames()
        self._find_effects(effects)
        self._find_dead_nodes()
        self._find_dead_loops()
        self.removed = self._cause.keys() | self.dead_loop.keys()
        self._check(graph)

    def is_dead(self, value: Value) -> bool:
        if value.op in self._cause:
            return True
        if value.op in self._routes and value.op in self.inputs and value.type is not CONTROL:
            return value.index != self._routes[value.op]
        return False

    def is_partial(self, value: Value) -> bool:
        """Whether the value is absent, not merely dead, in some iterations."""
        return value.op in self._partial

    def cause_in_frame(self, node: Op) -> Op:
        """A routed Switch that kills one of the node's inputs."""
        cause = self._killer(self.inputs[node])
        if cause is None or cause in self.removed or self.frame[cause] != self.frame[node]:
            raise Decline
        return cause

    def _killer(self, values: list[Value]) -> Op | None:
        return next((self._cause.get(v.op, v.op) for v in values if v.op and self.is_dead(v)), None)

    def _find_frames(self) -> None:
        numbers: dict[tuple[int, str], int] = {}
        sources: dict[Op, int] = {}
        for node, inputs in self.inputs.items():
            producers = [value.op for value in inputs if value.op]
            frames = {
                self._outer[self.frame[op]] if op.name == EXIT else self.frame[op]
                for op in producers
                if op.name != SOURCE
            }
            back_edges = [op for op in producers if op.name == SOURCE]
            if len(frames) > 1 or (back_edges and node.name not in (MERGE, SINK)):
                raise Decline
            frame = frames.pop() if frames else ROOT
            if node.name == ENTER:
                key = frame, node.attrs.value("frame_name")
                if key not in numbers:
                    numbers[key] = len(self._outer)
                    self._outer.append(frame)
                frame = numbers[key]
            self.frame[node] = frame
            if any(sources.setdefault(source, frame) != frame for source in back_edges):
                raise Decline
            if node.name == ENTER:
                partial = not node.attrs.value("is_constant")
            else:
                partial = node.name not in (MERGE, EXIT) and any(map(self.is_partial, inputs))
            if partial or node.name == SOURCE:
                self._partial.add(node)
        self.frame.update(sources)

    def _find_effects(self, effects: Effects) -> None:
        for node in self.inputs:
            if node.name == ISLAND:
                for effect in filter(None, map(effects.of, node.body.ops[:-1])):
                    self.blocks |= effect.blocking
                    if effect.reads or effect.writes or effect.must_run or effect.blocking:
                        self._acting.add(node)
            elif any(value.type.is_ref for value in node.operands):
                self._acting.add(node)  # it may read the ref
        for node, inputs in self.inputs.items():
            # A back edge or an Exit can come after anything in its loop.
            after_loop = node.name in (SOURCE, EXIT) and self._acting
            if (
                after_loop
                or node in self._acting
                or any(v.op in self.after_effects for v in inputs)
            ):
                self.after_effects.add(node)

    def _find_dead_nodes(self) -> None:
        """Supposes that back edges revive nothing, which `_find_dead_loops` then checks."""
        for node, inputs in self.inputs.items():
            if node.name == MERGE:
                inputs = [v for v in graphs.data_operands(node) if not v.op or v.op.name != SOURCE]
                if not all(map(self.is_dead, inputs)):
                    continue
            if node.name not in (TRIGGER, FETCH) and (cause := self._killer(inputs)):
                self._cause[node] = cause

    def _find_dead_loops(self) -> None:
        touched = {self.frame[node] for node in self._cause if node.name in (ENTER, EXIT, SINK)}
        if ROOT in touched:
            raise Decline
        outermost: dict[int, int] = {}
        for frame, outer in enumerate(self._outer):
            if outer in outermost or frame in touched:
                outermost[frame] = outermost.get(outer, frame)
        for node, frame in self.frame.items():
            if frame in outermost:
                self.dead_loop[node] = outermost[frame]
                runs_on = node.name in (EXIT, SINK) or (
                    node in self._acting and node.name == ISLAND
                )
                if runs_on and node not in self._cause:
                    raise Decline

    def _check(self, graph: Op) -> None:
        fetch = graph.body.ops[-1]
        if fetch in self.removed or any(map(self.is_dead, graphs.data_operands(fetch))):
            raise Decline
        needed = graphs.needed_nodes(graph, lambda _: False) if self.dead_loop else set()
        for node, inputs in self.inputs.items():
            if node in self.dead_loop:
                # What only an unfetched Enter uses would come to be fetched through the Exits.
                if node.name == ENTER and node not in needed and node in self.after_effects:
                    raise Decline
            elif node in self._partial and (node in self.removed or node in self._routes):
                raise Decline
            changes = node in self.removed or any(map(self.is_dead, inputs))
            if changes and any("_saturate_keep" in op.attrs for op in node.walk()):
                raise Decline
