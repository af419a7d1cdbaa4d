"""Lowered programs run by XLA, through jaxlib."""

import pytest

from saturate.authoring.verify import in_xla


def run_in_xla(module, inputs):
    pytest.importorskip("jax")
    return in_xla.run_in_xla(module, inputs)
