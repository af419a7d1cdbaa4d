"""Turns the chosen nodes back into functions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from saturate.analysis.dataflow import SINK
from saturate.analysis.effects import OVERLAPS
from saturate.egraph.kinds import CROSS, Kind, Role
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import MADE, Block, Op, Value
from saturate.ir.types import Type, tensor
from saturate.ops.facts import Constant, meet_types
from saturate.topology import dependencies_first
from saturate.transforms.control.regions import YIELD
from saturate.translate.emit_graph import GraphBuilder
from saturate.translate.emit_regions import Ports
from saturate.translate.load import Loader
from saturate.translate.needs import Needs
from saturate.translate.places import Islands
from saturate.translate.retyping import Retyping
from saturate.translate.scopes import GraphScope, Scope
from saturate.translate.unlifted import rebuild_graph

_CAST_ATTRS = Attrs({"Truncate": Attr.of(False)}, ["Truncate"])


class Emitter:
    """Raises `CycleError` if the choice contradicts the order of effects or of loops."""

    def __init__(self, loader: Loader, needs: Needs, chosen: Sequence[int]) -> None:
        self._egraph, self._scopes, self._islands = loader.egraph, loader.scopes, loader.islands
        self._needs, self._chosen = needs, chosen
        self._loops, self._ports = loader.regions.loops, Ports(loader, chosen)
        self.ops: dict[int, Op] = {}
        self.needed: set[int] = set()
        self._values: dict[int, Value] = {}
        self._blocks: dict[Block, Block] = {}
        self._graphs: dict[GraphScope, GraphBuilder] = {}
        self._ends: dict[int, Block] = {}
        self._retyping = Retyping(self._egraph.kinds.table)
        self._attrs: dict[Kind, Attrs] = {}

    def functions(self, ends: Mapping[Op, Sequence[int]]) -> dict[Op, Op]:
        order = self._order([end for each in ends.values() for end in each])
        for loop in {self._loops[node] for node in self.needed & self._loops.keys()}:
            for zone in (loop.test, loop.body):
                self._region(self._scopes[zone.scope], self._ports.of(self._chosen[loop.holder]))
        for node in order:
            self._emit(node)
        functions = {}
        for old, own in ends.items():
            attrs = old.attrs.without(OVERLAPS)  # export gives it control returns
            blocks = [self._ends[end] for end in own]
            functions[old] = Op(old.name, (), (), attrs, [blocks], (), old.loc, old.offset)
        for islands in self._islands.values():
            if islands.is_liftable and not islands.is_lifted(self._chosen):
                self._rebuild(islands)
        return functions

    def _rebuild(self, islands: Islands) -> None:
        egraph, places = self._egraph, islands.places(self._chosen)
        held = {n: op for n, op in self.ops.items() if egraph.origin[n] in places}
        effects = {
            op for n, op in held.items() if (s := egraph.kind[n].head) and s.signature.effect
        }
        placed = {op: places[egraph.origin[node]] for node, op in held.items()}
        for owner in {self._scopes[egraph.children[node][0]].owner: None for node in held}:
            assert isinstance(owner, Block)
            rebuild_graph(self._blocks[owner], placed, effects, GraphScope(islands.liveness))

    def _order(self, roots: list[int]) -> list[int]:
        """As close to the input's as dependencies allow, and with a block's effects just so."""
        egraph, chosen, needs = self._egraph, self._chosen, self._needs
        before: dict[int, list[int]] = {}
        pending = list(roots)
        while pending:
            node = pending.pop()
            if node not in before:
                pending += before.setdefault(node, [chosen[child] for child in needs.of(node)])
                pending += self._ports.note(node)
                owner = self._scopes[egraph.children[node][0]].owner
                if isinstance(owner, GraphScope) and node in owner.sinks:
                    pending.append(owner.sinks[node])
        self.needed = set(before)
        for holder, awaited in self._ports.awaited().items():
            before[holder] += awaited
        nodes = sorted(sorted(before), key=egraph.position.__getitem__)
        last_effect: dict[int, int] = {}
        for node in nodes:
            kind, children = egraph.kind[node], egraph.children[node]
            if kind.role is Role.MARK:
                before[node] += self._marked_read(node)
            elif kind.role is Role.END or (kind.head and kind.head.signature.effect):
                if self._scopes[children[0]].liveness is None:
                    before[node] += [last_effect[children[0]]] if children[0] in last_effect else []
                    last_effect[children[0]] = node
                elif kind.role is Role.END and isinstance(
                    owner := self._scopes[children[0]].owner, GraphScope
                ):
                    before[node] += filter(self.needed.__contains__, owner.sinks.values())
        return dependencies_first(nodes, before.__getitem__)

    def _marked_read(self, mark: int) -> list[int]:
        egraph = self._egraph
        _, token, eclass = egraph.children[mark]
        read = self._chosen[eclass]
        is_same = egraph.find(token) in map(egraph.find, egraph.children[read])
        return [read] if read in self.needed and is_same else []

    def _emit(self, node: int) -> None:
        egraph, chosen = self._egraph, self._chosen
        kind, children = egraph.kind[node], egraph.children[node]
        scope = self._scopes[children[0]]
        if (
            kind.head
            and kind.head.signature.regions
            and self._scopes[egraph.children[children[-1]][0]].is_open
        ):
            self._holder(node, kind, scope)
        elif kind.role in (Role.PORT, Role.CARRIED):
            self._values[node] = self._port(node, scope)
        elif kind.role is Role.VARIABLE or (kind.role is Role.END and scope.is_open):
            pass  # its holder writes it
        elif kind.role is Role.OP:
            self._op(node, kind, scope)
        elif kind is CROSS:
            self._values[node] = self._values[chosen[children[1]]]
        elif kind.role in (Role.RESULT, Role.WAY):
            assert isinstance(kind.detail, int)
            value = self._values[node] = self.ops[chosen[children[1]]].results[kind.detail]
            if isinstance(scope.owner, GraphScope):
                self._graph(scope.owner).note_liveness(value, scope)
        elif isinstance(scope.owner, GraphScope):
            self._in_graph(node, kind, scope, self._graph(scope.owner))
        elif kind.role is Role.ARGUMENT:
            assert isinstance(kind.detail, tuple)
            self._values[node] = self._block(scope.owner).args[kind.detail[0]]
        elif kind.role is Role.END:
            self._terminate(node, scope, self._block(scope.owner))

    def _block(self, old: Block) -> Block:
        if old not in self._blocks:
            self._blocks[old] = Block([arg.type for arg in old.args])
        return self._blocks[old]

    def _graph(self, owner: GraphScope) -> GraphBuilder:
        if owner not in self._graphs:
            places = self._islands[owner.liveness.flow.graph].places(self._chosen)
            self._graphs[owner] = GraphBuilder(owner, self._chosen, places)
        return self._graphs[owner]

    def _append(self, op: Op, scope: Scope, node: int | None, after: Iterable[int] = ()) -> None:
        if isinstance(scope.owner, GraphScope):
            needs_pivots = node is None or self._needs.waits_for_pivots(node)
            origin = None if node is None else self._egraph.origin[node]
            self._graph(scope.owner).add_op(op, scope, node, after, needs_pivots, origin)
        else:
            self._block(scope.owner).ops.append(op)

    def _op(self, node: int, kind: Kind, scope: Scope) -> None:
        egraph, chosen, values = self._egraph, self._chosen, self._values
        assert kind.head
        signature, children = kind.head.signature, egraph.children[node]
        name, origin = signature.op, egraph.origin[node]
        original = None if node in egraph.makers else origin
        used = children[1 : 1 + signature.operands]
        operands = [values[chosen[child]] for child in used]
        info = egraph.info[egraph.find(node)]
        facts = info.results if signature.packed or not info.fact else (info.fact,)
        types = [fact.type for fact in facts]
        attrs = original.attrs if original else self._new_attrs(kind)
        is_lenient = self._retyping.is_lenient(name) and not signature.regions
        if not is_lenient:
            infos = (egraph.info[egraph.find(child)] for child in used)
            wanted = (
                [v.type for v in original.operands]
                if original
                else [i.fact.type for i in infos if i.fact]
            )
            operands = [self._typed(c, type, scope, origin) for c, type in zip(used, wanted)]
        if original and (not is_lenient or attrs.symbols):
            types = [value.type for value in original.results]
        op = self.ops[node] = Op(name, operands, types, attrs)
        self._retyping.note(op)
        if origin:
            op.loc = origin.loc
            op.offset = origin.offset if original or origin.offset >= 0 else MADE
        rest = children[1 + signature.operands :]
        if original and original.regions:
            ends = iter(rest[bool(signature.effect) :])
            op.regions = [[self._ends[next(ends)] for _ in region] for region in original.regions]
        if not signature.packed:
            values[node] = op.results[0]
        self._append(op, scope, node, rest[: bool(signature.effect)])

    def _holder(self, node: int, kind: Kind, scope: Scope) -> None:
        egraph, chosen, members = self._egraph, self._chosen, self._ports.of(node)
        assert kind.head
        signature, children, origin = (
            kind.head.signature,
            egraph.children[node],
            egraph.origin[node],
        )
        is_input = origin is not None and origin.name == signature.op
        attrs = origin.attrs.without("_output_shapes") if origin and is_input else kind.head.attrs
        used = [egraph.children[variable][1] for variable in members if variable in self._loops]
        operands = [self._values[chosen[child]] for child in used]
        operands += (
            self._scalar(child, scope, origin) for child in children[1 : 1 + signature.operands]
        )
        op = self.ops[node] = Op(signature.op, operands, map(self._type, members), attrs)
        op.loc, op.offset = (origin.loc, origin.offset) if origin else (None, -1)
        blocks = []
        for end in children[-signature.regions :]:
            own, *_ = parts = egraph.children[end]
            blocks.append(self._region(self._scopes[own], members))
            yielded = [self._scalar(child, self._scopes[own], origin) for child in parts[3:]]
            yielded += map(self._values.__getitem__, self._ports.yielded_in(node, own))
            blocks[-1].ops.append(Op(YIELD, yielded))
        op.regions = [[block] for block in blocks]
        self._append(op, scope, node, children[1 + signature.operands : -signature.regions])

    def _region(self, scope: Scope, members: Sequence[int]) -> Block:
        """A loop's has an argument for each variable that is needed."""
        assert isinstance(scope.owner, Block)
        if scope.owner not in self._blocks:
            self._blocks[scope.owner] = Block(self._type(m) for m in members if m in self._loops)
        return self._blocks[scope.owner]

    def _port(self, node: int, scope: Scope) -> Value:
        member = self._egraph.children[node][-1]
        member = member if member in self._loops else node
        holder = (
            self._loops[member].holder if member in self._loops else self._egraph.children[node][1]
        )
        members = self._ports.of(holder := self._chosen[holder])
        is_result = self._egraph.kind[node].role is Role.PORT
        values = self.ops[holder].results if is_result else self._region(scope, members).args
        return values[members.index(member)]

    def _type(self, node: int) -> Type:
        fact = self._egraph.info[self._egraph.find(node)].fact
        assert fact
        return fact.type

    def _scalar(self, eclass: int, scope: Scope, user: Op | None) -> Value:
        return self._typed(eclass, tensor(self._type(eclass).dtype, ()), scope, user)

    def _new_attrs(self, kind: Kind) -> Attrs:
        if kind not in self._attrs:
            assert kind.head
            name, attrs, table = kind.label, kind.head.attrs, self._egraph.kinds.table
            if isinstance(kind.detail, Constant):
                attrs = attrs.updated(Attrs({"value": kind.detail.attr}, ["value"]))
            self._attrs[kind] = table.without_defaults(name, attrs)
        return self._attrs[kind]

    def _typed(self, eclass: int, type: Type, scope: Scope, user: Op | None) -> Value:
        value = self._values[self._chosen[eclass]]
        # What holds of a value in a branch need not hold where the value is made.
        is_true = meet_types(value.type, type) is value.type or self._runs_only_with(eclass, scope)
        if is_true and self._retyping.give(value, type):
            return value
        cast = Op("tf.Cast", [value], [type], _CAST_ATTRS, offset=user.offset if user else -1)
        self._retyping.give(cast.results[0], type)
        self._append(cast, scope, None)
        return cast.results[0]

    def _runs_only_with(self, eclass: int, scope: Scope) -> bool:
        """Whether a value is made only in the runs in which `scope` is live."""
        egraph, node = self._egraph, self._chosen[eclass]
        while egraph.kind[node] is CROSS:
            node = self._chosen[egraph.children[node][1]]
        own = self._scopes[egraph.children[node][0]]
        if own.liveness and scope.liveness and own.owner is scope.owner:
            return scope.liveness.conditions <= own.liveness.conditions
        return own is scope

    def _terminate(self, node: int, scope: Scope, block: Block) -> None:
        self._ends[node] = block
        if old := self._egraph.origin[node]:
            used = self._egraph.children[node][3:]
            operands = [self._typed(c, was.type, scope, old) for c, was in zip(used, old.operands)]
            successors = list(map(self._block, old.successors))
            block.ops.append(
                Op(old.name, operands, (), old.attrs, (), successors, old.loc, old.offset)
            )

    def _in_graph(self, node: int, kind: Kind, scope: Scope, graph: GraphBuilder) -> None:
        children = self._egraph.children[node][1:]
        if kind.role is Role.GATE:
            value = self._values[self._chosen[children[0]]]
            if isinstance(kind.detail, Type):
                value = self._typed(children[0], kind.detail, scope, None)
            self._values[node] = graph.add_gate(node, value, scope, children[1])
        elif kind.role is Role.SIGNAL:
            self._values[node] = graph.add_signal(node, scope, children[0])
        elif kind.role is Role.END:
            for source, sink in graph.owner.sinks.items():
                if source in self.needed:
                    assert self.ops[sink].name == SINK
                    self.ops[sink].operands.insert(0, self.ops[source].results[1])
            operands = [self._values[self._chosen[child]] for child in children[2:]]
            self._ends[node] = graph.finish(operands, children[0], children[1], self._values)
        elif kind.role is Role.MARK:
            graph.add_join(node, scope, self._marked_read(node) or children[:1])
        else:
            graph.add_join(node, scope, children)
