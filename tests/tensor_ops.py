"""The pure ops of generated programs. Each step adds some that use `x`, if they suit it.

Steps favour what tempts an optimizer: special constants, no-op layouts, and near misses of both.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from saturate.ir.attributes import Dense
from saturate.ir.types import Type

FLOATS, INTEGERS = ("f32", "f64"), ("i8", "i32", "i64")
MAX_ELEMENTS = 64


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: tuple
    """Sizes, or the names of dynamic ones."""
    type: str
    name: str = ""
    scope: object = None
    control: str | None = None
    guarded: bool = True
    """Whether it is live only when its scope is; a constant Enter outlives the loop's body."""

    @classmethod
    def of(cls, dtype, shape):
        return cls(dtype, tuple(shape), type_text(dtype, shape))

    @property
    def is_static(self):
        return all(isinstance(dim, int) for dim in self.shape)


def type_text(dtype, shape):
    dims = ["*"] if shape is None else [dim if isinstance(dim, int) else "?" for dim in shape]
    return f"tensor<{''.join(f'{dim}x' for dim in dims)}{dtype}>"


INTEGER = Tensor.of("i32", ())


def names(tensors):
    return ", ".join(tensor.name for tensor in tensors)


def types(tensors):
    return ", ".join(tensor.type for tensor in tensors)


def broadcast(left, right):
    """The shape of a broadcast that is sure to succeed, or None."""
    rank = max(len(left), len(right))
    dims = []
    for pair in zip(*((1,) * (rank - len(shape)) + shape for shape in (left, right))):
        sizes = {*pair} - {1}
        if len(sizes) > 1 and sizes != {"c", 2}:
            return None
        dims.append(2 if len(sizes) > 1 else sizes.pop() if sizes else 1)
    return tuple(dims) if is_small(dims) else None


def is_small(shape):
    return (
        len(shape) <= 4 and math.prod(d if isinstance(d, int) else 3 for d in shape) <= MAX_ELEMENTS
    )


def indices(b, values):
    array = np.array(values, int)
    return b.const(array.tolist() if array.size else "", "i32", array.shape)


def constant(b, dtype, shape, pool=None):
    pool = pool or [0, 0, 1, 1, -1, 2, 3, 6]
    if dtype == "i1":
        pool = [False, True]
    elif dtype in FLOATS:
        pool = [*map(float, pool), -0.0, 0.5, b.rng.choice([0.25, 0.1, math.inf, math.nan])]
    elements = b.rng.choices(pool, k=1 if b.chance(0.75) else math.prod(shape))
    text = Dense.of(Type(type_text(dtype, shape)), elements).text
    return b.const(text[len("dense<") : text.rindex("> : ")], dtype, shape)


def partner(b, x):
    """A second operand that broadcasts with `x`."""
    if b.chance(0.5):
        return b.pick(lambda y: y.dtype == x.dtype and broadcast(x.shape, y.shape) is not None) or x
    fixed = tuple({"n": 1, "c": 2}.get(dim, dim) for dim in x.shape)
    shape = b.rng.choice([(), (), fixed, fixed[-1:], (1,), (1, *fixed), (2, *fixed)])
    return constant(b, x.dtype, shape if broadcast(x.shape, shape) else ())


def combine(b, name, x, y, dtype=None):
    x, y = (x, y) if b.chance(0.6) else (y, x)
    return b.op(name, [x, y], dtype or x.dtype, broadcast(x.shape, y.shape) or x.shape)


def scalar_step(b):
    x = b.integer()
    if b.chance(0.3):
        b.op(b.rng.choice(["Identity", "Identity", "Neg"]), [x], "i32", ())
        return
    y = b.const(b.rng.randint(-1, 3)) if b.chance(0.4) else b.integer()
    name = b.rng.choice(["AddV2", "AddV2", "Sub", "Mul", "Maximum"])
    for _ in range(1 + b.chance(0.15)):
        combine(b, name, x, y)


def unary(b, x):
    names = ["Neg", "Abs", "Square", "Sign", "Relu", "ZerosLike", "OnesLike"]
    if x.dtype == "i1":
        names = ["LogicalNot"]
    elif x.dtype in INTEGERS:
        names = ["Neg", "Invert"] if x.dtype == "i8" else [*names, "Invert"]
    else:
        names += ["Reciprocal", "Sqrt", "Rsqrt", "Floor", "Ceil", "Relu6", "Exp", "Log", "Tanh"]
    name = b.rng.choice(names)
    for _ in range(1 + b.chance(0.3)):
        x = b.op(name, [x], x.dtype, x.shape)


def forward(b, x):
    if b.chance(0.3):
        pair = [x, b.pick()]
        b.ops("IdentityN", pair, [(each.dtype, each.shape) for each in pair])
    else:
        b.op(b.rng.choice(["Identity", "StopGradient", "Snapshot"]), [x], x.dtype, x.shape)


def binary(b, x):
    names = ["Add", "AddV2", "AddV2", "Sub", "Sub", "Mul", "Mul", "Maximum", "Minimum"]
    if x.dtype == "i1":
        names = ["LogicalAnd", "LogicalOr"]
    elif x.dtype in FLOATS:
        names += ["RealDiv", "RealDiv", "DivNoNan", "MulNoNan", "SquaredDifference", "Pow"]
    elif b.chance(0.2):
        divisor = constant(b, x.dtype, (), [1, 2, 3, -4])
        b.op(b.rng.choice(["FloorDiv", "FloorMod", "TruncateDiv"]), [x, divisor], x.dtype, x.shape)
        return
    else:
        names += ["BitwiseAnd", "BitwiseOr", "BitwiseXor"]
    combine(b, b.rng.choice(names), x, partner(b, x))


def compare(b, x):
    names = ["Equal", "NotEqual"]
    names += ["Less", "LessEqual", "Greater", "GreaterEqual"] * (x.dtype != "i1")
    y = partner(b, x)
    mask = combine(b, b.rng.choice(names), x, y, "i1")
    if b.chance(0.4):
        mask = b.op("LogicalNot", [mask], "i1", mask.shape)
    if b.chance(0.5):
        b.op("SelectV2", [mask, x, y], x.dtype, mask.shape)


def select(b, x):
    name, y = ("Select", b.alike(x)) if b.chance(0.4) else ("SelectV2", partner(b, x))
    b.op(name, [b.predicate(), x, y], x.dtype, broadcast(x.shape, y.shape) or x.shape)


def add_many(b, x):
    if x.dtype != "i1":
        zeros = [constant(b, x.dtype, x.shape, [0])] if x.is_static and b.chance(0.4) else []
        others = [b.alike(x) for _ in range(b.rng.randint(0, 2))]
        b.op("AddN", [x, *others, *zeros], x.dtype, x.shape)


def cast(b, x):
    # Casting a float that is out of range to an integer is undefined.
    targets = [*FLOATS, "i1", *INTEGERS * (x.dtype not in FLOATS)]
    y = b.op("Cast", [x], b.rng.choice(targets), x.shape, "Truncate = false")
    if b.chance(0.5) and (y.dtype not in FLOATS or x.dtype not in INTEGERS):
        b.op("Cast", [y], x.dtype, x.shape, "Truncate = false")


def reshape(b, x):
    if not x.is_static or b.chance(0.15):
        dims = b.op("Shape", [x], "i32", [len(x.shape)])
        flat = b.island("Reshape", [x, indices(b, [-1])], [Tensor.of(x.dtype, ("n",))])[0][0]
        b.op("Reshape", [b.rng.choice([x, flat]), dims], x.dtype, x.shape)
        return
    size = math.prod(x.shape)
    shape = b.rng.choice([x.shape, x.shape[::-1], (size,), (1, size), (size, 1), (1, size, 1)])
    written = [-1, *shape[1:]] if shape and b.chance(0.3) else shape
    b.op("Reshape", [x, indices(b, written)], x.dtype, shape)


def transpose(b, x):
    order = b.rng.sample(range(len(x.shape)), len(x.shape))
    return b.op("Transpose", [x, indices(b, order)], x.dtype, [x.shape[axis] for axis in order])


def axis_of(b, rank):
    """An axis, and a way to write it."""
    axis = b.rng.randrange(rank)
    return axis, axis - rank * b.chance(0.3)


def resized(shape, axis, *sizes):
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def expand(b, x):
    if len(x.shape) < 4:
        axis, written = axis_of(b, len(x.shape) + 1)
        shape = (*x.shape[:axis], 1, *x.shape[axis:])
        x = b.op("ExpandDims", [x, indices(b, written)], x.dtype, shape)
    ones = [axis for axis, dim in enumerate(x.shape) if dim == 1]
    if ones and b.chance(0.6):
        axis = b.rng.choice(ones)
        b.op("Squeeze", [x], x.dtype, resized(x.shape, axis), f"squeeze_dims = [{axis}]")


def concat(b, x, parts=None):
    if x.shape and is_small((3, *x.shape)):
        axis, written = axis_of(b, len(x.shape))
        parts = parts or [x, *(b.alike(x) for _ in range(b.rng.randint(1, 2)))]
        if isinstance(x.shape[axis], int):
            shape = resized(x.shape, axis, x.shape[axis] * len(parts))
            b.op("ConcatV2", [*parts, indices(b, written)], x.dtype, shape)


def pack(b, x, parts=None):
    if is_small((3, *x.shape)):
        axis, written = axis_of(b, len(x.shape) + 1)
        parts = parts or [x, *(b.alike(x) for _ in range(b.rng.randint(0, 2)))]
        shape = (*x.shape[:axis], len(parts), *x.shape[axis:])
        b.op("Pack", parts, x.dtype, shape, f"axis = {written} : i64")


def take_apart(b, x):
    axis, written = axis_of(b, len(x.shape) or 1)
    count = x.shape[axis] if x.shape else None
    if count not in (1, 2, 3):
        return
    if b.chance(0.5):
        forms = [(x.dtype, resized(x.shape, axis, 1))] * count
        parts, join = b.ops("Split", [indices(b, written), x], forms), concat
    else:
        forms = [(x.dtype, resized(x.shape, axis))] * count
        parts, join = b.ops("Unpack", [x], forms, f"axis = {written} : i64"), pack
    if b.chance(0.7) and (count > 1 or join is pack):
        join(b, parts[0], parts[::-1] if b.chance(0.2) else parts)


def cut(b, x):
    if not x.shape or not isinstance(size := x.shape[0], int) or not size:
        return
    start, rest = b.rng.choice([0, b.rng.randrange(size)]), len(x.shape) - 1
    kind, shape = b.rng.randrange(4), (size - start, *x.shape[1:])
    if kind == 0:
        b.op(
            "Slice",
            [x, indices(b, [start] + [0] * rest), indices(b, [-1] * (rest + 1))],
            x.dtype,
            shape,
        )
    elif kind == 1:
        rows = indices(b, b.rng.sample(range(size), size - start))
        b.op("GatherV2", [x, rows, indices(b, 0)], x.dtype, shape)
    else:
        bounds = [indices(b, [n]) for n in (start, start + 1 if kind == 2 else size, 1)]
        mask = f"shrink_axis_mask = {int(kind == 2)} : i64"
        b.op("StridedSlice", [x, *bounds], x.dtype, x.shape[1:] if kind == 2 else shape, mask)


def grow(b, x):
    if not x.shape or not is_small([2 * d if isinstance(d, int) else d for d in x.shape]):
        return
    extra = [int(isinstance(dim, int) and b.chance(0.4)) for dim in x.shape]
    if b.chance(0.4):
        shape = [dim + 1 if more else dim for dim, more in zip(x.shape, extra)]
        b.op("Pad", [x, indices(b, [[more, 0] for more in extra])], x.dtype, shape)
    elif b.chance(0.5) or not x.is_static:
        shape = [dim * 2 if more else dim for dim, more in zip(x.shape, extra)]
        b.op("Tile", [x, indices(b, [1 + more for more in extra])], x.dtype, shape)
    else:
        shape = [2 if more and dim == 1 else dim for dim, more in zip(x.shape, extra)]
        y = b.op("BroadcastTo", [x, indices(b, shape)], x.dtype, shape)
        binary(b, y)


def measure(b, x):
    name = b.rng.choice(["Shape", "Shape", "Size", "Rank"])
    if name != "Shape" or not x.shape:
        b.op(name.replace("Shape", "Size"), [x], "i32", ())
        return
    dims = b.op("Shape", [x], "i32", [len(x.shape)])
    if b.chance(0.5):
        cut(b, dims)
        return
    filled = b.op("Fill", [dims, constant(b, x.dtype, ())], x.dtype, x.shape)
    combine(
        b, "LogicalAnd" if x.dtype == "i1" else b.rng.choice(["AddV2", "Mul"]), b.alike(x), filled
    )


def reduce(b, x):
    names = ["All", "Any"] if x.dtype == "i1" else ["Sum", "Sum", "Max", "Min", "Prod"]
    axes = b.rng.sample(range(len(x.shape)), b.rng.randint(0, len(x.shape)))
    keep = b.chance(0.5)
    shape = [1 if i in axes else dim for i, dim in enumerate(x.shape) if keep or i not in axes]
    name = b.rng.choice(names + ["Mean"] * (x.dtype in FLOATS))
    b.op(name, [x, indices(b, axes)], x.dtype, shape, f"keep_dims = {str(keep).lower()}")


def dense_layer(b, x):
    if len(x.shape) != 2 or x.dtype not in ("f32", "f64", "i32"):
        return
    x = transpose(b, x) if b.chance(0.5) else x
    flips = [b.chance(0.3), b.chance(0.3)]
    rows, inner = x.shape[:: -1 if flips[0] else 1]
    if not isinstance(inner, int) or inner > 8:
        return
    weights = constant(b, x.dtype, (2, inner) if flips[1] else (inner, 2))
    name, *flags = b.rng.choice(
        [("MatMul", "transpose_a", "transpose_b"), ("BatchMatMulV2", "adj_x", "adj_y")]
    )
    attrs = ", ".join(f"{flag} = {str(flip).lower()}" for flag, flip in zip(flags, flips))
    y = b.op(name, [x, b.alike(weights)], x.dtype, (rows, 2), attrs)
    if b.chance(0.5):
        b.op("BiasAdd", [y, constant(b, x.dtype, (2,))], x.dtype, y.shape)


STEPS = [
    *[unary, binary, binary] * 3,
    *[forward, compare, cast, reshape, transpose, dense_layer] * 2,
    *[select, add_many, expand, concat, pack, take_apart, cut, grow, measure, reduce],
]
