"""A side of a test that is written in terms, as a program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from dsl import tree
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.types import Type, function_type
from saturate.ops.facts import Fact
from saturate.rewrite.constants import constant_term, natural_dtype, to_constant
from saturate.rewrite.evaluator import Evaluator
from saturate.rewrite.recipes import as_replacement, retyped
from saturate.rewrite.values import Made, Results, Term, known


class Side(NamedTuple):
    module: Module
    results: list[Term]
    is_write: bool


def program_of(
    nodes: Sequence[tree.Expr], test: tree.Test, evaluator: Evaluator, olds: Sequence[Term] | None
) -> Side:
    """`olds` are the terms that it replaces, which give bare numbers their types."""
    body = Block([Type(each.type.text) for each in test.parameters])
    env = {p.name.id: Term(Fact(x.type), x.index) for p, x in zip(test.parameters, body.args)}
    values = evaluator.items(nodes, env)
    if olds is not None and len(values) == 1:
        values = [retyped(values[0], olds)]
    flat = [t for value in values for t in (value if isinstance(value, Results) else [value])]
    if olds is not None and len(olds) == len(flat):
        terms = list(map(as_replacement, flat, olds))
    else:
        terms = list(map(_as_term, flat))
    ops: dict[Made, Op] = {}

    def op_of(made: Made) -> Op:
        if made not in ops:
            if isinstance(made.after, Made):
                op_of(made.after)
            constant = made.results[0].constant if made.signature.op == "tf.Const" else None
            attrs = made.attrs.updated(Attrs({"value": constant.attr})) if constant else made.attrs
            operands, types = list(map(value_of, made.operands)), [f.type for f in made.results]
            body.ops.append(ops.setdefault(made, Op(made.signature.op, operands, types, attrs)))
        return ops[made]

    def value_of(term: Term) -> Value:
        source = term.source
        return (
            op_of(source).results[term.index or 0]
            if isinstance(source, Made)
            else body.args[source]
        )

    results = list(map(value_of, terms))
    roots = [v.source for v in values if isinstance(getattr(v, "source", None), Made)]
    for made in roots:
        op_of(made)
    is_write = any(made.signature.effect == "write" for made in roots)
    return Side(module_around(body, results), terms, is_write)


def module_around(body: Block, results: Sequence[Value]) -> Module:
    """With one function, `main`."""
    body.ops.append(Op("func.return", results))
    signature = function_type([x.type for x in body.args], [x.type for x in results])
    attrs = Attrs({"sym_name": Attr.of("main"), "function_type": Attr.of(signature)})
    function = Op("func.func", attrs=attrs, regions=[[body]])
    return Module(Op("builtin.module", regions=[[Block(ops=[function])]]))


def _as_term(value: Any) -> Term:
    value = known(value)
    return (
        value
        if isinstance(value, Term)
        else constant_term(to_constant(value, natural_dtype(value)))
    )
