"""What each dialect requires of its ops. An op is checked before the ops in its regions."""

from saturate.ir.invariants import device, executor, standard, tensorflow  # noqa: F401
from saturate.ir.invariants.shared import CHECKS

__all__ = ["CHECKS"]
