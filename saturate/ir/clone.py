"""Copies of ops."""

from __future__ import annotations

from saturate.ir.core import Block, Op, Value


def clone(op: Op, mapping: dict[Value, Value]) -> Op:
    """A deep copy. Operands go through `mapping`, which gains every value that `op` defines."""
    blocks: dict[Block, Block] = {}
    copies: list[Op] = []
    root: list[Op] = []
    pending = [([op], root)]
    while pending:
        originals, target = pending.pop()
        for old in originals:
            types = [value.type for value in old.results]
            new = Op(
                old.name, old.operands, types, old.attrs, (), old.successors, old.loc, old.offset
            )
            mapping.update(zip(old.results, new.results))
            if old.regions:
                for block in (block for region in old.regions for block in region):
                    copy = blocks[block] = Block([value.type for value in block.args])
                    mapping.update(zip(block.args, copy.args))
                    pending.append((block.ops, copy.ops))
                new.regions = [[blocks[block] for block in region] for region in old.regions]
            target.append(new)
        copies += target
    # Last, since a use may come before its definition in the text.
    for new in copies:
        new.operands = [mapping.get(value, value) for value in new.operands]
        if new.successors:
            new.successors = [blocks.get(block, block) for block in new.successors]
    return root[0]
