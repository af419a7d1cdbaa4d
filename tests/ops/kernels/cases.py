"""For each kernel, a maker of random operands and attributes. Most are valid; some are not."""

import numpy as np

from saturate.ops.dtypes import from_numpy, is_float, to_numpy

FLOATS = ["f32", "f32", "f64", "f16", "bf16"]
WIDE = ["f32", "f64"]
INTEGERS = ["i32", "i64", "i8", "ui8"]
COMPLEX = ["complex<f32>"]
ANY = ["f32", "i32", "i1", "i64", "!tf_type.string"]
EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -1.5, 2.5, 3.0, 6.0, 1e-20, 1e20, np.nan, np.inf, -np.inf]


class Draw:
    def __init__(self, random, floats, integers):
        self.random, self.floats, self.integers = random, floats, integers
        self.choice, self.between = random.choice, random.randint

    def shape(self, rank=None, least=0):
        sizes = [size for size in (0, 1, 1, 2, 2, 3, 3, 5) if size >= least]
        return [self.choice(sizes) for _ in range(self.between(0, 3) if rank is None else rank)]

    def array(self, dtype, shape, tame=False):
        """With edge values, unless it is `tame`."""
        target = to_numpy(dtype)
        if target.kind == "c":
            return (self.array("f32", shape, True) + 1j * self.array("f32", shape, True)).astype(
                target
            )
        if target.kind in "bO":
            pool = [False, True] if target.kind == "b" else [b"", b"a", b"bc"]
        elif is_float(dtype):
            pool = [self.random.uniform(-4, 4) for _ in range(8)]
            pool += [] if tame else EDGES + self.floats
        else:
            limits = np.iinfo(target)
            pool = [0, 1, 2, 3, 7, -1, -2] + (
                [] if tame else [limits.min, limits.max, *self.integers]
            )
            pool = [n for n in pool if limits.min <= n <= limits.max]
        if self.flag():  # so that one zero divisor or NaN does not hide all else
            pool = self.random.sample(pool, 2)
        with np.errstate(all="ignore"):
            x = np.array(self.random.choices(pool, k=int(np.prod(shape))), target).reshape(shape)
            if is_float(dtype):  # TensorFlow may flush denormals
                x[np.abs(x.astype(float)) < (1e-4 if dtype == "f16" else 1e-37)] *= 0
        return x

    def tensor(self, dtypes, rank=None, least=0, tame=False):
        return self.array(self.choice(dtypes), self.shape(rank, least), tame)

    def like(self, x, shape=None, tame=False):
        return self.array(from_numpy(x.dtype), x.shape if shape is None else shape, tame)

    def partner(self, x):
        shapes = [x.shape, x.shape, (), x.shape[-1:], [1] * x.ndim, (2, *x.shape), (2,)]
        return self.like(x, self.choice(shapes))

    def flag(self):
        return self.random.random() < 0.5

    def axis(self, x, extra=0):
        return self.between(
            -x.ndim - extra, x.ndim + extra - (self.random.random() < 0.9 and x.ndim + extra > 0)
        )

    def ints(self, count, low, high):
        return i32([self.between(low, high) for _ in range(count)])

    def indices(self, shape, size):
        high = max(size - (self.random.random() < 0.9), 0)
        return self.ints(int(np.prod(shape)), 0, high).reshape(shape)


def i32(values):
    return np.array(values, np.int32)


CASES = {}
"""Each gives (operands, attributes), with a list for a variadic operand."""


def case(names):
    def register(function):
        CASES.update({f"tf.{name}": function for name in names.split()})
        return function

    return register


def unary(names, dtypes, **attrs):
    case(names)(lambda d: ([d.array(d.choice(dtypes), d.choice([d.shape(), [37]]))], attrs))


def binary(names, dtypes):
    @case(names)
    def make(d):
        x = d.array(d.choice(dtypes), d.choice([d.shape(), [37]]))
        return [x, d.partner(x)][:: d.choice([1, -1])], {}


unary("Neg Square", FLOATS + INTEGERS[:3] + COMPLEX)
unary("Abs Sign Round Relu Relu6", FLOATS + INTEGERS[:2])
unary("Reciprocal Inv Sqrt Floor Ceil Rint IsNan IsInf IsFinite Rsqrt Exp Expm1 Log Log1p", FLOATS)
unary("Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc Sigmoid", FLOATS)
unary("Softsign Softplus Elu Selu L2Loss", FLOATS)
unary("LeakyRelu", FLOATS, alpha=0.3)
unary("LogicalNot", ["i1"])
unary("Invert", INTEGERS)
unary("Real Imag Conj ComplexAbs", COMPLEX)
unary("Identity Snapshot StopGradient PreventGradient DeepCopy GuaranteeConst", ANY)
unary("Shape Size Rank ZerosLike ToBool", ANY)
unary("OnesLike Where", ANY[:4])
binary("Add", ANY[:2] + ANY[3:])
binary("AddV2 Sub Mul Div", FLOATS + INTEGERS + COMPLEX)
binary("RealDiv DivNoNan MulNoNan Xdivy Xlogy Xlog1py Atan2", FLOATS)
binary("Complex", ["f32"])
binary("FloorDiv FloorMod Maximum Minimum Less LessEqual Greater GreaterEqual", FLOATS + INTEGERS)
binary("Mod TruncateMod Pow SquaredDifference", WIDE + INTEGERS[:2])
binary("TruncateDiv BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", INTEGERS)
binary("LogicalAnd LogicalOr", ["i1"])


@case("Equal NotEqual")
def _(d):
    x = d.tensor(ANY)
    return [x, d.partner(x)], {"incompatible_shape_error": d.flag()}


@case("SigmoidGrad TanhGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad EluGrad SoftplusGrad")
@case("SeluGrad SoftsignGrad")
def _(d):
    x = d.tensor(FLOATS, tame=True)
    return [x, d.like(x, tame=True)], {}


@case("ReluGrad Relu6Grad LeakyReluGrad")
def _(d):
    x = d.tensor(FLOATS)
    return [x, d.like(x)], {}


@case("ClipByValue")
def _(d):
    x = d.tensor(["f32", "i32"])
    return [x, *(d.like(x, d.choice([(), x.shape]), tame=True) for _ in range(2))], {}


@case("AddN IdentityN ShapeN")
def _(d):
    x = d.tensor(WIDE + INTEGERS)
    return [[x, *(d.like(x) for _ in range(d.between(0, 3)))]], {}


@case("Select")
def _(d):
    x = d.tensor(ANY)
    return [d.array("i1", d.choice([(), x.shape, x.shape[:1], x.shape[-1:]])), x, d.like(x)], {}


@case("SelectV2")
def _(d):
    x = d.tensor(ANY)
    return [d.array("i1", d.partner(x).shape), x, d.partner(x)], {}


@case("Cast")
def _(d):
    source, target = (d.choice([*FLOATS, *INTEGERS, "i1", "ui64", *COMPLEX]) for _ in range(2))
    return [d.array(source, d.choice([[], [2], [37]]))], {"DstT": to_numpy(target)}


@case("Bitcast")
def _(d):
    dtypes = ["f32", "i32", "i64", "i16"]
    return [d.tensor(dtypes, tame=True)], {"type": to_numpy(d.choice(dtypes))}


case("EnsureShape")(lambda d: ([d.tensor(ANY, 2)], {"shape": (None, d.between(1, 2))}))
case("Fill")(lambda d: ([d.ints(d.between(0, 3), -1, 4), d.tensor(ANY, 0)], {}))
case("Empty")(lambda d: ([i32(d.shape())], {"dtype": to_numpy("f32"), "init": True}))
case("InvertPermutation")(lambda d: ([i32(d.random.sample(range(d.between(4, 5)), 4))], {}))
case("BroadcastTo")(lambda d: ([x := d.tensor(ANY), i32(d.partner(x).shape)], {}))
case("Unique")(lambda d: ([d.tensor(INTEGERS, 1)], {}))


@case("Range")
def _(d):
    x = d.tensor(WIDE + INTEGERS[:2], 0, tame=True)
    return [x, d.like(x, tame=True), d.like(x, tame=True)], {}


@case("Reshape")
def _(d):
    x = d.tensor(ANY)
    dims = d.choice([x.shape[::-1], [-1], [-1, *x.shape[1:]], [2, -1], [x.size, 1], [0, -1]])
    return [x, i32(dims)], {}


@case("ExpandDims")
def _(d):
    x = d.tensor(ANY)
    return [x, i32(d.axis(x, 1))], {}


@case("Squeeze")
def _(d):
    x = d.tensor(ANY)
    return [x], {"squeeze_dims": [d.axis(x) for _ in range(d.between(0, 2))]}


@case("Transpose ConjugateTranspose")
def _(d):
    x = d.tensor(["f32", "i32", *COMPLEX])
    return [x, i32([a - x.ndim * d.flag() for a in d.random.sample(range(x.ndim), x.ndim)])], {}


@case("BroadcastArgs BroadcastGradientArgs")
def _(d):
    x = d.tensor(["i1"])
    return [i32(each.shape) for each in (x, d.partner(x))][:: d.choice([1, -1])], {}


@case("Tile")
def _(d):
    x = d.tensor(ANY)
    return [x, d.ints(x.ndim, 0, 3)], {}


def padded(d):
    x = d.tensor(ANY[:4])
    return [x, d.ints(2 * x.ndim, 0, d.between(1, 2)).reshape(-1, 2)]


case("Pad")(lambda d: (padded(d), {}))
case("PadV2")(lambda d: ([*(operands := padded(d)), d.like(operands[0], ())], {}))
case("MirrorPad")(lambda d: (padded(d), {"mode": d.choice(["REFLECT", "SYMMETRIC"])}))


@case("ReverseV2")
def _(d):
    x = d.tensor(ANY, least=1)
    return [x, i32([d.axis(x) for _ in range(d.between(0, 2))])], {}


@case("Pack")
def _(d):
    x = d.tensor(ANY)
    return [[x, *(d.like(x) for _ in range(d.between(0, 2)))]], {"axis": d.axis(x, 1)}


@case("Unpack")
def _(d):
    x = d.tensor(ANY, d.between(1, 3), least=1)
    axis = d.between(-x.ndim, x.ndim - 1)
    return [x], {"axis": axis, "num": d.choice([x.shape[axis]] * 5 + [2])}


def joined(d):
    x = d.tensor(ANY, d.between(1, 3))
    axis = d.between(-x.ndim, x.ndim - 1)
    other = list(x.shape)
    other[d.choice([axis] * 5 + [0])] = d.between(0, 3)
    return i32(axis), [x, d.like(x, other)]


case("Concat")(lambda d: (joined(d), {}))
case("ConcatV2")(lambda d: (joined(d)[::-1], {}))


@case("ConcatOffset")
def _(d):
    axis, parts = joined(d)
    return [axis, [i32(part.shape) for part in parts]], {}


@case("Split")
def _(d):
    x = d.tensor(ANY, d.between(1, 3))
    return [i32(d.axis(x)), x], {"num_split": d.between(1, 3)}


@case("SplitV")
def _(d):
    x = d.tensor(ANY, d.between(1, 3))
    return [x, i32([1, d.choice([-1, -1, 1, 2])]), i32(d.axis(x))], {"num_split": 2}


@case("Slice")
def _(d):
    x = d.tensor(ANY)
    return [x, d.ints(x.ndim, 0, 1), d.ints(x.ndim, -1, 1)], {}


def strided(d, x):
    count = d.between(1, x.ndim + 1)
    steps = i32([d.choice([1, 1, 1, 2, -1, -2]) for _ in range(count)])
    masks = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    attrs = {f"{mask}_mask": d.choice([0, d.between(0, 2**count - 1)]) for mask in masks}
    return [d.ints(count, -3, 3), d.ints(count, -4, 6), steps], attrs


@case("StridedSlice")
def _(d):
    x = d.tensor(ANY, d.between(1, 3))
    bounds, attrs = strided(d, x)
    return [x, *bounds], attrs


@case("StridedSliceGrad")
def _(d):
    start, step = d.between(0, 4), d.between(1, 2)
    dy = d.array("f32", [len(range(start, 5, step)), 2])
    return [i32([5, 2]), i32([start]), i32([5]), i32([step]), dy], {}


@case("Gather")
def _(d):
    x = d.tensor(ANY, d.between(1, 3))
    return [x, d.indices(d.shape(), len(x))], {}


@case("GatherV2")
def _(d):
    x = d.tensor(ANY, d.between(1, 3))
    axis = d.between(0, x.ndim - 1)
    batch = d.between(0, axis)
    indices = d.indices([*x.shape[:batch], *d.shape(d.between(0, 2))], x.shape[axis])
    return [x, indices, i32(axis - x.ndim * d.flag())], {"batch_dims": batch}


@case("GatherNd")
def _(d):
    x = d.tensor(ANY, 3, least=2)
    return [x, d.indices([*d.shape(d.between(0, 2)), d.between(1, 3)], 2)], {}


@case("ScatterNd")
def _(d):
    rows = d.between(1, 4)
    return [d.indices([rows, 1], 3), d.array(d.choice(["f32", "i32"]), [rows, 2]), i32([3, 2])], {}


@case("TensorScatterUpdate TensorScatterAdd TensorScatterSub")
def _(d):
    x, rows, depth = d.tensor(["f32", "i32"], 3, least=2), d.between(1, 3), d.between(1, 3)
    return [x, d.indices([rows, depth], 2), d.like(x, [rows, *x.shape[depth:]])], {}


@case("Roll")
def _(d):
    x, count = d.tensor(ANY[:4], d.between(1, 3)), d.between(1, 2)
    return [x, d.ints(count, -7, 7), i32([d.axis(x) for _ in range(count)])], {}


@case("UnsortedSegmentSum")
def _(d):
    x = d.tensor(["f32", "i32"], d.between(1, 3))
    return [x, d.indices(x.shape[: d.between(1, x.ndim)], 4) - 1, i32(3)], {}


@case("DynamicStitch")
def _(d):
    row = d.shape(d.between(0, 2), least=1)
    indices = [i32(d.random.sample(range(3), 3)), d.indices(d.shape(d.between(0, 2)), 3)]
    return [indices, [d.array("f32", [*index.shape, *row]) for index in indices]], {}


@case("OneHot")
def _(d):
    indices, on = d.indices(d.shape(), 5) - 1, d.tensor(ANY, 0)
    return [indices, i32(d.between(0, 4)), on, d.like(on)], {"axis": d.between(-1, indices.ndim)}


case("TopKV2")(lambda d: ([d.tensor(["f32", "i32"], 2, 1), i32(d.between(0, 3))], {}))


@case("ReverseSequence")
def _(d):
    x, (batch, sequence) = d.tensor(ANY[:4], 3, least=1), d.random.sample(range(3), 2)
    lengths = d.indices([x.shape[batch]], x.shape[sequence] + 1)
    return [x, lengths], {"batch_dim": batch, "seq_dim": sequence}


case("MatrixBandPart")(
    lambda d: ([d.tensor(ANY[:4], 3, 1), i32(d.between(-1, 2)), i32(d.between(-1, 2))], {})
)


def reduction(names, dtypes):
    @case(names)
    def make(d):
        x = d.tensor(dtypes)
        axes = d.choice([d.axis(x), d.random.sample(range(x.ndim), d.between(0, x.ndim))])
        return [x, i32(axes)], {"keep_dims": d.flag()}


reduction("Sum Prod Mean Max Min", FLOATS + INTEGERS[:3])
reduction("All Any", ["i1"])


@case("ArgMax ArgMin")
def _(d):
    x = d.tensor(["f32", "i32", "i8", "i1"], d.between(1, 3))
    return [x, i32(d.axis(x))], {}


@case("Cumsum Cumprod")
def _(d):
    x = d.tensor(["f32", "i32"], d.between(1, 3))
    return [x, i32(d.axis(x))], {"exclusive": d.flag(), "reverse": d.flag()}


def product(names, flags, ranks):
    @case(names)
    def make(d):
        x, flips = d.tensor(["f32", "f64", "i32", *COMPLEX], d.choice(ranks)), (d.flag(), d.flag())
        shape = [x.shape[-1 - flips[0]], d.between(0, 3)][:: -1 if flips[1] else 1]
        y = d.like(x, [*x.shape[d.choice([0, 0, 1]) : -2], *shape])
        return [x, y], dict(zip(flags, flips))


product("MatMul", ("transpose_a", "transpose_b"), [2])
product("BatchMatMul BatchMatMulV2", ("adj_x", "adj_y"), [2, 3, 4])


@case("BatchMatMulV3")
def _(d):
    operands, attrs = CASES["tf.BatchMatMulV2"](d)
    return operands, {**attrs, "Tout": operands[0].dtype}


@case("Einsum")
def _(d):
    equation = d.choice(
        ["ab,bc->ac", "abc,cde->abde", "ab->ba", "aa->a", "ab,cb->", "abc,adc->dab"]
    )
    sizes = dict(zip("abcde", d.shape(5, least=1)))
    terms = equation.partition("->")[0].split(",")
    operands = [d.array("f32", [sizes[label] for label in term], True) for term in terms]
    return [operands], {"equation": equation}


def sliding(d, channels=2):
    images = d.array("f32", [d.between(1, 2), d.between(3, 7), d.between(3, 7), channels], True)
    stride = d.between(1, 2)
    return images, {"strides": [1, stride, stride, 1], "padding": d.choice(["SAME", "VALID"])}


@case("Conv2D DepthwiseConv2dNative")
def _(d):
    images, attrs = sliding(d, d.choice([2, 2, 4]))
    if d.flag():
        attrs |= {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 2, 1, 0, 0]}
    if d.flag() and attrs["padding"] == "SAME":
        attrs["dilations"] = [1, 2, 1, 1]
    return [images, d.array("f32", [d.between(1, 3), d.between(1, 3), 2, 2], True)], attrs


@case("MaxPool AvgPool")
def _(d):
    images, attrs = sliding(d)
    return [d.like(images, tame=d.flag())], {**attrs, "ksize": [1, d.between(1, 3), 2, 1]}


def pooled_shape(images, attrs, window, channels):
    cuts = [(n - 1) * (attrs["padding"] == "VALID") for n in window]
    sizes = [-(-(n - cut) // attrs["strides"][1]) for n, cut in zip(images.shape[1:], cuts)]
    return [len(images), *sizes, channels]


@case("Conv2DBackpropInput")
def _(d):
    (images, attrs), filters = sliding(d), d.array("f32", [d.between(1, 3), 2, 2, 3], True)
    dy = d.array("f32", pooled_shape(images, attrs, filters.shape[:2], 3), True)
    return [i32(images.shape), filters, dy], attrs


@case("Conv2DBackpropFilter")
def _(d):
    (sizes, filters, dy), attrs = CASES["tf.Conv2DBackpropInput"](d)
    return [d.array("f32", sizes, True), i32(filters.shape), dy], attrs


@case("MaxPoolGrad")
def _(d):
    (images,), attrs = CASES["tf.MaxPool"](d)
    dy = d.array("f32", pooled_shape(images, attrs, attrs["ksize"][1:3], 2), True)
    return [images, dy, dy], attrs


@case("AvgPoolGrad")
def _(d):
    (images, _, dy), attrs = CASES["tf.MaxPoolGrad"](d)
    return [i32(images.shape), dy], attrs


def volume(d):
    images = d.array("f32", [1, *(d.between(2, 5) for _ in range(3)), 2], True)
    return images, {
        "strides": [1, 1, d.between(1, 2), 2, 1],
        "padding": d.choice(["SAME", "VALID"]),
    }


@case("Conv3D")
def _(d):
    images, attrs = volume(d)
    return [images, d.array("f32", [2, 1, d.between(1, 2), 2, 3], True)], attrs


@case("MaxPool3D AvgPool3D")
def _(d):
    images, attrs = volume(d)
    return [images], {**attrs, "ksize": [1, 2, d.between(1, 2), 2, 1]}


@case("SpaceToBatchND BatchToSpaceND")
def _(d):
    count = d.between(1, 2)
    x = d.array("i32", [d.choice([2, 4]), *d.shape(d.between(2, 3), least=1)])
    return [x, d.ints(count, 1, 2), d.ints(2 * count, 0, 1).reshape(-1, 2)], {}


@case("SpaceToDepth DepthToSpace")
def _(d):
    return [d.array("f32", [2, d.choice([2, 3, 4]), 4, d.choice([2, 4, 8])])], {"block_size": 2}


@case("ResizeNearestNeighbor ResizeBilinear")
def _(d):
    mode = d.choice([{}, {"align_corners": True}, {"half_pixel_centers": True}])
    return [d.tensor(["f32", "i32"], 4, least=1, tame=True), d.ints(2, 1, 9)], mode


@case("StringFormat")
def _(d):
    operands = [d.tensor([*ANY, "f64", "f16"], least=1) for _ in range(d.between(1, 2))]
    return [operands], {"template": "x: %s;" * len(operands), "summarize": d.choice([-1, 1, 2])}


case("AsString")(lambda d: ([d.tensor(["i32", "i64", "i8", "i1"])], {}))
case("StringJoin")(lambda d: ([[x := d.tensor(ANY[4:]), d.partner(x)]], {"separator": ", "}))


@case("BiasAdd")
def _(d):
    x, layout = d.tensor(FLOATS + INTEGERS, d.between(2, 4)), d.choice(["NHWC", "NCHW"])
    return [x, d.like(x, [x.shape[1 if layout == "NCHW" else -1]])], {"data_format": layout}


case("BiasAddV1")(lambda d: ([x := d.tensor(WIDE, 3), d.like(x, x.shape[-1:])], {}))
case("BiasAddGrad")(lambda d: ([d.tensor(WIDE, 4)], {"data_format": d.choice(["NHWC", "NCHW"])}))
case("Softmax LogSoftmax")(lambda d: ([d.tensor(FLOATS, d.between(1, 3), tame=d.flag())], {}))


@case("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def _(d):
    x = d.tensor(["f32"], 4, least=1, tame=True)
    parameters = [np.abs(d.like(x, x.shape[-1:], True)) for _ in range(4)]
    attrs = {
        "is_training": d.flag(),
        "epsilon": 0.5,
        "exponential_avg_factor": d.choice([1.0, 0.25]),
    }
    return [x, *parameters], attrs


@case("FusedBatchNormGrad FusedBatchNormGradV2")
def _(d):
    (x, *parameters), _ = CASES["tf.FusedBatchNorm"](d)
    return [d.like(x, tame=True), x, *parameters[:3]], {"is_training": d.flag(), "epsilon": 0.5}


@case("FusedBatchNormGradV3")
def _(d):
    operands, attrs = CASES["tf.FusedBatchNormGrad"](d)
    return [*operands, d.array("f32", [])], attrs


@case("SoftmaxCrossEntropyWithLogits")
def _(d):
    x = d.tensor(WIDE, 2, least=1, tame=True)
    return [x, d.like(x, tame=True)], {}


@case("SparseSoftmaxCrossEntropyWithLogits")
def _(d):
    x = d.tensor(WIDE, 2, least=1, tame=True)
    return [x, d.indices(x.shape[:1], x.shape[1])], {}


def seed(d):
    return d.array(d.choice(INTEGERS[:2]), [2])


case("StatelessRandomGetKeyCounter")(lambda d: ([seed(d)], {}))
case("StatelessRandomUniform StatelessRandomNormal")(
    lambda d: ([i32(d.shape()), seed(d)], {"dtype": to_numpy(d.choice(FLOATS))})
)
case("StatelessRandomUniformV2 StatelessRandomNormalV2")(
    lambda d: (
        [i32(d.shape()), d.array("ui64", [1]), d.array("ui64", [2]), i32(d.choice([1, 3]))],
        {"dtype": to_numpy(d.choice(FLOATS))},
    )
)
