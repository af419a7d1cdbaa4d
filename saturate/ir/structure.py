"""Ops, values and blocks, in MLIR's generic structure.

There are no use lists and no parent links: passes walk, and build what maps they need.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.types import CONTROL, Type

MAX_REGION_DEPTH = 100
"""How deep regions may nest. Code may recurse on this depth, and on no other."""

MADE = -2
"""The offset of an op that a rule made, in a program without text. Its name is borrowed."""

TERMINATORS = frozenset(
    {
        "cf.br",
        "cf.cond_br",
        "func.return",
        "stablehlo.return",
        "tf.Yield",
        "tf_device.return",
        "tf_executor.fetch",
        "tf_executor.yield",
    }
)


class Value:
    """Result `index` of an op, or argument `index` of a block (then `op` is None)."""

    __slots__ = ("index", "op", "type")

    def __init__(self, type: Type, op: Op | None = None, index: int = 0) -> None:
        self.type = type
        self.op = op
        self.index = index


type_of: Callable[[Value], Type] = attrgetter("type")
"""For `map`, which is faster than a comprehension over a few values."""


class Block:
    __slots__ = ("args", "ops")

    def __init__(self, arg_types: Iterable[Type] = (), ops: Iterable[Op] = ()) -> None:
        self.args: list[Value] = []
        for type in arg_types:
            self.args.append(Value(type, None, len(self.args)))
        self.ops = list(ops)


Region = list[Block]


class Op:
    """An operation. `loc` is the text in its `loc(...)`; `offset` is its place in the source."""

    __slots__ = ("attrs", "loc", "name", "offset", "operands", "regions", "results", "successors")

    def __init__(
        self,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        attrs: Attrs = NO_ATTRS,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
        loc: str | None = None,
        offset: int = -1,
    ) -> None:
        self.name = name
        self.operands = list(operands)
        results: list[Value] = []
        for type in result_types:  # for so few, a loop is faster than a comprehension
            results.append(Value(type, self, len(results)))
        self.results = results
        self.attrs = attrs
        self.regions = regions
        self.successors = successors
        self.loc = loc
        self.offset = offset

    @property
    def body(self) -> Block:
        """The first block of the first region."""
        return self.regions[0][0]

    def walk(self) -> Iterator[Op]:
        """This op and all that are nested in it, in the order of the text."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            if op.regions:
                for region in op.regions[::-1]:
                    for block in region[::-1]:
                        pending += block.ops[::-1]


def wrap_in_island(op: Op, controls: Iterable[Value] = (), offset: int = -1) -> Op:
    """An island that holds only `op` and yields its results."""
    body = Block((), (op, Op("tf_executor.yield", op.results, (), NO_ATTRS, (), (), op.loc)))
    types = [*map(type_of, op.results), CONTROL]
    return Op("tf_executor.island", controls, types, NO_ATTRS, [[body]], (), op.loc, offset)
