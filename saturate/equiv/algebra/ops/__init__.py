"""TensorFlow's primitive ops in the normal form, by family. Composite ones have definitions."""

from saturate.equiv.algebra.ops import (  # noqa: F401  (each registers its ops)
    elementwise,
    lists,
    moves,
    products,
    windows,
)
from saturate.equiv.algebra.ops.use import TRANSLATIONS, Use

__all__ = ["TRANSLATIONS", "Use"]
