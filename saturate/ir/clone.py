"""Copies of ops."""

from __future__ import annotations

from saturate.ir.structure import Block, Op, Region, Value, type_of


def clone(op: Op, mapping: dict[Value, Value]) -> Op:
    """A deep copy. Operands go through `mapping`, which gains every value that `op` defines."""
    cloner = _Cloner(mapping)
    copy = cloner.op(op)
    # Last, since a use may come before its definition in the text.
    mapped = mapping.get
    for new in cloner.users:
        new.operands = [*map(mapped, new.operands, new.operands)]
    for new in cloner.branches:
        new.successors = [cloner.blocks.get(block, block) for block in new.successors]
    return copy


class _Cloner:
    def __init__(self, values: dict[Value, Value]) -> None:
        self.values = values
        self.blocks: dict[Block, Block] = {}
        self.users: list[Op] = []
        self.branches: list[Op] = []

    def op(self, old: Op) -> Op:
        types = map(type_of, old.results)
        new = Op(old.name, old.operands, types, old.attrs, (), old.successors, old.loc, old.offset)
        for value in new.results:
            self.values[old.results[value.index]] = value
        if old.operands:
            self.users.append(new)
        if old.successors:
            self.branches.append(new)
        if old.regions:
            new.regions = [*map(self.region, old.regions)]
        return new

    def region(self, region: Region) -> Region:
        copies = []
        for old in region:
            new = self.blocks[old] = Block(map(type_of, old.args), map(self.op, old.ops))
            if old.args:
                self.values.update(zip(old.args, new.args))
            copies.append(new)
        return copies
