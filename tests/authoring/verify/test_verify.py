import json
import re
from pathlib import Path

import pytest

from saturate.authoring.verify import verify_rules
from saturate.authoring.verify.cases import cases
from saturate.authoring.verify.proving import Prover
from saturate.authoring.verify.terms import TermVerifier
from saturate.rewrite.library import load_rules
from tests.corpus import SHARED, needs_corpus

HERE = Path(__file__).parent
FAULTY, SOUND = HERE / "faulty.rules", HERE / "sound.rules"

MENDED_BY = {
    "add_zero_signed": ("no_signed_zero",),
    "div_const_to_mul": ("rounding",),
    "int_square_overflow": (),
    "maximum_to_select_float": ("no_nan",),
    "stop_gradient_dropped": ("no_gradients",),
}
NOT_REWRITES_OF_TERMS = {
    "cse_const_across_branches",
    "fold_across_switch_anchored",
    "islands_coarsened",
    "loop_body_identity_removed",
    "read_assign_control_dropped",
    "switch_constant_predicate",
    "switch_data_identity_removed",
    "switch_pivot_identity_removed",
    "unused_pure_island_pruned",
}


def names(path):
    return list(load_rules([path]).rules)


def verified(path, name):
    [report] = verify_rules([f"{path}:{name}"])
    return report


@pytest.fixture
def verify(tmp_path):
    def run(text):
        (tmp_path / "own.rules").write_text(text)
        [report] = verify_rules([tmp_path / "own.rules"])
        return report

    return run


@pytest.mark.parametrize("name", [name for name in names(FAULTY) if name not in MENDED_BY])
def test_a_faulty_rule_is_refuted(name, monkeypatch):
    monkeypatch.setattr(TermVerifier, "_simplest", lambda _, failure: failure)
    monkeypatch.setattr(TermVerifier, "_mending", lambda *_: ())
    assert verified(FAULTY, name).status == "refuted"


@pytest.mark.parametrize("name", MENDED_BY)
def test_a_refutation_names_the_assumptions_that_mend_the_rule(name):
    assert verified(FAULTY, name).refutation.mended_by == MENDED_BY[name]


@pytest.mark.parametrize("name", names(SOUND))
def test_a_sound_rule_is_not(name):
    report = verified(SOUND, name)
    assert report.status in ("proved", "tested")
    assert report.instances >= 20 and not report.gaps


@needs_corpus
def test_each_algebraic_pair_of_the_corpus_has_its_rule():
    rules = {"different": names(FAULTY), "equivalent": names(SOUND)}
    for case in (SHARED / "pairs").glob("*/case.json"):
        name, verdict = case.parent.name.replace("-", "_"), json.loads(case.read_text())["verdict"]
        assert name in rules[verdict] or name in NOT_REWRITES_OF_TERMS


def test_the_counterexample_is_small(verify):
    found = verify(
        "rule r: tf.Mul(x, splat 0) => zeros_like(root) where dtype(x) == f32"
    ).refutation
    assert found.before in ("tf.Mul(a, 0.0)", "tf.Mul(0.0, a)")
    assert found.inputs in (("a: tensor<f32> = -1.0",), ("a: tensor<f32> = nan",))
    assert found.mended_by == ("no_nan", "no_signed_zero")


def test_a_proof_says_what_it_covers(verify):
    report = verify("rule r: tf.Invert(tf.Invert(x)) => x")
    assert report.status == "proved"
    assert report.detail.startswith("for all integer types at any shape")
    assert "(a: tensor<*xui8>): tf.Invert(tf.Invert(a)) => a" in report.proofs


def test_a_proof_for_some_constants_is_no_proof_of_the_rule(verify):
    report = verify("rule r: tf.Sub(x, const c) => tf.AddV2(x, const tf.Neg(c)) where is_signed(x)")
    assert report.status == "tested"
    assert "with the constants drawn" in report.detail


@pytest.mark.parametrize(
    ("text", "is_proved"),
    [
        ("tf.Neg(tf.Neg(x)) => x", True),
        ("tf.Identity(x) => x where stays_on_device(x)", True),
        (
            "tf.BitwiseOr(x, c @ splat 0) => x where broadcasts_to(c, x) or same_shape(x, root)",
            True,
        ),
        ("tf.BitwiseXor(x, x) => splat 0 where size(x) > 1000000000", True),
        ("tf.BitwiseOr(x, c @ splat 0) => x where broadcasts_to(x, c)", False),
        ("tf.BitwiseOr(x, c @ splat 0) => x where is_scalar(c) or rank(c) == 20", False),
        ("tf.BitwiseOr(x, c @ splat 0) => x where not same_shape(x, c)", False),
        ("tf.BitwiseOr(x, c @ splat 0) => x where is_scalar(x)", False),
        ("tf.BitwiseAnd(_, splat 0) => 0", False),
        ("tf.BitwiseOr(x, splat s) => x where s == 0 or s == 123456 and is_scalar(root)", False),
        (
            "tf.Invert(tf.Invert(x)) => x if not has_rank(x) or rank(x) < 20 else tf.Invert(x)",
            False,
        ),
        ("tf.Invert(tf.Invert(x)) => tf.Invert(x) if is_const(x) and x == 77 else x", False),
        ('tf.Invert(tf.Invert(x)) => tf.Invert(x) if has_attribute("_a") else x', False),
        ("tf.LogicalNot(tf.Equal(x, y) {..}) => tf.NotEqual(x, y) where is_int(x)", False),
        ("tf.Mul(x, c @ splat 1) => x where is_scalar(c)", False),  # complex infinities
        ("tf.Equal(x, x) => splat true where not is_float(x) and not is_complex(x)", False),
        ("tf.Equal(x, x) => splat true where is_int(x) assumes no_nan", True),
        ("tf.Equal(x, x) => splat true where is_float(x) assumes no_nan if size(x) < 99", False),
        ("tf.Mul(tf.FloorDiv(x, y), z) => tf.Mul(z, tf.FloorDiv(x, y)) where is_int(x)", False),
        ("tf.Transpose(x, const p) => x where p == range(len(p))", False),
    ],
)
def test_only_a_proof_of_every_case_is_a_proof_of_the_rule(tmp_path, text, is_proved):
    (tmp_path / "own.rules").write_text(f"rule r: {text}")
    rules = load_rules([tmp_path / "own.rules"])
    every = cases(rules.rules["r"], rules.ops) or []
    assert (0 < len(Prover(frozenset(), 1, rules.ops).of_cases(every)) == len(every)) == is_proved


def test_a_proof_at_some_shapes_is_a_test_and_says_so(verify):
    report = verify("rule r: tf.Transpose(x, const p) => x where p == range(len(p))")
    assert report.status == "tested"
    assert re.search(r"; proved for all float types.* at \d+ shapes of ranks", report.detail)


def test_tensorflow_refutes_what_our_interpreter_cannot(tmp_path):
    pytest.importorskip("tensorflow")
    (tmp_path / "own.rules").write_text("""
      rule tie: tf.Maximum(x, c @ splat 0) => tf.Relu(x) where is_scalar(c) and dtype(x) == f32
      rule no_kernel: tf.Lgamma(tf.Abs(x)) => tf.Lgamma(x)
      rule sound: tf.Digamma(tf.Identity(x)) => tf.Digamma(x)
    """)
    tie, no_kernel, sound = verify_rules([tmp_path], tensorflow=True)
    assert (tie.status, no_kernel.status, sound.status) == ("refuted", "refuted", "tested")
    assert "the gradient by input 0" in tie.detail
    assert sound.in_tensorflow >= 10 and "with gradients" in sound.detail and not sound.gaps


def test_members_of_a_family_that_cannot_run_are_listed(verify):
    report = verify(
        "op my.Op(x) -> type(x) is pure\nrule r for F in (tf.Abs, my.Op): F(tf.Identity(x)) => F(x)"
    )
    assert report.status == "tested"
    assert report.gaps == {"my.Op": "there is no kernel for my.Op"}


def test_an_op_without_a_kernel_runs_on_tensorflows(verify, tensorflow_installed):
    assert verify("rule r: tf.Lgamma(tf.Neg(x)) => tf.Lgamma(x)").status == "refuted"
    assert verify("rule r: tf.BesselI0e(tf.Neg(x)) => tf.BesselI0e(x)").status == "tested"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("rule r: tf.Neg(x) => x where is_int(x) and is_float(x)", "no instance satisfies"),
        ("rule r: cross(p, p, x) => x", "built in"),
        ("op my.Op(x) -> type(x) is pure\nrule r: my.Op(x) => x", "no kernel for my.Op"),
    ],
)
def test_an_unchecked_rule_has_a_reason(verify, text, reason):
    report = verify(text)
    assert report.status == "unchecked" and reason in report.detail


@pytest.mark.parametrize(("taken", "status"), [("t if c else e", "tested"), ("t", "refuted")])
def test_a_rule_that_inlines_is_tried_on_whole_programs(verify, taken, status):
    pattern = "tf.If(const c, xs...) {then_branch = t, else_branch = e, ..}"
    rule = f"rule r: {pattern} => inline({taken}, xs...) where rank(c) == 0 and t != e"
    assert verify(rule).status == status


def test_a_union_of_places_that_the_engine_refuses_is_a_refutation(verify):
    assert verify("rule r: island i => under(graph_of(i))").status == "refuted"
