"""Rules bring no pattern into the output that TensorFlow's runtime gets wrong."""

import pytest

import saturate
from saturate.errors import SaturateError
from saturate.extract.avoided import avoided_nodes
from saturate.optimize.session import Session
from saturate.options import Options

WINDOW = (
    'strides = [1, 1, 1, 1], padding = "EXPLICIT", explicit_paddings = [0, 0, 1, 0, 0, 0, 0, 0]'
)


def program(arguments, *steps):
    """Each step is `(op, operands, shape, attributes?)`; operands count arguments, then steps."""
    types = [f"tensor<{shape}xf32>" for shape in arguments]
    signature = ", ".join(f"%v{i}: {type}" for i, type in enumerate(types))
    lines = []
    for name, operands, shape, *attributes in steps:
        names, taken = (
            ", ".join(x) for x in ([f"%v{i}" for i in operands], [types[i] for i in operands])
        )
        types.append(f"tensor<{shape}xf32>" if operands else f"tensor<{shape}>")
        op = f'"tf.{name}"({names}) {{{"".join(attributes)}}}'
        lines.append(f"%v{len(types) - 1} = {op} : ({taken}) -> {types[-1]}")
    body = "\n".join([*lines, f"return %v{len(types) - 1} : {types[-1]}"])
    return f"func.func @f({signature}) -> {types[-1]} {{\n{body}\n}}"


def constant(value, type):
    return "Const", [], type, f"value = dense<{value}> : tensor<{type}>"


def ints(*values):
    return constant(list(values), f"{len(values)}xi32")


def biased(bias, *more):
    product = "MatMul", [0, 1], "2x3"
    return program(
        ["2x4", "4x3", bias],
        product,
        ints(2, 3),
        ("BroadcastTo", [2, 4], "2x3"),
        ("AddV2", [5, 3], "2x3"),
        *more,
    )


TRANSPOSED = program(
    ["3x4", "4x2", "1x3"],
    ("MatMul", [0, 1], "3x2"),
    ints(1, 0),
    ("Transpose", [3, 4], "2x3"),
    ("AddV2", [5, 2], "2x3"),
)
DEPTHWISE = program(
    ["1x2x2x3", "1x1x3x1", "3"],
    ("DepthwiseConv2dNative", [0, 1], "1x3x2x3", WINDOW),
    ints(1, 3, 2, 3),
    ("BroadcastTo", [2, 4], "1x3x2x3"),
    ("AddV2", [3, 5], "1x3x2x3"),
)
RECTIFIED = biased("3", ("Relu", [6], "2x3"))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (TRANSPOSED, "tf.Transpose"),
        (biased("1x3"), "tf.BroadcastTo"),
        (DEPTHWISE, "tf.BroadcastTo"),
        (RECTIFIED, "tf.BroadcastTo"),
    ],
    ids=["transposed", "row", "depthwise", "relu"],
)
def test_only_the_runtime_forgoes_the_rewrite(text, kept):
    assert kept not in str(saturate.optimize(text).module)
    assert kept in str(saturate.optimize(text, for_runtime=True).module)


@pytest.mark.parametrize(("text", "assume"), [(biased("3"), ()), (RECTIFIED, "no_nan")])
def test_a_harmless_pattern_is_made(text, assume):
    result = saturate.optimize(text, for_runtime=True, assume=assume)
    assert "tf.BroadcastTo" not in str(result.module)


def test_a_run_that_a_limit_ends_avoids_as_much():
    result = saturate.optimize(
        TRANSPOSED, rules="transpose_matmul", for_runtime=True, iteration_limit=1
    )
    assert result.stats.rules["transpose_matmul"].applied
    assert "tf.Transpose" in str(result.module)


def test_what_the_input_has_stays(tmp_path):
    (tmp_path / "my.rules").write_text("import default\navoid tf.Abs(_)")
    text = program(["2"], ("Neg", [0], "2"), ("Abs", [1], "2"))
    assert saturate.optimize(text).stats.ops_after == 1
    assert saturate.optimize(text, rules=[tmp_path / "my.rules"]).stats.ops_after == 2


def test_a_pattern_may_pick_a_result(tmp_path):
    rules = "rule r: tf.Neg(tf.Neg(x)) => tf.Abs(x)\navoid tf.Abs(tf.Unique(_)[0])"
    (tmp_path / "my.rules").write_text(rules)
    text = """
    func.func @f(%a: tensor<2xf32>) -> tensor<?xf32> {
      %0:2 = "tf.Unique"(%a) : (tensor<2xf32>) -> (tensor<?xf32>, tensor<2xi32>)
      %1 = "tf.Neg"(%0#0) : (tensor<?xf32>) -> tensor<?xf32>
      %2 = "tf.Neg"(%1) : (tensor<?xf32>) -> tensor<?xf32>
      return %2 : tensor<?xf32>
    }"""
    result = saturate.optimize(text, rules=[tmp_path / "my.rules"])
    assert result.stats.rules["r"].applied and "tf.Abs" not in str(result.module)


def test_a_pattern_starts_with_an_op(tmp_path):
    (tmp_path / "my.rules").write_text("avoid const _")
    with pytest.raises(SaturateError, match="must start with an op"):
        saturate.optimize(TRANSPOSED, rules=[tmp_path / "my.rules"])


IMAGE, STRIDES = "1x2x2x3", 'padding = "SAME", strides = [1, 1, 1, 1]'


def padded(pads, shape):
    return program(
        [IMAGE, "1x1x3x3"],
        constant(pads, "4x2xi32"),
        ("Pad", [0, 2], shape),
        ("Conv2D", [3, 1], shape, STRIDES),
    )


def leaky(slope):
    return program(["2"], constant(slope, "f32"), ("Mul", [0, 1], "2"), ("Maximum", [2, 0], "2"))


def masked(batch):
    return program(
        ["1x3x2x2", f"{batch}x1x2x2"],
        constant(0.5, "f32"),
        ("BatchMatMulV2", [0, 0], "1x3x2x2"),
        ("Mul", [3, 2], "1x3x2x2"),
        ("AddV2", [4, 1], f"{batch}x3x2x2"),
    )


def shortcut(activation):
    return program(
        ["2x2", "2"],
        ("MatMul", [0, 0], "2x2"),
        ("BiasAdd", [2, 1], "2x2"),
        ("AddV2", [0, 3], "2x2"),
        (activation, [4], "2x2"),
    )


def norm(*steps, keeps="true"):
    """Before the `steps`, 0 is the input, 1 an axis, 2 a constant and 3 the mean."""
    return program(
        ["2x2"],
        ints(1),
        constant([0.5, 2.0], "2xf32"),
        ("Mean", [0, 1], "2x1" if keeps == "true" else "2", f"keep_dims = {keeps}"),
        *((name, operands, "*") for name, *operands in steps),
    )


SCALED = ("Rsqrt", 0), ("Mul", 4, 2), ("Mul", 0, 5)
NORMS = [
    [("SquaredDifference", 0, 3), ("Mean", 4, 1), ("AddV2", 5, 2), ("Rsqrt", 6)],
    [("Sub", 0, 3), ("Square", 4), ("Mean", 5, 1), ("Add", 2, 6), ("Rsqrt", 7)],
    [*SCALED, ("Mul", 3, 5), ("Sub", 2, 7), ("Add", 6, 8)],
    [*SCALED, ("Mul", 3, 5), ("Neg", 7), ("AddV2", 8, 2), ("AddV2", 6, 9)],
    [("Rsqrt", 0), ("Sub", 0, 3), ("Mul", 5, 4), ("Mul", 6, 2), ("AddV2", 7, 2)],
]


def batch_norm(result):
    image, vector = "tensor<1x2x2x1xf32>", "tensor<2xf32>"
    return f"""
    func.func @f(%x: tensor<?xf32>, %s: tensor<?xi32>, %c: tensor<f32>) -> tensor<*xf32> {{
      %0 = "tf.Reshape"(%x, %s) : (tensor<?xf32>, tensor<?xi32>) -> {image}
      %1 = "tf.Fill"(%s, %c) : (tensor<?xi32>, tensor<f32>) -> {vector}
      %2:6 = "tf.FusedBatchNormV3"(%0, %1, %1, %x, %x) {{data_format = "NCHW"}}
        : ({image}, {vector}, {vector}, tensor<?xf32>, tensor<?xf32>)
        -> ({image}, {", ".join(["tensor<*xf32>"] * 5)})
      %3 = "tf.Reshape"(%2#0, %s) : ({image}, tensor<?xi32>) -> tensor<*xf32>
      %4 = "tf.Mul"(%3, %x) : (tensor<*xf32>, tensor<?xf32>) -> tensor<*xf32>
      %5 = "tf.{result}"(%4, %x) : (tensor<*xf32>, tensor<?xf32>) -> tensor<*xf32>
      return %5 : tensor<*xf32>
    }}"""


def largest(axis, shape):
    return program(["?x3"], ints(axis), ("Exp", [0], "?x3"), ("Max", [2, 1], shape))


def test_signs_do_not_make_a_norm_that_is_fused():
    text = norm(*SCALED, ("Neg", 3), ("Mul", 7, 5), ("AddV2", 8, 2), ("AddV2", 6, 9))
    assert "tf.Sub" in str(saturate.optimize(text).module)
    assert "tf.Sub" not in str(saturate.optimize(text, for_runtime=True).module)


@pytest.mark.parametrize(
    ("hazard", "near_miss"),
    [
        (
            padded([[1, 0], [0, 0], [0, 0], [0, 0]], "2x2x2x3"),
            padded([[0, 0], [1, 0], [0, 0], [0, 0]], "1x3x2x3"),
        ),
        (leaky(2.0), leaky(0.5)),
        (masked(2), masked(1)),
        (shortcut("Relu6"), shortcut("Elu")),
        (batch_norm("AddV2"), batch_norm("Sub")),
        (largest(0, "3"), largest(1, "?")),
        *((norm(*steps), norm(*steps, keeps="false")) for steps in NORMS),
    ],
    ids=["pad", "leaky", "mask", "shortcut", "batch_norm", "largest", *["norm"] * len(NORMS)],
)
def test_the_shipped_patterns(hazard, near_miss):
    for text in (hazard, near_miss):
        with Session(saturate.parse(text), Options(rules=(), for_runtime=True)) as session:
            found = avoided_nodes(session.egraph, session.ruleset, range(len(session.egraph.kind)))
        assert bool(found) == (text is hazard)
