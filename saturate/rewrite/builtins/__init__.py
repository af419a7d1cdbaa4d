"""The functions that rules can call. `docs/language.md` describes each."""

from saturate.rewrite.builtins import (  # noqa: F401  (each registers its functions)
    lists,
    program,
    shapes,
    tensors,
)
from saturate.rewrite.builtins.registry import BUILTINS

__all__ = ["BUILTINS"]
