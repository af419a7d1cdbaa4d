"""Ops that rule files define as compositions of others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

from saturate.ir.attributes import Attrs
from saturate.ir.types import tensor
from saturate.ops.composition import Composition, Part, Undefined
from saturate.ops.definition import InferenceError
from saturate.ops.facts import Fact
from saturate.ops.table import OpTable
from saturate.rewrite.constants import constant_term, natural_dtype, to_constant
from saturate.rewrite.expansion import Expansion, variant_of
from saturate.rewrite.loader import Loader
from saturate.rewrite.match import Match
from saturate.rewrite.query import Head, Rejection, Setting, Signature, TermInfo
from saturate.rewrite.recipes import as_replacement
from saturate.rewrite.rule import ASSUMPTIONS, Rule
from saturate.rewrite.units import Unit, shipped_files
from saturate.rewrite.values import KEEP, Made, Results, Term, Unknown, known
from saturate.topology import dependencies_first

_ANY_RUN = Setting(frozenset(ASSUMPTIONS))


@cache
def standard_ops() -> OpTable:
    """The built-in ops, with the definitions that are shipped."""
    return OpTable({}, _definitions([Loader().load(shipped_files()["definitions"])]))


def op_table(units: Sequence[Unit]) -> OpTable:
    """The standard ops, and those that these files declare and define."""
    custom = {name: op for unit in units for name, op in unit.ops.custom.items()}
    own = _definitions(unit for unit in units if not unit.is_shipped)
    standard = standard_ops()
    return OpTable(custom, {**standard.definitions, **own}) if custom or own else standard


def _definitions(units: Iterable[Unit]) -> dict[str, _Defined]:
    rules = (rule for unit in units for rule in unit.rules)
    return {rule.summary.defines: _Defined(rule) for rule in rules if rule.summary.defines}


class _Defined:
    """Applies the rule that a definition stands for to one op."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    def __call__(
        self, ops: OpTable, attrs: Attrs, operands: tuple[Fact, ...], dtypes: Sequence[str] | None
    ) -> Composition:
        name = self._rule.summary.defines
        op = ops.lookup(name)
        assert op is not None
        guessed = dtypes or [operands[0].type.dtype if operands else "f32"] * len(op.outputs)
        signature = Signature(name, len(operands), len(guessed))
        results = tuple(Fact(tensor(dtype, None)) for dtype in guessed)
        root = TermInfo(None, results=results) if signature.packed else TermInfo(results[0])
        head, terms = Head(signature, attrs, tuple(guessed)), (root, *map(TermInfo, operands))
        outcome: Any = Rejection("guard", "it takes another number of operands")
        for query in Expansion(self._rule, ops).queries({name: (signature,)}):
            for reading in variant_of(query).readings:
                match = Match(query, reading, (head,), terms, ops, _ANY_RUN, None)
                outcome = match.guarded(partial(_composed, match, dtypes is not None))
                if isinstance(outcome, Composition):
                    return outcome
        if outcome.kind == "type":
            raise InferenceError(f"in the definition of {name}, {outcome.reason}")
        raise Undefined(f"the definition of {name} does not apply: {outcome.reason}")


def _composed(match: Match, has_dtypes: bool) -> Composition:
    match.bind()
    assumed, body = match.check_clauses(), match.reading.alternative.right
    root = match.term(0)
    olds = root if isinstance(root, Results) else [root]
    try:
        values = match.evaluator.items(body, match.env)
        values = [each for v in values for each in (v if isinstance(v, Results) else [v])]
        if has_dtypes and len(values) != len(olds):
            raise Unknown(f"it gives {len(values)} values for {len(olds)} results", "type")
        results = [
            None if value is KEEP else as_replacement(value, olds[i]) if has_dtypes else _own(value)
            for i, value in enumerate(values)
        ]
        return _flattened(results, match, assumed)
    except Unknown as unknown:
        raise match.reject(unknown.kind, unknown.reason, body[0]) from None


def _own(value: Any) -> Term:
    value = known(value)
    if isinstance(value, Term):
        return value
    return constant_term(to_constant(value, natural_dtype(value)))


def _flattened(results: list[Term | None], match: Match, assumed: frozenset[str]) -> Composition:
    def sources(terms: Iterable[Term | None]) -> list[Made]:
        return [term.source for term in terms if term and isinstance(term.source, Made)]

    def number(term: Term) -> int:
        if isinstance(term.source, Made):
            return starts[term.source] + (term.index or 0)
        return match.query.atoms[0].operands.index(term.source)

    starts: dict[Made, int] = {}
    parts, count = [], len(match.query.atoms[0].operands)
    for made in dependencies_first(sources(results), lambda made: sources(made.operands)):
        if made.signature.effect:
            raise Unknown(f"{made.signature.op} has an effect", "type")
        used = tuple(map(number, made.operands))
        parts.append(Part(made.signature.op, made.attrs, used, made.results))
        starts[made], count = count, count + len(made.results)
    return Composition(tuple(parts), tuple(number(x) if x else None for x in results), assumed)
