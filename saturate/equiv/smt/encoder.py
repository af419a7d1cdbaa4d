"""Pure ops on symbolic tensors.

Ops that only move elements are not described again: their kernels are run on positions.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from functools import partial, reduce

import numpy as np
import z3

from saturate.equiv.smt import elementwise
from saturate.equiv.smt.elementwise import Formula, in_order
from saturate.equiv.smt.scalars import Expr, Unsupported, cast, is_encodable, literal, sort_of
from saturate.equiv.smt.tensors import Tensor, checked_size
from saturate.ir.attributes import Attrs
from saturate.ir.types import tensor
from saturate.ops import dtypes, primitives
from saturate.ops.composition import Part
from saturate.ops.facts import Constant, Fact
from saturate.ops.folding import MOVES, data_positions
from saturate.ops.primitives.certainty import evaluate_surely
from saturate.ops.table import BUILTIN, InferenceError, OpTable
from saturate.ops.traits import GRADIENT_MARKERS, tf_ops

_MOVES = MOVES | tf_ops("EnsureShape MirrorPad Pad PadV2")
_SHAPE_READERS = ("tf.Shape", "tf.ShapeN", "tf.Size", "tf.Rank")
_REDUCTIONS = {
    "tf.Sum": "tf.AddV2",
    "tf.Prod": "tf.Mul",
    "tf.Max": "tf.Maximum",
    "tf.Min": "tf.Minimum",
    "tf.All": "tf.LogicalAnd",
    "tf.Any": "tf.LogicalOr",
}
_ARG_REDUCTIONS = {"tf.ArgMax": "tf.Greater", "tf.ArgMin": "tf.Less"}
_TRANSPOSE_FLAGS = {
    "tf.MatMul": ("transpose_a", "transpose_b"),
    "tf.BatchMatMul": ("adj_x", "adj_y"),
    "tf.BatchMatMulV2": ("adj_x", "adj_y"),
}


class Encoder:
    """Encodes the ops of the programs under comparison. What it cannot describe becomes an
    unknown that equal operands share, which is enough for a proof but not for a refutation."""

    def __init__(self, assume: Collection[str] = (), ops: OpTable = BUILTIN) -> None:
        """Definitions in `ops` count whatever they assume, which only suits a search."""
        self.assume, self._ops = assume, ops
        self.is_exact = True
        """Whether every model of the formulas describes a real run."""
        self._unknowns: dict[Hashable, tuple[Expr, Sequence[Expr]]] = {}

    def formula(
        self, name: str, attrs: Attrs, operands: Sequence[str], result: str
    ) -> Formula | None:
        """How the op computes an element from its broadcast operands' elements, if it does."""
        if not operands or not all(map(is_encodable, (*operands, result))):
            return None
        if name == "tf.Cast":
            rounds = dtypes.is_float(result) and result != operands[0]
            truncates = rounds and attrs.value("Truncate", False)
            return None if truncates else partial(cast, source=operands[0], target=result)
        if not attrs.value("incompatible_shape_error", True):
            return None
        if name in GRADIENT_MARKERS and "no_gradients" in self.assume:
            name = "tf.Identity"
        if unknown := elementwise.uninterpreted(name, operands[-1]):
            self.is_exact = False
            return unknown
        return elementwise.formulas(operands[-1]).get(name)

    def apply(
        self, name: str, attrs: Attrs, operands: Sequence[Tensor], results: Sequence[str]
    ) -> tuple[list[Tensor], list[Expr]]:
        """The op's results, of the given dtypes, and the conditions under which it fails."""
        attrs = BUILTIN.with_defaults(name, attrs)
        arrays = [operand.array for operand in operands if operand.array is not None]
        if name in _SHAPE_READERS:
            arrays = [np.broadcast_to(False, operand.shape) for operand in operands]
        try:
            if len(arrays) == len(operands) and primitives.has_kernel(name):
                return [Tensor.of(a) for a in evaluate_surely(name, attrs, arrays, results)], []
            if name in self._ops.definitions and not primitives.has_kernel(name):
                return self._composed(name, attrs, operands, results)
            if name in _MOVES and (moved := _move(name, attrs, operands, results)):
                return moved, []
            shapes = _result_shapes(name, attrs, operands, results)
        except (primitives.KernelError, InferenceError) as error:
            raise Unsupported(f"{name} fails: {error}") from None
        if len(results) == 1:
            elements = self._elements(name, attrs, operands, results[0], shapes[0])
            if elements is not None:
                can_fail = name in elementwise.DIVISIONS and dtypes.is_int(operands[1].dtype)
                divisors = operands[1].broadcast(shapes[0]) if can_fail else []
                return [Tensor(results[0], shapes[0], elements)], [x == 0 for x in divisors]
        return self._opaque(name, attrs, operands, list(zip(results, shapes)))

    def _composed(
        self, name: str, attrs: Attrs, operands: Sequence[Tensor], results: Sequence[str]
    ) -> tuple[list[Tensor], list[Expr]]:
        def apply(part: Part, used: list[Tensor]) -> list[Tensor]:
            if constant := part.constant:
                return [Tensor.of(constant.array)]
            made, conditions = self.apply(part.op, part.attrs, used, part.dtypes)
            failures.extend(conditions)
            return made

        failures: list[Expr] = []
        found = self._ops.compose(name, attrs, _facts(operands), tuple(results)).run(
            operands, apply
        )
        return [x or Tensor.fresh(dtype, ()) for x, dtype in zip(found, results)], failures

    def _elements(
        self, name: str, attrs: Attrs, operands: Sequence[Tensor], dtype: str, shape: Sequence[int]
    ) -> list[Expr] | None:
        if name in ("tf.BiasAdd", "tf.BiasAddV1"):
            value, bias = operands
            trailing = len(value.shape) - 2 if attrs.value("data_format") == "NCHW" else 0
            name, operands = "tf.AddV2", [value, _with_trailing_axes(bias, trailing)]
        elif name == "tf.Select":
            condition = _with_trailing_axes(operands[0], len(shape) - len(operands[0].shape))
            name, operands = "tf.SelectV2", [condition, *operands[1:]]
        elif name in ("tf.Equal", "tf.NotEqual") and operands[0].shape == operands[1].shape:
            attrs = attrs.without("incompatible_shape_error")
        elif name == "tf.AddN":
            columns = zip(*(operand.elements for operand in operands))
            return [self._fold("tf.AddV2", column, dtype) for column in columns]
        if formula := self.formula(name, attrs, [operand.dtype for operand in operands], dtype):
            return list(map(formula, *(operand.broadcast(shape) for operand in operands)))
        if not operands or not operands[0].elements:
            return None
        if name in _TRANSPOSE_FLAGS:
            return self._product(operands, [attrs.value(flag) for flag in _TRANSPOSE_FLAGS[name]])
        if name in _REDUCTIONS and (groups := _groups(*operands)):
            return [self._fold(_REDUCTIONS[name], group, dtype) for group in groups]
        source = operands[0].dtype
        if name in _ARG_REDUCTIONS and dtypes.is_int(source) and (groups := _groups(*operands)):
            beats = elementwise.formulas(source)[_ARG_REDUCTIONS[name]]
            return [_first_best(group, beats, dtype) for group in groups]
        return None

    def _fold(self, name: str, terms: Sequence[Expr], dtype: str) -> Expr:
        terms = in_order(terms)
        if len(terms) > 2 and dtypes.is_float(dtype) and name in ("tf.AddV2", "tf.Mul"):
            return self._unknown(name, terms, sort_of(dtype))  # the order is unobservable
        return reduce(elementwise.formulas(dtype)[name], terms)

    def _product(self, operands: Sequence[Tensor], transposed: Sequence[bool]) -> list[Expr]:
        a, b = operands
        rows = a.positions.swapaxes(-1, -2) if transposed[0] else a.positions
        columns = b.positions if transposed[1] else b.positions.swapaxes(-1, -2)
        left, right = np.broadcast_arrays(rows[..., :, None, :], columns[..., None, :, :])
        checked_size(left.shape)
        products = list(map(elementwise.formulas(a.dtype)["tf.Mul"], a.take(left), b.take(right)))
        depth = left.shape[-1]
        sums = [products[start : start + depth] for start in range(0, len(products), depth)]
        if dtypes.is_float(a.dtype):  # the kernel may fuse, and starts from +0
            return [self._unknown("dot", in_order(terms), sort_of(a.dtype)) for terms in sums]
        return [self._fold("tf.AddV2", terms, a.dtype) for terms in sums]

    def _opaque(
        self,
        name: str,
        attrs: Attrs,
        operands: Sequence[Tensor],
        results: Sequence[tuple[str, tuple[int, ...]]],
    ) -> tuple[list[Tensor], list[Expr]]:
        arguments = [z3.simplify(element) for operand in operands for element in operand.elements]
        settings = attrs.without("device").key
        op = name, settings, tuple((operand.dtype, operand.shape) for operand in operands)
        whole = self._unknown(op, arguments, z3.BoolSort())
        outputs = []
        for index, (dtype, shape) in enumerate(results):
            positions = range(checked_size(shape))
            elements = [self._unknown((index, at), [whole], sort_of(dtype)) for at in positions]
            outputs.append(Tensor(dtype, shape, elements))
        return outputs, [whole]

    def _unknown(self, label: Hashable, arguments: Sequence[Expr], sort: Expr) -> Expr:
        self.is_exact = False
        key = label, sort.get_id(), tuple(argument.get_id() for argument in arguments)
        if key not in self._unknowns:  # the arguments are kept, or Z3 would reuse their ids
            self._unknowns[key] = z3.FreshConst(sort), arguments
        return self._unknowns[key][0]

    def promises(self, values: Collection[Tensor]) -> list[Expr]:
        """What `no_nan` and `no_inf` say of the original program's values."""
        tests = {"no_nan": z3.fpIsNaN, "no_inf": z3.fpIsInf}
        return [
            z3.Not(test(element))
            for assumption, test in tests.items()
            if assumption in self.assume
            for value in values
            if dtypes.is_float(value.dtype)
            for element in value.elements
        ]

    def differences(self, a: Tensor, b: Tensor) -> list[Expr]:
        """Conditions, any of which makes the tensors differ."""
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return [z3.BoolVal(True)]
        pairs = [(x, y) for x, y in zip(a.elements, b.elements) if not x.eq(y)]
        if dtypes.is_float(a.dtype) and "no_signed_zero" in self.assume:
            return [z3.And(x != y, z3.fpNEQ(x, y)) for x, y in pairs]
        return [x != y for x, y in pairs]


def _facts(operands: Sequence[Tensor]) -> tuple[Fact, ...]:
    return tuple(
        Fact(tensor(x.dtype, x.shape), None if x.array is None else Constant.from_array(x.array))
        for x in operands
    )


def _result_shapes(
    name: str, attrs: Attrs, operands: Sequence[Tensor], results: Sequence[str]
) -> list[tuple[int, ...]]:
    shapes = []
    for fact in BUILTIN.infer(name, attrs, _facts(operands), dtypes=tuple(results)):
        if not fact.type.is_static:
            raise Unsupported(f"the shape that {name} gives is not known")
        shapes.append(tuple(size or 0 for size in fact.type.shape or ()))
    return shapes


def _move(
    name: str, attrs: Attrs, operands: Sequence[Tensor], results: Sequence[str]
) -> list[Tensor] | None:
    """None when an index or a shape is itself unknown."""
    op = BUILTIN.lookup(name)
    assert op is not None
    moved = data_positions(op, len(operands))
    pool = [literal(0, results[0])]  # so that a kernel's padding picks a zero
    arrays = []
    for index, operand in enumerate(operands):
        if index in moved:
            arrays.append(np.asarray(operand.positions + len(pool)))
            pool += operand.elements
        elif operand.array is None:
            return None
        else:
            arrays.append(operand.array)
    outputs = primitives.evaluate(name, attrs, arrays, ["i64"] * len(results))
    source = Tensor(results[0], [len(pool)], pool)
    for output in outputs:
        checked_size(output.shape)
    return [Tensor(results[0], output.shape, source.take(output)) for output in outputs]


def _with_trailing_axes(value: Tensor, count: int) -> Tensor:
    return Tensor(value.dtype, value.shape + (1,) * count, value.elements)


def _groups(value: Tensor, axes: Tensor) -> list[list[Expr]] | None:
    """For each element of a reduction's result, the elements that go into it."""
    if axes.array is None or not (value.shape or axes.array.size == 0):
        return None
    rank = len(value.shape)
    reduced = sorted(int(axis) % rank for axis in axes.array.flat)
    if len(set(reduced)) < len(reduced):
        return None
    kept = [axis for axis in range(rank) if axis not in reduced]
    count = checked_size([value.shape[axis] for axis in kept])
    return [value.take(row) for row in value.positions.transpose(kept + reduced).reshape(count, -1)]


def _first_best(group: Sequence[Expr], beats: Formula, dtype: str) -> Expr:
    best, where = group[0], literal(0, dtype)
    for index, element in enumerate(group[1:], 1):
        better = beats(element, best)
        best, where = z3.If(better, element, best), z3.If(better, literal(index, dtype), where)
    return where
