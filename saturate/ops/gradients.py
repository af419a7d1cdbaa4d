"""Where TensorFlow's gradient does not follow from the value that an op computes."""

from __future__ import annotations

from saturate.ops.dtypes import is_complex, is_float
from saturate.ops.traits import tf_ops

_FAVOUR_THE_FIRST = tf_ops("Maximum Minimum")

UNSMOOTH = _FAVOUR_THE_FIRST | tf_ops("""
    Abs Ceil ClipByValue ComplexAbs DivNoNan Elu Floor FloorDiv FloorMod LeakyRelu Max MaxPool Min
    Mod MulNoNan PreventGradient Relu Relu6 Rint Round Selu Sign StopGradient TruncateDiv
    TruncateMod Xdivy Xlog1py Xlogy
""")
"""Each has a corner or a jump, at which its gradient is a convention, or passes no gradient."""


def has_gradient(dtype: str) -> bool:
    return is_float(dtype) or is_complex(dtype)


def order_decides_gradient(name: str, dtype: str) -> bool:
    """Whether this commutative op gives the whole gradient to its first operand at a tie."""
    return name in _FAVOUR_THE_FIRST and has_gradient(dtype)
