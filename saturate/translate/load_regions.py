"""Loads a cond or a loop that has regions, as `control/regions.py` describes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from saturate.analysis.trips import iterations
from saturate.ir.core import Block, Op
from saturate.ops.facts import Fact
from saturate.rewrite.query import TRIPS, TermInfo
from saturate.transforms.control.regions import IF, WHILE
from saturate.translate.control.in_step import mark_in_step
from saturate.translate.control.views import Zone

if TYPE_CHECKING:
    from saturate.translate.load import Access, Loader


class RegionLoader:
    def __init__(
        self, loader: Loader, op: Op, scope: int, access: Access, token: int | None
    ) -> None:
        self._loader, self._op, self._access = loader, op, access
        self._egraph, self._views, self._regions = loader.egraph, loader.views, loader.regions
        self._zone, self._tokens = self._views.zone(scope), [] if token is None else [token]
        self._blocks = [region[0] for region in op.regions]

    def load(self) -> int:
        """The holder."""
        return self._loop() if self._op.name == WHILE else self._cond()

    def _cond(self) -> int:
        loader, op, zone = self._loader, self._op, self._zone
        predicate, step = loader.use(op.operands[0], zone.scope), -1 if op.name == IF else 1
        blocks = self._blocks[::step]
        cond = self._regions.open_cond(zone, predicate, op.name == IF, blocks)
        ends = [self._end(block, branch) for block, branch in zip(blocks, cond.branches)]
        yielded = [self._yielded(block, branch) for block, branch in zip(blocks, cond.branches)]
        cond.holders.append(holder := self._holder([predicate], ends[::step]))
        for result, values in zip(op.results, zip(*yielded)):
            fact = Fact(loader.fact(result).type)
            loader.classes[result] = self._regions.merge(values, cond.branches, zone, fact)
        return holder

    def _loop(self) -> int:
        loader, op, zone, regions = self._loader, self._op, self._zone, self._regions
        (test, body), key = self._blocks, loader.colour(op)
        scopes = [loader.scope((key, part), zone.scope) for part in range(3)]
        loop = regions.open_loop(zone, key, scopes, self._blocks)
        firsts = [loader.use(value, zone.scope) for value in op.operands]
        variables = []
        for first, *args in zip(firsts, test.args, body.args):
            fact = Fact(loader.fact(args[1]).type)
            variables.append(regions.declare(loop, first, fact, (key, loader.colour(args[0]))))
            for arg, part in zip(args, (loop.test, loop.body)):
                loader.classes[arg] = regions.carried(variables[-1], part)
        ends = [self._end(test, loop.test, with_operands=True)]
        self._views.origin = op
        regions.set_condition(loop, self._egraph.children[ends[0]][3])
        ends.append(self._end(body, loop.body))
        following = self._yielded(body, loop.body)
        loop.holder = self._holder([], ends)
        regions.loops[loop.holder] = loop
        for result, *parts in zip(op.results, variables, firsts, following):
            loader.classes[result] = regions.close(loop, *parts)
        loader.note_loop(op, scopes[0], self._tokens, ends, list(zip(variables, following)))
        if self._views.is_wanted:
            if not regions.is_proof:
                nodes = (
                    [loader.classes[arg] for arg in args] for args in zip(test.args, body.args)
                )
                mark_in_step(self._egraph, list(zip(nodes, firsts, following)))
            if steps := iterations(op, loader.fact, loader.ruleset.ops):
                marks = frozenset([f"{TRIPS}{len(steps) - 1}"])
                self._egraph.refine(
                    loop.holder, self._egraph.infos.intern(TermInfo(None, marks=marks))
                )
        return loop.holder

    def _end(self, block: Block, zone: Zone, with_operands: bool = False) -> int:
        return self._loader.block(block, zone.scope, self._tokens, with_operands)

    def _yielded(self, block: Block, zone: Zone) -> list[int]:
        return [self._loader.use(value, zone.scope) for value in block.ops[-1].operands]

    def _holder(self, operands: Sequence[int], ends: Sequence[int]) -> int:
        children = self._zone.scope, *operands, *self._tokens, *ends
        self._views.origin = self._op
        return self._loader.node(self._op, len(operands), self._access, children, ())


def can_open(op: Op, loader: Loader) -> bool:
    """Whether it is as TensorFlow writes it: on a scalar, and without refs among its results."""
    if any(len(region) != 1 for region in op.regions) or any(v.type.is_ref for v in op.results):
        return False
    decisive = op.body.ops[-1].operands if op.name == WHILE else op.operands
    values = [*op.operands, *(value for (block,) in op.regions for value in block.ops[-1].operands)]
    is_plain = all(value.type.element and not value.type.is_ref for value in values)
    return is_plain and [loader.fact(value).type.shape for value in decisive] == [()]
