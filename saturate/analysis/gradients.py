"""Where an imported graph is differentiated by TensorFlow's C++ gradients, which few ops have."""

from __future__ import annotations

from saturate.ir.core import Module, Op
from saturate.ops.traits import CALLS, SYMBOLIC_GRADIENT


def symbolically_differentiable(module: Module) -> set[Op]:
    """The ops of the called functions in which every op has such a gradient."""
    functions, found = module.functions, set()
    calls = (op for op in module.op.walk() if op.name in CALLS) if len(functions) > 1 else ()
    for name in functions.keys() & {name for call in calls for name in call.attrs.symbols}:
        ops = [op for op in functions[name].walk() if op.name.startswith("tf.")]
        if all(op.name in SYMBOLIC_GRADIENT for op in ops if op.operands):
            found.update(ops)
    return found
