"""Running blocks of ops.

Whatever runs is a generator that yields before an effect at which the schedule pauses, so that the
islands of a graph interleave op by op, however deep in calls they are.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from saturate.interpreter import containers, control_flow, foreign, state
from saturate.interpreter.executor import run_graph
from saturate.interpreter.foreign_state import has_state, run_foreign
from saturate.interpreter.lists import evaluate_list_op, is_list_op
from saturate.interpreter.observer import Observer
from saturate.interpreter.outcome import CannotRun, Endless, Failed, Failure, FailureKind
from saturate.interpreter.plan import Planner
from saturate.interpreter.schedule import EVERYTHING, OUTPUT, RaceDetector, Schedule, Thread
from saturate.interpreter.values import Datum, Poison, Ref, Variable, unboxed
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.core import Module, Op, Region, Value
from saturate.ir.limits import MAX_RANK
from saturate.ops import dtypes, primitives
from saturate.ops.facts import Constant, fits
from saturate.ops.primitives import Array, BadValue, KernelError, Unsupported
from saturate.ops.primitives.errors import require
from saturate.ops.primitives.registry import MAX_ELEMENTS, Call
from saturate.ops.table import BUILTIN, EffectKind, OpTable
from saturate.ops.traits import CONSTANTS, VARIABLES

T = TypeVar("T")
Task = Generator[None, None, T]
Scope = dict[Value, Datum]

_CONSTANTS = CONSTANTS | {"tf.HostConst"}


class Machine:
    def __init__(
        self,
        module: Module,
        schedule: Schedule,
        observer: Observer,
        seed: int,
        step_limit: int,
        ops: OpTable,
    ) -> None:
        self.module = module
        self.functions = module.functions
        self.schedule = schedule
        self.observer = observer
        self.ops = ops
        self.planner = Planner(module, ops)
        self.state = state.State(seed)
        self.detector = RaceDetector()
        self.stale_alias = False
        self.switched_failure: Failure | None = None
        self._step_limit = step_limit
        self._steps = 0

    def step(self, op: Op) -> None:
        self._steps += 1
        if self._steps > self._step_limit:
            message = f"the program did not finish within {self._step_limit:,} steps"
            hint = "its loop may be endless; if not, raise --step-limit"
            raise Endless(message, self.module, op, hint)

    def cannot_run(self, op: Op, message: str) -> CannotRun:
        return CannotRun(message, self.module, op)

    def run_region(
        self, region: Region, arguments: Sequence[Datum], scope: Scope, thread: Thread
    ) -> Task[list[Datum]]:
        """The operands of the terminator that leaves the region."""
        block = region[0]
        while True:
            scope.update(zip(block.args, arguments))
            *body, last = block.ops
            for op in body:
                self.step(op)
                results = yield from self._run_op(
                    op, [scope[v] for v in op.operands], scope, thread
                )
                scope.update(zip(op.results, results))
            self.step(last)
            arguments = [scope[value] for value in last.operands]
            if not last.successors:
                return arguments
            block = last.successors[0]
            if last.name == "cf.cond_br":
                (condition,) = yield from self.tensors(last, arguments[:1], thread)
                split = 1 + len(block.args)
                block = block if condition else last.successors[1]
                arguments = arguments[1:split] if condition else arguments[split:]

    def tensors(self, user: Op, operands: Sequence[Datum], thread: Thread) -> Task[list[Array]]:
        """Operands as arrays: refs are read, and errors that were put off are raised."""
        arrays = []
        for operand in operands:
            if isinstance(operand, Poison):
                raise operand.error
            if isinstance(operand, Ref):
                yield from self.access(operand.variable.key, thread, writes=False)
                if operand.view is None:
                    operand = self.guarded(user, state.contents_of, operand.variable)
                else:
                    self.stale_alias |= operand.variable.contents is not operand.seen
                    operand = operand.view
            arrays.append(operand)
        return arrays

    def access(self, contended: Hashable, thread: Thread, writes: bool) -> Task[None]:
        if self.schedule.pauses_at(contended):
            yield
        self.detector.record(thread, contended, writes)

    def guarded(self, op: Op, function: Callable[..., T], *arguments: object) -> T:
        try:
            return function(*arguments)
        except KernelError as error:
            raise self._explained(op, error) from None
        except state.CheckFailed as error:
            raise Failed("assertion", str(error), op) from None

    def _explained(self, op: Op, error: KernelError) -> Exception:
        if isinstance(error, Unsupported):
            return self.cannot_run(op, f"cannot run {op.name}: {error}")
        kind: FailureKind = "bad_value" if isinstance(error, BadValue) else "bad_operand"
        return Failed(kind, f"{op.name}: {error}", op)

    def _run_op(
        self, op: Op, operands: list[Datum], scope: Scope, thread: Thread
    ) -> Task[Sequence[Datum]]:
        name = op.name
        if name == "tf_executor.graph":
            return (yield from run_graph(self, op, scope, thread))
        if name in control_flow.OPS:
            return (yield from control_flow.OPS[name](self, op, operands, scope, thread))
        if name in VARIABLES:
            return [self.state.handle(op)]
        if name in state.VARIABLE_OPS:
            return (yield from self._run_on_variable(op, operands, thread))
        if name in containers.MAKERS or name in containers.USERS:
            return (yield from self._run_on_container(op, operands, thread))
        if name in state.CHECKS or name in state.PRINTS:
            arrays = yield from self.tensors(op, operands, thread)
            if name in state.PRINTS:
                yield from self.access(OUTPUT, thread, writes=True)
            elif self.schedule.pauses_at(EVERYTHING):
                yield
            function = state.CHECKS.get(name) or state.PRINTS[name]
            results = self.guarded(op, function, self.state, _call(op).attrs, *arrays)
            return self.observer.executed(op, arrays, results)
        if has_state(op):
            return (yield from run_foreign(self, op, operands, thread))
        return (yield from self._run_pure(op, operands, thread))

    def _run_pure(self, op: Op, operands: list[Datum], thread: Thread) -> Task[Sequence[Datum]]:
        definition = self.ops.lookup(op.name)
        if definition is None or definition.effect not in (EffectKind.PURE, EffectKind.UNIQUE):
            raise self.cannot_run(op, foreign.no_kernel(op.name))
        try:
            arrays = yield from self.tensors(op, operands, thread)
            results = self.guarded(op, self._evaluate, op, arrays)
        except (Failed, CannotRun) as error:
            return [Poison(error)] * len(op.results)
        results = self.observer.executed(op, arrays, results)
        if "aliases_input" not in definition.traits:
            return results
        return [_as_view(x, op.name, zip(operands, arrays)) for x in results]

    def _evaluate(self, op: Op, operands: list[Array]) -> list[Array]:
        name = op.name
        if name in _CONSTANTS:
            return [_constant(op)]
        call = _call(op)
        if name in state.DRAWS:
            results = [self.state.draw(op, call, *operands)]
        elif name in ("tf.NoOp", "tf.PlaceholderWithDefault"):
            results = operands
        elif is_list_op(name, operands):
            results = evaluate_list_op(name, call, operands)
        elif name.startswith("tf.Placeholder"):
            raise Unsupported("it is not an argument of the function, so nothing can feed it")
        elif primitives.has_kernel(name) or name in self.ops.definitions or foreign.can_run(name):
            results = self.observer.compute(self.ops, name, call.attrs, operands, call.dtypes)
        else:
            raise self.cannot_run(op, foreign.no_kernel(name))
        _check_types(op, results)
        return results

    def _run_on_container(self, op: Op, operands: list[Datum], thread: Thread) -> Task[list[Array]]:
        first, *rest = arrays = yield from self.tensors(op, operands, thread)
        if op.name in containers.MAKERS:
            return self.guarded(op, containers.MAKERS[op.name], op, _call(op), first)
        container = next(first.flat, None)
        if not isinstance(container, containers.Container):
            raise self.cannot_run(op, f"the first operand of {op.name} is not a handle for it")
        yield from self.access(container.origin, thread, op.name not in containers.READERS)
        results = self.guarded(op, containers.USERS[op.name], _call(op), container, *rest)
        return self.observer.executed(op, arrays, results)

    def _run_on_variable(self, op: Op, operands: list[Datum], thread: Thread) -> Task[list[Datum]]:
        action, handle = state.VARIABLE_OPS[op.name], operands[0]
        if isinstance(handle, Poison):
            raise handle.error
        variable = handle.variable if isinstance(handle, Ref) else unboxed(handle)
        if not isinstance(variable, Variable):
            raise self.cannot_run(op, f"the first operand of {op.name} is not a variable")
        arrays = yield from self.tensors(op, operands[1:], thread)
        yield from self.access(variable.key, thread, action.writes)
        try:
            results = self.guarded(op, self._use_variable, op, action, variable, arrays)
        except Failed as error:
            if action.writes:
                raise
            return [Poison(error)] * len(op.results)
        return [handle] * len(op.results) if action.writes else [*results]

    def _use_variable(
        self, op: Op, action: state.VariableOp, variable: Variable, operands: list[Array]
    ) -> list[Array]:
        def apply(name: str, *arrays: Array) -> Array:
            dtype = dtypes.from_numpy(arrays[0].dtype)
            return self.observer.evaluate(name, NO_ATTRS, arrays, [dtype])[0]

        call = _call(op)
        old = state.contents_of(variable) if action.needs_contents else variable.contents
        new = action.function(call, apply, old, *operands)
        seen = [old, *operands] if old is not None and action.needs_contents else operands
        if action.writes:
            require(old is None or new is None or old.dtype == new.dtype, "the dtypes differ")
            variable.contents = None if new is None else self.observer.executed(op, seen, [new])[0]
            return []
        result = new if isinstance(new, np.ndarray) else np.asarray(new, call.numpy_dtype())
        _check_types(op, [result])
        return self.observer.executed(op, seen, [result])


def _as_view(result: Array, name: str, operands: Iterable[tuple[Datum, Array]]) -> Datum:
    """The result of an op that may have passed on the buffer of a ref."""
    for ref, array in operands:
        if isinstance(ref, Ref) and (array.dtype == result.dtype or name == "tf.Bitcast"):
            return Ref(ref.variable, result, ref.variable.contents)
    return result


def _call(op: Op) -> Call:
    types = [dtypes.value_dtype(result.type.dtype) for result in op.results]
    return Call(BUILTIN.with_defaults(op.name, op.attrs), types, MAX_ELEMENTS)


def _constant(op: Op) -> Array:
    attr, declared = op.attrs.get("value"), op.results[0].type
    if attr and declared.element is None and dtypes.has_numpy(declared.text):
        return np.asarray(attr.value, dtypes.to_numpy(declared.text))
    constant = attr and Constant.from_attr(attr)
    if not constant:
        raise Unsupported(f"its value is not a dense tensor of at most {MAX_RANK} dimensions")
    Call(NO_ATTRS, (), MAX_ELEMENTS).allow([constant.size])
    return np.asarray(constant.array)


def _check_types(op: Op, results: Sequence[Array]) -> None:
    """Types are promises that rewrites rely on. A run that breaks one tells us nothing."""
    for result, value in zip(results, op.results):
        if not fits(result.shape, value.type.shape):
            raise Unsupported(f"a result has shape {list(result.shape)}, but type {value.type}")
