"""Runs A and then B on the same symbols, and compares what they return, assert and need."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from saturate.analysis.dataflow import ENTER, SWITCHES
from saturate.analysis.effects import PARTIAL_RUNS
from saturate.equiv.algebra.cuts import FIRST, SECOND, Case, Cuts
from saturate.equiv.algebra.indices import Extent
from saturate.equiv.algebra.laws import FIELD, NO_FAILURES, ROUNDING, Laws
from saturate.equiv.algebra.machine import IS_TRUE, Machine
from saturate.equiv.algebra.numbers import Gap
from saturate.equiv.algebra.stop import Run, find_stop
from saturate.equiv.algebra.tensors import Held, Piece, Step, Unprovable
from saturate.equiv.places import place_of
from saturate.equiv.proof.races import has_routed_races
from saturate.equiv.verdict import Stop
from saturate.ir.core import Module
from saturate.ir.count import count_ops
from saturate.ops import dtypes
from saturate.ops.dimensions import Dims, Size
from saturate.ops.table import OpTable
from saturate.ops.traits import LOOPS
from saturate.optimize.limits import LimitReached
from saturate.topology import reachable
from saturate.transforms.control.regions import WHILE
from saturate.transforms.restructure import lift_control_flow

A, B = 0, 1
_MAX_RESTARTS = _MAX_CASES = 8
_SMALL_PROGRAM = 2000  # ops


class Decision(NamedTuple):
    proved: bool
    assumptions: Collection[str] = ()
    gaps: Sequence[Gap] = ()
    """One for each constant that was taken for another."""
    cut_points: int = 0
    reason: str = ""
    """Why there is no proof, though the results are the same."""
    stop: Stop | None = None
    weight: str | None = None


def decide(
    a: Module, b: Module, function: str, ops: OpTable, granted: Collection[str], deadline: float
) -> Decision:
    modules, first = [_with_regions(module, ops) for module in (a, b)], None
    loops = [sum(op.name in LOOPS or op.name == WHILE for op in m.op.walk()) for m in modules]
    try:
        for laws, leader in _attempts(granted, deadline, count_ops(a) <= _SMALL_PROGRAM):
            unrolls = laws.is_thorough or loops[A] != loops[B]
            decision = _Attempt(modules, function, ops, laws, unrolls).decision(leader)
            if decision.proved:
                return decision
            first = first or decision
    except (Unprovable, LimitReached):
        pass
    return first or Decision(False)


def _attempts(
    granted: Collection[str], deadline: float, is_small: bool
) -> Iterator[tuple[Laws, int]]:
    """With the program that runs first. The other may take pieces of its atoms."""
    laws = Laws(granted, deadline)
    yield laws, A
    for leader in (A, B)[: 1 + is_small]:
        yield Laws(granted, deadline, is_thorough=True), leader
    if laws.grants(ROUNDING) and not laws.grants(FIELD):  # a zero's sign may have been in the way
        yield Laws(set(granted).difference(ROUNDING), deadline), A


def _with_regions(module: Module, ops: OpTable) -> Module:
    if not any(op.name == ENTER or op.name in SWITCHES for op in module.op.walk()):
        return module
    module = module.copy()
    wanted, is_partial = set(module.op.walk()), PARTIAL_RUNS in module.op.attrs
    lift_control_flow(module, wanted, ops, is_partial, lambda graph: not has_routed_races(graph))
    return module


class _Attempt:
    def __init__(
        self, modules: Sequence[Module], function: str, ops: OpTable, laws: Laws, unrolls: bool
    ) -> None:
        self._modules, self._ops, self._laws, self._unrolls = modules, ops, laws, unrolls
        self._entries = [module.functions[function] for module in modules]
        self._dims: list[Dims | None] = [
            arg.type.shape
            and tuple(
                Size.of_argument(position, axis) if dim is None else dim
                for axis, dim in enumerate(arg.type.shape)
            )
            for position, arg in enumerate(self._entries[A].body.args)
        ]

    def decision(self, leader: int) -> Decision:
        for _ in range(_MAX_RESTARTS):
            cuts = Cuts(self._laws, Step(self._entries[A]))
            a = self._run(cuts, A, FIRST)
            if not self._learn_sizes(a):
                break
        if leader == B:
            cuts = Cuts(self._laws, Step(self._entries[B]))
            b, a = self._run(cuts, B, FIRST), self._run(cuts, A, SECOND)
        else:
            b = self._run(cuts, B, SECOND)
        decision = self._compared(cuts, a, b)
        if decision.proved or leader == B or not self._laws.is_thorough:
            return decision
        return self._case_by_case() or decision

    def _case_by_case(self) -> Decision | None:
        """With each scalar condition true, and false."""
        case: Case | None = Case()
        gaps: list[Gap] = []
        for _ in range(_MAX_CASES):
            assert case
            cuts = Cuts(self._laws, Step(self._entries[A]), case)
            a = self._run(cuts, A, FIRST)
            if not case.truths:
                return None
            if not (decision := self._compared(cuts, a, self._run(cuts, B, SECOND))).proved:
                return None
            gaps += decision.gaps
            if not (case := case.following()):
                return decision._replace(gaps=gaps)
        return None

    def _compared(self, cuts: Cuts, a: Run, b: Run) -> Decision:
        if a.identities != b.identities:
            stop, weight = (None, None) if self._laws.is_thorough else find_stop(cuts, a, b)
            return Decision(False, stop=stop, weight=weight)
        if reason := _unmet_need(a, b, self._laws):
            return Decision(False, reason=reason)
        shared = sum(map(cuts.is_shared, cuts.askers))
        return Decision(True, self._laws.used, cuts.gaps, shared)

    def _run(self, cuts: Cuts, side: int, turn: int) -> Run:
        entry, cuts.side = self._entries[side], turn
        if "arg_attrs" in entry.attrs and entry.attrs["arg_attrs"].symbols:
            raise Unprovable(entry)
        machine = Machine(self._modules[side], self._ops, cuts, self._unrolls)
        body, step = machine.body_of(entry), machine.begin(entry, ())
        arguments = [
            Held(cuts.opaque(("argument", n), dtypes.value_dtype(arg.type.dtype), dims), step)
            for n, (arg, dims) in enumerate(zip(body.args, self._dims))
        ]
        results, identities = machine.enter(entry, {}, body, arguments), []
        for each in results:
            cuts.step = each.step
            identities.append(cuts.identity(each.datum))
        steps = reachable([*(each.step for each in results), *machine.checks], lambda s: s.sources)
        return Run(self._modules[side], results, identities, sorted(steps, key=lambda s: s.serial))

    def _learn_sizes(self, a: Run) -> bool:
        """An input on which A fails for its shapes shows nothing. True if that tells anything."""
        known: dict[Extent, Extent] = {}
        for pair in (pair for step in a.steps if not step.guards for pair in step.equal_sizes):
            sizes = {known.get(size, size) for size in pair}
            free = [size for size in sizes if isinstance(size, Size) and size.is_of_argument]
            others = sizes.difference(free[:1])
            if free and others and all(isinstance(size, int) or size in free for size in others):
                (other,) = others
                known = {k: other if v == free[0] else v for k, v in known.items()} | {
                    free[0]: other
                }
        self._dims = [_replaced(dims, known) for dims in self._dims]
        return bool(known)


def _replaced(dims: Dims | None, known: dict[Extent, Extent]) -> Dims | None:
    return dims and tuple(dim and known.get(dim, dim) for dim in dims)


def _needs(run: Run) -> dict[tuple[Hashable, str, tuple[Hashable, ...]], Step]:
    """All the pieces of an atom are that atom too."""
    found, starts = {}, dict[Hashable, set[Hashable]]()
    for step in run.steps:
        guards = tuple(guard.key for guard in step.guards)
        for subject, condition in step.needs:
            found[subject, condition, guards] = step
            if isinstance(subject, Piece):
                seen = starts.setdefault((subject[:-1], condition, guards), set())
                seen.add(subject.start)
                if len(seen) == subject.pieces:
                    found[subject.atom, condition, guards] = step
    return found


def _unmet_need(a: Run, b: Run, laws: Laws) -> str | None:
    """What cancels in the normal form still runs, so B must need no more than A to succeed."""
    own, theirs = _needs(a), _needs(b)
    for name, run, needs, others in (("A", a, own, theirs), ("B", b, theirs, own)):
        for need, step in needs.items():
            if need[1] == IS_TRUE and need not in others:
                if run is b or not laws.grants(NO_FAILURES):
                    return f"only {name} has the assertion {place_of(run.module, step.op)}"
                laws.need(NO_FAILURES)
    for (subject, condition, guards), step in theirs.items():
        subjects = subject, subject.atom if isinstance(subject, Piece) else subject
        outer = [guards[:n] for n in range(len(guards) + 1)]
        if own.keys().isdisjoint(product(subjects, [condition], outer)):
            return (
                f"{place_of(b.module, step.op)} of B may fail, or give no number, where A does not"
            )
    return None
