import pytest

import saturate
from saturate.ir.count import count_ops
from saturate.ir.verifier import verify
from saturate.lab.baselines import optimize_with_tensorflow
from tests.corpus import ROOT, SMALL_MODELS, corpus
from tests.sketches import ops_named

_LARGEST = ("transformer12", "transformer48")  # left to the benchmarks
BEST = "tf-standard-pipeline,inline,tf-shape-inference,canonicalize,cse,tf-standard-pipeline"


@pytest.mark.parametrize(
    "path",
    SMALL_MODELS + [p for p in corpus("models/*.mlir", slice(0, None, 2)) if p.id not in _LARGEST],
)
def test_islands_are_left_only_around_control_flow(path):
    result = saturate.optimize(path)
    verify(result.module)
    stats = result.stats
    assert (stats.stop_reason, stats.skipped) == ("saturated", ())
    assert stats.ops_after < stats.ops_before
    assert stats.islands_after <= 100
    for graph in ops_named(result.module, "graph"):
        assert any(node.name != "tf_executor.island" for node in graph.body.ops[:-1])


@pytest.mark.parametrize("path", SMALL_MODELS)
def test_the_output_is_proved_and_smaller_than_tensorflows(tf, path):
    result = saturate.optimize(path, assume=["fast_math"], check=True)
    theirs, _ = optimize_with_tensorflow(saturate.load(path), BEST)
    assert result.verdict and result.stats.ops_after < count_ops(theirs)


@pytest.mark.parametrize("name", ["training", "experiment/recurrent"])
def test_tensorflow_agrees_on_results_and_gradients(tensorflow_installed, name):
    verdict = saturate.optimize(ROOT / f"examples/{name}.mlir", tensorflow=True).verdict
    assert verdict and verdict.tensorflow.endswith("with gradients")
