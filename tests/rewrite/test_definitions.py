"""One declaration gives an op its shape, its kernel, its proofs and its lowering."""

import numpy as np
import pytest

import saturate
from saturate.rewrite.library import load_rules
from tests.corpus import SHARED, needs_corpus
from tests.programs import chain, program
from tests.xla import run_in_xla

SWISH = "op my.Swish(x) {beta = 1.0} = tf.Mul(x, tf.Sigmoid(tf.Mul(x, beta)))\n"
VECTOR = "tensor<3xf32>"
X = np.float32([-1, 0, 2])


def swish(operand="%x", attrs="{beta = 2.0 : f32}", before=""):
    return program(f"""func.func @main(%x: {VECTOR}, %y: {VECTOR}) -> tensor<*xf32> {{
      {before}
      %swish = "my.Swish"({operand}) {attrs} : ({VECTOR}) -> tensor<*xf32>
      return %swish : tensor<*xf32>
    }}""")


@pytest.fixture
def rules(tmp_path):
    def save(text):
        (tmp_path / "mine.rules").write_text(text)
        return [tmp_path / "mine.rules"]

    return save


def names(module):
    return [op.name for op in module.functions["main"].body.ops[:-1]]


def test_it_runs(rules):
    [y] = saturate.run(swish(), [X, X], rules=rules(SWISH)).results
    np.testing.assert_allclose(y, X / (1 + np.exp(-2 * X)), 1e-6)


def test_it_folds(rules):
    constant = f'%c = "tf.Const"() {{value = dense<0.0> : {VECTOR}}} : () -> {VECTOR}'
    module = saturate.optimize(
        swish("%c", before=constant), rules=["default", *rules(SWISH)]
    ).module
    assert "my.Swish" not in names(module) and "dense<0.000000e+00>" in str(module)


def test_it_stays_unless_it_is_illegal(rules):
    assert names(saturate.optimize(swish(), rules=rules(SWISH)).module) == ["my.Swish"]
    result = saturate.optimize(swish(), rules=rules(SWISH), illegal=["my.*"], check=True)
    assert "tf.Sigmoid" in names(result.module) and result.verdict.status == "equivalent"


def test_it_lowers(rules):
    module = saturate.optimize(swish(), rules=["default", *rules(SWISH)], target="stablehlo").module
    np.testing.assert_allclose(run_in_xla(module, [X, X])[0], X / (1 + np.exp(-2 * X)), 1e-6)


def test_equiv_tells_its_attributes_apart(rules):
    assert saturate.equivalent(swish(), swish(attrs=""), rules=rules(SWISH)).status == "different"


def test_verify_checks_rules_about_it(rules):
    text = f"""{SWISH}
    rule fuse: tf.Mul(x, tf.Sigmoid(x)) => my.Swish(x) where is_float(x)
    rule wrong: tf.Mul(x, tf.Sigmoid(x)) => my.Swish(x) {{beta = 2.0}} where is_float(x)"""
    statuses = {report.rule: report.status for report in saturate.verify(rules(text))}
    assert (statuses["fuse"], statuses["wrong"]) == ("tested", "refuted")


def test_verify_passes_over_uses_that_are_ill_typed_or_cannot_run(rules):
    text = """op my.Halves(x) = tf.Split(0, tf.Sin(x)) {num_split = 2}...
    rule fuse: tf.Split(const 0, tf.Sin(x)) {num_split = 2} => my.Halves(x)"""
    assert {x.rule: x.status for x in saturate.verify(rules(text))}["fuse"] == "tested"


def test_a_fused_op_is_not_made_for_a_dtype_that_its_kernel_refuses(rules, command):
    conv = 'tf.Conv2D(a, a) {strides = [1, 1, 1, 1], padding = "SAME"}'
    text = f"""rule fuse:
      tf.BiasAdd(tf.Conv2D(x, w) {{..rest}}, b)
      => tf._FusedConv2D(x, w, b) {{fused_ops = ["BiasAdd"], num_args = 1, ..rest}}
      test (a: tensor<1x1x1x1xf16>, b: tensor<1xf16>): tf.BiasAdd({conv}, b) stays"""
    assert command("test", *rules(text)).exit_code == 0


def test_tensorflow_judges_a_definition_of_its_own_op(rules, tensorflow_installed):
    [report] = saturate.verify(rules("op tf.Lgamma(x) = tf.Log(x)"))
    assert report.status == "refuted" and "in TensorFlow" in report.detail


def test_a_proof_expands_a_shipped_one_only_under_what_it_assumes():
    fused = program(chain(VECTOR, "Relu6 x"))
    spelled = program(chain(VECTOR, "= 0.0", "= 6.0", "Maximum x 0", "Minimum 2 1"))
    assert saturate.equivalent(fused, spelled).status == "unknown"
    assert saturate.equivalent(fused, spelled, assume=["no_gradients"]).status == "equivalent"
    fused = program(chain(VECTOR, "Softsign x"))
    spelled = program(chain(VECTOR, "Abs x", "= 1.0", "AddV2 0 1", "RealDiv x 2"))
    verdict = saturate.equivalent(fused, spelled)
    assert (verdict.status, verdict.assumptions) == ("equivalent", ())


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("op my.A(x) = my.B(x)\nop my.B(x) = f(x)\ndef f(x) = my.A(x)", "cannot refer to itself"),
        ("op my.A(x) is writes = x", "only a pure op can be defined"),
        ("op tf.Relu(x) -> type(x) = x", "types and traits of `tf.Relu` are known"),
        ("op tf.Relu(x, y) = x", "takes 1 operand"),
        ("analysis a by max: case tf.Neg(x) => x", "cannot carry a term"),
        ("op my.A(x) = y", "unbound variable `y`"),
    ],
)
def test_a_faulty_one_is_refused(rules, text, complaint):
    with pytest.raises(saturate.SaturateError, match=complaint):
        load_rules(rules(text))


@needs_corpus
@pytest.mark.parametrize("name", ["fused_conv", "dynamic_shapes"])
def test_rules_that_authors_wrote(command, name):
    assert command("test", SHARED / "faults" / "rules" / f"{name}.rules").exit_code == 0
