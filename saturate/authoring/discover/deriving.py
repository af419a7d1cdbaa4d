"""Which equations some rules derive, in the e-graph."""

from __future__ import annotations

import time
from collections.abc import Sequence

from saturate.authoring.discover.terms import VARIABLE, Equation, Term, value_of
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.types import function_type, tensor
from saturate.ops.facts import Constant
from saturate.optimize.session import Session
from saturate.options import Options
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.arguments import constant_op

_ITERATIONS = 2, 4, 6  # most take few, and would only swell the e-graph in the rest
_NODES_FOR_EACH, _NODES = 150, 3000


def underived(equations: Sequence[Equation], rules: RuleSet, seconds: float) -> list[Equation]:
    left, deadline = list(equations), time.monotonic() + seconds
    for iterations in _ITERATIONS:
        if left and rules.rules:
            left = _apart(left, rules, iterations, max(deadline - time.monotonic(), 0))
    return left


def _apart(
    equations: Sequence[Equation], rules: RuleSet, iterations: int, seconds: float
) -> list[Equation]:
    """Each has a function of its own, or all would meet in the class of 0, and grow there."""
    functions = [_function(f"f{number}", each) for number, each in enumerate(equations)]
    sides = [side for function in functions for side in function.body.ops[-1].operands]
    module = Module(Op("builtin.module", regions=[[Block(ops=functions)]]))
    nodes = _NODES + _NODES_FOR_EACH * len(equations)
    options = Options(iteration_limit=iterations, node_limit=nodes, time_limit=seconds)
    with Session(module, options, rules) as session:
        session.run()
        classes = [session.egraph.find(session.loader.classes[side]) for side in sides]
    return [each for each, a, b in zip(equations, classes[::2], classes[1::2]) if a != b]


def _function(name: str, equation: Equation) -> Op:
    body, values = Block(), dict[Term, Value]()
    sides = [_added(side, equation, body, values) for side in equation[:2]]
    body.ops.append(Op("func.return", sides))
    type = function_type([x.type for x in body.args], [x.type for x in sides])
    attrs = Attrs({"sym_name": Attr.of(name), "function_type": Attr.of(type)})
    return Op("func.func", attrs=attrs, regions=[[body]])


def _added(term: Term, equation: Equation, body: Block, values: dict[Term, Value]) -> Value:
    if term not in values:
        value = value_of(term, equation.example)
        if not equation.saving:  # among scalars, a number has one spelling
            value = value.reshape(-1)[:1].reshape(())
        type = tensor(term.dtype, value.shape)
        if term.op == VARIABLE:
            body.args.append(Value(type, None, len(body.args)))
            return values.setdefault(term, body.args[-1])
        if term.args and not (term.is_constant and equation.saving):
            operands = [_added(arg, equation, body, values) for arg in term.args]
            body.ops.append(Op(term.op, operands, [type], term.attrs))
        else:
            body.ops.append(constant_op(Constant.from_array(value).attr, type))
        values[term] = body.ops[-1].results[0]
    return values[term]
