"""The default rules end by themselves, and leave fewer ops than TensorFlow's best pipeline."""

import csv
from collections import Counter

import pytest

import saturate
from tests.corpus import ROOT, SHARED, needs_corpus
from tests.ops.expressions import expression_program


def histogram(path, *assume):
    result = saturate.optimize(path.read_text(), assume=assume)
    assert result.stats.stop_reason == "saturated"
    return Counter(op.name for op in result.module.op.walk() if op.name.startswith("tf."))


def test_batch_normalization_loses_its_reshapes_and_fuses_only_with_leave():
    exact = histogram(ROOT / "examples/convnet.mlir")
    fast = histogram(ROOT / "examples/convnet.mlir", "fast_math", "no_gradients")
    assert exact["tf.Reshape"] == exact["tf.FusedBatchNormV3"] == fast["tf.Rsqrt"] == 0
    assert (exact["tf.Rsqrt"], exact["tf.Sub"], fast["tf.FusedBatchNormV3"]) == (1, 1, 15)


def test_each_update_of_a_variable_takes_its_rate():
    fast = histogram(ROOT / "examples/training.mlir", "fast_math")
    assert fast["tf.ResourceApplyGradientDescent"] == 3 * 6 and not fast["tf.AssignSubVariableOp"]


@needs_corpus
@pytest.mark.parametrize(
    ("model", "assume", "ratio"),
    [
        ("lstm_layer", (), 0.85),
        ("bert", (), 0.95),
        ("mobilenetv2", (), 0.67),
        ("resnet50", (), 0.52),
        ("resnet50", ("fast_math",), 0.52),
        ("resnet50", ("fast_math", "no_gradients"), 0.47),
        ("transformer2", (), 0.9),
    ],
)
def test_models(model, assume, ratio):
    rows = csv.DictReader((SHARED / "models/baseline.tsv").read_text().splitlines(), delimiter="\t")
    (best,) = (int(row["tf_best_ops"]) for row in rows if row["model"] == model)
    assert histogram(SHARED / f"models/{model}.mlir", *assume).total() <= ratio * best


@pytest.mark.parametrize(("dtype", "assume"), [("i32", ()), ("f32", ("fast_math",))])
@pytest.mark.parametrize("seed", [3, 9, 14, 17, 23, 46, 108])
def test_the_rules_end_by_themselves_among_zeros_and_units(seed, dtype, assume):
    result = saturate.optimize(expression_program(seed, dtype), assume=assume, node_limit=1000)
    assert result.stats.stop_reason == "saturated"
