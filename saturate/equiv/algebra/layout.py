"""Moving elements, as maps of indices. All of it is exact."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from saturate.equiv.algebra.cuts import Cuts
from saturate.equiv.algebra.indices import (
    Affine,
    Axis,
    Extent,
    affine,
    fresh,
    grouped,
    known,
    new_axis,
    number,
    position,
    positions,
    refinement,
    size_of,
    split,
)
from saturate.equiv.algebra.laws import Beyond
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.tensors import Tensor
from saturate.equiv.algebra.terms import (
    Term,
    Terms,
    allow,
    fused,
    mapped,
    multiplied,
    normal,
    opened,
    reading,
    substituted,
)
from saturate.ops.dimensions import merge_dims, product
from saturate.ops.primitives import Array

T = TypeVar("T")
Labelled = tuple[Tensor, Sequence[Hashable]]
"""With a label for each axis, as in an einsum."""

_MAX_CHAIN = 8  # elementwise ops that a slice or a concatenation is moved across


def spliced(items: Sequence[T], at: int, *new: T) -> tuple[T, ...]:
    return (*items[:at], *new, *items[at + 1 :])


def transposed(x: Tensor, order: Sequence[int]) -> Tensor:
    return x if list(order) == sorted(order) else x.with_axes(x.axes[axis] for axis in order)


def with_one_index(cuts: Cuts, x: Tensor, axis: int) -> Tensor:
    """Where the digits of that axis index different things, it takes a new atom."""
    digits, terms = x.axes[axis], x.terms
    while len(digits) > 1:
        both = fresh(size_of(digits[:2]))
        joined = [fused(term, digits[0], digits[1], both) for term in terms]
        if None in joined:
            apart = [(index,) for index in chain(*spliced(x.axes, axis))]
            atom = cuts.pinned(x.with_axes([*apart, x.axes[axis]]))
            digits = new_axis(x.dims[axis])
            return Tensor(
                x.dtype, spliced(x.axes, axis, digits), (reading(atom, [*apart, digits]),)
            )
        digits, terms = (both, *digits[2:]), normal(cuts.laws, filter(None, joined))
    return x if digits is x.axes[axis] else Tensor(x.dtype, spliced(x.axes, axis, digits), terms)


def reshaped(cuts: Cuts, x: Tensor, dims: Sequence[Extent]) -> Tensor:
    x = x.reshaped if x.reshaped and x.dims != tuple(dims) else x
    return x if x.dims == tuple(dims) else replace(_reshaped(cuts, x, dims), reshaped=x)


def _reshaped(cuts: Cuts, x: Tensor, dims: Sequence[Extent]) -> Tensor:
    require_equal(cuts, known(product(x.dims)), known(product(dims)))
    digits, wanted = tuple(chain(*x.axes)), [dim for dim in dims if dim != 1]
    if refinement([index.size for index in digits], wanted) is None:
        same = (n for n, pair in enumerate(zip(digits, wanted)) if pair[0].size != pair[1])
        start = next(same, 0)
        x = with_one_index(cuts, x.with_axes([digits[:start], digits[start:]]), 1)
        digits = tuple(chain(*x.axes))
    if (sizes := refinement([index.size for index in digits], wanted)) is None:
        raise Beyond
    if len(sizes) == len(digits):
        return x.with_axes(grouped(digits, dims))
    finer = list(map(fresh, sizes))
    terms = mapped(cuts.laws, x.terms, positions(split(digits, finer)))
    return Tensor(x.dtype, tuple(grouped(finer, dims)), terms)


def require_equal(cuts: Cuts, a: Extent, b: Extent) -> None:
    if a != b:
        cuts.step.equal_sizes.append((a, b))
        raise Beyond


def stretched(cuts: Cuts, x: Tensor, dims: Sequence[Extent]) -> Tensor:
    """Broadcast to `dims`."""
    if len(dims) > len(x.dims):
        x = x.with_axes([*[()] * (len(dims) - len(x.dims)), *x.axes])
    for axis, (own, size) in enumerate(zip(x.dims, dims, strict=True)):
        if own == 1:
            x = x if size == 1 else x.with_axes(spliced(x.axes, axis, new_axis(size)))
        elif own != size:
            if isinstance(own, int) or size == 1:
                raise Beyond
            try:
                x = _stretched_along(cuts, with_one_index(cuts, x, axis), axis, size)
            except Beyond:
                x = _stretched_along(cuts, Tensor.of(cuts.pinned(x), x.dtype), axis, size)
    return x


def _stretched_along(cuts: Cuts, x: Tensor, axis: int, size: Extent) -> Tensor:
    new = new_axis(size)
    terms = mapped(cuts.laws, x.terms, {x.axes[axis][0]: position(new)._replace(is_stretched=True)})
    return Tensor(x.dtype, spliced(x.axes, axis, new), terms)


class Aligned(NamedTuple):
    axes: dict[Hashable, Axis]
    terms: list[Terms]


def aligned(cuts: Cuts, operands: Sequence[Labelled], broadcasts: Container[Hashable]) -> Aligned:
    """The terms of each operand, over indices that axes of one label have in common."""
    sizes: dict[Hashable, Extent] = {}
    for label, size in chain(*(zip(labels, x.dims, strict=True) for x, labels in operands)):
        other = sizes.setdefault(label, size)
        if label in broadcasts and (1 in (size, other) or {type(size), type(other)} != {int}):
            sizes[label] = other if size == 1 else size if other == 1 else _joint(size, other)
        else:
            require_equal(cuts, size, other)
    labels = [each for _, each in operands]
    tensors = [stretched(cuts, x, [sizes[label] for label in own]) for x, own in operands]
    axes: dict[Hashable, Axis] = {}
    for label, size in sizes.items():
        places = [(n, at) for n, own in enumerate(labels) for at, x in enumerate(own) if x == label]
        digits: list[Extent] | None = [size] * (size != 1)
        for n, at in places:
            digits = digits and refinement(digits, [index.size for index in tensors[n].axes[at]])
        if digits is None:
            digits = [size]
            for n, at in places:
                tensors[n] = with_one_index(cuts, tensors[n], at)
        axes[label] = tuple(map(fresh, digits))
    terms = []
    for x, own in zip(tensors, labels):
        pairs = (split(axis, axes[label]).items() for axis, label in zip(x.axes, own))
        terms.append(mapped(cuts.laws, x.terms, positions(dict(chain(*pairs)))))
    return Aligned(axes, terms)


def _joint(a: Extent, b: Extent) -> Extent:
    return known(merge_dims(a, b))


def broadcast(cuts: Cuts, *tensors: Tensor) -> list[Tensor]:
    """With the same axes."""
    if len(tensors) == 1:
        return list(tensors)
    labels = range(-max(len(x.axes) for x in tensors), 0)
    axes, terms = aligned(cuts, [(x, range(-len(x.axes), 0)) for x in tensors], labels)
    common = tuple(axes[label] for label in labels)
    return [Tensor(x.dtype, common, each) for x, each in zip(tensors, terms)]


class Window(NamedTuple):
    """Position `n` reads `start + n * stride`, and `taps` elements on from there."""

    places: Extent
    start: int = 0
    stride: int = 1
    taps: int = 1
    dilation: int = 1
    stays_inside: bool = True
    """Otherwise what lies outside is zero."""


def windowed(cuts: Cuts, x: Tensor, axis: int, window: Window) -> Tensor:
    """With a last axis for the taps."""
    x = with_one_index(cuts, x, axis)
    if not window.stays_inside and not all(_can_pad(term, x.axes[axis]) for term in x.terms):
        x = with_one_index(cuts, cuts.named(x), axis)
    places, taps = fresh(window.places), fresh(window.taps)
    at = affine([(places, window.stride), (taps, window.dilation)], window.start)
    mapping = {next(iter(x.axes[axis]), fresh(1)): at}
    terms = (substituted(term, mapping, window.stays_inside) for term in x.terms)
    new, last = ((index,) * (index.size != 1) for index in (places, taps))
    return Tensor(x.dtype, (*spliced(x.axes, axis, new), last), normal(cuts.laws, terms))


def _can_pad(term: Term, axis: Axis) -> bool:
    """Without a mask that would make its constant larger."""
    slots = (slot for factor in term.factors for slot in factor.slots)
    if axis and any(at.leaves_with(axis[0], size) for at, size in slots):
        return True
    return not term.factors or (not axis and not term.summed)


def _seen_through(cuts: Cuts, x: Tensor, axis: int, window: Window) -> Tensor:
    found = windowed(cuts, x, axis, window)
    return found.with_axes(found.axes[:-1])


def sliced(cuts: Cuts, x: Tensor, axis: int, picked: range) -> Tensor:
    if not picked:
        raise Beyond
    if picked == range(number(x.dims[axis])):
        return x
    chain_, operand = _elementwise_chain(cuts, [x])
    return chain_(_sliced(cuts, operand[0], axis, picked))


def _sliced(cuts: Cuts, x: Tensor, axis: int, picked: range) -> Tensor:
    outer, inner = x.axes[axis][:1], x.axes[axis][1:]
    block = number(size_of(inner))
    if picked.step != 1 or picked.start % block or len(picked) % block:
        return _seen_through(cuts, x, axis, Window(len(picked), picked.start, picked.step))
    apart = x.with_axes([*spliced(x.axes, axis, outer), inner])
    found = _seen_through(cuts, apart, axis, Window(len(picked) // block, picked.start // block))
    return found.with_axes(spliced(found.axes[:-1], axis, found.axes[axis] + found.axes[-1]))


def _elementwise_chain(
    cuts: Cuts, tensors: Sequence[Tensor]
) -> tuple[Callable[[Tensor], Tensor], Sequence[Tensor]]:
    """The functions that made all these tensors alike, and what they made them of."""
    functions: list[Callable[[Tensor], Tensor]] = []
    while cuts.laws.is_thorough and len(functions) < _MAX_CHAIN:
        made = [x.applied for x in tensors if x.applied and x.applied.operand.dims == x.dims]
        if len(made) < len(tensors) or len({(m.function, m.operand.dtype) for m in made}) > 1:
            break
        functions.insert(0, made[0].again)
        tensors = [each.operand for each in made]

    def apply(x: Tensor) -> Tensor:
        for function in functions:
            x = function(x)
        return x

    return apply, tensors


def padded(cuts: Cuts, x: Tensor, axis: int, before: int, size: Extent) -> Tensor:
    """With zeros, up to `size`."""
    if size == x.dims[axis]:
        return x
    return _seen_through(cuts, x, axis, Window(size, -before, stays_inside=False))


def joined(cuts: Cuts, parts: Sequence[Tensor], axis: int) -> Tensor:
    chain_, parts = _elementwise_chain(cuts, parts)
    size, start, placed = sum(number(x.dims[axis]) for x in parts), 0, []
    for x in parts:
        placed.append((padded(cuts, x, axis, start, size), range(len(x.axes))))
        start += number(x.dims[axis])
    axes, terms = aligned(cuts, placed, ())
    return chain_(Tensor(parts[0].dtype, tuple(axes.values()), normal(cuts.laws, chain(*terms))))


def stacked(cuts: Cuts, parts: Sequence[Tensor], axis: int) -> Tensor:
    return joined(cuts, [x.with_axes([*x.axes[:axis], (), *x.axes[axis:]]) for x in parts], axis)


def row(cuts: Cuts, x: Tensor, axis: int, at: int) -> Tensor:
    if at not in range(number(x.dims[axis])):
        raise Beyond
    found = sliced(cuts, x, axis, range(at, at + 1))
    return found.with_axes(spliced(found.axes, axis))


def gathered(cuts: Cuts, x: Tensor, axis: int, picks: Array) -> Tensor:
    """A sum over the axis, in which a mask keeps one element."""
    size = number(x.dims[axis])
    if not picks.size or picks.min() < 0 or picks.max() >= size or size == 1:
        raise Beyond
    if not picks.ndim:
        return row(cuts, x, axis, int(picks))
    allow((picks.size, size))
    x, new = cuts.named(x), tuple(map(new_axis, picks.shape))
    hot = Numbers(picks.squeeze()[..., None] == np.arange(size))
    whole = fresh(size)
    at: Affine = position(x.axes[axis])
    mask = substituted(Term(hot, (*chain(*new), whole)), {whole: at})
    terms = normal(
        cuts.laws, (multiplied(cuts.laws, opened(t), mask, x.axes[axis]) for t in x.terms)
    )
    return cuts.named(Tensor(x.dtype, spliced(x.axes, axis, *new), terms))
