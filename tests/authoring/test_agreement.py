"""Tests inside rules run on a small e-graph of their own. The engine must agree with it."""

import pytest

from dsl import tree
from saturate.authoring import testing
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Block, Module, Op
from saturate.ir.reader import parse_module
from saturate.ir.types import Type, function_type
from saturate.ops.facts import Fact
from saturate.optimize.session import optimize_module
from saturate.options import Options
from saturate.rewrite.constants import constant_term, natural_dtype, to_constant
from saturate.rewrite.evaluator import Evaluator
from saturate.rewrite.library import Library
from saturate.rewrite.values import Made, Results, Term
from tests.corpus import ROOT


def program_of(case, ruleset):
    """The input of a test, as a function."""
    types = [Type(parameter.type.text) for parameter in case.test.parameters]
    block, ops = Block(types), {}
    env = {p.name.id: Term(Fact(types[i]), i) for i, p in enumerate(case.test.parameters)}

    def op_of(made):
        if made not in ops:
            if isinstance(made.after, Made):
                op_of(made.after)
            attrs, name = made.attrs, made.signature.op
            if name == "tf.Const":
                attrs = Attrs({"value": made.results[0].constant.attr})
            operands = list(map(value_of, made.operands))
            ops[made] = Op(name, operands, [fact.type for fact in made.results], attrs)
            block.ops.append(ops[made])
        return ops[made]

    def value_of(term):
        if not isinstance(term, Term):
            term = constant_term(to_constant(term, natural_dtype(term)))
        if isinstance(term.source, int):
            return block.args[term.source]
        return op_of(term.source).results[term.index or 0]

    results = []
    for value in Evaluator(case.rule.unit, ruleset.ops).items(case.test.before, env):
        results += op_of(value.source).results if isinstance(value, Results) else [value_of(value)]
    block.ops.append(Op("func.return", results))
    signature = function_type(types, [value.type for value in results])
    attrs = Attrs({"sym_name": Attr.of("f"), "function_type": Attr.of(signature)})
    function = Op("func.func", attrs=attrs, regions=[[block]])
    return parse_module(str(Module(Op("builtin.module", regions=[[Block(ops=[function])]]))))


def fires_in_the_engine(case):
    ruleset = case.ruleset()
    options = Options(iteration_limit=4)
    result = optimize_module(program_of(case, ruleset), options, ruleset=ruleset)
    parse_module(str(result.module))
    return result.stats.rules[case.rule.name].applied > 0


def cases(path):
    found = (case for rule in Library().load(path).rules for case in testing.tests_in(rule))
    return [case for case in found if not isinstance(case.test.before, tree.Mlir)]


@pytest.mark.parametrize("name", ["tests/rewrite/features.rules", "rules/variables.rules"])
def test_rules_fire_alike(name):
    differing = [c.name for c in cases(ROOT / name) if fires_in_the_engine(c) != bool(c.test.after)]
    assert differing == []
