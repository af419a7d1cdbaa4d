"""A `tf_executor.graph` as dataflow: a node runs once per iteration of its frame, dead or live."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from saturate.interpreter.outcome import CannotRun, Failed
from saturate.interpreter.plan import PlannedOp
from saturate.interpreter.schedule import EVERYTHING, Thread
from saturate.interpreter.values import Datum, Poison
from saturate.ir.core import Op, Value
from saturate.ir.types import CONTROL

if TYPE_CHECKING:
    from saturate.interpreter.machine import Machine, Scope, Task

_SIGNAL = np.zeros(0)  # what a live control edge carries


class _Token(NamedTuple):
    datum: Datum | None
    """None if it is dead."""
    past: int


@dataclass(eq=False)
class _Frame:
    """One execution of a loop."""

    parent: _Iteration | None
    missing_enters: int = 0
    busy: int = 0
    """Nodes under way in it, and frames that are open in it."""
    past: int = 0
    iterations: list[_Iteration] = field(default_factory=list)
    constants: list[tuple[PlannedOp, list[Datum | None], int]] = field(default_factory=list)
    exited: dict[PlannedOp, bool] = field(default_factory=dict)
    """Whether each Exit that ran was ever live."""


@dataclass(eq=False)
class _Iteration:
    frame: _Frame
    path: tuple[int, ...]
    """The numbers of the iterations around it, and its own."""
    arrived: dict[PlannedOp, dict[Value, _Token]] = field(default_factory=dict)
    merged: set[PlannedOp] = field(default_factory=set)
    sent: set[Value] = field(default_factory=set)
    """Of the results of nodes that have first tries."""
    children: dict[str, _Frame] = field(default_factory=dict)


def run_graph(machine: Machine, graph: Op, scope: Scope, thread: Thread) -> Task[list[Datum]]:
    execution = _Execution(machine, graph, scope, thread.past)
    try:
        yield from execution.run()
    except Failed:
        machine.detector.races.add(EVERYTHING)
        raise
    thread.past = execution.past
    return execution.fetched()


class _Execution:
    def __init__(self, machine: Machine, graph: Op, scope: Scope, past: int) -> None:
        self.past = past
        self._past_at_start = past
        self._machine, self._scope = machine, scope
        self._plan, tries = machine.planner.plan(graph)
        self._tried = {node.op for node in tries}
        self._fetch = self._plan[graph.body.ops[-1]]
        self._root = _Iteration(_Frame(None), ())
        self._ready: list[tuple[tuple[int, ...], int, int, PlannedOp, _Iteration]] = []
        self._paused: list[tuple[PlannedOp, _Iteration, Task[None]]] = []
        self._serial = count()
        self._enters: Counter[str] = Counter()
        for node in [*tries, *self._plan.values()]:
            if node.kind == "Enter":
                self._enters[node.op.attrs.value("frame_name")] += 1
            if node.kind == "Merge":
                self._try_merge(node, self._root)
            elif not node.inputs and node.kind not in ("NextIteration.Source", "fetch"):
                self._schedule(node, self._root)

    def run(self) -> Task[None]:
        while self._ready or self._paused:
            if self._ready:
                *_, node, iteration = heapq.heappop(self._ready)
                self._machine.step(node.op)
                task = self._fire(node, iteration)
            else:
                yield
                chosen = self._machine.schedule.choose([node.op for node, *_ in self._paused])
                node, iteration, task = self._paused.pop(chosen)
            if next(task, True):
                self._release(iteration.frame)
            else:
                self._paused.append((node, iteration, task))

    def fetched(self) -> list[Datum]:
        results, arrived = [], self._root.arrived.get(self._fetch, {})
        for index, value in enumerate(self._fetch.data):
            if value in self._fetch.outside:
                results.append(self._scope[value])
            elif value not in arrived:
                raise Failed("stuck", f"result {index} never arrives", value.op or self._fetch.op)
            elif (datum := arrived[value].datum) is None:
                raise Failed("dead_result", f"result {index} is dead", value.op or self._fetch.op)
            else:
                results.append(datum)
        return results

    def _schedule(self, node: PlannedOp, iteration: _Iteration) -> None:
        iteration.frame.busy += 1
        order = (iteration.path, node.position, next(self._serial))
        heapq.heappush(self._ready, (*order, node, iteration))

    def _send(
        self, node: PlannedOp, results: Sequence[Datum | None], past: int, iteration: _Iteration
    ) -> None:
        users = node.users
        if node.op in self._tried:
            due = {v for v in node.op.results if not node.lacks or results[v.index] is not None}
            users = [(user, value) for user, value in users if value in due - iteration.sent]
            iteration.sent |= due
        for user, value in users:
            arrived = iteration.arrived.setdefault(user, {})
            arrived[value] = _Token(results[value.index], past)
            if user.kind == "Merge":
                self._try_merge(user, iteration)
            elif len(arrived) == len(user.inputs) and user is not self._fetch:
                self._schedule(user, iteration)

    def _offers(self, merge: PlannedOp, iteration: _Iteration) -> list[tuple[int, _Token]]:
        """The live data inputs of a Merge, with their positions."""
        outside = {value: _Token(self._scope[value], 0) for value in merge.outside}
        tokens = map((iteration.arrived.get(merge, {}) | outside).get, merge.data)
        return [(i, token) for i, token in enumerate(tokens) if token and token.datum is not None]

    def _try_merge(self, merge: PlannedOp, iteration: _Iteration) -> None:
        arrived, offers = iteration.arrived.get(merge, {}), self._offers(merge, iteration)
        if len(offers) > 1:
            self._machine.detector.races.add(merge.op)
        if merge in iteration.merged or any(value not in arrived for value in merge.controls):
            return
        # A loop's Merge hears nothing from its back edge in the first iteration.
        entered = any(v in arrived and v.op and v.op.name.endswith(".Enter") for v in merge.data)
        if offers or entered or all(value in arrived for value in merge.data):
            iteration.merged.add(merge)
            self._schedule(merge, iteration)

    def _merge(self, merge: PlannedOp, iteration: _Iteration) -> Task[None]:
        schedule = self._machine.schedule
        if schedule.pauses_at(merge.op):
            yield
        tokens = iteration.arrived.get(merge, {})
        results: list[Datum | None] = [None] * len(merge.op.results)
        if offers := self._offers(merge, iteration):
            free = len(offers) > 1 and schedule.pauses_at(merge.op)
            makers = [merge.data[index].op or merge.op for index, _ in offers]
            index, token = offers[schedule.choose(makers) if free else 0]
            results = [token.datum, np.asarray(index, np.int32), _SIGNAL]
            tokens = {merge.data[index]: token} | {v: tokens[v] for v in merge.controls}
        # A late input must still be seen to race, but a long loop must not keep every tensor.
        live = {merge.data[index]: _Token(_SIGNAL, 0) for index, _ in offers}
        iteration.arrived[merge] = live
        self._send(merge, results, self._past_of(tokens), iteration)

    def _past_of(self, tokens: dict[Value, _Token]) -> int:
        past = self._past_at_start
        for token in tokens.values():
            past |= token.past
        return past

    def _fire(self, node: PlannedOp, iteration: _Iteration) -> Task[None]:
        if node.kind == "Merge":
            yield from self._merge(node, iteration)
            return
        tokens = iteration.arrived.pop(node, {})
        thread = Thread(self._past_of(tokens))
        scope = {value: token.datum for value, token in tokens.items() if token.datum is not None}
        live = len(scope) == len(tokens) or node.kind == "ControlTrigger"
        results: list[Datum | None] = [None] * len(node.op.results)
        scope.update((value, self._scope[value]) for value in node.outside)
        if node.lacks:
            yield from self._try_early(node, scope, thread, iteration) if live else ()
            return
        if live:
            results = [*(yield from self._compute(node, scope, thread)), _SIGNAL]
        self.past |= thread.past
        iteration.frame.past |= thread.past

        parent = iteration.frame.parent
        if node.kind == "Enter":
            self._enter(node, results, thread.past, iteration)
        elif node.kind not in ("Exit", "NextIteration.Sink"):
            self._send(node, results, thread.past, iteration)
        elif parent is None:
            raise self._machine.cannot_run(node.op, f"this {node.kind} is in no frame")
        elif node.kind == "Exit":
            iteration.frame.exited[node] = live or iteration.frame.exited.get(node, False)
            if live:
                self._send(node, results, thread.past, parent)
        elif live:
            source = self._plan[node.op.operands[0].op or node.op]
            self._send(source, [results[0], None, _SIGNAL], thread.past, self._following(iteration))

    def _try_early(
        self, node: PlannedOp, scope: Scope, thread: Thread, iteration: _Iteration
    ) -> Task[None]:
        """Send the results that do not depend on the input that a first try lacks."""
        assert node.lacks
        scope[node.lacks] = Poison(self._machine.cannot_run(node.op, "an input is yet to come"))
        try:
            found = yield from self._compute(node, scope, thread)
        except (CannotRun, Failed):
            return
        results = [None if isinstance(each, Poison) else each for each in found]
        self._send(node, [*results, None], thread.past, iteration)

    def _compute(
        self, node: PlannedOp, scope: Scope, thread: Thread
    ) -> Task[Sequence[Datum | None]]:
        """The data results of a live node."""
        machine, op = self._machine, node.op
        if node.kind == "island":
            return (yield from machine.run_region(op.regions[0], (), scope, thread))
        operands = [scope[value] for value in node.data]
        if node.kind not in ("Switch", "_SwitchN"):
            return operands
        (selector,) = yield from machine.tensors(op, operands[1:], thread)
        if selector.ndim:
            raise Failed("bad_operand", "the predicate of a Switch must be a scalar", op)
        if isinstance(operands[0], Poison) and isinstance(operands[0].error, Failed):
            machine.switched_failure = operands[0].error.failure
        ways = sum(result.type is not CONTROL for result in op.results)
        taken = int(selector) if 0 <= selector < ways else ways - 1
        return [operands[0] if way == taken else None for way in range(ways)]

    def _enter(
        self, node: PlannedOp, results: list[Datum | None], past: int, outer: _Iteration
    ) -> None:
        name = node.op.attrs.value("frame_name")
        frame = outer.children.get(name)
        if frame is None:
            frame = outer.children[name] = _Frame(outer, self._enters[name])
            frame.iterations.append(_Iteration(frame, (*outer.path, 0)))
            outer.frame.busy += 1
        frame.missing_enters -= 1
        frame.busy += 1
        constant = node.op.attrs.value("is_constant", False)
        if constant:
            frame.constants.append((node, results, past))
        for iteration in frame.iterations if constant else frame.iterations[:1]:
            self._send(node, results, past, iteration)
        self._release(frame)

    def _following(self, iteration: _Iteration) -> _Iteration:
        frame, number = iteration.frame, iteration.path[-1] + 1
        if number == len(frame.iterations):
            frame.iterations.append(_Iteration(frame, (*iteration.path[:-1], number)))
            for constant in frame.constants:
                self._send(*constant, frame.iterations[number])
        return frame.iterations[number]

    def _release(self, frame: _Frame) -> None:
        """Note that some work in a frame is over. When all is, its dead Exits propagate."""
        frame.busy -= 1
        while frame.parent and not frame.busy and not frame.missing_enters:
            for node, was_live in frame.exited.items():
                if not was_live:
                    self._send(node, [None, None], frame.past, frame.parent)
            frame.iterations.clear()
            frame.parent.frame.past |= frame.past
            frame = frame.parent.frame
            frame.busy -= 1
