import pytest

import saturate
from saturate.ir.verifier import verify
from tests.corpus import corpus
from tests.sketches import ops_named

_LARGEST = ("transformer12", "transformer48")  # left to the benchmarks


@pytest.mark.parametrize("path", [p for p in corpus("models/*.mlir") if p.id not in _LARGEST])
def test_islands_are_left_only_around_control_flow(path):
    result = saturate.optimize(path)
    verify(result.module)
    stats = result.stats
    assert (stats.stop_reason, stats.skipped) == ("saturated", ())
    assert stats.ops_after < stats.ops_before
    assert stats.islands_after <= 100
    for graph in ops_named(result.module, "graph"):
        assert any(node.name != "tf_executor.island" for node in graph.body.ops[:-1])
