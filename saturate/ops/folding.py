"""The values of results, where the operands tell them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from saturate.ir.attributes import Attrs
from saturate.ir.types import Shape, Type, tensor
from saturate.ops import dtypes, primitives
from saturate.ops.definition import EffectKind, OpDef
from saturate.ops.dimensions import Dim, plus, product, static, times
from saturate.ops.facts import (
    Constant,
    Elements,
    Fact,
    element_count,
    fits_numpy,
    meet_types,
    subtype,
)
from saturate.ops.primitives.certainty import evaluate_surely, is_ordinary
from saturate.ops.primitives.site import integers
from saturate.ops.signature import group
from saturate.ops.traits import GRADIENT_MARKERS, tf_ops

FOLD_GROWTH_LIMIT = 1024
"""A folded op's results store at most this many elements more than its operands do."""
FOLD_WORK_LIMIT = 1 << 16
"""Folding expands splats to at most this many elements."""

FORWARDS = GRADIENT_MARKERS | tf_ops("Identity IdentityN Snapshot") | {"tensor.cast"}
"""Each result is the operand at its position."""

MOVES = tf_ops("""
    BroadcastTo Concat ConcatV2 ExpandDims Fill Gather GatherV2 Pack Reshape ReverseV2 Slice Split
    SplitV Squeeze StridedSlice Tile Transpose Unpack
""")
"""Each element of a result is an element of an operand that has the result's type attribute."""
_SPLAT_TO_SPLAT = MOVES - tf_ops("Gather GatherV2")
_ON_SIZES: dict[str, Callable[[Dim, Dim], Dim]] = {
    **dict.fromkeys(("tf.Add", "tf.AddV2"), plus),
    "tf.Mul": times,
}
_FILLS = {"tf.ZerosLike": 0, "tf.OnesLike": 1}


def fold(
    op: OpDef, attrs: Attrs, operands: tuple[Fact, ...], types: tuple[Type, ...]
) -> tuple[Fact, ...]:
    """The facts of results that have these types."""
    found = None
    if op.name in ("tf.Shape", "tf.ShapeN", "tf.VariableShape", "tf.Size", "tf.Rank"):
        found = [_measure(op.name, fact, type) for fact, type in zip(operands, types)]
    elif op.effect is EffectKind.PURE and all(map(fits_numpy, types)):
        found = (
            _fold_empty(types)
            or _fold_splats(op, attrs, operands, types)
            or _fold_constants(op, attrs, operands, types)
            or _fold_partly(op, attrs, operands, types)
        )
    if found and len(found) == len(types) and all(map(meet_types, types, (f.type for f in found))):
        return tuple(found)
    return tuple(map(Fact, types))


def is_steady(facts: Sequence[Fact]) -> bool:
    """Whether all are constants on which a kernel that takes other steps would agree."""
    constants = [fact.constant for fact in facts if fact.constant]
    arrays = (_one_element(each) if each.is_splat else each.array for each in constants)
    return len(constants) == len(facts) and all(map(is_ordinary, arrays))


def _measure(name: str, operand: Fact, result: Type) -> Fact:
    held = subtype(operand.type)
    shape = (held.shape if held else None) if name == "tf.VariableShape" else operand.dims
    if shape is None or result.dtype not in ("i32", "i64"):
        return Fact(result)
    elements = {"tf.Size": (product(shape),), "tf.Rank": (len(shape),)}.get(name, shape)
    return _of_sizes(result, elements)


def _of_sizes(type: Type, elements: Elements) -> Fact:
    limit = 1 << (63 if type.dtype == "i64" else 31)
    fits = all(abs(static(element) or 0) < limit for element in elements)
    return Fact.of_elements(type, elements) if fits else Fact(type)


def data_positions(op: OpDef, count: int) -> list[int]:
    """The operands that have the type attribute of the result."""
    ranges = zip(op.inputs, group(op.inputs, count))
    return [i for arg, where in ranges if arg.type_attr == op.outputs[0].type_attr for i in where]


def _full(shape: Shape, element: np.ndarray) -> Fact:
    return Fact.of(np.broadcast_to(element.reshape(()), tuple(dim or 0 for dim in shape or ())))


def _one_element(constant: Constant) -> np.ndarray:
    return np.asarray(constant.array.flat[:1]).reshape(())


def _fold_empty(types: tuple[Type, ...]) -> list[Fact] | None:
    if any(element_count(type.shape) != 0 for type in types):
        return None
    return [_full(type.shape, np.zeros((), dtypes.to_numpy(type.dtype))) for type in types]


def _fold_splats(
    op: OpDef, attrs: Attrs, operands: tuple[Fact, ...], types: tuple[Type, ...]
) -> list[Fact] | None:
    """Results whose elements are all the same, which are never expanded, however large."""
    if not types or not all(type.is_static for type in types):
        return None
    if op.name in _FILLS and types[0].dtype != dtypes.STRING:
        return [_full(types[0].shape, np.array(_FILLS[op.name], dtypes.to_numpy(types[0].dtype)))]
    if op.name in _SPLAT_TO_SPLAT:
        data = [operands[i].constant for i in data_positions(op, len(operands))]
    elif "elementwise" in op.traits and attrs.value("incompatible_shape_error", True):
        data = [fact.constant for fact in operands]
    else:
        return None
    elements = [_one_element(constant) for constant in data if constant and constant.is_splat]
    if not data or len(elements) < len(data):
        return None
    if op.name in _SPLAT_TO_SPLAT:
        same = len({Constant.from_array(element) for element in elements}) == 1
        return [_full(type.shape, elements[0]) for type in types] if same else None
    results = _evaluate(op, attrs, elements, types, 1)
    return [_full(types[0].shape, results[0])] if results else None


def _fold_constants(
    op: OpDef, attrs: Attrs, operands: tuple[Fact, ...], types: tuple[Type, ...]
) -> list[Fact] | None:
    constants = [fact.constant for fact in operands if fact.constant]
    if not operands or len(constants) < len(operands):
        return None
    if any(constant.is_splat and constant.size > FOLD_WORK_LIMIT for constant in constants):
        return None
    budget = FOLD_GROWTH_LIMIT + sum(1 if c.is_splat else c.size for c in set(constants))
    if sum(element_count(type.shape) or 0 for type in types) > budget:
        return None
    arrays = [constant.array for constant in constants]
    results = _evaluate(op, attrs, arrays, types, max(budget, FOLD_WORK_LIMIT))
    if results is None or sum(result.size for result in results) > budget:
        return None
    return [Fact.of(result) for result in results]


def _fold_partly(
    op: OpDef, attrs: Attrs, operands: tuple[Fact, ...], types: tuple[Type, ...]
) -> list[Fact] | None:
    """Follow the known elements of shapes, by running the op on their positions."""
    if not all(t.dtype in ("i32", "i64") and t.is_static and len(t.shape or ()) < 2 for t in types):
        return None
    if op.name not in MOVES:
        elements = _computed(op.name, operands) if any(x.partial for x in operands) else None
        return None if elements is None else [_of_sizes(types[0], elements)]
    data = data_positions(op, len(operands))
    pool: Elements = ()
    arrays = []
    for position, fact in enumerate(operands):
        if position in data and (elements := integers(fact)) is not None:
            shape = tuple(dim or 0 for dim in fact.type.shape or ())
            arrays.append(np.arange(len(pool), len(pool := pool + elements)).reshape(shape))
        elif position not in data and fact.constant:
            arrays.append(fact.constant.array)
        else:
            return None
    results = _evaluate(op, attrs, arrays, types, FOLD_GROWTH_LIMIT)
    if not results:
        return None
    return [
        Fact.of_elements(tensor(type.dtype, picks.shape), tuple(pool[i] for i in picks.flat))
        for type, picks in zip(types, results)
    ]


def _computed(name: str, operands: tuple[Fact, ...]) -> Elements | None:
    """Of arithmetic on a scalar or a vector."""
    first, last = integers(operands[0]), integers(operands[-1])
    if first is None or last is None:
        return None
    if name == "tf.Cast":
        return first
    if name == "tf.Prod" and last in ((0,), (-1,)):
        return (product(first),)
    if name in _ON_SIZES and first and last:
        count = max(len(first), len(last))
        return tuple(map(_ON_SIZES[name], (first * count)[:count], (last * count)[:count]))
    return None


def _evaluate(
    op: OpDef, attrs: Attrs, arrays: list[np.ndarray], types: tuple[Type, ...], limit: int
) -> list[np.ndarray] | None:
    if not primitives.has_kernel(op.name):
        return None
    try:
        return evaluate_surely(op.name, attrs, arrays, [type.dtype for type in types], limit)
    except primitives.KernelError:  # the op stays, and TensorFlow decides
        return None
