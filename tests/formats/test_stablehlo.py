import re
import shutil

import numpy as np
import pytest

import saturate
from saturate.errors import SaturateError
from saturate.interpreter.inputs import arguments_of
from tests.corpus import ROOT, SHARED, needs_corpus
from tests.oracle import run_in_tensorflow
from tests.xla import run_in_xla

VECTOR = "tensor<2xf32>"
HANDLE = f"tensor<!tf_type.resource<{VECTOR}>>"
X, Y = np.float32([1, 2]), np.float32([10, 30])


def lower(program, **options):
    return saturate.optimize(program, target="stablehlo", **options).module


def returning(arguments, body):
    return f"func.func @f({arguments}) -> tensor<*xf32> {{ {body}\n return %r : tensor<*xf32> }}"


def weights(function, random):
    """Scaled so that activations neither die nor explode; a vector may be a variance."""
    for argument in arguments_of(function):
        shape = argument.type.shape
        if len(shape) == 1:
            yield random.uniform(0.5, 1.0, shape).astype(np.float32)
        else:
            fan_in = np.prod(shape[:-1]) if argument.is_variable else 1
            yield random.standard_normal(shape, np.float32) / np.float32(np.sqrt(fan_in))


def relative_error(path):
    """Of a lowered model under XLA, against the original under TensorFlow."""
    module = saturate.load(path)
    name, function = next(iter(module.functions.items()))
    inputs = list(weights(function, np.random.default_rng(0)))
    [outcome] = run_in_tensorflow(module, [inputs], name)
    [expected], [actual] = outcome.results, run_in_xla(lower(module), inputs)
    assert np.unique(expected).size > expected.size / 2, "the weights make the result trivial"
    return np.abs(actual / expected - 1).max()


def test_the_example_network_agrees_with_tensorflow(tf):
    assert relative_error(ROOT / "examples/convnet.mlir") < 1e-4


@needs_corpus
@pytest.mark.parametrize("model", ["resnet50", "mobilenetv2"])
def test_real_networks_agree_with_tensorflow(tf, model):
    assert relative_error(SHARED / f"models/{model}.mlir") < 1e-3


def test_a_graph_is_lowered_whatever_tensorflows_gradients_are(tf):
    with tf.Graph().as_default() as graph:
        tf.nn.relu6(tf.compat.v1.placeholder(tf.float32, [2]), name="y")
    assert "stablehlo.maximum" in str(lower(graph.as_graph_def(), outputs=["y"]))


def test_the_target_is_short_for_its_rules(command):
    path = ROOT / "examples/convnet.mlir"
    short = command("opt", path, "--target", "stablehlo")
    long = command("opt", path, "--rules", "default", "--rules", "stablehlo", "--illegal", "tf.*")
    assert short.exit_code == 0 and short.stdout == long.stdout
    assert '"stablehlo.convolution"' in short.stdout and '"tf.' not in short.stdout


def test_a_variable_that_a_callee_reads_becomes_an_argument():
    call = f'%r = "tf.StatefulPartitionedCall"(%v, %x) {{f = @g, config = "", config_proto = "", \
      executor_type = "", _XlaMustCompile = true}} : ({HANDLE}, {VECTOR}) -> tensor<*xf32>'
    callee = f"""
      func.func private @g(%v: {HANDLE}, %x: {VECTOR}) -> tensor<*xf32> {{
        %0 = "tf.ReadVariableOp"(%v) {{device = "/CPU:0"}} : ({HANDLE}) -> tensor<*xf32>
        %1 = "tf.StopGradient"(%0) {{device = "/GPU:0"}} : (tensor<*xf32>) -> tensor<*xf32>
        %2 = "tf.Sub"(%1, %x) : (tensor<*xf32>, {VECTOR}) -> tensor<*xf32>
        return %2 : tensor<*xf32>
      }}"""
    module = saturate.parse(returning(f"%v: {HANDLE}, %x: {VECTOR}", call) + callee)
    before = str(module)
    assert run_in_xla(lower(module), [Y, X])[0].tolist() == [9, 28]
    assert str(module) == before


def test_the_examples_in_the_manual_run(command, monkeypatch, tmp_path):
    pytest.importorskip("jax")
    page = (ROOT / "docs/stablehlo.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.S | re.M))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert command(*blocks["sh"].split()[1:]).exit_code == 0
    names = {}
    exec(blocks["python"], names)
    assert names["scores"].shape == (1, 10)

    (tmp_path / "own.rules").write_text(blocks["rules"])
    assert command("verify", "own.rules").exit_code == 0
    body = f'%r = "tf.TanhGrad"(%x, %y) : ({VECTOR}, {VECTOR}) -> tensor<*xf32>'
    lowered = lower(returning(f"%x: {VECTOR}, %y: {VECTOR}", body), rules=["own.rules"])
    assert run_in_xla(lowered, [X, Y])[0].tolist() == [0, -90]


def test_named_variables_follow_the_arguments():
    program = returning(
        "%i: tensor<2xi32>",
        f"""
        %a = "tf.VarHandleOp"() {{container = "", shared_name = "w"}} : () -> {HANDLE}
        %b = "tf.VarHandleOp"() {{container = "", shared_name = "w"}} : () -> {HANDLE}
        %c = "tf.VariableV2"() {{shape = #tf_type.shape<2>}}
          : () -> tensor<2x!tf_type.f32ref> loc("bias")
        %0 = "tf.ReadVariableOp"(%a) : ({HANDLE}) -> {VECTOR}
        %1 = "tf.ResourceGather"(%b, %i) : ({HANDLE}, tensor<2xi32>) -> {VECTOR}
        %2 = "tf.Identity"(%c) : (tensor<2x!tf_type.f32ref>) -> {VECTOR}
        %3 = "tf.Sub"(%0, %1) : ({VECTOR}, {VECTOR}) -> {VECTOR}
        %r = "tf.Mul"(%3, %2) : ({VECTOR}, {VECTOR}) -> tensor<*xf32>""",
    )
    lowered = lower(program)
    attrs = lowered.functions["main"].attrs.value("arg_attrs")
    assert [each.get("tf.resource_name") for each in attrs] == [None, "w", "bias"]
    assert run_in_xla(lowered, [np.int32([1, 0]), Y, X])[0].tolist() == [-20, 40]


@pytest.mark.parametrize(
    ("arguments", "body", "named"),
    [
        ("%x: tensor<?xf32>", '%r = "tf.Neg"(%x) : (tensor<?xf32>) -> tensor<*xf32>', "static"),
        (f"%x: {VECTOR}", f'%r = "tf.Lgamma"(%x) : ({VECTOR}) -> tensor<*xf32>', "tf.Lgamma"),
        (f"%x: {VECTOR}", f'%r = "my.Op"(%x) : ({VECTOR}) -> tensor<*xf32>', "my.Op"),
        (
            f"%v: {HANDLE}, %x: {VECTOR}",
            f"""%r = "tf.ReadVariableOp"(%v) : ({HANDLE}) -> tensor<*xf32>
            "tf.AssignVariableOp"(%v, %x) : ({HANDLE}, {VECTOR}) -> ()""",
            "tf.AssignVariableOp",
        ),
        (
            f"%p: tensor<i1>, %x: {VECTOR}",
            f"""%r = tf_executor.graph {{
              %f, %t, %c0 = tf_executor.Switch %x, %p : {VECTOR}
              %n, %c1 = tf_executor.island wraps "tf.Neg"(%t) : ({VECTOR}) -> {VECTOR}
              %m, %i, %c2 = tf_executor.Merge %t, %n
                : ({VECTOR}, {VECTOR}) -> (tensor<*xf32>, tensor<i32>, !tf_executor.control)
              tf_executor.fetch %m : tensor<*xf32>
            }}""",
            "tf_executor.Switch",
        ),
    ],
)
def test_what_cannot_be_lowered_is_named(arguments, body, named):
    with pytest.raises(SaturateError, match=named):
        lower(returning(arguments, body))
