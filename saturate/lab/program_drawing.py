"""A program as a dataflow graph, with its islands as clusters."""

from __future__ import annotations

from saturate.errors import SaturateError
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.types import CONTROL, TOKEN, Type
from saturate.lab.drawing import DEFAULT_VERTICES, Cluster, Drawing, Edge, Vertex

_CHANGE_VERTICES = 30
_WHOLE_VERTICES = 60
"""A change is shown in the whole program, if that is no larger."""

_FRAME = {"style": "rounded", "color": "#d1d5db"}
_ISLAND = {"style": "rounded,filled", "color": "#93c5fd", "fillcolor": "#eff6ff", "margin": "5"}
_BOUNDARY = {"fillcolor": "#f3f4f6", "color": "#d1d5db"}
_EXECUTOR = {"fillcolor": "#fef3c7"}
_REMOVED = {"fillcolor": "#fee2e2", "color": "#dc2626"}
_ADDED = {"fillcolor": "#dcfce7", "color": "#059669"}
_EDGES = {CONTROL: {"style": "dashed"}, TOKEN: {"style": "dotted", "constraint": "false"}}


def draw_program(
    module: Module,
    function: str | None = None,
    around: str | None = None,
    limit: int = DEFAULT_VERTICES,
) -> Drawing:
    """All functions or one. Of more than `limit` ops, those nearest to the op `around` are drawn.

    `around` is the name of an op, or a line of the input.
    """
    if function is not None and function not in module.functions:
        module.refuse_nested_functions()
        known = ", ".join(module.functions)
        raise SaturateError(f"{module.path} has no function {function!r}; it has {known}")
    graph = _Graph(module.op.body.ops if function is None else [module.functions[function]])
    ops = list(graph.vertex_of)
    if around is not None and around.isdecimal():
        start = sum(len(line) + 1 for line in module.source.split("\n")[: int(around) - 1])
        ops = [op for op in ops if op.offset >= start]
    elif around is not None:
        ops = [op for op in ops if around in (op.name, op.name.partition(".")[2])]
    else:
        ops = [op for op in ops if op.operands] or ops
    if around is not None and not ops:
        raise SaturateError(f"{module.path} has no op at {around!r}")
    return graph.drawing.around([graph.vertex_of[op] for op in ops[:1]], limit)


def draw_change(before: Module, after: Module) -> tuple[Drawing, Drawing]:
    """Both programs, with the ops that went or came marked; if large, the place of one change."""
    old, new = _Graph(before.op.body.ops), _Graph(after.op.body.ops)
    removed, added = old.mark_missing(new, _REMOVED), new.mark_missing(old, _ADDED)
    if max(len(old.drawing.vertices), len(new.drawing.vertices)) <= _WHOLE_VERTICES:
        return old.drawing, new.drawing

    # A rewrite of arithmetic shows more than the loss of one more Identity.
    replaced = {op.offset for op in added if op.operands}
    focus = max(
        removed or old.vertex_of,
        key=lambda op: (op.offset in replaced, len(op.operands) > 1, len(op.operands)),
        default=None,
    )
    ops_only = old.drawing.only(set(old.vertex_of.values()))
    first = ops_only.around([old.vertex_of[focus]] if focus else [], _CHANGE_VERTICES)
    shown = set(first.vertices)
    offsets = {op.offset for op, vertex in old.vertex_of.items() if vertex in shown}
    same = [vertex for op, vertex in new.vertex_of.items() if op.offset in offsets]
    if not same:
        return first, new.drawing.around(new.drawing.vertices[:1], _CHANGE_VERTICES)
    kept, sources = (
        set(same[:_WHOLE_VERTICES]),
        {new.vertex_of[op] for op in added if not op.operands},
    )
    kept |= {edge.tail for edge in new.drawing.edges if edge.head in kept and edge.tail in sources}
    return first, new.drawing.only(kept)


class _Graph:
    """Values are followed through `yield` and `fetch`, so that edges join the ops themselves."""

    def __init__(self, ops: list[Op]) -> None:
        self.drawing = Drawing()
        self.vertex_of: dict[Op, Vertex] = {}
        self._maker: dict[Value, Vertex] = {}
        self._passed: dict[Value, Value] = {}
        self._uses: list[tuple[Value, Vertex]] = []
        self._pending: list[tuple[Op, Cluster | None]] = [(op, None) for op in reversed(ops)]
        self._islands: list[Op] = []
        while self._pending:
            self._add(*self._pending.pop())
        self._connect()

    def mark_missing(self, other: _Graph, style: dict[str, str]) -> list[Op]:
        """Mark the ops that `other` has nothing of the same name and origin for."""
        present = {(op.offset, op.name) for op in other.vertex_of}
        missing = [
            op
            for op, vertex in self.vertex_of.items()
            if vertex.style is not _BOUNDARY and (op.offset, op.name) not in present
        ]
        for op in missing:
            self.vertex_of[op].style = style
        return missing

    def _add(self, op: Op, cluster: Cluster | None) -> None:
        if op.name in ("func.func", "builtin.module"):
            inner = Cluster(f"@{op.attrs.value('sym_name', '')}", _FRAME, cluster)
            for block in reversed(op.regions[0]):
                self._enter(block, block.ops, inner)
        elif op.name in ("tf_executor.graph", "tf_executor.island"):
            self._add_transparent(op, cluster)
        else:
            vertex = self._add_vertex(op, cluster)
            for region in reversed(op.regions):
                inner = Cluster(f"region of {op.name}", _FRAME, cluster)
                for block in reversed(region):
                    self._enter(block, block.ops[:-1], inner)
                    self._uses += [(v, vertex) for last in block.ops[-1:] for v in last.operands]

    def _add_transparent(self, op: Op, cluster: Cluster | None) -> None:
        *body, last = op.body.ops
        self._passed.update(
            pair for pair in zip(op.results, last.operands) if pair[0].type is not CONTROL
        )
        if op.name == "tf_executor.graph":
            fetches_control = len(last.operands) > len(op.results)
            inner = Cluster("graph", _FRAME, cluster)
            self._enter(op.body, op.body.ops if fetches_control else body, inner)
        else:
            self._islands.append(op)
            self._enter(op.body, body or [last], Cluster("", _ISLAND, cluster))

    def _enter(self, block: Block, ops: list[Op], cluster: Cluster) -> None:
        for value in block.args:
            lines = f"%arg{value.index}", _type_text(value.type)
            self._maker[value] = self.drawing.add(Vertex(lines, cluster, _BOUNDARY))
        self._pending += [(op, cluster) for op in reversed(ops)]

    def _add_vertex(self, op: Op, cluster: Cluster | None) -> Vertex:
        dialect, _, short = op.name.partition(".")
        types = [_type_text(value.type) for value in op.results if value.type not in _EDGES]
        lines = [short if dialect in ("tf", "tf_executor", "func") else op.name, *types[:1]]
        if "value" in op.attrs and len(op.attrs["value"].text) < 60:
            lines[0] += " " + op.attrs["value"].text.partition(" : ")[0].removeprefix("dense")
        lines[0] += "".join(f" @{name}" for attr in op.attrs.values() for name in attr.symbols)
        style = _EXECUTOR if dialect == "tf_executor" else {}
        if short in ("return", "yield", "fetch"):
            style = _BOUNDARY
        vertex = self.vertex_of[op] = self.drawing.add(Vertex(tuple(lines), cluster, style))
        self._maker.update(dict.fromkeys(op.results, vertex))
        self._uses += [(value, vertex) for value in op.operands]
        return vertex

    def _connect(self) -> None:
        for island in self._islands:
            inside = [self.vertex_of[op] for op in island.walk() if op in self.vertex_of]
            if inside:
                self._maker[island.results[-1]] = inside[-1]
                self._uses += [(control, inside[0]) for control in island.operands]
        for value, user in self._uses:
            while value in self._passed:
                value = self._passed[value]
            if value in self._maker:
                of_island = value.op is not None and value.op.name == "tf_executor.island"
                style = _EDGES.get(value.type, {})
                self.drawing.edges.append(Edge(self._maker[value], user, style, of_island))


def _type_text(type: Type) -> str:
    text = type.text[len("tensor<") : -1] if type.element else type.text
    return text.replace(type.element or type.text, type.dtype).replace("!tf_type.", "")
