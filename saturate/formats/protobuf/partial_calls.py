"""Finds the functions in which TensorFlow runs only a part of a call, an If, a Case or a While.

In a module such an op runs whole. That is true of what `tf.function` traces, whose effects are all
control returns. In a V1 graph, which effects run can depend on which results are used. No rewrite
is known to keep that, so such functions are marked to stay as they are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from tensorflow.python.framework import op_def_registry

from saturate.analysis.buffers import writes_in_place
from saturate.analysis.dataflow import ISLAND, functional_op
from saturate.analysis.dissolving import Body, Dissolving, union
from saturate.analysis.effects import AS_IS, KEEP, OVERLAPS, Effects
from saturate.ir.attributes import UNIT, Attr
from saturate.ir.core import Module, Op, Value
from saturate.ir.functions import references
from saturate.ops.table import BUILTIN, EffectKind
from saturate.ops.traits import FUNCTIONAL, LOOPS
from saturate.topology import reachable
from saturate.transforms.graphs import control_of, is_entry
from saturate.transforms.order import observable


class _Stake(Enum):
    RUNS = auto()
    """It matters whether the op runs."""
    ENDS = auto()
    """A control edge on the call is there to wait for it."""
    BLOCKS = auto()
    """To wait for it needlessly may deadlock."""


_Claim = tuple[Body, _Stake, int, int]
"""The nodes that are needed, a mask, include those of the ones reached that are at stake."""


def mark_partial_calls(module: Module, partial_runs: bool) -> None:
    """With `partial_runs`, a session may fetch each output of an entry function by itself."""
    if any(op.name in FUNCTIONAL for op in module.op.walk()):
        check = _Check(module, partial_runs)
        partial = [name for name, body in check.bodies.items() if not check.is_whole(body)]
        for function in _connected(module, partial):
            function.attrs = function.attrs.updated({AS_IS: Attr.of(UNIT)})
        for function in check.overlapping():
            function.attrs = function.attrs.updated({OVERLAPS: Attr.of(UNIT)})


class _Check:
    def __init__(self, module: Module, partial_runs: bool) -> None:
        self._effects, self._partial_runs = Effects(module, BUILTIN, partial_runs), partial_runs
        self._stakes: dict[Op, set[_Stake]] = {}
        self._masks: dict[tuple[Body, _Stake], int] = {}
        self._dissolving = Dissolving(module, self._is_traced)
        self.bodies = self._dissolving.bodies
        for body in self.bodies.values():
            for node in filter(functional_op, body.bits):
                op = node.body.ops[0]
                callees = (self.bodies[name] for name in op.attrs.symbols if name in self.bodies)
                inner = (self._stakes[each] for callee in callees for each in callee.bits)
                self._stakes[node] = set().union(*inner)
            for stake in _Stake:
                own = (bits for node, bits in body.bits.items() if stake in self._stakes[node])
                self._masks[body, stake] = union(own)

    def is_whole(self, body: Body) -> bool:
        """Whether the function does the same with its functional ops dissolved as with none."""
        return self._hold(self._claims(body))

    def overlapping(self) -> Iterator[Op]:
        """The bodies of loops that write, and whose control returns miss some effect."""
        ops = (functional_op(node) for body in self.bodies.values() for node in body.bits)
        for loop in (op for op in ops if op and op.name in LOOPS):
            for body in filter(None, map(self.bodies.get, loop.attrs["body"].symbols)):
                done = body.behind(1 << len(loop.results))
                claim = body, _Stake.ENDS, done, body.reaches(body.ends)
                if self._masks[body, _Stake.RUNS] and not self._hold([claim]):
                    yield body.function

    def _hold(self, claims: Iterable[_Claim]) -> bool:
        pending = list(dict.fromkeys(claims))
        seen = set(pending)
        for where, stake, needed, reached in pending:
            for node, bits in where.bits.items() if reached & self._masks[where, stake] else ():
                if not reached & bits & self._masks[where, stake]:
                    continue
                if not needed & bits:
                    return False
                op, exits = functional_op(node), (needed & bits) // (bits & -bits)
                for callee, demanded in self._dissolving.needs(op, exits)[1] if op else ():
                    claim = callee, stake, callee.behind(demanded), callee.reaches(callee.ends)
                    pending += [claim] * (claim not in seen)
                    seen.add(claim)
        return True

    def _claims(self, body: Body) -> Iterator[_Claim]:
        if not any(map(functional_op, body.nodes)):
            return
        *_, fetch = body.function.body.ops[0].body.ops
        ends = [_fetched_with(value, body) for value in fetch.operands]
        is_run_in_parts = self._partial_runs and is_entry(body.function)
        for values in ends if is_run_in_parts else [[value for end in ends for value in end]]:
            yield body, _Stake.RUNS, body.needs(values), body.reaches(values)
        used = {value for node in body.nodes for value in node.operands}
        for node, bits in body.bits.items():
            done = node.results[-1:]
            if functional_op(node) and control_of(node) in used:
                yield body, _Stake.ENDS, body.needs(done), bits
            if _Stake.BLOCKS in self._stakes[node]:
                yield body, _Stake.BLOCKS, body.needs(done), body.reaches(done) & ~bits

    def _is_traced(self, node: Op) -> bool:
        if node.name != ISLAND:
            return False
        op = node.body.ops[0]
        effect = observable(self._effects.of(op))
        if effect is None:
            return False
        definition = BUILTIN.lookup(op.name)
        kind = definition.effect if definition else EffectKind.ANY
        if kind in (EffectKind.ANY, EffectKind.OUTPUT) and not _has_state(op):
            return False
        if KEEP in op.attrs and (kind is EffectKind.PURE or op.name == "tf.VarHandleOp"):
            return False  # it is kept only for its name
        holds = {
            # A TensorArray lasts for one run, and whatever reads it needs the writes' flow.
            _Stake.RUNS: effect.writes and not op.name.startswith("tf.TensorArray"),
            _Stake.ENDS: kind is not EffectKind.UNIQUE and KEEP not in op.attrs,
            _Stake.BLOCKS: effect.blocking,
        }
        self._stakes[node] = {stake for stake, is_true in holds.items() if is_true}
        return True


def _has_state(op: Op) -> bool:
    """TensorFlow promises nothing about whether a stateless op runs, whatever we suspect of it."""
    registered = op_def_registry.get(op.name.removeprefix("tf."))
    changes_operand = writes_in_place(op) or any(value.type.is_ref for value in op.operands)
    return registered is None or registered.is_stateful or changes_operand


def _fetched_with(value: Value, body: Body) -> list[Value]:
    """A session that fetches from a functional op itself runs all of it."""
    is_whole = is_entry(body.function) and value.op and functional_op(value.op)
    return value.op.results if value.op and is_whole else [value]


def _connected(module: Module, names: list[str]) -> list[Op]:
    """Those functions, and all that a chain of references links them to in either direction."""
    functions = module.functions
    links: dict[str, set[str]] = {name: set() for name in functions}
    for name, function in functions.items() if names else ():
        for other in links.keys() & references(function):
            links[name].add(other)
            links[other].add(name)
    return [functions[name] for name in reachable(names, links.__getitem__)]
