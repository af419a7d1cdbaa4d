"""The pass that takes variables out of a SavedModel's session initializers."""

from __future__ import annotations

from collections import Counter

from saturate.ir.core import Block, Module, Op
from saturate.transforms.graphs import inputs_of

_INITIALIZER = "tf_saved_model.session_initializer"


def remove_initializer_variables(module: Module) -> None:
    """Remove variables, what uses them and what only feeds them, from session initializers."""
    functions = module.functions
    for op in module.op.body.ops:
        if op.name != _INITIALIZER:
            continue
        listed = op.attrs.get("initializers")
        for name in listed.symbols if listed else ():
            function = functions.get(name)
            if function is None:
                message = f"'{_INITIALIZER}' op the initializer function does not exist"
                raise module.error(op, message)
            if len(function.regions[0]) != 1:
                raise module.error(function, "expects exactly one block in the MLIR function")
            _remove_variables(module, function.body)


def _remove_variables(module: Module, block: Block) -> None:
    members = set(block.ops)
    producers: dict[Op, set[Op | None]] = {
        op: {value.op for value in inputs_of(op, members)} for op in block.ops
    }
    removed: set[Op | None] = set()
    for op in block.ops:
        if op.name == "tf.VarHandleOp" or not removed.isdisjoint(producers[op]):
            removed.add(op)
    if block.ops[-1] in removed:
        raise module.error(block.ops[-1], "a session initializer cannot return a variable's value")

    users = Counter(producer for op in block.ops for producer in producers[op])
    remaining = users.copy()
    for op in reversed(block.ops):
        if op in removed or (users[op] and not remaining[op]):
            removed.add(op)
            remaining.subtract(producers[op])
    block.ops = [op for op in block.ops if op not in removed]
