"""A region op waits for all its inputs, and runs whole. This finds where that would show."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from saturate.analysis.dissolving import members, union
from saturate.analysis.effects import KEEP
from saturate.analysis.liveness import GraphLiveness, contradict
from saturate.ir.core import Op
from saturate.ops.table import BUILTIN, EffectKind
from saturate.transforms.control.nesting import Obstacle

_WITHIN_ONE_RUN = ("tf.StackPush", "tf.StackPop", "tf.StackClose", "tf.StackV2", "tf.TensorArray")
_HARMLESS = (EffectKind.PURE, EffectKind.UNIQUE, EffectKind.READ)


class AddedOrder:
    """Sets of nodes, and of fetched values, are bit masks."""

    def __init__(self, liveness: GraphLiveness, is_run_in_parts: bool) -> None:
        self._liveness, self._flow = liveness, liveness.flow
        self._is_run_in_parts = is_run_in_parts

    def demand(self, nodes: Iterable[Op]) -> int:
        """The fetches that need any of these, if a session may ask for them one by one."""
        return union(map(self._demands.__getitem__, nodes)) if self._is_run_in_parts else 0

    def refuse_harmful(self, groups: Sequence[list[Op]]) -> None:
        """`groups` are the nodes that each island will hold, in order."""
        number = {node: index for index, group in enumerate(groups) for node in group}
        before = [{number[op] for node in group for op in self._makers(node)} for group in groups]
        if self._is_run_in_parts:
            self._refuse_new_effects(groups, before)
        waiting = [node for node in number if (e := self._flow.effects.get(node)) and e.blocking]
        if len(waiting) > 1:
            self._refuse_deadlock(groups, before, waiting)

    def _refuse_new_effects(self, groups: Sequence[list[Op]], before: list[set[int]]) -> None:
        demands = list(map(self.demand, groups))
        causes = [group[0] for group in groups]
        for index, group in reversed(list(enumerate(groups))):
            for node in filter(self._lasts, group):
                if self._demands[node] != demands[index]:
                    reason = f"fetching one of its results would also run {_name(node)}"
                    raise Obstacle(causes[index], reason)
            for earlier in before[index]:
                if demands[index] & ~demands[earlier]:
                    demands[earlier], causes[earlier] = (
                        demands[earlier] | demands[index],
                        causes[index],
                    )

    def _refuse_deadlock(
        self, groups: Sequence[list[Op]], before: list[set[int]], waiting: list[Op]
    ) -> None:
        bits = {node: 1 << index for index, node in enumerate(waiting)}
        had = _spread(self._liveness.order, bits, self._makers)
        awaited: list[int] = []
        causes: list[Op | None] = []
        for index, group in enumerate(groups):
            earlier = sorted(before[index] - {index})
            awaited.append(
                union([*(awaited[i] for i in earlier), *(bits.get(n, 0) for n in group)])
            )
            is_mixed = any(had[node] != awaited[index] for node in group)
            cause = next(filter(None, (causes[i] for i in earlier)), None)
            causes.append(cause or (group[0] if is_mixed else None))
            for node in filter(bits.__contains__, group):
                for other in map(waiting.__getitem__, members(awaited[index] & ~had[node])):
                    both = (self._liveness.of_node[each].conditions for each in (node, other))
                    if not (had[other] & bits[node] or contradict(frozenset().union(*both))):
                        reason = f"{_name(node)} would wait for {_name(other)}, and may deadlock"
                        raise Obstacle(causes[index] or node, reason)

    @cached_property
    def _demands(self) -> dict[Op, int]:
        users: dict[Op, list[Op]] = {node: [] for node in self._liveness.order}
        for node in users:
            for maker in self._makers(node):
                users[maker].append(node)
        fetched = {v.op: 1 << index for index, v in enumerate(self._flow.fetch.operands) if v.op}
        return _spread(self._liveness.order[::-1], fetched, users.__getitem__)

    def _makers(self, node: Op) -> list[Op]:
        makers = [value.op for value in self._flow.inputs[node]]
        return list(filter(None, [*makers, self._flow.sinks.get(node)]))

    def _lasts(self, node: Op) -> bool:
        """Whether a later run, or the world, can tell that a node ran."""
        for op in node.walk():
            effect, definition = self._flow.effects.get(op), BUILTIN.lookup(op.name)
            is_named = KEEP in op.attrs and definition and definition.effect in _HARMLESS
            is_own = op is not node or not op.regions
            is_own = is_own and not op.name.startswith(_WITHIN_ONE_RUN)
            if is_own and effect and effect.writes and not is_named:
                return True
        return False


def _spread(
    order: Sequence[Op], own: Mapping[Op, int], sources: Callable[[Op], Iterable[Op]]
) -> dict[Op, int]:
    """Each node's own bits and those of all that it is reached from, through back edges too."""
    found, has_changed = {node: own.get(node, 0) for node in order}, True
    while has_changed:
        has_changed = False
        for node in order:
            mask = found[node] | union(map(found.__getitem__, sources(node)))
            found[node], has_changed = mask, has_changed or mask != found[node]
    return found


def _name(node: Op) -> str:
    return (node.body.ops[0] if node.regions else node).name
