"""Makes a whole V1 graph of terms that hold executor ops, as tests and patterns write them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from saturate.analysis import dataflow as ex
from saturate.authoring.sides import module_around
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.types import CONTROL, TOKEN, Type, tensor
from saturate.rewrite.values import Unknown
from saturate.transforms.control.regions import constant
from saturate.transforms.graphs import wrap

_INDEX, _TRUTH = tensor("i32", ()), tensor("i1", ())
_Branch = tuple[Value, int, int]
"""A predicate, its way, and how many it has."""


class Wiring:
    """Its values are those of the graph. There is at most one loop, which counts its iterations."""

    def __init__(self) -> None:
        self.block = Block()
        self._nodes: list[Op] = []
        self._known: dict[Hashable, Op] = {}
        self._branches: dict[Value, tuple[_Branch, ...]] = {}
        self._in_loop: set[Value] = set()
        self._sources: dict[Value, Op] = {}
        self._counter: Value | None = None
        self._test: Value | None = None

    def argument(self, type: Type) -> Value:
        self.block.args.append(Value(type, None, len(self.block.args)))
        return self.block.args[-1]

    def op(
        self, name: str, operands: Sequence[Value], types: Sequence[Type], attrs: Attrs = NO_ATTRS
    ) -> list[Value]:
        """An Enter is constant. `variable` and `carry` stand for a loop's Merge."""
        is_inside = name == ex.LOOP_COND or not self._in_loop.isdisjoint(operands)
        if name == ex.ENTER:
            if is_inside:
                raise Unknown("loops in loops need a test written in MLIR")
            attrs = Attrs({"frame_name": Attr.of("loop"), "is_constant": Attr.of(True), **attrs})
        operands = [self.inside(value) if is_inside else value for value in operands]
        key = name, attrs, *operands, *types
        if key not in self._known:
            is_routing = name.startswith("tf_executor.")
            op = Op(name, operands, [*types, *[CONTROL] * is_routing], attrs)
            self._nodes.append(self._known.setdefault(key, op if is_routing else wrap(op)))
        results = self._known[key].results[:-1]
        own = [self._branches.get(value, ()) for value in operands]
        branches = tuple(dict.fromkeys(each for some in own for each in some))
        if name in (ex.MERGE, ex.EXIT):
            branches = tuple(b for b in branches if all(b in some for some in own))
            branches = tuple(b for b in branches if name == ex.MERGE or b[0] is not self._test)
        for way, result in enumerate(results):
            taken = [(operands[1], way, len(results))] if name in ex.SWITCHES else []
            self._branches[result] = tuple(dict.fromkeys([*branches, *taken]))
        if (is_inside or name == ex.ENTER) and name != ex.EXIT:
            self._in_loop.update(results)
        self._test = self._test or (results[0] if name == ex.LOOP_COND else None)
        return results

    def inside(self, value: Value) -> Value:
        """A constant is made again in the loop, where rules see its value."""
        if value in self._in_loop:
            return value
        maker = value.op.body.ops[0] if value.op and value.op.regions else None
        if not (maker and maker.name == "tf.Const"):
            return self.op(ex.ENTER, [value], [value.type])[0]
        assert self.counter.op
        self._nodes.append(
            wrap(Op(maker.name, (), [value.type], maker.attrs), self.counter.op.results[-1:])
        )
        self._in_loop.add(self._nodes[-1].results[0])
        return self._nodes[-1].results[0]

    def number(self, element: object, type: Type = _INDEX) -> Value:
        return self.op("tf.Const", (), [type], constant(element, type).attrs)[0]

    @property
    def counter(self) -> Value:
        self._counter = self._counter or self.variable(self.number(0))
        return self._counter

    @property
    def test(self) -> Value:
        """The first LoopCond, or else one that lets the loop run up to three times."""
        return self._test or self.op(ex.LOOP_COND, [self.goes_on()], [_TRUTH])[0]

    def goes_on(self) -> Value:
        limit = self.op("tf.FloorMod", [self.argument(_INDEX), self.number(4)], [_INDEX])[0]
        return self.op("tf.Less", [self.counter, limit], [_TRUTH])[0]

    def variable(self, first: Value) -> Value:
        source = Op(ex.SOURCE, (), [first.type, TOKEN, CONTROL])
        entered = self.op(ex.ENTER, [first], [first.type], Attrs({"is_constant": Attr.of(False)}))
        merge = Op(ex.MERGE, [*entered, source.results[0]], [first.type, _INDEX, CONTROL])
        self._nodes += source, merge
        self._sources[merge.results[0]] = source
        self._in_loop.add(merge.results[0])
        return merge.results[0]

    def switched(self, value: Value) -> list[Value]:
        """After the loop, and in its body."""
        return self.op(ex.SWITCHES[0], [value, self.test], [value.type] * 2)

    def carry(self, variable: Value, following: Value) -> None:
        following = self._closed(self.inside(following))
        if not self._branches.get(following):
            following = self.switched(following)[1]
        assert variable.op
        token, alive = self._sources.pop(variable).results[1], variable.op.results[-1]
        self._nodes.append(Op(ex.SINK, [token, following, alive]))

    def module(self, results: Sequence[Value]) -> Module:
        """Each result is merged with new arguments, and carried, until it is always live."""
        fetched = [self._closed(self._outside(self._closed(value))) for value in results]
        if self._counter:
            step = [self.switched(self._counter)[1], self.number(1)]
            self.carry(self._counter, self.op("tf.AddV2", step, [_INDEX])[0])
        body = Block(ops=[*self._nodes, Op(ex.FETCH, fetched)])
        self.block.ops = [Op(ex.GRAPH, (), [value.type for value in fetched], regions=[[body]])]
        return module_around(self.block, self.block.ops[0].results)

    def _outside(self, value: Value) -> Value:
        if value not in self._in_loop:
            return value
        if self._branches.get(value) != ((self.test, 0, 2),):
            self.carry(last := self.variable(self.argument(value.type)), value)
            value = self.switched(last)[0]
        return self.op(ex.EXIT, [value], [value.type])[0]

    def _closed(self, value: Value) -> Value:
        while (branches := self._branches.get(value)) and branches[-1][0] is not self._test:
            *outer, (predicate, way, ways) = branches
            other = self.argument(value.type)
            for each in outer:
                other = self._switch(other, *each[::2])[each[1]]
            operands = self._switch(other, predicate, ways)
            operands[way] = value
            value = self.op(ex.MERGE, operands, [value.type, _INDEX])[0]
            self._branches[value] = tuple(outer)
        return value

    def _switch(self, value: Value, predicate: Value, ways: int) -> list[Value]:
        is_if = predicate.type.dtype == _TRUTH.dtype
        attrs = NO_ATTRS if is_if else Attrs({"num_outs": Attr.of(ways)})
        return self.op(ex.SWITCHES[not is_if], [value, predicate], [value.type] * ways, attrs)


def has_executor_ops(module: Module) -> bool:
    return any(op.name.startswith("tf_executor.") for op in module.op.walk())


def wired(*sides: Module) -> tuple[Module, list[list[Value]]]:
    """One program of functions that take the same arguments, and the results of each in it."""
    wiring, results = Wiring(), []
    bodies = [side.functions["main"].body for side in sides]
    arguments = [wiring.argument(value.type) for value in bodies[0].args]
    for body in bodies:
        values = dict(zip(body.args, arguments))
        for op in body.ops[:-1]:
            operands, types = [values[v] for v in op.operands], [v.type for v in op.results]
            makers = {value.op.name: value.op for value in op.operands if value.op}
            if op.name == ex.NEXT_ITERATION:
                values[op.results[0]] = operands[0]
            elif op.name == ex.MERGE and makers.keys() == {ex.ENTER, ex.NEXT_ITERATION}:
                first, following = (
                    values[makers[n].operands[0]] for n in (ex.ENTER, ex.NEXT_ITERATION)
                )
                values[op.results[0]] = wiring.variable(first)
                wiring.carry(values[op.results[0]], following)
            else:
                values.update(zip(op.results, wiring.op(op.name, operands, types, op.attrs)))
        results.append([values[value] for value in body.ops[-1].operands if value in values])
    return wiring.module([value for own in results for value in own]), results
