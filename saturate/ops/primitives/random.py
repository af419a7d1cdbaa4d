"""Stateless random numbers, with TensorFlow's bits: Philox 4x32 with ten rounds."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from saturate.ops.primitives.errors import Unsupported, require
from saturate.ops.primitives.operands import scalar, vector
from saturate.ops.primitives.registry import INTEGER, Array, Call, Precision, kernel
from saturate.ops.primitives.site import shapes_of

shapes_of(
    {
        "StatelessRandomGetKeyCounter": lambda site: [(1,), (2,)],
        """
        StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomUniform
        StatelessRandomUniformV2
        """: lambda site: site.dims(0),
    }
)


_LOW = 0xFFFFFFFF
_SEED_KEY = 0x02461E29_3EC8F720  # scrambles a stateless op's seed
_PHILOX, _AUTO_SELECT = 1, 3
_MANTISSA_BITS = {"f16": 10, "bf16": 7, "f32": 23}


def _words(key: int, counter: int, count: int) -> Array:
    """The first `count` 32-bit words of the stream at a 64-bit key and a 128-bit counter."""
    start = np.uint64(counter % 2**64)
    low = start + np.arange(-(-count // 4), dtype=np.uint64)
    high = np.uint64(counter >> 64) + (low < start)
    a, b, c, d = low & _LOW, low >> 32, high & _LOW, high >> 32
    for index in range(10):
        key0, key1 = (key + index * 0x9E3779B9) & _LOW, ((key >> 32) + index * 0xBB67AE85) & _LOW
        left, right = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (right >> 32) ^ b ^ key0, right & _LOW, (left >> 32) ^ d ^ key1, left & _LOW
    return np.stack([a, b, c, d], 1).ravel()[:count]


def _unit(key: int, counter: int, count: int, dtype: str) -> Any:
    """Floats in [0, 1), each made of as many random bits as `dtype` has in its mantissa."""
    if dtype == "f64":
        words = _words(key, counter, 2 * count)
        return ((words[::2] << 32 | words[1::2]) % 2**52) / 2**52
    if dtype not in _MANTISSA_BITS:
        raise Unsupported(f"there is no kernel for {dtype} results")
    return (_words(key, counter, count) % 2 ** _MANTISSA_BITS[dtype]) / 2 ** _MANTISSA_BITS[dtype]


def uniform(call: Call, shape: Array, key: int, counter: int) -> Any:
    dims = call.allow(vector(shape))
    return _unit(key, counter, math.prod(dims), call.dtypes[0]).reshape(dims)


def normal(call: Call, shape: Array, key: int, counter: int) -> Any:
    """Pairs of uniform numbers through the Box-Muller transform."""
    dims = call.allow(vector(shape))
    count = math.prod(dims)
    units = _unit(key, counter, count + count % 2, "f64" if call.dtypes[0] == "f64" else "f32")
    radius, angle = np.sqrt(-2 * np.log(np.maximum(units[::2], 1e-7))), 2 * np.pi * units[1::2]
    pairs = np.stack([radius * np.sin(angle), radius * np.cos(angle)], 1)
    return pairs.ravel()[:count].reshape(dims)


def _joined(words: Array) -> int:
    """Little-endian words as one unsigned number."""
    return int.from_bytes(words.astype(words.dtype.newbyteorder("<")).tobytes(), "little")


@kernel("StatelessRandomGetKeyCounter", INTEGER)
def key_and_counter(call: Call, seed: Array) -> list[Any]:
    require(seed.shape == (2,), "the seed must have shape [2]")
    mixed = _words(_SEED_KEY, _joined(seed.astype(np.int64)), 4).tolist()
    return [
        np.array(pair, np.uint64)
        for pair in ([mixed[0] | mixed[1] << 32], [0, mixed[2] | mixed[3] << 32])
    ]


def _stateless(name: str, draw: Any, precision: Precision) -> None:
    @kernel(f"StatelessRandom{name}V2", INTEGER, precision)
    def with_key(call: Call, shape: Array, key: Array, counter: Array, algorithm: Array) -> Any:
        require(key.shape == (1,) and counter.size >= 2, "the key or the counter is too short")
        if scalar(algorithm) not in (_PHILOX, _AUTO_SELECT):
            raise Unsupported("there is a kernel for Philox only")
        return draw(call, shape, _joined(key), _joined(counter[:2]))

    @kernel(f"StatelessRandom{name}", INTEGER, precision)
    def with_seed(call: Call, shape: Array, seed: Array) -> Any:
        return draw(call, shape, *map(_joined, key_and_counter(call, seed)))


_stateless("Uniform", uniform, Precision.MOVED)
_stateless("Normal", normal, Precision.COMPOSITE)
