"""An instance of a rule: a small program with concrete shapes, of which the rule sees only part."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.core import Op, Value
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes, primitives
from saturate.ops.facts import Fact, element_count, subtype
from saturate.ops.table import EffectKind, InferenceError, OpTable
from saturate.ops.traits import tf_ops
from saturate.topology import reachable

INPUT, CONST = "input", "tf.Const"
SMALL = 4096
"""Elements of a tensor, in all but a few instances."""
_MAX_RESULTS = 64
_ON_WHOLE_VARIABLE = tf_ops(
    "ReadVariableOp AssignVariableOp AssignAddVariableOp AssignSubVariableOp"
)


class Ref(NamedTuple):
    """A result of a step."""

    step: int
    position: int = 0


class Step(NamedTuple):
    op: str
    attrs: Attrs
    operands: tuple[Ref, ...]
    known: tuple[Fact, ...]
    """What the rule is told of the results."""
    actual: tuple[Fact, ...]
    """Their static types. An input with a constant here always gets that value."""
    effect: Literal["", "read", "write"] = ""
    is_index: bool = False
    """An axis, a shape or the like, rather than data."""


Instance = tuple[Step, ...]
"""In program order."""


@cache
def contents(type: Type) -> Type:
    """What a variable holds; any other type as it is."""
    return subtype(type) or tensor(dtypes.value_dtype(type.dtype), type.shape)


def sizes(fact: Fact) -> tuple[int, ...]:
    return _sizes(fact.type)


@cache
def _sizes(type: Type) -> tuple[int, ...]:
    return tuple(size or 0 for size in contents(type).shape or ())


def largest(instance: Instance) -> int:
    """The elements of its largest tensor."""
    return max((math.prod(sizes(fact)) for step in instance for fact in step.actual), default=0)


def weight(instance: Instance) -> tuple[int, int, int]:
    """Less for instances that are easier to read."""
    shapes = [sizes(fact) for step in instance for fact in step.actual]
    hidden = sum(step.known != step.actual for step in instance if step.op == INPUT)
    return len(instance), sum((element_count(shape) or 2) + len(shape) for shape in shapes), hidden


def needed(steps: Sequence[Step], roots: Iterable[int]) -> list[int]:
    """The roots and the steps that they use, in order."""
    return sorted(reachable(roots, lambda at: (operand.step for operand in steps[at].operands)))


def as_ops(
    steps: Sequence[Step], chosen: Iterable[int], values: dict[int, Sequence[Value]]
) -> dict[int, Op]:
    """`values` holds those of the inputs, and gains the results of the others."""
    ops = {}
    for index in (index for index in chosen if steps[index].op != INPUT):
        name, attrs, used, known, *_ = steps[index]
        if name == CONST and known[0].constant:
            attrs = Attrs({"value": known[0].constant.attr})
        operands = [values[at][position] for at, position in used]
        ops[index] = Op(name, operands, [fact.type for fact in known], attrs)
        values[index] = ops[index].results
    return ops


class Builder:
    """Shares equal pure steps, as the e-graph would."""

    def __init__(self, ops: OpTable, limit: int) -> None:
        self.ops, self.limit = ops, limit
        self.steps: list[Step] = []
        self._shared: dict[object, int] = {}

    def actual(self, ref: Ref) -> Fact:
        return self.steps[ref.step].actual[ref.position]

    def input(self, known: Fact, actual: Fact, is_index: bool) -> Ref:
        return Ref(self._add(Step(INPUT, NO_ATTRS, (), (known,), (actual,), "", is_index), None))

    def constant(self, fact: Fact, is_index: bool) -> Ref:
        return Ref(self._add(Step(CONST, NO_ATTRS, (), (fact,), (fact,), "", is_index), fact))

    def op(self, name: str, attrs: Attrs, operands: Sequence[Ref], results: tuple[str, ...]) -> int:
        """Raises `InferenceError` if the op would be ill-typed or large."""
        definition = self.ops.lookup(name)
        assert definition is not None
        if len(results) > _MAX_RESULTS:
            raise InferenceError(f"{name} has too many results")
        attrs = self.ops.with_defaults(name, attrs)
        actual = self._infer_actual(name, attrs, tuple(map(self.actual, operands)), results)
        told = tuple(self.steps[step].known[position] for step, position in operands)
        known = self.ops.infer(name, attrs, told, None, results)
        step = Step(name, attrs, tuple(operands), known, actual)
        if definition.effect is not EffectKind.PURE:
            is_read = definition.effect is EffectKind.READ
            return self._add(step._replace(effect="read" if is_read else "write"), None)
        return self._add(step, step)

    def finish(self, roots: Iterable[int]) -> Instance:
        """Without the steps that were tried and given up."""
        effects = (index for index, step in enumerate(self.steps) if step.effect)
        kept = {old: new for new, old in enumerate(needed(self.steps, [*roots, *effects]))}
        return tuple(
            step._replace(operands=tuple(Ref(kept[at], position) for at, position in step.operands))
            for step in map(self.steps.__getitem__, kept)
        )

    def _add(self, step: Step, key: object) -> int:
        index = len(self.steps) if key is None else self._shared.setdefault(key, len(self.steps))
        if index == len(self.steps):
            self.steps.append(step)
        return index

    def _infer_actual(
        self, name: str, attrs: Attrs, operands: tuple[Fact, ...], results: tuple[str, ...]
    ) -> tuple[Fact, ...]:
        facts = self.ops.infer(name, attrs, operands, None, results)
        if name in _ON_WHOLE_VARIABLE and len({contents(x.type) for x in operands + facts}) > 1:
            raise InferenceError(f"{name} must keep to its variable's type")
        if name == "tf.Einsum" and len(operands) > 2:
            raise InferenceError("TensorFlow's Einsum takes one or two operands")
        target = operands[1].constant if name == "tf.Reshape" else None
        if target and {0, -1} <= set(target.array.flat):
            raise InferenceError("beside a size of 0, the -1 could stand for any size")
        if primitives.has_kernel(name) and not all(fact.type.is_static for fact in facts):
            try:
                arrays = [_sample(operand) for operand in operands]
                outputs = primitives.evaluate(name, attrs, arrays, results, self.limit)
            except primitives.KernelError as error:
                raise InferenceError(str(error)) from None
            facts = tuple(Fact(tensor(dtype, x.shape)) for dtype, x in zip(results, outputs))
        if any((element_count(fact.type.shape) or 0) > self.limit for fact in facts):
            raise InferenceError(f"{name} gives too large a result")
        return facts


def _sample(fact: Fact) -> primitives.Array:
    if fact.constant is not None:
        return fact.constant.array
    if not dtypes.has_numpy(fact.type.dtype):
        raise InferenceError(f"there are no arrays of {fact.type.dtype}")
    return np.ones(sizes(fact), dtypes.to_numpy(fact.type.dtype))
