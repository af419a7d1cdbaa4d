"""Making the open choices of a sketch, so that every op is well-typed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from saturate.authoring.verify.instance import SMALL, Builder, Instance, Ref, contents, sizes
from saturate.authoring.verify.operands import MAIN_OPERAND, Exactly, propose
from saturate.authoring.verify.shapes import Request, Sizes, draw_shape, main_shape
from saturate.authoring.verify.sketch import Apply, Hidden, Hints, Leaf, Result, Sketch, Use
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.definition import Arg, InferenceError, OpDef
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array
from saturate.ops.signature import operand_groups
from saturate.ops.table import OpTable

DTYPES = (
    *("f32", "i32", "i1", "f64", "i8", "ui8", "f16", "i64", "bf16", "complex<f32>", "ui32"),
    *("i16", "ui64", "ui16", "complex<f64>", dtypes.STRING),
)
"""Most common first."""

_WEIGHTS = [1 / (position + 2) for position in range(len(DTYPES))]
_TRIES_PER_OP = 4
_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 4.0, -2.0, 0.1, -0.25, 6.0, 7.5, 1000.0)
_RARE_FLOATS = (math.inf, -math.inf, math.nan, 2.0**15, 2.0**-14, 2.0**127, 2.0**-126, 1e30)
_INTEGERS = (0, 1, -1, 2, 3, 4, -2, 6, 7, 100)
_NEAR = (0, 0, 1, -1)


class _Want(NamedTuple):
    dtype: str
    shape: Sizes
    value: Any = None
    """Set for an axis, a shape or the like."""


def realize(
    sketch: Sketch,
    ops: OpTable,
    rng: Random,
    hints: Hints,
    shape: Sizes | None = None,
    limit: int = SMALL,
) -> Instance | None:
    """None if the choices did not fit together. Open shapes tend to be `shape`."""
    try:
        return _Realizer(Builder(ops, limit), rng, hints).instance(sketch, shape)
    except InferenceError:
        return None


class _Realizer:
    def __init__(self, builder: Builder, rng: Random, hints: Hints) -> None:
        self.builder, self.rng, self.hints = builder, rng, hints
        self.is_odd = self.chance(0.4)
        self.dtype = self.any_dtype()
        self.secrecy = rng.choice((0, 0, 0, 0.3, 0.6, 1))
        self.dynamic_size = rng.choice((1, 2, 2, 3, 4, 6))
        self.leaves: dict[Leaf, Ref] = {}
        self.applied: dict[Apply, int] = {}
        self.earlier: dict[str, Any] = {}
        """The last value of each attribute, and under "" of an index: guards often equate them."""

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def any_dtype(self, allowed: Sequence[str] = ()) -> str:
        if self.hints.dtypes and self.chance(0.6):
            dtype = self.rng.choice(self.hints.dtypes)
        else:
            [dtype] = self.rng.choices(DTYPES, _WEIGHTS)
        if not allowed or dtype in allowed:
            return dtype
        return self.rng.choice([dtype for dtype in DTYPES if dtype in allowed] or allowed)

    def instance(self, sketch: Sketch, shape: Sizes | None) -> Instance:
        want = _Want(self.dtype, draw_shape(self.rng) if shape is None else shape)
        roots = []
        for root in sketch:
            if isinstance(root, Leaf):
                roots.append(self.use(root, want).step)
            else:
                roots.append(self.apply(root.of, want))
        return self.builder.finish(roots)

    def use(self, use: Use, want: _Want) -> Ref:
        if isinstance(use, Leaf):
            if use not in self.leaves:
                self.leaves[use] = self.leaf(use, want)
            return self.leaves[use]
        step = self.apply(use.of, want)
        count = len(self.builder.steps[step].actual)
        position = use.position if isinstance(use.position, int) else self.rng.randrange(count or 1)
        if not -count <= position < count:
            raise InferenceError(f"{use.of.op.name} has no result {position}")
        return Ref(step, position % count)

    def leaf(self, leaf: Leaf, want: _Want) -> Ref:
        is_variable = want.dtype == dtypes.RESOURCE or dtypes.is_ref(want.dtype)
        dtype = leaf.dtype or dtypes.value_dtype(want.dtype).replace(dtypes.RESOURCE, self.dtype)
        is_index = want.value is not None
        shape = want.shape
        if leaf.shape is not None:
            guide = want.shape if len(want.shape) == len(leaf.shape) and self.chance(0.7) else None
            shape = tuple(
                size if size is not None else guide[axis] if guide else self.dynamic_size
                for axis, size in enumerate(leaf.shape)
            )
        if math.prod(shape) > self.builder.limit:
            raise InferenceError("a tensor is too large")
        if is_variable or not dtypes.has_numpy(dtype):
            held = dtypes.ref_dtype(dtype) if dtypes.is_ref(want.dtype) else dtype
            return self.input(leaf, held, shape, want.dtype == dtypes.RESOURCE)
        is_constant = leaf.is_constant
        if is_constant is None:
            is_constant = self.chance(0.7 if is_index else 0.1)
        if not (is_constant or is_index):
            return self.input(leaf, dtype, shape)
        if leaf.value is not None:
            array = _array(leaf.value, dtype, shape if leaf.is_splat else None)
        elif is_index and not leaf.is_splat:
            array = _array(self.index(want.value), dtype)
        else:
            array = self.data(dtype, shape, leaf.is_splat or self.chance(0.4))
        fact = Fact.of(array)
        if is_constant:
            return self.builder.constant(fact, is_index)
        return self.builder.input(Fact(self.declared(leaf, dtype, array.shape)), fact, is_index)

    def input(self, leaf: Leaf, dtype: str, shape: Sizes, is_resource: bool = False) -> Ref:
        types = [self.declared(leaf, dtype, shape), tensor(dtype, shape)]
        if is_resource:
            types = [tensor(f"{dtypes.RESOURCE}<{type}>", ()) for type in types]
        return self.builder.input(Fact(types[0]), Fact(types[1]), False)

    def declared(self, leaf: Leaf, dtype: str, shape: Sizes) -> Type:
        hidden: Hidden | None = leaf.hidden
        if hidden is None:
            axes = frozenset(axis for axis in range(len(shape)) if self.chance(self.secrecy))
            hidden = "rank" if self.chance(self.secrecy**2 / 2) else axes
        if hidden == "rank":
            return tensor(dtype, None)
        return tensor(dtype, tuple(None if i in hidden else size for i, size in enumerate(shape)))

    def index(self, proposed: Any) -> Any:
        mentioned = self.hints.lists if isinstance(proposed, list) else self.hints.numbers
        if "" in self.earlier and self.chance(0.3):
            proposed = self.earlier[""]
            if self.chance(0.3) and np.ndim(proposed) == 1:  # the inverse, of a permutation
                proposed = np.argsort(proposed).tolist()
        elif mentioned and self.chance(0.2):
            proposed = self.rng.choice(mentioned)
        self.earlier[""] = proposed
        return proposed

    def data(self, dtype: str, shape: Sizes, is_splat: bool) -> Array:
        pool: Sequence[Any]
        if dtype == dtypes.STRING:
            pool = ("", "a", "bc")
        elif dtypes.is_bool(dtype):
            pool = (False, True)
        elif dtypes.is_int(dtype):
            limits = np.iinfo(dtypes.to_numpy(dtype))
            rare = (limits.min, limits.max, limits.max // 2 + 1) if self.chance(0.3) else ()
            whole = (n + step for n in self.hints.numbers for step in _NEAR if isinstance(n, int))
            pool = [n for n in (*_INTEGERS, *rare, *whole) if limits.min <= n <= limits.max]
        else:
            near = (n + step for n in self.hints.numbers for step in _NEAR)
            pool = (*_FLOATS, *near, *(_RARE_FLOATS if self.chance(0.3) else ()))
        if is_splat:
            return _array(self.rng.choice(pool), dtype, shape)
        few = self.rng.choices(pool, k=self.rng.choice((2, 3, 12)))
        return np.resize(_array(self.rng.choices(few, k=min(math.prod(shape), 257)), dtype), shape)

    def apply(self, node: Apply, want: _Want) -> int:
        if node in self.applied:
            return self.applied[node]
        op, types = node.op, self.result_types(node, want)
        shape = main_shape(op.name, want.shape, self.rng)
        if op.name == "tf.Shape" and isinstance(want.value, list):
            shape = tuple(abs(int(size)) for size in np.ravel(want.value))
        uses, main = list(node.operands), MAIN_OPERAND.get(op.name, 0)
        if main is not None and main < len(uses):
            arg = op.inputs[min(main, len(op.inputs) - 1)]
            passed = want.value if "elementwise" in op.traits and shape == want.shape else None
            ref = self.use(uses[main], _Want(self.operand_dtype(op, arg, types), shape, passed))
            shape = sizes(self.builder.actual(ref))
            self.settle(arg, ref, types)
        uses = [each for use in uses for each in self.spread(use, _Want(self.dtype, shape))]
        stated = {name: x for name, x in node.attrs.items() if isinstance(x, Attr)}
        args = [
            arg for arg, at in zip(op.inputs, operand_groups(op, len(uses), stated)) for _ in at
        ]
        for tries_left in reversed(range(_TRIES_PER_OP)):
            settled = set(self.leaves)
            try:
                self.applied[node] = self.attempt(node, uses, args, shape, dict(types), want)
                break
            except InferenceError:
                if not tries_left:
                    raise
                for use in uses:
                    if isinstance(use, Leaf) and use not in settled:
                        self.leaves.pop(use, None)
        return self.applied[node]

    def spread(self, use: Use, want: _Want) -> list[Use]:
        if isinstance(use, Leaf) or use.position != "all":
            return [use]
        count = len(self.builder.steps[self.apply(use.of, want)].actual)
        return [Result(use.of, position) for position in range(count)]

    def attempt(
        self,
        node: Apply,
        uses: Sequence[Use],
        args: Sequence[Arg],
        shape: Sizes,
        types: dict[str, str],
        want: _Want,
    ) -> int:
        op = node.op
        again = {n: self.earlier[n] for n in node.free if n in self.earlier and self.chance(0.5)}
        defaults = {
            name: attr.default.value
            for name, attr in op.attrs.items()
            if attr.default and not attr.derived and name not in node.free
        }
        settled = {name: x.value if isinstance(x, Attr) else x for name, x in node.attrs.items()}
        request = Request(self.rng, shape, len(uses), defaults | again | settled, self.is_odd)
        operands = []
        for use, arg, entry in zip(uses, args, propose(op, request, node.free, self.hints.numbers)):
            if isinstance(entry, Exactly):
                dtype = arg.dtype or types.get(arg.type_attr) or self.index_dtype()
                wanted = _Want(dtype, np.shape(entry.value), entry.value)
            else:
                wanted = _Want(self.operand_dtype(op, arg, types), entry)
            operands.append(self.use(use, wanted))
            self.settle(arg, operands[-1], types)
        if node.after is not None:
            self.apply(node.after, want._replace(shape=shape))
        chosen = {name: request.attrs[name] for name in node.free if name in request.attrs}
        self.earlier.update(chosen)
        attrs = {
            name: Attr.of(value)
            for name, value in (chosen | node.attrs).items()
            if name not in op.attrs or not op.attrs[name].derived
        }
        results = self.result_dtypes(op, operands, types, request.attrs)
        return self.builder.op(op.name, Attrs(attrs), operands, results)

    def result_types(self, node: Apply, want: _Want) -> dict[str, str]:
        """What the wish for the result says of attributes like `T`."""
        op = node.op
        types = {
            n: v for n, v in node.attrs.items() if n in op.attrs and op.attrs[n].kind == "type"
        }
        if op.outputs and (name := op.outputs[0].type_attr):
            dtype, allowed = node.dtype or want.dtype, _allowed(op, name)
            types.setdefault(
                name, dtype if dtype in (allowed or [dtype]) else self.any_dtype(allowed)
            )
        return types

    def operand_dtype(self, op: OpDef, arg: Arg, types: dict[str, str]) -> str:
        dtype = arg.dtype or types.get(arg.type_attr)
        if dtype is None:
            allowed = _allowed(op, arg.type_attr)
            is_usual = self.dtype in (allowed or [self.dtype]) and not self.chance(
                0.6 if op.name in ("tf.Cast", "tf.Bitcast") else 0.1
            )
            dtype = self.dtype if is_usual else self.any_dtype(allowed)
        return dtypes.ref_dtype(dtype) if arg.ref else dtype

    def index_dtype(self) -> str:
        return "i64" if self.chance(0.15) else "i32"

    def settle(self, arg: Arg, operand: Ref, types: dict[str, str]) -> None:
        type = self.builder.actual(operand).type
        if name := "dtype" if type.is_resource and arg.dtype else arg.type_attr:
            types[name] = contents(type).dtype

    def result_dtypes(
        self, op: OpDef, operands: Sequence[Ref], types: dict[str, str], attrs: dict[str, Any]
    ) -> tuple[str, ...]:
        results: list[str] = []
        for arg in op.outputs:
            if arg.list_attr:
                results += [self.builder.actual(operand).type.dtype for operand in operands]
                continue
            dtype = arg.dtype or types.get(arg.type_attr)
            dtype = dtype or self.any_dtype(_allowed(op, arg.type_attr))
            count = attrs.get(arg.count_attr, len(operands)) if arg.count_attr else 1
            results += [dtypes.ref_dtype(dtype) if arg.ref else dtype] * count
        return tuple(results)


def _allowed(op: OpDef, name: str) -> tuple[str, ...]:
    return op.attrs[name].allowed if name in op.attrs else ()


def _array(value: Any, dtype: str, shape: Sizes | None = None) -> Array:
    try:
        with np.errstate(all="ignore"):
            if dtype == dtypes.STRING:
                array = np.array(np.asarray(value, "S").tolist(), object)
            else:
                array = np.asarray(value)
                real = array if dtypes.is_complex(dtype) else array.real
                array = real.astype(dtypes.to_numpy(dtype))
    except (TypeError, ValueError, OverflowError):
        raise InferenceError(f"{value} is not of dtype {dtype}") from None
    return array if shape is None else np.broadcast_to(array, shape)
