"""Removes Switches whose predicates are known, and the nodes that are then always dead.

A dead node computes nothing, but it does wait for its inputs, and keeps them reachable from the
fetch. So where effects lie behind one, a ControlTrigger, which ignores deadness, stands in for it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from saturate.analysis.dataflow import ENTER, EXIT, MERGE, SOURCE, SWITCHES, TRIGGER, Dataflow
from saturate.analysis.effects import KEEP, Effects
from saturate.analysis.frames import Frame, Frames, Unstructured
from saturate.ir.attributes import Attr, Attrs, Dense
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL, tensor
from saturate.transforms import graphs
from saturate.transforms.deadness import Deadness, Decline
from saturate.transforms.graphs import control_of

_MAX_ATTEMPTS = 32  # each takes a pass over the graph


def route(graph: Op, routes: Mapping[Op, int], effects: Effects) -> bool:
    """Send the data of the graph's Switches in `routes` to the given outputs, where it is safe."""
    by_predicate: dict[Value, list[Op]] = {}
    for node in graph.body.ops:
        if node in routes and node.name in SWITCHES and 0 <= routes[node] < len(node.results) - 1:
            by_predicate.setdefault(node.operands[1], []).append(node)
    # All at once if possible. Otherwise halve them, so that one cond does not hold up the others.
    pending, changed = [list(by_predicate.values())] if by_predicate else [], False
    for _ in range(_MAX_ATTEMPTS):
        if not pending:
            break
        conds = pending.pop(0)
        try:
            changed |= _route(graph, {node: routes[node] for c in conds for node in c}, effects)
        except Unstructured:
            break
        except Decline:
            half = len(conds) // 2
            pending += [conds[:half], conds[half:]] if half else []
    if changed and not any(node.name in (*SWITCHES, ENTER) for node in graph.body.ops):
        dissolve_triggers(graph)
    return changed


def _route(graph: Op, routes: Mapping[Op, int], effects: Effects) -> bool:
    flow = Dataflow(graph, effects, is_entry=False)  # so that it keeps every write
    if routes.keys().isdisjoint(flow.nodes):
        return False
    rebuilt = _Rebuilder(flow, Frames(flow), routes)
    graph.body.ops = rebuilt.nodes
    graphs.substitute(graph, rebuilt.replacements)
    return True


class _Rebuilder:
    """Lays out the new graph without touching the old one, since it may yet decline."""

    def __init__(self, flow: Dataflow, frames: Frames, routes: Mapping[Op, int]) -> None:
        self.nodes: list[Op] = []
        self.replacements: dict[Value, Value] = {}
        self._flow = flow
        self._deadness = deadness = Deadness(flow, frames, routes)
        self._used = {value for inputs in flow.inputs.values() for value in inputs}
        self._blocks = any(effect.blocking for effect in flow.effects.values())
        self._stand_ins: dict[Op | Frame, list[Value]] = {}
        """For a removed node or loop, the control that comes when it would have, if needed."""
        # Sources come first, since that order does not put them before their Sinks.
        for node in [*sorted(frames.order, key=lambda node: node.name != SOURCE), flow.fetch]:
            if node in deadness.removed:
                self._remove(node)
            elif node in routes:
                self._forward(node, routes[node])
            elif not any(map(deadness.is_dead, flow.inputs[node])):
                self.nodes.append(node)
            elif node.name == MERGE:
                self._narrow_merge(node)
            else:
                self._rewire(node)

    def _waits(self, values: Iterable[Value]) -> list[Value]:
        """The controls that order a node after the effects behind `values`."""
        waits = []
        for node in (value.op for value in values if value.op):
            if node in self._stand_ins:
                waits += self._stand_ins[node]
            elif node in self._deadness.after_effects:
                waits.append(control_of(node))
        return list(dict.fromkeys(waits))

    def _trigger(self, controls: list[Value], origin: Op) -> Value:
        self.nodes.append(Op(TRIGGER, controls, [CONTROL], loc=origin.loc, offset=origin.offset))
        return control_of(self.nodes[-1])

    def _remove(self, node: Op) -> None:
        loop = self._deadness.dead_loop.get(node)
        if loop is None:
            self._stand_ins[node] = self._stand_in(self._flow.inputs[node], node)
        elif node.name == EXIT and self._deadness.frame_of(node) is loop:
            # Dead Exits fire together when the frame ends, which is after all its Enters.
            if loop not in self._stand_ins:
                entering = (value for enter in loop.enters for value in self._flow.inputs[enter])
                self._stand_ins[loop] = self._stand_in(entering, node)
            self._stand_ins[node] = self._stand_ins[loop]

    def _stand_in(self, inputs: Iterable[Value], origin: Op) -> list[Value]:
        waits = self._waits(inputs)
        return [self._trigger(waits, origin)] if len(waits) > 1 else waits

    def _forward(self, switch: Op, way: int) -> None:
        data, predicate, *controls = switch.operands
        if predicate.op in self._flow.inputs:
            controls.append(graphs.pivot(predicate, switch, self.nodes))
        island = self._identity_island(switch, data, switch.results[way], controls)
        self.nodes.append(island)

    def _identity_island(self, node: Op, data: Value, result: Value, controls: list[Value]) -> Op:
        """An island that takes the place of `node`, and gives `data` as its `result`."""
        name = "tf.RefIdentity" if result.type.is_ref else "tf.Identity"
        device = Attrs({key: attr for key, attr in node.attrs.items() if key == "device"})
        op = Op(name, [data], [result.type], device, loc=node.loc, offset=node.offset)
        island = graphs.wrap(op, dict.fromkeys(controls))
        self.replacements[result] = island.results[0]
        self.replacements[control_of(node)] = control_of(island)
        return island

    def _surviving_controls(self, node: Op) -> list[Value]:
        """For a node that ignores deadness: its live controls, and stand-ins for dead inputs."""
        is_dead = self._deadness.is_dead
        controls = [value for value in graphs.control_operands(node) if not is_dead(value)]
        return list(dict.fromkeys(controls + self._waits(filter(is_dead, node.operands))))

    def _narrow_merge(self, merge: Op) -> None:
        deadness, data = self._deadness, graphs.data_operands(merge)
        live = [value for value in data if not deadness.is_dead(value)]
        # The Merge did not wait for its dead data. It will, so that their effects still happen.
        if self._blocks and self._waits(filter(deadness.is_dead, data)):
            raise Decline
        controls, index = self._surviving_controls(merge), merge.results[1]
        if len(live) > 1 or deadness.is_partial(live[0]):
            if index in self._used and live != data[: len(live)]:
                raise Decline
            count = {"N": Attr.of(len(live))} if "N" in merge.attrs else {}
            self._copy(merge, live + controls, merge.attrs.updated(count))
            return
        if live[0].op not in self._flow.inputs and deadness.frame_of(merge):
            raise Decline
        waits = [self._trigger(controls, merge)] if controls else []
        island = self._identity_island(merge, live[0], merge.results[0], waits)
        self.nodes.append(island)
        if index in self._used:
            value = Attr.of(Dense.of(tensor("i32", ()), [data.index(live[0])]))
            constant = Op("tf.Const", (), [index.type], Attrs({"value": value}), loc=merge.loc)
            self.nodes.append(graphs.wrap(constant, [control_of(island)]))
            self.replacements[index] = self.nodes[-1].results[0]

    def _rewire(self, node: Op) -> None:
        """A trigger or the fetch."""
        controls = self._surviving_controls(node)
        if not controls and self._deadness.frame_of(node):
            controls = [control_of(self._deadness.cause_in_frame(node))]  # or it would leave it
        self._copy(node, graphs.data_operands(node) + controls, node.attrs)

    def _copy(self, node: Op, operands: list[Value], attrs: Attrs) -> None:
        types = [value.type for value in node.results]
        self.nodes.append(Op(node.name, operands, types, attrs, loc=node.loc, offset=node.offset))
        self.replacements.update(zip(node.results, self.nodes[-1].results))


def dissolve_triggers(graph: Op) -> None:
    """Where nothing can be dead, a trigger is a NoOp, and the graph can then be lifted."""
    nodes, replacements = graph.body.ops, {}
    for position, node in enumerate(nodes):
        if node.name == TRIGGER and KEEP not in node.attrs:
            nodes[position] = graphs.wrap(graphs.no_op(node), node.operands)
            replacements[control_of(node)] = control_of(nodes[position])
    graphs.substitute(graph, replacements)
