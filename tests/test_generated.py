"""Optimizing never changes what a program does. benchmarks/soundness.py is the long form."""

import pytest
from hypothesis import given, settings

import saturate
from tests.corpus import corpus
from tests.differential import fault_in
from tests.generators import executor_graphs, inputs_for
from tests.recorded import control_flow_case, gives_recorded


@given(executor_graphs(tensors=False, regions=True))
def test_control_flow_and_effects(text):
    cases = [inputs_for(seed, tensors=False) for seed in range(6)]
    assert fault_in(saturate.parse(text), cases) is None


@settings(max_examples=10)
@given(executor_graphs())
def test_tensors_in_tensorflow(tf, text):
    cases = [inputs_for(seed) for seed in range(3)]
    assert fault_in(saturate.parse(text), cases, tensorflow=True) is None


@pytest.mark.parametrize("path", corpus("control-flow/*.mlir", slice(0, None, 3)))
def test_recorded_control_flow(path):
    module, recorded, _ = control_flow_case(path)
    assert gives_recorded(saturate.optimize(module).module, recorded, schedules=[0])
