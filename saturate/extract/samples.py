"""A group of ops at definite shapes, as TensorFlow's process is asked to time it."""

from __future__ import annotations

import hashlib
import math
from typing import NamedTuple

import numpy as np

from saturate.extract.costs import Group
from saturate.ir.attributes import Attrs
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.dimensions import Dim, evaluated
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array

TYPICAL_LENGTH = 64
"""Of an input's dynamic axis, other than its batch; and of a loop."""
_MAX_TOLD = 64  # elements of a constant that is not of floats


class Operand(NamedTuple):
    type: Type
    is_constant: bool
    value: Array | None
    """None if any will do."""


class Step(NamedTuple):
    op: str
    attrs: Attrs
    operands: tuple[int, ...]
    results: tuple[Type, ...]


class Sample(NamedTuple):
    """Values are numbered: the operands, and then the results of each step."""

    operands: tuple[Operand, ...]
    steps: tuple[Step, ...]

    @property
    def key(self) -> str:
        operands = [(x.type.text, x.is_constant, str(x.value)) for x in self.operands]
        steps = [(s.op, [(n, a.text) for n, a in s.attrs.items()], s.operands) for s in self.steps]
        return hashlib.sha256(repr((operands, steps)).encode()).hexdigest()[:24]


def typical(dim: Dim) -> int:
    """A batch is of one. So is a size that no input's tells."""
    return 1 if dim is None else evaluated(dim, lambda axis: TYPICAL_LENGTH if axis else 1)


def typical_type(fact: Fact) -> Type:
    if fact.dims is None or fact.type.element is None:
        return fact.type
    return tensor(fact.type.element, tuple(map(typical, fact.dims)))


def elements(fact: Fact) -> int:
    return math.prod(map(typical, fact.dims or ()))


def sample_of(group: Group) -> Sample | None:
    """None unless all its operands are tensors of numbers, of known rank."""
    if not all(x.dims is not None and dtypes.has_numpy(x.type.dtype) for x in group.inputs):
        return None
    steps = (
        Step(op, _own(attrs), operands, tuple(map(typical_type, results)))
        for op, attrs, operands, results in group.parts
    )
    return Sample(tuple(map(_operand, group.inputs)), tuple(steps))


def _own(attrs: Attrs) -> Attrs:
    return attrs.without("device", *(name for name in attrs if name.startswith("_")))


def _operand(fact: Fact) -> Operand:
    """Weights are made up, so that layers of one shape are timed once."""
    type, value = typical_type(fact), None
    if fact.constant and fact.constant.size <= (1 if dtypes.is_float(type.dtype) else _MAX_TOLD):
        value = fact.constant.array
    elif fact.partial:
        value = np.reshape(list(map(typical, fact.partial)), [n or 0 for n in type.shape or ()])
    return Operand(type, fact.constant is not None, value)
