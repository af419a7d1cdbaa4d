"""Where a proof stopped: the first layer that the two programs do not have in common."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from saturate.equiv.algebra.cuts import Cuts
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.tensors import Datum, Held, Step, Tensor
from saturate.equiv.algebra.terms import Atom, atoms_in
from saturate.equiv.places import place_of
from saturate.equiv.verdict import Stop
from saturate.ir.core import Module
from saturate.ops.facts import Constant
from saturate.topology import reachable


class Run(NamedTuple):
    module: Module
    results: Sequence[Held]
    identities: Sequence[Hashable]
    steps: Sequence[Step]
    """Those that the results and the assertions need, in the order in which they ran."""


def find_stop(cuts: Cuts, a: Run, b: Run) -> tuple[Stop, str | None]:
    """Also the first weight of that layer that differs, if one does."""
    unequal = [n for n, (x, y) in enumerate(zip(a.identities, b.identities)) if x != y]
    proved = [_proved(cuts, run, unequal) for run in (a, b)]
    own, theirs = (_first_strangers(cuts, run, unequal) for run in (a, b))
    firsts = _kindred(cuts, own, theirs)
    layers = []
    for side, run in enumerate((a, b)):
        last = cuts.askers[firsts[side]][side] if firsts else run.results[unequal[0]].step
        layers.append(_layer(last, proved[side]))
    strange = [_strange(own, other) for own, other in (layers, layers[::-1])]
    here, there = [
        place_of(run.module, next((s for s in found if not _is_constant(s)), layer[-1]).op)
        for run, found, layer in zip((a, b), strange, layers)
    ]
    counted = {step.op for step in a.steps if not _is_constant(step) and step.sources}
    done = counted.difference(step.op for step in a.steps if step not in proved[0])
    return Stop(here, there, len(done), len(counted)), _weights(a, b, strange)


def _is_constant(step: Step) -> bool:
    return bool(step.results) and all(isinstance(each, Numbers) for each in step.results)


def _is_met(cuts: Cuts, datum: Datum) -> bool:
    if not isinstance(datum, Tensor):
        return False
    if datum.pinned and cuts.is_shared(datum.pinned):
        return True
    terms = (datum.named or datum).terms
    is_plain = bool(terms) and all(t.factors and not t.summed and not t.numbers.unit for t in terms)
    return is_plain and len(terms) == 1 and all(map(cuts.is_shared, atoms_in(terms)))


def _proved(cuts: Cuts, run: Run, unequal: Sequence[int]) -> set[Step]:
    """The steps that lead to a value which the other program has too."""
    met = [step for step in run.steps if step.results and _is_met(cuts, step.results[0])]
    met += (each.step for n, each in enumerate(run.results) if n not in unequal)
    return set(reachable(met, lambda step: () if _is_constant(step) else step.sources))


def _first_strangers(cuts: Cuts, run: Run, unequal: Sequence[int]) -> list[Atom]:
    """The functions that only this program has, oldest first, and then its results."""
    roots = [atom for n in unequal if isinstance(atom := run.identities[n], Atom)]
    found = reachable(roots, lambda atom: () if cuts.is_shared(atom) else atom.parts)
    lone = (atom for atom in found if not cuts.is_shared(atom))
    functions = (atom for atom in lone if not atom.is_name and atom.parts)
    return [*sorted(functions, key=lambda atom: atom.serial), *roots]


def _kindred(cuts: Cuts, own: Sequence[Atom], theirs: Sequence[Atom]) -> tuple[Atom, Atom] | None:
    """A's first, and the one of B's that is made of the same atoms, or else its first."""
    own, theirs = ([x for x in each if s in cuts.askers[x]] for s, each in enumerate((own, theirs)))
    if not (own and theirs):
        return None
    support = cuts.support(own[0].parts)
    return own[0], next((x for x in theirs if cuts.support(x.parts) == support), theirs[0])


def _layer(last: Step, proved: set[Step]) -> list[Step]:
    """With its constants."""

    def sources(step: Step) -> Iterable[Step]:
        return (each for each in step.sources if _is_constant(each) or each not in proved)

    steps = (step for step in reachable([last], sources) if step.sources or step.results)
    return sorted(steps, key=lambda step: step.serial) or [last]


def _constants(step: Step) -> list[Constant]:
    return [Constant.from_array(x.values) for x in step.results if isinstance(x, Numbers)]


def _strange(layer: Sequence[Step], other: Sequence[Step]) -> list[Step]:
    """Those for which the other layer has no op of that kind with those constants."""

    def kind(step: Step) -> Hashable:
        if _is_constant(step):
            return tuple(_constants(step))
        attrs = (entry for entry in step.op.attrs.key if not entry[0].startswith(("_", "device")))
        return step.op.name, *attrs, *(c for each in step.sources for c in _constants(each))

    kinds = set(map(kind, other))
    return [step for step in layer if kind(step) not in kinds]


def _weights(a: Run, b: Run, strange: Sequence[Sequence[Step]]) -> str | None:
    """The first float constant of each, if they have one shape and other values."""
    own, theirs = (
        [
            (s, x)
            for s in steps
            if not s.sources
            for x in s.results
            if isinstance(x, Numbers) and x.unit
        ]
        for steps in strange
    )
    for step, x in own[:1]:
        for other, y in theirs:
            if x.values.shape == y.values.shape:
                names = place_of(a.module, step.op, False), place_of(b.module, other.op, False)
                apart = abs(x.reals - y.reals)
                count = f"{(apart != 0).sum():,} of {apart.size:,} elements, " * (apart.size > 1)
                return f"{names[0]} in A, {names[1]} in B ({count}by up to {apart.max():.3g})"
    return None
