"""The default rules leave fewer ops than TensorFlow's best pipeline."""

import csv
from collections import Counter

import pytest

import saturate
from tests.corpus import ROOT, SHARED, needs_corpus


def histogram(path, *assume):
    result = saturate.optimize(path.read_text(), assume=assume)
    assert result.stats.stop_reason == "saturated"
    return Counter(op.name for op in result.module.op.walk() if op.name.startswith("tf."))


def test_batch_normalization_loses_its_reshapes_and_fuses_only_with_leave():
    exact = histogram(ROOT / "examples/convnet.mlir")
    fast = histogram(ROOT / "examples/convnet.mlir", "fast_math")
    assert exact["tf.Reshape"] == exact["tf.FusedBatchNormV3"] == fast["tf.Rsqrt"] == 0
    assert exact["tf.Rsqrt"] == fast["tf.FusedBatchNormV3"] == 15


@needs_corpus
@pytest.mark.parametrize(
    ("model", "assume", "ratio"),
    [
        ("lstm_layer", (), 0.85),
        ("bert", (), 0.95),
        ("mobilenetv2", (), 1.0),
        ("resnet50", (), 0.73),
        ("resnet50", ("fast_math",), 0.47),
        ("transformer2", (), 0.9),
    ],
)
def test_models(model, assume, ratio):
    rows = csv.DictReader((SHARED / "models/baseline.tsv").read_text().splitlines(), delimiter="\t")
    (best,) = (int(row["tf_best_ops"]) for row in rows if row["model"] == model)
    assert histogram(SHARED / f"models/{model}.mlir", *assume).total() <= ratio * best
