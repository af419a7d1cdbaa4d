"""Where TensorFlow's gradient does not follow from the value that an op computes."""

from __future__ import annotations

from saturate.ops.dtypes import is_complex, is_float
from saturate.ops.traits import tf_ops

_FAVOUR_THE_FIRST = tf_ops("Maximum Minimum")


def has_gradient(dtype: str) -> bool:
    return is_float(dtype) or is_complex(dtype)


def order_decides_gradient(name: str, dtype: str) -> bool:
    """Whether this commutative op gives the whole gradient to its first operand at a tie."""
    return name in _FAVOUR_THE_FIRST and has_gradient(dtype)
