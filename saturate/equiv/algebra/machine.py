"""Runs a function on symbols: blocks, graphs of islands, calls, branches and assertions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np

from saturate.analysis.dataflow import FETCH, GRAPH, ISLAND, TRIGGER
from saturate.analysis.effects import AS_IS, KEEP, OVERLAPS
from saturate.analysis.opaque import overrides_gradient
from saturate.equiv.algebra.corners import select
from saturate.equiv.algebra.cuts import Cuts
from saturate.equiv.algebra.evaluator import Evaluator
from saturate.equiv.algebra.laws import FIELD, VALUES_ONLY, Beyond
from saturate.equiv.algebra.loops import run_loop
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.tensors import Datum, Guard, Held, Step, Unprovable, fact_of
from saturate.interpreter.plan import Planner
from saturate.ir.core import MAX_REGION_DEPTH, Block, Module, Op, Value
from saturate.ir.types import tensor
from saturate.ops import dtypes
from saturate.ops.facts import Constant, join_shapes
from saturate.ops.folding import FORWARDS
from saturate.ops.primitives.elementwise import truth
from saturate.ops.table import EffectKind, OpTable
from saturate.ops.traits import (
    BRANCHES,
    CALLS,
    CASES,
    CONSTANTS,
    GRADIENT_MARKERS,
    IN_PLACE,
    LOOPS,
    REGION_BRANCHES,
    callees,
)

Scope = dict[Value, Held]
IS_TRUE = "is asserted"
_CHOICES = {*BRANCHES, *REGION_BRANCHES, "tf.Select", "tf.SelectV2"}


class Machine:
    """Raises `Unprovable` at an op that may change something."""

    def __init__(self, module: Module, ops: OpTable, cuts: Cuts, unrolls: bool) -> None:
        self.cuts, self.unrolls = cuts, unrolls
        self.guards: tuple[Guard, ...] = ()
        self.checks: list[Step] = []
        self.open_loops = 0
        self._module, self._functions, self._ops = module, module.functions, ops
        self._planner, self._evaluator = Planner(module, ops), Evaluator(cuts, ops)
        self._constants: dict[Constant, Numbers] = {}
        self._depth = 0

    def begin(self, op: Op, sources: Sequence[Held]) -> Step:
        self.cuts.step = Step(op, tuple(each.step for each in sources), self.guards)
        return self.cuts.step

    @contextmanager
    def under(self, guard: Guard) -> Iterator[None]:
        self.guards += (guard,)
        yield
        self.guards = self.guards[:-1]

    def body_of(self, function: Op) -> Block:
        attrs = function.attrs
        if AS_IS in attrs or OVERLAPS in attrs:
            raise Unprovable(function)
        if "tf.gradient" in attrs and not self._may_lose_gradients():
            raise Unprovable(function)
        return self._block(function, function.regions[0])

    def _block(self, owner: Op, region: Sequence[Block]) -> Block:
        if len(region) != 1:
            raise Unprovable(owner)
        return region[0]

    def _bodies(self, op: Op) -> list[Block]:
        if op.regions:
            return [self._block(op, region) for region in op.regions]
        names = callees(op)
        if not names or not all(name in self._functions for name in names):
            raise Unprovable(op)
        return [self.body_of(self._functions[name]) for name in names]

    def _may_lose_gradients(self) -> bool:
        with suppress(Beyond):
            self.cuts.laws.need(VALUES_ONLY)
        return self.cuts.laws.grants(VALUES_ONLY)

    def enter(self, owner: Op, scope: Scope, block: Block, arguments: Sequence[Held]) -> list[Held]:
        """What its terminator is given. Only a region sees the values around it."""
        if len(arguments) != len(block.args) or self._depth > MAX_REGION_DEPTH:
            raise Unprovable(owner)
        scope = scope if owner.regions else {}
        scope.update(zip(block.args, arguments))
        self._depth += 1
        for op in block.ops[:-1]:
            self.cuts.laws.check_time()
            scope.update(zip(op.results, self._run(op, [scope[v] for v in op.operands], scope)))
        self._depth -= 1
        return [scope[value] for value in block.ops[-1].operands]

    def _graph(self, graph: Op, scope: Scope) -> list[Held]:
        for node in self._planner.plan(graph)[0]:
            if node.name == ISLAND:
                scope.update(zip(node.results, self.enter(node, scope, node.body, ())))
            elif node.name not in (FETCH, TRIGGER):
                raise Unprovable(node)
        return [scope[value] for value in graph.body.ops[-1].operands[: len(graph.results)]]

    def _run(self, op: Op, operands: list[Held], scope: Scope) -> Sequence[Held]:
        name, enter = op.name, partial(self.enter, op, scope)
        if name == GRAPH:
            return self._graph(op, scope)
        is_marked = name in GRADIENT_MARKERS or overrides_gradient(op.attrs)
        is_plain = not is_marked or self._may_lose_gradients()
        if KEEP in op.attrs or name in IN_PLACE:
            raise Unprovable(op)
        if is_plain and (name in FORWARDS or name == "tf.NoOp"):
            return operands
        if name in _CHOICES and not self.open_loops:
            operands = [operands[0]._replace(datum=self._in_case(operands[0].datum)), *operands[1:]]
        if is_plain and name in CALLS:
            return enter(self._bodies(op)[0], operands)
        if is_plain and (name in BRANCHES or name in REGION_BRANCHES):
            return self._branch(op, operands, scope)
        if is_plain and (name in LOOPS or name == "tf.WhileRegion"):
            return run_loop(self, op, self._bodies(op), operands, enter)
        if name in ("tf.CheckNumerics", "tf.CheckNumericsV2") and self.cuts.laws.grants(FIELD):
            self.cuts.laws.need(FIELD)
            return operands
        step = self.begin(op, operands[:1] if name == "tf.Assert" else operands)
        step.results = self._compute(op, [each.datum for each in operands])
        return [Held(datum, step) for datum in step.results]

    def _in_case(self, condition: Datum) -> Datum:
        cuts, is_truth = self.cuts, fact_of(condition).type is tensor(dtypes.BOOL, ())
        if cuts.case is None or not is_truth or isinstance(condition, Numbers):
            return condition
        return Numbers(np.asarray(cuts.case.truth_of(cuts.identity(condition))))

    def _compute(self, op: Op, operands: list[Datum]) -> list[Datum]:
        types, definition = tuple(v.type for v in op.results), self._ops.lookup(op.name)
        if op.name == "tf.Assert":
            if not (isinstance(operands[0], Numbers) and operands[0].values.all()):
                self.cuts.step.needs.add((self.cuts.identity(operands[0]), IS_TRUE))
                self.checks.append(self.cuts.step)
            return []
        is_tensor = op.name in CONSTANTS and "value" in op.attrs and types[0].element
        if is_tensor and (constant := Constant.from_attr(op.attrs["value"])):
            return [self._constants.setdefault(constant, Numbers.written(constant.array))]
        if not definition or op.regions or op.attrs.symbols or op.name in CONSTANTS:
            raise Unprovable(op)
        is_found_by_name = op.attrs.value("shared_name") and not operands
        if definition.effect is EffectKind.UNIQUE and not is_found_by_name:
            return [self.cuts.opaque(object(), type.dtype, type.shape) for type in types]
        if definition.effect not in (EffectKind.PURE, EffectKind.READ, EffectKind.UNIQUE):
            raise Unprovable(op)
        return self._evaluator.run(op.name, op.attrs, operands, types)

    def _branch(self, op: Op, operands: list[Held], scope: Scope) -> list[Held]:
        bodies, (chooser, *arguments) = self._bodies(op), operands
        is_case = op.name in CASES or op.name == "tf.CaseRegion"
        if isinstance(known := chooser.datum, Numbers) and not (is_case and known.values.ndim):
            way = int(known.values) if is_case else int(not truth(known.values))
            return self.enter(
                op, scope, bodies[way if way in range(len(bodies)) else -1], arguments
            )
        self.begin(op, [chooser])
        identity, ways = self.cuts.identity(chooser.datum), []
        for way, body in enumerate(bodies):
            with self.under(Guard((identity, is_case, way, len(bodies)))):
                ways.append(self.enter(op, scope, body, arguments))
        results = []
        for given in zip(*ways):
            step = self.begin(op, [chooser, *given])
            step.results = [self._chosen(chooser.datum, [x.datum for x in given], is_case)]
            results.append(Held(step.results[0], step))
        return results

    def _chosen(self, chooser: Datum, ways: Sequence[Datum], is_case: bool) -> Datum:
        cuts, facts = self.cuts, list(map(fact_of, ways))
        is_alike = len({fact.dims for fact in facts}) == 1
        if is_alike and fact_of(chooser).type is tensor(dtypes.BOOL, ()):
            with suppress(Beyond):
                return select(cuts, *map(cuts.tensor, (chooser, *ways)))
        dims = facts[0].dims if is_alike else facts[0].type.shape
        for fact in () if is_alike else facts:
            dims = join_shapes(dims, fact.type.shape)  # type: ignore[arg-type]
        parts = list(map(cuts.identity, (chooser, *ways)))
        return cuts.opaque(("branch", is_case), facts[0].type.dtype, dims, parts)
