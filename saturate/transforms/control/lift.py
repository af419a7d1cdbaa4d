"""Gathers the nodes of V1 conds and loops into region ops."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from saturate.analysis.dataflow import ENTER, FETCH, ISLAND, MERGE, SOURCE, SWITCHES
from saturate.analysis.frames import Frame, loop_enter
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.predicates import Pivot
from saturate.ir.clone import clone
from saturate.ir.core import Block, Op, Value
from saturate.ir.types import CONTROL, Type, tensor
from saturate.topology import CycleError, dependencies_first
from saturate.transforms import graphs
from saturate.transforms.control import regions
from saturate.transforms.control.added_order import AddedOrder
from saturate.transforms.control.nesting import BODY, EVERY, TEST, Nesting, Obstacle
from saturate.transforms.schedule import Task, schedule

_MAX_ATTEMPTS = 8  # each takes a pass over the graph


def lift(
    liveness: GraphLiveness,
    wanted: Container[Op],
    is_scalar: Callable[[Value], bool],
    max_depth: int,
    is_run_in_parts: bool,
) -> tuple[list[Op], list[Obstacle]]:
    """The executor ops that went from the graph, and the reasons why others did not."""
    graph = liveness.flow.graph
    if not liveness.frames:
        routed = [node for node in liveness.order if node.name != ISLAND]
        reason = "the graph's loops are not as TensorFlow builds them"
        return [], [Obstacle(node, reason) for node in routed[:1]]
    nesting, added = Nesting(liveness, wanted, max_depth), AddedOrder(liveness, is_run_in_parts)
    for _ in range(_MAX_ATTEMPTS):
        lifted = [n for n in liveness.order if n.name != ISLAND and not nesting.stays(n)]
        try:
            if lifted:
                graph.body.ops = _Builder(nesting, added, is_scalar).nodes()
            return lifted, nesting.obstacles
        except Obstacle as obstacle:
            nesting.refuse(obstacle)
        except CycleError:
            nesting.refuse(Obstacle(lifted[0], "its loop waits for its own results"))
    return [], nesting.obstacles


@dataclass(eq=False)
class _Site:
    """A region in the making, or the graph itself."""

    parent: _Site | None = None
    block: Block = field(default_factory=Block)
    values: dict[Value, Value] = field(default_factory=dict)
    """What stands here for a value of the old graph."""
    holder: Op | None = None
    branches: Sequence[_Site] = ()
    """Those of its cond, if it is one of them."""
    yielded: list[Value] = field(default_factory=list)

    def outwards(self) -> Iterator[_Site]:
        site: _Site | None = self
        while site:
            yield site
            site = site.parent

    def add(self, op: Op) -> Value:
        self.block.ops.append(op)
        return op.results[0]


class _Builder:
    """Executor ops leave only order behind: a value is looked up where it was made."""

    def __init__(
        self, nesting: Nesting, added: AddedOrder, is_scalar: Callable[[Value], bool]
    ) -> None:
        self._nesting, self._added, self._is_scalar = nesting, added, is_scalar
        self._flow, self._order = nesting.flow, nesting.liveness.order
        self._paths = nesting.paths()
        self._used = {value for values in self._flow.inputs.values() for value in values}
        self._sites: list[_Site] = []
        self._homes: dict[Value, _Site] = {}
        self._sources: dict[Value, Value] = {}
        """For a value that an executor op only passes on, the original."""
        for node in filter(nesting.is_lifted, self._order):
            if node.name not in (ISLAND, MERGE, SOURCE) and not self._reads_ref(node):
                for result in node.results[:-1]:
                    self._sources[result] = self._source(node.operands[0])

    def nodes(self) -> list[Op]:
        """Those of the new graph. The old one is not changed."""
        root, groups = _Site(), self._groups(self._order, 0)
        self._added.refuse_harmful(groups)
        made, rebuilt = list[Op](), set[Op]()
        outputs: dict[Value, Value] = {}
        for group in [*groups, [self._flow.fetch]]:
            if self._is_kept(group[0]):
                made += (clone(node, outputs) for node in group)
                kept = [value for node in group for value in node.results]
                self._define(root, kept, [outputs[value] for value in kept])
            else:
                made.append(self._island(group, root, outputs))
                rebuilt.add(made[-1])
        for site in self._sites:
            site.block.ops.append(Op(regions.YIELD, site.yielded))
        _yield_all(made, rebuilt)
        return made

    def _is_kept(self, node: Op) -> bool:
        if node.name == FETCH or self._nesting.stays(node):
            return True
        return node.name == ISLAND and not self._nesting.is_lifted(node)

    def _island(self, group: list[Op], root: _Site, outputs: dict[Value, Value]) -> Op:
        """`outputs` gains what the nodes that are kept use in place of the group's results."""
        root.block = Block()
        self._emit(group, 0, root)
        results = (
            v for node in group if node.name != SOURCE for v in node.results if v in self._used
        )
        of_value = self._nesting.liveness.of_value
        olds = [v for v in results if v.type is not CONTROL and not of_value(v).conditions]
        news = [self._value(old, root, old.type) for old in olds]
        makers = {value.op: None for node in group for value in self._flow.inputs[node]}
        waits = (outputs.get(graphs.control_of(op)) for op in makers if op)
        island = graphs.new_island(
            root.block.ops, news, dict.fromkeys(filter(None, waits)), group[0]
        )
        outputs.update(zip(olds, island.results))
        outputs.update((v, island.results[-1]) for node in group for v in node.results[-1:])
        return island

    def _groups(self, nodes: Sequence[Op], depth: int) -> list[list[Op]]:
        """Each is a node of this region, a loop, or as much of one cond as can run together."""
        tasks: dict[Hashable, Task] = {}
        task_of: dict[Op | None, Task] = {}
        members: dict[Task, list[Op]] = {}
        places: dict[Hashable, Hashable] = {}
        for node in nodes:
            owners = [step.owner for step in self._paths[node][depth:]]
            loops = (owner for owner in owners if isinstance(owner, Frame))
            stays = not depth and self._nesting.stays(node)
            whole = (self._nesting.frames.outermost(node) if stays else next(loops, None)) or node
            task = task_of[node] = tasks.setdefault(whole, Task("alone", None))
            members.setdefault(task, []).append(node)
            if owners and isinstance(owners[0], Pivot):
                task.role, task.place = "inside", owners[0]
        for task, own in members.items():
            makers = (task_of.get(value.op) for node in own for value in self._flow.inputs[node])
            task.before = [each for each in dict.fromkeys(makers) if each and each is not task]
            key = task.place, not depth and self._added.demand(own)
            task.place = places.setdefault(key, key)
        groups = schedule(list(members))
        return [[node for task in group for node in members[task]] for group in groups]

    def _fill(self, nodes: Sequence[Op], depth: int, site: _Site) -> None:
        for group in self._groups(nodes, depth):
            self._emit(group, depth, site)

    def _emit(self, group: list[Op], depth: int, site: _Site) -> None:
        path = self._paths[group[0]]
        if len(path) == depth:
            self._node(group[0], site)
        elif isinstance(owner := path[depth].owner, Frame):
            self._loop(owner, group, depth, site)
        else:
            self._cond(owner, group, depth, site)

    def _node(self, node: Op, site: _Site) -> None:
        if self._nesting.is_dead(node):
            return
        if node.name == ISLAND:
            *ops, terminator = clone(node, self._inputs(node, site)).body.ops
            site.block.ops += ops
            self._define(site, node.results, terminator.operands)
        elif node.name == MERGE and not loop_enter(node):
            self._merge(node, site)
        elif node.name != ENTER and self._reads_ref(node):
            for result in node.results[:-1]:
                self._define(site, [result], [self._value(node.operands[0], site, result.type)])

    def _merge(self, merge: Op, site: _Site) -> None:
        """Within a branch, a Merge is its input from that branch."""
        way = site.branches.index(site) if site.branches else 0
        inputs = self._nesting.live_inputs(merge).items()
        index = next(index for index, extra in inputs if all(c.way == way for c in extra))
        value, position = merge.results[:2]
        if value.type.is_ref:
            if len({self._variable(merge.operands[each]) for each, _ in inputs}) > 1:
                raise Obstacle(merge, "it chooses between refs")
            self._sources[value] = self._variable(merge.operands[index])
        else:
            self._define(site, [value], [self._value(merge.operands[index], site, value.type)])
        if position in self._used:
            number = site.add(regions.constant(index, tensor("i32", ())))
            self._define(site, [position], [self._typed(number, position.type, site)])

    def _cond(self, pivot: Pivot, group: list[Op], depth: int, site: _Site) -> None:
        branches = [_Site(site) for _ in range(pivot.ways)]
        is_if = pivot.like.name == SWITCHES[0]
        blocks = [branch.block for branch in branches[:: -1 if is_if else 1]]
        operands, name = (
            [self._scalar(pivot.predicate, site)],
            regions.IF if is_if else regions.CASE,
        )
        holder = regions.region_op(name, operands, blocks, pivot.like, self._is_pure(group))
        for branch in branches:
            branch.holder, branch.branches = holder, branches
        for way, branch in enumerate(branches):
            own = [node for node in group if self._paths[node][depth].way in (way, EVERY)]
            self._fill(own, depth + 1, branch)
        self._sites += branches
        site.block.ops.append(holder)

    def _loop(self, frame: Frame, group: list[Op], depth: int, site: _Site) -> None:
        self._refuse_odd_loop(frame, group, depth)
        for enter in filter(self._reads_ref, frame.enters):
            read = self._value(enter.operands[0], site, enter.results[0].type)
            self._define(site, enter.results, [read])
        merges = sorted(frame.merges, key=lambda merge: frame.enters.index(_enter_of(merge)))
        variables = [merge.results[0] for merge in merges]
        first = [self._value(_enter_of(m).results[0], site, m.results[0].type) for m in merges]
        parts = [_Site(site, Block(value.type for value in variables)) for _ in (TEST, BODY)]
        for way, part in enumerate(parts):
            self._define(part, variables, part.block.args)
            self._fill([n for n in group if self._paths[n][depth].way == way], depth + 1, part)
        test, body = parts
        pivot = self._nesting.tests[frame].subject
        assert isinstance(pivot, Pivot)
        test.yielded = [self._scalar(pivot.predicate, test)]
        for merge in merges:
            (source,) = (value.op for value in merge.operands if value.op in self._flow.sinks)
            sent = self._flow.sinks[source].operands[1]
            body.yielded.append(self._value(sent, body, merge.results[0].type))
        blocks, is_pure = [test.block, body.block], self._is_pure(group)
        holder = regions.region_op(regions.WHILE, first, blocks, frame.enters[0], is_pure)
        self._sites += parts
        site.block.ops.append(holder)
        self._define(site, variables, holder.results)

    def _refuse_odd_loop(self, frame: Frame, group: Sequence[Op], depth: int) -> None:
        for merge in frame.merges:
            if merge.results[0].type.is_ref or merge.results[1] in self._used:
                raise Obstacle(merge, "a loop variable is a ref, or the Merge's index is used")
        ways = {node: self._paths[node][depth].way for node in group}
        for node in (n for n in group if ways[n] == TEST and not self._nesting.is_dead(n)):
            if any(value.op and ways.get(value.op) == BODY for value in self._flow.inputs[node]):
                raise Obstacle(node, "it is part of a loop's test, and waits for the body")

    def _is_pure(self, nodes: Sequence[Op]) -> bool:
        values = (value for node in nodes for value in node.results)
        has_effect = not self._flow.effects.keys().isdisjoint(nodes)
        return not (has_effect or any(value.type.is_resource for value in values))

    def _reads_ref(self, node: Op) -> bool:
        has_ref = any(value.type.is_ref for value in node.operands[:1])
        return has_ref and len(node.results) > 1 and not node.results[0].type.is_ref

    def _source(self, value: Value) -> Value:
        while value in self._sources:
            value = self._sources[value]
        return value

    def _variable(self, ref: Value) -> Value:
        """An op that writes a ref gives that ref."""
        while (island := (ref := self._source(ref)).op) and island.name == ISLAND:
            *ops, terminator = island.body.ops
            inner = terminator.operands[ref.index]
            while inner.op in ops and any(each.type.is_ref for each in inner.op.operands[:1]):
                inner = inner.op.operands[0]
            if inner.op in ops:
                break
            ref = inner
        return ref

    def _define(self, site: _Site, olds: Sequence[Value], news: Sequence[Value]) -> None:
        for old, new in zip(olds, news):
            site.values[old], self._homes[old] = new, site

    def _inputs(self, node: Op, site: _Site) -> dict[Value, Value]:
        data = (value for value in self._flow.inputs[node] if value.type is not CONTROL)
        return {value: self._value(value, site, value.type) for value in dict.fromkeys(data)}

    def _scalar(self, old: Value, site: _Site) -> Value:
        value = self._find(self._source(old), site)
        is_typed = value.type.shape == ()
        return value if is_typed else site.add(regions.as_scalar(value, self._is_scalar(old)))

    def _value(self, old: Value, site: _Site, type: Type) -> Value:
        return self._typed(self._find(self._source(old), site), type, site)

    def _typed(self, value: Value, type: Type, site: _Site) -> Value:
        if value.type is type or type.is_ref:
            return value
        return site.add(Op("tf.Identity", [value], [type]))

    def _find(self, old: Value, site: _Site) -> Value:
        """Its user runs only if it was made, so a cond may hand it out with any value otherwise."""
        while old in self._homes:
            if seen := next((each for each in site.outwards() if old in each.values), None):
                return seen.values[old]
            home = self._homes[old]
            if old.type.is_ref and self._variable(old) is not old:
                old = self._variable(old)
            elif old.op and (maker := graphs.wrapped_op(old.op)) and maker.name == "tf.Const":
                return site.add(clone(maker, {}))
            elif home.holder and home.parent and not old.type.is_ref:
                type = home.values[old].type
                for branch in home.branches:
                    branch.yielded.append(
                        branch.values.get(old) or branch.add(regions.filler(type))
                    )
                self._define(home.parent, [old], [regions.add_result(home.holder, type)])
            else:
                self._repeat_test(old, home, site)
        return old

    def _repeat_test(self, old: Value, test: _Site, site: _Site) -> None:
        """What a loop's test computes, its body must compute again."""

        def needed(node: Op) -> Iterator[Op]:
            if node.name != ISLAND or node in self._flow.effects or old.type.is_ref:
                raise Obstacle(node, "a later region needs its value, which cannot be made again")
            for value in map(self._source, self._flow.inputs[node]):
                is_seen = any(value in each.values for each in site.outwards())
                if value.op and self._homes.get(value) is test and not is_seen:
                    yield value.op

        assert old.op
        for node in dependencies_first([old.op], needed):
            self._node(node, site)
            self._homes.update(dict.fromkeys(node.results[:-1], test))


def _enter_of(merge: Op) -> Op:
    enter = loop_enter(merge)
    assert enter
    return enter


def _yield_all(nodes: Sequence[Op], rebuilt: Container[Op]) -> None:
    """Have each new island yield what its ops make, and later nodes use that."""
    outer: dict[Value, Value] = {}
    for node in nodes:
        graphs.substitute(node, outer)
        if node in rebuilt:
            *ops, terminator = node.body.ops
            control = node.results.pop()
            terminator.operands += (made := [value for op in ops for value in op.results])
            outer.update((value, regions.add_result(node, value.type)) for value in made)
            control.index = len(node.results)
            node.results.append(control)
