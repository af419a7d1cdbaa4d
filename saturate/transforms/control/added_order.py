"""A region op waits for all its inputs, and runs whole. This finds where that would show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import count

from saturate.analysis.dataflow import ENTER, EXIT
from saturate.analysis.dissolving import members, union
from saturate.analysis.effects import KEEP
from saturate.analysis.frames import Frame
from saturate.analysis.liveness import GraphLiveness, contradict
from saturate.ir.attributes import Attr
from saturate.ir.clone import clone
from saturate.ir.core import Op, Value
from saturate.ops.table import BUILTIN, EffectKind
from saturate.topology import reachable
from saturate.transforms.control.nesting import Obstacle
from saturate.transforms.graphs import substitute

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
            self._refuse_new_effects(groups)
        waiting = [node for node in number if (e := self._flow.effects.get(node)) and e.blocking]
        if len(waiting) > 1:
            self._refuse_deadlock(groups, before, waiting)

    def copy_loops(self) -> bool:
        """Give some Exits a loop of their own, where the whole one would burden a fetch.

        True if the graph has changed. Only what has no effect but reading can be copied.
        """
        frames = self._liveness.frames
        loops: dict[Frame, list[Op]] = {}
        for node in self._liveness.order if frames and self._is_run_in_parts else ():
            assert frames
            if frame := frames.outermost(node):
                loops.setdefault(frame, []).append(node)
        for frame, nodes in loops.items():
            assert frames
            whole, own = union(map(self._burdens.__getitem__, nodes)), set(nodes)
            exits = [n for n in nodes if n.name == EXIT and frames.around[n] is frame]
            demands = dict.fromkeys(map(self._demands.__getitem__, exits))
            for demand in (
                demands if len(demands) > 1 and self._new_burden(whole, union(demands)) else ()
            ):
                chosen = [node for node in exits if self._demands[node] == demand]
                part = reachable(chosen, partial(self._makers_among, own))
                effects = filter(None, map(self._flow.effects.get, part))
                if not any(effect.writes or effect.unique for effect in effects):
                    _copy_loop(self._flow.graph, part, chosen)
                    return True
        return False

    def _new_burden(self, burdens: int, demand: int) -> Op | Value | None:
        """One that some of the fetches do not have."""
        fetched = (self._flow.fetch.operands[index].op for index in members(demand))
        added = union(burdens & ~self._burdens[op] for op in fetched if op)
        return self._sources[next(members(added))] if added else None

    def _refuse_new_effects(self, groups: Sequence[list[Op]]) -> None:
        for group in (group for group in groups if len(group) > 1):
            burdens = union(map(self._burdens.__getitem__, group))
            if added := self._new_burden(burdens, self.demand(group)):
                what = (
                    f"run {_name(added)}" if isinstance(added, Op) else f"need input {added.index}"
                )
                cause = next((node for node in group if node.name == ENTER), group[0])
                raise Obstacle(cause, f"fetching one of its results would also {what}")

    @cached_property
    def _sources(self) -> list[Op | Value]:
        """What a session must not come to run, or to ask for."""
        used = (value for op in self._flow.graph.walk() for value in op.operands)
        inner = {
            arg for op in self._flow.graph.walk() for r in op.regions for b in r for arg in b.args
        }
        fed = dict.fromkeys(value for value in used if value.op is None and value not in inner)
        return [*fed, *filter(self._lasts, self._liveness.order)]

    @cached_property
    def _burdens(self) -> dict[Op, int]:
        """For each node, those sources that it depends on."""
        bits: dict[object, int] = {each: 1 << at for at, each in enumerate(self._sources)}
        own = {
            node: union(bits.get(each, 0) for op in node.walk() for each in (op, *op.operands))
            for node in self._liveness.order
        }
        return _spread(self._liveness.order, own, self._makers)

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
        fetched: dict[Op, int] = defaultdict(int)
        for index, value in enumerate(self._flow.fetch.operands):
            if value.op:
                fetched[value.op] |= 1 << index
        return _spread(self._liveness.order[::-1], fetched, users.__getitem__)

    def _makers(self, node: Op) -> list[Op]:
        makers = [value.op for value in self._flow.inputs[node]]
        return list(filter(None, [*makers, self._flow.sinks.get(node)]))

    def _makers_among(self, nodes: set[Op], node: Op) -> set[Op]:
        return nodes.intersection(self._makers(node))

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


def _copy_loop(graph: Op, nodes: Collection[Op], exits: Sequence[Op]) -> None:
    """The `exits` move to the copy."""
    names = {op.attrs.value("frame_name") for op in graph.body.ops}
    suffix = next(
        s for s in map("_{}".format, count(1)) if names.isdisjoint(f"{n}{s}" for n in names)
    )
    copies: dict[Value, Value] = {}
    written = []
    for node in graph.body.ops:
        written.append(node)
        if node in exits:
            substitute(node, copies)
        elif node in nodes:
            written.append(copy := clone(node, copies))
            if node.name == ENTER:
                copy.attrs = copy.attrs.updated(
                    {"frame_name": Attr.of(copy.attrs.value("frame_name") + suffix)}
                )
    graph.body.ops = written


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
