"""A rule may make an op only if TensorFlow can run it, or could not run what was matched either."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from saturate.ops import support
from saturate.ops.facts import Fact
from saturate.ops.signature import has_segments
from saturate.ops.traits import UNARY
from saturate.rewrite.match import Match
from saturate.rewrite.values import Made, Term, Unknown


def require_kernel(made: Made, match: Match) -> None:
    name = made.signature.op
    op = match.ops.lookup(name)
    if op is None or name in match.ops.custom:
        return
    operands = _facts(made.operands)
    if dtype := support.missing_dtype(op, operands, made.results, made.attrs):
        alike = ((_facts(terms), results) for n, terms, results in _matched(match) if n == name)
        if has_segments(op) or all(support.missing_dtype(op, *each) != dtype for each in alike):
            raise Unknown(f"TensorFlow has no CPU kernel of {name} for {dtype}", "type")
    if excess := support.excess_axes(name, operands, made.results):
        shapes = _shapes(made.operands, match)
        if not any(
            support.excess_axes(other, _facts(terms), results) == excess
            and shapes <= _shapes(terms, match)
            for other, terms, results in _matched(match)
        ):
            raise Unknown(f"{name} may fail: {excess}", "type")


def _facts(terms: Sequence[Term]) -> list[Fact]:
    return [term.fact for term in terms]


def _matched(match: Match) -> Iterator[tuple[str, list[Term], Sequence[Fact]]]:
    for atom in match.query.atoms:
        info = match.terms[atom.slot]
        results = [info.fact] if info.fact else info.results
        yield atom.signature.op, list(map(match.term, atom.operands)), results


def _shapes(terms: Sequence[Term], match: Match) -> set[Hashable]:
    """Each is a static shape, or the term that has it first. Scalars make no difference."""
    unary = {a.slot: a.operands[0] for a in match.query.atoms if a.signature.op in UNARY}
    shapes: set[Hashable] = set()
    for term in terms:
        while isinstance(term.source, Made) and term.source.signature.op in UNARY:
            term = term.source.operands[0]
        source = term.source
        for _ in unary:  # bounded, since a term may be its own operand
            source = unary.get(source, source) if isinstance(source, int) else source
        shapes.add(term.fact.type.shape if term.fact.type.is_static else (source, term.index or 0))
    return shapes - {()}
