"""Lowered programs run by XLA, through jaxlib."""

import numpy as np
import pytest


def run_in_xla(module, inputs):
    jax = pytest.importorskip("jax")
    from jax.extend.backend import get_backend

    cpu = get_backend("cpu")
    [device, *_] = cpu.local_devices()
    executable = cpu.compile_and_load(str(module), [device])
    with jax.enable_x64():
        results = executable.execute([jax.device_put(x, device) for x in inputs])
    return list(map(np.asarray, results))
