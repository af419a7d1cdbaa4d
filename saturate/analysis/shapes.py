"""Shapes and constant values throughout a program.

A function is analysed once for each list of argument types that it is called with, and what is
recorded holds for all of them. Loops start from their initial types and widen until those hold.
Only types cross calls, loops and executor ops, because a constant there is not always live.
A dynamic dimension that does not follow from others gets an identity of its own.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Generator, Iterable, Sequence
from functools import cache, partial, reduce
from itertools import count
from typing import Any

from saturate.analysis.dataflow import (
    ENTER,
    EXIT,
    GRAPH,
    ISLAND,
    LOOP_COND,
    MERGE,
    SINK,
    SOURCE,
    SWITCHES,
)
from saturate.analysis.effects import KEEP
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.functions import is_private
from saturate.ir.types import CONTROL, Type, tensor
from saturate.ops.dimensions import Size
from saturate.ops.facts import Fact, join_shapes
from saturate.ops.inference import refine
from saturate.ops.table import OpTable
from saturate.ops.traits import BRANCHES, CALLEE_KEYS, LOOPS, REGION_BRANCHES, callees

Facts = dict[Value, Fact]
Types = tuple[Type, ...]
Task = Generator["Task", Any, Any]
"""A step that yields the steps it needs and is sent their results, in place of recursion."""

_MAX_CONTEXTS = 8
"""Lists of argument types for one function; further calls use its declared types."""
_MAX_WIDENINGS = 8
_SERIALS = count()
"""No two values have the same, since a proof holds two programs."""

_LOOPS = LOOPS | {"tf.WhileRegion"}
_YIELDS_A_REGION = REGION_BRANCHES | {"tf_device.cluster", "tf_device.launch"}
_ROUTES = {ENTER, EXIT, LOOP_COND, *SWITCHES}
_SPECIAL = {*CALLEE_KEYS, *_ROUTES, MERGE, SOURCE, SINK}


def infer_facts(module: Module, ops: OpTable, opaque: Container[Op] = ()) -> Facts:
    """What is known of each value. Of one that is absent, only its declared type is.

    Of the results of the ops in `opaque`, only types are inferred.
    """
    analysis = _Analysis(module, ops, opaque)
    pending: list[Task] = [analysis.program()]
    answer = None
    while pending:
        try:
            pending.append(pending[-1].send(answer))
            answer = None
        except StopIteration as finished:
            pending.pop()
            answer = finished.value
    return analysis.facts


@cache
def _join(a: Type, b: Type) -> Type:
    if a.element is None or b.element is None:
        return a
    return tensor(a.element if a.element == b.element else a.dtype, join_shapes(a.shape, b.shape))


def _either(a: Fact, b: Fact) -> Fact:
    if (a.unnamed or a) is (b.unnamed or b):
        return a.unnamed or a
    return Fact(_join(a.type, b.type))


def _types(values: Iterable[Value], facts: Facts) -> Types:
    return tuple(facts[v].type if v in facts else v.type for v in values if v.type is not CONTROL)


def _join_all(alternatives: Sequence[Types | None], count: int) -> Types | None:
    known = [types for types in alternatives if types is not None and len(types) == count]
    if not known or len(known) < len(alternatives):
        return None
    return tuple(reduce(_join, column) for column in zip(*known))


class _Analysis:
    def __init__(self, module: Module, ops: OpTable, opaque: Container[Op]) -> None:
        self.module, self.infer, self.opaque = module, ops.infer, opaque
        self.functions = {
            name: op for name, op in module.functions.items() if op.regions and op.regions[0]
        }
        self.facts: Facts = {}
        self.contexts: dict[str, dict[Types, Types | None]] = {name: {} for name in self.functions}
        """The result types for each list of argument types; None while they are being found."""
        self.recorded: set[str] = set()
        self.back_edges: dict[Op | None, Type] = {}
        self.serials: dict[Value, int] = defaultdict(_SERIALS.__next__)

    def name_sizes(self, value: Value, facts: Facts, is_argument: bool = False) -> None:
        fact = facts[value]
        if fact.dims and None in fact.dims:
            number = value.index if is_argument else self.serials[value]
            new = partial(Size.of_argument if is_argument else Size.of_value, number)
            dims = (new(axis) if dim is None else dim for axis, dim in enumerate(fact.dims))
            facts[value] = fact.with_dims(tuple(dims))

    def assign(
        self,
        values: Iterable[Value],
        types: Iterable[Type],
        facts: Facts,
        are_arguments: bool = False,
    ) -> None:
        for value, type in zip(values, types):
            facts[value] = refine(value.type, Fact(type))
            self.name_sizes(value, facts, are_arguments)

    def program(self) -> Task:
        open_to_anyone = self._escaping()
        for name in sorted(self.functions, key=lambda name: name not in open_to_anyone):
            if name in open_to_anyone or not self.contexts[name]:
                yield self.call(name, None)
        functions = set(self.functions.values())
        others = Block((), (op for op in self.module.op.body.ops if op not in functions))
        yield self.block(others, self.facts)

    def _escaping(self) -> set[str]:
        """The functions that may be called in ways that this analysis does not see."""
        public = {name for name, op in self.functions.items() if not is_private(op)}
        if len(public) == len(self.functions):
            return public
        unseen: Counter[str] = Counter()
        for op in self.module.op.walk():
            if op.attrs.symbols:
                unseen.update(op.attrs.symbols)
                unseen.subtract(callees(op))
        return public | set(+unseen)

    def call(self, name: str, given: Types | None) -> Task:
        """The result types of a function, or None if they are not known."""
        if name not in self.functions:
            return None
        region, contexts = self.functions[name].regions[0], self.contexts[name]
        args = region[0].args
        if given is None or len(given) != len(args) or len(contexts) >= _MAX_CONTEXTS:
            given = tuple(arg.type for arg in args)
        given = tuple(refine(arg.type, Fact(type)).type for arg, type in zip(args, given))
        if given not in contexts:
            contexts[given] = None
            facts: Facts = {}
            self.assign(args, given, facts, are_arguments=True)
            contexts[given] = yield self.region(region, facts)
            self._record(name, facts)
        return contexts[given]

    def _record(self, name: str, facts: Facts) -> None:
        if name in self.recorded:
            for value, new in facts.items():
                if (old := self.facts[value]) is not new:
                    self.facts[value] = refine(value.type, _either(old, new))
        else:
            self.recorded.add(name)
            self.facts.update(facts)

    def region(self, region: Sequence[Block], facts: Facts) -> Task:
        """The types that a region yields, or None if it has several blocks."""
        for block in region:
            yield self.block(block, facts)
        simple = len(region) == 1 and region[0].ops
        return _types(region[0].ops[-1].operands, facts) if simple else None

    def block(self, block: Block, facts: Facts) -> Task:
        for op in block.ops:
            inner = op.body.ops if op.name == ISLAND else ()
            if len(inner) == 2 and self._is_plain(inner[0]):  # by far the most frequent case
                self._plain(inner[0], facts)
                self._forward(op, facts)
            elif self._is_plain(op):
                self._plain(op, facts)
            else:
                yield self.compound(op, facts)

    @staticmethod
    def _is_plain(op: Op) -> bool:
        return not op.regions and op.name not in _SPECIAL

    def _plain(self, op: Op, facts: Facts) -> None:
        if op.results:
            operands = tuple([facts.get(value) or Fact(value.type) for value in op.operands])
            declared = tuple([value.type for value in op.results])
            facts.update(zip(op.results, self.infer(op.name, op.attrs, operands, declared)))
            if op in self.opaque:
                facts.update((value, Fact(facts[value].type)) for value in op.results)
            for value in op.results:
                self.name_sizes(value, facts)

    @staticmethod
    def _forward(op: Op, facts: Facts) -> None:
        for result, value in zip(op.results, op.body.ops[-1].operands):
            facts[result] = refine(result.type, facts.get(value) or Fact(value.type))

    def compound(self, op: Op, facts: Facts) -> Task:
        given = _types(op.operands, facts)
        if op.name in (GRAPH, ISLAND):
            yield self.graph(op.body, facts)
            self._forward(op, facts)
        elif op.name in CALLEE_KEYS or op.regions:
            results = yield (self.loop if op.name in _LOOPS else self.choice)(op, given, facts)
            if results is None or KEEP in op.attrs:
                results = tuple(value.type for value in op.results)
            self.assign(op.results, results, facts)
        else:
            self._route(op, given, facts)

    def choice(self, op: Op, given: Types, facts: Facts) -> Task:
        """The result types of an op that runs one of its functions or regions."""
        alternatives = []
        for name in callees(op):
            alternatives.append((yield self.call(name, given[op.name in BRANCHES :])))
        for region in op.regions:
            alternatives.append((yield self.region(region, facts)))
        understood = op.name in CALLEE_KEYS or op.name in _YIELDS_A_REGION
        return _join_all(alternatives, len(op.results)) if understood else None

    def loop(self, op: Op, carried: Types, facts: Facts) -> Task:
        """The types of the values that a While carries."""
        for widenings in range(_MAX_WIDENINGS + 1):
            if widenings == _MAX_WIDENINGS:
                carried = _unranked(carried)
            after = None
            for name in callees(op):
                after = yield self.call(name, carried)
            for region in op.regions:
                self.assign(region[0].args if region else (), carried, facts)
                after = yield self.region(region, facts)
            wider = _join_all([carried, after], len(carried)) or _unranked(carried)
            if wider == carried:
                break
            carried = wider
        return carried

    def graph(self, body: Block, facts: Facts) -> Task:
        """Analyse a body until the types that its back edges carry stay the same."""
        sinks = [op for op in body.ops if op.name == SINK]
        for widenings in range(_MAX_WIDENINGS + 1):
            if widenings == _MAX_WIDENINGS:
                for sink in sinks:
                    self.back_edges[sink.operands[0].op] = _unranked((sink.operands[1].type,))[0]
            before = [self.back_edges.get(sink.operands[0].op) for sink in sinks]
            yield self.block(body, facts)
            if before == [self.back_edges.get(sink.operands[0].op) for sink in sinks]:
                break

    def _route(self, op: Op, given: Types, facts: Facts) -> None:
        if op.name == SINK:
            source = op.operands[0].op
            self.back_edges[source] = _join(self.back_edges.get(source, given[1]), given[1])
        elif op.name == SOURCE:
            self.assign(op.results, [self.back_edges.get(op, op.results[0].type)], facts)
        elif op.name == MERGE:
            arrived = [
                value
                for value in op.operands
                if not value.op or value.op.name != SOURCE or value.op in self.back_edges
            ]
            merged = reduce(_join, _types(arrived, facts) or given)
            self.assign(op.results, [merged, tensor("i32", ())], facts)
        else:
            self.assign(op.results[:-1], [given[0]] * len(op.results), facts)


def _unranked(types: Types) -> Types:
    return tuple(type if type.element is None else tensor(type.dtype, None) for type in types)
