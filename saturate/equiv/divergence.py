"""The first place where two runs part."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from saturate.equiv.compare_runs import Finding, RunComparer
from saturate.equiv.verdict import Divergence
from saturate.interpreter import Outcome
from saturate.interpreter.literals import show_tensor
from saturate.interpreter.observer import Observer
from saturate.interpreter.state import PRINTS
from saturate.ir.core import Op
from saturate.ops.primitives import Array


class _Event(NamedTuple):
    op: Op
    operands: Sequence[Array]
    result: Array | None = None


class _Trace(Observer):
    def __init__(self, inputs: Sequence[Array]) -> None:
        self.makers: dict[int, _Event] = {}
        """By the identity of the array that was made."""
        self.prints: list[_Event] = []
        self.values = {_fingerprint(x) for x in inputs}

    def executed(self, op: Op, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if op.name in PRINTS:
            self.prints.append(_Event(op, operands))
        results = [x.view() for x in results]
        self.makers.update((id(x), _Event(op, operands, x)) for x in results)
        self.values.update(map(_fingerprint, results))
        return results

    def lacks(self, x: Array | None) -> bool:
        return x is not None and _fingerprint(x) not in self.values


def _fingerprint(x: Array) -> Hashable:
    return x.dtype, x.shape, str(x.tolist()) if x.dtype.kind == "O" else hash(x.tobytes())


def divergences(comparer: RunComparer, finding: Finding) -> tuple[Divergence, ...]:
    """In each program, the earliest op behind the difference whose value the other never has."""
    modules, case = (comparer.a, comparer.b), finding.case
    traces = [_Trace([*case.inputs, *case.variables.values()]) for _ in modules]
    outcomes = [
        comparer.run(module, case, schedule, trace)
        for module, schedule, trace in zip(modules, (None, finding.schedule), traces)
    ]
    subject, sides = finding.difference.subject, ((0, 1), (1, 0))
    ends = [_last_event(subject, outcomes[i], outcomes[j], traces[i]) for i, j in sides]
    while earlier := _in_step(ends, traces):
        ends = earlier
    found = []
    for own, other in sides:
        if last := ends[own]:
            op, _, result = _earliest(last, traces[own], traces[other])
            value = None if result is None else show_tensor(result)
            module = modules[own]
            found.append(Divergence("AB"[own], module.path, module.line_of(op), op.name, value))
    return tuple(found)


def _last_event(subject: str, own: Outcome, other: Outcome, trace: _Trace) -> _Event | None:
    kind, _, name = subject.partition(" (")[0].partition(" ")
    if kind == "failure":
        return _Event(own.error.op, ()) if own.error else None
    if kind == "output":
        extra = (i for i, text in enumerate(own.effects) if other.effects[i : i + 1] != (text,))
        return next((trace.prints[index] for index in extra), None)
    value = own.results[int(name)] if kind == "result" else own.variables.get(name)
    return trace.makers.get(id(value))


def _in_step(ends: Sequence[_Event | None], traces: Sequence[_Trace]) -> list[_Event | None]:
    """If the same op ran in both programs, the makers of its first operands that differ."""
    a, b = ends
    if not (a and b and a.op.name == b.op.name and len(a.operands) == len(b.operands)):
        return []
    left, right = (list(map(_fingerprint, event.operands)) for event in (a, b))
    if set(left) == set(right):
        return []
    at = next(index for index, (x, y) in enumerate(zip(left, right)) if x != y)
    makers = [trace.makers.get(id(event.operands[at])) for event, trace in zip((a, b), traces)]
    return makers if all(makers) and any(maker and maker.operands for maker in makers) else []


def _earliest(event: _Event, own: _Trace, other: _Trace) -> _Event:
    while True:
        makers = [own.makers[id(x)] for x in event.operands if id(x) in own.makers]
        if event.op.name != "tf.Identity":
            # A constant of its own, such as an axis, says less than the op that uses it.
            makers = [maker for maker in makers if maker.operands and other.lacks(maker.result)]
        if not makers:
            return event
        event = makers[0]
