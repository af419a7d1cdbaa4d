"""What is left of a call, an If, a Case or a While when TensorFlow dissolves it into its graph.

Whether it does depends on Grappler and on attributes. If so, a result needs only what it is made
from inside, and a control edge on the op needs only the control returns. These are its *exits*:
the results in order, and then the control. Sets of exits, operands and effects are bit masks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from graphlib import CycleError
from operator import or_

from saturate.analysis.dataflow import SINK, SOURCE, functional_op
from saturate.ir.core import Module, Op, Value
from saturate.ir.types import CONTROL
from saturate.ops.traits import BRANCHES, LOOPS, callees
from saturate.topology import dependencies_first

Demand = tuple["Body", int]
"""A function, and some of its exits."""


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


class Dissolving:
    """Follows the arguments of functions, and the nodes for which `is_traced` holds."""

    def __init__(self, module: Module, is_traced: Callable[[Op], bool]) -> None:
        self.is_traced = is_traced
        self.bodies: dict[str, Body] = {}
        """Callees come first. One function of each recursion is absent, and counts as whole."""
        functions = {name: op for name, op in module.functions.items() if op.regions[0]}

        def referenced(name: str) -> Iterable[str]:
            calls = filter(None, map(functional_op, _nodes(functions[name])))
            return [symbol for op in calls for symbol in op.attrs.symbols if symbol in functions]

        names = None
        while names is None:
            try:
                names = dependencies_first(functions, referenced)
            except CycleError as cycle:
                del functions[cycle.args[1][0]]
        for name in names:
            self.bodies[name] = Body(functions[name], self)

    def needs(self, op: Op, exits: int) -> tuple[int, list[Demand]]:
        """The operands that some exits of an op need, and what they demand of its functions."""
        count, everything = len(op.results), (1 << len(op.operands)) - 1
        names = callees(op)
        bodies = [self.bodies[name] for name in names if name in self.bodies]
        if not bodies or len(bodies) < len(names):
            return everything, []
        control = 1 << count
        if exits & control and op.name in (*LOOPS, "tf.LegacyCall"):
            exits = control - 1
        if op.name not in LOOPS:
            given = union(body.arguments(exits) for body in bodies)
            operands = given << 1 | 1 if op.name in BRANCHES else given
            return operands & everything, [(body, exits) for body in bodies]
        test, body = bodies[0], bodies[-1]
        carried = exits | test.arguments(1) | 1
        while more := body.arguments(carried | control) & ~carried:
            carried |= more
        return carried & everything, [(test, 1), (body, carried | control)]


class Body:
    """The lowest bits stand for a function's arguments. A functional op has one for each exit."""

    def __init__(self, function: Op, dissolving: Dissolving) -> None:
        self.function, self.nodes = function, _nodes(function)
        arguments = function.body.args
        self._all_arguments = (1 << len(arguments)) - 1
        self.bits: dict[Op, int] = {}
        """Of the traced nodes."""
        self.needed = {value: 1 << value.index for value in arguments}
        """What each value needs, with every functional op dissolved."""
        self.reached = dict(self.needed)
        """And with none."""
        width = len(arguments)
        for node in filter(dissolving.is_traced, self.nodes):
            count = len(op.results) + 1 if (op := functional_op(node)) else 1
            self.bits[node] = (1 << count) - 1 << width
            width += count
        while self._spread(dissolving):
            pass
        self.ends = self.nodes[-1].operands
        results = [self.needs([value]) for value in self.ends if value.type is not CONTROL]
        self._exits = [*results, self.needs(v for v in self.ends if v.type is CONTROL)]

    def needs(self, values: Iterable[Value]) -> int:
        return union(self.needed.get(value, 0) for value in values)

    def reaches(self, values: Iterable[Value]) -> int:
        return union(self.reached.get(value, 0) for value in values)

    def behind(self, exits: int) -> int:
        return union(self._exits[index] for index in members(exits) if index < len(self._exits))

    def arguments(self, exits: int) -> int:
        return self.behind(exits) & self._all_arguments

    def _spread(self, dissolving: Dissolving) -> bool:
        """One pass over the nodes. True if a back edge carries something new."""
        changed = False
        for node in self.nodes:
            if node.name == SOURCE:  # its Sink speaks for it
                continue
            used = [value for user in node.walk() for value in user.operands]
            own = self.bits.get(node, 0)
            needed, reached = self.needs(used) | own, self.reaches(used) | own
            results = node.results
            if node.name == SINK and (source := node.operands[0].op):
                results = source.results
                changed |= (self.needs(results), self.reaches(results)) != (needed, reached)
            self.needed.update(dict.fromkeys(results, needed))
            self.reached.update(dict.fromkeys(results, reached))
            if op := functional_op(node):
                for value in results:
                    operands = members(dissolving.needs(op, 1 << value.index)[0])
                    given = self.needs([*node.operands, *(op.operands[i] for i in operands)])
                    self.needed[value] = given | (own & -own) << value.index
        return changed


def _nodes(function: Op) -> list[Op]:
    """Of a function that is one graph of one op per island, as imported. The last is the fetch."""
    return function.body.ops[0].body.ops
