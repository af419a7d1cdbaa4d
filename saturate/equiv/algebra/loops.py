"""Loops: unrolled while their test is constant, or else made atoms that say what they compute.

A variable's symbol is first named after its initial value, and then after that name and its next
value, until variables of one name stay alike. By induction, a result is then fixed by the next
values of the symbols that it and the test depend on. The order of the variables plays no part.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from saturate.analysis.dataflow import GRAPH, ISLAND
from saturate.equiv.algebra.indices import next_serial
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.tensors import Guard, Held, Step, Unprovable, fact_of
from saturate.ir.core import Block, Op, Value
from saturate.ops.dimensions import Dims
from saturate.ops.primitives.elementwise import truth
from saturate.topology import reachable

if TYPE_CHECKING:
    from saturate.equiv.algebra.machine import Machine

_MAX_UNROLLED = 1024
_ROUNDS = 3
"""At least, so that two programs take as many though one has variables that it does not need."""

_Enter = Callable[[Block, Sequence[Held]], list[Held]]


def run_loop(
    machine: Machine, op: Op, blocks: Sequence[Block], given: list[Held], enter: _Enter
) -> list[Held]:
    test, body = blocks
    if test.ops[-1].operands[1:] not in ([], test.args) or len(given) != len(op.results):
        raise Unprovable(op)
    for _ in range(_MAX_UNROLLED * machine.unrolls):
        verdict = enter(test, given)[0].datum
        if not isinstance(verdict, Numbers):
            break
        if not truth(verdict.values):
            return given
        given = enter(body, given)
    machine.open_loops += 1
    results = _Induction(machine, op, blocks, given, enter).results()
    machine.open_loops -= 1
    return results


def _origin(value: Value) -> Value:
    """The value that Identities, islands and graphs only pass on."""
    while (op := value.op) and op.name in (GRAPH, ISLAND, "tf.Identity"):
        value = op.body.ops[-1].operands[value.index] if op.regions else op.operands[0]
    return value


class _Induction:
    def __init__(
        self, machine: Machine, op: Op, blocks: Sequence[Block], given: list[Held], enter: _Enter
    ) -> None:
        self._machine, self._cuts, self._op = machine, machine.cuts, op
        self._blocks, self._given, self._enter = blocks, given, enter
        body = blocks[1]
        passed = zip(body.args, body.ops[-1].operands, strict=True)
        self._varying = [n for n, (arg, new) in enumerate(passed) if _origin(new) is not arg]
        self._dims = {n: fact_of(given[n].datum).dims for n in self._varying}
        self._checks = len(machine.checks)

    def results(self) -> list[Held]:
        machine, cuts = self._machine, self._cuts
        while not self._settle():
            pass
        deciding = self._system([self._verdict.step, *machine.checks[self._checks :]])
        self._guard.key = trips = self._test, self._dynamics(deciding)
        results = list(self._given)
        for n in self._varying:
            system = sorted({n, *deciding, *self._system([self._next[n].step])})
            step = machine.begin(self._op, [self._verdict, *(self._next[each] for each in system)])
            step.needs.add((trips, "ends"))
            key = "loop", trips, self._symbols[n], self._dynamics(system)
            parts = [
                self._test,
                *(each[n] for n in system for each in (self._symbols, self._following)),
            ]
            step.results = [cuts.opaque(key, self._dtype(n), self._dims[n], made_of=parts)]
            results[n] = Held(step.results[0], step)
        return results

    def _dtype(self, variable: int) -> str:
        return fact_of(self._given[variable].datum).type.dtype

    def _settle(self) -> bool:
        """False if a variable turned out to change its shape, so that all must be done again."""
        names: dict[int, Sequence[Hashable]] = {}
        for n in self._varying:
            self._machine.begin(self._op, [self._given[n]])
            names[n] = [self._cuts.identity(self._given[n].datum)]
        for round in range(1, len(names) + _ROUNDS + 1):
            if not self._iterate(names):
                return False
            names = {n: (self._symbols[n], self._following[n]) for n in names}
            if round >= _ROUNDS and len(set(names.values())) == len(set(self._symbols.values())):
                break
        return True

    def _iterate(self, names: dict[int, Sequence[Hashable]]) -> bool:
        machine, cuts, state = self._machine, self._cuts, list(self._given)
        del machine.checks[self._checks :]
        self._start, self._symbols, self._guard = next_serial(), dict[int, Hashable](), Guard()
        for n, name in names.items():
            step = machine.begin(self._op, [self._given[n]])
            key = "variable", machine.open_loops, self._dims[n]
            state[n] = Held(cuts.opaque(key, self._dtype(n), self._dims[n], name), step)
            self._symbols[n] = cuts.identity(state[n].datum)
        self._variables = {state[n].step: n for n in names}
        with machine.under(self._guard):
            self._verdict = self._enter(self._blocks[0], state)[0]
            self._next = self._enter(self._blocks[1], state)
        machine.begin(self._op, [self._verdict])
        self._test, self._following = cuts.identity(self._verdict.datum), dict[int, Hashable]()
        for n in names:
            machine.begin(self._op, [self._next[n]])
            self._following[n] = cuts.identity(self._next[n].datum)
        dims = {n: _common(self._dims[n], fact_of(self._next[n].datum).dims) for n in names}
        is_steady, self._dims = dims == self._dims, dims
        return is_steady

    def _system(self, roots: Sequence[Step]) -> list[int]:
        """The variables that these steps depend on, in this iteration or through earlier ones."""

        def sources(step: Step) -> Sequence[Step]:
            if step in self._variables:
                return [self._next[self._variables[step]].step]
            is_fixed = step.results and all(isinstance(each, Numbers) for each in step.results)
            return () if is_fixed or step.serial < self._start else step.sources

        return [
            self._variables[step] for step in reachable(roots, sources) if step in self._variables
        ]

    def _dynamics(self, system: Iterable[int]) -> Hashable:
        return frozenset((self._symbols[n], self._following[n]) for n in system)


def _common(a: Dims | None, b: Dims | None) -> Dims | None:
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x if x == y else None for x, y in zip(a, b))
