"""Inputs on which two loop-free programs may differ, found by running both symbolically.

Effects happen in the order of the text and dynamic dimensions are given sizes, so an answer is a
candidate for the interpreter to confirm, and the lack of one proves nothing.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import z3

from saturate.analysis.dataflow import used_values
from saturate.equiv.smt.encoder import Encoder
from saturate.equiv.smt.scalars import Expr, Unsupported, cast, literal
from saturate.equiv.smt.solver import Budget, tell_apart
from saturate.equiv.smt.tensors import Tensor
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.types import CONTROL, Type
from saturate.ops.facts import Constant
from saturate.ops.primitives import Array
from saturate.ops.table import OpTable
from saturate.ops.traits import CALLEE_KEYS, CALLS, CONSTANTS
from saturate.rewrite.definitions import standard_ops

_DYNAMIC_SIZE = 2
_MAX_NESTING = 32
_UPDATES = {"tf.AssignAddVariableOp": "tf.AddV2", "tf.AssignSubVariableOp": "tf.Sub"}
_TRUE = z3.BoolVal(True)


def distinguishing_inputs(
    a: Module,
    b: Module,
    function: str,
    assume: Collection[str] = (),
    timeout: float = 1.0,
    ops: OpTable | None = None,
) -> list[Array] | None:
    """An array for each argument of `function`; for a resource, its initial contents."""
    budget = Budget(timeout)
    encoder = Encoder(assume, ops or standard_ops())
    entry = a.functions[function]
    try:
        inputs = [_arbitrary(argument.type) for argument in entry.body.args]
        first, second = (_Run(module, function, inputs, encoder, budget) for module in (a, b))
        promises = encoder.promises([*inputs, *first.computed])
        differences = [*chain(*map(encoder.differences, first.observed, second.observed))]
    except Unsupported:
        return None
    answer = tell_apart([first.failures, second.failures], differences, promises, budget)
    return None if isinstance(answer, str) else [x.value_in(answer) for x in inputs]


def _arbitrary(type: Type) -> Tensor:
    if type.is_resource:
        type = Type((type.element or "").removeprefix("!tf_type.resource<").removesuffix(">"))
    shape = (None,) if type.shape is None else type.shape
    return Tensor.fresh(type.dtype, [_DYNAMIC_SIZE if size is None else size for size in shape])


class _Slot(NamedTuple):
    """A value, which a control result lacks, and the condition under which it is live."""

    value: Tensor | Value | None
    """A resource is the entry function's argument that holds it."""
    live: Expr

    @property
    def tensor(self) -> Tensor:
        if not isinstance(self.value, Tensor):
            raise Unsupported("a resource that is used as a value")
        return self.value


class _Run:
    def __init__(
        self,
        module: Module,
        function: str,
        inputs: Sequence[Tensor],
        encoder: Encoder,
        budget: Budget,
    ) -> None:
        self.functions, self.encoder, self.budget = module.functions, encoder, budget
        self.slots: dict[Value, _Slot] = {}
        self.failures: list[Expr] = []
        self.computed: list[Tensor] = []
        self.depth = 0
        body = self.functions[function].body
        self.variables = {x: inputs[x.index] for x in body.args if x.type.is_resource}
        arguments = [_Slot(x if x in self.variables else inputs[x.index], _TRUE) for x in body.args]
        results = self.block(body, arguments, _TRUE)
        self.observed = [*(result.tensor for result in results), *self.variables.values()]

    def block(self, block: Block, arguments: Sequence[_Slot], live: Expr) -> list[_Slot]:
        self.depth += 1
        if self.depth > _MAX_NESTING:
            raise Unsupported("recursion")
        self.slots.update(zip(block.args, arguments))
        for op in block.ops[:-1]:
            if self.budget.seconds_left <= 0:
                raise Unsupported("a program this large")
            self.slots.update(zip(op.results, self.op(op, self.read(op.operands), live)))
        self.depth -= 1
        return self.read(block.ops[-1].operands)

    def read(self, values: Sequence[Value]) -> list[_Slot]:
        if not all(value in self.slots for value in values):
            raise Unsupported("a loop")
        return [self.slots[value] for value in values]

    def call(self, symbol: Any, arguments: Sequence[_Slot], live: Expr) -> list[_Slot]:
        callee = self.functions.get(symbol.name)
        if callee is None or not callee.regions or not callee.regions[0]:
            raise Unsupported("a function without a body")
        return self.block(callee.body, arguments, live)

    def op(self, op: Op, operands: Sequence[_Slot], live: Expr) -> list[_Slot]:
        if op.name.startswith("tf_executor."):
            return self.executor_op(op, operands, live)
        if op.name in CALLS:
            return self.call(op.attrs.value(CALLEE_KEYS[op.name][0]), operands, live)
        if op.name in ("tf.If", "tf.IfRegion"):
            return self.branch(op, operands, live)
        if op.name in ("tf.Identity", "tf.IdentityN", "tf.NoOp", "tf.PrintV2"):
            return [_Slot(operand.value, live) for operand in operands]
        if op.name == "tf.Assert":
            self.failures.append(z3.And(live, z3.Not(_truth(operands[0].tensor))))
            return []
        if operands and isinstance(handle := operands[0].value, Value):
            return self.variable_op(op, handle, operands[1:], live)
        if op.name in CONSTANTS:
            constant = Constant.from_attr(op.attrs["value"])
            if constant is None:
                raise Unsupported("a constant that cannot be decoded")
            return [_Slot(Tensor.of(constant.array), live)]
        if op.regions:
            raise Unsupported(op.name)
        tensors = [operand.tensor for operand in operands]
        results = self.pure(op.name, op, tensors, [x.type.dtype for x in op.results], live)
        return [_Slot(result, live) for result in results]

    def pure(
        self, name: str, op: Op, operands: Sequence[Tensor], dtypes: Sequence[str], live: Expr
    ) -> list[Tensor]:
        results, failures = self.encoder.apply(name, op.attrs, operands, dtypes)
        self.failures += [z3.And(live, failure) for failure in failures]
        self.computed += results
        return results

    def variable_op(
        self, op: Op, handle: Value, operands: Sequence[_Slot], live: Expr
    ) -> list[_Slot]:
        old = self.variables[handle]
        if op.name == "tf.ReadVariableOp":
            return [_Slot(old, live)]
        if op.name == "tf.AssignVariableOp":
            new = operands[0].tensor
        elif op.name in _UPDATES:
            [new] = self.pure(_UPDATES[op.name], op, [old, operands[0].tensor], [old.dtype], live)
        else:
            raise Unsupported(op.name)
        self.variables[handle] = _select(live, new, old)
        return []

    def branch(self, op: Op, operands: Sequence[_Slot], live: Expr) -> list[_Slot]:
        taken = _truth(operands[0].tensor)
        paths = z3.And(live, taken), z3.And(live, z3.Not(taken))
        if op.regions:
            then, otherwise = (self.block(x[0], [], path) for x, path in zip(op.regions, paths))
        else:
            callees = op.attrs.value("then_branch"), op.attrs.value("else_branch")
            then, otherwise = (self.call(f, operands[1:], path) for f, path in zip(callees, paths))
        return [_Slot(_select(taken, x.tensor, y.tensor), live) for x, y in zip(then, otherwise)]

    def executor_op(self, op: Op, operands: Sequence[_Slot], live: Expr) -> list[_Slot]:
        data = [slot for slot, value in zip(operands, op.operands) if value.type is not CONTROL]
        ready = _all_live(operands, live)
        match op.name.removeprefix("tf_executor."):
            case "graph":
                fetched = self.block(op.body, [], live)[: len(op.results)]
                self.failures.append(z3.And(live, z3.Not(_all_live(fetched, live))))
                return [_Slot(slot.value, live) for slot in fetched]
            case "island":
                ready = _all_live(self.read(used_values(op)), ready)
                results = [_Slot(slot.value, ready) for slot in self.block(op.body, [], ready)]
                return [*results, _Slot(None, ready)]
            case "Switch":
                taken = _truth(data[1].tensor)
                sides = z3.And(ready, z3.Not(taken)), z3.And(ready, taken)
                return [*(_Slot(data[0].value, side) for side in sides), _Slot(None, ready)]
            case "Merge":
                value, index = data[0].tensor, literal(0, "i32")
                for position, slot in enumerate(data[1:], 1):
                    value = _select(slot.live, slot.tensor, value)
                    index = z3.If(slot.live, literal(position, "i32"), index)
                fires = z3.Or(*(slot.live for slot in data))
                return [_Slot(x, fires) for x in (value, Tensor("i32", (), [index]), None)]
            case "ControlTrigger":
                return [_Slot(None, live)]
        raise Unsupported(op.name)


def _all_live(slots: Sequence[_Slot], live: Expr) -> Expr:
    return z3.simplify(z3.And(live, *(slot.live for slot in slots)))


def _truth(value: Tensor) -> Expr:
    if len(value.elements) != 1:
        raise Unsupported("a condition that is not a scalar")
    return cast(value.elements[0], value.dtype, "i1")


def _select(condition: Expr, then: Tensor, otherwise: Tensor) -> Tensor:
    if z3.is_true(condition):
        return then
    if (then.dtype, then.shape) != (otherwise.dtype, otherwise.shape):
        raise Unsupported("a shape that depends on a condition")
    pairs = zip(then.elements, otherwise.elements)
    return Tensor(then.dtype, then.shape, [z3.If(condition, x, y) for x, y in pairs])
