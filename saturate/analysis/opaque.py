"""Ops that are more than their names, operands and attributes say."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable

from saturate.ir.attributes import Attrs
from saturate.ir.core import Module, Op

GRADIENT_OVERRIDE = "_gradient_op_type"

_ELIDED = re.compile(r'dense_resource<"?__elided__|opaque<"(elided_large_const|_)"')


def overrides_gradient(attrs: Attrs) -> bool:
    """Python names its own gradient of a call in this attribute too."""
    name = attrs.value(GRADIENT_OVERRIDE)
    return bool(name) and not str(name).startswith("PartitionedCall")


def is_elided(attrs: Attrs) -> bool:
    """Whether a printer has left out the data of a constant."""
    return any(_ELIDED.match(attr.text) for attr in attrs.values())


def elided_identity(module: Module, op: Op) -> Hashable:
    """Constants without data are equal only if they come from one place in one file."""
    if not is_elided(op.attrs):
        return None
    if not module.source or op.offset < 0:
        return op
    # Two files with the same text may have had other data. Copies of a module share its string.
    origin = os.path.realpath(module.path) if os.path.isfile(module.path) else id(module.source)
    return origin, module.source, op.offset
