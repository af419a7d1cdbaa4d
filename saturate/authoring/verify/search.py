"""The order of the search, and its stages that go where small random instances do not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice, permutations, product
from random import Random

from dsl import tree
from saturate.authoring.verify.explore import LARGEST, Explorer, Found, is_found, telling
from saturate.authoring.verify.firing import CASTS, Firing
from saturate.authoring.verify.instance import Instance, sizes
from saturate.authoring.verify.mutation import STRETCHES, Axis, Variation
from saturate.authoring.verify.realize import DTYPES, realize
from saturate.authoring.verify.shapes import MAX_RANK, Sizes, draw_shape, striped
from saturate.ops import dtypes
from saturate.ops.table import OpTable
from saturate.ops.traits import TRAITS

# At an effort of 1.
_RECAST = 300
_CAST_TYPINGS = 24
_PER_ARITY = 4
_TALL_LAYOUTS = 16
_TRIES_PER_LAYOUT = 3
_STRIPED = 30
_AS_ASKED = 60
_CUBES = 8
_NARROW_FORMS = 10
_EMPTY_SHAPES = ((0,), *permutations((0, 2)), *permutations((0, 2, 3)), *permutations((0, 0, 2)))

_PAST_8_BITS = 2**9 + 1
_PAST_16_BITS = (2**16 + 1, 2**16 + 2**8 + 1)
"""The last index of the first wraps to 0, and that of the second is no bf16."""


def search(explorer: Explorer, briefly: bool = False) -> Iterator[Found]:
    """`briefly` is for a rule that is proved for every shape, or of which only a sample runs."""
    yield from explorer.explore()
    # Tall and large instances come last, or their offspring would crowd out the small ones.
    small = _casts, _attributes, _arities, Explorer.mutated, _empty, _ranks, _broadcasts
    stages = (_ranks,) if briefly else (*small, _asked, _cubes, _narrow)
    for stage in stages if explorer.firings else ():
        explorer.renew()
        yield from stage(explorer)


def _casts(e: Explorer) -> Iterator[Found]:
    """A rule about casts is typically wrong for a few combinations of dtypes."""
    seeds = [seed for seed in e.seeds() if not CASTS.isdisjoint(seed.alternatives[0].ops)]
    for seed in islice(cycle(seeds), _RECAST * e.effort * len(seeds) // len(e.rule.alternatives)):
        yield from e.attempt(e.vary(seed).recast(DTYPES))
    if 2 * len(seeds) > len(e.rule.alternatives):  # not for one member of a large family
        for kind in (dtypes.is_float, dtypes.is_int):
            parent = max(e.firings, key=lambda x: (x.can_vary, _count_wide(x, kind), telling(x)))
            casts = sum(step.op in CASTS for step in parent.instance)
            for which, dtype in product(range(casts + 1), DTYPES):
                yield from e.attempt(e.vary(parent).recast_one(which, dtype))


def _count_wide(firing: Firing, is_of_kind: Callable[[str], bool]) -> int:
    made = (fact.type.dtype for step in firing.instance for fact in step.actual)
    return sum(is_of_kind(dtype) and (dtypes.bit_width(dtype) or 0) >= 32 for dtype in made)


def _attributes(e: Explorer) -> Iterator[Found]:
    """Each value of each open flag or choice, and other values of the other open attributes."""
    for op, name in list(e.free) * e.effort:
        definition = e.rules.ops.lookup(op)
        firings = [x for x in e.firings if x.can_vary and op in x.alternatives[0].ops]
        if definition and firings:
            attr = definition.attrs[name]
            values: Sequence[object] = (False, True) if attr.kind == "bool" else attr.allowed
            for firing in e.rng.choices(firings, k=0 if values else 4):
                yield from e.attempt(e.vary(firing).open_attributes().open_layout())
            for value in (x for x in values if not attr.default or x != attr.default.value):
                for variation in _configured(e, firings, op, name, value):
                    yield from e.attempt(variation)


def _configured(
    e: Explorer, firings: Sequence[Firing], op: str, name: str, value: object
) -> Iterator[Variation]:
    """In other layouts and kinds of dtype; for a cast, between many dtypes."""

    def starts(firing: Firing) -> Iterator[Variation]:
        count = sum(step.op == op for step in firing.instance)
        for which in (None, *range(count if count == 2 else 0)):
            yield e.vary(firing).configure(op, name, value, which)

    for firing in e.rng.choices(firings, k=2):
        yield from (each.open_attributes(but=[name]).open_layout() for each in starts(firing))
        yield from (each.clash() for each in starts(firing))
    typings = {firing.dtypes: firing for firing in sorted(firings, key=telling)}
    by_floats = sorted(typings, key=lambda typing: sum(map(dtypes.is_float, typing)))
    for typing in by_floats[-_CAST_TYPINGS:] if op in CASTS else ():
        yield from starts(typings[typing])

    def has_value(firing: Firing) -> bool:
        return any(step.op == op and step.attrs.value(name) == value for step in firing.instance)

    seed = max([x for x in e.firings if x.can_vary and has_value(x)] or firings, key=telling)
    for old, new in product(seed.dtypes[:1], ("f32", "i32", "complex<f32>")):
        yield from (each.retype(old, new) for each in starts(seed))


def _arities(e: Explorer) -> Iterator[Found]:
    if any(isinstance(node, tree.Spread) for node in tree.walk(e.rule.alternatives[0].left)):
        for arity in e.arities[3:] * _PER_ARITY * e.effort:
            yield from e.from_pattern(e.any_firing().alternatives[0], arity=arity)


def _ranks(e: Explorer) -> Iterator[Found]:
    """From 5 on. More if the rule counts axes, and then most just past its count."""
    asked = [n + step for n in e.hints.counts for step in (0, 1, 2) if 4 <= n + step <= MAX_RANK]
    count = _TALL_LAYOUTS * e.effort * (4 if asked else 1)
    wanted = len(e.layouts) + count
    for rank in islice(cycle([*range(5, MAX_RANK + 1), *asked]), _TRIES_PER_LAYOUT * count):
        if len(e.layouts) < wanted:
            yield from _reshaped(e, e.any_firing(), draw_shape(e.rng, [rank]))


def _broadcasts(e: Explorer) -> Iterator[Found]:
    """One operand with more axes than the others, and then in many runs of axes."""
    parents = [x for x in e.firings if TRAITS["broadcasting"] & {*x.ops}]
    for parent in e.rng.choices(parents, k=2 * e.effort) if parents else ():
        for leaf in range(len(e.vary(parent).data)):
            yield from e.attempt(e.vary(parent).outrank(leaf))
    parents = [parent for parent in parents if not parent.is_elementwise]
    for parent in e.rng.choices(parents, k=_STRIPED * e.effort) if parents else ():
        yield from _reshaped(e, parent, striped(6))


def _empty(e: Explorer) -> Iterator[Found]:
    for shape in _EMPTY_SHAPES * e.effort:
        yield from _reshaped(e, e.any_firing(), shape)


def _reshaped(e: Explorer, parent: Firing, shape: Sizes) -> Iterator[Found]:
    if e.rng.random() < 0.3:
        return e.from_pattern(parent.alternatives[0], shape)
    return e.attempt(e.vary(parent).open_attributes().open_layout(), shape)


def _asked(e: Explorer) -> Iterator[Found]:
    """Each axis of a few instances, at and past the sizes that the rule mentions."""
    drawn = ([e.any_firing() for _ in range(8)] for _ in range(3 * e.effort * bool(e.sizes)))
    parents: list[Found] = [*(max(some, key=_stretchable) for some in drawn), *e.nearest[-2:]]
    plans = [
        (parent, axis, size)
        for parent in parents
        for axis, asked in product(e.vary(parent).axes, e.sizes)
        for size in (asked, asked + 1)
    ]
    for parent, axis, size in e.rng.sample(plans, min(len(plans), _AS_ASKED * e.effort)):
        for others in e.rng.sample(STRETCHES, 2):
            yield from e.stretched(parent, axis, size, others)


def _cubes(e: Explorer) -> Iterator[Found]:
    """Equal axes that together have more elements than the rule mentions."""
    for asked, rank in product(e.sizes * e.effort, (2, 3)):
        side = int(asked ** (1 / rank)) + 1
        for _ in range(_CUBES if side > 4 else 0):
            variation = e.vary(e.any_firing()).open_layout()
            yield from e.attempt(variation, (side,) * rank, limit=4 * side**rank)


def _narrow(e: Explorer) -> Iterator[Found]:
    """Axes too long for an index or a count of 8 or 16 bits, above all where ops make those."""
    forms: dict[tuple[str, ...], list[Firing]] = defaultdict(list)
    for firing in e.firings:
        if firing.can_vary and not firing.is_elementwise:
            forms[_conversions(firing, e.rules.ops)].append(firing)
    limits: list[int] = []
    for form in sorted(forms, key=lambda form: sum(map(bool, form)))[: _NARROW_FORMS * e.effort]:
        parents = sorted(forms[form], key=_stretchable, reverse=True)
        lengths = (
            _PAST_16_BITS * (1 + (len(forms) < 4))
            if any(form)
            else (_PAST_16_BITS[1], _PAST_8_BITS)
        )
        for parent, size in zip(cycle(parents), lengths * e.effort):
            axes = e.vary(parent).axes
            for axis in e.rng.sample(axes, min(len(axes), MAX_RANK if any(form) else 1)):
                yield from e.fire(_longest(e, parent, axis, size, limits))


def _conversions(firing: Firing, ops: OpTable) -> tuple[str, ...]:
    """For each op that chooses the dtype of its result: that, if it has 8 or 16 bits."""
    made = (
        step.actual[0].type.dtype
        for step in firing.steps
        if step.operands and step.actual and (op := ops.lookup(step.op))
        if op.outputs[0].type_attr not in ("", *(arg.type_attr for arg in op.inputs))
    )
    return tuple(dtype if dtypes.bit_width(dtype) in (8, 16) else "" for dtype in made)


def _stretchable(firing: Firing) -> tuple[int, ...]:
    """Best has a few short axes, and a type that shows their sizes."""
    is_static = all(step.known == step.actual for step in firing.instance)
    rank = max(map(len, firing.shapes), default=0)
    is_full = all(all(sizes(fact)) for step in firing.instance for fact in step.actual)
    is_usable = rank > 0 and is_full and dtypes.STRING not in firing.dtypes
    return is_usable, is_static, -firing.elements - rank


def _longest(
    e: Explorer, parent: Firing, axis: Axis, size: int, limits: list[int]
) -> Instance | None:
    """At `size`, or else at the longest that the guards let through, which joins `limits`."""
    seed, limit = e.rng.random(), min(4 * size, LARGEST)

    def stretched(others: str, size: int) -> Instance | None:
        rng = Random(seed)
        variation = Variation(parent.instance, e.rules.ops, rng, e.free).stretch(axis, size, others)
        found = realize(variation.sketch, e.rules.ops, rng, e.hints, limit=limit)
        return found if found and any(map(is_found, e.matcher.fire(found))) else None

    for others in STRETCHES:
        low, high = 6, size + 1
        if best := stretched(others, low):
            guesses = [*(limit + step for limit in limits for step in (0, 1)), size]
            while high - low > 1:
                middle = next((n for n in guesses if low < n < high), (low + high) // 2)
                found = stretched(others, middle)
                best, low, high = (found, middle, high) if found else (best, low, middle)
            limits += [low] * (low not in guesses)
            return best
    return None
