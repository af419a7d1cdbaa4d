import json
from pathlib import Path

import pytest

from saturate.authoring.verify import verify_rules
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


def test_members_of_a_family_that_cannot_run_are_listed(verify):
    report = verify("rule r for F in (tf.Abs, tf.Lgamma): F(tf.Identity(x)) => F(x)")
    assert report.status == "tested"
    assert report.gaps == {"tf.Lgamma": "there is no kernel for tf.Lgamma"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("rule r: tf.Neg(x) => x where is_int(x) and is_float(x)", "no instance satisfies"),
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
