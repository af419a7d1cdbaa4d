"""Single edits of a program, of the kinds that a faulty pass makes."""

import numpy as np

from saturate.errors import SaturateError
from saturate.ir.attributes import Attr, Dense
from saturate.ir.clone import clone
from saturate.ir.types import CONTROL
from saturate.ir.verifier import verify

_ATTEMPTS = 50
_OTHER_STRING = {"SAME": "VALID", "VALID": "SAME", "NHWC": "NCHW", "NCHW": "NHWC"}


def swap_operands(op, rng):
    alike = [
        (i, j)
        for j, second in enumerate(op.operands[:8])
        for i, first in enumerate(op.operands[:j])
        if first is not second and first.type.dtype == second.type.dtype != CONTROL.text
    ]
    if not alike:
        return None
    i, j = rng.choice(alike)
    op.operands[i], op.operands[j] = op.operands[j], op.operands[i]
    return f"operands {i} and {j} swapped"


def change_attribute(op, rng):
    if not op.name.startswith("tf.") or not op.attrs:
        return None
    name = rng.choice(list(op.attrs))
    changed = None if name.startswith("_") else _changed(op.attrs[name], rng)
    if changed is None:
        return None
    op.attrs = op.attrs.updated({name: changed})
    return f"{name} changed to {changed.text[:40]}"


def _changed(attr, rng):
    match attr.value:
        case bool(flag):
            return Attr.of(not flag)
        case int(number) | float(number):
            return Attr.of(number + 1, attr.type.text)
        case str(text) if text in _OTHER_STRING:
            return Attr.of(_OTHER_STRING[text])
        case [int(), *_] as numbers:
            at = rng.randrange(len(numbers))
            return Attr.of([n + (i == at) for i, n in enumerate(numbers)])
        case Dense() as dense if dense.type.dtype in ("i1", "i32", "i64", "f32"):
            if not 0 < np.prod(dense.type.shape) <= 64:
                return None
            elements = np.broadcast_to(
                dense.elements, np.prod(dense.type.shape, dtype=int)
            ).tolist()
            at = rng.randrange(len(elements))
            elements[at] = not elements[at] if dense.type.dtype == "i1" else elements[at] + 1
            return Attr.of(Dense.of(dense.type, elements))
    return None


def drop_edge(op, rng):
    edges = [index for index, value in enumerate(op.operands) if value.type is CONTROL]
    if not edges:
        return None
    del op.operands[(index := rng.choice(edges))]
    return f"control operand {index} dropped"


EDITS = (swap_operands, change_attribute, drop_edge)


def mutant(module, edit, rng):
    """A valid copy with one edit, the op that was edited, and how; None if no op allows it."""
    for _ in range(_ATTEMPTS):
        copy = module.with_op(clone(module.op, {}))
        ops = list(copy.op.walk())
        rng.shuffle(ops)
        edited = next(((op, change) for op in ops if (change := edit(op, rng))), None)
        if edited is None:
            return None
        try:
            verify(copy)
        except SaturateError:
            continue
        return copy, *edited
    return None
